"""The built `hlorank` command on real XLA."""

import json
import re
import subprocess
import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from programs import CLI, ENVIRONMENT, W, X, forward, gradient, hlo_of, hlorank, loop, pin_every_dot, write_case

from hlorank import xla
from hlorank.pinning import Pinner


def fusions(executable):
    return sorted(re.findall(r"= (\S+) fusion\(", executable.optimized_hlo()))


@pytest.mark.parametrize("function", [forward, gradient, loop])
def test_pinned_hlo_gives_the_same_results_with_the_layouts_in_place(function, tmp_path):
    text = hlo_of(function)
    layouts = pin_every_dot(text)
    applied = xla.Executable(hlorank("apply", *write_case(tmp_path, text, [{"layouts": layouts}])).stdout)
    assert "f32[3,5,7]{0,1,2}" in applied.optimized_hlo()
    np.testing.assert_allclose(applied.run([X, W])[0], function(X, W), atol=1e-4)
    assert fusions(applied) == fusions(xla.Executable(Pinner(text).pinned(layouts)))


def test_the_jax_lines_run(tmp_path):
    def contraction(x, w):
        return jnp.einsum("abc,cd->bda", x, w)

    text = hlo_of(contraction)
    (key,) = Pinner(text).nodes
    case = write_case(tmp_path, text, [{"layouts": {key: {"output": [0, 1, 2]}}}])
    lines = hlorank("apply", *case, "--format", "jax").stdout
    assert f"test_command.py:{contraction.__code__.co_firstlineno + 1}: the f32[5,7,3] result" in lines

    def edited(x, w):
        scope = {"dot_general_1_result": contraction(x, w)}
        exec(lines, scope)
        return jnp.tanh(scope["dot_general_1_result"])

    # In the dot's own order of dimensions, the pin has the first as the most minor and the last as the most major.
    dot_dims = Pinner(text).nodes[key].output.dims
    layout = ",".join(str((5, 7, 3).index(size)) for size in dot_dims)
    assert f"f32[5,7,3]{{{layout}}} custom-call" in hlo_of(edited)
    np.testing.assert_allclose(jax.jit(edited)(X, W), jnp.tanh(contraction(X, W)), atol=1e-4)


def three_configs(text):
    return [
        {"name": "default", "layouts": {}},
        {"name": "dots", "layouts": pin_every_dot(text)},
        {"name": "reshape", "layouts": {"reshape.1": {"output": [0, 1]}}},
    ]


def test_a_measure_shuts_out_a_second_and_resumes_when_killed(tmp_path):
    text = hlo_of(forward)
    command = ["measure", *write_case(tmp_path, text, three_configs(text))]
    journal = tmp_path / "f.configs.json.journal"
    link = tmp_path / "link.json"
    link.symlink_to("f.configs.json")

    def rounds():
        return json.loads(journal.read_text())["rounds"] if journal.exists() else []

    def kill_after(count):
        with subprocess.Popen([*CLI, *command, "--rounds", "100000"], env=ENVIRONMENT, stderr=subprocess.PIPE) as run:
            while len(rounds()) < count:
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.02)
            rival = hlorank(*command, "--rounds", 2, "-o", link) if count == 3 else None
            run.kill()
        if rival:
            assert (rival.returncode, "Another run is writing" in rival.stderr) == (1, True)
        return rounds()

    first = kill_after(3)
    second = kill_after(len(first) + 3)
    assert second[: len(first)] == first

    done = hlorank(*command, "--rounds", len(second) + 1)
    assert "3 of 3 configs timed" in done.stdout, done.stderr
    file = json.loads((tmp_path / "f.configs.json").read_text())
    assert [row["name"] for row in file["configs"] if row["runtime_ns"] > 0] == ["default", "dots", "reshape"]
    assert (file["target"], file["jaxlib"]) == ("cpu", xla.JAXLIB)
    assert {path.name for path in tmp_path.iterdir()} == {"f.hlo", "given.json", "f.configs.json", "link.json"}
    ranked = hlorank("rank", tmp_path / "f.hlo", "--configs", tmp_path / "f.configs.json", "--json")
    assert json.loads(ranked.stdout)["metrics"]["timed"] == 3
    assert "ignored" not in ranked.stderr


def test_verify_times_every_candidate_and_writes_its_choice(tmp_path):
    text = hlo_of(forward)
    done = hlorank("verify", *write_case(tmp_path, text, three_configs(text)), "--json", "-o", tmp_path / "best.json")
    result = json.loads(done.stdout)
    timed = {row["name"] for row in result["candidates"] if row["runtime_ns"] > 0}
    # If both happen to gain, their combination is timed too.
    assert timed - {"dots+reshape", "reshape+dots"} == {"default", "dots", "reshape"}
    assert (result["best"]["name"] != "default") == result["gain"]
    (written,) = json.loads((tmp_path / "best.json").read_text())["configs"]
    assert written["layouts"] == result["best"]["config"]["layouts"]


@pytest.mark.parametrize(
    ("module", "source", "message"),
    [("jaxlib", "raise ImportError('none here')", "cannot import"), ("sitecustomize", None, "is not supported")],
    ids=["missing", "unsupported"],
)
def test_a_jaxlib_that_will_not_do_says_what_to_install(module, source, message, tmp_path):
    (tmp_path / f"{module}.py").write_text(source or "import jax, jaxlib._hlo as hlo; del hlo.hlo_module_from_text")
    case = write_case(tmp_path, hlo_of(forward), [{"layouts": {}}])
    done = hlorank("verify", *case, env={**ENVIRONMENT, "PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1
    assert message in done.stderr
    assert 'pip install "jax==0.12.2"' in done.stderr
    assert "Traceback" not in done.stderr


def test_a_missing_python_says_what_to_install(tmp_path):
    case = write_case(tmp_path, hlo_of(forward), [{"layouts": {}}])
    done = hlorank("measure", *case, env={**ENVIRONMENT, "HLORANK_PYTHON": str(tmp_path / "none")})
    assert (done.returncode, "Install Python 3.12" in done.stderr) == (1, True)
