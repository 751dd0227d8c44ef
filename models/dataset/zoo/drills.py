"""Chains of like operations on one tensor. They give many kernels for a compile, at sizes that no block has."""

import math

import jax
import jax.numpy as jnp
from jax import Array

from .builder import Builder, rms_norm

_EXTENTS = (1, 2, 3, 4, 4, 6, 8, 8, 10, 12, 14, 16, 16, 20, 24, 28, 32, 32, 48, 50, 64, 64, 96, 128, 128, 256, 512)


def _factors(b: Builder, least: float, most: float) -> list[int]:
    wanted = math.exp(b.random.uniform(math.log(least), math.log(most)))
    while True:
        factors = [b.pick(*_EXTENTS) for _ in range(b.pick(2, 3, 3, 4, 4, 4, 5))]
        if wanted / 1.5 < math.prod(factors) < wanted * 1.5:
            return factors


def _merged(b: Builder, factors: list[int]) -> list[int]:
    dims = factors[:1]
    for factor in factors[1:]:
        if b.chance(0.35):
            dims[-1] *= factor
        else:
            dims.append(factor)
    return dims


def _elementwise(b: Builder, x: Array) -> Array:
    kind = b.random.random()
    if kind < 0.55:
        return x
    if kind < 0.7:
        return x + b.array(x.shape[-1], dtype=x.dtype)
    if kind < 0.78:
        return x * b.array(*x.shape, dtype=x.dtype)
    return b.pick(jax.nn.relu, jax.nn.relu, jnp.tanh, jax.nn.silu, jax.nn.gelu, jax.nn.softmax)(x)


def _shuffles(b: Builder, factors: list[int]) -> Array:
    x = b.array(*factors, dtype=jnp.bfloat16 if b.chance(0.15) else jnp.float32)
    for _ in range(4):
        order = b.random.sample(range(len(factors)), len(factors)) if b.chance(0.7) else range(len(factors))
        factors = [factors[axis] for axis in order]
        x = _elementwise(b, x.transpose(tuple(order))).reshape(_merged(b, factors))
        if b.chance(0.4) and x.ndim > 1:
            axis = b.random.randrange(x.ndim)
            if x.shape[axis] <= 128:
                x = jnp.moveaxis(
                    jnp.tensordot(x, b.array(*[x.shape[axis]] * 2, dtype=x.dtype), ((axis,), (0,))), -1, axis
                )
        x = _elementwise(b, x).reshape(factors)
    return x


def small_shuffles(b: Builder) -> Array:
    return _shuffles(b, _factors(b, 4e3, 1.5e5))


def large_shuffles(b: Builder) -> Array:
    return _shuffles(b, _factors(b, 1.5e5, 3e6))


def convolutions(b: Builder) -> Array:
    side = b.pick(7, 8, 14, 16, 28, 32, 56)
    x = b.array(b.pick(1, 2, 4, 8), *[side] * b.pick(1, 2, 2, 2), b.pick(3, b.channels(), b.channels()))
    for _ in range(3):
        groups = b.pick(1, 1, 1, x.shape[-1], math.gcd(x.shape[-1], 4))
        channels = b.channels() if groups == 1 else x.shape[-1]
        x = b.activation(b.conv(x, channels, b.pick(1, 3, 3, 5), b.pick(1, 1, 2), groups))
    return x


def products(b: Builder) -> Array:
    dtype = jnp.bfloat16 if b.chance(0.25) else jnp.float32
    batch = [b.pick(2, 4, 8, 16, 32)] * b.chance(0.4)
    x = b.array(*batch, b.pick(1, 8, b.extent(), b.rows(), b.rows()), b.width(), dtype=dtype)
    for _ in range(4):
        width = b.pick(b.extent(), b.width(), b.width() if batch else b.pick(512, 1024, 2048))
        if b.chance(0.3):
            x = x @ b.array(*batch, width, x.shape[-1], dtype=dtype).mT
        else:
            x = x @ b.array(*batch, x.shape[-1], width, dtype=dtype)
        x = b.pick(rms_norm, jax.nn.relu, jax.nn.softmax, jax.nn.silu)(x)
    return x
