"""A strategy for JSON documents in which one value has been swapped for anything else."""

from copy import deepcopy
from functools import cache

from hypothesis import strategies as st

ANYTHING = st.sampled_from([None, True, 0, -1.5, "", "<b", "\0", [], [None], [[]], {}, {"id": {}}])


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


def damaged(make_document):
    original = cache(make_document)

    @st.composite
    def strategy(draw):
        document = deepcopy(original())
        found = places(document)
        holder, key = found[draw(st.integers(0, len(found) - 1))]
        holder[key] = draw(ANYTHING)
        return document

    return strategy()
