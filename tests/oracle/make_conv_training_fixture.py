"""Records twenty steps of each convolutional trainer in PyTorch. ../images/training_test.cpp repeats them in Hayate.

usage: python make_conv_training_fixture.py
"""

import copy
import itertools
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import fixture
from crop import crop
from philox import Generator

SAMPLE = Path(__file__).parents[2] / "datasets/sample/sample.npz"
SEED = 1
STEPS = 20
SAMPLES = 500
BATCH = 4
# The draw that a data set's transforms take their numbers from, with seed 0.
TRANSFORMS_DRAW = 2**63
# A sample is left out if the input of a ReLU comes this near to zero, or the two greatest in a pool's window to each
# other, relative to their layer's values. Rounding would decide those, and one flip outweighs all other error.
MARGIN = 4e-6
# Closer than this, they are copies of one value, such as a plain background gives.
TIE = 1e-12
# Pixels under this are zeroed, because a background that is nearly plain would put every sample within the margin.
FAINT = 0.25
# A tenth of the trainer's. With so small a batch the full rate magnifies rounding, PyTorch's own included, to 1e-3.
RESNET_LR = 0.02


class Run:
    """A network in training, in the dtype of its images."""

    def __init__(self, model: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> None:
        self.model, self.images, self.labels = model.to(images.dtype), images, labels
        self.generator = Generator(SEED)
        self.losses: list[torch.Tensor] = []
        for name, parameter in model.named_parameters():
            centred = self.generator.rand(parameter.shape) - 0.5
            if parameter.dim() > 1:
                parameter.data.copy_(centred * (3 / math.sqrt(parameter[0].numel())))
            else:
                parameter.data.copy_(centred / 8 + int(name.endswith("weight")))

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def update(self) -> None:
        raise NotImplementedError

    def step(self, rows: torch.Tensor) -> None:
        loss = self.loss(rows)
        self.model.zero_grad()
        torch.autograd.backward(loss)
        self.update()
        self.losses.append(loss.detach())

    def results(self) -> dict[str, torch.Tensor]:
        return {"losses": torch.stack(self.losses), **self.model.state_dict()}

    def is_near_flip(self, rows: torch.Tensor) -> torch.Tensor:
        """Which of `rows` would come within the margin in a step on them."""
        distances: list[torch.Tensor] = []

        def measure(layer: nn.Module, inputs: tuple[torch.Tensor]) -> None:
            x = inputs[0] / inputs[0].square().mean().sqrt()
            if isinstance(layer, nn.ReLU):
                distances.append(x.abs().flatten(1))
            elif isinstance(layer, nn.MaxPool2d):
                distances.append(leads(layer, x).flatten(1))

        trial = copy.copy(self)
        trial.model, trial.generator = copy.deepcopy(self.model), copy.copy(self.generator)
        for layer in trial.model.modules():
            layer.register_forward_pre_hook(measure)
        with torch.no_grad():
            trial.loss(rows)
        return torch.stack([((each > TIE) & (each < MARGIN)).any(1) for each in distances]).any(0)

    def choose_batch(self, unused_rows: Iterator[int]) -> torch.Tensor:
        rows = torch.tensor(list(itertools.islice(unused_rows, BATCH)))
        while (near_flip := self.is_near_flip(rows)).any():
            rows[near_flip] = torch.tensor(list(itertools.islice(unused_rows, int(near_flip.sum()))))
        return rows


def leads(pool: nn.MaxPool2d, x: torch.Tensor) -> torch.Tensor:
    """By how much the greatest of each window leads each of the others."""
    kernel, stride = pool.kernel_size, pool.stride
    assert isinstance(kernel, int)
    assert isinstance(stride, int)
    padded = functional.pad(x, [0, stride - 1] * 2, value=-math.inf) if pool.ceil_mode else x
    windows = padded.unfold(2, kernel, stride).unfold(3, kernel, stride).flatten(4)
    return windows.amax(4, keepdim=True) - windows


def uniforms(draws: int) -> tuple[torch.Tensor, ...]:
    """For each of the transforms' draws, a number for each sample."""
    return tuple(Generator(0, TRANSFORMS_DRAW).rand((SAMPLES, draws)).double().T)


class MnistCnn(Run):
    def __init__(self, width: int, images: torch.Tensor, labels: torch.Tensor) -> None:
        model = nn.Sequential(
            *(nn.Conv2d(1, width, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(width, 2 * width, 5, padding=2), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(2 * width * 7 * 7, 32 * width), nn.ReLU(), nn.Identity()),
            nn.Linear(32 * width, 10),
        )
        super().__init__(model, images[:, :1], labels)
        self._adam = torch.optim.Adam(model.parameters(), lr=1e-4)

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        x = self.images[rows]
        for layer in self.model.children():
            x = self.generator.dropout(x, 0.5) if isinstance(layer, nn.Identity) else layer(x)
        return functional.cross_entropy(x, self.labels[rows])

    def update(self) -> None:
        self._adam.step()


class Cifar10Cnn(Run):
    def __init__(self, width: int, images: torch.Tensor, labels: torch.Tensor) -> None:
        def pool() -> nn.Module:
            return nn.MaxPool2d(3, 2, ceil_mode=True)

        model = nn.Sequential(
            *(nn.Conv2d(3, width, 5, padding=2), nn.ReLU(), pool(), nn.LocalResponseNorm(9, 0.001)),
            *(nn.Conv2d(width, width, 5, padding=2), nn.ReLU(), nn.LocalResponseNorm(9, 0.001), pool()),
            *(nn.Flatten(), nn.Linear(width * 6 * 6, 6 * width), nn.ReLU(), nn.Linear(6 * width, 3 * width), nn.ReLU()),
            nn.Linear(3 * width, 10),
        )
        super().__init__(model, self._augmented(functional.pad(images, [2] * 4)), labels)
        self._sgd = torch.optim.SGD(model.parameters(), lr=0.1)
        self._averages = {name: parameter.detach().clone() for name, parameter in model.named_parameters()}

    @staticmethod
    def _augmented(images: torch.Tensor) -> torch.Tensor:
        top, left, flip, brightness, contrast = uniforms(5)
        x = crop(images, (top * 9).long(), (left * 9).long(), (24, 24), flip < 0.5)
        x = x + ((2 * brightness - 1) * 63 / 255).to(x.dtype).view(-1, 1, 1, 1)
        means = x.mean((2, 3), keepdim=True)
        x = (x - means) * (0.2 + 1.6 * contrast).to(x.dtype).view(-1, 1, 1, 1) + means
        deviation, mean = torch.std_mean(x, (1, 2, 3), correction=0, keepdim=True)
        return (x - mean) / deviation.clamp(min=1 / (255 * math.sqrt(1728)))

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        squares = self.model.get_parameter("9.weight").square().sum()
        squares = squares + self.model.get_parameter("11.weight").square().sum()
        return functional.cross_entropy(self.model(self.images[rows]), self.labels[rows]) + 0.004 / 2 * squares

    def update(self) -> None:
        self._sgd.step()
        decay = min(0.9999, (1 + len(self.losses)) / (10 + len(self.losses)))
        for name, parameter in self.model.named_parameters():
            self._averages[name].lerp_(parameter.detach(), 1 - decay)

    def results(self) -> dict[str, torch.Tensor]:
        return super().results() | {f"averaged {name}": value for name, value in self._averages.items()}


def unit(inputs: int, outputs: int, *, pools: bool = False) -> nn.Module:
    pool = [nn.MaxPool2d(2)] if pools else []
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), *pool, nn.BatchNorm2d(outputs), nn.ReLU()
    )


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = unit(width, width), unit(width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        branch: torch.Tensor = self.second(self.first(x))
        return x + branch


class Cifar10Resnet(Run):
    def __init__(self, w: int, images: torch.Tensor, labels: torch.Tensor) -> None:
        model = nn.Sequential(
            *(unit(3, w), unit(w, 2 * w, pools=True), Residual(2 * w)),
            *(unit(2 * w, 4 * w, pools=True), unit(4 * w, 8 * w, pools=True), Residual(8 * w)),
            *(nn.MaxPool2d(4), nn.Flatten(), nn.Linear(8 * w, 10)),
        )
        top, left, flip = uniforms(3)
        centred = (functional.pad(images, [2] * 4) - 0.47) / 0.25
        augmented = crop(centred, (top * 5).long() - 2, (left * 5).long() - 2, (32, 32), flip < 0.5)
        super().__init__(model, augmented, labels)
        self._sgd = torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=5e-4)
        self._cycle = torch.optim.lr_scheduler.OneCycleLR(
            self._sgd, RESNET_LR, STEPS, pct_start=0.25, anneal_strategy="linear"
        )

    def loss(self, rows: torch.Tensor) -> torch.Tensor:
        return functional.cross_entropy(self.model(self.images[rows]) / 8, self.labels[rows])

    def update(self) -> None:
        self._sgd.step()
        self._cycle.step()


