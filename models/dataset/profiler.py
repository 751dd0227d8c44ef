"""Times variants of a program in this process, and each of their kernels with XLA's profiler."""

import bisect
import math
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import jax

from hlorank.bench import Bench
from hlorank.timing import Timings

from .kernels import kernels_of

_VISITS, _RUNS = 3, 2
_MARK = "variant_"
_PROFILER_NS = 250  # What it adds to a kernel, at the least.
# The profiler's own allocations can give a run fresh pages, whose faults then count as a kernel's time.
_MOST_EXCESS = 1.06

# By instruction: the durations of its events in one run.
Run = dict[str, list[float]]


class Profiler(Bench):
    def timings(self, rounds: int) -> Timings:
        variants = list(self._executables)
        orders = [random.sample(variants, len(variants)) for _ in range(rounds)]
        return Timings([dict(zip(order, self.visit(order), strict=True)) for order in orders])

    def kernel_times(self, runtimes: Mapping[int, float]) -> dict[str, float]:
        """By a kernel's text, in nanoseconds: the median over the variants, of its least time in each."""
        times = defaultdict(list)
        for variant, runs in self._profile(list(runtimes)).items():
            kernels = kernels_of(self._executables[variant].optimized_hlo(), set(runs[-1]))
            least = {name: min(math.fsum(run.get(name, [math.inf])) for run in runs) for name in kernels}
            counts = {name: len(runs[-1][name]) for name in kernels}
            if sum(least[name] - _PROFILER_NS * counts[name] for name in kernels) > _MOST_EXCESS * runtimes[variant]:
                continue
            for name, text in kernels.items():
                times[text].append(least[name] / counts[name])
        return {text: statistics.median(own) for text, own in times.items()}

    def _profile(self, variants: Sequence[int]) -> dict[int, list[Run]]:
        options = jax.profiler.ProfileOptions()
        options.python_tracer_level = 0
        options.enable_hlo_proto = False
        with tempfile.TemporaryDirectory() as folder:
            with jax.profiler.trace(folder, profiler_options=options):
                for variant in list(variants) * _VISITS:
                    self._time(self._executables[variant])
                    for _ in range(_RUNS):
                        with jax.profiler.TraceAnnotation(f"{_MARK}{variant}"):
                            self._time(self._executables[variant])
            profile = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
        events = [event for plane in profile.planes for line in plane.lines for event in line.events]
        marks = sorted((event for event in events if event.name.startswith(_MARK)), key=lambda event: event.start_ns)
        runs: list[Run] = [defaultdict(list) for _ in marks]
        for event in events:
            name = None if event.name.startswith("end:") else dict(event.stats).get("hlo_op")
            place = bisect.bisect(marks, event.start_ns, key=lambda mark: mark.start_ns) - 1
            if name and place >= 0 and event.start_ns <= marks[place].end_ns:
                runs[place][name].append(event.duration_ns)
        by_variant = defaultdict(list)
        for mark, run in zip(marks, runs, strict=True):
            by_variant[int(mark.name.removeprefix(_MARK))].append(run)
        return by_variant
