"""Records what PyTorch gives for each case of the op table.

usage: list_op_cases | python make_op_fixtures.py
"""

import sys
from collections import defaultdict
from collections.abc import Callable

import torch

import fixture
from crop import crop
from inputs import make_tensor, parse_case
from philox import Generator

TABLE_SEED = 0x1234_5678_9ABC
INPUT_NAMES = "abc"
# The position that the gradient of the result is made with, as if it were one more input.
GRADIENT_POSITION = 3


def three_steps(
    optimizer_type: Callable[..., torch.optim.Optimizer], start: torch.Tensor, gradient: torch.Tensor, **options: object
) -> torch.Tensor:
    parameter = start.detach().clone().requires_grad_()
    optimizer = optimizer_type([parameter], **options)
    for scale in (1, -0.5, 2):
        parameter.grad = gradient.detach() * scale
        optimizer.step()
    return (parameter - start).detach()


def vocabulary() -> dict[str, object]:
    """What the table's expressions may name, besides their inputs."""
    generator = Generator(TABLE_SEED)
    return {
        "torch": torch,
        "F": torch.nn.functional,
        "SGD": torch.optim.SGD,
        "Adam": torch.optim.Adam,
        "three_steps": three_steps,
        "crop": crop,
        "own": lambda tensor: tensor.detach().clone(),
        "rand": generator.rand,
        "dropout": generator.dropout,
    }


def evaluate(expression: str, inputs: list[torch.Tensor]) -> dict[str, torch.Tensor]:
    """The result, and under its own name the gradient of each input that gets one."""
    leaves = {
        name: x.clone().requires_grad_(x.is_floating_point()) for name, x in zip(INPUT_NAMES, inputs, strict=False)
    }
    result = eval(expression, vocabulary() | leaves)
    # Which of several infinities or NaNs a gradient turns into is an accident of each library's formulas.
    if result.requires_grad and all(x.isfinite().all() for x in inputs):
        result.backward(make_tensor(result.shape, result.dtype, GRADIENT_POSITION))
    return {"result": result} | {name: leaf.grad for name, leaf in leaves.items() if leaf.grad is not None}


def references(description: str, expression: str) -> dict[str, fixture.Reference]:
    """Empty if PyTorch refuses the case."""
    inputs = parse_case(description)
    torch.set_default_dtype(torch.float32)
    try:
        plain = evaluate(expression, inputs)
    except (RuntimeError, IndexError, ValueError):
        return {}
    torch.set_default_dtype(torch.float64)
    precise = evaluate(expression, [x.double() if x.is_floating_point() else x for x in inputs])
    return {name: fixture.reference(plain[name], precise[name], limit=64, digits=13) for name in plain}


def main() -> None:
    families: defaultdict[str, dict[str, dict[str, fixture.Reference]]] = defaultdict(dict)
    for line in sys.stdin:
        family, description, expression = line.rstrip("\n").split("\t")
        families[family][description] = references(description, expression)
    for family, cases in families.items():
        fixture.write(family, cases)


if __name__ == "__main__":
    main()
