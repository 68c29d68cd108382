"""CPU time to turn a parsed eight-field oai_dc payload into a record, against Sickle's dict.

python -m tests.benchmarks.formats [--records 2000] [--repeat 20]

Sickle only lists each element's text, with no cleaning, choice of date or landing page.
"""

import argparse
import time

from sickle.utils import xml_to_dict

from harvest.formats import read_payload
from harvest.xml import parse_xml
from tests.harvest.formats.payloads import BASE_URL, ID, oai_dc


def typical(number):
    return oai_dc(
        title=f"Harbour dues and other papers, volume {number}",
        creator="Harbour Board",
        date="1898",
        subject="Harbours",
        type="Text",
        language="eng",
        description=" ".join(["Ledgers of the harbour board."] * 8),
        identifier=f"https://archive.example.org/items/{number}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2000)
    parser.add_argument("--repeat", type=int, default=20)
    options = parser.parse_args()
    page = f"<page>{''.join(map(typical, range(options.records)))}</page>"
    payloads = list(parse_xml(page.encode()).root)
    readers = {
        "Sheaf": lambda payload: read_payload(payload, ID, BASE_URL),
        "Sickle": lambda payload: xml_to_dict(payload, strip_ns=True),
    }
    for name, reader in readers.items():
        times = []
        for _ in range(options.repeat):
            start = time.process_time()
            for payload in payloads:
                reader(payload)
            times.append(time.process_time() - start)
        print(f"{name}: {min(times) / len(payloads) * 1e6:.1f} µs of CPU a record, at best")


if __name__ == "__main__":
    main()
