"""A depositor's tools. They go to InvenioRDM, live, under the caller's own key."""

from mcp.types import ToolAnnotations

from harvest.deposits import (
    communities,
    downloads,
    drafts,
    multipart,
    publishing,
    reading,
    reviews,
    uploads,
    vocabularies,
)
from harvest.deposits.repositories import Repositories
from serve.app import App
from serve.auth.caller import staff_key
from serve.mcp.registry import READS_LIVE, Registry

ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True)


def repositories_of(app: App) -> Repositories:
    def key(catalogue: str) -> tuple[str, str]:
        found = staff_key(app, catalogue)
        return found.secret, found.person

    return Repositories(
        catalogues=app.catalogues,
        client=app.client,
        key=key,
        mirror=lambda: app.mirror,
        limits=app.settings,
        harvesting=app.settings,
        local=not app.over_http,
    )


def register(registry: Registry, app: App) -> None:
    repositories = repositories_of(app)
    for read in (
        reading.whoami,
        reading.my_records,
        reading.get_draft,
        downloads.read_draft_file,
        reading.list_versions,
        reading.list_revisions,
        reading.export_deposit,
        vocabularies.list_vocabulary_types,
        vocabularies.list_vocabulary,
        communities.search_communities,
        communities.get_community,
        reviews.list_requests,
        reviews.get_request,
    ):
        registry.tool(read, repositories, effect=READS_LIVE)
    for add in (
        drafts.create_record,
        drafts.new_version,
        uploads.upload_file_from_url,
        multipart.start_multipart_upload,
        multipart.upload_part,
        multipart.complete_multipart_upload,
        reviews.submit_to_community,
        reviews.comment_on_request,
    ):
        registry.tool(add, repositories, effect=ADDS)
    for replace in (
        drafts.update_record,
        uploads.upload_file,
        uploads.delete_file,
        multipart.abort_multipart_upload,
        drafts.delete_draft,
        publishing.publish_record,
    ):
        registry.tool(replace, repositories, effect=DESTROYS)
