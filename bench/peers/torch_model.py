"""A workload's network in PyTorch."""

import torch
from torch import nn

import layers
from workloads import Workload


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.body(x)


def _initialised(module: nn.Module, init: layers.TruncatedNormal | None) -> nn.Module:
    if init:
        nn.init.trunc_normal_(module.weight, std=init.sigma, a=-2 * init.sigma, b=2 * init.sigma)
        if module.bias is not None:
            nn.init.constant_(module.bias, init.bias)
    return module


def _make_layer(layer: layers.Layer, example: torch.Tensor) -> nn.Module:
    width = example.shape[1]
    match layer:
        case layers.Dense(features, init):
            return _initialised(nn.Linear(width, features), init)
        case layers.Conv2d(channels, kernel, stride, padding, groups, bias, init):
            return _initialised(nn.Conv2d(width, channels, kernel, stride, padding, groups=groups, bias=bias), init)
        case layers.MaxPool2d(kernel, stride, padding, ceil_mode):
            return nn.MaxPool2d(kernel, stride, padding, ceil_mode=ceil_mode)
        case layers.AvgPool2d(kernel, stride):
            return nn.AvgPool2d(kernel, stride)
        case layers.AdaptiveAvgPool2d(size):
            return nn.AdaptiveAvgPool2d(size)
        case layers.BatchNorm2d():
            return nn.BatchNorm2d(width)
        case layers.Residual(body):
            return Residual(_make_sequential(body, example))
        case layers.ReLU() | layers.ReLU6():
            return getattr(nn, type(layer).__name__)(inplace=True)
        case _:  # The rest have PyTorch's names for themselves and their fields.
            return getattr(nn, type(layer).__name__)(**vars(layer))


def _make_sequential(description: list[layers.Layer], example: torch.Tensor) -> nn.Sequential:
    model = nn.Sequential()
    for layer in description:
        model.append(_make_layer(layer, example).eval())
        example = model[-1](example)
    return model


def make_model(workload: Workload, *, channels_last: bool) -> nn.Module:
    """On the workload's device, and in its mode."""
    with torch.no_grad():
        model = _make_sequential(workload.layers, torch.zeros(1, *workload.input))
    if channels_last:
        model.to(memory_format=torch.channels_last)
    return model.to(workload.device).train(not workload.inference)
