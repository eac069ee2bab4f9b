"""Keras on TensorFlow.

Modes of training, through fit(): fit (a call per step), batched (many steps per call), xla (that, compiled). Of
inference: function (a traced graph), xla (that, compiled).
"""

import keras
import tensorflow as tf

from peers.data import Rows, requests, samples
from peers.harness import Infer, Train, in_turn, serve, steps_per_call
from peers.keras_model import make_model
from workloads import Workload


def make_optimizer(workload: Workload) -> keras.Optimizer:
    if workload.optimizer == "sgd":
        return keras.optimizers.SGD(workload.lr, float(workload.momentum), weight_decay=workload.weight_decay or None)
    return keras.optimizers.Adam(workload.lr)


def prepare_training(workload: Workload, mode: str) -> tuple[Train, int]:
    inputs, labels = map(tf.constant, samples(workload))
    model = make_model(workload.layers, tuple(inputs.shape[1:]))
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

    return train, len(labels)


def prepare_inference(workload: Workload, mode: str) -> Infer:
    batches = [tf.constant(batch) for batch in requests(workload)]
    model = make_model(workload.layers, tuple(batches[0].shape[1:]))
    # predict() would build a tf.data pipeline for each call.
    call = tf.function(lambda x: model(x, training=False), jit_compile=mode == "xla").get_concrete_function(batches[0])

    def infer(calls: int) -> float:
        for batch in in_turn(batches, calls):
            result = call(batch).numpy()
        return float(result.mean())

    return infer


if __name__ == "__main__":
    serve(f"Keras {keras.__version__} on TensorFlow {tf.__version__}", prepare_training, prepare_inference)
