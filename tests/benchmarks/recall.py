"""How often three words of a title find their record in the top ten, beside FTS5.

python -m tests.benchmarks.recall [--size N] [--queries N] [--seed N] [--misses]

Records with a unique title are drawn at random. Every third query has one typo: a letter dropped,
added, changed or swapped, in a word of four letters or more.
"""

import argparse
import random
import sqlite3
import unicodedata
from collections import Counter
from contextlib import closing
from itertools import groupby

from index.mirror import Mirror
from index.reading.search import search_records
from tests.benchmarks import baseline
from tests.benchmarks.corpus import corpus_records
from tests.benchmarks.mirrors import add_mirror_options, both_mirrors


def words_of(title):
    runs = groupby(title.lower(), lambda character: unicodedata.category(character)[0] in "LM")
    words = ("".join(run) for is_word, run in runs if is_word)
    return list(dict.fromkeys(word for word in words if len(word) >= 3))


def with_typo(word, chance):
    alphabet = "abcdefghijklmnopqrstuvwxyz" if word.isascii() else word
    while True:
        at, letter = chance.randrange(len(word)), chance.choice(alphabet)
        head, tail = word[:at], word[at:]
        slips = [tail[1:], letter + tail, letter + tail[1:], tail[1:2] + tail[0] + tail[2:]]
        if (typed := head + chance.choice(slips)) != word:
            return typed


def draw_queries(size, count, seed):
    """Give (upstream id, query, whether it has a typo)."""
    chance = random.Random(seed)
    records = [(record["id"], record["title"]) for record in corpus_records(size)]
    repeats = Counter(title.casefold() for _, title in records)
    queries = []
    while len(queries) < count:
        identifier, title = chance.choice(records)
        words = words_of(title)
        if repeats[title.casefold()] > 1 or len(words) < 3:
            continue
        chosen = [words[place] for place in sorted(chance.sample(range(len(words)), 3))]
        if typo := len(queries) % 3 == 2:
            if not (long := [place for place, word in enumerate(chosen) if len(word) >= 4]):
                continue
            place = chance.choice(long)
            chosen[place] = with_typo(chosen[place], chance)
        queries.append((f"oai:corpus:{identifier}", " ".join(chosen), typo))
    return queries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_mirror_options(parser)
    parser.add_argument("--queries", type=int, default=900)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true", help="list the queries that Sheaf missed")
    options = parser.parse_args()
    queries = draw_queries(options.size, options.queries, options.seed)
    found = {"Sheaf": Counter(), "Baseline": Counter()}
    with (
        both_mirrors(options) as (home, database),
        closing(Mirror(home)) as mirror,
        closing(sqlite3.connect(database)) as connection,
    ):
        for identifier, query, typo in queries:
            ours = f"corpus:{identifier}" in [hit.id for hit in search_records(mirror, query).hits]
            theirs = identifier in [hit["id"] for hit in baseline.search(connection, query)["hits"]]
            found["Sheaf"][typo] += ours
            found["Baseline"][typo] += theirs
            if options.misses and not ours:
                print(f"{query}  {identifier}{'  (the baseline found it)' * theirs}")
    asked = Counter(typo for _, _, typo in queries)
    print(f"{options.size:,} records, {len(queries)} queries; share found in the top ten")
    for name, counts in found.items():
        print(
            f"{name:<10}all {counts.total() / asked.total():6.1%}   "
            f"without a typo {counts[False] / asked[False]:6.1%}   "
            f"with one {counts[True] / asked[True]:6.1%}"
        )


if __name__ == "__main__":
    main()
