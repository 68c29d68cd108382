import pytest

from harvest.formats import UnreadFormatError
from index.records import FileLink
from tests.harvest.formats.payloads import MD5, dim, marc, mets, mods, oai_dc, read, read_one

SITE = "https://archive.example.org"


def titled(title):
    return mods(f"<titleInfo><title>{title}</title></titleInfo>")


def group(use, media_type, *names):
    files = "".join(
        f'<file ID="{name}" MIMETYPE="{media_type}" SIZE="9" CHECKSUM="{MD5}" CHECKSUMTYPE="MD5">'
        f'<FLocat xlink:href="{SITE}/{name}"/></file>'
        for name in names
    )
    return f'<fileGrp USE="{use}">{files}</fileGrp>'


@pytest.mark.parametrize(
    "description",
    [
        titled("Dues"),
        '<titleInfo xmlns="http://www.loc.gov/mods/v3"><title>Dues</title></titleInfo>',
        oai_dc(title="Dues"),
        marc("245 00 $aDues"),
        dim(("dc.title", "Dues")),
    ],
)
def test_the_wrapped_description_is_read(description):
    assert read_one(mets(description)).title == "Dues"


def test_an_unknown_description_is_named():
    with pytest.raises(UnreadFormatError, match="lido inside METS"):
        read(mets('<lido xmlns="http://www.lido-schema.org"/>'))


def test_dspace_gives_only_its_original_files():
    files = group("ORIGINAL", "application/pdf", "a.pdf") + group(
        "TEXT", "application/pdf", "b.pdf"
    )
    attributes = 'PROFILE="DSpace METS SIP Profile 1.0" OBJID=" hdl:99/7"'
    record = read_one(mets(titled("Dues"), f"<fileSec>{files}</fileSec>", attributes))
    assert record.files == [FileLink(f"{SITE}/a.pdf", "a.pdf", "application/pdf", 9, f"md5:{MD5}")]
    assert record.url == "https://hdl.handle.net/99/7"


def test_a_scanned_volume_gives_its_own_title_its_whole_pdf_and_one_picture():
    rest = f"""<dmdSec ID="volume"><mdWrap><xmlData>{titled("Volume 2")}</xmlData></mdWrap></dmdSec>
        <amdSec><presentation xmlns="http://dfg-viewer.de/">{SITE}/id/7</presentation></amdSec>
        <fileSec>{group("THUMBS", "image/jpeg", "t1")}{group("DEFAULT", "image/jpeg", "p1", "p2")}
          {group("DOWNLOAD", "application/pdf", "chapter", "whole")}</fileSec>
        <structMap TYPE="LOGICAL"><div DMDID="main"><mptr/>
          <div DMDID="volume"><fptr FILEID="whole"/>
          <div><fptr FILEID="chapter"/></div></div></div></structMap>"""
    record = read_one(mets(titled("The series"), rest))
    assert (record.title, record.url) == ("Volume 2", f"{SITE}/id/7")
    assert [(f.name, f.role) for f in record.files] == [("whole.pdf", "document"), ("p1", "image")]
