"""Requests to OpenSearch. Visitors read its failures, so they hold no part of the address."""

import logging
import re
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from msgspec import DecodeError, json

from index.errors import SheafError, UsageError
from index.opensearch.address import Address
from index.search.engine import GenerationGoneError, SearchUnavailableError

Json = dict[str, Any]

SEARCH_SECONDS = 30
WRITE_SECONDS = 300
_CONNECTIONS = 40
_GONE = re.compile("index_not_found_exception|search_context_missing_exception")
_MEANWHILE = "Nothing is lost: the index catches up by itself."


class TooBusyError(SearchUnavailableError):
    pass


class Server:
    def __init__(self, address: Address) -> None:
        try:
            from opensearchpy import OpenSearch
        except ImportError:
            raise SheafError(
                "SHEAF_SEARCH_URL needs the `cluster` extra. In a clone: pip install '.[cluster]'."
            ) from None
        # The client logs a traceback for each failure, and at debug level what people search for.
        logging.getLogger("opensearch").disabled = True
        parts = urlsplit(address.origin)
        secure = parts.scheme == "https"
        host = {"host": parts.hostname, "port": parts.port or (443 if secure else 80)}
        self._client = OpenSearch(
            [host], use_ssl=secure, http_auth=address.login, pool_maxsize=_CONNECTIONS
        )

    def ask(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        seconds: float = SEARCH_SECONDS,
        shape: type[Json] = Json,
        **parameters: str,
    ) -> Json:
        """Bytes are sent as lines of JSON. An answer of another `shape` is not OpenSearch's."""
        from opensearchpy import exceptions

        kind = "x-ndjson" if isinstance(body, bytes) else "json"
        try:
            _, _, text = self._client.transport.get_connection().perform_request(
                method,
                path,
                parameters,
                json.encode(body) if isinstance(body, dict) else body,
                timeout=seconds,
                headers={"content-type": f"application/{kind}"},
            )
            return json.decode(text, type=shape)
        except exceptions.ConnectionTimeout:
            fault = f"gave no answer in {seconds:g} seconds. Check its load."
        except exceptions.SSLError:
            fault = "failed the TLS handshake. If its authority is your own, set SSL_CERT_FILE."
        except exceptions.ConnectionError:
            fault = "cannot be reached. Check that it is running, and SHEAF_SEARCH_URL."
        except exceptions.TransportError as error:
            answer = error.info if isinstance(error.info, dict) else {}
            raise self.refusal(int(error.status_code), answer.get("error")) from None
        except ValueError, DecodeError:
            fault = "does not answer as OpenSearch does. Check SHEAF_SEARCH_URL."
        raise SearchUnavailableError(f"OpenSearch {fault} {_MEANWHILE}")

    def refusal(self, status: int, error: object) -> SheafError:
        """Word an error. OpenSearch's own reasons are left out, as they quote documents."""
        said = json.encode(error).decode()
        if _GONE.search(said):
            return GenerationGoneError("OpenSearch lost the index in mid-use. Try again.")
        if "too_many_nested_clauses" in said or "too_many_clauses" in said:
            return UsageError("The query has too many phrases for OpenSearch. Use fewer.")
        if status in (401, 403) and "cluster_block_exception" not in said:
            return SearchUnavailableError(
                f"OpenSearch refused the user in SHEAF_SEARCH_URL (HTTP {status}). "
                f"Check the password and the user's role. {_MEANWHILE}"
            )
        cause = ", ".join([f"HTTP {status}", *re.findall(r'"type":"(\w+)"', said)[:1]])
        return (TooBusyError if status == 429 else SearchUnavailableError)(
            f"OpenSearch could not do the work ({cause}). Check its health, disk and log; "
            f"if it has lost data, run `sheaf reindex`. {_MEANWHILE}"
        )

    def require_every_shard(self, answer: Json) -> Json:
        """OpenSearch calls it a success when some shards answer, which would give wrong totals."""
        if "error" in answer:
            raise self.refusal(answer["status"], answer["error"])
        if answer["_shards"]["failed"] or answer.get("timed_out"):
            raise self.refusal(503, answer["_shards"].get("failures"))
        return answer


@cache
def server_at(address: Address) -> Server:
    """Both of a mirror's indexes share one pool of connections."""
    return Server(address)


def lines(*objects: Json) -> bytes:
    return json.Encoder().encode_lines(objects)
