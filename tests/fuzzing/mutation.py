"""Seeded changes to an input: of its bytes, of its values, and of its size."""

import re

AWKWARD = [
    value.encode()
    for value in (
        *("", " ", "\n", "\0", "\x1c", "\u2028", "\ufeff", "²", "①", "٣", "İ", "ß", "ſ", "\u0301"),
        *("0", "-1", "1e999", "9" * 20, "9" * 5000, "0000", "9999", "null", "[]", "{}", "true"),
        *("http://[", "http://a:b/", "http://", "//", "http://a\u2100b/", "http://xn--/", "%ff"),
        *("javascript:x", "&#0;", "&#xD800;", "&amp;#xD800;", "&amp;#99999999;", "&x;", "\\ud800"),
        *("<", ">", "&", "<!--", "<![CDATA[", "]]>", "&lt;p&gt;", "<a>", "</a>", "<li>"),
        *"\"'()[]{}*?~^:/\\-+.,;|#=",
        *(" AND ", " OR ", " NOT ", " TO "),
    )
]
PIECES = [
    re.compile(pattern, re.S)
    for pattern in (
        rb"(?<=>)[^<>]+(?=<)",
        rb'(?<==")[^"]*',
        rb"<([\w:]+)[^<>]*>[^<>]*</\1>|<[^<>]+/>",
        rb"<[^<>]+>",
        rb'(?<=": )(?:"[^"]*"|[\w.]+|\[[^\[\]]*\]|\{[^{}]*\})',
        rb'(?<=": ")[^"]*',
        rb"\d+",
        rb"\w+",
    )
]


def _span(dice, data):
    """A text, an attribute, an element, a tag, a JSON value, a word, or a few bytes."""
    start = dice.randrange(len(data) + 1)
    found = dice.random() < 0.8 and dice.choice(PIECES).search(data, start, start + 2000)
    return found.span() if found else (start, min(start + dice.randrange(4), len(data)))


def mutate(dice, seeds):
    data = dice.choice(seeds)
    for _ in range(dice.choice([1, 1, 2, 3, 6])):
        start, end = _span(dice, data)
        other, piece, awkward = dice.choice(seeds), data[start:end], dice.choice(AWKWARD)
        borrowed = other[slice(*_span(dice, other))]
        choices = [b"", awkward, awkward, piece + awkward, awkward + piece, piece * 2, borrowed]
        data = data[:start] + dice.choice(choices) + data[end:]
    return data


def stretcher(dice, seeds):
    """Gives a function from a size to an input in which one piece repeats, or nests."""
    data = mutate(dice, seeds) if dice.random() < 0.3 else dice.choice(seeds)
    start, end = _span(dice, data)
    own, awkward = data[start:end][:300], dice.choice(AWKWARD)[:20]
    piece = dice.choice([own, own, own + awkward, awkward, own[:1] + awkward]) or b" "
    spoiler = dice.choice([b"", b"!", b" x"])
    return lambda size: data[:start] + piece * (size // len(piece)) + spoiler + data[start:]
