"""Fits the cpu variants' rates, and measures the default against the best variant and tiling."""

import argparse
import random
import sys
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path

from ..__main__ import chosen_setting
from ..cases import Case, layers_in, random_layers, sample, tuning_layers, unseen_layers, workloads
from ..cliffs import cliff_layers
from . import rates, report
from .device import open_site
from .times import Row, Timetable

STEPS = ["compile", "time", "solve", "report"]
FOLDS = 5
FITTING_SEED = 1000  # of random layers; the benchmark suite's seeds are small
# One layer in so many is fitted to in each of these other forms.
FORMS = [{"direction": "backward"}, {"dtype": "int8"}, {"dtype": "float16"}, {"binding": "runtime"}]
ONE_FORM_IN = 12
LAYERS_PER_LONG_PIXEL = 5
CACHED_BYTES = 2e6
MOST_CHECKED_TAPS = 2**22  # along an axis; NumPy lists them all


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fit", description=__doc__)
    add = parser.add_argument
    add("steps", nargs="+", choices=STEPS, help="in any order; solve rewrites rates.h")
    add("--layers", default="fitting", help="fitting, unseen, or a file like workloads.csv")
    add("--count", type=int, default=60, help="the first so many, each in both layouts")
    add("--lanes", type=int, choices=[8], help="hold Intel's runtime to AVX2")
    add("--seconds", type=float, default=float("inf"), help="start timing no layer after this")
    add("--runtime", choices=["intel", "pocl", "system"], default="intel")
    add("--device", help="as in the clpool command")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    add("--tools", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args(namespace=argparse.Namespace(torch_device=None))
    if "solve" in args.steps and args.layers == "unseen":
        parser.error("nothing may be fitted to the unseen layers")
    return args


def in_turns(*lists: list[Case]) -> list[Case]:
    return [case for case in chain(*zip_longest(*lists)) if case]


def each_window_in_turn(layers: list[Case]) -> list[Case]:
    ranked = sample(layers, len(layers))
    windows = sorted({layer.window for layer in layers})
    return in_turns(*([layer for layer in ranked if layer.window == window] for window in windows))


def long_pixels(count: int) -> list[Case]:
    """Single images whose taps fall in few sets of the cache, and which have few work units."""
    rng, cases = random.Random(FITTING_SEED), []
    for index in range(count):
        rank = rng.choice([2, 2, 2, 3])
        kernel = rng.randint(3, 14 if rank == 2 else 5)
        stride, pad = rng.randint(1, kernel - 1), rng.choice([0, kernel // 2])
        size = kernel + stride * rng.randint(1, 8 if rank == 2 else 3)
        shape = (1, rng.choice([256, 512, 1024, 2048]) // (rank - 1), *[size] * rank)
        axes = (kernel,) * rank, (stride,) * rank, (pad,) * rank
        cases.append(Case(f"long_pixels_{index}", shape, *axes, layout="last"))
    return cases


def odd_layers(count: int) -> list[Case]:
    """Layers of the search for cliffs, at a size that fits in cache if it can."""
    return [
        replace(case.as_stored().with_batch(1).enlarged(CACHED_BYTES), size="listed")
        for case in cliff_layers(count, FITTING_SEED)
        if max(case.kernel, default=1) * max(case.shape[2:]) <= MOST_CHECKED_TAPS
    ]


def chosen_cases(layers: str, count: int) -> list[Case]:
    """A larger count only adds cases, so that earlier times stay of use."""
    if layers == "fitting":
        drawn = random_layers(count, FITTING_SEED)
        # Few random layers overlap by much, and those have the widest choice.
        overlapping = random_layers(4 * count, FITTING_SEED + 1)
        overlapping = [layer for layer in overlapping if layer.window in ("sliding", "strided")]
        chosen = in_turns(each_window_in_turn(tuning_layers()), overlapping, workloads(), drawn)
    else:
        chosen = (
            each_window_in_turn(unseen_layers()) if layers == "unseen" else layers_in(Path(layers))
        )
    cases = [replace(c, layout=layout) for c in chosen[:count] for layout in ("first", "last")]
    if layers != "fitting":
        return cases
    rng = random.Random(FITTING_SEED)
    forms = FORMS + [{}] * (ONE_FORM_IN - len(FORMS))
    cases = [replace(case, **rng.choice(forms)) for case in cases]  # type: ignore[arg-type]
    return cases + long_pixels(count // LAYERS_PER_LONG_PIXEL) + odd_layers(count)


def cross_validate(rows: list[Row]) -> list[float]:
    """Each row's choice over its best, by rates that were fitted without its layer."""
    names = sorted({row.case.name for row in rows})
    ratios = []
    for fold in range(min(FOLDS, len(names))):
        held_out = names[fold::FOLDS]
        table = rates.fit([row for row in rows if row.case.name not in held_out] or rows)
        own = [row for row in rows if row.case.name in held_out]
        ratios += [report.over_best(row, rates.choice_of(row, table)) for row in own]
    return ratios


def main() -> int:
    args = parse()
    site, lanes = open_site(chosen_setting(args))
    cases, timetable = chosen_cases(args.layers, args.count), Timetable(site)
    if "compile" in args.steps:
        timetable.compile(cases)
    if "time" in args.steps and (left := timetable.measure(cases, args.seconds)):
        print(f"{left} layers are left to time: run it again", file=sys.stderr)
    rows = timetable.rows(cases)
    if not rows and {"solve", "report"} & set(args.steps):
        sys.exit("None of these layers has been timed. The steps compile and time do that.")
    if "report" in args.steps:
        known = [row for row in rows if row.has_default]
        print(report.choices(known), report.variants(rows), sep="\n")
        print(f"Rows left out, since their default has not been timed: {len(rows) - len(known)}")
    if "solve" in args.steps:
        table = rates.fit(rows)
        print(rates.write(table, lanes))
        fitted = [report.over_best(row, rates.choice_of(row, table)) for row in rows]
        print(f"Its choice over the best: {report.summary(fitted)}")
        print(f"On layers left out of the fit: {report.summary(cross_validate(rows))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
