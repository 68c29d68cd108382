"""METS: the description of the whole object, and its files."""

from harvest.formats import dspace, dublin_core, marc, mods
from harvest.formats.draft import Draft
from harvest.formats.elements import link_attribute, local_name, select, text_of
from harvest.formats.errors import UnreadFormatError
from harvest.formats.links import PDF, file_link, is_pdf_or_image
from harvest.xml import Element
from index.records import FileLink, Record

METS = "http://www.loc.gov/METS/"

_DFG_VIEWER = {"presentation": "pages", "owner": "repository", "license": "rights"}
_PREVIEW_GROUPS = ("DEFAULT", "REFERENCE", "MAX", "MIN", "THUMBS", "THUMBNAIL")


def read(payload: Element, upstream_id: str, base_url: str) -> list[Record]:
    draft = Draft()
    for name, field in _DFG_VIEWER.items():
        draft.add_all(field, map(text_of, payload.iter(f"{{http://dfg-viewer.de/}}{name}")))
    division = _whole_object(payload)
    if not _describe(_descriptions(payload, division), draft, upstream_id, base_url):
        return []
    if "titles" not in draft.values:
        draft.add("titles", division.get("LABEL") or payload.get("LABEL", ""))
    draft.add("pages", payload.get("OBJID", ""))
    if "DSpace" in payload.get("PROFILE", ""):
        draft.values.pop("Provenance", None)
        draft.files = _links(_files(payload, "ORIGINAL"))
    else:
        draft.files += _pdfs_and_cover(payload, division)
    return [draft.finish(upstream_id, base_url)]


def _whole_object(mets: Element) -> Element:
    """The outermost division with a description. Those around it are its series or journal."""
    maps = sorted(select(mets, "structMap"), key=lambda m: m.get("TYPE", "").upper() != "LOGICAL")
    divisions = (div for structure in maps for div in structure.iter("{*}div"))
    return next((div for div in divisions if div.get("DMDID") and not select(div, "mptr")), mets)


def _descriptions(mets: Element, division: Element) -> list[Element]:
    sections = select(mets, "dmdSec")
    wanted = set(division.get("DMDID", "").split())
    sections = [section for section in sections if section.get("ID") in wanted] or sections
    return [data for section in sections for data in select(section, "mdWrap/xmlData")]


def _describe(wrappers: list[Element], draft: Draft, upstream_id: str, base_url: str) -> bool:
    """Read the first description in a known format. False if it says that it is not public."""
    for wrapper in wrappers:
        for candidate in (wrapper, *select(wrapper, "*")):
            tag = str(candidate.tag)
            # EPrints leaves out the <mods> around its elements.
            if tag == f"{{{mods.MODS}}}mods" or select(candidate, "titleInfo"):
                mods.gather(candidate, draft)
            elif tag.startswith(f"{{{marc.MARC}}}"):
                return marc.gather(candidate, draft)
            elif tag == f"{{{dspace.DIM}}}dim":
                dspace.gather_fields(dspace.dim_fields(candidate), draft)
            elif dublin_core.is_dublin_core(candidate) or dublin_core.OAI_DC in tag:
                dublin_core.gather(candidate, draft, upstream_id, base_url)
            else:
                continue
            return True
    if wrappers and (inside := select(wrappers[0], "*")):
        raise UnreadFormatError(f"{local_name(inside[0])} inside METS")
    return True


def _files(mets: Element, use: str = "") -> list[Element]:
    groups = (g for g in mets.iter("{*}fileGrp") if not use or g.get("USE", "").upper() == use)
    return [file for group in groups for file in select(group, "file")]


def _links(files: list[Element], *, preview: bool = False) -> list[FileLink]:
    links = (
        file_link(
            link_attribute(location),
            media_type=file.get("MIMETYPE", ""),
            size=file.get("SIZE", ""),
            checksum=f"{file.get('CHECKSUMTYPE')}:{file.get('CHECKSUM')}",
            preview=preview,
        )
        for file in files
        for location in select(file, "FLocat")[:1]
    )
    return [link for link in links if link is not None]


def _pdfs_and_cover(mets: Element, division: Element) -> list[FileLink]:
    """A scanned book also lists every page and chapter, which would repeat its text."""
    files = _files(mets)
    pointers = select(division, "fptr") + select(mets, "structMap/div/fptr")
    whole = {pointer.get("FILEID") for pointer in pointers}
    own = [link for link in _links([f for f in files if f.get("ID") in whole]) if _is_pdf(link)]
    pdfs = own or [link for link in _links(files) if _is_pdf(link)]
    for use in (*_PREVIEW_GROUPS, ""):
        for picture in _links(_files(mets, use)[:1], preview=True):
            if is_pdf_or_image(picture) and not _is_pdf(picture):
                return [*pdfs, picture]
    return pdfs


def _is_pdf(link: FileLink) -> bool:
    return link.media_type == PDF
