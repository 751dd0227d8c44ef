import itertools
import json
import random
import shutil
import threading
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from programs import PINS_KEEP_SHARDINGS, W, X, forward, gradient, hlo_of, pin_every_dot
from tuning import REVERSED, propose, set_clock, spy_on_runs

import hlorank
from hlorank.tuning import cache, timed
from hlorank.tuning.runner import Runner

pytestmark = pytest.mark.filterwarnings("error::hlorank.HlorankWarning")

PINNED = {"layouts": pin_every_dot(hlo_of(forward))}
HARMLESS = {"layouts": {key: {"output": [2, 1, 0]} for key in PINNED["layouts"]}}


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    set_clock(monkeypatch)


def close(actual, expected):
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), actual, expected)


def pins_for(jitted, *args, **kwargs):
    return [{"layouts": pin_every_dot(jitted.lower(*args, **kwargs).as_text(dialect="hlo"))}]


def test_the_winner_is_a_drop_in_and_can_be_saved(tmp_path, monkeypatch):
    taken = spy_on_runs(monkeypatch)
    fast = hlorank.tune(forward, X, W, configs=[HARMLESS, PINNED])
    assert (fast.speedup, fast.evidence, fast.target) == (pytest.approx(2), "measured", "cpu")
    assert sorted(round(each["speedup"], 2) for each in fast.candidates) == [1, 2]
    assert repr(fast) == "<forward, tuned for cpu: 2.00× as fast (measured)>"
    for _ in range(3):
        close(fast(X, W), forward(X, W))
    assert taken == [True], "Only the first call is to come to Python."
    assert REVERSED in fast.lower(X, W).compile().as_text()
    fast.save(tmp_path / "best.json")
    for config in (tmp_path / "best.json", fast.config):
        assert REVERSED in hlorank.compile_lowered(jax.jit(forward).lower(X, W), config).as_text()
    assert hlorank.rank(forward, X, W, configs=tmp_path / "best.json")["total"] == 1


def test_a_search_without_a_gain_gives_the_default(monkeypatch):
    set_clock(monkeypatch, lambda _: False)
    fast = hlorank.tune(gradient, X, W, top=2, budget=32)
    assert (fast.speedup, fast.config, len(fast.candidates)) == (1, {"layouts": {}}, 2)
    close(fast(X, W), gradient(X, W))


def test_noise_is_no_gain(monkeypatch):
    noise = random.Random(1)
    # Every visit is in one of two states of the machine, which lasts for its five runs.
    states = itertools.chain([1000], (time for _ in itertools.count() for time in [noise.choice((1000, 1500))] * 5))
    monkeypatch.setattr(Runner, "time", lambda _: next(states) + noise.randrange(200))
    propose(monkeypatch, *[{"layouts": {}, "options": {"xla_cpu_enable_fast_math": False}}] * 12)
    fast = hlorank.tune(forward, X, W)
    assert any("noise" in each for each in fast.candidates), "No candidate was lucky, so nothing was tested."
    assert fast.speedup == 1


def test_options_are_tried_beside_the_top_layouts(monkeypatch):
    set_clock(monkeypatch, lambda _: False)
    with pytest.warns(hlorank.HlorankWarning, match="compiler option"):
        fast = hlorank.tune(lambda x: x @ x, jnp.eye(8), top=2, vary=["layouts", "options"], cache=False)
    sets_options = [bool(each["config"].get("options")) for each in fast.candidates]
    assert (sets_options.count(False), sets_options.count(True)) == (2, 6)


def test_a_config_with_other_results_is_never_taken(monkeypatch):
    wrong = jax.jit(lambda x, w: forward(x, w) * 1.01).lower(X, W).compile()
    monkeypatch.setattr(timed, "compiled_under", lambda *_: wrong)
    set_clock(monkeypatch, lambda text: "multiply" in text)
    with pytest.warns(hlorank.HlorankWarning, match="No config could be used.*results are not the default's"):
        assert hlorank.tune(forward, X, W, configs=[PINNED]).speedup == 1


def test_what_cannot_be_checked_or_repeated_is_not_tuned():
    with pytest.warns(hlorank.HlorankWarning, match="NaN"):
        assert hlorank.tune(forward, X * jnp.nan, W, configs=[PINNED]).speedup == 1
    assert hlorank.tune(forward, X, W, configs=[PINNED]).speedup > 1
    calls = []

    def logged(x, w):
        jax.debug.callback(lambda: calls.append(1))
        return forward(x, w)

    with pytest.warns(hlorank.HlorankWarning, match="calls back"):
        fast = hlorank.tune(logged, X, W)
    close(fast(X, W), forward(X, W))
    jax.effects_barrier()
    assert calls == [1]


