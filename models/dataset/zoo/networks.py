"""Whole networks of the sizes that people run on a CPU, from the input to the prediction."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from .builder import Builder, rms_norm


def _norm(b: Builder, x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return rms_norm(centred) * b.array(x.shape[-1]) + b.array(x.shape[-1])


def _attend(b: Builder, x: Array, source: Array, depth: int, causal: bool = False) -> Array:
    query, key, value = (b.dense(y, x.shape[-1]).reshape(*y.shape[:2], -1, depth) for y in (x, source, source))
    scores = jnp.einsum("bqhd,bkhd->bhqk", query, key) * depth**-0.5
    if causal:
        scores = jnp.where(jnp.tri(x.shape[1], dtype=bool), scores, -1e9)
    mixed = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), value)
    return b.dense(mixed.reshape(x.shape), x.shape[-1])


def _feed_forward(b: Builder, x: Array) -> Array:
    return b.dense(jax.nn.gelu(b.dense(x, 2 * x.shape[-1], bias=True)), x.shape[-1], bias=True)


def _layers(b: Builder, x: Array, count: int, causal: bool = False) -> Array:
    depth = b.pick(16, 32)
    for _ in range(count):
        y = _norm(b, x)
        x = x + _attend(b, y, y, depth, causal)
        x = x + _feed_forward(b, _norm(b, x))
    return x


def _tokens(b: Builder, table: Array) -> Array:
    return table[b.array(b.pick(2, 4, 8), b.pick(32, 48, 64), dtype=jnp.uint32)]


def _photos(b: Builder) -> Array:
    side = b.pick(32, 48, 64)
    return b.array(b.pick(1, 2, 4), side, side, 3)


def _pool(x: Array) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "SAME")


def _conv_unit(b: Builder, x: Array, channels: int, window: int = 3, stride: int = 1, groups: int = 1) -> Array:
    return jax.nn.relu(b.conv(x, channels, window, stride, groups) * b.array(channels) + b.array(channels))


def small_gpt(b: Builder) -> Array:
    table = b.array(b.pick(256, 1000), b.pick(64, 96, 128))
    x = _tokens(b, table)
    return _norm(b, _layers(b, x + b.array(*x.shape[1:]), 2, causal=True)) @ table.T


def vision_transformer(b: Builder) -> Array:
    x = b.conv(_photos(b), b.pick(64, 96, 192), 8, 8)
    return b.dense(_layers(b, x.reshape(x.shape[0], -1, x.shape[-1]), 2).mean(1), 100)


def scanned_decoder(b: Builder) -> Array:
    width, count = b.pick(64, 128), b.pick(3, 4, 6)
    x = _tokens(b, b.array(500, width))

    def layer(x: Array, weights: tuple[Array, ...]) -> tuple[Array, None]:
        query, key, value = jnp.einsum("btc,schd->sbhtd", rms_norm(x), weights[0])
        x = x + jnp.einsum("bhtd,hdc->btc", jax.nn.softmax(query @ key.swapaxes(2, 3)) @ value, weights[1])
        gate, hidden = jnp.split(rms_norm(x) @ weights[2], 2, -1)
        return x + (jax.nn.silu(gate) * hidden) @ weights[3], None

    shapes = ((3, width, width // 32, 32), (width // 32, 32, width), (width, 4 * width), (2 * width, width))
    return b.dense(rms_norm(lax.scan(layer, x, tuple(b.array(count, *shape) for shape in shapes))[0]), 500)


def small_resnet(b: Builder) -> Array:
    x = _conv_unit(b, _photos(b), b.pick(16, 24), stride=2)
    for stride in (1, 2, 2):
        channels = x.shape[-1] * stride
        y = b.conv(_conv_unit(b, x, channels, stride=stride), channels)
        x = jax.nn.relu(y + (x if stride == 1 else b.conv(x, channels, 1, stride)))
    return b.dense(x.mean((1, 2)), 10, bias=True)


def mobile_network(b: Builder) -> Array:
    x = _conv_unit(b, _photos(b), 16, stride=2)
    for channels, stride in ((32, 1), (64, 2), (64, 1), (128, 2)):
        x = _conv_unit(b, _conv_unit(b, x, x.shape[-1], stride=stride, groups=x.shape[-1]), channels, 1)
    return b.dense(x.mean((1, 2)), 100)


def autoencoder(b: Builder) -> Array:
    images = _photos(b)
    x = _conv_unit(b, _conv_unit(b, images, 16, stride=2), 32, stride=2)
    code = jnp.tanh(b.dense(x.reshape(x.shape[0], -1), 64, bias=True))
    x = jax.nn.relu(b.dense(code, x[0].size)).reshape(x.shape)
    for channels in (16, 3):
        x = jax.nn.silu(lax.conv_transpose(x, b.array(3, 3, x.shape[-1], channels), (2, 2), "SAME"))
    return x - images


def wide_and_deep(b: Builder) -> Array:
    rows, width = b.pick(256, 512, 1024), b.pick(16, 32)
    fields = jnp.stack([b.array(1000, width)[b.array(rows, dtype=jnp.uint32)] for _ in range(b.pick(6, 12))], 1)
    pairs = jnp.einsum("nfd,ngd->nfg", fields, fields).reshape(rows, -1)
    x = jnp.concatenate([pairs, fields.reshape(rows, -1), b.array(rows, 13)], -1)
    for hidden in (256, 128, 64):
        x = jax.nn.relu(b.dense(x, hidden, bias=True))
    return jax.nn.sigmoid(b.dense(x, 1))


def mesh_network(b: Builder) -> Array:
    nodes, width = b.pick(256, 500), b.pick(32, 64)
    x = b.dense(b.array(nodes, 16), width)
    senders, receivers = (b.array(4 * nodes, dtype=jnp.uint32) for _ in range(2))
    for _ in range(3):
        messages = jax.nn.silu(b.dense(jnp.concatenate([x[senders], x[receivers]], -1), width, bias=True))
        x = _norm(b, x + b.dense(jax.ops.segment_sum(messages, receivers, nodes), width))
    return b.dense(x, 3)


def plain_convnet(b: Builder) -> Array:
    x = _photos(b)
    for channels in (16, 32, 64):
        x = _pool(_conv_unit(b, x, channels))
    return b.dense(jax.nn.relu(b.dense(x.reshape(x.shape[0], -1), 128, bias=True)), 10)


def conformer(b: Builder) -> Array:
    x = jax.nn.gelu(b.conv(b.array(b.pick(2, 4), b.pick(128, 200), 40), b.pick(64, 96), 3, 2))
    for _ in range(2):
        y = _norm(b, x)
        x = x + _attend(b, y, y, 16)
        y = jax.nn.glu(b.dense(_norm(b, x), 2 * x.shape[-1]))
        x = x + b.dense(jax.nn.silu(b.conv(y, x.shape[-1], 7, groups=x.shape[-1])), x.shape[-1])
    return jax.nn.log_softmax(b.dense(x, 32))


def policy_network(b: Builder) -> Array:
    agents, width = b.pick(8, 16), b.pick(64, 128)
    x = jnp.tanh(b.dense(b.array(b.pick(16, 64), agents, 24), width, bias=True))
    for _ in range(2):
        x = x + jnp.tanh(b.dense(x.swapaxes(1, 2), agents).swapaxes(1, 2)) + _feed_forward(b, rms_norm(x))
    return jax.nn.log_softmax(b.dense(x, 18)) * b.dense(x.reshape(x.shape[0], -1), 1)[..., None]


def translator(b: Builder) -> Array:
    table = b.array(500, b.pick(64, 128))
    memory = _layers(b, _tokens(b, table), 1)
    x = _layers(b, table[b.array(memory.shape[0], b.pick(24, 40), dtype=jnp.uint32)], 1, causal=True)
    return rms_norm(x + _attend(b, rms_norm(x), memory, 32)) @ table.T


def segmentation_unet(b: Builder) -> Array:
    x, skips = _photos(b), []
    for channels in (8, 16):
        skips.append(_conv_unit(b, x, channels))
        x = _pool(skips[-1])
    x = _conv_unit(b, x, 32)
    for skip in reversed(skips):
        x = _conv_unit(b, jnp.concatenate([x.repeat(2, 1).repeat(2, 2), skip], -1), skip.shape[-1])
    return b.dense(x, 5)


def expert_model(b: Builder) -> Array:
    x, experts = _tokens(b, b.array(500, b.pick(64, 96))), b.pick(4, 8)
    for _ in range(2):
        y = rms_norm(x)
        x = x + _attend(b, y, y, 32, causal=True)
        hidden = jax.nn.silu(jnp.einsum("btc,ecf->btef", rms_norm(x), b.array(experts, x.shape[-1], 64)))
        gated = hidden * jax.nn.softmax(b.dense(x, experts))[..., None]
        x = x + jnp.einsum("btef,efc->btc", gated, b.array(experts, 64, x.shape[-1]))
    return b.dense(x, 500)


def point_network(b: Builder) -> Array:
    points = b.array(b.pick(2, 4, 8), b.pick(256, 500), 3)
    turn = b.dense(jax.nn.relu(b.dense(points, 32, bias=True)).max(1), 9).reshape(-1, 3, 3)
    local = jax.nn.relu(b.dense(points @ turn, 64, bias=True))
    whole = jax.nn.relu(b.dense(local, 128, bias=True)).max(1, keepdims=True)
    x = jnp.concatenate([local, jnp.broadcast_to(whole, (*local.shape[:2], 128))], -1)
    return b.dense(jax.nn.relu(b.dense(x, 64, bias=True)), 16)
