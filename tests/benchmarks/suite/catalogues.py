"""The small fake catalogues that stand beside the corpus, for what flat records cannot exercise."""

from uuid import uuid4

from tests.render.pdfs import scan_pdf, sheet, text_pdf
from tests.upstreams.atom import FakeAtom
from tests.upstreams.invenio_writes import TERMS, WritableInvenio, hits
from tests.upstreams.review_queues import AhgWithQueue
from tests.upstreams.server import Response

PAGES = 30
SCANNED_PAGES = 6


def archive(draw):
    """A fonds with series and items, the people that they name, and PDFs: typed, and one scan."""
    server = AhgWithQueue(public_masters=True)
    people = [server.actor(draw.unique(draw.prose(2, 2).title())) for _ in range(30)]

    def publish(**fields):
        described = {"scope": draw.prose(60), "dates": [(str(draw.number(1800, 1999)), "Creation")]}
        creators = draw.chance.sample(people, 2)
        return server.publish(draw.prose(4, 4), creators=creators, **described, **fields)

    fonds = publish(level="Fonds")
    for _ in range(5):
        series = publish(level="Series", parent=fonds)
        for place in range(25):
            typed = place < 4 and text_pdf([draw.prose(480) for _ in range(PAGES)])
            publish(parent=series, pdf=typed)
    scans = [sheet(draw.prose(100, 5), (1240, 1754)) for _ in range(SCANNED_PAGES)]
    publish(parent=fonds, pdf=scan_pdf(*scans))
    return server


def stock_atom(draw):
    """It has no review queue, so proposals are kept for its staff."""
    server = FakeAtom()
    for number in range(3):
        server.publish(draw.prose(4, 4), identifier=f"F{number}", scope=draw.prose(24))
    return server


class Repository(WritableInvenio):
    """Also gives plain answers to the requests that the tests put only to a real InvenioRDM."""

    def __init__(self):
        super().__init__()
        self.community("Estuary studies", slug="estuary")

    def answer(self, request):
        if "Authorization" not in request.headers:
            return super().answer(request)
        match request.method, request.path.strip("/").split("/")[1:]:
            case "GET", ["vocabularies"]:
                return hits([{"id": name, "count": len(TERMS[name])} for name in TERMS], request)
            case "GET", ["requests"]:
                return hits(list(self.reviews.values()), request)
            case "GET", ["records", name, "versions"] if name in self.records:
                return hits([self.record_json(self.records[name], request)], request)
            case "GET", ["records", name, "revisions"]:
                stored = self.record_json(self.records[name], request)
                return Response([{"revision_id": 1, "updated": stored["updated"], "json": stored}])
            case "POST", ["records", name, "versions"]:
                self.open(draft := uuid4().hex, "3", is_published=False)
                self.drafts[draft] |= self.content_of(self.records[name], request)
                return Response(self.draft_json(draft), 201)
            case "POST", ["communities"]:
                return Response(self.community_json(self.community("New"), request), 201)
        response = super().answer(request)
        if isinstance(response.body, dict) and response.body.get("is_published"):
            response.body["versions"] = response.body["versions"] | {"is_latest_draft": True}
        return response
