import random

import pytest

from dataset.sampling import random_configs
from dataset.store import DEFAULT_FOLDER, entries
from dataset.zoo import SPLITS
from dataset.zoo.builder import lower
from hlorank import xla
from hlorank.configs_file import identity
from hlorank.pinning import Pinner


def test_no_family_is_in_two_splits():
    names = [family.__name__ for members in SPLITS.values() for family in members]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize("split", SPLITS)
def test_every_family_traces_to_something_to_pin(split):
    for place, family in enumerate(SPLITS[split]):
        pinner = Pinner(xla.hlo_text(lower(family, "test", gradient=place % 3 == 0)))
        configs = random_configs(pinner, 4, random.Random(0))
        assert len({pinner.pinned(layouts) for layouts in configs}) == 4, family.__name__


@pytest.mark.parametrize("split", SPLITS)
def test_stored_programs_are_in_their_split_with_distinct_timed_configs(split):
    programs = entries(DEFAULT_FOLDER / split)
    assert {entry.family for entry in programs} == {family.__name__ for family in SPLITS[split]}
    for entry in programs:
        rows, keys = entry.measurements()["configs"], Pinner(entry.hlo()).nodes.keys()
        assert rows[0]["layouts"] == {}, entry.name
        assert len({identity(row) for row in rows}) == len(rows), entry.name
        assert all(row["runtime_ns"] > 0 and row["layouts"].keys() <= keys for row in rows), entry.name
