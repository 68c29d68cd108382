"""The REST API v2 under a service key, within that key's quota."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import quote

from harvest.client import Client, Params
from harvest.errors import BadReplyError, BlockedError, PassingError, UnavailableError
from harvest.headway import Headway
from harvest.reply import Reply
from harvest.sources.atom_ahg.quota import Quota
from harvest.sources.json_api import Json, dig, document, object_in, objects_at, text_at
from harvest.sources.service_keys import KEY_ADVICE, KeyRefusedError, service_key

__all__ = ["Api", "service_key"]

ROWS_A_PAGE = 100
"""The AtoM edition cuts this to its results-per-page setting, 10 by default."""
CHARACTERS_A_PAGE = 50_000
MAX_TEXT_PAGES = 100
QUOTA_POLL_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Rows:
    rows: list[Json]
    total: int


class Api:
    def __init__(self, client: Client, base: str, key_env: str) -> None:
        self.client = client
        self.root = f"{base.rstrip('/')}/api/v2"
        self.key_env = key_env
        self.is_old_heratio = False
        self._quota = Quota(client.catalogue.rate)

    def is_staff(self) -> bool:
        """Any staff member may list their own proposals, contributors included."""
        return self._get("/proposals", {"mine": 1, "count": 1})[0] == 200

    def rows(self, **filters: str) -> Iterator[Rows]:
        """Page through descriptions, newest first."""
        skip, paging = 0, {"skip": 0}
        met: set[str] = set()
        headway = Headway(self.client.settings)
        while True:
            query: dict[str, str | int] = {"limit": ROWS_A_PAGE, **paging, **filters}
            status, answer = self._get("/descriptions", query)
            if status == 403:
                raise KeyRefusedError(f"The key in {self.key_env} may not read. Use {KEY_ADVICE}.")
            # Heratio once sent a bare list, and ignored `skip`.
            bare = self.is_old_heratio = isinstance(answer.get("data"), list)
            rows = dig(answer, "data") if bare else dig(answer, "data", "results")
            total = dig(answer, "meta" if bare else "data", "total")
            if status != 200 or not isinstance(rows, list) or not isinstance(total, int):
                raise BadReplyError(f"{self.root} answered {status} with no list of descriptions.")
            fresh = [row for row in rows if text_at(row, "slug") not in met]
            met.update(text_at(row, "slug") for row in fresh)
            headway.note(len(fresh), total)
            yield Rows([row for row in fresh if text_at(row, "slug")], total)
            skip += len(rows)
            if not rows or skip >= total or skip > 2 * len(met) + ROWS_A_PAGE:
                return
            paging = {"page": paging.get("page", 1) + 1} if bare else {"skip": skip}

    def description(self, slug: str) -> Json | None:
        return self._one(f"/descriptions/{quote(slug, safe='')}", {"full": "true"})

    def authority(self, slug: str) -> Json | None:
        return self._one(f"/authorities/{quote(slug, safe='')}")

    def text(self, slug: str, file_ids: set[str]) -> str:
        """The text of these files. One offset pages all of a record's texts at once."""
        texts: dict[int, list[str]] = {}
        for start in range(0, MAX_TEXT_PAGES * CHARACTERS_A_PAGE, CHARACTERS_A_PAGE):
            query = {"start": start, "chars": CHARACTERS_A_PAGE}
            _, answer = self._get(f"/descriptions/{quote(slug, safe='')}/text", query)
            pieces = objects_at(answer, "data", "texts")
            for number, piece in enumerate(pieces):
                if text_at(piece, "digital_object_id") in {"", *file_ids}:
                    texts.setdefault(number, []).append(text_at(piece, "text"))
            if not any(piece.get("more") for piece in pieces):
                break
        return "\n\n".join(dict.fromkeys("".join(parts).strip() for parts in texts.values()))

    def _one(self, path: str, params: Params | None = None) -> Json | None:
        """None if it is hidden or missing. A 403 is about the key, and says nothing of a record."""
        status, answer = self._get(path, params)
        if status == 404 and answer.get("success") is False:
            return None
        if status != 200 or not isinstance(found := answer.get("data"), dict):
            raise BadReplyError(f"The catalogue's API answered {status} for a record.")
        return found

    def _get(self, path: str, params: Params | None) -> tuple[int, Json]:
        """The client waits out a 429 that names its end. Heratio's can name a time gone by."""
        key, waited = {"X-API-Key": service_key(self.key_env)}, 0
        while True:
            self.client.pause(self._quota.reserve(time.monotonic()))
            try:
                return self.client.get(self.root + path, params, key=key, read=self._read)
            except UnavailableError as error:
                fault = error.__cause__
                if not (isinstance(fault, PassingError) and "429" in str(fault)):
                    raise
                waited += QUOTA_POLL_SECONDS
                if max(waited, fault.retry_after or 0) > self.client.settings.max_wait:
                    raise BlockedError(
                        "The service key's quota is used up. The next run carries on from here."
                    ) from error
                self.client.pause(QUOTA_POLL_SECONDS)

    def _read(self, reply: Reply) -> tuple[int, Json]:
        self._quota.learn(reply.headers.get("x-ratelimit-limit", ""))
        if reply.status == 401:
            raise KeyRefusedError(
                f"The catalogue refused the key in {self.key_env}: it is wrong or has expired."
            )
        return reply.status, document(reply) if reply.status == 200 else object_in(reply)
