#!/usr/bin/env bash
# pack_and_run.sh BUILD [ARGS] packs the archive and runs its script, with ARGS, from another folder: on the GPU if
# there is one to use, and otherwise on the host runner.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$1
shift
archive=$build/hayate-gpu-check.tar.xz
[[ ! " $* " =~ \ (--help|-h)\  ]] || exec "$here/archive/check.sh" --help

"$here/pack.sh" "$build" "$archive"
elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
tar -C "$elsewhere" -xf "$archive"
check=$elsewhere/hayate-gpu-check/check.sh

# A GPU that is there and cannot be used is what a report is for, so the driver's word counts too.
if nvidia-smi -L &>/dev/null || "$build/bin/hayate_doctor" --require-gpu >/dev/null; then
  "$check" "$@"
elif HAYATE_CUDA_MODULE=$build/lib/libhayate_cuda_host.so "$check" --report "$build/gpu-check-try.txt" "$@"; then
  cat <<END

There is no GPU here, so nothing was checked on one. The archive was built, and its script ran on the host runner.
Copy $archive to a machine with a GPU, and there:
  tar -xf hayate-gpu-check.tar.xz && hayate-gpu-check/check.sh
END
else
  status=$?
  echo "gpu-check: there is no GPU here, and the try of the archive's script on the host runner failed" >&2
  exit $status
fi
