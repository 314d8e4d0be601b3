"""How good the choices are, and which variants are needed."""

import re
from statistics import geometric_mean

from .probe import Tiling
from .times import Row

WORST_ROWS = 8
BAD_CHOICE = 1.3


def over_best(row: Row, choice: int) -> float:
    return row.seconds[choice] / min(row.seconds)


def summary(ratios: list[float]) -> str:
    return (
        f"{geometric_mean(ratios):.3f}x on average, {max(ratios):.2f}x at worst, "
        f"{sum(ratio > BAD_CHOICE for ratio in ratios)} of {len(ratios)} rows over {BAD_CHOICE}x"
    )


def short_name(tiling: Tiling) -> str:
    return re.sub(r"-DCLPOOL_|( 0)+$", "", tiling.name).lower()


def choices(rows: list[Row]) -> str:
    lines = [f"The default over the best: {summary([over_best(row, 0) for row in rows])}"]
    for row in sorted(rows, key=lambda row: -over_best(row, 0))[:WORST_ROWS]:
        case, best = row.case, row.tilings[row.seconds.index(min(row.seconds))]
        lines += [
            f"  {over_best(row, 0):.2f}x {row.label} {case.binding}: {case.shape}, "
            f"window {case.bins or case.kernel}, stride {case.stride}, pad {case.pad}",
            f"    chosen: {short_name(row.tilings[0])}, cost {row.tilings[0].cost:.2f}",
            f"    best:   {short_name(best)}, cost {best.cost:.2f}",
        ]
    floors = [min(row.seconds) / row.floor for row in rows]
    return "\n".join([*lines, f"The best over the floor: {geometric_mean(floors):.2f}x on average"])


def best_without(row: Row, variant: str) -> float | None:
    pairs = zip(row.tilings, row.seconds, strict=True)
    return min((time for tiling, time in pairs if tiling.variant != variant), default=None)


def variants(rows: list[Row]) -> str:
    lines = ["The best without a variant, over the best:"]
    for variant in sorted({tiling.variant for row in rows for tiling in row.tilings}):
        others = [(best_without(row, variant), min(row.seconds)) for row in rows]
        ratios = [other / best for other, best in others if other]
        alone = len(rows) - len(ratios)
        lines.append(f"  {variant}: {summary(ratios or [1])}; no other was timed on {alone}")
    return "\n".join(lines)
