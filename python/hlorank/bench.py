"""Compiles, checks and times variants of one program. It runs in a worker process: XLA may crash or hang."""

import math
import platform
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from . import devices, xla
from .choices import signature_orders, with_tiles
from .remembered import Remembered

WARM_UP_RUNS = 2
TIMED_RUNS = 3
SLOW_SECONDS = 0.02  # A longer run overwrites the caches by itself, and has less jitter.


def random_argument(parameter: xla.Parameter, random: np.random.Generator, positive: bool) -> NDArray[Any]:
    dims, dtype = parameter.dims, parameter.dtype
    if dtype == np.bool_:
        return np.asarray(random.integers(0, 2, dims)).astype(dtype)
    if not jnp.issubdtype(dtype, jnp.inexact):
        # Small enough to be valid as indices and quick as trip counts.
        return np.asarray(random.integers(int(positive), 4, dims)).astype(dtype)
    values, size = random.standard_normal(dims, np.float32), max(math.prod(dims), 1)
    # A square matrix of either scale keeps a vector's length, so deep programs neither overflow nor vanish.
    return np.asarray(np.abs(values) * size**-0.5 if positive else values * size**-0.25).astype(dtype)


def difference(expected: NDArray[Any], actual: NDArray[Any]) -> str | None:
    """How two results differ by more than a new order of summation explains, if they do."""
    if expected.shape != actual.shape or expected.dtype != actual.dtype:
        return f"is {actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    if not jnp.issubdtype(expected.dtype, jnp.inexact):
        unequal = np.count_nonzero(expected != actual)
        return f"differs in {unequal} of {expected.size} elements" if unequal else None
    tolerance = max(1e-3, 8 * float(jnp.finfo(expected.dtype).eps))
    wide = np.result_type(np.float32, expected.dtype) if expected.dtype.itemsize >= 4 else np.float32
    expected, actual = expected.astype(wide, copy=False), actual.astype(wide, copy=False)
    finite = np.isfinite(expected)
    if not np.array_equal(finite, np.isfinite(actual)):
        return "has NaN or infinity in other places"
    if not finite.all():
        expected, actual = expected[finite], actual[finite]
    error = float(np.abs(expected - actual).max(initial=0))
    largest = float(np.abs(expected).max(initial=0))
    return f"is off by {error:.3g}, where values reach {largest:.3g}" if error > tolerance * largest + 1e-9 else None


def _processor() -> str:
    try:
        lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    except OSError:
        lines = []
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    if "model name" not in fields:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields.get('cpu family', '?')}, model {fields.get('model', '?')})"


def hardware_of(device: Any) -> str:
    return _processor() if device.platform == "cpu" else str(device.device_kind)


def _executable(text: str, choices: Mapping[str, Any], remembered: Remembered | None) -> xla.Executable:
    if not choices:
        return xla.Executable(text, remembered=remembered)
    plain = xla.reprinted(text)
    arguments, results = signature_orders(plain, choices.get("arguments", {}))
    text = with_tiles(plain, choices["tiles"]) if "tiles" in choices else text
    return xla.Executable(text, arguments, results, choices.get("options"), remembered)


class Bench:
    def __init__(self, one_core: bool, cpu_devices: int | None = None, is_hurried: bool = False) -> None:
        self._is_hurried = is_hurried
        if cpu_devices:
            jax.config.update("jax_num_cpu_devices", cpu_devices)
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        self._device = jax.local_devices()[0]
        # On one core, CPU time leaves out whatever else the machine runs. Anywhere else only the wall clock is right.
        self._cpu_time = one_core and self._device.platform == "cpu"
        self._executables: dict[int, xla.Executable] = {}
        self._inputs: list[NDArray[Any]] = []
        self._arguments: dict[tuple[int, Any], jax.Array] = {}  # By place and placement.
        self._argument_lists: WeakKeyDictionary[xla.Executable, list[jax.Array]] = WeakKeyDictionary()
        self._expected: list[NDArray[Any]] = []

    def describe(self) -> dict[str, str]:
        return {
            "backend": self._device.platform,
            "hardware": hardware_of(self._device),
            "jaxlib": xla.JAXLIB,
            "clock": "CPU time on one core" if self._cpu_time else "wall time",
        }

    def devices_for(self, needed: devices.Devices) -> int:
        """How many there are, unless this jaxlib would spoil the program's shardings."""
        if needed.sharded:
            xla.require_pins_to_keep_shardings(needed.partitions)
        return jax.local_device_count()

    def load_default(self, text: str) -> bool:
        """Starts a new program, as variant 0. Says whether its results are finite, and so can be compared."""
        self._executables = {0: (default := self._compiled(text, {}))}
        # Roots, logarithms and divisions, as in an optimiser's step, need positive inputs. Signed ones check more.
        for positive in (False, True):
            random = np.random.default_rng(0)
            self._inputs = [random_argument(parameter, random, positive) for parameter in default.parameters]
            self._arguments = {}
            self._argument_lists.clear()
            self._expected = self._results(default)
            if all(np.isfinite(result).all() for result in self._expected):
                return True
        return False

    def load(self, variant: int, text: str, choices: Mapping[str, Any] | None = None) -> str | None:
        """Keeps the variant if it gives the default's results, and is sharded like it; else says how they differ."""
        executable, default = self._compiled(text, choices or {}), self._executables[0]
        count = len(default.devices)
        if count > 1 and (change := devices.added_traffic(executable.optimized_hlo(), default.optimized_hlo())):
            return f"it {change}"
        for place, (expected, actual) in enumerate(zip(self._expected, self._results(executable), strict=True)):
            if problem := difference(expected, actual):
                return f"its results are not the default's: result {place // count} {problem}"
        self._executables[variant] = executable
        return None

    def visit(self, variants: Sequence[int]) -> list[int]:
        """Each one's least time in nanoseconds. The warm-up runs clear what its predecessor left in the caches."""
        least = []
        for variant in variants:
            times = [self._time(self._executables[variant]) for _ in range(WARM_UP_RUNS)]
            if not self._is_hurried or min(times) < 1e9 * SLOW_SECONDS:
                times = [self._time(self._executables[variant]) for _ in range(TIMED_RUNS)]
            least.append(max(1, min(times)))
        return least

    def _compiled(self, text: str, choices: Mapping[str, Any]) -> xla.Executable:
        return _executable(text, choices, Remembered(text, choices, self.describe()) if self._is_hurried else None)

    def _time(self, executable: xla.Executable) -> int:
        clock = time.process_time_ns if self._cpu_time else time.perf_counter_ns
        arguments = self._arguments_for(executable)
        start = clock()
        for result in executable.run(arguments):
            result.block_until_ready()
        return clock() - start

    def _results(self, executable: xla.Executable) -> list[NDArray[Any]]:
        return [np.array(result) for result in executable.run(self._arguments_for(executable))]

    def _arguments_for(self, executable: xla.Executable) -> list[jax.Array]:
        """Variants share those that they take alike. One that was donated is made again."""
        # Looking them up before each run would slow it, and the default least: its placements are the keys themselves.
        known = self._argument_lists.get(executable)
        if known is not None and not any(argument.is_deleted() for argument in known):
            return known
        keys = [(place, parameter.placement) for place, parameter in enumerate(executable.parameters)]
        for key in keys:
            if key not in self._arguments or self._arguments[key].is_deleted():
                self._arguments[key] = jax.device_put(self._inputs[key[0]], key[1], may_alias=False).block_until_ready()
        known = self._argument_lists[executable] = [self._arguments[key] for key in keys]
        return known
