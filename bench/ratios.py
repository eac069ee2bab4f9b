#!/usr/bin/env python3
"""Times Hayate against PyTorch, JAX and Keras in turns, and prints the medians as Markdown."""

import argparse
import fnmatch
import itertools
import math
import os
import platform
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import workloads
from contenders import BENCH, PEER_MODES, Hayate, Peer, RunError, install_peer
from scoreboard import HAYATE, Times, loop_table, ratio_table
from workloads import RANDOM, Row

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hayate"
# A mode whose first run takes this many times as long as the fastest of any peer is not repeated. JAX's small steps
# vary up to twofold between runs.
FAR_BEHIND = 2

Entrant = tuple[str, str]  # a peer and one of its modes


def parse_arguments() -> tuple[argparse.Namespace, dict[str, Row]]:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    modes = list(itertools.chain(*PEER_MODES.values()))
    add = parser.add_argument
    add("--workloads", nargs="+", default=["*"], metavar="PATTERN", help=f"of: {' '.join(workloads.rows('', ''))}")
    add("--peers", nargs="*", choices=PEER_MODES, default=list(PEER_MODES), help="none times Hayate alone")
    add("--modes", nargs="+", choices=modes, default=modes, help="the peers' modes to try")
    add("--rounds", type=int, default=3, help="runs behind each median, at least 3")
    add("--data", type=Path, default=CACHE / "mnist", help="the folder of MNIST's four .gz files")
    add("--fashion-data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"), help="and of Fashion-MNIST's")
    add("--envs", type=Path, default=CACHE / "peers", help="where each peer's virtual environment is, or is made")
    add("--bin", type=Path, default=BENCH.parent / "build/release/bin", help="the folder of Hayate's programs")
    arguments = parser.parse_args()

    if arguments.rounds < 3:
        parser.error("--rounds: a median needs at least 3")
    every_row = workloads.rows(str(arguments.data.resolve()), str(arguments.fashion_data.resolve()))
    rows: dict[str, Row] = {}
    for pattern in arguments.workloads:
        names = fnmatch.filter(every_row, pattern)
        if not names:
            parser.error(f"--workloads: nothing matches {pattern}")
        rows |= {name: every_row[name] for name in names}
    for name, row in rows.items():
        images = Path(row.workload.data, "train-images-idx3-ubyte.gz")
        if row.workload.data != RANDOM and not images.exists():
            parser.error(
                f"{name} needs {images}; `./run mnist_mlp` downloads MNIST, "
                "or give --data or --fashion-data, or choose other --workloads"
            )
    return arguments, rows


def our_modes(row: Row) -> list[str]:
    """The one that is compared with the peers comes first."""
    modes = ["trainer"] if row.trainer else ["fit"]
    return list(dict.fromkeys(modes + ["fit", "own_loop"] * row.compare_loops))


def record(times: Times, contender: str, mode: str, run: Callable[[], float]) -> None:
    if (contender, mode) in times.failed:
        return
    try:
        step_ms = run()
    except RunError as error:
        times.fail(contender, mode)
        print(f"  {contender} {mode} failed: {error}", file=sys.stderr)
    else:
        times.add(contender, mode, step_ms)
        print(f"  {contender} {mode}: {step_ms:.4f} ms", file=sys.stderr)


def contending(times: Times, entrants: list[Entrant]) -> list[Entrant]:
    """Those that are worth repeating, given their first round."""
    limit = FAR_BEHIND * (times.fastest(peer for peer, _ in entrants) or math.inf)
    return [(peer, mode) for peer, mode in entrants if times.medians(peer).get(mode, math.inf) <= limit]


def shortlist(times: Times, entrants: list[Entrant]) -> list[Entrant]:
    """Those that are worth trying on the same network with other data, which a peer's dense arithmetic does not see."""
    near = contending(times, entrants)
    return [
        (peer, mode) for peer, mode in entrants if (peer, mode) in near or mode == next(iter(times.medians(peer)), mode)
    ]


def compete(
    rows: dict[str, Row], hayate: Hayate, peers: dict[str, Peer], modes: list[str], rounds: int
) -> dict[str, Times]:
    results = {name: Times() for name in rows}
    everyone = [(peer, mode) for peer in peers for mode in PEER_MODES[peer] if mode in modes]
    shortlists: dict[str, list[Entrant]] = {}  # by network and recipe
    repeated: dict[str, list[Entrant]] = {}  # by row
    for number in range(1, rounds + 1):
        for name, row in rows.items():
            print(f"Round {number} of {rounds}: {name}", file=sys.stderr)
            times = results[name]
            for mode in our_modes(row):
                record(times, HAYATE, mode, partial(hayate.time, row, mode))
            recipe = repr(replace(row.workload, data=""))
            entrants = repeated.get(name, shortlists.get(recipe, everyone))
            for peer, mode in entrants:
                record(times, peer, mode, partial(peers[peer].time, row.workload, mode))
            shortlists.setdefault(recipe, shortlist(times, entrants))
            repeated.setdefault(name, contending(times, entrants))
        # A peer's speed varies from one process to the next, so each round gets its own.
        for process in peers.values():
            process.stop()
    return results


def cpu_name() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def main() -> int:
    arguments, rows = parse_arguments()
    hayate = Hayate(arguments.bin)
    peers = {}
    for name in arguments.peers:
        if set(PEER_MODES[name]) & set(arguments.modes):
            environment = arguments.envs.resolve() / name
            install_peer(name, environment)
            peers[name] = Peer(name, environment)

    results = compete(rows, hayate, peers, arguments.modes, arguments.rounds)

    print(f"{cpu_name()}, {len(os.sched_getaffinity(0))} cores; Hayate's kernels: {hayate.instruction_set}.")
    print(f"Milliseconds per step, medians of {arguments.rounds}. The ratio is the fastest peer's time over ours.\n")
    headline_modes = {name: our_modes(row)[0] for name, row in rows.items()}
    print(ratio_table(results, headline_modes, {name: peer.version for name, peer in peers.items()}))
    if compared := {name: results[name] for name, row in rows.items() if row.compare_loops}:
        print("\n" + loop_table(compared))
    return 1 if any(times.failed for times in results.values()) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RunError as error:
        sys.exit(f"ratios.py: {error}")
