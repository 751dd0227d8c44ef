"""Times the data set's programs again with this JAX, profiles their kernels, and adds drills. It resumes."""

import argparse
import gzip
import json
import multiprocessing
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hlorank.configs_file import header, write_atomically
from hlorank.pinning import Pinner
from hlorank.timing import ROUNDS

from .sampling import Layouts, dense_configs
from .store import DEFAULT_FOLDER, PROFILED_FOLDER, Entry, entries

CONFIGS = 32
# Each family of drills, with its configs beside the default. All but the first have only even numbers.
DRILLS = {"small_shuffles": 5, "large_shuffles": 5, "convolutions": 1, "products": 1}
_SPLITS = ("train", "valid", "test")
# Drills are large, and their kernels would otherwise be timed on fresh pages.
_KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "MALLOC_TOP_PAD_": "100000000",
}
_PROGRAMS_PER_PROCESS = 12  # XLA leaks about 2 MB a compile.


def _kernels_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.kernels.json.gz"


def _confine() -> None:
    """XLA sizes its thread pool when it starts, so JAX is imported after this."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _profile(text: str, configs: list[Layouts], rounds: int) -> tuple[dict[str, Any], dict[int, float], bytes]:
    """A configs file's header, the runtimes by place, and the file of kernels."""
    from .profiler import Profiler

    profiler, pinner = Profiler(one_core=True), Pinner(text)
    profiler.load_default(pinner.pinned(configs[0]))
    for variant, layouts in enumerate(configs[1:], 1):
        profiler.load(variant, pinner.pinned(layouts))
    timings = profiler.timings(rounds)
    runtimes = timings.runtimes()
    kernels = [{"hlo": hlo, "ns": round(ns)} for hlo, ns in profiler.kernel_times(runtimes).items()]
    packed = gzip.compress(json.dumps({"version": 1, "kernels": kernels}).encode(), mtime=0)
    return header(profiler.describe(), timings.retest_tau()), runtimes, packed


def _time_again(source: Entry, folder: Path) -> None:
    configs = [each for each in source.measurements()["configs"] if not each["name"].startswith("search")][:CONFIGS]
    file, runtimes, kernels = _profile(source.hlo(), [each["layouts"] for each in configs], ROUNDS)
    rows = [{**configs[variant], "runtime_ns": round(runtime)} for variant, runtime in runtimes.items()]
    Entry(folder, source.name).write(source.hlo(), {**file, "configs": rows})
    write_atomically(_kernels_path(folder, source.name), kernels)


def _drill(family: str, number: int, folder: Path) -> None:
    from hlorank import xla

    from .zoo import drills
    from .zoo.builder import lower

    name = f"{family}_{number:03}"
    text = xla.hlo_text(lower(getattr(drills, family), name, gradient=DRILLS[family] == 1 and number % 4 == 0))
    configs = [{}, *dense_configs(Pinner(text), DRILLS[family], random.Random(name))]
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(_kernels_path(folder, name), _profile(text, configs, ROUNDS // 2)[2])


def _run(jobs: dict[Path, Callable[[], None]], only: str) -> None:
    with multiprocessing.get_context("spawn").Pool(1, _confine, maxtasksperchild=_PROGRAMS_PER_PROCESS) as pool:
        for path, job in jobs.items():
            if not path.exists() and path.match(f"{only}.kernels.json.gz"):
                pool.apply(job)
                print(path, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=PROFILED_FOLDER)
    parser.add_argument("--only", default="*", help="a pattern of programs' names")
    parser.add_argument("--drills", type=int, default=200, help="how many of the first family (default 200)")
    options = parser.parse_args()
    programs = [(each, options.data / split) for split in _SPLITS for each in entries(DEFAULT_FOLDER / split)]
    _run({_kernels_path(to, each.name): partial(_time_again, each, to) for each, to in programs}, options.only)

    os.environ.update(_KEEP_FREED_MEMORY)
    folder = options.data / "train" / "drills"
    drills = [(name, n) for place, name in enumerate(DRILLS) for n in range(0, options.drills, 2 if place else 1)]
    _run(
        {_kernels_path(folder, f"{name}_{n:03}"): partial(_drill, name, n, folder) for name, n in drills}, options.only
    )


if __name__ == "__main__":
    main()
