"""Running Hayate and the peers. Each gives a Result, or raises RunError."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workloads import Row, Workload

BENCH = Path(__file__).resolve().parent
PEER_PACKAGES = {"torch": ["torch", "numpy"], "jax": ["jax", "optax"], "keras": ["keras", "tensorflow"]}
PEER_TITLES = {"torch": "PyTorch", "jax": "JAX", "keras": "Keras"}
PEER_VARIABLES = {
    "cpu": {"CUDA_VISIBLE_DEVICES": "", "TF_CPP_MIN_LOG_LEVEL": "3"},
    "cuda": {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"},  # or JAX would take most of the memory that all of them share
}


class RunError(Exception):
    """A contender crashed or diverged."""


@dataclass(frozen=True)
class Result:
    step_ms: float
    peak_memory_mb: float  # resident, over the life of its process so far


def _output_of(command: Sequence[str | Path], given: str = "") -> str:
    try:
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise RunError(str(error)) from error


def _result(report: dict[str, Any]) -> Result:
    outcome = "loss" if "loss" in report else "mean_output"
    if report[outcome] is None or not math.isfinite(report[outcome]):
        raise RunError(f"the {outcome} is not finite")
    return Result(report["step_ms"], report["peak_memory_mb"])


class Hayate:
    """Modes: trainer (the row's example program), fit, own_loop, inference. Every run is a new process."""

    def __init__(self, programs: Path) -> None:
        self._programs = programs

    def describe(self, device: str) -> tuple[str, str]:
        """Its instruction set and, of a GPU, its name."""
        description = json.loads(_output_of([self._programs / "hayate_workload", "--describe", device]))
        return description["instruction_set"], description["name"]

    def time(self, row: Row, mode: str) -> Result:
        if mode == "trainer":
            return self._time_trainer(row)
        flags = ["--own-loop"] if mode == "own_loop" else []
        output = _output_of([self._programs / "hayate_workload", *flags], row.workload.to_json())
        return _result(json.loads(output))

    def _time_trainer(self, row: Row) -> Result:
        program, *arguments = row.trainer
        arguments += ["--device", row.workload.device, "--data", row.workload.data, "--steps", str(row.workload.steps)]
        arguments += ["--tf32"] * row.workload.tf32
        with tempfile.NamedTemporaryFile(suffix=".json") as report:
            _output_of([self._programs / program, *arguments, "--json", report.name])
            return _result(json.loads(Path(report.name).read_text()))


def install_peer(name: str, device: str, environment: Path) -> Path:
    """Brings the virtual environment to the pinned versions, creating it if need be. Returns its Python."""
    if not (environment / "bin/pip").exists():
        _output_of([sys.executable, "-m", "venv", environment])
    requirements = BENCH / "peers/requirements" / (f"{name}.txt" if device == "cpu" else f"{name}-{device}.txt")
    print(f"Checking {environment}", file=sys.stderr)
    _output_of([environment / "bin/pip", "install", "--disable-pip-version-check", "--requirement", requirements])
    return environment / "bin/python"


class Peer:
    """A peer's process, which serves many runs. It starts at the first, and again after stop() or a crash."""

    def __init__(self, name: str, python: Path, device: str) -> None:
        self.version = name
        self._name, self._python, self._device = name, python, device
        self._has_gpu = False
        self._process: subprocess.Popen[str] | None = None

    def obstacle(self) -> str | None:
        """Why it cannot take part, if so."""
        list_missing = "import importlib.util as u, sys; print(*(p for p in sys.argv[1:] if not u.find_spec(p)))"
        if missing := _output_of([self._python, "-c", list_missing, *PEER_PACKAGES[self._name]]).split():
            return f"not installed (no {', '.join(missing)})"
        if self._device == "cpu":
            return None
        try:
            self._started()
        except (OSError, EOFError) as error:
            return f"does not start ({error})"
        return None if self._has_gpu else "installed, but it cannot use a GPU"

    def time(self, workload: Workload, mode: str) -> Result:
        try:
            process = self._started()
            print(mode, workload.to_json(), file=process.stdin, flush=True)
            return _result(_next_answer(process))
        except (OSError, EOFError) as error:
            self.stop()
            raise RunError(str(error)) from error

    def _started(self) -> subprocess.Popen[str]:
        if self._process is None:
            command = [str(self._python), "-m", f"peers.{self._name}_peer"]
            variables = os.environ | PEER_VARIABLES[self._device]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=BENCH, env=variables)
            greeting = _next_answer(self._process)
            self.version, self._has_gpu = greeting["version"], greeting["has_gpu"]
        return self._process

    def stop(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None


def _next_answer(process: subprocess.Popen[str]) -> dict[str, Any]:
    assert process.stdout is not None
    line = process.stdout.readline()
    if not line:
        raise EOFError(f"the peer ended with status {process.wait()}")
    return dict(json.loads(line))