def test_pytrees_keys_and_keyword_static_donated_or_unused_arguments(monkeypatch):
    def step(state, times, unused, *, key, mode):
        return {"x": times * (state["x"] @ state["w"]), "w": state["w"] + len(mode)}, jax.random.fold_in(key, 1)

    options = {"static_argnums": 1, "static_argnames": "mode", "donate_argnums": 0}
    state, named = {"x": X + 0, "w": W + 0}, {"key": jax.random.key(0), "mode": "ab"}
    expected, key = step(state, 2, 1.0, **named)
    configs = pins_for(jax.jit(step, **options), state, 2, 1.0, **named)
    taken = spy_on_runs(monkeypatch)
    fast = hlorank.tune(step, state, 2, 1.0, configs=configs, **named, **options)
    assert fast.speedup > 1
    close(state, {"x": X, "w": W})
    actual, own_key = fast(state, 2, 1.0, **named)
    close(actual, expected)
    assert own_key == key and state["x"].is_deleted() and taken == [True]
    with pytest.warns(hlorank.HlorankWarning, match="runs untuned"):
        close(fast({"x": X + 0, "w": W + 0}, 3, 1.0, **named)[0]["x"], 1.5 * expected["x"])


def test_a_new_shape_type_or_setting_runs_untuned_with_one_warning(monkeypatch):
    def scaled(x, w, scale):
        return (x @ w).astype(jnp.bfloat16) * scale

    fast = hlorank.tune(scaled, X, W, 2.0, configs=pins_for(jax.jit(scaled), X, W, 2.0))
    taken = spy_on_runs(monkeypatch)
    with pytest.warns(hlorank.HlorankWarning, match="scaled was tuned for other shapes") as warned:
        assert [fast(X[:2], W, 2.0).shape for _ in range(2)] == [(2, 5, 7)] * 2
        assert fast(X, W, jnp.float32(2)).dtype == jnp.float32
        with jax.default_matmul_precision("highest"):
            fast(X, W, 2.0)
    assert fast(np.asarray(X), W, 3.0).dtype == jnp.bfloat16
    assert len(warned) == 1
    assert taken == [False, False, False, True]


def test_under_a_transformation_it_is_the_plain_function():
    fast = hlorank.tune(forward, X, W, configs=[PINNED])
    fast(X, W)
    close(jax.grad(lambda w: jnp.sum(fast(X, w) ** 2))(W), gradient(X, W))
    close(jax.vmap(fast, (0, None))(jnp.stack([X, X]), W)[1], forward(X, W))
    close(jax.jit(fast)(X, W), forward(X, W))
    assert "tanh" in str(jax.make_jaxpr(lambda: fast(X, W))())
    with jax.disable_jit():
        close(fast(X, W), forward(X, W))


def test_as_a_decorator_it_tunes_at_the_first_real_call(monkeypatch):
    propose(monkeypatch, PINNED)

    @hlorank.tune
    def bare(x, w):
        """Its own words."""
        return forward(x, w)

    class Layer:
        @hlorank.tune(seconds=30, static_argnums=0, cache=False)
        def method(self, x, w):
            return forward(x, w)

    jax.jit(bare)(X, W)
    with pytest.raises(hlorank.HlorankError, match="not tuned yet"):
        _ = bare.speedup
    close((bare(X, W), Layer().method(X, W)), (forward(X, W),) * 2)
    assert bare.speedup > 1 and Layer.method.speedup > 1 and bare.__doc__ == "Its own words."


def test_abstract_arguments_are_made_up():
    fast = hlorank.tune(forward, *jax.eval_shape(lambda: (X, W)), configs=[PINNED])
    assert fast.speedup > 1
    close(fast(X, W), forward(X, W))


def test_arguments_are_put_into_their_layouts(monkeypatch):
    def step(weights, cache, x):
        return cache + x @ weights["w"], x.sum()

    def order(array):
        return array.format.layout.major_to_minor

    propose(monkeypatch, {"layouts": {}, "arguments": {"0": [0, 1], "1": [0, 1, 2]}})
    weights, start = {"w": W}, X + 0
    fast = hlorank.tune(step, weights, start, X, donate_argnums=1)
    assert fast.speedup > 1
    cache = fast(weights, start, X)[0]
    with pytest.warns(hlorank.HlorankWarning, match=r"fast\.put"):
        cache = fast(weights, cache, X)[0]
    weights, taken = fast.put(weights), spy_on_runs(monkeypatch)
    for _ in range(3):
        cache = fast(weights, cache, X)[0]
    assert (order(weights["w"]), order(cache), order(fast.put(cache=X)), taken) == (
        (1, 0),
        (2, 1, 0),
        (2, 1, 0),
        [True],
    )
    close(cache, X + 5 * X @ W)
    with pytest.raises(hlorank.HlorankError, match="other shapes"):
        fast.put(X)


