"""Random configs: single pins, sparse and dense ones."""

import json
import random
from collections.abc import Sequence
from typing import Any

from hlorank.choices import parameters_of
from hlorank.pinning import Pinner

Layouts = dict[str, dict[str, Any]]
# An instruction's key, its output (0) or operand (1, 2), and that tensor's rank.
Slot = tuple[str, int, int]


def _slots(pinner: Pinner) -> list[Slot]:
    return [
        (key, place, len(tensor.dims))
        for key, node in pinner.nodes.items()
        for place, tensor in enumerate((node.output, *node.operands))
        if len(tensor.dims) >= 2
    ]


def _layout(rank: int, rng: random.Random) -> list[int]:
    layout = list(reversed(range(rank)))
    kind = rng.random()
    if kind < 0.08:
        return layout  # A pin to the usual order still stops fusion.
    if kind < 0.35 or rank == 2:
        source, destination = rng.sample(range(rank), 2)
        layout.insert(destination, layout.pop(source))
    else:
        rng.shuffle(layout)
    return layout


def _config(slots: Sequence[Slot], rng: random.Random) -> Layouts:
    layouts: Layouts = {}
    for key, place, rank in sorted(slots):
        pins = layouts.setdefault(key, {})
        if place == 0:
            pins["output"] = _layout(rank, rng)
        else:
            operands = pins.setdefault("operands", [])
            operands += [None] * (place - 1 - len(operands)) + [_layout(rank, rng)]
    return layouts


def random_configs(pinner: Pinner, count: int, rng: random.Random) -> list[Layouts]:
    """Distinct configs, none the default; fewer than `count` if the program has too few."""
    slots = _slots(pinner)
    found: dict[str, Layouts] = {}
    for _ in range(50 * count if slots else 0):
        kind = rng.random()
        if kind < 0.45:
            size = 1
        elif kind < 0.88:
            size = rng.choice((2, 2, 3, 4))
        else:
            size = max(3, round(len(slots) * rng.uniform(0.3, 0.7)))
        layouts = _config(rng.sample(slots, min(size, len(slots))), rng)
        found[json.dumps(layouts)] = layouts
        if len(found) == count:
            break
    return list(found.values())


def dense_configs(
    pinner: Pinner, count: int, rng: random.Random, shares: tuple[float, float] = (0.15, 0.5)
) -> list[Layouts]:
    """Each pins a share of the tensors."""
    slots = _slots(pinner)
    sizes = (max(1, round(len(slots) * rng.uniform(*shares))) for _ in range(count if slots else 0))
    return [_config(rng.sample(slots, size), rng) for size in sizes]


def argument_configs(text: str, count: int, rng: random.Random) -> list[dict[str, Any]]:
    """Distinct configs that each give one to three arguments another order."""
    ranks = {str(number): len(tensor.dims) for number, tensor in parameters_of(text).items() if len(tensor.dims) > 1}
    found: dict[str, dict[str, Any]] = {}
    for _ in range(10 * count if ranks else 0):
        chosen = rng.sample(sorted(ranks), min(rng.choice((1, 1, 2, 3)), len(ranks)))
        orders = {number: _layout(ranks[number], rng) for number in sorted(chosen)}
        if all(order != sorted(order, reverse=True) for order in orders.values()):
            found[json.dumps(orders)] = {"layouts": {}, "arguments": orders}
    return list(found.values())[:count]
