"""Search and then `verify` with 8 compiles, against the best of 48 random compiles, on final-test programs.

The programs are the first few of each common family and twice as many of each contraction-heavy one. On both sides the
winner is checked against the default's results and timed again in a fresh process; a gain within noise counts as 1.
"""

import json
import random
import statistics
from pathlib import Path
from typing import Any

from hlorank.configs_file import write_atomically
from hlorank.pinning import Pinner
from hlorank.verifying import verify
from hlorank.worker import Worker

from .command import hlorank, model_digest, parser_for
from .sampling import random_configs
from .store import ROOT, Entry, entries
from .zoo import CONTRACTION_HEAVY

RANDOM_COMPILES = 48
# `--vary` and `--top`. The six options and their combination take seven of the eight compiles.
SEARCHES = {"layouts": 8, "layouts,options": 1}


def _chosen(entry: Entry, count: int) -> bool:
    return entry.number < count * (2 if entry.family in CONTRACTION_HEAVY else 1)


def _random_side(entry: Entry) -> Any:
    pinner = Pinner(entry.hlo())
    configs = [{}, *random_configs(pinner, RANDOM_COMPILES, random.Random(f"benchmark/{entry.name}"))]
    with Worker() as worker:
        return verify(worker, [pinner.pinned(layouts) for layouts in configs])


def _speedup(result: Any) -> float:
    confirmation = result["confirmation"]
    return confirmation["speedup"] if confirmation and confirmation["gain"] else 1.0


def _summary(title: str, speedups: list[float]) -> str:
    figures = (statistics.geometric_mean(speedups), statistics.median(speedups), max(speedups))
    gains = sum(speedup > 1 for speedup in speedups)
    return f"| {title} | {' | '.join(f'{figure:.3f}×' for figure in figures)} | {gains} of {len(speedups)} |"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "bench_search.json", help="resumed if there")
    parser.add_argument("--methods", nargs="+", choices=["random", *SEARCHES], default=["random", *SEARCHES])
    parser.add_argument("--programs", type=int, default=2, help="how many of each common family (default 2)")
    options = parser.parse_args()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    saved = json.loads(options.results.read_text()) if options.results.exists() else {}
    programs = [entry for entry in entries(options.data / "test") if _chosen(entry, options.programs)]
    keys = {
        method: method if method == "random" else f"{method} {model_digest(options.model)}"
        for method in options.methods
    }

    for entry in programs:
        results = saved.setdefault(entry.name, {})
        for method, key in keys.items():
            if key in results:
                continue
            if method == "random":
                results[key] = _random_side(entry)
            else:
                results[key] = hlorank(
                    options.model, "verify", entry.hlo_path, "--vary", method, "--top", SEARCHES[method]
                )
            write_atomically(options.results, json.dumps(saved).encode())
        print(
            f"{entry.name}:",
            ", ".join(f"{method} {_speedup(results[key]):.2f}×" for method, key in keys.items()),
            flush=True,
        )

    print("\n| Method | Geometric mean | Median | Best | Gains |\n|---|---|---|---|---|")
    for method, key in keys.items():
        print(_summary(method, [_speedup(saved[entry.name][key]) for entry in programs]))


if __name__ == "__main__":
    main()
