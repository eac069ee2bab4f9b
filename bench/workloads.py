"""The timed training jobs, as data that Hayate and every peer build the same network from."""

from dataclasses import dataclass, replace
from typing import Literal

# What `data` says in place of a folder: this many samples of standard normal features, with uniform labels.
RANDOM = "random"
RANDOM_SAMPLES = 10_000
# Of every row on a GPU, where the CPU's counts would be over in hundredths of a second.
GPU_STEPS = 9_000


@dataclass(frozen=True)
class Workload:
    """Its fields, as a JSON object, are the input of hayate_workload and of the peers."""

    widths: list[int]  # of the input, each hidden layer and the output; ReLU and dropout follow each hidden layer
    batch: int
    steps: int
    dropout: float = 0
    data: str = RANDOM  # or a folder of gzipped IDX files
    optimizer: Literal["adam", "sgd"] = "adam"
    lr: float = 1e-3
    momentum: float = 0
    device: str = "cpu"  # or cuda
    tf32: bool = False  # whether a GPU's products may round their operands to it


@dataclass(frozen=True)
class Row:
    """One row of the table of ratios."""

    workload: Workload
    trainer: tuple[str, ...] = ()  # the example that runs this recipe, with its arguments
    compare_loops: bool = False  # whether to time a hand-written loop against fit()


def experiments(data: str, *, compare_loops: bool) -> dict[str, Row]:
    def mlp(width: int, steps: int) -> Row:
        workload = Workload([784, width, 10], batch=32, steps=steps, dropout=0.2, data=data)
        return Row(workload, ("mnist_mlp", "--width", str(width)), compare_loops and width <= 1280)

    deep = Workload([784, 1000, 1000, 10], batch=100, steps=600, data=data)
    return {
        "mlp": mlp(128, 3750),
        "mlp_1280": mlp(1280, 1000),
        "mlp_2560": mlp(2560, 600),
        "mlp_3840": mlp(3840, 400),
        "deep_mlp": Row(deep, ("mnist_deep_mlp",), compare_loops),
    }


def rows(mnist: str, fashion: str) -> dict[str, Row]:
    """Every row by name, given the folders of the two data sets."""
    dense = Workload([784, 512, 256, 10], batch=64, steps=400)
    untuned = {
        "dense_inputs": dense,
        "odd_widths": Workload([301, 333, 77, 13], batch=37, steps=1000),
        "batch_1": replace(dense, batch=1, steps=600),
        "batch_1000": replace(dense, batch=1000, steps=100),
        "sgd": replace(dense, optimizer="sgd", lr=0.01, momentum=0.9),
    }
    return {
        **{f"mnist_{name}": row for name, row in experiments(mnist, compare_loops=True).items()},
        **{f"fashion_{name}": row for name, row in experiments(fashion, compare_loops=False).items()},
        **{name: Row(workload) for name, workload in untuned.items()},
    }