@pytest.mark.skipif(not PINS_KEEP_SHARDINGS, reason="This JAX cannot pin a sharded program.")
def test_a_step_on_a_mesh_stays_tuned_once_its_weights_are_spread(monkeypatch):
    def step(w, x):
        return w - 0.01 * jax.grad(lambda w: jnp.sum(jnp.tanh(x @ w) ** 2))(w)

    mesh = jax.sharding.Mesh(jax.devices(), ("data",))
    x = jax.device_put(jnp.tile(X, (4, 1, 1)), jax.NamedSharding(mesh, jax.P("data")))
    fast = hlorank.tune(step, W, x, configs=pins_for(jax.jit(step), W, x))
    taken = spy_on_runs(monkeypatch)
    close(fast(fast(W, x), x), step(step(W, x), x))
    assert fast.speedup > 1 and taken == [True, True]


def test_a_second_run_comes_from_the_cache(tuning_cache, monkeypatch):
    first = hlorank.tune(forward, X, W, configs=[PINNED])
    with monkeypatch.context() as patch:
        patch.setattr(jax.stages.Lowered, "compile", None)
        again = hlorank.tune(jax.jit(forward), X + 1, W, configs=[PINNED])
    assert (first.cached, again.cached, again.config, again.speedup) == (False, True, first.config, first.speedup)
    taken = spy_on_runs(monkeypatch)
    close(again(X, W), forward(X, W))
    assert taken == [True]
    assert not hlorank.tune(forward, X, W, configs=[HARMLESS]).cached
    monkeypatch.setattr(hlorank.xla, "JAXLIB", "9.9.9")
    assert not hlorank.tune(forward, X, W, configs=[PINNED]).cached
    for file in tuning_cache.iterdir():
        file.write_text(file.read_text()[:50])
    assert not hlorank.tune(forward, X, W, configs=[PINNED]).cached


def test_a_cache_file_of_version_1_is_read(tmp_path):
    fixture = Path(__file__).with_name("fixtures") / "tuned_v1.json"
    entry = cache.Entry(tmp_path, json.loads(fixture.read_text())["key"])
    shutil.copy(fixture, entry._path)
    assert entry.load(seconds=20)["speedup"] == 1.25
    assert entry.load(seconds=21) is None, "It was cut short, so more time might find more."


def test_of_two_that_tune_at_once_one_waits_for_the_other():
    made = []
    threads = [
        threading.Thread(target=lambda: made.append(hlorank.tune(forward, X, W, configs=[PINNED]))) for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(fast.cached for fast in made) == [False, True]


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(hlorank.HlorankWarning, match="not cached"):
        assert hlorank.tune(forward, X, W, configs=[PINNED], cache=tmp_path / "file").speedup > 1


def test_ctrl_c_keeps_the_best_so_far(tuning_cache, monkeypatch, capsys):
    real = timed.compiled_under

    def interrupted(lowered, config):
        if config.layouts == HARMLESS["layouts"]:
            raise KeyboardInterrupt
        return real(lowered, config)

    propose(monkeypatch, PINNED, HARMLESS)
    monkeypatch.setattr(timed, "compiled_under", interrupted)
    with pytest.warns(hlorank.HlorankWarning, match="interrupted.*2.00×"):
        fast = hlorank.tune(forward, X, W, progress=True)
    assert fast.config == PINNED and not list(tuning_cache.iterdir())
    close(fast(X, W), forward(X, W))
    assert "Tuning forward" in capsys.readouterr().err


def test_without_time_the_default_stays_until_there_is_more():
    with pytest.warns(hlorank.HlorankWarning, match="0 of 1 configs tried.*Raise seconds"):
        assert hlorank.tune(forward, X, W, configs=[PINNED], seconds=0).speedup == 1
    assert hlorank.tune(forward, X, W, configs=[PINNED]).speedup > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hlorank.tune("HloModule m"), "must be a function"),
        (lambda: hlorank.tune(forward, X, W, seconds=-1), "seconds must be"),
        (lambda: hlorank.tune(jax.jit(forward), X, W, donate_argnums=0), "already jitted"),
        (lambda: hlorank.tune(secnods=5), "no option 'secnods'"),
        (lambda: jax.jit(lambda x: hlorank.tune(forward, x, W)(x, W))(X), "cannot run under"),
    ],
)
def test_a_mistake_is_explained(call, message):
    with pytest.raises(hlorank.HlorankError, match=message):
        call()
