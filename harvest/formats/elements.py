"""Reading elements by local name, once a payload's format is known."""

from harvest.xml import Element


def local_name(element: Element) -> str:
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def text_of(element: Element | None) -> str:
    """All the text inside an element, trimmed."""
    if element is None:
        return ""
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def select(element: Element, path: str) -> list[Element]:
    """The elements at a path of local names, such as `did/unitid`."""
    found = [element]
    for name in path.split("/"):
        found = [child for parent in found for child in parent.iterchildren("{*}" + name)]
    return found


def texts(element: Element, path: str) -> list[str]:
    return [text for found in select(element, path) if (text := text_of(found))]


def first_text(element: Element, path: str) -> str:
    return next(iter(texts(element, path)), "")


def link_attribute(element: Element, name: str = "href") -> str:
    """An XLink attribute, which catalogues write with the namespace or without."""
    return (element.get("{http://www.w3.org/1999/xlink}" + name) or element.get(name, "")).strip()
