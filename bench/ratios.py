#!/usr/bin/env python3
"""Times Hayate against PyTorch, JAX and Keras in turns, and prints the medians as Markdown."""

import argparse
import json
import math
import os
import platform
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from arguments import STAND_IN, parse_arguments
from contenders import Hayate, Peer, Result, RunError, install_peer
from modes import modes_of
from scoreboard import HAYATE, TORCH, Times, loop_table, memory_table, ratio_table, records
from workloads import Row

# A mode whose first run takes this many times as long as the fastest of any peer is not repeated. JAX's small steps
# vary up to twofold between runs.
FAR_BEHIND = 2
INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM)

Entrant = tuple[str, str]  # a peer and one of its modes


def our_modes(row: Row) -> list[str]:
    """The one that is compared with the peers comes first."""
    headline = "trainer" if row.trainer else "inference" if row.workload.inference else "fit"
    return list(dict.fromkeys([headline] + ["fit", "own_loop"] * row.compare_loops))


def entrants_of(row: Row, peers: Iterable[str], modes: list[str]) -> list[Entrant]:
    return [(peer, mode) for peer in peers for mode in modes_of(peer, row.workload) if mode in modes]


def record(times: Times, contender: str, mode: str, run: Callable[[], Result]) -> None:
    if (contender, mode) in times.failed:
        return
    try:
        result = run()
    except RunError as error:
        times.fail(contender, mode)
        print(f"  {contender} {mode} failed: {error}", file=sys.stderr)
    else:
        times.add(contender, mode, result)
        print(f"  {contender} {mode}: {result.step_ms:.4f} ms", file=sys.stderr)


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
    rows: dict[str, Row],
    peers: dict[str, Peer],
    arguments: argparse.Namespace,
    deadline: float,
    results: dict[str, Times],
) -> int:
    """Fills in `results`, and says how many rounds were whole. No row, and no peer's run, starts after the deadline."""
    hayate, modes, rounds = Hayate(arguments.bin), arguments.modes, int(arguments.rounds)
    shortlists: dict[str, list[Entrant]] = {}  # by network and recipe
    repeated: dict[str, list[Entrant]] = {}  # by row
    for number in range(1, rounds + 1):
        for name, row in rows.items():
            if time.monotonic() > deadline:
                return number - 1
            print(f"Round {number} of {rounds}: {name}", file=sys.stderr)
            times = results.setdefault(name, Times())
            for mode in our_modes(row):
                record(times, HAYATE, mode, partial(hayate.time, row, mode))
            recipe = repr(replace(row.workload, data=""))
            entrants = repeated.get(name, shortlists.get(recipe, entrants_of(row, peers, modes)))
            if number == 1 and row.compare_memory and TORCH in peers:
                peers[TORCH].stop()  # Its peak would be that of the rows before.
            for peer, mode in entrants:
                if time.monotonic() > deadline:
                    return number - 1
                record(times, peer, mode, partial(peers[peer].time, row.workload, mode))
            times.tried_every_mode = True
            shortlists.setdefault(recipe, shortlist(times, entrants))
            repeated.setdefault(name, contending(times, entrants))
        # A peer's speed varies from one process to the next, so each round gets its own.
        for process in peers.values():
            process.stop()
    return rounds


def cpu_name() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return model[1] if model else platform.machine()


def gather_peers(arguments: argparse.Namespace, rows: dict[str, Row]) -> tuple[dict[str, Peer], dict[str, str]]:
    """Those that can take part, and the obstacle of each of the others."""
    peers, obstacles = {}, {}
    for name in arguments.peers:
        if not any(entrants_of(row, [name], arguments.modes) for row in rows.values()):
            continue
        try:
            python = arguments.python or install_peer(name, arguments.device, arguments.envs.resolve() / name)
        except RunError as error:
            print(error, file=sys.stderr)
            obstacles[name] = "could not be installed"
            continue
        peer = Peer(name, python, arguments.device)
        if obstacle := peer.obstacle():
            obstacles[name] = obstacle
            peer.stop()
        else:
            peers[name] = peer
    return peers, obstacles


def print_conditions(arguments: argparse.Namespace, rows: dict[str, Row], obstacles: dict[str, str]) -> None:
    instruction_set, gpu_name = Hayate(arguments.bin).describe(arguments.device)
    gpu = f"{gpu_name} in {'TF32' if arguments.tf32 else 'float32'}, with " if gpu_name else ""
    print(f"{gpu}{cpu_name()}, {len(os.sched_getaffinity(0))} cores; Hayate's kernels: {instruction_set}.")
    if any(name.startswith(STAND_IN) for name in rows):
        print(f"The data of the {STAND_IN}* rows is made up: noise of the real images' shape, with random labels.")
    for name, obstacle in obstacles.items():
        print(f"Left out: {name}, {obstacle}.")


def main(scratch: Path) -> int:
    arguments, rows = parse_arguments(scratch)
    deadline = time.monotonic() + arguments.time_limit
    peers, obstacles = gather_peers(arguments, rows)
    results: dict[str, Times] = {}
    headline_modes = {name: our_modes(row)[0] for name, row in rows.items()}
    try:
        whole_rounds = compete(rows, peers, arguments, deadline, results)
    finally:
        if arguments.json:
            versions = {name: peer.version for name, peer in peers.items()}
            arguments.json.write_text(
                json.dumps(records(results, headline_modes, arguments.device, versions, obstacles))
            )
    if arguments.json:
        return 0

    print_conditions(arguments, rows, obstacles)
    if whole_rounds < arguments.rounds:
        print(f"The time limit allowed {whole_rounds} whole rounds, so some figures have fewer runs or are missing.")
    print(f"Milliseconds per step, medians of {arguments.rounds}. The ratio is the fastest peer's time over ours.\n")
    print(ratio_table(results, rows, headline_modes, {name: peer.version for name, peer in peers.items()}))
    if weighed := {name: times for name, times in results.items() if rows[name].compare_memory}:
        print("\n" + memory_table(weighed, rows))
    if compared := {name: times for name, times in results.items() if rows[name].compare_loops}:
        print("\n" + loop_table(compared))
    has_a_whole_row = any(times.tried_every_mode for times in results.values())
    return 0 if has_a_whole_row and not any(times.failed for times in results.values()) else 1


def interrupt_once(_number: int, _frame: object) -> None:
    """Ctrl-C comes from the terminal and again from hayate_compare, and the second must not stop the times' saving."""
    for number in INTERRUPTIONS:
        signal.signal(number, lambda _number, _frame: None)
    raise KeyboardInterrupt


if __name__ == "__main__":
    for interruption in INTERRUPTIONS:
        signal.signal(interruption, interrupt_once)
    try:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(main(Path(folder)))
    except KeyboardInterrupt:
        sys.exit(130)
    except RunError as error:
        sys.exit(f"ratios.py: {error}")
