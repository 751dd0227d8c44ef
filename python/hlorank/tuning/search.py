"""The model's best few configs."""

import json
import time
from typing import Any

from ..native import core
from ..ranking import start
from .budget import Budget

_SHARE = 0.3  # Of the time, where the candidates are still to be checked.
_LEAST_BUDGET = 16
_LEAST_MARGIN = 0.01


def _finished(ranking: core.Ranking, budget: Budget, seconds: float) -> float:
    """The fraction that is done once the time is up."""
    deadline = time.monotonic() + seconds
    while (fraction := ranking.step()) is not None:
        budget.show("searching")
        if time.monotonic() > deadline and fraction < 0.7 and ranking.total() > _LEAST_BUDGET:
            return fraction
    return 1


def search(program: core.Program, target: str, top: int, budget: Budget, request: dict[str, Any]) -> dict[str, Any]:
    """`candidates`, best first and without the default; the `margin` within which scores tie; and `warnings`.

    A search has no result until it ends, so one that takes too long starts again with fewer candidates.
    """
    ranking, is_whole = start(program, target, **request), True
    while (fraction := _finished(ranking, budget, _SHARE * budget.seconds)) < 1 and request.get("configs") is None:
        fewer = max(_LEAST_BUDGET, int(ranking.total() * fraction / 2))
        ranking, is_whole = start(program, target, **{**request, "budget": fewer}), False
    while ranking.step() is not None:
        pass
    tries_options = "options" in request["vary"]
    result = json.loads(ranking.result(None if tries_options else top + 1))
    about_the_dump = json.loads(program.inspect())["warnings"]
    candidates: list[dict[str, Any]] = []
    scored = 0
    for place, row in enumerate(result["ranking"], 1):
        config = json.loads(ranking.config(place))
        # No model scores an option, so each one gets its try.
        is_bet = tries_options and bool(config.get("options"))
        if any(config.values()) and (is_bet or scored < top):
            scored += not is_bet
            candidates.append({"name": row["name"], "score": row["score"], "config": config})
    return {
        "candidates": candidates,
        "margin": max(result["model"].get("error", 0), _LEAST_MARGIN),
        "warnings": [warning for warning in result["warnings"] if warning not in about_the_dump],
        "is_whole": is_whole,
    }
