"""Invented payloads, read the way a harvest reads them."""

from harvest.formats import read_payload
from harvest.xml import parse_xml

BASE_URL = "https://archive.example.org/oai"
ID = "oai:archive.example.org:7"
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/"'
XLINK = 'xmlns:xlink="http://www.w3.org/1999/xlink"'
MD5 = "0123456789abcdef0123456789abcdef"


def read(xml, upstream_id=ID, base_url=BASE_URL):
    return read_payload(parse_xml(xml.encode()).root, upstream_id, base_url)


def read_one(xml, **where):
    [record] = read(xml, **where)
    return record


def oai_dc(**elements):
    body = "".join(
        f"<dc:{name}>{value}</dc:{name}>"
        for name, values in elements.items()
        for value in ([values] if isinstance(values, str) else values)
    )
    return f'<dc xmlns="http://www.openarchives.org/OAI/2.0/oai_dc/" {DC}>{body}</dc>'


def mods(body):
    return f'<mods xmlns="http://www.loc.gov/mods/v3" {XLINK}>{body}</mods>'


def marc(*lines, leader="00000nam a2200000 i 4500", fixed=""):
    """Lines such as `245 10 $aTitle$bsubtitle`, with `#` for a blank indicator."""
    fields = "".join(
        f'<datafield tag="{line[:3]}" ind1="{line[4]}" ind2="{line[5]}">'.replace("#", " ")
        + "".join(f'<subfield code="{s[0]}">{s[1:]}</subfield>' for s in line.split("$")[1:])
        + "</datafield>"
        for line in lines
    )
    return (
        f'<record xmlns="http://www.loc.gov/MARC21/slim"><leader>{leader}</leader>'
        f'<controlfield tag="008">{fixed}</controlfield>{fields}</record>'
    )


def dim(*pairs):
    fields = "".join(
        "<field "
        + " ".join(
            f'{key}="{part}"'
            for key, part in zip(
                ("mdschema", "element", "qualifier"), name.split("."), strict=False
            )
        )
        + f">{value}</field>"
        for name, value in pairs
    )
    return f'<dim xmlns="http://www.dspace.org/xmlns/dspace/dim">{fields}</dim>'


def nest(path, *children, **fields):
    """The xoai elements of a dotted path, around children and fields."""
    xml = "".join(f'<field name="{n.replace("_", "-")}">{v}</field>' for n, v in fields.items())
    xml += "".join(children)
    for name in reversed(path.split(".")):
        xml = f'<element name="{name}">{xml}</element>'
    return xml


def xoai(*elements):
    return f'<metadata xmlns="http://www.lyncode.com/xoai">{"".join(elements)}</metadata>'


def mets(description, rest="", attributes=""):
    return (
        f'<mets xmlns="http://www.loc.gov/METS/" {XLINK} {attributes}><dmdSec ID="main"><mdWrap>'
        f"<xmlData>{description}</xmlData></mdWrap></dmdSec>{rest}</mets>"
    )
