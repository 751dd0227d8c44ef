"""Draws programs from the zoo and times random configs of each. Stop it at any time: it resumes."""

import argparse
import random
import time
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax.numpy as jnp

from hlorank import xla
from hlorank.configs_file import header
from hlorank.errors import HlorankError
from hlorank.pinning import Pinner
from hlorank.timing import Timings, time_variants
from hlorank.worker import Worker

from .collecting import Collect, collect_missing, rows_of
from .sampling import random_configs
from .store import DEFAULT_FOLDER, Entry
from .zoo import SPLITS
from .zoo.builder import Family, lower

TEST_CONFIGS = 32
FEWEST_CONFIGS, MOST_CONFIGS = 24, 64
COMPILE_SECONDS = 0.28
RUNTIME_NS = (50_000, 1_200_000)
_TRIAL_COMPILES = 4


def _has_enough_configs(text: str) -> bool:
    return len(random_configs(Pinner(text), TEST_CONFIGS, random.Random(0))) == TEST_CONFIGS


def _affordable_configs(compile_seconds: float) -> int:
    """Compiling takes most of the time, so programs get about equal time. Pins add some 0.17 s to a compile."""
    return max(FEWEST_CONFIGS, min(MOST_CONFIGS, round(14 / (compile_seconds + 0.17))))


def draws(family: Family, name: str, gradient: bool, dtype: Any = jnp.float32) -> Iterator[str]:
    """Programs whose operation and byte counts promise a runtime in range, and which have enough configs."""
    for attempt in range(60):
        lowered = lower(family, f"{name}/{attempt}", gradient, dtype)
        text, cost = xla.hlo_text(lowered), dict(lowered.cost_analysis() or {})
        guess_ns = (cost["flops"] / 50 + cost["bytes accessed"] / 30) * (3 if " while(" in text else 1)
        if 50_000 < guess_ns < 550_000 and _has_enough_configs(text):
            yield text


def _affordable_program(worker: Worker, family: Family, name: str, gradient: bool) -> tuple[str, float]:
    """The first draw within the limits, else the cheapest of a few; and the seconds that it takes to compile."""
    tried = []
    for text in draws(family, name, gradient):
        start = time.perf_counter()
        worker.call("load_default", text)
        seconds = time.perf_counter() - start
        (runtime,) = worker.call("visit", [0])
        excess = max(seconds / COMPILE_SECONDS, runtime / RUNTIME_NS[1], RUNTIME_NS[0] / runtime)
        tried.append((excess, text, seconds))
        if excess <= 1 or len(tried) == _TRIAL_COMPILES:
            break
    if not tried:
        raise HlorankError("no draw had a usable size")
    return min(tried)[1:]


def _collect(entry: Entry, family: Family, split: str, gradient: bool, worker: Worker) -> Timings:
    text, seconds = _affordable_program(worker, family, entry.name, gradient)
    pinner = Pinner(text)
    count = TEST_CONFIGS if split == "test" else _affordable_configs(seconds)
    configs = [{}, *random_configs(pinner, count - 1, random.Random(entry.name))]
    timings = time_variants(worker, [pinner.pinned(layouts) for layouts in configs])
    rows = rows_of([{"layouts": layouts} for layouts in configs], timings)
    entry.write(text, {**header(worker.environment, timings.retest_tau()), "configs": rows})
    return timings


def _jobs(data: Path, programs: int, splits: Container[str]) -> Iterator[tuple[Entry, Collect]]:
    families = [(split, family) for split, members in SPLITS.items() for family in members]
    random.Random(0).shuffle(families)  # So that any prefix of the collection has every split.
    for number in range(programs):
        for place, (split, family) in enumerate(families):
            if split in splits:
                entry = Entry(data / split, f"{family.__name__}_{number:03}")
                yield entry, partial(_collect, entry, family, split, (number + place) % 4 == 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--programs", type=int, default=6, help="how many of each family (default 6)")
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=SPLITS)
    options = parser.parse_args()
    collect_missing(_jobs(options.data, options.programs, options.splits), timeout=30, programs_per_worker=15)


if __name__ == "__main__":
    main()
