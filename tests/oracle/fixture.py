"""Writes the fixtures that support/fixture.hpp reads."""

import json
from pathlib import Path

import torch

FOLDER = Path(__file__).parent / "fixtures"
# A prime, so that the elements kept of a large tensor come from all its rows and columns.
SAMPLE_STRIDE = 7919

# The dtype, the shape, the error of PyTorch itself, and the values.
Reference = tuple[str, list[int], float, str]


def reference(plain: torch.Tensor, precise: torch.Tensor, *, limit: int, digits: int) -> Reference:
    """From one result as PyTorch gave it in the case's own dtypes, and as it gave it in float64."""
    count = plain.numel()
    kept = torch.arange(count) if count <= limit else torch.arange(limit) * SAMPLE_STRIDE % count
    actual, expected = (tensor.detach().flatten()[kept].double() for tensor in (plain, precise))
    finite = expected.isfinite()
    error = float(torch.dist(actual[finite], expected[finite])) / (float(expected[finite].square().sum()) ** 0.5 or 1)
    values = " ".join(f"{value:.{digits}g}" for value in expected.tolist())
    return str(plain.dtype).removeprefix("torch."), list(plain.shape), float(f"{error:.2g}"), values


def write(name: str, cases: dict[str, dict[str, Reference]]) -> None:
    """A line for each case, so that a diff shows which ones changed."""
    lines = [
        f"{json.dumps(case)}:{json.dumps(references, separators=(',', ':'), allow_nan=False)}"
        for case, references in cases.items()
    ]
    (FOLDER / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
