"""Lets a family be written as one function that draws its sizes and declares its arguments as it goes."""

import random
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array, lax

T = TypeVar("T")


class Builder:
    """A family runs twice with one seed: to learn its arguments' shapes, then to be traced on them."""

    def __init__(self, seed: str, dtype: Any, arguments: Sequence[Array] | None = None) -> None:
        self.dtype = dtype
        self.random = random.Random(seed)
        self.declared: list[jax.ShapeDtypeStruct] = []
        self._arguments = arguments

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, probability: float = 0.5) -> bool:
        return self.random.random() < probability

    def batch(self) -> int:
        return self.pick(1, 2, 4, 4, 8, 8, 16)

    def rows(self) -> int:
        return self.pick(32, 64, 100, 128, 256, 512, 1024)

    def length(self) -> int:
        return self.pick(16, 32, 50, 64, 96, 128, 196, 256)

    def width(self) -> int:
        return self.pick(32, 48, 64, 96, 128, 192, 256, 384)

    def channels(self) -> int:
        return self.pick(8, 16, 24, 32, 48, 64, 96, 128)

    def side(self) -> int:
        return self.pick(8, 14, 16, 20, 28, 32, 56)

    def extent(self) -> int:
        return self.pick(4, 8, 8, 12, 16, 16, 20, 24, 32, 32, 48, 64)

    def array(self, *dims: int, dtype: Any = None) -> Array:
        dtype = dtype or self.dtype
        self.declared.append(jax.ShapeDtypeStruct(dims, dtype))
        return jnp.zeros(dims, dtype) if self._arguments is None else self._arguments[len(self.declared) - 1]

    def activation(self, x: Array) -> Array:
        return self.pick(jax.nn.relu, jax.nn.relu, jax.nn.relu, jnp.tanh, jax.nn.silu, jax.nn.gelu)(x)

    def dense(self, x: Array, width: int, bias: bool = False) -> Array:
        y = x @ self.array(width, x.shape[-1]).T if self.chance(0.2) else x @ self.array(x.shape[-1], width)
        return y + self.array(width) if bias else y

    def conv(self, x: Array, channels: int, window: int = 3, stride: int = 1, groups: int = 1, gap: int = 1) -> Array:
        """Channels last, in one to three spatial dimensions."""
        spatial = "DHW"[5 - x.ndim :]
        kernel = self.array(*[window] * len(spatial), x.shape[-1] // groups, channels)
        return lax.conv_general_dilated(
            x,
            kernel,
            [stride] * len(spatial),
            "SAME",
            rhs_dilation=[gap] * len(spatial),
            dimension_numbers=(f"N{spatial}C", f"{spatial}IO", f"N{spatial}C"),
            feature_group_count=groups,
        )

    def image(self) -> Array:
        side = self.side()
        return self.array(self.batch(), side, side, self.channels())

    def sequence(self) -> Array:
        return self.array(self.batch(), self.length(), self.width())


Family = Callable[[Builder], Array]


def rms_norm(x: Array) -> Array:
    return x * lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)


def lower(family: Family, seed: str, gradient: bool, dtype: Any = jnp.float32) -> jax.stages.Lowered:
    probe = Builder(seed, dtype)
    jax.eval_shape(lambda: family(probe))

    def forward(*args: Array) -> Array:
        return family(Builder(seed, dtype, args))

    def loss(*args: Array) -> Array:
        return jnp.sum(jnp.square(forward(*args)))

    if not gradient:
        return jax.jit(forward).lower(*probe.declared)
    floats = [place for place, shape in enumerate(probe.declared) if jnp.issubdtype(shape.dtype, jnp.floating)]
    # As in training (the weights), as in fine-tuning (a few of them), or as in an inverse problem (the input).
    weights = floats[1:] or floats
    wanted = probe.pick(weights, weights[:2], weights[:1], floats[:1])
    return jax.jit(jax.grad(loss, tuple(wanted))).lower(*probe.declared)
