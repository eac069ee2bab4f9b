"""PyTorch's side of ../op_ratios.py: reads the op table's timed cases, and prints each row's microseconds as JSON."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from peers.harness import keep_freed_memory

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/oracle"))
from inputs import make_tensor, parse_case
from make_op_fixtures import GRADIENT_POSITION, INPUT_NAMES, vocabulary


def microseconds(call: Callable[[], object], seconds: float) -> float:
    call()
    calls = 1
    while True:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if (elapsed := time.perf_counter() - start) >= seconds / 2:
            return elapsed / calls * 1e6
        calls *= 2


def function_of(expression: str, inputs: list[torch.Tensor]) -> Callable[..., torch.Tensor]:
    # The table restates Hayate's generator, and works round a gradient, in ways that would slow PyTorch down.
    names = vocabulary() | {"rand": torch.rand, "dropout": functional.dropout}
    source = f"lambda {', '.join(INPUT_NAMES[: len(inputs)])}: {expression.replace('(a + 0)', 'a')}"
    function: Callable[..., torch.Tensor] = eval(source, names)
    return function


def time_case(name: str, inputs: list[torch.Tensor], expression: str, seconds: float) -> dict[str, float]:
    function = function_of(expression, inputs)
    # A view costs nothing until it is read, and Hayate's rows store their results.
    is_view = function(*inputs).untyped_storage().data_ptr() == inputs[0].untyped_storage().data_ptr()
    if is_view and not name.startswith("reshape"):
        times = {name: microseconds(lambda: function(*inputs).clone(memory_format=torch.contiguous_format), seconds)}
    else:
        times = {name: microseconds(partial(function, *inputs), seconds)}

    leaves = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    result = function(*leaves)
    if result.requires_grad:
        gradient = make_tensor(result.shape, result.dtype, GRADIENT_POSITION)
        wanted = [x for x in leaves if x.requires_grad]

        def backward() -> list[torch.Tensor]:
            gradients = torch.autograd.grad(result, wanted, gradient, retain_graph=True, allow_unused=True)
            return [each.contiguous() for each in gradients if each is not None]

        times[name.replace("/", "_backward/", 1)] = microseconds(backward, seconds)
    return times


def main() -> None:
    keep_freed_memory()
    torch.set_flush_denormal(True)
    times: dict[str, float] = {}
    for line in sys.stdin:
        name, description, expression = line.rstrip("\n").split("\t")
        times |= time_case(name, parse_case(description), expression, float(sys.argv[1]))
    print(json.dumps(times))


if __name__ == "__main__":
    main()
