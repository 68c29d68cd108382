"""Dates in the OAI-PMH envelope steer the next harvest, so nonsense there must cost nothing."""

import re

import pytest

NONSENSE = [
    "0000-00-00T00:00:00Z",
    "0001-01-01T00:00:00Z",
    "9999-12-31T23:59:59Z",
    "2026-02-30T25:61:00Z",
    "YYYY-MM-DDThh:mm:ssZ",
    "0001-01-01T00:00:00+14:00",
]


@pytest.mark.parametrize("element", ["datestamp", "responseDate"])
@pytest.mark.parametrize("date", NONSENSE)
def test_a_nonsensical_date_loses_no_record(sheaf, oai, element, date):
    def spoiled(request):
        answer = oai.answer(request)
        answer.body = re.sub(f"(?<=<{element}>)[^<]*", date, answer.body)
        return answer

    first, _ = oai.fill(2)
    oai.fail(lambda request: request.path == "/oai", spoiled)
    sheaf.add(oai.url)
    sheaf("harvest")
    oai.hide(first)
    oai.publish("Harbour plan")
    sheaf("harvest")
    assert sheaf.held() == oai.public_ids()
