"""What the collectors share: the loop that resumes, and the rows of a timed program."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hlorank.errors import HlorankError
from hlorank.timing import Timings
from hlorank.worker import Worker, WorkerLostError, XlaError

from .store import Entry

Config = dict[str, Any]
Collect = Callable[[Worker], Timings]


def rows_of(configs: Sequence[Config], timings: Timings) -> list[Config]:
    """The first config is the default."""
    return [
        {"name": f"c{variant}" if variant else "default", **configs[variant], "runtime_ns": round(runtime)}
        for variant, runtime in timings.runtimes().items()
    ]


def collect_missing(jobs: Iterable[tuple[Entry, Collect]], timeout: float, programs_per_worker: int) -> None:
    """XLA leaks about 2 MB a compile, so a worker serves only so many programs."""
    with Worker(timeout=timeout) as worker:
        missing = (job for job in jobs if not job[0].configs_path.exists())
        for count, (entry, collect) in enumerate(missing, 1):
            start = time.perf_counter()
            try:
                timings = collect(worker)
                tau = timings.retest_tau()
                summary = f"{len(timings.runtimes())} configs, tau {tau and round(tau, 3)}"
                outcome = "; ".join([summary, *timings.failures.values()])
            except (HlorankError, XlaError, WorkerLostError) as error:
                outcome = f"skipped: {error}"
            if count % programs_per_worker == 0 or outcome.startswith("skipped"):
                worker.restart()
            print(f"{entry.configs_path}: {outcome} ({time.perf_counter() - start:.1f} s)", flush=True)
