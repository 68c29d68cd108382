"""Seeded changes to an input: of its bytes, of its values, and of its size."""

import json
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
VALUES = [None, True, False, 0, -1, 1.5, 2**63, 10**30, [], [None], [[]], {}, [{}]]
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


def _places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *_places(node[key])]]


def _reshaped(dice, data):
    """JSON that is still well-formed, with values of other types or from other places."""
    places = _places(document := json.loads(data))
    for holder, key in dice.choices(places, k=dice.choice([1, 1, 2, 4])):
        other, other_key = dice.choice(places)
        moved, own = json.loads(json.dumps([other[other_key], holder[key]]))
        awkward = dice.choice(AWKWARD).decode()
        holder[key] = dice.choice(
            [moved, [own], {"id": own}, awkward, awkward, dice.choice(VALUES)]
        )
    return json.dumps(document).encode()


def mutate(dice, seeds):
    data = dice.choice(seeds)
    if data.startswith(b'{"') and dice.random() < 0.7:
        return _reshaped(dice, data)
    for _ in range(dice.choice([1, 1, 2, 3, 6])):
        start, end = _span(dice, data)
        other, piece, awkward = dice.choice(seeds), data[start:end], dice.choice(AWKWARD)
        borrowed = other[slice(*_span(dice, other))]
        choices = [b"", awkward, awkward, piece + awkward, awkward + piece, piece * 2, borrowed]
        data = data[:start] + dice.choice(choices) + data[end:]
    return data


def _copies(piece, size):
    """Numbered, since a search among distinct values can be slow where one among equals is not."""
    parts = re.split(rb'\b(?=["<])', piece)
    return [str(number).encode().join(parts) for number in range(size // len(piece))]


def _with_long_list(dice, data):
    document = json.loads(data)
    lists = [h[k] for h, k in _places(document) if isinstance(h[k], list)]
    chosen = dice.choice([each for each in lists if each] or [[0]])
    first = json.dumps(chosen[0])
    chosen.insert(0, "\0copies")
    before, _, after = json.dumps(document).partition(json.dumps("\0copies"))
    numbered = re.sub(r'(?<=\w)"(?!:)', '\0"', first)

    def stretched(size):
        count = 1 + 10 * size // (len(first) + 150)
        copies = ",".join(numbered.replace("\0", str(number)) for number in range(count))
        return (before + copies + after).encode()

    return stretched


def stretcher(dice, seeds):
    """Gives a function from a size to an input in which one piece repeats, or nests."""
    data = dice.choice(seeds)
    if data.startswith(b'{"') and dice.random() < 0.6:
        return _with_long_list(dice, data)
    data = mutate(dice, seeds) if dice.random() < 0.3 else data
    start, end = _span(dice, data)
    own, awkward = data[start:end][:300], dice.choice(AWKWARD)[:20]
    if own.startswith(b"<") and dice.random() < 0.3:
        return lambda size: data[:start] + b"".join(_copies(own, size)) + data[start:]
    piece = dice.choice([own, own, own + awkward, awkward, own[:1] + awkward]) or b" "
    spoiler = dice.choice([b"", b"!", b" x"])
    return lambda size: data[:start] + piece * (size // len(piece)) + spoiler + data[start:]
