"""Writes the files that ../nn/weights.cpp loads: one small model's state, as PyTorch saves it in three dtypes."""

import torch
from safetensors.torch import save_file

from fixture import FOLDER


def main() -> None:
    model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.ReLU(), torch.nn.Linear(4, 2))
    # Quarters, which each of the dtypes holds exactly.
    for position, tensor in enumerate(model.state_dict().values()):
        tensor.copy_(position + torch.arange(tensor.numel()).reshape(tensor.shape) / 4)
    for name, dtype in {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}.items():
        save_file(model.to(dtype).state_dict(), FOLDER / f"weights_{name}.safetensors")


if __name__ == "__main__":
    main()
