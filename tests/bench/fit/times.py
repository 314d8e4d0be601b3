"""The measured times, which are kept in a file apart from the counts of work."""

import json
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import repeat

from ..cases import Case
from ..setting import CORES
from .probe import FLOOR, Site, Tiling, Times, build, race_both_sizes, tilings_of

# A variant's cheapest tiling is timed unless it is estimated at so many times the default's cost.
FAR_VARIANT = 4
FAR_TILING = 1.6  # likewise for its other tilings
MOST_TILINGS = 4  # of one variant
ATTEMPTS = 3  # at a race that other processes disturb
SPAWN = multiprocessing.get_context("spawn")  # so that a process sees the device's environment


@dataclass(frozen=True)
class Row:
    """A layer at one size."""

    case: Case
    size: str
    tilings: list[Tiling]  # those that were timed, cheapest first
    seconds: list[float]  # of each
    floor: float
    has_default: bool  # whether the cheapest of all was timed

    @property
    def label(self) -> str:
        return self.case.label.replace(" listed ", f" {self.size} ")


def likely(tilings: list[Tiling]) -> set[str]:
    names: set[str] = set()
    for variant in {tiling.variant for tiling in tilings}:
        own = [tiling for tiling in tilings if tiling.variant == variant][:MOST_TILINGS]
        limits = [FAR_VARIANT, *[FAR_TILING] * MOST_TILINGS]
        pairs = zip(own, limits, strict=False)
        names |= {tiling.name for tiling, limit in pairs if tiling.cost <= limit * tilings[0].cost}
    return names


def key_of(case: Case) -> str:
    return " ".join(case.options)


def unbind() -> None:
    """Intel's runtime would bind every process that compiles to the same core."""
    for name in ("DPCPP_CPU_PLACES", "DPCPP_CPU_CU_AFFINITY"):
        os.environ.pop(name, None)


class Timetable:
    def __init__(self, site: Site, file: str = "times.json") -> None:
        self.site, self.path = site, site.folder / file
        self.layers: dict[str, dict[str, Times]] = (
            json.loads(self.path.read_text()) if self.path.exists() else {}
        )

    def times_of(self, case: Case) -> dict[str, Times]:
        return self.layers.get(key_of(case), {})

    def left_to_time(self, cases: list[Case]) -> dict[Case, set[str]]:
        """Only times from one race compare, so a layer that lacks one has all taken again."""
        left = {}
        for case in cases:
            tilings = tilings_of(self.site, case)
            wanted, timed = likely(tilings), set(self.times_of(case).get("listed", {}))
            if len(tilings) > 1 and not wanted <= timed:
                left[case] = wanted | timed & {tiling.name for tiling in tilings}
        return left

    def compile(self, cases: list[Case]) -> None:
        left = self.left_to_time(cases)
        print(f"Compiling up to {sum(map(len, left.values()))} programs", file=sys.stderr)
        with ProcessPoolExecutor(CORES, SPAWN, unbind) as pool:
            list(pool.map(build, repeat(self.site), left, left.values()))

    def measure(self, cases: list[Case], seconds: float = float("inf")) -> int:
        """Starts no layer after so many seconds, and returns how many are left."""
        deadline = time.monotonic() + seconds
        left = self.left_to_time(cases)
        with ProcessPoolExecutor(1, SPAWN) as pool:
            for case in list(left) * ATTEMPTS:
                if case not in left or time.monotonic() >= deadline:
                    continue
                if times := pool.submit(race_both_sizes, self.site, case, left[case]).result():
                    self.store(case, times)
                    del left[case]
        return len(left)

    def store(self, case: Case, times: dict[str, Times]) -> None:
        self.layers[key_of(case)] = times
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(self.layers, indent=1))
        draft.replace(self.path)

    def rows(self, cases: list[Case]) -> list[Row]:
        """With today's counts. Tilings that are no longer offered are left out."""
        rows = []
        for case in cases:
            tilings = tilings_of(self.site, case)
            for size, times in self.times_of(case).items():
                if timed := [tiling for tiling in tilings if tiling.name in times]:
                    seconds = [times[tiling.name] for tiling in timed]
                    rows.append(
                        Row(case, size, timed, seconds, times[FLOOR], timed[0] is tilings[0])
                    )
        return rows
