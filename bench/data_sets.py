"""The data sets that workloads are timed on: how each is named on the command line, found, or made up."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import stand_in

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hayate"
IDX_IMAGES = "train-images-idx3-ubyte.gz"
CIFAR_RECORDS = "data_batch_1.bin"


@dataclass(frozen=True)
class DataSet:
    title: str
    flag: str
    usual_folder: Path
    file: str  # one that its folder must have
    source: str  # how to get it
    write_stand_in: Callable[[Path, int], None]


DATA_SETS = {
    "mnist": DataSet(
        "MNIST", "--data", CACHE / "mnist", IDX_IMAGES, "`./run mnist_mlp` downloads it", stand_in.write_mnist
    ),
    "fashion": DataSet(
        "Fashion-MNIST",
        "--fashion-data",
        Path("/usr/share/datasets/fashion-mnist"),
        IDX_IMAGES,
        "Debian's dataset-fashion-mnist has it",
        stand_in.write_mnist,
    ),
    "cifar": DataSet(
        "CIFAR-10",
        "--cifar-data",
        CACHE / "cifar10/cifar-10-batches-bin",
        CIFAR_RECORDS,
        f"`./run cifar10_cnn` downloads an archive to unpack in {CACHE / 'cifar10'}",
        stand_in.write_cifar,
    ),
}
