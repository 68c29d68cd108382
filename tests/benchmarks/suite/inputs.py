"""Inputs drawn by seed from the mirror itself."""

import json
import random
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from itertools import count
from string import ascii_lowercase

from index.search.documents import FACETS

SAMPLE = 20_000
WORD = re.compile(r"[^\W\d_]{3,}")
SORTS = ("oldest", "newest", "title", "added")


class Draw:
    def __init__(self, database, seed):
        self.seed, self.chance = seed, random.Random(seed)
        self.used, self.serial = defaultdict(set), count(1)
        with closing(sqlite3.connect(database)) as connection:
            [last] = connection.execute("SELECT max(number) FROM entries").fetchone()
            numbers = self.chance.sample(range(1, last + 1), min(last, SAMPLE))
            rows = connection.execute(
                "SELECT id, body FROM entries WHERE number IN (SELECT value FROM json_each(?))",
                [json.dumps(numbers)],
            )
            self.records = [json.loads(body) | {"id": id} for id, body in rows]
        titles = (record.get("title", "").lower() for record in self.records)
        self.titles = list(filter(None, map(WORD.findall, titles)))
        self.latin = [word for words in self.titles for word in words if word.isascii()]

    def reseed(self, name):
        self.chance.seed(f"{self.seed} {name}")

    def one(self, things):
        return self.chance.choice(things)

    def number(self, least, most):
        return self.chance.randint(least, most)

    def fresh(self, kind, make):
        """One that no case has had, so that no cache holds its answer, while any are left."""
        for _ in range(200):
            if (made := make()) not in self.used[kind]:
                break
        self.used[kind].add(made)
        return made

    def unique(self, stem):
        return f"{stem}-{next(self.serial)}"

    def id(self):
        return self.one(self.records)["id"]

    def url(self):
        return self.one(self.records)["url"]

    def query(self):
        """One or two words of a random title."""

        def make():
            words = self.one(self.titles)
            return " ".join(self.chance.sample(words, min(len(words), self.number(1, 2))))

        return self.fresh("query", make)

    def typo(self):
        while len(word := self.one(self.latin)) < 6:
            pass
        place = self.number(1, len(word) - 1)
        return word[:place] + self.one(ascii_lowercase.replace(word[place], "")) + word[place + 1 :]

    def phrase(self):
        words = self.one(self.titles)
        start = self.number(0, max(len(words) - 2, 0))
        return f'"{" ".join(words[start : start + 2])}"'

    def prefix(self):
        return self.fresh("query", lambda: self.one(self.latin)[:4] + "*")

    def prose(self, words, a_line=12):
        lines = (self.chance.choices(self.latin, k=a_line) for _ in range(words // a_line))
        return "\n".join(map(" ".join, lines))

    def years(self):
        start = self.number(1700, 2020)
        return {"from_year": start, "to_year": start + self.number(0, 60)}

    def facets(self, how_many=3):
        return self.chance.sample(FACETS, how_many)


SEARCHES = {
    "words": lambda draw: {"query": draw.query()},
    "words, three facets": lambda draw: {"query": draw.query(), "facets": draw.facets()},
    "words, every facet": lambda draw: {"query": draw.query(), "facets": list(FACETS)},
    "a typo": lambda draw: {"query": draw.typo(), "facets": draw.facets()},
    "a phrase": lambda draw: {"query": draw.phrase()},
    "a prefix": lambda draw: {"query": draw.prefix()},
    "words, sorted": lambda draw: {"query": draw.query(), "sort": draw.one(SORTS)},
    "words and years": lambda draw: {"query": draw.query(), **draw.years()},
    "no words, every facet": lambda draw: {"facets": draw.facets(len(FACETS))},
    "no words, sorted": lambda draw: {"sort": draw.one(SORTS), "limit": draw.number(5, 30)},
    "no words, years": lambda draw: {**draw.years(), "facets": draw.facets()},
    "no words, a later page": lambda draw: {"cursor": str(20 * draw.number(1, 45))},
}
"""Ways to search, as the arguments of `search_records`."""
