"""The benchmark corpus, and a server that offers it as OAI-PMH on loopback.

Records are rendered beforehand, so that the server takes next to nothing from the two cores.
"""

import json
import lzma
import multiprocessing
import random
import re
import time
from bisect import bisect_left, bisect_right
from contextlib import contextmanager
from datetime import date, timedelta
from itertools import chain, count, islice, product
from pathlib import Path

from tests.upstreams.oai import FakeOai, Published, dublin_core

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"
SIZE = 342_480
PAGE_SIZE = 100
DAYS = 3650
BLANK = "\0"


def corpus_records(size=SIZE):
    """An even share of each file. Past the corpus's size, it repeats under new ids."""
    return islice(chain.from_iterable(_copy(min(size, SIZE), copy) for copy in count()), size)


def _copy(size, copy):
    for number, line in enumerate(_lines()):
        if (number + 1) * size // SIZE > number * size // SIZE:
            record = json.loads(line)
            if copy:
                record["id"] += f"-c{copy}"
                record["parent"] = record["parent"] and f"{record['parent']}-c{copy}"
            yield record


def _lines():
    paths = sorted(CORPUS.glob("*.jsonl.xz"))
    assert paths, f"The corpus is not in {CORPUS}."
    for path in paths:
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            yield from lines


def title_queries(records, wanted, seed):
    """One or two words from each of `wanted` random titles."""
    chance, queries = random.Random(seed), []
    while len(queries) < wanted:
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
    """Renders the corpus once. Each further copy differs only in its ids and datestamps."""

    def __init__(self, size, latency):
        super().__init__(page_size=PAGE_SIZE)
        self.size, self.latency = size, latency
        self.numbers, self.templates = {}, {"ListRecords": [], "ListIdentifiers": []}
        first_day = date(2016, 6, 1)
        self.days = [f"{first_day + timedelta(day)}T".encode() for day in range(DAYS)]
        self.times = [b"%02d:%02d:%02dZ" % hms for hms in product(range(24), range(60), range(60))]
        for number, record in enumerate(corpus_records(min(size, SIZE))):
            self.numbers[f"oai:corpus:{record['id']}"] = number
            record["id"] += BLANK
            payload = dublin_core(as_dublin_core(record))
            published = Published(f"oai:corpus:{record['id']}", BLANK, {}, payload=payload)
            self.templates["ListRecords"].append(_template(self.record_xml(published)))
            self.templates["ListIdentifiers"].append(_template(self.header_xml(published)))

    def datestamp(self, number):
        """Spread over ten years, in no relation to the ids."""
        day, second = divmod(number * DAYS * 86400 // self.size, 86400)
        return self.days[day] + self.times[second]

    def xml(self, verb, number):
        copy, original = divmod(number, SIZE)
        suffix = b"-c%d" % copy if copy else b""
        blanks = (suffix, self.datestamp(number), suffix)
        return self.templates[verb][original] % (blanks if verb == "ListRecords" else blanks[:2])

    def respond(self, request):
        time.sleep(self.latency)
        return self.answer(request)

    def verb_GetRecord(self, query):  # noqa: N802
        original, copy = re.fullmatch(r"(.*?)(?:-c(\d+))?", query["identifier"]).groups("0")
        number = self.numbers.get(original, self.size) + int(copy) * SIZE
        if number >= self.size:
            return self.error("idDoesNotExist")
        return self.envelope(f"<GetRecord>{self.xml('ListRecords', number).decode()}</GetRecord>")

    def page(self, verb, query, _xml_of):
        if "resumptionToken" in query:
            first, start, last = map(int, query["resumptionToken"].split("-"))
        else:
            every, since, until = range(self.size), query.get("from", ""), query.get("until", "9")
            first = start = bisect_left(every, since.encode(), key=self.datestamp)
            last = bisect_right(every, f"{until}~".encode(), key=self.datestamp)
        if start >= last:
            return self.error("noRecordsMatch")
        end = min(start + PAGE_SIZE, last)
        token = f"{first}-{end}-{last}" if end < last else ""
        ending = f'<resumptionToken completeListSize="{last - first}">{token}</resumptionToken>'
        response = self.envelope(f"<{verb}>{BLANK}{ending}</{verb}>")
        before, after = response.body.encode().split(BLANK.encode())
        response.body = b"".join([before, *(self.xml(verb, n) for n in range(start, end)), after])
        return response


def _template(xml):
    return xml.replace("%", "%%").replace(BLANK, "%b").encode()


def _serve(size, latency, address):
    server = CorpusOai(size, latency)
    address.send((server.url, size))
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
