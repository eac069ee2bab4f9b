#!/usr/bin/env bash
# part.sh NAME SECONDS [RATIOS_FLAG...] runs one part of the check. check.sh sets the CHECK_ variables, and enforces the
# limit.
set -uo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
bin=$here/bin
name=$1 seconds=$2 given_ratio_flags=("${@:3}")
skipped=77 cut_short=78 timed_out=124

trainers=(mnist_mlp mnist_deep_mlp)
if [[ -z $CHECK_HOST_RUNNER ]]; then
  training='[training],[trainers]' compared_steps=20 profiled_steps=500 stand_in_images=60000 bench_flags=()
  trainers+=(mnist_cnn cifar10_cnn cifar10_resnet)
  # The sweep comes last, in case time runs out. There is none for the modes that launch kernel by kernel.
  ratio_flags=(--workloads "${trainers[@]}" 'mnist_mlp_*' --modes '*graph*' scan unrolled)
else
  # The host runner is thousands of times slower than a GPU, and would take hours over the convolutional trainers.
  training='[training]~[large]' compared_steps=3 profiled_steps=2 stand_in_images=64 CHECK_DATA='' CHECK_CIFAR_DATA=''
  bench_flags=(--benchmark_list_tests)
  ratio_flags=(--workloads mnist_mlp --steps 2)
fi

skip() {
  echo "$1"
  exit $skipped
}

# Runs a command that prints times. The host runner's could be taken for a GPU's, so only its errors are shown.
timed() {
  if [[ -z $CHECK_HOST_RUNNER ]]; then
    "$@"
  elif "$@" &>"$CHECK_SCRATCH/times"; then
    echo "It ran on the host runner, whose times are left out."
  else
    grep -vE '[0-9] ?(s|ms|us)\b|^\|' "$CHECK_SCRATCH/times"
    return 1
  fi
}

part_machine() {
  cat "$here/build.txt"
  echo "Machine      $(uname -srm), $(getconf GNU_LIBC_VERSION)"
  echo "Found        ${CHECK_LIBRARIES:-no CUDA library in a toolkit or a wheel}" | sed '2,$s/^/             /'
  env | grep -E '^(CUDA_|NVIDIA_TF32|HAYATE_|OMP_)' | sort
  nvidia-smi --query-gpu=name,driver_version,memory.used,utilization.gpu --format=csv 2>/dev/null
  echo
  "$bin/hayate_doctor" --require-gpu || return
  [[ -n $CHECK_HOST_RUNNER ]] || return 0
  printf '\nWith the module that the archive carries, which must load even here:\n'
  env -u HAYATE_CUDA_MODULE "$bin/hayate_doctor" | tee "$CHECK_SCRATCH/doctor"
  grep -q '^Toolkit' "$CHECK_SCRATCH/doctor"
}

part_table() { "$bin/test_cuda" '[table]'; }
part_table_cublas() { HAYATE_CUDA_PRODUCTS=cublas "$bin/test_cuda" '[table],[products]'; }
part_kernels() { "$bin/test_cuda" '[kernels]'; }
part_images() { "$bin/test_cuda" '[images]'; }
part_training() { "$bin/test_cuda" "$training"; }

# loss_of TRAINER DEVICE
loss_of() {
  "$bin/$1" --dataset sample --steps "$compared_steps" --device "$2" --json /dev/stdout |
    sed -nE 's/^  "test_loss": (.*),$/\1/p'
}

# The devices draw the same weights, order and masks, so only rounding, and the ReLUs that it flips, part them.
part_trainers() {
  local trainer on_cpu on_gpu status=0
  for trainer in "${trainers[@]}"; do
    on_cpu=$(loss_of "$trainer" cpu) && on_gpu=$(loss_of "$trainer" cuda) &&
      echo "$trainer, test loss after $compared_steps steps: $on_cpu on cpu, $on_gpu on cuda" &&
      awk -v a="$on_cpu" -v b="$on_gpu" 'BEGIN { exit !(b + 0 > 0.995 * a && b + 0 < 1.005 * a) }' || status=1
  done
  return $status
}

# sanitize TESTS FLAG... stops before the part's own limit, since these tools may take longer than any that is fair.
sanitize() {
  local tool log=$CHECK_SCRATCH/sanitizer status terminations
  [[ -z $CHECK_HOST_RUNNER ]] || skip "compute-sanitizer needs a GPU."
  tool=$(PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin type -P compute-sanitizer) || skip "No compute-sanitizer."
  # The pipe waits for the tests' last words, which can come after the tool has gone.
  timeout --kill-after=2 $((seconds > 6 ? seconds - 5 : 1)) \
    "$here/launch.sh" "$tool" --error-exitcode 1 "${@:2}" "$here/libexec/test_cuda" --durations yes "$1" 2>&1 |
    timeout $((seconds > 6 ? seconds - 2 : 4)) cat >"$log"
  status=${PIPESTATUS[0]}
  grep -vE '^[0-9.]+ s: ' "$log"
  echo "Tests and sections finished: $(grep -cE '^[0-9.]+ s: ' "$log")"
  ! grep -q 'Device not supported' "$log" || skip "compute-sanitizer does not work on this machine."
  ((status == timed_out || status == 128 + 9)) || return "$status"
  ! grep -qE '^=+ +(Invalid|Misaligned|Out-of-range|(Error|Warning): Race)' "$log" || return 1
  # Catch2 reports the signal that ended it as one more failure.
  terminations=$(grep -c 'SIGTERM - Termination request' "$log")
  (($(grep -c 'FAILED:' "$log") <= terminations)) || return 1
  ((terminations == 0)) || echo "The SIGTERM above is the time limit's, and no fault of that test."
  return $cut_short
}

# Tests of bad input make calls fail on purpose.
part_memcheck() { sanitize '[table],[kernels],[images],[training]' --tool memcheck --report-api-errors no; }
part_racecheck() { sanitize '[kernels],[images],[training]' --tool racecheck; }

part_profile() {
  local trainer status=0
  for trainer in "${trainers[@]}"; do
    echo "-- $trainer"
    timed "$bin/$trainer" --dataset sample --device cuda --steps "$profiled_steps" --profile || status=1
  done
  return $status
}

part_steps() {
  "$bin/hayate_workload" --describe cuda >/dev/null || return # With no GPU there would just be no rows.
  timed "$bin/hayate_bench" --benchmark_filter=train_step/cuda --benchmark_color=false "${bench_flags[@]}"
}

part_timings() {
  "$CHECK_PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    skip "The comparison needs Python 3.10 or later; name one with --python."
  local data=(--stand-in "$stand_in_images")
  [[ -z $CHECK_DATA ]] || data+=(--data "$CHECK_DATA")
  [[ -z $CHECK_CIFAR_DATA ]] || data+=(--cifar-data "$CHECK_CIFAR_DATA")
  # Each round starts the peers afresh, and need not wait for JAX to compile again. PyTorch keeps a cache by itself.
  export JAX_COMPILATION_CACHE_DIR=${JAX_COMPILATION_CACHE_DIR:-$CHECK_SCRATCH/jax}
  export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS=0
  # A run that has started is finished, and with its compiling one can take most of a minute.
  timed "$CHECK_PYTHON" -B "$here/bench/ratios.py" --device cuda --python "$CHECK_PYTHON" --bin "$bin" \
    --time-limit $((seconds > 120 ? seconds - 60 : seconds / 2 + 1)) "${data[@]}" "${ratio_flags[@]}" \
    "${given_ratio_flags[@]}"
}

"part_$name"
