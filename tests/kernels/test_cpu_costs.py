"""The cpu variants' cost model, and the tool that fits it. No time is asserted."""

import json
import math
import os
import random
from dataclasses import replace

import pytest
from bench.cases import Case, random_layers
from bench.fit import probe, rates, report
from bench.fit.times import Row, Timetable
from command_line import BUILD, clpool

CASES = [
    replace(layer, layout=layout, direction=direction)
    for layer in random_layers(60, 7)
    for layout in ("first", "last")
    for direction in ("forward", "backward")
]


def site_with(folder, **fields):
    """The probe holds one profile, which each new site replaces."""
    folder.mkdir(exist_ok=True)
    site = probe.Site(BUILD, "cpu", folder)
    profile = json.loads(clpool("devices", "--json", "--device", "cpu").stdout)[0]
    site.profile.write_text(json.dumps(profile | fields))
    return site


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_tilings_differ_and_are_ranked_alike_at_any_batch(tmp_path, lanes):
    site = site_with(tmp_path, vector_width=lanes)
    with_a_choice = set()
    for case in CASES:
        tilings = probe.tilings_of(site, case)
        assert tilings == probe.tilings_of(site, case.with_batch(999)), case
        assert len({tiling.name for tiling in tilings}) == len(tilings), case
        for tiling in tilings:
            assert all(0 <= count < math.inf for count in tiling.work.values()), (case, tiling)
            alternatives = [other.index for other in tilings if other.variant == tiling.variant]
            assert alternatives == sorted(alternatives), case
            with_a_choice |= {tiling.variant} if len(alternatives) > 1 else set()
    assert with_a_choice >= {"cpu_columns", "cpu_pixels", "cpu_channels", "cpu_separable"}


def test_what_is_read_again_comes_from_the_cache_that_holds_it(tmp_path):
    """Three rows are 384 KB, and a window is 2 KB."""
    case = Case("wide", (1, 64, 100, 500), (3, 3), (1, 1), (0, 0), layout="last")

    def rereads(first, second):
        caches = {"first_level_cache": first << 10, "second_level_cache": second << 10}
        tilings = probe.tilings_of(site_with(tmp_path / f"{first}-{second}", **caches), case)
        work = next(tiling.work for tiling in tilings if tiling.variant == "cpu_pixels")
        return work["second_level_bytes"], work["far_bytes"]

    twice = pytest.approx(2 * 4 * math.prod(case.shape), rel=0.05)
    assert rereads(1024, 1024) == (0, 0)
    assert rereads(32, 1024) == (twice, 0)
    assert rereads(32, 128) == (twice, twice)


def test_the_fit_finds_rates_that_choose_as_the_true_ones_do(tmp_path):
    site, rng = site_with(tmp_path), random.Random(1)
    kinds = probe.tilings_of(site, CASES[0])[0].work
    usual = {kind: rates.usual_rate(kind) for kind in kinds}
    true = {kind: rate * 8 ** rng.uniform(-1, 1) for kind, rate in usual.items()}
    true[rates.COPY] = usual[rates.COPY]
    rows = []
    for case in CASES:
        if tilings := probe.tilings_of(site, case):
            seconds = [sum(t.work[kind] * true[kind] for kind in kinds) for t in tilings]
            floor = tilings[0].work[rates.COPY] * true[rates.COPY]
            rows.append(Row(case, "large", tilings, seconds, floor, True))

    def lost(table):
        return sum(report.over_best(row, rates.choice_of(row, table)) - 1 for row in rows[1::3])

    assert lost(rates.fit(rows[0::3] + rows[2::3])) < lost(usual) / 3


@pytest.mark.skipif(not os.environ.get("CLPOOL_TEST_FULL"), reason="it is in the full run")
def test_a_race_is_stored_and_not_run_again(tmp_path, monkeypatch):
    """A race also checks each tiling's result. Other tests may run beside it."""
    monkeypatch.setattr(probe, "HIDDEN_SECONDS", math.inf)
    site = site_with(tmp_path)
    case = Case("deep", (1, 40, 5, 9, 8), (3, 3, 3), (1, 1, 1), (1, 1, 1), layout="last")
    names = Timetable(site).left_to_time([case])[case]
    Timetable(site).store(case, probe.race_both_sizes(site, case, names))
    assert not Timetable(site).left_to_time([case])
    rows = Timetable(site).rows([case])
    assert [row.size for row in rows] == ["listed", "large"]
    assert all(row.has_default and len(row.seconds) > 2 for row in rows)
