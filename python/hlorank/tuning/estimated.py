"""Checks candidates with the TPU compiler, for a chip that is not at hand. Nothing is run."""

import time
from typing import Any

import jax

from ..errors import HlorankError
from ..reporting import report
from ..tpu import Caps, Compiler
from ..tpu.forced_tiles import without_estimate
from ..verifying import LEAST_NOISE
from .budget import Budget
from .outcome import Outcome

_LONGEST_REASON = 300


def _estimate(compiler: Compiler, lowered: Any, target: str, config: dict[str, Any], seconds: float) -> float | str:
    """Microseconds, or why there are none."""
    try:
        result = compiler.compile(lowered, target, config, estimates=True, caps=Caps(seconds))
    except HlorankError as error:
        return str(error)
    if not (result.estimated and result.module):
        reason = (result.reason or "").partition("\n")[0][:_LONGEST_REASON].replace("Caps.seconds", "seconds")
        return f"{result.status}: {reason}"
    if tiles := config.get("tiles"):
        return without_estimate(tiles, result.module)
    return report(result.module, target=target, top=1).to_dict()["time_us"] or "The compiler gave no estimate."


def check(
    lowered: jax.stages.Lowered, target: str, candidates: list[dict[str, Any]], budget: Budget, outcome: Outcome
) -> str | None:
    """Says why, if not even the default has an estimate."""
    with Compiler() as compiler:
        budget.show(f"compiling the default for {target}")
        start = time.monotonic()
        default = _estimate(compiler, lowered, target, {}, max(budget.seconds - budget.spent(), 1))
        compile_seconds = time.monotonic() - start
        if isinstance(default, str):
            return default
        for place, candidate in enumerate(candidates):
            if (left := budget.seconds - budget.spent()) < compile_seconds:
                outcome.cut_short = True
                break
            budget.show(f"config {place + 1} of {len(candidates)}: compiling, best {outcome.speedup:.2f}×")
            own = _estimate(compiler, lowered, target, candidate["config"], left)
            if isinstance(own, str):
                outcome.cut_short |= own.startswith("timeout")
                outcome.candidates.append({**candidate, "error": own})
                continue
            outcome.candidates.append({**candidate, "speedup": default / own})
            if default / own > max(1 + LEAST_NOISE, outcome.speedup):
                outcome.adopt(candidate["config"], default / own)
    return None
