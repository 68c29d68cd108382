"""Stamps for platforms whose own dates miss changes."""

from hashlib import blake2b

from msgspec import json


def fingerprint(*listed: object) -> str:
    """A stamp that changes whenever what was listed does. It reveals none of it."""
    return blake2b(json.encode(listed), digest_size=8).hexdigest()
