"""The default against the best variant and tiling, for the benchmark suite."""

import os
from unittest import mock

from ..cases import Case
from ..setting import Setting
from .device import open_site
from .report import over_best
from .times import Timetable


def default_over_best(cases: list[Case], setting: Setting) -> dict[str, float]:
    """By the row's label. Each case is timed anew, at its listed and its large size. One that has
    a single tiling, or that other processes kept disturbing, is left out."""
    with mock.patch.dict(os.environ):
        timetable = Timetable(open_site(setting)[0], "suite.json")
        timetable.layers.clear()
        timetable.compile(cases)
        timetable.measure(cases)
        return {row.label: over_best(row, 0) for row in timetable.rows(cases)}
