"""The key that a harvest reads a catalogue's API with."""

import os

from harvest.errors import BlockedError

KEY_ADVICE = "the API key of a user with no groups and only the `read` scope"


class KeyRefusedError(BlockedError):
    pass


def service_key(variable: str) -> str:
    if not variable:
        raise KeyRefusedError(
            f"This catalogue needs a service key: put {KEY_ADVICE} in an environment variable, "
            "and name that with --key-env or `key_env`."
        )
    if not (key := os.environ.get(variable, "").strip()):
        raise KeyRefusedError(f"{variable} is not set. Put in it {KEY_ADVICE}.")
    if not (key.isascii() and key.isprintable()):
        raise KeyRefusedError(f"{variable} holds characters that no key has. Copy the key again.")
    return key
