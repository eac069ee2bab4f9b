"""What the peers share: their data, their clock and their protocol."""

import ctypes
import functools
import gzip
import json
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workloads import RANDOM, RANDOM_SAMPLES, Workload

Samples = tuple[NDArray[np.float32], NDArray[np.int64]]  # inputs [samples, features] and labels
Rows = NDArray[np.int32]
# Trains one step on each row of sample numbers, waits for the last, and returns its loss.
Train = Callable[[Rows], float]


def samples(workload: Workload) -> Samples:
    """Preprocessed before the clock starts."""
    return _load(workload.data, workload.widths[0], workload.widths[-1])


@functools.cache
def _load(data: str, features: int, classes: int) -> Samples:
    if data == RANDOM:
        random = np.random.default_rng(0)
        inputs = random.standard_normal((RANDOM_SAMPLES, features), np.float32)
        return inputs, random.integers(classes, size=RANDOM_SAMPLES)

    def read(name: str, header_bytes: int) -> NDArray[np.uint8]:
        return np.frombuffer(gzip.decompress(Path(data, name).read_bytes()), np.uint8, offset=header_bytes)

    pixels = read("train-images-idx3-ubyte.gz", 16).reshape(-1, features)
    return pixels.astype(np.float32) / np.float32(255), read("train-labels-idx1-ubyte.gz", 8).astype(np.int64)


def steps_per_call(workload: Workload) -> int:
    """For the modes that run several steps without returning to Python."""
    return math.gcd(workload.steps, 50)


def _shuffled_rows(workload: Workload, steps: int) -> Rows:
    count = len(samples(workload)[1])
    needed = steps * workload.batch
    random = np.random.default_rng(0)
    epochs = [random.permutation(count) for _ in range(math.ceil(needed / count))]
    return np.concatenate(epochs)[:needed].reshape(steps, workload.batch).astype(np.int32)


def _keep_freed_memory() -> None:
    """Stops glibc from unmapping large blocks, which would fault their pages in again on every step."""
    m_trim_threshold, m_mmap_max = -1, -4
    libc = ctypes.CDLL(None)
    libc.mallopt(m_trim_threshold, -1)
    libc.mallopt(m_mmap_max, 0)


def serve(version: str, prepare: Callable[[Workload, str], Train], *, has_gpu: bool = False) -> None:
    """Times each request on the fresh model that `prepare` makes for a workload and a mode."""
    _keep_freed_memory()
    # Libraries and their compilers print too, so the answers get standard output to themselves.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    print(json.dumps({"version": version, "has_gpu": has_gpu}), file=answers, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        workload = Workload(**request["workload"])
        train = prepare(workload, request["mode"])
        warm_up = steps_per_call(workload)
        rows = _shuffled_rows(workload, warm_up + workload.steps)
        train(rows[:warm_up])  # compiling is free
        start = time.perf_counter()
        loss = train(rows[warm_up:])
        step_ms = (time.perf_counter() - start) * 1e3 / workload.steps
        print(json.dumps({"step_ms": step_ms, "loss": loss}), file=answers, flush=True)
