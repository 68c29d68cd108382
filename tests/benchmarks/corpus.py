"""The benchmark corpus, and a server that offers it as OAI-PMH on loopback.

Pages are rendered beforehand, so that the server takes next to nothing from the two cores.
"""

import json
import lzma
import multiprocessing
import random
import re
import time
from bisect import bisect_left, bisect_right
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from tests.upstreams.oai import FakeOai, Published, dublin_core

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
SIZE = 342_480
PAGE_SIZE = 100


def corpus_records(size=SIZE):
    """An even share of each file. Past the corpus's size, it repeats under new ids."""
    share, given = min(size / SIZE, 1), 0
    for copy in range(size // SIZE + 1):
        for path in sorted(CORPUS.glob("*.jsonl.xz")):
            with lzma.open(path, "rt", encoding="utf-8") as lines:
                for number, line in enumerate(lines):
                    if int((number + 1) * share) == int(number * share):
                        continue
                    record = json.loads(line)
                    if copy:
                        record["id"] += f"-c{copy}"
                        record["parent"] = record["parent"] and f"{record['parent']}-c{copy}"
                    yield record
                    given += 1
                    if given == size:
                        return


def title_queries(records, count, seed):
    """One or two words from each of `count` random titles."""
    chance, queries = random.Random(seed), []
    while len(queries) < count:
        words = re.findall(r"[^\W\d_]{3,}", chance.choice(records)["title"])
        if words:
            queries.append(" ".join(chance.sample(words, min(len(words), chance.choice((1, 2))))))
    return [query.lower() for query in queries]


def as_dublin_core(record):
    return {
        "title": record["title"],
        "creator": record["creators"],
        "subject": record["subjects"],
        "description": record["description"],
        "date": record["date"],
        "type": record["type"],
        "language": record["language"],
        "rights": record["rights"],
        "relation": record["collection"],
        "identifier": f"https://catalogue.example/records/{record['id']}",
    }


class CorpusOai(FakeOai):
    def __init__(self, size, latency):
        super().__init__(page_size=PAGE_SIZE)
        self.latency = latency
        self.stamps, self.rendered = [], {"ListRecords": [], "ListIdentifiers": []}
        # Spread over the ten years before now, in no relation to the ids.
        start, step = datetime(2016, 6, 1, tzinfo=UTC), timedelta(days=3650) / size
        for number, record in enumerate(islice(corpus_records(size), size)):
            stamp = f"{start + step * number:%Y-%m-%dT%H:%M:%SZ}"
            payload = dublin_core(as_dublin_core(record))
            published = Published(f"oai:corpus:{record['id']}", stamp, {}, payload=payload)
            self.stamps.append(stamp)
            self.rendered["ListRecords"].append(self.record_xml(published).encode())
            self.rendered["ListIdentifiers"].append(self.header_xml(published).encode())

    def respond(self, request):
        time.sleep(self.latency)
        return self.answer(request)

    def page(self, verb, query, _xml_of):
        if "resumptionToken" in query:
            first, start, last = map(int, query["resumptionToken"].split("-"))
        else:
            first = start = bisect_left(self.stamps, query.get("from", ""))
            last = bisect_right(self.stamps, query.get("until", "9") + "~")
        if start >= last:
            return self.error("noRecordsMatch")
        end = min(start + PAGE_SIZE, last)
        token = f"{first}-{end}-{last}" if end < last else ""
        ending = f'<resumptionToken completeListSize="{last - first}">{token}</resumptionToken>'
        response = self.envelope(f"<{verb}>\0{ending}</{verb}>")
        before, after = response.body.encode().split(b"\0")
        response.body = b"".join([before, *self.rendered[verb][start:end], after])
        return response


def _serve(size, latency, address):
    server = CorpusOai(size, latency)
    address.send((server.url, len(server.stamps)))
    server.closing.wait()


@contextmanager
def corpus_server(size=SIZE, latency=0.0):
    """Serve the corpus from another process. Gives its address and its number of records."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve, args=(size, latency, theirs), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()
