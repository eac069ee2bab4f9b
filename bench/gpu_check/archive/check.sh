#!/usr/bin/env bash
# Runs each part of part.sh within its time limit, and writes one report. gpu-check.md describes both.
set -uo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
# NAME:SECONDS. The timings get what the others leave.
parts=(machine:20 table:45 table_cublas:45 kernels:30 images:60 training:45 trainers:45 memcheck:40 racecheck:30
  profile:30 steps:25 timings:86400)
total_seconds=540
most_lines=400 # of a part's output in the report
skipped=77 cut_short=78 timed_out=124

usage() {
  cat <<END
usage: check.sh [FLAG...] [PART...] [-- RATIOS_FLAG...]
  --data FOLDER        MNIST's four .gz files, to time on in place of stand-in data
  --cifar-data FOLDER  CIFAR-10's .bin files, likewise
  --python PROGRAM     one that has PyTorch or JAX (default: python3)
  --report FILE        where to write it (default: gpu-check-report.txt)
  --seconds N          the limit of the whole check (default: $total_seconds)
  PART                 run only these, of: ${parts[*]%:*}
  RATIOS_FLAG          for the timings, such as: --workloads mnist_cnn --modes graph_nchw scan
END
}

misuse() {
  echo "check.sh: $1" >&2
  usage >&2
  exit 2
}

export CHECK_DATA='' CHECK_CIFAR_DATA='' CHECK_PYTHON=python3
report=gpu-check-report.txt chosen=() ratios_flags=()
while (($# > 0)); do
  [[ ! $1 =~ ^--(data|cifar-data|python|report|seconds)$ || -n ${2-} ]] || misuse "$1 takes a value"
  case $1 in
    --data) CHECK_DATA=$2 && shift ;;
    --cifar-data) CHECK_CIFAR_DATA=$2 && shift ;;
    --python) CHECK_PYTHON=$2 && shift ;;
    --report) report=$2 && shift ;;
    --seconds) total_seconds=$2 && shift ;;
    --) ratios_flags=("${@:2}") && break ;;
    --help | -h) usage && exit ;;
    *) chosen+=("$1") ;;
  esac
  shift
done
for name in "${chosen[@]}"; do
  [[ " ${parts[*]}" == *" $name:"* ]] || misuse "there is no flag or part named '$name'"
done
[[ $CHECK_PYTHON == python3 ]] || type -P "$CHECK_PYTHON" >/dev/null || misuse "--python: there is no $CHECK_PYTHON"
[[ -z $CHECK_DATA || -f $CHECK_DATA/train-images-idx3-ubyte.gz ]] ||
  misuse "--data: $CHECK_DATA has no train-images-idx3-ubyte.gz"
[[ -z $CHECK_CIFAR_DATA || -f $CHECK_CIFAR_DATA/data_batch_1.bin ]] ||
  misuse "--cifar-data: $CHECK_CIFAR_DATA has no data_batch_1.bin"
[[ $total_seconds =~ ^[1-9][0-9]*$ ]] || misuse "--seconds: expected a whole number above 0, got $total_seconds"
: >"$report" || misuse "--report: cannot write $report"

CHECK_SCRATCH=$(mktemp -d) || exit
trap 'rm -rf "$CHECK_SCRATCH"' EXIT
CHECK_LIBRARIES=$(timeout 10 "$here/find_cuda.sh" "$CHECK_PYTHON")
HAYATE_CUDA_FOLDERS=$(sed -n 's|/[^/]*$||p' <<<"$CHECK_LIBRARIES" | uniq | paste -sd:)
CHECK_HOST_RUNNER=$(timeout 20 "$here/bin/hayate_doctor" 2>&1 | grep -o 'host runner (no GPU)' | head -1)
export CHECK_SCRATCH CHECK_LIBRARIES HAYATE_CUDA_FOLDERS CHECK_HOST_RUNNER

say() { printf '%s\n' "$@" | tee -a "$report"; }

# run_part NAME SECONDS returns the part's status, and leaves its output in the scratch folder.
run_part() {
  (($2 > 0)) || return $timed_out
  timeout --kill-after=2 "$2" "$here/part.sh" "$1" "$2" "${ratios_flags[@]}" </dev/null &
  # timeout has its own process group, which Ctrl-C does not reach.
  trap 'kill $!; exit 130' INT TERM
  wait $!
} &>"$CHECK_SCRATCH/log"

shortened() {
  if (($(wc -l <"$1") <= most_lines)); then
    cat "$1"
  else
    head -n $((most_lines / 2)) "$1" && echo "[lines left out]" && tail -n $((most_lines / 2)) "$1"
  fi
}

say "Hayate's GPU check, $(date -u '+%F %R UTC')"
[[ -z $CHECK_HOST_RUNNER ]] || say "NO GPU IS USED. This is a shortened try on the host runner, and it times nothing."
summary=() failures=0
for part in "${parts[@]}"; do
  name=${part%:*} limit=${part#*:} start=$SECONDS
  [[ ${#chosen[@]} -eq 0 || " ${chosen[*]} " == *" $name "* ]] || continue
  run_part "$name" $((limit < total_seconds - start ? limit : total_seconds - start))
  status=$?
  case $status in
    0) verdict=passed ;;
    "$skipped") verdict=skipped ;;
    "$cut_short") verdict="cut short by its time limit, with no error until then" ;;
    "$timed_out") verdict="FAILED: out of time" failures=$((failures + 1)) ;;
    *) verdict="FAILED: status $status" failures=$((failures + 1)) ;;
  esac
  printf '\n== %s\n%s\n' "$name" "$(shortened "$CHECK_SCRATCH/log")" >>"$report"
  summary+=("$(printf '%-13s%4d s  %s' "$name" $((SECONDS - start)) "$verdict")")
  echo "${summary[-1]}"
done

printf '%s\n' "" "== summary" "${summary[@]}" >>"$report"
say "" "Parts that failed${CHECK_HOST_RUNNER:+ on the $CHECK_HOST_RUNNER}: $failures of ${#summary[@]}, in $SECONDS s."
echo "The report is $(readlink -f "$report")"
((failures == 0))
