"""The bytes to upload: from the call itself, or from the operator's upload folder."""

import base64
import hashlib
import io
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from harvest.deposits.repositories import Repositories
from index.errors import UsageError

MIB = 2**20
MAX_NAME_CHARACTERS = 255


class Content:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.size = stream.seek(0, io.SEEK_END)

    def chunks(self, start: int = 0, size: int | None = None) -> Iterator[bytes]:
        left = self.size - start if size is None else size
        self._stream.seek(start)
        while left:
            if not (chunk := self._stream.read(min(left, MIB))):
                raise UsageError("The file changed while it was being sent. Upload it again.")
            left -= len(chunk)
            yield chunk

    def md5(self, start: int = 0, size: int | None = None) -> str:
        return md5_of(self.chunks(start, size))


def md5_of(chunks: Iterable[bytes]) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def new_file_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip()
    unfit = any(c in "/\\" or unicodedata.category(c) in ("Cc", "Cs") for c in name)
    if unfit or name in ("", ".", "..") or len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(
            f"{name[:100]!r} cannot be a file's name. Give up to {MAX_NAME_CHARACTERS} "
            "characters, with no folders or control characters."
        )
    return name


def require_within_cap(repositories: Repositories, size: int) -> None:
    if size > (cap := repositories.limits.max_upload_mb) * MIB:
        raise UsageError(f"The file is over {cap:g} MiB, the limit that `max_upload_mb` sets.")


@contextmanager
def given(
    repositories: Repositories, text: str | None, encoded: str | None, path: str | None = None
) -> Iterator[Content]:
    if sum(source is not None for source in (text, encoded, path)) != 1:
        raise UsageError("Give the content in exactly one way, such as content_base64.")
    with (
        _inline(repositories, text, encoded) if path is None else _local(repositories, path) as got
    ):
        content = Content(got)
        require_within_cap(repositories, content.size)
        yield content


def _inline(repositories: Repositories, text: str | None, encoded: str | None) -> IO[bytes]:
    cap = repositories.limits.max_inline_upload_mb
    too_large = UsageError(
        f"One call carries at most {cap:g} MiB. Send a larger file with start_multipart_upload."
    )
    if len(text or encoded or "") > 1.5 * cap * MIB:
        raise too_large
    try:
        if text is not None:
            data = text.encode()
        else:
            data = base64.b64decode("".join((encoded or "").split()), validate=True)
    except ValueError:
        kind = (
            "content_base64 is not valid base64" if text is None else "content_text is not Unicode"
        )
        raise UsageError(f"{kind}. Nothing was uploaded.") from None
    if len(data) > cap * MIB:
        raise too_large
    return io.BytesIO(data)


def _local(repositories: Repositories, path: str) -> IO[bytes]:
    if not repositories.local:
        raise UsageError("This server reads no local files. Send content_text or content_base64.")
    if not repositories.limits.upload_folder:
        raise UsageError(
            "To upload by path, name a folder in SHEAF_UPLOAD_FOLDER and restart Sheaf."
        )
    try:
        folder = Path(repositories.limits.upload_folder).expanduser().resolve()
        # Resolving follows links, so one that leads out of the folder is refused too.
        file = (folder / Path(path).expanduser()).resolve()
        if file.is_relative_to(folder) and file.is_file():
            return file.open("rb")
    except PermissionError:
        raise UsageError(f"Sheaf has no permission to read {path[:200]!r}.") from None
    except OSError, ValueError, RuntimeError:
        pass
    raise UsageError(f"There is no file {path[:200]!r} in {repositories.limits.upload_folder}.")
