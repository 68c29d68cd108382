"""Working out what an address is, for `sheaf add`."""

import re
import unicodedata
from contextlib import suppress
from urllib.parse import urlsplit

from harvest.catalogue import Catalogue, HarvestSettings, Kind
from harvest.client import Client
from harvest.errors import (
    BadReplyError,
    BlockedError,
    ForbiddenUrlError,
    UnavailableError,
    UpstreamError,
)
from harvest.source import Found
from harvest.sources import SOURCES, source_class
from harvest.sources.oai.detection import detect_oai_nearby

PROBES_A_SECOND = 5

# These platforms' OAI-PMH lists what a visitor cannot open, so their own source is tried first.
LEAKY_ENDPOINTS: dict[str, list[Kind]] = {
    r";oai": ["atom-ahg", "atom"],
    r"/oai/request\b": ["dspace", "dspace-legacy"],
    r"/api/ric/v1/oai\b": ["openric"],
}


def name_for(url: str) -> str:
    """A short name from the host: `repository.example.org` gives `example`."""
    host = unicodedata.normalize("NFKD", urlsplit(url).hostname or "")
    common = r"www\d?|oai\w*|repository|repositorio|repo|dspace|atom|archives?|catalog(ue)?|library"
    labels = [label for label in host.split(".")[:-1] if not re.fullmatch(common, label)]
    name = re.sub(r"[^a-z0-9-]", "", labels[0] if labels else host.split(".")[0])[:32]
    return name if re.match(r"[a-z]", name) else "local" if host.startswith("127.") else "catalogue"


def detect(wanted: Catalogue, settings: HarvestSettings, kind: Kind | None) -> tuple[Kind, Found]:
    try:
        return _detect(wanted, settings, kind)
    except ForbiddenUrlError as error:
        if _site(error.url) != _site(wanted.url) or not error.url.startswith("https:"):
            raise
        moved = urlsplit(wanted.url)._replace(scheme="https", netloc=urlsplit(error.url).netloc)
        return _detect(wanted.model_copy(update={"url": moved.geturl()}), settings, kind)


def _site(url: str) -> str:
    return urlsplit(url).netloc.lower().removeprefix("www.")


def _detect(wanted: Catalogue, settings: HarvestSettings, kind: Kind | None) -> tuple[Kind, Found]:
    rate = wanted.rate if "rate" in wanted.model_fields_set else PROBES_A_SECOND
    impatient = settings.model_copy(
        update={"timeout": min(settings.timeout, 30), "max_wait": min(settings.max_wait, 60)}
    )
    obstacle: UpstreamError | None = None
    with Client(wanted.model_copy(update={"rate": rate}), impatient, attempts=3) as client:
        for candidate in [kind] if kind else _in_likely_order(wanted.url):
            try:
                if found := source_class(candidate).detect(wanted, client):
                    return candidate, found
            except (BlockedError, ForbiddenUrlError, BadReplyError, UnavailableError) as error:
                # One refused probe says little, unless the address itself fails too.
                if obstacle is None:
                    client.get(wanted.url, attempts=1)
                obstacle = obstacle or error
        if kind in (None, "oai"):
            with suppress(UpstreamError):
                if found := detect_oai_nearby(wanted, client):
                    return "oai", found
        raise obstacle or _not_recognised(client, wanted.url, kind)


def _in_likely_order(url: str) -> list[Kind]:
    leaky = [k for sign, kinds in LEAKY_ENDPOINTS.items() if re.search(sign, url) for k in kinds]
    endpoint: list[Kind] = ["oai"] if re.search(r"oai|[?&]verb=", url, re.IGNORECASE) else []
    return list(dict.fromkeys([*leaky, *endpoint, *SOURCES]))


def _not_recognised(client: Client, url: str, kind: Kind | None) -> UpstreamError:
    reply = client.get(url, attempts=1)
    if reply.status in (401, 403):
        return BlockedError(
            f"{url} refused access ({reply.status}). Ask its operator to let us in."
        )
    if reply.status != 200:
        return BadReplyError(f"{url} answered {reply.status}. Check the address.")
    what = "an HTML page" if b"<html" in reply.body[:4096].lower() else "something"
    sought = {None: "OAI-PMH or a platform that Sheaf knows", "oai": "OAI-PMH"}.get(kind, kind)
    return BadReplyError(
        f"{url} answers with {what} that is not {sought}. "
        "Ask the repository for its OAI-PMH base URL."
    )
