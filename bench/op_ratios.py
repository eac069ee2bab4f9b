#!/usr/bin/env python3
"""Times each CPU row of the op table in Hayate and in PyTorch, in turns, and prints the best times as Markdown."""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
from pathlib import Path

from contenders import BENCH, install_peer
from data_sets import CACHE


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("filter", nargs="?", default="", help="a regular expression, of the names of the forward rows")
    add("--rounds", type=int, default=3, help="runs of each row, of which the fastest counts")
    add("--seconds", type=float, default=0.03, help="of each run")
    add("--envs", type=Path, default=CACHE / "peers", help="where PyTorch's virtual environment is, or is made")
    add("--bin", type=Path, default=BENCH.parent / "build/release/bin", help="the folder of Hayate's programs")
    return parser.parse_args()


def output_of(*command: str | Path, given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True, cwd=BENCH).stdout


def time_hayate(arguments: argparse.Namespace, cases: list[str]) -> dict[str, float]:
    names = "|".join(case.split("\t")[0].replace("/cpu/", "(_backward)?/cpu/") for case in cases)
    flags = [f"--benchmark_filter=^({names})/", f"--benchmark_min_time={arguments.seconds}", "--benchmark_format=json"]
    rows = json.loads(output_of(arguments.bin.resolve() / "hayate_bench", *flags))["benchmarks"]
    return {row["name"].removesuffix("/real_time"): row["real_time"] for row in rows}


def main() -> None:
    arguments = parse_arguments()
    python = install_peer("torch", "cpu", arguments.envs.resolve() / "torch")
    every_case = output_of(arguments.bin.resolve() / "list_op_cases", "--timed").splitlines()
    cases = [case for case in every_case if re.search(arguments.filter, case.split("\t")[0])]
    if not cases:
        sys.exit(f"op_ratios.py: no row matches {arguments.filter}")

    ours: dict[str, float] = {}
    theirs: dict[str, float] = {}
    for number in range(1, arguments.rounds + 1):
        print(f"Round {number} of {arguments.rounds}", file=sys.stderr)
        for best, times in (
            (ours, time_hayate(arguments, cases)),
            (
                theirs,
                json.loads(output_of(python, "-m", "peers.torch_ops", str(arguments.seconds), given="\n".join(cases))),
            ),
        ):
            best |= {name: min(time, best.get(name, math.inf)) for name, time in times.items()}

    ratios = {name: theirs[name] / ours[name] for name in ours if name in theirs}
    print("| Row | Hayate, us | PyTorch, us | Ratio |\n| --- | --- | --- | --- |")
    for name in sorted(ratios, key=lambda name: ratios[name]):
        print(f"| {name} | {ours[name]:.1f} | {theirs[name]:.1f} | {ratios[name]:.2f}x |")
    behind = sum(ratio < 1 for ratio in ratios.values())
    print(
        f"\nGeometric mean {statistics.geometric_mean(ratios.values()):.2f}x; {behind} of {len(ratios)} are under 1x."
    )


if __name__ == "__main__":
    main()
