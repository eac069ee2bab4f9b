"""Files in MNIST's format, for timing on a machine that does not have it."""

import gzip
import random
import struct
from pathlib import Path

SIDE = 28
# Tables from a uniform byte. As in MNIST, 19% of the pixels are not zero.
_PIXELS = bytes(value if value >= 207 else 0 for value in range(256))
_LABELS = bytes(value % 10 for value in range(256))


def _write_idx(path: Path, shape: tuple[int, ...], values: bytes) -> None:
    unsigned_byte = 0x08
    header = struct.pack(f">xxBB{len(shape)}I", unsigned_byte, len(shape), *shape)
    path.write_bytes(gzip.compress(header + values, compresslevel=1))


def write(folder: Path, images: int) -> None:
    """Noise with random labels: that many training images, and a sixth as many test images."""
    generator = random.Random(0)
    for split, count in ("train", images), ("t10k", max(images // 6, 1)):
        pixels = generator.randbytes(count * SIDE * SIDE).translate(_PIXELS)
        _write_idx(folder / f"{split}-images-idx3-ubyte.gz", (count, SIDE, SIDE), pixels)
        _write_idx(folder / f"{split}-labels-idx1-ubyte.gz", (count,), generator.randbytes(count).translate(_LABELS))
