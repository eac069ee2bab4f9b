"""The timed networks, as lists of layers."""

from layers import (
    AdaptiveAvgPool2d,
    AvgPool2d,
    BatchNorm2d,
    Conv2d,
    Dense,
    Dropout,
    Flatten,
    Layer,
    LocalResponseNorm,
    MaxPool2d,
    ReLU,
    ReLU6,
    Residual,
    TruncatedNormal,
)


def perceptron(*widths: int, dropout: float = 0) -> list[Layer]:
    """Given the widths of the hidden layers and of the output."""
    between = [ReLU(), Dropout(dropout)] if dropout else [ReLU()]
    return [*(layer for width in widths[:-1] for layer in (Dense(width), *between)), Dense(widths[-1])]


def mnist_cnn() -> list[Layer]:
    init = TruncatedNormal(0.1, bias=0.1)
    return [
        *(Conv2d(32, 5, padding=2, init=init), ReLU(), MaxPool2d(2, 2)),
        *(Conv2d(64, 5, padding=2, init=init), ReLU(), MaxPool2d(2, 2)),
        *(Flatten(), Dense(1024, init), ReLU(), Dropout(0.5), Dense(10, init)),
    ]


def cifar10_cnn() -> list[Layer]:
    pool, norm = MaxPool2d(3, 2, ceil_mode=True), LocalResponseNorm(9, alpha=0.001, beta=0.75, k=1)
    hidden = TruncatedNormal(0.04, bias=0.1)
    return [
        *(Conv2d(64, 5, padding=2, init=TruncatedNormal(0.05, bias=0)), ReLU(), pool, norm),
        *(Conv2d(64, 5, padding=2, init=TruncatedNormal(0.05, bias=0.1)), ReLU(), norm, pool),
        *(Flatten(), Dense(384, hidden), ReLU(), Dense(192, hidden), ReLU()),
        Dense(10, TruncatedNormal(1 / 192, bias=0)),
    ]


def cifar10_resnet(width: int = 32) -> list[Layer]:
    def stage(channels: int, *pool: Layer) -> list[Layer]:
        return [Conv2d(channels, 3, padding=1, bias=False), *pool, BatchNorm2d(), ReLU()]

    halve = MaxPool2d(2, 2)
    return [
        *stage(width),
        *stage(2 * width, halve),
        Residual(stage(2 * width) * 2),
        *stage(4 * width, halve),
        *stage(8 * width, halve),
        Residual(stage(8 * width) * 2),
        *(MaxPool2d(4, 4), Flatten(), Dense(10)),
    ]


def odd_channels() -> list[Layer]:
    return [
        *(Conv2d(7, 5, padding=2), ReLU(), AvgPool2d(2, 2)),
        *(Conv2d(13, 3, padding=1), ReLU(), MaxPool2d(2, 2)),
        *(Conv2d(21, 5, padding=1), ReLU(), MaxPool2d(2, 2)),
        *(Flatten(), Dense(45), ReLU(), Dense(11)),
    ]


def stride_2() -> list[Layer]:
    return [
        *(Conv2d(32, 7, stride=2, padding=3), ReLU()),
        *(Conv2d(64, 3, stride=2, padding=1), ReLU()),
        *(Conv2d(96, 1, stride=2), ReLU()),
        *(Conv2d(128, 3, stride=2, padding=1), ReLU()),
        *(AdaptiveAvgPool2d(1), Flatten(), Dense(10)),
    ]


def batch_norm() -> list[Layer]:
    def normed(channels: int, kernel: int, stride: int = 1, groups: int = 1) -> list[Layer]:
        return [Conv2d(channels, kernel, stride, kernel // 2, groups, bias=False), BatchNorm2d()]

    return [
        *(*normed(24, 3), ReLU(), MaxPool2d(2, 2)),
        Residual([*normed(96, 1), ReLU6(), *normed(96, 3, groups=96), ReLU6(), *normed(24, 1)]),
        *(*normed(48, 3, stride=2), ReLU()),
        *(*normed(96, 3, groups=4), ReLU6()),
        *(AdaptiveAvgPool2d(1), Flatten(), Dense(10)),
    ]
