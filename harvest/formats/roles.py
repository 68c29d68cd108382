"""Whether a name with a MARC relator, as a code or a word, made the work or only helped."""

from collections.abc import Iterable

_CREATORS = {
    "aut": "author",
    "cre": "creator",
    "art": "artist",
    "pht": "photographer",
    "cmp": "composer",
    "ctg": "cartographer",
    "ive": "interviewee",
    "dis": "dissertant",
    "org": "originator",
    "arc": "architect",
}
_CREATOR_ROLES = frozenset({*_CREATORS, *_CREATORS.values(), "joint author", "autor", "auteur"})


def name_field(roles: Iterable[str]) -> str:
    """`creators` or `contributors`. A name without a role is a co-author."""
    named = {role.rpartition("/")[2].strip(" .,").lower() for role in roles}
    return "creators" if not named or named & _CREATOR_ROLES else "contributors"
