"""The layers that a network is described in. Names and meanings are those of hayate::nn, and so PyTorch's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layer:
    """A layer states what it gives. What it takes follows from the layer before it."""


@dataclass(frozen=True)
class TruncatedNormal:
    """Initial weights within two sigma, and a constant bias. Without one, both are uniform within 1 / sqrt(fan_in)."""

    sigma: float
    bias: float


@dataclass(frozen=True)
class Dense(Layer):
    features: int
    init: TruncatedNormal | None = None


@dataclass(frozen=True)
class Conv2d(Layer):
    channels: int
    kernel: int
    stride: int = 1
    padding: int = 0
    groups: int = 1
    bias: bool = True
    init: TruncatedNormal | None = None


@dataclass(frozen=True)
class MaxPool2d(Layer):
    kernel: int
    stride: int
    padding: int = 0
    ceil_mode: bool = False


@dataclass(frozen=True)
class AvgPool2d(Layer):
    kernel: int
    stride: int


@dataclass(frozen=True)
class AdaptiveAvgPool2d(Layer):
    size: int  # For JAX and Keras, it must divide the image's side.


@dataclass(frozen=True)
class BatchNorm2d(Layer):
    pass


@dataclass(frozen=True)
class LocalResponseNorm(Layer):
    size: int
    alpha: float
    beta: float
    k: float


@dataclass(frozen=True)
class ReLU(Layer):
    pass


@dataclass(frozen=True)
class ReLU6(Layer):
    pass


@dataclass(frozen=True)
class Dropout(Layer):
    p: float


@dataclass(frozen=True)
class Flatten(Layer):
    pass


@dataclass(frozen=True)
class Residual(Layer):
    """x + layers(x)"""

    layers: list[Layer]
