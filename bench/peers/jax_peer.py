"""JAX with the data on the device and the state donated.

Modes: jit (a call per step), scan (many steps per call), unrolled (scan, with several steps in the loop's body, which
a GPU launches as one graph).
"""

import functools
import itertools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from peers.harness import Rows, Train, samples, serve, steps_per_call
from workloads import Workload

Parameters = list[tuple[jax.Array, jax.Array]]  # each layer's weight [in, out] and bias
Data = tuple[jax.Array, jax.Array]

UNROLLED_STEPS = 10


class State(NamedTuple):
    parameters: Parameters
    optimizer: optax.OptState
    key: jax.Array


def initial_parameters(workload: Workload) -> Parameters:
    return [
        (jax.random.normal(jax.random.key(layer), (inputs, outputs)) * inputs**-0.5, jnp.zeros(outputs))
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(workload.widths))
    ]


def batch_loss(parameters: Parameters, dropout: float, batch: Data, key: jax.Array) -> jax.Array:
    x, labels = batch
    for layer, (weight, bias) in enumerate(parameters):
        if layer > 0:
            x = jax.nn.relu(x)
        if layer > 0 and dropout:
            x = x * jax.random.bernoulli(jax.random.fold_in(key, layer), 1 - dropout, x.shape) / (1 - dropout)
        x = x @ weight + bias
    return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(x, labels))


def prepare(workload: Workload, mode: str) -> Train:
    if workload.device != "cpu":  # where the default is TF32
        jax.config.update("jax_default_matmul_precision", "tensorfloat32" if workload.tf32 else "highest")
    data = jax.device_put(samples(workload))
    if workload.optimizer == "sgd":
        optimizer = optax.sgd(workload.lr, workload.momentum or None)
    else:
        optimizer = optax.adam(workload.lr)

    def step(data: Data, state: State, rows: jax.Array) -> tuple[State, jax.Array]:
        key, dropout_key = jax.random.split(state.key)
        batch = (data[0][rows], data[1][rows])
        loss, gradients = jax.value_and_grad(batch_loss)(state.parameters, workload.dropout, batch, dropout_key)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer)
        return State(optax.apply_updates(state.parameters, updates), optimizer_state, key), loss

    def steps(data: Data, state: State, rows: jax.Array) -> tuple[State, jax.Array]:
        unroll = UNROLLED_STEPS if mode == "unrolled" else 1
        state, losses = jax.lax.scan(functools.partial(step, data), state, rows, unroll=unroll)
        return state, losses[-1]

    # The data is an argument because a captured array would be compiled into the program as a constant.
    call = jax.jit(step if mode == "jit" else steps, donate_argnames="state")
    parameters = initial_parameters(workload)
    state = State(parameters, optimizer.init(parameters), jax.random.key(0))

    def train(rows: Rows) -> float:
        nonlocal state
        for rows_of_call in rows if mode == "jit" else rows.reshape(-1, steps_per_call(workload), workload.batch):
            state, loss = call(data, state, rows_of_call)
        return float(loss)

    return train


if __name__ == "__main__":
    serve(f"JAX {jax.__version__}", prepare, has_gpu=jax.default_backend() == "gpu")
