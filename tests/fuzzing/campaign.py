"""Fuzz for a while: python -m tests.fuzzing.campaign [--seconds 10] [--seed 1] [TARGET...]

It looks for crashes, then for inputs whose time grows faster than their size. Each kind of fault
is printed once, and its input is written to --keep.
"""

import argparse
import math
import random
import time
import traceback
from contextlib import suppress
from pathlib import Path

from index.errors import SheafError
from tests.fuzzing.mutation import mutate, stretcher
from tests.fuzzing.targets import TARGETS

SAMPLES = Path(__file__).parents[3] / "shared" / "samples"
SIZES = (4_000, 16_000, 64_000)
NOTICEABLE_SECONDS = 0.05
WORSE_THAN_LINEAR = 9
"""Four times the size may cost this many times the time. A square would cost sixteen."""


def crash_of(target, data):
    try:
        with suppress(SheafError):
            target.run(data)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = [frame for frame in frames if "/lib/" not in frame.filename][-1]
        return f"{type(error).__name__} at {place.filename}:{place.lineno}"
    return None


def seconds_of(target, data):
    started = time.process_time()
    crash_of(target, data)
    return time.process_time() - started


def growth_of(target, stretched):
    before = math.inf
    for size in SIZES:
        seconds = seconds_of(target, stretched(size))
        allowed = max(NOTICEABLE_SECONDS, WORSE_THAN_LINEAR * before)
        # Once may be a garbage collection.
        if seconds > allowed and seconds_of(target, stretched(size + 1000)) > allowed:
            return f"{before:.3f} s, then {seconds:.3f} s at {size:,} bytes"
        if seconds > 4 * NOTICEABLE_SECONDS:
            break
        before = max(seconds, 0.001)
    return None


def campaign(name, seed, seconds, keep):
    target, dice = TARGETS[name], random.Random(seed)
    seeds, faults, tried, stretched = target.seeds(SAMPLES), {}, 0, 0
    deadline = time.process_time() + seconds / 2
    while time.process_time() < deadline:
        data, tried = mutate(dice, seeds), tried + 1
        if crash := crash_of(target, data):
            faults[crash] = min(data, faults.get(crash, data), key=len)
    while time.process_time() < deadline + seconds / 2:
        stretch, stretched = stretcher(dice, seeds), stretched + 1
        if fault := crash_of(target, stretch(SIZES[0])) or growth_of(target, stretch):
            faults.setdefault(fault, stretch(SIZES[0]))
    print(f"{name}: {tried:,} mutations and {stretched:,} stretches of {len(seeds)} inputs")
    for number, (fault, data) in enumerate(faults.items()):
        keep.mkdir(parents=True, exist_ok=True)
        (path := keep / f"{name}-{seed}-{number}").write_bytes(data)
        print(f"  {fault}: {path}", flush=True)
    return len(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, default=Path("fuzzing-faults"))
    asked = parser.parse_args()
    found = [campaign(name, asked.seed, asked.seconds, asked.keep) for name in asked.targets]
    raise SystemExit(any(found))
