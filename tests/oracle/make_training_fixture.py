"""Records twenty steps of each experiment in PyTorch. training_test.cpp repeats them in Hayate.

usage: python make_training_fixture.py
"""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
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
# Of the millions of ReLU inputs in a run, a few lie within float32's rounding of zero. Which side they fall on depends
# on the order of a sum, and one flip can move the weights by 1e-4. Batches leave out samples that come this near.
RELU_MARGIN = 1e-5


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


class Run:
    """A network in training, in the dtype of its images."""

    def __init__(self, recipe: Recipe, images: torch.Tensor, labels: torch.Tensor) -> None:
        self._recipe, self._images, self._labels = recipe, images, labels
        self._generator = Generator(SEED)
        self._layers = [
            (self._parameter(outputs, inputs), self._parameter(outputs))
            for inputs, outputs in itertools.pairwise(recipe.widths)
        ]
        self._optimizer = recipe.optimizer(list(itertools.chain(*self._layers)))
        self._losses: list[torch.Tensor] = []

    def _parameter(self, *shape: int) -> torch.Tensor:
        return ((self._generator.rand(shape) - 0.5) / 8).to(self._images.dtype).requires_grad_()

    def _forward(self, rows: torch.Tensor, generator: Generator) -> tuple[torch.Tensor, torch.Tensor]:
        """The logits, and for each sample how near to zero the input of any ReLU came."""
        x = self._images[rows]
        margins = []
        for weight, bias in self._layers[:-1]:
            x = functional.linear(x, weight, bias)
            margins.append(x.abs().amin(1))
            x = generator.dropout(x.relu(), self._recipe.dropout) if self._recipe.dropout else x.relu()
        return functional.linear(x, *self._layers[-1]), torch.stack(margins).amin(0)

    def choose_batch(self, unused_rows: Iterator[int]) -> torch.Tensor:
        rows = torch.tensor(list(itertools.islice(unused_rows, self._recipe.batch)))
        while (near_kink := self._forward(rows, copy.copy(self._generator))[1] < RELU_MARGIN).any():
            rows[near_kink] = torch.tensor(list(itertools.islice(unused_rows, int(near_kink.sum()))))
        return rows

    def step(self, rows: torch.Tensor) -> None:
        loss = functional.cross_entropy(self._forward(rows, self._generator)[0], self._labels[rows])
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        self._optimizer.step()
        self._losses.append(loss.detach())

    def results(self) -> dict[str, torch.Tensor]:
        parameters = enumerate(itertools.chain(*self._layers))
        return {"losses": torch.stack(self._losses)} | {f"parameter {i}": value for i, value in parameters}


def references(recipe: Recipe, images: torch.Tensor, labels: torch.Tensor) -> dict[str, fixture.Reference]:
    plain, precise = Run(recipe, images, labels), Run(recipe, images.double(), labels)
    unused_rows = iter(range(len(images)))
    batches = []
    for _ in range(STEPS):
        batches.append(precise.choose_batch(unused_rows))
        plain.step(batches[-1])
        precise.step(batches[-1])
    rows = torch.stack(batches)
    return {"rows": fixture.reference(rows, rows, limit=rows.numel(), digits=8)} | {
        name: fixture.reference(plain.results()[name], result, limit=256, digits=8)
        for name, result in precise.results().items()
    }


def main() -> None:
    sample = np.load(SAMPLE)
    pixels, labels = torch.from_numpy(sample["x_train"]).flatten(1), torch.from_numpy(sample["y_train"]).long()
    cases: dict[str, dict[str, fixture.Reference]] = {}
    for data, threshold in {"sample": 0, "sparse": SPARSE_THRESHOLD}.items():
        images = (pixels * (pixels >= threshold)).float() / 255
        cases |= {f"{name} on {data}": references(recipe, images, labels) for name, recipe in RECIPES.items()}
    fixture.write("training", cases)


if __name__ == "__main__":
    main()
