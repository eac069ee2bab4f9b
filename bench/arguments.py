"""The command line of ratios.py, and the rows that it selects."""

import argparse
import fnmatch
import math
import os
import shutil
from dataclasses import replace
from pathlib import Path

import workloads
from contenders import BENCH, PEER_MODES, PEER_PACKAGES
from workloads import GPU_STEPS, RANDOM, Row

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hayate"


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, got {text}")
    return int(text)


def _program(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise argparse.ArgumentTypeError(f"there is no program {name}")
    return Path(found).absolute()  # Resolving a link would lead out of its virtual environment.


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Times Hayate against PyTorch, JAX and Keras in turns, and prints the medians as Markdown.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    modes = list(dict.fromkeys(mode for peers in PEER_MODES.values() for modes in peers.values() for mode in modes))
    add = parser.add_argument
    add("--workloads", nargs="+", default=["*"], metavar="PATTERN", help=f"of: {' '.join(workloads.rows('', ''))}")
    add("--peers", nargs="*", choices=PEER_PACKAGES, default=list(PEER_PACKAGES), help="none times Hayate alone")
    add("--modes", nargs="+", choices=modes, default=modes, help="the peers' modes to try")
    add("--device", choices=PEER_MODES, default="cpu", help="of every contender; Keras is timed on the CPU only")
    add("--tf32", action="store_true", help="let every contender on a GPU use TF32")
    add("--rounds", type=int, default=3, help="runs behind each median, at least 3")
    add("--steps", type=_count, help=f"of each run, in place of the workload's own, or {GPU_STEPS} on a GPU")
    add("--time-limit", type=_count, default=math.inf, metavar="SECONDS", help="start no workload after this long")
    add("--data", type=Path, default=CACHE / "mnist", help="the folder of MNIST's four .gz files")
    add("--fashion-data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"), help="and of Fashion-MNIST's")
    add("--stand-in", type=_count, metavar="IMAGES", help="run only MNIST's workloads, as stand_in_*, on made-up data")
    add("--envs", type=Path, default=CACHE / "peers", help="where each peer's virtual environment is, or is made")
    add("--python", type=_program, help="one that has the peers already, so that nothing is installed")
    add("--bin", type=Path, default=BENCH.parent / "build/release/bin", help="the folder of Hayate's programs")
    return parser


def _on_device(row: Row, arguments: argparse.Namespace) -> Row:
    steps = arguments.steps or (row.workload.steps if arguments.device == "cpu" else GPU_STEPS)
    return replace(row, workload=replace(row.workload, steps=steps, device=arguments.device, tf32=arguments.tf32))


def parse_arguments(stand_in_folder: Path) -> tuple[argparse.Namespace, dict[str, Row]]:
    parser = _make_parser()
    arguments = parser.parse_args()
    if arguments.rounds < 3:
        parser.error("--rounds: a median needs at least 3")

    if arguments.stand_in:
        experiments = workloads.experiments(str(stand_in_folder), compare_loops=False)
        every_row = {f"stand_in_{name}": row for name, row in experiments.items()}
    else:
        every_row = workloads.rows(str(arguments.data.resolve()), str(arguments.fashion_data.resolve()))
    rows: dict[str, Row] = {}
    for pattern in arguments.workloads:
        names = fnmatch.filter(every_row, pattern)
        if not names:
            parser.error(f"--workloads: nothing matches {pattern}")
        rows |= {name: _on_device(every_row[name], arguments) for name in names}
    for name, row in rows.items():
        images = Path(row.workload.data, "train-images-idx3-ubyte.gz")
        if not (arguments.stand_in or row.workload.data == RANDOM or images.exists()):
            parser.error(
                f"{name} needs {images}; `./run mnist_mlp` downloads MNIST, "
                "or give --data or --fashion-data, or choose other --workloads"
            )
    return arguments, rows
