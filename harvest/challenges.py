"""Recognising the pages that stand in for a whole site, and so say nothing of a record or file."""

import re
from collections.abc import Mapping

SEARCHED_BYTES = 65_536

_SURE_SIGNS = re.compile(
    rb"<title>\s*+(just a moment|making sure you.{1,6}re not a bot|attention required!)"
    rb"|checking your browser|_cf_chl_|awswaf|anubis_challenge|atom_challenge",
    re.IGNORECASE,
)
_HINTS = re.compile(rb"captcha|not a bot|/cdn-cgi/challenge-platform", re.IGNORECASE)
# A refusal can quote the record's title, so a notice must be the whole title.
_MAINTENANCE = re.compile(
    rb"<title>\s*+((site|under|down|for|scheduled|in) ){0,4}maintenance( mode)?\W{0,9}</title>",
    re.IGNORECASE,
)


def is_challenge(body: bytes, headers: Mapping[str, str], *, by_hints: bool = False) -> bool:
    """Whether this is a test for bots.

    Sign-in forms have captchas too. So `by_hints` is only for a reply that cannot be one: a
    sign-in form that passed for a challenge would keep a closed file in the mirror.
    """
    start = body[:SEARCHED_BYTES]
    found = _SURE_SIGNS.search(start) or (by_hints and _HINTS.search(start))
    return bool(found) or "cf-mitigated" in headers


def is_challenge_or_notice(body: bytes, headers: Mapping[str, str]) -> bool:
    return is_challenge(body, headers) or bool(_MAINTENANCE.search(body, 0, SEARCHED_BYTES))
