import random

import pytest

from dataset.bench_copies import actual_copies
from dataset.sampling import argument_configs, random_configs
from dataset.store import DEFAULT_FOLDER, PROFILED_FOLDER, entries
from dataset.zoo import NETWORKS, SPLITS
from dataset.zoo.builder import lower
from hlorank import xla
from hlorank.configs_file import identity
from hlorank.pinning import Pinner


def test_no_family_is_in_two_splits():
    names = [family.__name__ for members in (*SPLITS.values(), *NETWORKS.values()) for family in members]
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


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(("kind", "families"), [("networks", NETWORKS), ("bf16", SPLITS)])
def test_networks_and_bf16_blocks_are_in_their_split_and_have_no_options(split, kind, families):
    programs = entries(PROFILED_FOLDER / split / kind)
    assert {entry.family for entry in programs} == {family.__name__ for family in families[split]}
    for entry in programs:
        rows = entry.measurements()["configs"]
        assert len({identity(row) for row in rows}) == len(rows), entry.name
        assert not any("options" in row for row in rows), entry.name


def test_an_argument_config_reorders_only_matrices_of_the_entry():
    text = """HloModule m
inner {
  ROOT p = f32[2,2,2] parameter(0)
}
ENTRY e {
  bias = f32[4]{0} parameter(0)
  ROOT w = f32[4,8]{1,0} parameter(1)
}"""
    assert argument_configs(text, 3, random.Random(0)) == [{"layouts": {}, "arguments": {"1": [0, 1]}}]


def test_only_instructions_that_reorder_memory_count_as_copies():
    optimized = """ENTRY %main {
  %x = f32[2,1,3]{2,1,0} parameter(0)
  %same_order = f32[2,1,3]{1,2,0} copy(%x)
  %reordered = f32[2,1,3]{0,1,2} copy(%x), metadata={op_name="x"}
  %y = bf16[4,5]{1,0} parameter(1)
  %relabelled = bf16[5,4]{0,1} transpose(%y), dimensions={1,0}
  ROOT %moved = bf16[5,4]{1,0} transpose(%y), dimensions={1,0}
}"""
    assert actual_copies(optimized) == {24: 1, 40: 1}
