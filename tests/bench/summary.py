"""The headline figures of a run on a CPU, and the rows that clpool loses."""

import math
import statistics
from collections import Counter
from collections.abc import Callable

from .benchmarks import is_main
from .cases import HALVES
from .markdown import markdown, number
from .results import Row, geometric_mean
from .targets import BEST_CPU_PEER, MOST_BEHIND, MOST_FLOORS

CLIFFS_SHOWN = 20
INTERFACES: dict[str, Callable[[Row], float]] = {
    "C": lambda row: row.speedup(*BEST_CPU_PEER),
    "Python": lambda row: row.python_speedup(*BEST_CPU_PEER),
}


def grouped(rows: list[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def spread(ratios: list[float]) -> list[str]:
    known = [ratio for ratio in ratios if not math.isnan(ratio)]
    if not known:
        return ["-"] * 3
    lost = statistics.fmean(ratio < 1 for ratio in known)
    return [number(geometric_mean(known)), number(statistics.median(known)), f"{lost:.0%}"]


def figures(title: str, rows: list[Row]) -> list[str]:
    cells = [title, str(len(rows))]
    for speedup in INTERFACES.values():
        cells += spread([speedup(row) for row in rows])
    peer = [row.seconds(*BEST_CPU_PEER) / row.seconds("floor") for row in rows]
    own = [row.over("floor") for row in rows]
    return [*cells, number(geometric_mean(peer)), number(geometric_mean(own))]


def weighted(name: str, windows: dict[str, list[Row]]) -> str:
    """What the whole half would give, since a sample has the same number of each kind."""
    counts = Counter(layer.window for layer in HALVES[name]())
    shares = [counts[window] for window in windows]
    estimates = []
    for interface, speedup in INTERFACES.items():
        logs = [math.log(geometric_mean(list(map(speedup, rows)))) for rows in windows.values()]
        estimates.append(f"{number(math.exp(statistics.fmean(logs, shares)))} from {interface}")
    kinds = ", ".join(f"{counts[window]} {window}" for window in windows)
    return f"Weighted as in the whole half ({kinds}), the mean is {' and '.join(estimates)}."


def headline(name: str, rows: list[Row]) -> list[str]:
    forms = grouped(rows, lambda row: f"{row.case.size}, channels-{row.case.layout}")
    windows = grouped(rows, lambda row: row.case.window)
    header = ["Rows", "Count"]
    header += [f"{way}: {figure}" for way in INTERFACES for figure in ("mean", "median", "lost")]
    lines = (figures(*group) for group in ({"all": rows} | forms | windows).items())
    parts = [f"## Speed-up on the {name} layers"]
    parts += [markdown([*header, "Best peer / floor", "clpool / floor"], lines)]
    return [*parts, weighted(name, windows)] if name in HALVES else parts


def losses(rows: list[Row], least: float) -> str:
    """The rows whose speed-up is under `least` by either interface."""
    behind = [row for row in rows if any(speedup(row) < least for speedup in INTERFACES.values())]
    lines = [
        [row.case.layer_set, row.case.name, row.case.size, row.case.layout, row.case.geometry]
        + [min(BEST_CPU_PEER, key=lambda peer: row.seconds(peer, otherwise=math.inf))]
        + [number(speedup(row)) for speedup in INTERFACES.values()]
        for row in sorted(behind, key=INTERFACES["C"])
    ]
    header = ["Set", "Layer", "Size", "Channels", "Geometry", "Best peer", *INTERFACES]
    return markdown(header, lines) if lines else "None."


def cliffs(rows: list[Row]) -> list[str]:
    rows = sorted(rows, key=lambda row: -row.over("floor"))
    ratios = [row.over("floor") for row in rows]
    variants = grouped(rows, lambda row: row.entries["clpool"].get("method", "stopped"))
    by_variant = (
        [name, str(len(group)), number(statistics.median(row.over("floor") for row in group))]
        + [str(sum(row.over("floor") > MOST_FLOORS for row in group))]
        for name, group in variants.items()
    )
    worst = (
        [
            "over " * ("stopped" in row.entries["clpool"]) + number(row.over("floor"), 1),
            row.entries["clpool"].get("method", "-"),
            row.case.name,
            f"`clpool bench {' '.join(row.case.options)}`",
        ]
        for row in rows[:CLIFFS_SHOWN]
    )
    return [
        "## The search for cliffs",
        f"Of {len(rows)} layers, {sum(ratio > MOST_FLOORS for ratio in ratios)} take over "
        f"{MOST_FLOORS} floors. The median takes {statistics.median(ratios):.2f}.",
        markdown(["Variant", "Layers", "Median x floor", f"Over {MOST_FLOORS}"], by_variant),
        markdown(["x floor", "Variant", "Layer", "Command"], worst),
    ]


def sections(rows: list[Row]) -> list[str]:
    raced = [row for row in rows if is_main(row.case) and INTERFACES["C"](row) > 0]
    parts = []
    for name, group in grouped(raced, lambda row: row.case.layer_set).items():
        parts += headline(name, group)
    if raced:
        large = [row for row in raced if row.case.size == "large"]
        parts += ["## Rows lost", losses(raced, 1)]
        parts += [
            f"## Large rows over {MOST_BEHIND - 1:.0%} behind",
            losses(large, 1 / MOST_BEHIND),
        ]
    searched = [row for row in rows if row.case.is_cliff and row.over("floor") > 0]
    return parts + cliffs(searched) if searched else parts
