"""Files from a real InvenioRDM, by its own API and by OAI-PMH with landing pages."""

import pytest


@pytest.mark.parametrize("kind", ["invenio", "oai"])
def test_public_pdfs_are_read_and_closed_ones_are_not(sheaf, real_invenio, kind):
    sheaf.add(real_invenio["oai" if kind == "oai" else "url"], "--kind", kind)
    assert sheaf.json("harvest", code=None)["catalogues"][0]["files"] > 0
    seeded = [record for record in real_invenio["records"].values() if record.get("pdf_word")]
    found = {
        r["pdf_word"] for r in seeded if sheaf.mcp("search_pages", query=r["pdf_word"])["total"]
    }
    assert (
        {"pdfpublic", "pdfjapanese"}
        <= found
        <= {r["pdf_word"] for r in seeded if r["file_visible"]}
    )
