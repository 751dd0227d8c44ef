"""Prints the data set's size and repeatability, and what compiler options gain on whole networks."""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .store import DEFAULT_FOLDER, PROFILED_FOLDER, Entry, entries
from .zoo import CONTRACTION_HEAVY, SPLITS


def _row(title: str, programs: Sequence[Entry]) -> str:
    files = [entry.measurements() for entry in programs]
    cells = (
        title,
        len({entry.family for entry in programs}),
        len(programs),
        sum(entry.family in CONTRACTION_HEAVY for entry in programs),
        f"{sum(len(file['configs']) for file in files):,}",
        f"{sum(row['name'].startswith('search') for file in files for row in file['configs']):,}",
        f"{statistics.median(file['retest_tau'] for file in files):.2f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def _print_options(programs: Sequence[Entry]) -> None:
    speedups = defaultdict(list)
    for entry in programs:
        default, *rows = entry.measurements()["configs"]
        own = {json.dumps(row["options"]): default["runtime_ns"] / row["runtime_ns"] for row in rows}
        for title, speedup in {**own, "The best of them, or the default": max(1, *own.values())}.items():
            speedups[title].append(speedup)
    print(f"\n| Option, on {len(programs)} networks | Geometric mean | Worst | Best |\n|---|---|---|---|")
    for title, own_speedups in speedups.items():
        figures = (statistics.geometric_mean(own_speedups), min(own_speedups), max(own_speedups))
        print(f"| {title} | {' | '.join(f'{figure:.2f}×' for figure in figures)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    folder = parser.parse_args().data
    splits = {split: entries(folder / split) for split in SPLITS}
    splits["all"] = [entry for programs in splits.values() for entry in programs]
    print("| Split | Families | Programs | Contraction-heavy | Configs | From searches | Median retest τ |")
    print("|---" * 7 + "|")
    for title, programs in splits.items():
        if programs:
            print(_row(title, programs))
    _print_options(entries(PROFILED_FOLDER / "options"))


if __name__ == "__main__":
    main()
