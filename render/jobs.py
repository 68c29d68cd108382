"""The messages between a process and its workers."""

from typing import IO

from msgspec import Raw, Struct, msgpack

from render.results import Box, Size

NOTHING = Raw(msgpack.encode(None))


class FileJob(Struct, tag=True):
    path: str


class PageJob(FileJob):
    page: int


class Inspect(FileJob):
    first: int
    last: int


class ReadText(FileJob):
    first: int
    last: int


class ReadWords(PageJob):
    pass


class Render(PageJob):
    overview_bytes: int


class Overview(PageJob):
    max_bytes: int


class Region(PageJob):
    box: Box
    """In the page's view size."""
    size: Size


class Tiles(PageJob):
    boxes: list[Box]


class Closeups(PageJob):
    boxes: list[Box]
    max_bytes: int


class OcrImage(PageJob):
    pass


Job = Inspect | ReadText | ReadWords | Render | Overview | Region | Tiles | Closeups | OcrImage


class Request(Struct):
    job: Job
    seconds: float


class Reply(Struct):
    result: Raw = NOTHING
    refusal: str = ""


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(4))
    stream.write(message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes:
    """Read one message, or raise `EOFError` if the other side has gone."""
    header = stream.read(4)
    message = stream.read(int.from_bytes(header))
    if len(header) < 4 or len(message) < int.from_bytes(header):
        raise EOFError
    return message
