"""JAX with the data on the device and the state donated.

Modes: jit (a call per step), scan (many steps per call), unrolled (scan, with several steps in the loop's body, which
a GPU launches as one graph).
"""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from peers.data import Rows, requests, samples
from peers.harness import Infer, Train, in_turn, serve, steps_per_call
from peers.jax_model import Parameters, forward, initial_parameters
from workloads import Workload

Data = tuple[jax.Array, jax.Array]

UNROLLED_STEPS = 10
# Unlike xla_gpu_deterministic_ops, this leaves autotuning on.
DETERMINISTIC = {"xla_gpu_exclude_nondeterministic_ops": True}


class State(NamedTuple):
    parameters: Parameters
    optimizer: optax.OptState
    key: jax.Array


def configure_gpu(workload: Workload) -> None:
    if workload.device != "cpu":  # where the default is TF32
        jax.config.update("jax_default_matmul_precision", "tensorfloat32" if workload.tf32 else "highest")


def make_optimizer(workload: Workload) -> optax.GradientTransformation:
    if workload.optimizer != "sgd":
        return optax.adam(workload.lr)
    sgd = optax.sgd(workload.lr, workload.momentum or None)
    return optax.chain(optax.add_decayed_weights(workload.weight_decay), sgd) if workload.weight_decay else sgd


def batch_loss(parameters: Parameters, workload: Workload, batch: Data, key: jax.Array) -> jax.Array:
    x, labels = batch
    logits = forward(workload.layers, parameters, x, key)
    if workload.deterministic:  # The gradient of picking by label is a scatter, which would become a loop.
        return jnp.mean(optax.softmax_cross_entropy(logits, jax.nn.one_hot(labels, workload.classes)))
    return jnp.mean(optax.softmax_cross_entropy_with_integer_labels(logits, labels))


def prepare_training(workload: Workload, mode: str) -> tuple[Train, int]:
    configure_gpu(workload)
    data = jax.device_put(samples(workload))
    optimizer = make_optimizer(workload)

    def step(data: Data, state: State, rows: jax.Array) -> tuple[State, jax.Array]:
        key, dropout_key = jax.random.split(state.key)
        batch = (data[0][rows], data[1][rows])
        loss, gradients = jax.value_and_grad(batch_loss)(state.parameters, workload, batch, dropout_key)
        updates, optimizer_state = optimizer.update(gradients, state.optimizer, state.parameters)
        return State(optax.apply_updates(state.parameters, updates), optimizer_state, key), loss

    def steps(data: Data, state: State, rows: jax.Array) -> tuple[State, jax.Array]:
        unroll = UNROLLED_STEPS if mode == "unrolled" else 1
        state, losses = jax.lax.scan(functools.partial(step, data), state, rows, unroll=unroll)
        return state, losses[-1]

    # The data is an argument because a captured array would be compiled into the program as a constant.
    options = DETERMINISTIC if workload.deterministic else None
    call = jax.jit(step if mode == "jit" else steps, donate_argnames="state", compiler_options=options)
    parameters = initial_parameters(workload.layers, data[0][:1])
    state = State(parameters, optimizer.init(parameters), jax.random.key(0))

    def train(rows: Rows) -> float:
        nonlocal state
        for rows_of_call in rows if mode == "jit" else rows.reshape(-1, steps_per_call(workload), workload.batch):
            state, loss = call(data, state, rows_of_call)
        return float(loss)

    return train, len(data[1])


def prepare_inference(workload: Workload, _mode: str) -> Infer:
    configure_gpu(workload)
    batches = jax.device_put(requests(workload))
    parameters = initial_parameters(workload.layers, batches[0])
    call = jax.jit(lambda x: forward(workload.layers, parameters, x, None))  # with the weights as constants

    def infer(calls: int) -> float:
        for batch in in_turn(batches, calls):
            result = np.asarray(call(batch))
        return float(result.mean())

    return infer


if __name__ == "__main__":
    serve(f"JAX {jax.__version__}", prepare_training, prepare_inference, has_gpu=jax.default_backend() == "gpu")
