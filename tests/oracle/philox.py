"""Hayate's random numbers, restated from Philox4x32-10's definition so that PyTorch gets the same weights and masks."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

WORD = 0xFFFFFFFF


class Generator:
    """The draws that follow manual_seed(seed), from the one with that number on."""

    def __init__(self, seed: int, first_draw: int = 0) -> None:
        self._seed = seed
        self._draws = first_draw

    def rand(self, shape: Sequence[int]) -> torch.Tensor:
        element = np.arange(math.prod(shape), dtype=np.uint64)
        zero = np.zeros_like(element)
        x: list[NDArray[Any]] = [
            element // 64 * 16 + element % 16,
            zero,
            zero + (self._draws & WORD),
            zero + (self._draws >> 32),
        ]
        key0, key1 = self._seed & WORD, self._seed >> 32
        for _ in range(10):
            p, q = x[0] * 0xD2511F53, x[2] * 0xCD9E8D57
            x = [(q >> 32) ^ x[1] ^ key0, q & WORD, (p >> 32) ^ x[3] ^ key1, p & WORD]
            key0, key1 = (key0 + 0x9E3779B9) & WORD, (key1 + 0xBB67AE85) & WORD
        self._draws += 1
        words = np.choose((element // 16 % 4).astype(np.int64), x)
        return torch.tensor((words >> 8) / 2**24, dtype=torch.float32).reshape(shape)

    def dropout(self, x: torch.Tensor, p: float) -> torch.Tensor:
        return x * (self.rand(x.shape) >= p) / (1 - p)
