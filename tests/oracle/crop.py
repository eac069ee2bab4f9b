"""Hayate's crop, restated with PyTorch's padding and slices."""

import torch
from torch.nn import functional


def crop(
    images: torch.Tensor,
    top: torch.Tensor,
    left: torch.Tensor,
    size: tuple[int, int],
    mirrored: torch.Tensor | None = None,
) -> torch.Tensor:
    count, _, _, _ = images.shape
    height, width = size
    margin = 64
    padded = functional.pad(images, [margin] * 4)
    flips = torch.tensor(False) if mirrored is None else mirrored
    places = zip(*(each.flatten().expand(count) for each in (top + margin, left + margin, flips)), strict=True)
    windows = [padded[:0, :, :height, :width]]
    for number, (row, column, flip) in enumerate(places):
        window = padded[number : number + 1, :, row : row + height, column : column + width]
        windows.append(window.flip(3) if flip else window)
    return torch.cat(windows)
