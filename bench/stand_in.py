"""Files in MNIST's and CIFAR-10's formats, for timing on a machine that does not have them.

Each holds noise with random labels: so many training images, and in the original's proportion to them, test images.
"""

import gzip
import random
import struct
from pathlib import Path

# Tables from a uniform byte. As in MNIST, 19% of the pixels are not zero.
_MNIST_PIXELS = bytes(value if value >= 207 else 0 for value in range(256))
_LABELS = bytes(value % 10 for value in range(256))


def _write_idx(path: Path, shape: tuple[int, ...], values: bytes) -> None:
    unsigned_byte = 0x08
    header = struct.pack(f">xxBB{len(shape)}I", unsigned_byte, len(shape), *shape)
    path.write_bytes(gzip.compress(header + values, compresslevel=1))


def write_mnist(folder: Path, images: int) -> None:
    side = 28
    generator = random.Random(0)
    for split, count in ("train", images), ("t10k", max(images // 6, 1)):
        pixels = generator.randbytes(count * side * side).translate(_MNIST_PIXELS)
        _write_idx(folder / f"{split}-images-idx3-ubyte.gz", (count, side, side), pixels)
        _write_idx(folder / f"{split}-labels-idx1-ubyte.gz", (count,), generator.randbytes(count).translate(_LABELS))


def write_cifar(folder: Path, images: int) -> None:
    record_bytes = 1 + 3 * 32 * 32  # a label and its pixels
    generator = random.Random(0)
    for name in *(f"data_batch_{number}" for number in range(1, 6)), "test_batch":
        records = bytearray(generator.randbytes(max(images // 5, 1) * record_bytes))
        records[::record_bytes] = records[::record_bytes].translate(_LABELS)
        (folder / f"{name}.bin").write_bytes(records)
