"""What the peers share: their clock and their protocol."""

import ctypes
import itertools
import json
import math
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from peers.data import Rows, shuffled_rows
from workloads import Workload

# Trains one step on each row of sample numbers, waits for the last, and returns its loss.
Train = Callable[[Rows], float]
# Makes that many calls, reading each result before the next, and returns the mean of the last.
Infer = Callable[[int], float]
Request = TypeVar("Request")

WARM_UP_CALLS = 10


def steps_per_call(workload: Workload) -> int:
    """For the modes that run several steps without returning to Python."""
    return math.gcd(workload.steps, 10 if workload.is_convolutional else 50)


def in_turn(requests: Sequence[Request], calls: int) -> Iterator[Request]:
    return itertools.islice(itertools.cycle(requests), calls)


def keep_freed_memory() -> None:
    """Stops glibc from unmapping large blocks, which would fault their pages in again on every step."""
    m_trim_threshold, m_mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(m_trim_threshold, -1)
    libc.mallopt(m_mmap_max, 0)


def _peak_memory_mb() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def _timed(workload: Workload, outcome: str, run: Callable[[], float]) -> dict[str, float]:
    start = time.perf_counter()
    value = run()
    step_ms = (time.perf_counter() - start) * 1e3 / workload.steps
    return {"step_ms": step_ms, outcome: value, "peak_memory_mb": _peak_memory_mb()}


def _time_training(workload: Workload, train: Train, sample_count: int) -> dict[str, float]:
    warm_up = steps_per_call(workload)
    rows = shuffled_rows(workload, warm_up + workload.steps, sample_count)
    train(rows[:warm_up])  # compiling is free
    return _timed(workload, "loss", lambda: train(rows[warm_up:]))


def _time_inference(workload: Workload, infer: Infer) -> dict[str, float]:
    infer(WARM_UP_CALLS)
    return _timed(workload, "mean_output", lambda: infer(workload.steps))


def serve(
    version: str,
    prepare_training: Callable[[Workload, str], tuple[Train, int]],
    prepare_inference: Callable[[Workload, str], Infer],
    *,
    has_gpu: bool = False,
) -> None:
    """Times each request on a fresh model, made for its workload and mode. Training comes with its count of samples."""
    keep_freed_memory()
    # Libraries and their compilers print too, so the answers get standard output to themselves.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    print(json.dumps({"version": version, "has_gpu": has_gpu}), file=answers, flush=True)
    for line in sys.stdin:
        mode, description = line.split(maxsplit=1)
        workload = Workload.from_json(description)
        if workload.inference:
            answer = _time_inference(workload, prepare_inference(workload, mode))
        else:
            answer = _time_training(workload, *prepare_training(workload, mode))
        print(json.dumps(answer), file=answers, flush=True)
