#!/usr/bin/env bash
# pack.sh BUILD ARCHIVE packs the check's scripts, its programs, and all that they load except glibc and CUDA.
set -euo pipefail

build=$1 archive=$2
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
programs=(hayate_doctor test_cuda mnist_mlp mnist_deep_mlp mnist_cnn cifar10_cnn cifar10_resnet hayate_bench
  hayate_workload)
most_bytes=40000000
# glibc must be the one that the machine's loader and NVIDIA's driver came with. CUDA's libraries take gigabytes.
not_carried='^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util|anl|cuda|cudart|cublas.*|cudnn.*|nccl))\.so'

staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
folder=$staging/$(basename "$archive" .tar.xz)
mkdir -p "$folder"/{bin,lib,libexec,bench/peers}

cp "$root"/bench/gpu_check/archive/* "$root/docs/gpu-check.md" "$root/LICENSE" "$folder"
cp -r "$root/tests/oracle/fixtures" "$folder"
cp "$root"/bench/*.py "$folder/bench"
cp "$root"/bench/peers/*.py "$folder/bench/peers"
strip -o "$folder/lib/libhayate_cuda.so" "$build/lib/libhayate_cuda.so"
for program in "${programs[@]}"; do
  strip -o "$folder/libexec/$program" "$build/bin/$program"
  ln -s ../launch.sh "$folder/bin/$program"
done
ldd "${programs[@]/#/$build/bin/}" "$build/lib/libhayate_cuda.so" | sed -nE 's/^\s*(\S+) => (.*) \(0x.*/\1 \2/p' |
  sort -u | while read -r name path; do
  [[ $name =~ $not_carried ]] || cp -L "$path" "$folder/lib/$name"
done

glibc=$(grep -aohE 'GLIBC_2\.[0-9]+' "$folder"/lib*/* | sort -V | tail -1)
cat >"$folder/build.txt" <<END
Commit       $(git -C "$root" describe --always --dirty 2>/dev/null || echo unknown)
Needs        Linux on $(uname -m), with glibc ${glibc#GLIBC_} or later
Loads        $(grep -aoE 'libcublasLt\.so\.[0-9]+' "$folder/lib/libhayate_cuda.so" | sort -u)
END

# gzip would not get under the limit, and xz's higher levels take minutes.
tar -C "$staging" --owner=0 --group=0 -c "${folder##*/}" | xz --x86 --lzma2=preset=2 --threads=0 >"$archive"
bytes=$(stat -c %s "$archive")
echo "Packed $archive ($((bytes / 1000000)) MB)"
if ((bytes >= most_bytes)); then
  echo "gpu-check: that is over $((most_bytes / 1000000)) MB; name fewer architectures in CMAKE_CUDA_ARCHITECTURES" >&2
  exit 1
fi
