"""The fake OAI-PMH repository on the contract suite's stage. It announces no deletions."""

from tests.upstreams.contract import Placed, Stage
from tests.upstreams.oai import FakeOai
from tests.upstreams.server import Response


class OaiStage(Stage):
    hierarchy = authorities = False

    def __init__(self):
        super().__init__(FakeOai(page_size=100))
        self.server.pages["/"] = Response("<html><title>Town Archive</title></html>")

    def publish(self, title, *, parent=None, creator=None, pdf=None, private=None):
        server = self.server
        page = f"/items/{len(server.records) + 1}"
        addresses = [server.origin + page, *([f"{server.origin}{page}.pdf"] if pdf else [])]
        # DSpace's provenance, as its stock crosswalk once passed it on.
        note = private and f"Submitted by {private} (a@town.example) on 2020-01-02T03:04:05Z"
        days_ago = 2000 - len(server.records) % 1990
        record = server.publish(
            title, days_ago=days_ago, creator=creator, identifier=addresses, description=note
        )
        server.pages[page] = Response("<html>A record</html>")
        if pdf:
            server.pages[f"{page}.pdf"] = Response(pdf, headers={"Content-Type": "application/pdf"})
        return Placed(record.identifier, server.origin + page, record)

    def retitle(self, placed, title):
        self.server.edit(placed.native, title=title)

    def hide(self, placed):
        self.server.hide(placed.native)

    def show(self, placed):
        placed.native.state = "public"

    def is_public(self, placed):
        return placed.native.state == "public"

    def close_file(self, placed):
        path = placed.page.removeprefix(self.server.origin)
        self.server.pages[f"{path}.pdf"] = Response("<html>Please sign in</html>")
