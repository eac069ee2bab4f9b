"""The command line of ratios.py, and the rows that it selects."""

import argparse
import fnmatch
import math
import shutil
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import workloads
from contenders import BENCH, PEER_PACKAGES
from data_sets import CACHE, DATA_SETS
from modes import DEVICES, EVERY_MODE
from workloads import Row

STAND_IN = "stand_in_"  # before the name of a row whose data is made up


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
    names = " ".join(workloads.rows("", "", "", on_gpu=True))
    add = parser.add_argument
    add("--workloads", nargs="+", default=["*"], metavar="PATTERN", help=f"of: {names}")
    add("--peers", nargs="*", choices=PEER_PACKAGES, default=list(PEER_PACKAGES), help="none times Hayate alone")
    add("--modes", nargs="+", default=["*"], metavar="PATTERN", help=f"the peers', of: {' '.join(EVERY_MODE)}")
    add("--device", choices=DEVICES, default="cpu", help="of every contender; Keras is timed on the CPU only")
    add("--tf32", action="store_true", help="let every contender on a GPU use TF32")
    add("--rounds", type=int, default=3, help="runs behind each median, at least 3")
    add("--steps", type=_count, help="of each run, in place of the workload's own")
    add("--time-limit", type=_count, default=math.inf, metavar="SECONDS", help="start no run after this long")
    for name, data_set in DATA_SETS.items():
        add(data_set.flag, dest=name, type=Path, metavar="DIR", help=f"{data_set.title}, else {data_set.usual_folder}")
    add("--stand-in", type=_count, metavar="IMAGES", help="make up each data set whose folder is not given")
    add("--envs", type=Path, default=CACHE / "peers", help="where each peer's virtual environment is, or is made")
    add("--python", type=_program, help="one that has the peers already, so that nothing is installed")
    add("--bin", type=Path, default=BENCH.parent / "build/release/bin", help="the folder of Hayate's programs")
    add("--trainers-only", action="store_true", help="do not time hand-written loops against fit()")
    add("--json", type=Path, metavar="FILE", help="write the times there, even if interrupted, instead of tables")
    return parser


def _on_device(row: Row, arguments: argparse.Namespace) -> Row:
    steps = arguments.steps or (row.workload.steps if arguments.device == "cpu" else workloads.gpu_steps(row.workload))
    workload = replace(row.workload, steps=steps, device=arguments.device, tf32=arguments.tf32)
    return replace(row, workload=workload, compare_loops=row.compare_loops and not arguments.trainers_only)


def _matching(parser: argparse.ArgumentParser, flag: str, patterns: list[str], names: Collection[str]) -> list[str]:
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"{flag}: nothing matches {pattern}")
    return [name for pattern in patterns for name in fnmatch.filter(names, pattern)]


def _folder_of(name: str, arguments: argparse.Namespace, stand_ins: Path) -> Path:
    unless_given = stand_ins / name if arguments.stand_in else DATA_SETS[name].usual_folder
    return Path(getattr(arguments, name) or unless_given).resolve()


def parse_arguments(stand_ins: Path) -> tuple[argparse.Namespace, dict[str, Row]]:
    """Writes the stand-ins that the rows need into that folder."""
    parser = _make_parser()
    arguments = parser.parse_args()
    if arguments.rounds < 3:
        parser.error("--rounds: a median needs at least 3")
    arguments.modes = _matching(parser, "--modes", arguments.modes, EVERY_MODE)

    folders = {name: str(_folder_of(name, arguments, stand_ins)) for name in DATA_SETS}
    every_row = workloads.rows(**folders, on_gpu=arguments.device != "cpu")
    chosen = _matching(parser, "--workloads", arguments.workloads, every_row)
    rows = {name: _on_device(every_row[name], arguments) for name in chosen}

    for name, data_set in DATA_SETS.items():
        folder = Path(folders[name])
        users = [title for title, row in rows.items() if row.workload.data == folders[name]]
        if users and arguments.stand_in and not getattr(arguments, name):
            folder.mkdir()
            data_set.write_stand_in(folder, arguments.stand_in)
            rows = {STAND_IN * (title in users) + title: row for title, row in rows.items()}
        elif users and not (folder / data_set.file).exists():
            parser.error(
                f"{users[0]} needs {folder / data_set.file}; {data_set.source}, "
                f"or give {data_set.flag}, or choose other --workloads"
            )
    return arguments, rows
