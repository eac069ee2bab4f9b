#!/usr/bin/env bash
# find_cuda.sh PYTHON prints the paths of cuBLASLt, cuDNN and NCCL, each from the first toolkit or wheel that has it.
set -uo pipefail
shopt -s nullglob

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
cublas=$(grep -o 'libcublasLt.*' "$here/build.txt")

folders=()
nvcc=$(readlink -f "$(type -P nvcc)")
for toolkit in "${CUDA_HOME-}" "${CUDA_PATH-}" "${nvcc%/bin/nvcc}" /usr/local/cuda* /opt/cuda "${CONDA_PREFIX-}"; do
  # What is in /usr/lib the loader finds by itself.
  [[ -z $toolkit || $toolkit == /usr ]] || folders+=("$toolkit"/{lib64,targets/*/lib,lib})
done
# PyTorch's wheels for CUDA 13 share nvidia/cu13, and those for CUDA 12 have a folder each.
while read -r packages; do
  folders+=("$packages"/nvidia/{cu"${cublas##*.}",cublas,cudnn,nccl}/lib "$packages/torch/lib")
done < <("$1" -c 'import sys; print(*filter(None, sys.path), sep="\n")' 2>/dev/null)

for library in "$cublas" libcudnn.so.9 libnccl.so.2; do
  for folder in "${folders[@]}"; do
    [[ -e $folder/$library ]] || continue
    echo "$folder/$library"
    # The others are best taken from the same place, whose versions go together.
    folders=("$folder" "${folder%/*/lib}"/{cudnn,nccl}/lib "${folders[@]}")
    break
  done
done
