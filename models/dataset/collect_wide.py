"""Times whole networks and blocks in bf16, under pins, orders of arguments and compiler options. It resumes."""

import argparse
import random
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jax.numpy as jnp

import hlorank
from hlorank import xla
from hlorank.configs_file import header, identity
from hlorank.errors import HlorankError
from hlorank.pinning import Pinner
from hlorank.timing import Timings, time_variants
from hlorank.variant import Variant
from hlorank.worker import Worker

from .collect import draws
from .collecting import Config, collect_missing, rows_of
from .sampling import argument_configs, dense_configs, random_configs
from .store import PROFILED_FOLDER, Entry
from .zoo import NETWORKS, SPLITS
from .zoo.builder import Family, lower

PINNED_CONFIGS, ARGUMENT_CONFIGS = 17, 6
ROUNDS = 12
NETWORK_SHARES = (0.03, 0.25)  # A single pin mostly changes a network by less than the noise.


@dataclass(frozen=True)
class Draw:
    split: str
    family: Family
    number: int
    is_network: bool
    is_gradient: bool

    def entry(self, data: Path) -> Entry:
        return Entry(data / self.split / ("networks" if self.is_network else "bf16"), self.name)

    @property
    def name(self) -> str:
        return f"{self.family.__name__}_{self.number:03}"

    def hlo(self) -> str:
        if self.is_network:
            dtype = jnp.bfloat16 if self.number % 3 == 2 else jnp.float32
            return xla.hlo_text(lower(self.family, self.name, self.is_gradient, dtype))
        text = next(draws(self.family, f"bf16/{self.name}", self.is_gradient, jnp.bfloat16), None)
        if text is None:
            raise HlorankError("no draw had a usable size")
        return text


def _draws(count: int) -> Iterator[Draw]:
    for number in range(count):
        for split, families in NETWORKS.items():
            yield from (Draw(split, family, number, True, number % 3 == 1) for family in families)
        for split, families in SPLITS.items() if number % 3 == 0 else ():
            for place, family in enumerate(families):
                yield Draw(split, family, number, False, (number + place) % 4 == 2)


def _option_configs(text: str) -> list[Config]:
    """Each option that a search offers, alone."""
    with warnings.catch_warnings(action="ignore"):
        found = hlorank.rank(text, target="cpu", vary=["options"])["ranking"]
    return [row["config"] for row in found if len(row["config"].get("options", ())) == 1]


def _collect(draw: Draw, data: Path, worker: Worker) -> Timings:
    text, rng = draw.hlo(), random.Random(draw.name)
    pinner = Pinner(text)
    if draw.is_network:
        pinned = dense_configs(pinner, PINNED_CONFIGS, rng, NETWORK_SHARES)
    else:
        pinned = random_configs(pinner, PINNED_CONFIGS, rng)
    drawn: list[Config] = [{"layouts": layouts} for layouts in ({}, *pinned)]
    configs = list({identity(config): config for config in drawn}.values())
    configs += argument_configs(text, ARGUMENT_CONFIGS, rng)
    configs += _option_configs(text) if draw.is_network else []
    variants = [Variant.of(pinner.pinned(config["layouts"]), config) for config in configs]
    timings = time_variants(worker, variants, ROUNDS)
    rows = rows_of(configs, timings)
    file = header(worker.environment, timings.retest_tau())
    # No model scores an option, so those are kept apart from what is learned and ranked.
    if options := [row for row in rows if "options" in row]:
        Entry(data / "options", draw.name).write(text, {**file, "configs": [rows[0], *options]})
    draw.entry(data).write(text, {**file, "configs": [row for row in rows if "options" not in row]})
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=PROFILED_FOLDER)
    parser.add_argument("--programs", type=int, default=3, help="how many of each network (default 3)")
    options = parser.parse_args()
    jobs = ((draw.entry(options.data), partial(_collect, draw, options.data)) for draw in _draws(options.programs))
    collect_missing(jobs, timeout=60, programs_per_worker=5)


if __name__ == "__main__":
    main()
