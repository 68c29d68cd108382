"""The refusal of a metadata format."""

from harvest.errors import BadReplyError


class UnreadFormatError(BadReplyError):
    """A metadata format that Sheaf does not read."""

    def __init__(self, format_name: str) -> None:
        super().__init__(
            f"Sheaf does not read the metadata format {format_name}. "
            "Add the catalogue with --format oai_dc, which every OAI-PMH server offers."
        )
