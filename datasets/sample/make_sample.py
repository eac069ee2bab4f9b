#!/usr/bin/env python3
"""Writes sample.npz beside this script, from the folder of Fashion-MNIST's four .gz files. Needs NumPy."""

import argparse
import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CLASSES = 10


def read_idx(path: Path) -> NDArray[np.uint8]:
    data = gzip.decompress(path.read_bytes())
    rank = data[3]
    shape = np.frombuffer(data, ">u4", count=rank, offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape.tolist())


def first_of_each_class(folder: Path, split: str, per_class: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Returns images and labels in their published order, which is already shuffled."""
    images = read_idx(folder / f"{split}-images-idx3-ubyte.gz")
    labels = read_idx(folder / f"{split}-labels-idx1-ubyte.gz")
    rows = np.sort(np.concatenate([np.flatnonzero(labels == label)[:per_class] for label in range(CLASSES)]))
    return images[rows], labels[rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    x_train, y_train = first_of_each_class(folder, "train", 500)
    x_test, y_test = first_of_each_class(folder, "t10k", 100)
    output = Path(__file__).with_name("sample.npz")
    np.savez_compressed(output, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)


if __name__ == "__main__":
    main()
