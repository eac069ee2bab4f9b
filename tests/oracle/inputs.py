"""The inputs of the op table's cases, by the formula of ../ops/table/input.cpp."""

import json
import re

import torch

_DESCRIPTION = re.compile(r"(?P<dtype>\w+)(?P<shape>\[.*\]) ?(?P<fill>\w*) ?(?P<list>.*)")


def make_tensor(shape: torch.Size, dtype: torch.dtype, position: int, fill: str = "") -> torch.Tensor:
    n = ((37 * torch.arange(shape.numel()) + 11 * position + 5) % 61).reshape(shape)
    if dtype == torch.bool:
        return (n % 2).to(dtype)
    if fill == "ties":
        return (n % 3 if dtype == torch.uint8 else n % 3 - 1).to(dtype)
    if dtype == torch.uint8:
        return (4 * n + 1).to(dtype)
    integer = n + 1 if fill == "positive" else n - 30
    if dtype == torch.int64:
        return integer
    real = integer.to(dtype) / 8 + (2 * position + 1) / 64
    return 512 * real if fill == "large" else real


def parse_input(description: str, position: int) -> torch.Tensor:
    """From a description such as `float32[2, 3]`, `int64[4] ties` or `float32[2] of 1 nan`."""
    parts = _DESCRIPTION.fullmatch(description)
    if parts is None:
        raise ValueError(f"not an input: {description}")
    dtype, shape = getattr(torch, parts["dtype"]), torch.Size(json.loads(parts["shape"]))
    if parts["fill"] != "of":
        return make_tensor(shape, dtype, position, parts["fill"])
    values = torch.tensor([float(word) for word in parts["list"].split()], dtype=torch.float64)
    return values[torch.arange(shape.numel()) % len(values)].reshape(shape).to(dtype)


def parse_case(description: str) -> list[torch.Tensor]:
    """From a description such as `add(float32[2, 3]; float32[3])`."""
    arguments = description[description.index("(") + 1 : -1].split("; ")
    return [parse_input(argument, position) for position, argument in enumerate(arguments)]