MakeRun = Callable[[int, torch.Tensor, torch.Tensor], Run]
# The narrower of each is for the sanitizers and the host runner.
RECIPES: dict[str, tuple[MakeRun, tuple[int, int]]] = {
    "mnist_cnn": (MnistCnn, (32, 2)),
    "cifar10_cnn": (Cifar10Cnn, (64, 4)),
    "cifar10_resnet": (Cifar10Resnet, (8, 1)),
}


def references(plain: Run, precise: Run) -> dict[str, fixture.Reference]:
    unused_rows = (number % SAMPLES for number in range(4 * SAMPLES))
    batches = []
    for _ in range(STEPS):
        batches.append(precise.choose_batch(unused_rows))
        plain.step(batches[-1])
        precise.step(batches[-1])
    rows = torch.stack(batches)
    return {"rows": fixture.reference(rows, rows, limit=rows.numel(), digits=8)} | {
        name: fixture.reference(plain.results()[name], result, limit=64, digits=8)
        for name, result in precise.results().items()
    }


def main() -> None:
    sample = np.load(SAMPLE)
    # Three grey images make the channels of one.
    images = torch.from_numpy(sample["x_train"][: 3 * SAMPLES]).reshape(SAMPLES, 3, 28, 28).float() / 255
    images *= images > FAINT
    labels = torch.from_numpy(sample["y_train"][: 3 * SAMPLES : 3]).long()
    cases = {
        f"{name} of width {width}": references(make(width, images, labels), make(width, images.double(), labels))
        for name, (make, widths) in RECIPES.items()
        for width in widths
    }
    for name, case in cases.items():
        if max(error for _, _, error, _ in case.values()) > 1e-4:
            raise SystemExit(f"{name}: PyTorch's own error is so large that matching it would prove little")
    fixture.write("conv_training", cases)


if __name__ == "__main__":
    main()
