"""`verify` and `measure` for a chip that is not at hand. They give the compiler's estimates, and never a runtime."""

import json
import lzma
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from .. import configs_file
from ..errors import HlorankError
from ..lock import sole_writer
from ..measuring import Row, TextOf, content_of, digest, merged, replace_file
from ..racing import LEAST_GAIN, OUT_OF_TIME, Combiner, Deadline
from ..remembered import Remembered
from ..variant import Variant
from .compiler import Compiler
from .forced_tiles import without_estimate
from .result import Caps, Result

_OUTCOME = ("estimated_us", "peak_bytes", "error")
_LONGEST_REASON = 300


def compiles_beside(output: Path) -> Path:
    return output.with_name(f"{output.name.removesuffix('.json').removesuffix('.configs')}.jsonl.xz")


@dataclass
class Estimation:
    compiler: Compiler
    target: str
    text_of: TextOf
    time_of: Callable[[str], float]
    """Microseconds, of an optimised module. The core works them out."""
    timeout: float
    progress: Callable[[str], None] = lambda _: None

    @property
    def environment(self) -> dict[str, str]:
        versions = {"libtpu": self.compiler.version, "jaxlib": metadata.version("jaxlib")}
        return {"target": self.target, "evidence": "compiled", **versions}

    def verify(self, configs: Sequence[Row], deadline: Deadline) -> dict[str, Any]:
        """The first config is the default, and the others come most promising first."""
        variants: list[Row] = []
        slowest = 0.0

        def enter(known: Sequence[Row]) -> None:
            nonlocal slowest
            left, place = deadline.left(), len(variants)
            remembered = Remembered(self.text_of(known[place]), known[place], self.environment)
            if stored := remembered.read():
                return variants.append(json.loads(stored))
            if place > 0 and left < slowest:
                return variants.append({"error": OUT_OF_TIME})
            started = time.monotonic()
            variants.append(self._compile(known, place, left if place else math.inf)[0])
            slowest = max(slowest, time.monotonic() - started)
            if "error" not in variants[place]:
                remembered.write(json.dumps(variants[place]).encode())

        for _ in configs:
            enter(configs)
        times = [variant.get("estimated_us", math.inf) for variant in variants]
        winners = sorted((v for v, own in enumerate(times) if own * (1 + LEAST_GAIN) < times[0]), key=times.__getitem__)
        combiner = Combiner(configs)
        if len(winners) > 1 and (joint := combiner.add(winners)):
            enter([*configs, joint])
        return {"variants": variants, "combination": combiner.combination}

    def measure(self, configs: Sequence[Row], path: Path, force: bool = False) -> dict[str, Any]:
        """Compiles those that the file lacks. The optimised modules go into a corpus file beside it, to learn from."""
        if path.exists() and not path.is_file():
            raise HlorankError(f"{path} is not a regular file, which a measurement needs to resume from.")
        try:
            with sole_writer(path):
                return self._measure(configs, path, force)
        except OSError as error:
            raise HlorankError(f"Could not write {path} or {compiles_beside(path)}: {error.strerror}.") from None

    def _compile(self, configs: Sequence[Row], place: int, most_seconds: float = math.inf) -> tuple[Row, Result]:
        self.progress(f"compiling config {place + 1} of {len(configs)} for {self.target}")
        result = self.compiler.compile(
            self.text_of(configs[place]),
            self.target,
            Variant.of("", configs[place]).choices,
            estimates=True,
            caps=Caps(min(self.timeout, most_seconds)),
        )
        if result.estimated and result.module and result.memory:
            if tiles := configs[place].get("tiles"):
                return {"error": without_estimate(tiles, result.module)}, result
            return {"estimated_us": self.time_of(result.module), "peak_bytes": result.memory.peak_bytes}, result
        reason = (result.reason or "").partition("\n")[0][:_LONGEST_REASON].replace("Caps.seconds", "--timeout")
        if place == 0:
            raise HlorankError(f"The program does not compile for {self.target} as it is ({result.status}): {reason}")
        return {"error": f"{result.status}: {reason}"}, result

    def _open(self, path: Path, program: str, force: bool) -> dict[str, Any]:
        stamp = {**self.environment, "program": digest(program)}
        file = configs_file.read(path) if path.exists() and not force else {"configs": []}
        differs = any(file.get(field) != value for field, value in stamp.items())
        for place, row in enumerate(file["configs"]):
            if row.get("runtime_ns") or "tile" in row or (differs and "estimated_us" in row):
                raise HlorankError(
                    f"{path} holds runtimes, or estimates of another program, chip or compiler. Write to another file "
                    "with -o, or replace it with --force."
                )
            if not configs_file.is_duration(row.get("estimated_us") or 1) or isinstance(row.get("name"), list | dict):
                raise HlorankError(f"{path} is damaged at config {place}. Mend it, or replace the file with --force.")
            if differs:
                row.pop("error", None)
        return {"version": configs_file.VERSION, **file, **stamp}

    def _corpus(self, path: Path, program: str, force: bool) -> bytes:
        """What to add the next compile to."""
        line = {"version": 1, "name": path.name.partition(".")[0], "family": "own", "hlo": program}
        start = f"{json.dumps(line)}\n".encode()
        packed = None if force else content_of(path)
        try:
            if packed is None or lzma.LZMADecompressor().decompress(packed) == start:
                return packed or lzma.compress(start)
        except lzma.LZMAError:
            pass
        raise HlorankError(f"{path} holds something else than this program's compiles. Move it, or give --force.")

    def _measure(self, configs: Sequence[Row], path: Path, force: bool) -> dict[str, Any]:
        program, seen, compiles = self.text_of({"layouts": {}}), content_of(path), compiles_beside(path)
        file, corpus = self._open(path, program, force), self._corpus(compiles, program, force)
        for written in (path, compiles):
            configs_file.remove_partials(written)
        wanted = merged(file["configs"], configs)
        pending = [place for place, row in enumerate(wanted) if not row.keys() & _OUTCOME]
        for place in pending:
            outcome, result = self._compile(wanted, place)
            wanted[place].update(outcome)
            if "estimated_us" in outcome:
                line = {
                    **self.environment,
                    "kind": "own" if place else "default",
                    "config": configs_file.choices_of(wanted[place]),
                    **asdict(result),
                }
                corpus += lzma.compress(f"{json.dumps(line)}\n".encode())
                configs_file.write_atomically(compiles, corpus)
            seen = replace_file(path, seen, file)
        return {
            "compiles": str(compiles),
            "measured_earlier": len(wanted) - len(pending),
            "configs": [{key: row[key] for key in ("name", *_OUTCOME) if key in row} for row in wanted],
        }
