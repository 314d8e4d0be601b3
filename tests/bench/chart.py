"""The chart of a run: clpool's speed-up over the best peer, layer by layer."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .results import Results, geometric_mean

COLOURS = {"first": "#1f6feb", "last": "#e8833a"}
TITLES = {"listed": "At the network's own size", "large": "With a large batch"}
LEGEND = {
    "loc": "upper center",
    "bbox_to_anchor": (0.5, 0),
    "borderaxespad": 2,
    "ncols": 2,
    "frameon": False,
    "fontsize": 9,
}


def draw(results: Results, best: tuple[str, ...], path: Path) -> None:
    """Of the first set of layers, type and direction that were run."""
    first = results.rows[0].case
    rows = [
        row
        for row in results.rows
        if (row.case.dtype, row.case.direction) == (first.dtype, first.direction)
        and row.case.layer_set == first.layer_set
        and row.speedup(*best) > 0
    ]
    if not rows:
        return
    names = list(dict.fromkeys(row.case.name for row in rows))
    sizes = list(dict.fromkeys(row.case.size for row in rows))
    figure = Figure(figsize=(9, 2.2 + 0.24 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(sizes), sharex=True, sharey=True, squeeze=False)[0]
    for panel, size in zip(panels, sizes, strict=True):
        for (layout, colour), shift in zip(COLOURS.items(), (-0.2, 0.2), strict=True):
            shown = [row for row in rows if (row.case.size, row.case.layout) == (size, layout)]
            ratios = [row.speedup(*best) for row in shown]
            places = [names.index(row.case.name) + shift for row in shown]
            label = f"channels-{layout}: {geometric_mean(ratios):.1f}x" if shown else None
            panel.barh(places, [r - 1 for r in ratios], 0.4, left=1, color=colour, label=label)
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}x")
        panel.axvline(1, color="black", linewidth=0.8)
        panel.grid(axis="x", alpha=0.3)
        panel.set_title(TITLES[size], fontsize=10)
        panel.legend(title="geometric mean", **LEGEND)
    panels[0].set_yticks(range(len(names)), names, fontsize=8)
    panels[0].set_ylim(len(names) - 0.4, -0.6)
    peers = ", ".join(
        f"{name} {results.versions[name]}" for name in best if name in results.versions
    )
    figure.suptitle(
        f"clpool's speed-up over the fastest of {peers}\n"
        f"{first.dtype} {first.direction}; {results.setup['device']}, "
        f"{results.setup['cores']} cores, {results.setup['platform']}",
        fontsize=10,
    )
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "clpool"}):
        figure.savefig(path, metadata={"Date": None})
