"""Running Hayate and the peers. Each gives milliseconds per step, or raises RunError."""

import json
import math
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from workloads import Row, Workload

BENCH = Path(__file__).resolve().parent
PEER_MODES = {"torch": ["eager", "compile"], "jax": ["jit", "scan"], "keras": ["fit", "batched", "xla"]}


class RunError(Exception):
    """A contender crashed or diverged."""


def _output_of(command: Sequence[str | Path], given: str = "") -> str:
    try:
        return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise RunError(str(error)) from error


def _step_ms(report: dict[str, Any]) -> float:
    if report["loss"] is None or not math.isfinite(report["loss"]):
        raise RunError("the loss is not finite")
    return float(report["step_ms"])


class Hayate:
    """Modes: trainer (the row's example program), fit, own_loop. Every run is a new process."""

    def __init__(self, programs: Path) -> None:
        self._programs = programs
        self.instruction_set = _output_of([programs / "hayate_workload", "--instruction-set"]).strip()

    def time(self, row: Row, mode: str) -> float:
        if mode == "trainer":
            return self._time_trainer(row)
        flags = ["--own-loop"] if mode == "own_loop" else []
        output = _output_of([self._programs / "hayate_workload", *flags], json.dumps(asdict(row.workload)))
        return _step_ms(json.loads(output))

    def _time_trainer(self, row: Row) -> float:
        program, *arguments = row.trainer
        arguments += ["--device", "cpu", "--data", row.workload.data, "--steps", str(row.workload.steps)]
        with tempfile.NamedTemporaryFile(suffix=".json") as report:
            _output_of([self._programs / program, *arguments, "--json", report.name])
            return _step_ms(json.loads(Path(report.name).read_text()))


def install_peer(name: str, environment: Path) -> None:
    """Brings the virtual environment to the pinned versions, creating it if need be."""
    if not (environment / "bin/pip").exists():
        venv.create(environment, with_pip=True)
    requirements = BENCH / f"peers/requirements/{name}.txt"
    print(f"Checking {environment}", file=sys.stderr)
    _output_of([environment / "bin/pip", "install", "--disable-pip-version-check", "--requirement", requirements])


class Peer:
    """A peer's process, which serves many runs. It starts at the first, and again after stop() or a crash."""

    def __init__(self, name: str, environment: Path) -> None:
        self.version = name
        self._command = [str(environment / "bin/python"), "-m", f"peers.{name}_peer"]
        self._process: subprocess.Popen[str] | None = None

    def time(self, workload: Workload, mode: str) -> float:
        try:
            if self._process is None:
                quiet_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": "", "TF_CPP_MIN_LOG_LEVEL": "3"}
                pipe = subprocess.PIPE
                self._process = subprocess.Popen(
                    self._command, stdin=pipe, stdout=pipe, text=True, cwd=BENCH, env=quiet_cpu
                )
                self.version = _next_answer(self._process)["version"]
            print(json.dumps({"mode": mode, "workload": asdict(workload)}), file=self._process.stdin, flush=True)
            return _step_ms(_next_answer(self._process))
        except (OSError, EOFError) as error:
            self.stop()
            raise RunError(str(error)) from error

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
