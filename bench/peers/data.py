"""The peers' samples, which are preprocessed and shuffled before the clock starts."""

import functools
import gzip
import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data_sets import CIFAR_RECORDS, IDX_IMAGES
from workloads import RANDOM, Workload

Inputs = NDArray[np.float32]
Samples = tuple[Inputs, NDArray[np.int64]]  # with their labels
Rows = NDArray[np.int32]  # [steps, batch] of sample numbers


def samples(workload: Workload, *, channels_last: bool = True) -> Samples:
    """Images are [samples, height, width, channels], or else [samples, channels, height, width]."""
    return _load(workload.data, tuple(workload.input), workload.classes, workload.samples, channels_last)


def requests(workload: Workload, *, channels_last: bool = True) -> list[Inputs]:
    """The batches that inference takes in turn."""
    inputs, _ = samples(workload, channels_last=channels_last)
    return [inputs[end - workload.batch : end] for end in range(workload.batch, len(inputs) + 1, workload.batch)]


def shuffled_rows(workload: Workload, steps: int, count: int) -> Rows:
    needed = steps * workload.batch
    random = np.random.default_rng(0)
    epochs = [random.permutation(count) for _ in range(math.ceil(needed / count))]
    return np.concatenate(epochs)[:needed].reshape(steps, workload.batch).astype(np.int32)


# Arrays of floats are made once and changed in place, since a second copy would count in the peer's peak of memory.
@functools.cache
def _load(data: str, shape: tuple[int, ...], classes: int, random_samples: int, channels_last: bool) -> Samples:
    axes = (0, 2, 3, 1) if channels_last and len(shape) == 3 else tuple(range(1 + len(shape)))
    if data == RANDOM:
        random = np.random.default_rng(0)
        inputs = random.standard_normal([(random_samples, *shape)[axis] for axis in axes], np.float32)
        return inputs, random.integers(classes, size=random_samples)

    is_cifar = Path(data, CIFAR_RECORDS).exists()
    pixels, labels = _read_cifar(Path(data), side=shape[-1]) if is_cifar else _read_mnist(Path(data))
    inputs = pixels.reshape(-1, *shape).transpose(axes).astype(np.float32, order="C")
    if is_cifar:
        for image in inputs:
            image -= image.mean()
            image /= max(image.std(), image.size**-0.5)
    else:
        inputs /= 255
    return inputs, labels.astype(np.int64)


def _read_mnist(folder: Path) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    def read(name: str, header_bytes: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress((folder / name).read_bytes()), np.uint8, offset=header_bytes)

    return read(IDX_IMAGES, 16), read("train-labels-idx1-ubyte.gz", 8)


def _read_cifar(folder: Path, side: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The centres of the first file's images. All five files, as floats, would be most of a peer's memory."""
    records = np.fromfile(folder / CIFAR_RECORDS, np.uint8).reshape(-1, 1 + 3 * 32 * 32)
    centre = slice((32 - side) // 2, (32 + side) // 2)
    return records[:, 1:].reshape(-1, 3, 32, 32)[:, :, centre, centre], records[:, 0]
