"""How two people or bodies can be related, in AtoM's words."""

from typing import Literal

Relation = Literal[
    "is the spouse of",
    "is the parent of",
    "is the child of",
    "is the sibling of",
    "is the grandparent of",
    "is the grandchild of",
    "is the cousin of",
    "is the superior of",
    "is the subordinate of",
    "controls",
    "is controlled by",
    "is the owner of",
    "is owned by",
    "is the predecessor of",
    "is the successor of",
    "is the provider of",
    "is the client of",
    "is the business partner of",
    "is the associate of",
    "is the friend of",
]

_FORWARD: dict[Relation, Relation] = {
    "is the child of": "is the parent of",
    "is the grandchild of": "is the grandparent of",
    "is the subordinate of": "is the superior of",
    "is controlled by": "controls",
    "is owned by": "is the owner of",
    "is the successor of": "is the predecessor of",
    "is the client of": "is the provider of",
}


def forward(subject: str, relation: Relation, other: str) -> tuple[str, Relation, str]:
    """Turn "B is the child of A" into "A is the parent of B"."""
    if relation in _FORWARD:
        return other, _FORWARD[relation], subject
    return subject, relation, other


def is_mutual(relation: Relation) -> bool:
    return relation not in _FORWARD and relation not in _FORWARD.values()
