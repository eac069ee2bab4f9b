"""A workload's network in JAX, on channels-last images. Batch norm keeps no running statistics."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

import layers

# An entry for each layer: a weight and a bias, a scale and a shift, a residual block's own list, or nothing.
Parameters = list[Any]

BATCH_NORM_EPSILON = 1e-5


def _weight_and_bias(
    shape: tuple[int, ...], init: layers.TruncatedNormal | None, key: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """The shape ends in the number of outputs."""
    if init:
        return init.sigma * jax.random.truncated_normal(key, -2, 2, shape), jnp.full(shape[-1], init.bias, jnp.float32)
    bound = math.prod(shape[:-1]) ** -0.5
    weight_key, bias_key = jax.random.split(key)
    return (
        jax.random.uniform(weight_key, shape, minval=-bound, maxval=bound),
        jax.random.uniform(bias_key, shape[-1:], minval=-bound, maxval=bound),
    )


def _layer_parameters(layer: layers.Layer, example: jax.Array, key: jax.Array) -> Any:
    width = example.shape[-1]
    match layer:
        case layers.Dense(features, init):
            return _weight_and_bias((width, features), init, key)
        case layers.Conv2d(channels, kernel, groups=groups, bias=has_bias, init=init):
            weight, bias = _weight_and_bias((kernel, kernel, width // groups, channels), init, key)
            return weight, bias if has_bias else None
        case layers.BatchNorm2d():
            return jnp.ones(width), jnp.zeros(width)
        case layers.Residual(body):
            return _parameters(body, example, key)
        case _:
            return None


def _parameters(description: list[layers.Layer], example: jax.Array, key: jax.Array) -> Parameters:
    parameters = []
    for number, layer in enumerate(description):
        parameters.append(_layer_parameters(layer, example, jax.random.fold_in(key, number)))
        example = _apply(layer, parameters[-1], example, None)
    return parameters


def initial_parameters(description: list[layers.Layer], example: jax.Array) -> Parameters:
    # As one program, in which the example only gives shapes. Op by op, each layer would be compiled and run.
    parameters: Parameters = jax.jit(lambda x, key: _parameters(description, x, key))(example, jax.random.key(0))
    return parameters


def _tiles(x: jax.Array, side: int) -> jax.Array:
    """Axes 2 and 4 run within a tile."""
    batch, height, width, channels = x.shape
    return x.reshape(batch, height // side, side, width // side, side, channels)


def _max_pool(pool: layers.MaxPool2d, x: jax.Array) -> jax.Array:
    sides = x.shape[1:3]
    # reduce_window's gradient is a scatter, which is slow, and on a GPU not deterministic.
    if pool.kernel == pool.stride and not pool.padding and not any(side % pool.kernel for side in sides):
        return _tiles(x, pool.kernel).max((2, 4))
    overhangs = [(pool.kernel - side - 2 * pool.padding) % pool.stride * pool.ceil_mode for side in sides]
    padding = [(0, 0), *((pool.padding, pool.padding + overhang) for overhang in overhangs), (0, 0)]
    window, strides = (1, pool.kernel, pool.kernel, 1), (1, pool.stride, pool.stride, 1)
    return lax.reduce_window(x, -jnp.inf, lax.max, window, strides, padding)


def _apply(layer: layers.Layer, parameters: Any, x: jax.Array, key: jax.Array | None) -> jax.Array:
    match layer:
        case layers.Dense():
            return x @ parameters[0] + parameters[1]
        case layers.Conv2d(stride=stride, padding=padding, groups=groups):
            weight, bias = parameters
            layouts = ("NHWC", "HWIO", "NHWC")
            x = lax.conv_general_dilated(
                x, weight, [stride] * 2, [(padding, padding)] * 2, dimension_numbers=layouts, feature_group_count=groups
            )
            return x if bias is None else x + bias
        case layers.MaxPool2d():
            return _max_pool(layer, x)
        case layers.AvgPool2d(kernel, stride):
            return (
                lax.reduce_window(x, 0.0, lax.add, (1, kernel, kernel, 1), (1, stride, stride, 1), "VALID") / kernel**2
            )
        case layers.AdaptiveAvgPool2d(size):
            return _tiles(x, x.shape[1] // size).mean((2, 4))
        case layers.BatchNorm2d():
            mean, variance = (0.0, 1.0) if key is None else (x.mean((0, 1, 2)), x.var((0, 1, 2)))
            return (x - mean) * (parameters[0] * lax.rsqrt(variance + BATCH_NORM_EPSILON)) + parameters[1]
        case layers.LocalResponseNorm(size, alpha, beta, k):
            squares = lax.reduce_window(x * x, 0.0, lax.add, (1, 1, 1, size), (1, 1, 1, 1), "SAME")
            return x * (k + alpha / size * squares) ** -beta
        case layers.ReLU():
            return jax.nn.relu(x)
        case layers.ReLU6():
            return jax.nn.relu6(x)
        case layers.Dropout(p):
            return x if key is None else x * jax.random.bernoulli(key, 1 - p, x.shape) / (1 - p)
        case layers.Flatten():
            return x.reshape(len(x), -1)
        case layers.Residual(body):
            return x + forward(body, parameters, x, key)
    raise ValueError(f"no such layer: {layer}")


def forward(description: list[layers.Layer], parameters: Parameters, x: jax.Array, key: jax.Array | None) -> jax.Array:
    """In training mode given a key for dropout, and in evaluation mode without."""
    for number, (layer, own) in enumerate(zip(description, parameters, strict=True)):
        x = _apply(layer, own, x, None if key is None else jax.random.fold_in(key, number))
    return x
