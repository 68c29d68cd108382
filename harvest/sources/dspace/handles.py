"""Handles, as pages, OAI sets and people spell them."""

import re
from urllib.parse import quote, unquote

_IN_ADDRESS = re.compile(r"(?:/handle/|handle\.net/|^hdl:)([^/?#;\s]+/[^/?#;\s]+)")
_SET = re.compile(r"(?:com|col)_([^_]+)_(.+)")
_NUMBER = re.compile(r"/(\d{1,15})")


def handle_in(text: str) -> str:
    """The handle in a page's address or an OAI set's name. Empty if there is none."""
    if found := _IN_ADDRESS.search(text):
        return unquote(found[1])
    found = _SET.fullmatch(text)
    return f"{found[1]}/{found[2]}" if found else ""


def handle_page(site: str, handle: str) -> str:
    return f"{site}/handle/{quote(handle)}"


def order_of_deposit(handle: str) -> int:
    """DSpace numbers its handles in sequence, and keeps no other order within a collection."""
    found = _NUMBER.search(handle)
    return int(found[1]) if found else 0
