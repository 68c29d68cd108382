"""The share of the corpus's dates that are read, beside taking the first four-digit number.

python -m tests.benchmarks.dates [--records N] [--show N]
"""

import argparse
import lzma
import random
import re
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from msgspec import json

from index.dates import read_years
from index.languages import read_languages
from index.rights import read_rights

CORPUS = Path(__file__).parents[3] / "shared" / "corpus"


def first_year(text):
    return re.search(r"(?<!\d)\d{4}(?!\d)", text)


def share(dates, read):
    total = dates.total()
    return f"{sum(n for text, n in dates.items() if read(text)) / total:.2%}" if total else "-"


def microseconds(read, values):
    started = time.process_time()
    for value in values:
        read(value)
    return f"{(time.process_time() - started) / max(len(values), 1) * 1e6:.2f} µs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, help="at most this many from each file")
    parser.add_argument("--show", type=int, default=20, help="spellings to list for inspection")
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    options = parser.parse_args()

    by_file, values = {}, {"date": [], "language": [], "rights": []}
    for path in sorted(options.corpus.glob("*.jsonl.xz")):
        dates = by_file[path.name.partition(".")[0]] = Counter()
        with lzma.open(path) as lines:
            for row in map(json.decode, islice(lines, options.records)):
                dates.update(filter(None, [row["date"]]))
                for field, found in values.items():
                    if row[field]:
                        found.append(row[field] if field == "date" else [row[field]])
    if not by_file:
        parser.error(f"no corpus in {options.corpus}")

    print("CPU time a value: first pass, second pass")
    for read, found in zip((read_years, read_languages, read_rights), values.values(), strict=True):
        print(f"  {read.__name__}: {microseconds(read, found)}, {microseconds(read, found)}")

    everything = sum(by_file.values(), Counter())
    numbered = Counter({text: n for text, n in everything.items() if re.search(r"\d", text)})
    print(f"\n{'':28}{'dates':>9}{'read':>9}{'baseline':>10}")
    for name, dates in (by_file | {"all": everything, "all that hold a digit": numbered}).items():
        shares = f"{share(dates, read_years):>9}{share(dates, first_year):>10}"
        print(f"{name:28}{dates.total():>9,}{shares}")

    for heading, dates in (("without", everything - numbered), ("with", numbered)):
        unread = Counter({text: n for text, n in dates.items() if not read_years(text)})
        print(f"\nUnread, {heading} a digit: {unread.total():,} in {len(unread):,} spellings")
        for text, n in unread.most_common(options.show):
            print(f"{n:>9,}  {text}")

    print("\nA sample of those read")
    read = [text for text in everything if read_years(text)]
    for text in random.Random(0).sample(read, min(options.show, len(read))):
        print(f"  {text}  ->  {tuple(read_years(text))}")


if __name__ == "__main__":
    main()
