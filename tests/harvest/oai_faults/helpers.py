"""Spoiling the replies of a fake OAI-PMH server, and checking what was harvested."""

from tests.upstreams.oai import XML
from tests.upstreams.server import Response


def rewrite(oai, when, change, times=float("inf"), **headers):
    def answer(request):
        return Response(change(oai.answer(request).body.encode()), headers=XML | headers)

    oai.fail(when, answer, times)


def whole(sheaf, oai):
    [report] = sheaf.json("harvest")["catalogues"]
    assert report["complete"]
    assert sheaf.held() == oai.public_ids()
    return report


def lists(request):
    return request.query.get("verb") in ("ListRecords", "ListIdentifiers")


def later_pages(request):
    return "resumptionToken" in request.query


def twelfth(sheaf):
    return sheaf.json("show", "town:oai:town.example:13")["title"]
