"""Records twenty steps of each experiment in PyTorch. training_test.cpp repeats them in Hayate.

usage: python make_training_fixture.py
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

import fixture
from philox import Generator

SAMPLE = Path(__file__).parents[2] / "datasets/sample/sample.npz"
SEED = 1
STEPS = 20
# Zeroing the pixels under this leaves 19% of them, as many as MNIST has.
SPARSE_THRESHOLD = 190


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    dropout: float
    batch: int
    optimizer: Callable[[list[torch.Tensor]], torch.optim.Optimizer]


KERAS_ADAM = functools.partial(torch.optim.Adam, lr=1e-3, eps=1e-7)
ADAM = functools.partial(torch.optim.Adam, lr=1e-3)
SGD = functools.partial(torch.optim.SGD, lr=0.05, momentum=0.9, weight_decay=0.01)
RECIPES = {
    "mnist_mlp": Recipe((784, 128, 10), 0.2, 32, KERAS_ADAM),
    "mnist_mlp_1280": Recipe((784, 1280, 10), 0.2, 32, KERAS_ADAM),
    "mnist_deep_mlp": Recipe((784, 1000, 1000, 10), 0, 100, ADAM),
    "sgd": Recipe((784, 300, 100, 10), 0.2, 50, SGD),
}


def train(recipe: Recipe, images: torch.Tensor, labels: torch.Tensor) -> dict[str, torch.Tensor]:
    """The losses and the final parameters, computed in the images' dtype."""
    generator = Generator(SEED)

    def parameter(*shape: int) -> torch.Tensor:
        return ((generator.rand(shape) - 0.5) / 8).to(images.dtype).requires_grad_()

    layers = [(parameter(outputs, inputs), parameter(outputs)) for inputs, outputs in itertools.pairwise(recipe.widths)]
    parameters = list(itertools.chain(*layers))
    optimizer = recipe.optimizer(parameters)
    losses = []
    for step in range(STEPS):
        rows = (torch.arange(recipe.batch) * STEPS + step) * 2
        x = images[rows]
        for weight, bias in layers[:-1]:
            x = functional.linear(x, weight, bias).relu()
            if recipe.dropout:
                x = generator.dropout(x, recipe.dropout)
        loss = functional.cross_entropy(functional.linear(x, *layers[-1]), labels[rows])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.detach())
    return {"losses": torch.stack(losses)} | {f"parameter {i}": value for i, value in enumerate(parameters)}


def main() -> None:
    sample = np.load(SAMPLE)
    pixels, labels = torch.from_numpy(sample["x_train"]).flatten(1), torch.from_numpy(sample["y_train"]).long()
    cases = {}
    for data, threshold in {"sample": 0, "sparse": SPARSE_THRESHOLD}.items():
        images = (pixels * (pixels >= threshold)).float() / 255
        for name, recipe in RECIPES.items():
            plain, precise = train(recipe, images, labels), train(recipe, images.double(), labels)
            cases[f"{name} on {data}"] = {
                tensor: fixture.reference(plain[tensor], precise[tensor], limit=256, digits=8) for tensor in plain
            }
    fixture.write("training", cases)


if __name__ == "__main__":
    main()
