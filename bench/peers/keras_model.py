"""A workload's network in Keras, on channels-last images.

Where TensorFlow's "same" padding gives the right shape it is used, though it may shift the windows: it spares a copy.
"""

from typing import Any

import keras
import tensorflow as tf

import layers


def _initialisers(init: layers.TruncatedNormal | None, weight: str = "kernel") -> dict[str, Any]:
    if init is None:
        return {f"{weight}_initializer": keras.initializers.VarianceScaling(1 / 3, "fan_in", "uniform")}
    return {
        f"{weight}_initializer": keras.initializers.TruncatedNormal(stddev=init.sigma),
        "bias_initializer": keras.initializers.Constant(init.bias),
    }


def _convolve(conv: layers.Conv2d, x: keras.KerasTensor) -> keras.KerasTensor:
    is_same = conv.padding == conv.kernel // 2
    if conv.padding and not is_same:
        x = keras.layers.ZeroPadding2D(conv.padding)(x)
    options = {"strides": conv.stride, "padding": "same" if is_same else "valid", "use_bias": conv.bias}
    if conv.groups == conv.channels == x.shape[-1]:
        return keras.layers.DepthwiseConv2D(conv.kernel, **options, **_initialisers(conv.init, "depthwise"))(x)
    return keras.layers.Conv2D(conv.channels, conv.kernel, groups=conv.groups, **options, **_initialisers(conv.init))(x)


def _apply(layer: layers.Layer, x: keras.KerasTensor) -> keras.KerasTensor:
    match layer:
        case layers.Dense(features, init):
            return keras.layers.Dense(features, **_initialisers(init))(x)
        case layers.Conv2d():
            return _convolve(layer, x)
        case layers.MaxPool2d(kernel, stride, padding, ceil_mode):
            return keras.layers.MaxPool2D(kernel, stride, "same" if padding or ceil_mode else "valid")(x)
        case layers.AvgPool2d(kernel, stride):
            return keras.layers.AveragePooling2D(kernel, stride)(x)
        case layers.AdaptiveAvgPool2d(size):
            return keras.layers.AveragePooling2D(x.shape[1] // size)(x)
        case layers.BatchNorm2d():
            return keras.layers.BatchNormalization(momentum=0.9, epsilon=1e-5)(x)
        case layers.LocalResponseNorm(size, alpha, beta, k):
            return keras.layers.Lambda(lambda images: tf.nn.lrn(images, size // 2, k, alpha / size, beta), x.shape[1:])(
                x
            )
        case layers.ReLU():
            return keras.layers.Activation("relu")(x)
        case layers.ReLU6():
            return keras.layers.Activation("relu6")(x)
        case layers.Dropout(p):
            return keras.layers.Dropout(p)(x)
        case layers.Flatten():
            return keras.layers.Flatten()(x)
        case layers.Residual(body):
            return x + _apply_all(body, x)
    raise ValueError(f"no such layer: {layer}")


def _apply_all(description: list[layers.Layer], x: keras.KerasTensor) -> keras.KerasTensor:
    for layer in description:
        x = _apply(layer, x)
    return x


def make_model(description: list[layers.Layer], sample_shape: tuple[int, ...]) -> keras.Model:
    keras.utils.clear_session()
    inputs = keras.Input(sample_shape)
    return keras.Model(inputs, _apply_all(description, inputs))
