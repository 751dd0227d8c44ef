"""`verify` and `measure` for a chip that is not at hand. All but the last use a stand-in for the compiler."""

import json
import lzma
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hlorank.tpu import chips

ROOT = Path(__file__).parents[2]
TARGET = "tpu-v5e"
UNKNOWN = {"name": "unknown", "layouts": {"dot_general.10": {"operands": [None, [0, 1, 2, 3]]}}}


def hlorank(*arguments, status=0):
    command = ["node", ROOT / "dist/cli.js", *arguments]
    environment = {**os.environ, "HLORANK_PYTHON": sys.executable}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == status, done.stderr
    return done


def pins_of(layouts):
    names = ("pinned", "operand0", "operand1")
    pins = (
        f"{key}.{name}={','.join(map(str, order[:2]))}"
        for key, own in layouts.items()
        for name, order in zip(names, (own.get("output"), *own.get("operands", ())), strict=False)
        if order
    )
    return " ".join(sorted(pins))


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    """A program of the corpus in the working folder. Returns its estimated compiles that have only pins."""
    with lzma.open(ROOT / "models/data/tpu/valid/temporal_attention_000.jsonl.xz", "rt") as lines:
        program, *compiles = map(json.loads, lines)
    compiles = [c for c in compiles if c["target"] == TARGET and c["estimated"] and "arguments" not in c["config"]]
    configs = [{"name": f"c{at}", "layouts": c["config"].get("layouts", {})} for at, c in enumerate(compiles)]
    monkeypatch.chdir(tmp_path)
    Path("step.hlo").write_text(program["hlo"])
    Path("given.json").write_text(json.dumps(configs))
    return [(config, one["module"]) for config, one in zip(configs, compiles, strict=True)]


@pytest.fixture
def stand_in(recorded, placeholder, tmp_path, monkeypatch):
    Path("compiles.json").write_text(json.dumps({pins_of(config["layouts"]): module for config, module in recorded}))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("stand_in")))
    monkeypatch.setenv("STAND_IN_COMPILES", str(tmp_path / "compiles.json"))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "log"))


def reported_us(module):
    Path("optimised.hlo").write_text(module)
    return json.loads(hlorank("report", "optimised.hlo", "--target", TARGET, "--json").stdout)["time_us"]


def test_verify_picks_by_the_estimate_and_says_so(recorded, stand_in):
    given = ("verify", "step.hlo", "--target", TARGET, "--configs", "given.json")
    result = json.loads(hlorank(*given, "--json", "-o", "best.json").stdout)
    best = next(module for config, module in recorded if config["name"] == result["best"]["name"])
    assert (result["evidence"], result["gain"], result["default_us"]) == ("compiled", True, reported_us(recorded[0][1]))
    assert result["speedup"] == pytest.approx(result["default_us"] / reported_us(best))
    *asked, combination = result["candidates"]
    assert result["best"]["estimated_us"] == min(each["estimated_us"] for each in asked)
    # The stand-in has no record of the winners together.
    assert combination["name"].startswith(f"{result['best']['name']}+")
    assert "out-of-memory" in combination["error"]
    assert "runtime_ns" not in json.dumps(result) + Path("best.json").read_text()

    Path("given.json").write_text(json.dumps([UNKNOWN]))
    shown = hlorank(*given, "--rounds", "4")
    assert "compiled for the TPU v5e" in shown.stdout
    assert "keep the default" in shown.stdout
    assert "unknown has no estimate: out-of-memory" in shown.stderr
    assert "--rounds is ignored" in shown.stderr


def test_a_tile_gets_no_estimate_but_is_looked_for(recorded, stand_in):
    window = r'"kernel_window_bounds":(\[".*?\]),"output_window_bounds":(\[.*?\])'
    kernel, output = ([*map(int, json.loads(bounds))] for bounds in re.findall(window, recorded[0][1])[0])
    tiles = {"taken": {"kernel": kernel, "output": output}, "dropped": {"kernel": kernel, "output": [999, 1]}}
    configs = [{"name": name, "tiles": {"dot_general.10": tile}} for name, tile in tiles.items()]
    Path("given.json").write_text(json.dumps(configs))
    shown = hlorank("verify", "step.hlo", "--target", TARGET, "--configs", "given.json")
    assert "taken has no estimate: the compiler took its tiles. Only a TPU" in shown.stderr
    assert "dropped has no estimate: no compiled kernel has the tile of dot_general.10" in shown.stderr
    assert "keep the default" in shown.stdout


def test_measure_stores_estimates_and_resumes(recorded, stand_in):
    given = ("measure", "step.hlo", "--target", TARGET, "--configs", "given.json")
    assert "estimated, not measured" in hlorank(*given, "--top", "2").stdout
    hlorank(*given)
    assert len(Path("log").read_text().splitlines()) == len(recorded)
    text = Path("step.configs.json").read_text()
    file = json.loads(text)
    assert (file["evidence"], file["target"]) == ("compiled", TARGET)
    assert all(row["estimated_us"] > 0 for row in file["configs"])
    assert "runtime_ns" not in text
    ranked = json.loads(hlorank("rank", "step.hlo", "--configs", "step.configs.json", "--json").stdout)
    assert (ranked["target"], ranked["warnings"], "metrics" in ranked) == (TARGET, [], False)
    with lzma.open("step.jsonl.xz", "rt") as lines:
        assert sorted(json.loads(line).get("module", "") for line in lines)[1:] == sorted(m for _, m in recorded)

    elsewhere = hlorank("measure", "step.hlo", "--target", "tpu-v6e", "--configs", "given.json", status=1)
    assert "another program, chip or compiler" in elsewhere.stderr
    assert Path("step.configs.json").read_text() == text


def test_measure_leaves_real_runtimes_alone(recorded, stand_in):
    Path("timed.json").write_text(timed := json.dumps([{"layouts": {}, "runtime_ns": 5}]))
    refused = hlorank(
        "measure", "step.hlo", "--target", TARGET, "--configs", "given.json", "-o", "timed.json", status=1
    )
    assert "holds runtimes" in refused.stderr
    assert Path("timed.json").read_text() == timed


def test_only_the_named_chip_counts_as_at_hand(tmp_path):
    for slot, ids in enumerate((("0x8086", "0x006f"), ("0x1ae0", "0x0063"))):
        (tmp_path / str(slot)).mkdir()
        for name, value in zip(("vendor", "device"), ids, strict=True):
            (tmp_path / str(slot) / name).write_text(f"{value}\n")
    assert [target for target in chips.TOPOLOGIES if chips.is_at_hand(target, tmp_path)] == ["tpu-v5e"]


def test_the_real_compiler_gives_about_the_recorded_estimate(compiler, recorded):
    given = ("verify", "step.hlo", "--target", TARGET, "--configs", "given.json", "--top", "1", "--json")
    result = json.loads(hlorank(*given).stdout)
    assert result["evidence"] == "compiled"
    assert result["default_us"] == pytest.approx(reported_us(recorded[0][1]), rel=0.25)
