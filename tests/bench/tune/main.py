"""What `hlorank.tune` gains on a Flax transformer, how long it takes, and what a tuned call costs.

PYTHONPATH=python python tests/bench/tune/main.py [--seconds N] [--vary KINDS] [CASE...]
"""

import argparse
import functools
import tempfile
import time
from unittest import mock

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

import hlorank
from hlorank.pinning import Pinner
from hlorank.tuning.timed import Timed

WIDTH, HEADS, LAYERS, VOCABULARY = 128, 4, 2, 256


class Transformer(nn.Module):
    decode: bool = False

    @nn.compact
    def __call__(self, tokens):
        x = nn.Embed(VOCABULARY, WIDTH)(tokens)
        mask = None if self.decode else nn.make_causal_mask(tokens)
        for _ in range(LAYERS):
            x += nn.MultiHeadDotProductAttention(HEADS, decode=self.decode, use_bias=False)(
                nn.LayerNorm()(x), mask=mask
            )
            x += nn.Dense(WIDTH)(nn.gelu(nn.Dense(4 * WIDTH)(nn.LayerNorm()(x))))
        return nn.Dense(VOCABULARY)(x)


def random_tokens(*shape):
    return jnp.asarray(np.random.default_rng(0).integers(0, VOCABULARY, shape, np.int32))


def training(spread):
    model, optimizer, tokens = Transformer(), optax.sgd(0.01, momentum=0.9), random_tokens(8, 65)

    def step(params, momentum, tokens):
        def loss(params):
            return optax.softmax_cross_entropy_with_integer_labels(
                model.apply(params, tokens[:, :-1]), tokens[:, 1:]
            ).mean()

        updates, momentum = optimizer.update(jax.grad(loss)(params), momentum)
        return optax.apply_updates(params, updates), momentum

    params = jax.jit(model.init)(jax.random.key(0), tokens)
    return jax.jit(step, donate_argnums=(0, 1)), (params, optimizer.init(params), spread(tokens))


def decoding(spread):
    model = Transformer(decode=True)

    def step(params, cache, token):
        return model.apply({"params": params, **cache}, token, mutable="cache")

    variables = jax.jit(model.init)(jax.random.key(0), random_tokens(8, 512))
    random = np.random.default_rng(0)
    cache = jax.tree.map(
        lambda leaf: spread(random.standard_normal(leaf.shape, np.float32)) if leaf.ndim else leaf + 300,
        variables["cache"],
    )
    return jax.jit(step, donate_argnums=1), (variables["params"], {"cache": cache}, spread(random_tokens(8, 1)))


def copies(args):
    return jax.block_until_ready(jax.tree.map(jnp.copy, args))


def paired(first, second, rounds):
    """Each one's time in each round, in turns."""
    times = [(first(), second()) if turn % 2 else (second(), first())[::-1] for turn in range(rounds)]
    return np.array(times)


def bench_step(name, function, args, seconds, vary):
    def timed(step):
        own = copies(args)
        start = time.perf_counter()
        jax.block_until_ready(step(*own))
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as cache:
        took = []
        for _ in range(2):
            start = time.perf_counter()
            fast = hlorank.tune(function, *args, seconds=seconds, vary=vary, cache=cache)
            took.append(time.perf_counter() - start)
    pairs = zip(*(jax.tree.leaves(step(*copies(args))) for step in (function, fast)), strict=True)
    error = max(float(np.abs(np.asarray(a) - np.asarray(b)).max()) for a, b in pairs)
    times = paired(lambda: timed(function), lambda: timed(fast), 100)
    print(
        f"{name}: {fast.speedup:.2f}× by tune, {np.median(times[:, 0] / times[:, 1]):.2f}× when timed again, from "
        f"{1e3 * np.median(times[:, 0]):.1f} ms; largest difference {error:.1g}; {len(fast.candidates)} configs in "
        f"{took[0]:.0f} s, and {took[1]:.1f} s from the cache",
        flush=True,
    )


def bench_call():
    """The config is taken unchecked, and pins a layout that is the default's, so that only the calls differ."""
    x, plain = jnp.ones((3, 3)), jax.jit(lambda x, w, times: times * (x @ w), static_argnums=2)
    config = {"layouts": {key: {"output": [1, 0]} for key in Pinner(plain.lower(x, x, 2).as_text("hlo")).nodes}}
    with mock.patch.object(Timed, "check", lambda timed, _: timed._outcome.adopt(config, 2)):
        fast = hlorank.tune(plain, x, x, 2, configs=[config], cache=False)
    assert fast._dispatch.applies

    def timed(step):
        start = time.perf_counter()
        for _ in range(20):
            result = step(x, x, 2)
        result.block_until_ready()
        return 1e6 * (time.perf_counter() - start) / 20

    for name, summary in (("least", np.min), ("median", np.median)):
        own, tuned = summary(paired(lambda: timed(plain), lambda: timed(fast), 1000), axis=0)
        print(f"call, {name}: {tuned:.1f} µs, against jit's {own:.1f} µs", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--vary", default="layouts")
    parser.add_argument("cases", nargs="*", default=["call", "training", "training-4", "decoding", "decoding-4"])
    options = parser.parse_args()
    jax.config.update("jax_num_cpu_devices", 4)
    sharding = jax.NamedSharding(jax.sharding.Mesh(jax.devices(), ("data",)), jax.P("data"))
    for case in options.cases:
        if case == "call":
            bench_call()
            continue
        make = {"training": training, "decoding": decoding}[case.removesuffix("-4")]
        spread = functools.partial(jax.device_put, device=sharding if case.endswith("-4") else None)
        bench_step(case, *make(spread), options.seconds, options.vary.split(","))


if __name__ == "__main__":
    main()
