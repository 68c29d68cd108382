"""DSpace's provenance, recognised by its wording where a crosswalk has dropped its name.

It names submitters with their e-mail addresses, and files that may be closed. Sites pass it on
as a plain `dc:description`, a MODS note or a MARC 500.
"""

import re

_STAMP = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d"
_WORKFLOW_NOTE = re.compile(
    r"(?:Submitted by|Made available in DSpace|Approved for entry into archive|Rejected by"
    r"|Item (?:withdrawn|reinstated|was in|marked as|moved)|Embargo set by|Step: |Bitstreams? )"
    rf".{{0,2000}}?(?:{_STAMP}|\w@\w)",
    re.S,
)
_EMAIL = re.compile(r"\w@[\w-]{1,63}\.\w")


def is_workflow_note(text: str) -> bool:
    return "No. of bitstreams" in text or _WORKFLOW_NOTE.match(text) is not None


def holds_email(text: str) -> bool:
    return "@" in text and _EMAIL.search(text) is not None
