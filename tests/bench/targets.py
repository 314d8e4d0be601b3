"""The speed targets, and how a run measures up to them."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .benchmarks import is_main, is_small
from .cases import Case
from .results import Row, geometric_mean

BEST_CPU_PEER = ("onednn", "onnxruntime", "pytorch")
BEST_GPU_PEER = ("pytorch", "cudnn")
MOST_BEHIND = 1.1  # on a large row, over the best peer's time
MOST_FLOORS = 6  # past which a layer is a cliff


def is_narrow(case: Case) -> bool:
    return case.dtype != "float32" and case.is_plain


def is_large_converting(case: Case) -> bool:
    return case.size == "large" and bool(case.converts_to)


def is_large_blocked(case: Case) -> bool:
    return case.size == "large" and bool(case.block)


@dataclass(frozen=True)
class Target:
    text: str
    ratio: Callable[[Row], float]
    at_least: float = -math.inf
    at_most: float = math.inf
    applies: Callable[[Case], bool] = is_main
    on_average: bool = False  # and not on each row
    average: Callable[[list[float]], float] = geometric_mean
    sets: tuple[str, ...] = ("unseen", "tuning", "workloads", "random")

    def evaluate(self, rows: list[Row]) -> dict[str, Any] | None:
        rows = [row for row in rows if row.case.layer_set in self.sets]
        ratios = {row.case.label: self.ratio(row) for row in rows if self.applies(row.case)}
        ratios = {label: ratio for label, ratio in ratios.items() if not math.isnan(ratio)}
        if not ratios:
            return None
        mean = self.average(list(ratios.values()))
        judged = {"the average": mean} if self.on_average else ratios
        misses = {k: v for k, v in judged.items() if not self.at_least <= v <= self.at_most}
        is_least = self.at_most == math.inf
        bound = f"at least {self.at_least:g}" if is_least else f"at most {self.at_most:g}"
        return {
            "target": f"{self.text}: {bound} {'on average' if self.on_average else 'on each row'}",
            "met": not misses,
            "rows": len(ratios),
            "average": mean,
            "worst": (min if is_least else max)(ratios.values()),
            "misses": {} if self.on_average else misses,
        }


def over_allowance(row: Row) -> float:
    half_peer = row.seconds(*BEST_CPU_PEER) / 2
    return row.seconds("clpool") / max(half_peer, 1.25 * row.seconds("floor"))


def over_peer_and_launch(row: Row) -> float:
    return row.seconds("clpool") / (row.seconds(*BEST_CPU_PEER) + row.seconds("empty"))


def python_speedup(row: Row) -> float:
    return row.python_speedup(*BEST_CPU_PEER)


def cost_of_host_pointers(name: str, function: str) -> Target:
    return Target(
        f"Small layers, microseconds that clpool_run adds to {function} (the median)",
        lambda row: 1e6 * (row.seconds("host") - row.seconds(name)),
        at_most=2,
        applies=is_small,
        on_average=True,
        average=statistics.median,
    )


def over_best_tiling(row: Row) -> float:
    return float(row.entries.get("clpool", {}).get("over_best", math.nan))


def is_large_main(case: Case) -> bool:
    return is_main(case) and case.size == "large"


def speedup(*peers: str) -> Callable[[Row], float]:
    return lambda row: row.speedup(*peers)


def over(name: str) -> Callable[[Row], float]:
    return lambda row: row.over(name)


def large(light: bool | None = None) -> Callable[[Case], bool]:
    return lambda case: case.size == "large" and light in (None, case.is_light)


def listed(light: bool) -> Callable[[Case], bool]:
    return lambda case: case.size == "listed" and case.is_light == light


LIGHT = "global or up to 3 taps an axis"

AGAINST_CPU_PEERS = [
    Target(
        "Unseen layers, C buffers, speed-up over the best peer",
        speedup(*BEST_CPU_PEER),
        at_least=2.2,
        on_average=True,
        sets=("unseen",),
    ),
    Target(
        "Unseen layers, from Python, speed-up over the best peer",
        python_speedup,
        at_least=1.8,
        on_average=True,
        sets=("unseen",),
    ),
    Target(
        "Large rows, C buffers, time over the best peer's",
        lambda row: 1 / row.speedup(*BEST_CPU_PEER),
        at_most=MOST_BEHIND,
        applies=is_large_main,
    ),
    Target(
        "Large rows, from Python, time over the best peer's",
        lambda row: 1 / python_speedup(row),
        at_most=MOST_BEHIND,
        applies=is_large_main,
    ),
    Target(
        "Workloads and random layers, speed-up over the best peer",
        speedup(*BEST_CPU_PEER),
        at_least=2,
        on_average=True,
        sets=("workloads", "random"),
    ),
    Target("Time over the greater of half the best peer's and 1.25 floors", over_allowance, 0, 1),
    Target("Time over the best peer's plus an empty launch", over_peer_and_launch, at_most=1),
    Target("Speed-up over OpenVINO", speedup("openvino"), 1, on_average=True),
    Target(
        "Narrow types, speed-up over oneDNN, PyTorch and XNNPACK in the same type",
        speedup("onednn", "pytorch", "xnnpack"),
        at_least=1,
        applies=is_narrow,
    ),
    Target(
        "Backward, speed-up over PyTorch",
        speedup("pytorch"),
        at_least=2,
        applies=lambda case: case.backward,
        on_average=True,
    ),
    Target("Converting, speed-up over oneDNN", speedup("onednn"), 1, applies=is_large_converting),
    Target("Blocked, speed-up over oneDNN", speedup("onednn"), 1, applies=is_large_blocked),
]
ON_POCL = [
    Target(
        f"Large rows, {LIGHT}, time over the floor's",
        over("floor"),
        at_most=1.25,
        applies=lambda case: is_large_main(case) and case.is_light,
    )
]
AGAINST_ITSELF = [
    Target("The default's time over the best tiling's", over_best_tiling, 0, 1.05, on_average=True),
    Target("The default's time over the best tiling's", over_best_tiling, at_most=1.3),
    cost_of_host_pointers("enqueue", "clpool_enqueue"),
    cost_of_host_pointers("clpool", "clpool_execute"),
    Target(
        "Random layers of every kind, time over the floor's",
        over("floor"),
        at_most=MOST_FLOORS,
        applies=lambda _: True,
        sets=("cliffs",),
    ),
    Target("A 31x31 window's time over a 7x7 one's", over("7x7"), at_most=1.5),
    Target("Narrow types, time over float32's", over("float32"), at_most=1, applies=is_narrow),
    Target("Run-time geometry, time over specialised", speedup("runtime"), at_most=2),
    Target("Replicate, time over zeros", speedup("replicate"), at_most=1.3),
    Target("Reflect, time over zeros", speedup("reflect"), at_most=1.3),
    Target("Large, ReLU6's time over none", speedup("relu6"), at_most=1.03, applies=large()),
    Target("Converting, time over the floor's", over("floor"), 0, 1.3, is_large_converting),
    Target("Blocked, time over channels-last", over("last"), 0, 1.2, is_large_blocked),
]
ON_GPU = [
    Target(
        "Large, speed-up over the faster of eager PyTorch and cuDNN",
        speedup(*BEST_GPU_PEER),
        at_least=2,
        applies=large(),
        on_average=True,
    ),
    Target("Large, speed-up over torch.compile", speedup("compile"), 1, math.inf, large(), True),
    Target(f"Large, {LIGHT}, share of copy speed", speedup("copy"), 0.85, applies=large(True)),
    Target("Large, the rest, share of copy speed", speedup("copy"), 0.5, applies=large(False)),
    Target(f"Listed, {LIGHT}, time over a copy's", over("copy"), 0, 1.3, listed(True)),
    Target("Listed, the rest, time over a copy's", over("copy"), 0, 2, listed(False)),
]
TARGETS = {
    "intel": AGAINST_CPU_PEERS + AGAINST_ITSELF,
    "pocl": ON_POCL + AGAINST_ITSELF,
    "system": AGAINST_CPU_PEERS + AGAINST_ITSELF,
    "gpu": ON_GPU,
}


def evaluate(suite: str, rows: list[Row]) -> list[dict[str, Any]]:
    """A verdict on each target that the rows bear on."""
    return [verdict for target in TARGETS[suite] if (verdict := target.evaluate(rows))]
