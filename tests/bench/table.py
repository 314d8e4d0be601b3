"""A run as Markdown."""

import math

from . import summary
from .markdown import markdown, number
from .results import Results, Row, geometric_mean
from .targets import BEST_CPU_PEER

MISSES_SHOWN = 12


def microseconds(row: Row, name: str) -> str:
    is_scaled: bool = row.entries.get(name, {}).get("timed_batch", math.inf) < row.case.shape[0]
    return number(row.seconds(name) * 1e6, 1) + "*" * is_scaled


def timed_names(rows: list[Row]) -> list[str]:
    names = dict.fromkeys(name for row in rows for name in row.entries)
    return [name for name in names if any(row.seconds(name) > 0 for row in rows)]


def group_of(row: Row) -> str:
    case = row.case
    return f"{case.layer_set}, {case.types} {case.direction}, {case.size}, channels-{case.layout}"


def times(rows: list[Row], best: tuple[str, ...]) -> str:
    names = timed_names(rows)
    return markdown(
        ["Layer", "Batch", "Variant", *names, "x floor", "Speed-up"],
        (
            [row.case.name, str(row.case.shape[0]), row.entries["clpool"].get("method", "-")]
            + [microseconds(row, name) for name in names]
            + [number(row.over("floor")), number(row.speedup(*best))]
            for row in rows
        ),
    )


def means(rows: list[Row], best: tuple[str, ...]) -> str:
    columns = {"best peer": best} | {
        name: (name,) for name in timed_names(rows) if name not in ("clpool", "empty")
    }
    return markdown(
        ["Rows", *columns],
        (
            [f"{title} ({len(group)})"]
            + [number(geometric_mean([r.speedup(*c) for r in group])) for c in columns.values()]
            for title, group in (summary.grouped(rows, group_of) | {"all": rows}).items()
        ),
    )


def verdicts(results: Results) -> str:
    lines = [
        ["Met" if verdict["met"] else "**Missed**", verdict["target"], str(verdict["rows"])]
        + [number(verdict[figure]) for figure in ("average", "worst")]
        + [str(len(verdict["misses"]) or "")]
        for verdict in results.targets
    ]
    header = ["Verdict", "Target", "Rows", "Average", "Worst", "Rows that miss"]
    return markdown(header, lines) if lines else "No target applies to these rows."


def misses(results: Results) -> str:
    lines = []
    for verdict in results.targets:
        missed = verdict["misses"]
        worst = sorted(missed, key=lambda label: abs(missed[label] - verdict["worst"]))
        lines += [f"- {verdict['target']}"] * bool(worst)
        lines += [f"  - {label}: {missed[label]:.2f}" for label in worst[:MISSES_SHOWN]]
        if len(worst) > MISSES_SHOWN:
            lines.append(f"  - and {len(worst) - MISSES_SHOWN} more, listed in the JSON")
    return "\n".join(lines) or "None."


def refusals(rows: list[Row]) -> str:
    reasons: dict[str, list[str]] = {}
    for row in rows:
        for name, entry in row.entries.items():
            if reason := entry.get("declined") or entry.get("failed"):
                reasons.setdefault(f"{name}: {reason}", []).append(row.case.label)
    return "\n".join(
        f"- {reason} ({len(labels)} rows, such as {labels[0]})"
        for reason, labels in sorted(reasons.items())
    )


def report(results: Results, best: tuple[str, ...]) -> str:
    setup = results.setup
    versions = ", ".join(f"{name} {v}" for name, v in results.versions.items() if v)
    rows = [row for row in results.rows if not row.case.is_cliff]
    parts = [
        f"# {setup['device']}",
        f"{setup['platform']}, driver {setup['driver']}; {setup['cores']} host cores; "
        f"{setup['lanes']} lanes. {versions}",
        f"Times are in microseconds; * was scaled up from part of the batch. A speed-up is over "
        f"the fastest of: {', '.join(best)}.",
        "## Targets",
        verdicts(results),
        *(summary.sections(results.rows) if best == BEST_CPU_PEER else []),
    ]
    parts += ["## Rows that miss a target", misses(results)]
    parts += ["## Not timed", refusals(results.rows) or "Everything was timed."]
    if rows:
        parts += ["## Each time over clpool's, as geometric means", means(rows, best)]
    for title, group in summary.grouped(rows, group_of).items():
        parts += [f"## {title}", times(group, best)]
    return "\n\n".join(parts) + "\n"
