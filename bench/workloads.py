"""The timed jobs, as data that Hayate and every peer build the same network from."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal

import layers
import networks
from layers import Conv2d, Dense, Layer

# What `data` says in place of a folder: standard normal inputs, with uniform labels.
RANDOM = "random"


@dataclass(frozen=True)
class Workload:
    """Its fields, as a JSON object, are the input of hayate_workload and of the peers."""

    input: list[int]  # the shape of a sample: [features] or [channels, height, width]
    layers: list[Layer]
    batch: int
    steps: int
    data: str = RANDOM  # or a folder of MNIST's or CIFAR-10's files
    samples: int = 10_000  # of random data
    inference: bool = False  # whether a step is a call in evaluation mode, whose result is read before the next
    optimizer: Literal["adam", "sgd"] = "adam"
    lr: float = 1e-3
    momentum: float = 0
    weight_decay: float = 0  # of SGD
    device: str = "cpu"  # or cuda
    tf32: bool = False  # whether a GPU's products may round their operands to it
    deterministic: bool = False  # whether a peer on a GPU must keep to deterministic algorithms, as Hayate does

    @property
    def classes(self) -> int:
        last = self.layers[-1]
        assert isinstance(last, Dense)
        return last.features

    @property
    def is_convolutional(self) -> bool:
        return any(isinstance(layer, Conv2d) for layer in self.layers)

    def to_json(self) -> str:
        return json.dumps(vars(self), default=lambda part: {"kind": type(part).__name__, **vars(part)})

    @staticmethod
    def from_json(text: str) -> "Workload":
        def revive(fields: dict[str, Any]) -> Any:
            return getattr(layers, fields.pop("kind"))(**fields) if "kind" in fields else fields

        return Workload(**json.loads(text, object_hook=revive))


@dataclass(frozen=True)
class Target:
    ratio: float  # the least, of a peer's time over ours
    against_torch: bool = False  # rather than the fastest peer
    memory: float | None = None  # the most, of our peak over PyTorch's


@dataclass(frozen=True)
class Row:
    """One row of the table of ratios."""

    workload: Workload
    trainer: tuple[str, ...] = ()  # the example that runs this recipe, with its arguments
    compare_loops: bool = False  # whether to time a hand-written loop against fit()
    target: Target | None = None

    @property
    def compare_memory(self) -> bool:
        return self.workload.is_convolutional and self.workload.device == "cpu"


def gpu_steps(workload: Workload) -> int:
    """The CPU's count would be over in hundredths of a second."""
    return min(max(90 * workload.steps, 2_000), 9_000)


def _perceptrons(prefix: str, data: str, *, compare_loops: bool) -> dict[str, Row]:
    def mlp(width: int, steps: int) -> Row:
        workload = Workload([784], networks.perceptron(width, 10, dropout=0.2), batch=32, steps=steps, data=data)
        return Row(workload, ("mnist_mlp", "--width", str(width)), compare_loops and width <= 1280)

    deep = Workload([784], networks.perceptron(1000, 1000, 10), batch=100, steps=600, data=data)
    return {
        f"{prefix}_mlp": mlp(128, 3750),
        f"{prefix}_mlp_1280": mlp(1280, 1000),
        f"{prefix}_mlp_2560": mlp(2560, 600),
        f"{prefix}_mlp_3840": mlp(3840, 400),
        f"{prefix}_deep_mlp": Row(deep, ("mnist_deep_mlp",), compare_loops),
    }


def _untuned_perceptrons() -> dict[str, Row]:
    dense = Workload([784], networks.perceptron(512, 256, 10), batch=64, steps=400)
    return {
        "dense_inputs": Row(dense),
        "odd_widths": Row(Workload([301], networks.perceptron(333, 77, 13), batch=37, steps=1000)),
        "batch_1": Row(replace(dense, batch=1, steps=600)),
        "batch_1000": Row(replace(dense, batch=1000, steps=100)),
        "sgd": Row(replace(dense, optimizer="sgd", lr=0.01, momentum=0.9)),
    }


def _convolutional(mnist: str, cifar: str, *, on_gpu: bool) -> dict[str, Row]:
    def row(trainer: str, workload: Workload, cpu_target: float, gpu_target: float) -> dict[str, Row]:
        target = Target(gpu_target) if on_gpu else Target(cpu_target, memory=0.5)
        return {trainer: Row(workload, (trainer,), target=target)}

    mnist_cnn = Workload([1, 28, 28], networks.mnist_cnn(), batch=50, steps=100, data=mnist, lr=1e-4)
    cifar_cnn = Workload([3, 24, 24], networks.cifar10_cnn(), batch=128, steps=30, data=cifar, optimizer="sgd", lr=0.1)
    resnet = Workload([3, 32, 32], networks.cifar10_resnet(), batch=128, steps=20, data=cifar, optimizer="sgd")
    resnet = replace(resnet, lr=0.02, momentum=0.9, weight_decay=5e-4)
    return {
        **row("mnist_cnn", mnist_cnn, cpu_target=2.2, gpu_target=1.5),
        **row("cifar10_cnn", cifar_cnn, cpu_target=3.5, gpu_target=1.5),
        **row("cifar10_resnet", replace(resnet, deterministic=on_gpu), cpu_target=2, gpu_target=1),
        **({"cifar10_resnet_nondeterministic": Row(resnet, ("cifar10_resnet",))} if on_gpu else {}),
    }


def _untuned_convolutional(*, on_gpu: bool) -> dict[str, Row]:
    training = {
        "odd_channels": Workload([3, 32, 32], networks.odd_channels(), batch=64, steps=200, samples=2048),
        "stride_2": Workload([3, 64, 64], networks.stride_2(), batch=32, steps=100, samples=1024),
        "batch_norm": Workload([3, 32, 32], networks.batch_norm(), batch=64, steps=50, samples=2048),
    }
    inference = {
        f"{name}_inference": replace(workload, inference=True, batch=1, steps=5000, samples=64)
        for name, workload in training.items()
    }
    target = None if on_gpu else Target(1, against_torch=True)
    return {f"conv_{name}": Row(workload, target=target) for name, workload in (training | inference).items()}


def rows(mnist: str, fashion: str, cifar: str, *, on_gpu: bool) -> dict[str, Row]:
    """Every row by name, given the folders of the data sets."""
    return {
        **_perceptrons("mnist", mnist, compare_loops=True),
        **_perceptrons("fashion", fashion, compare_loops=False),
        **_untuned_perceptrons(),
        **_convolutional(mnist, cifar, on_gpu=on_gpu),
        **_untuned_convolutional(on_gpu=on_gpu),
    }
