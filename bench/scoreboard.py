"""The times of one row of the comparison, and the tables made of them."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

HAYATE = "hayate"
FAILED = "failed"


class Times:
    """Milliseconds per step, by contender and mode."""

    def __init__(self) -> None:
        self._runs: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
        self.failed: set[tuple[str, str]] = set()

    def add(self, contender: str, mode: str, step_ms: float) -> None:
        self._runs[contender].setdefault(mode, []).append(step_ms)

    def fail(self, contender: str, mode: str) -> None:
        self._runs[contender].pop(mode, None)
        self.failed.add((contender, mode))

    def runs(self, contender: str, mode: str) -> int:
        return len(self._runs[contender][mode])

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
    return FAILED if step_ms is None else f"{step_ms:#.3g}"


def _ratio(slower: float | None, faster: float | None) -> str:
    return "" if slower is None or faster is None else f"{slower / faster:.2f}x"


def _peer_cell(times: Times, peer: str) -> str:
    best = [
        f"{_milliseconds(step_ms)} ({mode}{', one run' if times.runs(peer, mode) == 1 else ''})"
        for mode, step_ms in times.medians(peer).items()
    ][:1]
    return ", ".join(best + [f"{mode} {FAILED}" for contender, mode in sorted(times.failed) if contender == peer])


def _markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def ratio_table(results: dict[str, Times], headline_modes: dict[str, str], peer_titles: dict[str, str]) -> str:
    """Each peer's best mode, and the fastest peer's time over ours."""

    def cells(name: str, times: Times) -> list[str]:
        ours = times.medians(HAYATE).get(headline_modes[name])
        fastest = times.fastest(peer_titles)
        return [name, _milliseconds(ours), *(_peer_cell(times, peer) for peer in peer_titles), _ratio(fastest, ours)]

    header = ["Workload", "Hayate", *peer_titles.values(), "Ratio"]
    return _markdown(header, (cells(name, times) for name, times in results.items()))


def loop_table(results: dict[str, Times]) -> str:
    def cells(name: str, times: Times) -> list[str]:
        fit, own_loop = map(times.medians(HAYATE).get, ("fit", "own_loop"))
        ratio = times.paired_ratio(HAYATE, "own_loop", "fit")
        return [name, _milliseconds(fit), _milliseconds(own_loop), _ratio(ratio, 1)]

    header = ["Workload", "`fit`", "Own module and loop", "Own over `fit`, by round"]
    return _markdown(header, (cells(name, times) for name, times in results.items()))
