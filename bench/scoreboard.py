"""The times of one row of the comparison, and the tables made of them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

from contenders import PEER_TITLES, Result
from workloads import Row, Target

HAYATE = "hayate"
TORCH = "torch"
FAILED = "failed"


class Times:
    """Milliseconds per step, by contender and mode, and peaks of memory."""

    def __init__(self) -> None:
        self._runs: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
        self.peaks: defaultdict[str, list[tuple[float, str]]] = defaultdict(list)  # each run's megabytes and mode
        self.failed: set[tuple[str, str]] = set()
        self.tried_every_mode = False

    def add(self, contender: str, mode: str, result: Result) -> None:
        self._runs[contender].setdefault(mode, []).append(result.step_ms)
        self.peaks[contender].append((result.peak_memory_mb, mode))

    def fail(self, contender: str, mode: str) -> None:
        self._runs[contender].pop(mode, None)
        self.failed.add((contender, mode))

    def runs(self, contender: str, mode: str) -> list[float]:
        return self._runs[contender].get(mode, [])

    def medians(self, contender: str) -> dict[str, float]:
        """Of the modes that have not failed, fastest first."""
        medians = {mode: statistics.median(runs) for mode, runs in self._runs[contender].items()}
        return dict(sorted(medians.items(), key=lambda item: item[1]))

    def paired_ratio(self, contender: str, mode: str, other_mode: str) -> float | None:
        """The median of each round's ratio, which a machine that changes pace between rounds does not skew."""
        runs = self._runs[contender]
        ratios = [one / other for one, other in zip(runs.get(mode, []), runs.get(other_mode, []), strict=False)]
        return statistics.median(ratios) if ratios else None

    def fastest(self, contenders: Iterable[str]) -> float | None:
        return min((step_ms for contender in contenders for step_ms in self.medians(contender).values()), default=None)


def _milliseconds(step_ms: float | None) -> str:
    if step_ms is None:
        return FAILED
    return f"{step_ms:.0f}" if step_ms >= 99.95 else f"{step_ms:#.3g}"


def _ratio(slower: float | None, faster: float | None) -> str:
    return "" if slower is None or faster is None else f"{slower / faster:.2f}x"


def _peer_cell(times: Times, peer: str, row: Row) -> str:
    def notes(mode: str) -> list[str]:
        return (
            [mode] + ["deterministic"] * row.workload.deterministic + ["one run"] * (len(times.runs(peer, mode)) == 1)
        )

    best = [f"{_milliseconds(step_ms)} ({', '.join(notes(mode))})" for mode, step_ms in times.medians(peer).items()][:1]
    return ", ".join(best + [f"{mode} {FAILED}" for contender, mode in sorted(times.failed) if contender == peer])


def _target_cell(target: Target | None, times: Times, ours: float | None) -> str:
    if target is None:
        return ""
    if not target.against_torch:
        return f"{target.ratio:g}x"
    reached = _ratio(times.fastest([TORCH]), ours)
    return f"{target.ratio:g}x of PyTorch" + (f" (is {reached})" if reached else "")


def _markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def ratio_table(
    results: dict[str, Times], rows: dict[str, Row], headline_modes: dict[str, str], peer_titles: dict[str, str]
) -> str:
    """Each peer's best mode, and the fastest peer's time over ours."""
    has_targets = any(rows[name].target for name in results)

    def cells(name: str, times: Times) -> list[str]:
        ours = times.medians(HAYATE).get(headline_modes[name])
        peers = [_peer_cell(times, peer, rows[name]) for peer in peer_titles]
        ratio = _ratio(times.fastest(peer_titles), ours) + ("" if times.tried_every_mode else " (modes left untried)")
        return [name, _milliseconds(ours), *peers, ratio] + [_target_cell(rows[name].target, times, ours)] * has_targets

    header = ["Workload", "Hayate", *peer_titles.values(), "Ratio"] + ["Target"] * has_targets
    return _markdown(header, (cells(name, times) for name, times in results.items()))


def records(
    results: dict[str, Times],
    headline_modes: dict[str, str],
    device: str,
    versions: dict[str, str],
    obstacles: dict[str, str],
) -> list[dict[str, object]]:
    """Each contender's runs in its best mode, or why it has none, as hayate_compare reads them."""

    def record(workload: str, contender: str, name: str) -> dict[str, object]:
        times = results[workload]
        mode = headline_modes[workload] if contender == HAYATE else next(iter(times.medians(contender)), "")
        runs = times.runs(contender, mode)
        has_failed = any(failed == contender for failed, _ in times.failed)
        error = "" if runs else obstacles.get(contender, FAILED if has_failed else "not run")
        return {"workload": workload, "device": device, "name": name, "mode": mode, "step_ms": runs, "error": error}

    names = {HAYATE: "Hayate"} | {peer: PEER_TITLES[peer] for peer in obstacles} | versions
    names |= {peer: PEER_TITLES[peer] for peer, version in versions.items() if version == peer}  # It never started.
    return [record(workload, contender, name) for workload in results for contender, name in names.items()]


def memory_table(results: dict[str, Times], rows: dict[str, Row]) -> str:
    """Our highest peak against PyTorch's lowest, which is that of a process that had run nothing else."""

    def cells(name: str, times: Times) -> list[str]:
        ours, _ = max(times.peaks[HAYATE], default=(None, ""))
        theirs, mode = min(times.peaks[TORCH], default=(None, ""))
        target = rows[name].target
        return [
            name,
            FAILED if ours is None else f"{ours:.0f}",
            "" if theirs is None else f"{theirs:.0f} ({mode})",
            _ratio(ours, theirs),
            f"at most {target.memory:g}x" if target and target.memory else "",
        ]

    header = ["Workload", "Hayate's peak, MB", "PyTorch's peak, MB", "Ours over PyTorch's", "Target"]
    return _markdown(header, (cells(name, times) for name, times in results.items()))


def loop_table(results: dict[str, Times]) -> str:
    def cells(name: str, times: Times) -> list[str]:
        fit, own_loop = map(times.medians(HAYATE).get, ("fit", "own_loop"))
        ratio = times.paired_ratio(HAYATE, "own_loop", "fit")
        return [name, _milliseconds(fit), _milliseconds(own_loop), _ratio(ratio, 1)]

    header = ["Workload", "`fit`", "Own module and loop", "Own over `fit`, by round"]
    return _markdown(header, (cells(name, times) for name, times in results.items()))
