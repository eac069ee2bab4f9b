"""Keras on TensorFlow, through fit(). Modes: fit (a call per step), batched (many steps per call), xla (compiled)."""

import keras
import tensorflow as tf

from peers.harness import Rows, Train, samples, serve, steps_per_call
from workloads import Workload


def make_model(workload: Workload) -> keras.Model:
    model = keras.Sequential([keras.Input((workload.widths[0],))])
    for width in workload.widths[1:-1]:
        model.add(keras.layers.Dense(width, activation="relu"))
        if workload.dropout:
            model.add(keras.layers.Dropout(workload.dropout))
    model.add(keras.layers.Dense(workload.widths[-1]))
    return model


def make_optimizer(workload: Workload) -> keras.Optimizer:
    if workload.optimizer == "sgd":
        return keras.optimizers.SGD(workload.lr, workload.momentum)
    return keras.optimizers.Adam(workload.lr)


def prepare(workload: Workload, mode: str) -> Train:
    keras.utils.clear_session()
    inputs, labels = map(tf.constant, samples(workload))
    model = make_model(workload)
    model.compile(
        make_optimizer(workload),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        steps_per_execution=1 if mode == "fit" else steps_per_call(workload),
        jit_compile=mode == "xla",
    )

    def train(rows: Rows) -> float:
        batches = (
            tf.data.Dataset.from_tensor_slices(rows)
            .map(lambda batch: (tf.gather(inputs, batch), tf.gather(labels, batch)))
            .prefetch(steps_per_call(workload))
        )
        return float(model.fit(batches, shuffle=False, verbose=0).history["loss"][-1])

    return train


if __name__ == "__main__":
    serve(f"Keras {keras.__version__} on TensorFlow {tf.__version__}", prepare)
