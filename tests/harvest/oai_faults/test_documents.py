"""Pages that are ill-formed, cut short or oddly wrapped."""

import gzip
import re

import pytest

from tests.harvest.oai_faults.helpers import later_pages, lists, rewrite, twelfth, whole
from tests.upstreams.server import Response


@pytest.mark.parametrize(
    ("written", "read"),
    [
        pytest.param(b"Tide\x0b\x03s", "Tide ?s", id="forbidden characters"),
        pytest.param(b"&#55349;&#56320; tide&#11;", "\U0001d400 tide", id="surrogate references"),
        pytest.param(b"Caf\xe9 tide", "Caf\ufffd tide", id="invalid UTF-8"),
        pytest.param(b"Salt & coal", "Salt & coal", id="bare ampersand"),
        pytest.param(b"Caf&eacute;", "Café", id="HTML entity"),
    ],
)
def test_ill_formed_text_is_repaired_and_counted(sheaf, town, written, read):
    rewrite(town, town.on_page(2), lambda body: body.replace(b"Ledger 12", written))
    assert whole(sheaf, town)["notes"] == ["Pages whose XML needed repair: 1"]
    assert re.fullmatch(read, twelfth(sheaf))


def test_the_document_outranks_the_http_header_on_its_encoding(sheaf, town):
    header = {"Content-Type": "text/xml; charset=ISO-8859-1"}
    rewrite(town, lists, lambda body: body.replace(b"Ledger 12", "Łódź".encode()), **header)
    whole(sheaf, town)
    assert twelfth(sheaf) == "Łódź"


def test_junk_around_the_document_is_cut_away(sheaf, town):
    rewrite(town, lists, lambda body: b"\n\n" + body + b"<br/><b>Notice</b>: undefined index")
    whole(sheaf, town)


def test_an_undeclared_prefix_loses_no_text(sheaf, town):
    rewrite(town, lists, lambda body: re.sub(rb' xmlns:dc="[^"]*"', b"", body))
    whole(sheaf, town)
    assert twelfth(sheaf) == "Ledger 12"


def test_external_entities_are_never_loaded(sheaf, town):
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{town.origin}/entity">]><OAI-PMH'.encode()
    rewrite(town, lists, lambda b: b.replace(b"<OAI-PMH", doctype).replace(b"Ledger 12", b"&e;"))
    sheaf("harvest", code=None)
    assert "/entity" not in [request.path for request in town.requests]


@pytest.mark.parametrize("cut", [0.0, 0.5, 0.99])
def test_a_cut_page_is_fetched_again(sheaf, town, cut):
    rewrite(town, town.on_page(2), lambda body: body[: int(len(body) * cut)], times=2)
    assert whole(sheaf, town)["retries"] == 2


def test_a_page_that_is_always_cut_never_passes_for_the_end(sheaf, town):
    sheaf("harvest")
    rewrite(town, later_pages, lambda body: body[: body.rindex(b"</header>")])

    assert "cut short" in sheaf("harvest", "--full", code=1).stderr
    assert sheaf.held() == town.public_ids()


def test_a_lasting_fault_is_carried_on_from_the_page_that_failed(sheaf, town):
    town.fail(town.on_page(3), Response("Down", 502))
    assert "502" in sheaf("harvest", code=1).stderr
    assert len(sheaf.held()) == 20
    town.faults.clear()
    town.requests.clear()

    whole(sheaf, town)
    assert len(town.asked("ListRecords")) == 2


@pytest.mark.parametrize("header", [{}, {"Content-Encoding": "gzip"}])
def test_gzip_is_unpacked_whether_or_not_it_is_labelled(sheaf, town, header):
    rewrite(town, lists, gzip.compress, **header)
    whole(sheaf, town)


def test_prefixed_envelopes_and_namespaces_on_an_ancestor_are_read(sheaf, town):
    def prefixed(body):
        declarations = re.search(rb" xmlns:oai_dc=[^>]*", body)[0]
        body = re.sub(rb"<(/?)([\w-]+[ >])", rb"<\1oai:\2", body.replace(declarations, b""))
        return body.replace(b" xmlns=", declarations + b" xmlns:oai=")

    rewrite(town, lists, prefixed)
    whole(sheaf, town)
    assert twelfth(sheaf) == "Ledger 12"


def test_envelope_names_inside_a_record_are_not_the_envelope(sheaf, town):
    inner = (
        b"</metadata><about><record><header><identifier>other</identifier></header></record>"
        b'<error code="badVerb"/><resumptionToken>loop</resumptionToken></about>'
    )
    rewrite(town, lists, lambda body: body.replace(b"</metadata>", inner))
    whole(sheaf, town)
