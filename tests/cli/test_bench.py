"""`clpool bench` and the benchmark suite's driver. No time is asserted."""

import json
import math
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bench import cases, cliffs, options, selection, summary, targets, tensors
from bench.adapters import Method
from bench.results import Row
from bench.runner import paired_median
from bench.setting import Setting
from bench.worker import Declined, Session

TESTS = Path(__file__).parent.parent
BUILD = Path(os.environ["CLPOOL_BUILD_DIR"])
PADDED = cases.Case("padded", (1, 1, 4), (3,), (1,), (1,))


def clpool_bench(words, **options):
    command = [BUILD / "bin/clpool", "bench", "--seconds", "0.005", *words.split()]
    return subprocess.run(command, capture_output=True, text=True, **options)


def suite(folder, words):
    command = [sys.executable, "-B", "-m", "bench", "--runtime", "pocl", "--quick"]
    command += ["--build", BUILD, "--output", folder, *words.split()]
    return subprocess.run(command, capture_output=True, text=True, cwd=TESTS)


def row(case, **seconds):
    return Row(case, {name: {"seconds": value} for name, value in seconds.items()})


def test_one_layer_is_timed_beside_every_baseline():
    layer = "--shape 5x9x11x3 --channels-last --kernel 3x2 --stride 2 --rounding ceil --pad-begin 1"
    done = clpool_bench(f"{layer} --divisor include_pad --binding runtime --json")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["output_shape"] == [5, 5, 6, 3]
    assert report["bytes"] == 4 * 15 * (99 + 30)
    assert list(report["results"]) == [
        "clpool",
        "enqueue",
        "host",
        "generic",
        "plain",
        "floor",
        "empty",
    ]
    assert all("seconds" in result for result in report["results"].values())


def test_the_table_says_what_was_not_timed():
    done = clpool_bench("--shape 2x3x8 --kernel 2 --dtype float16 --backward --no-baselines")
    assert done.returncode == 0, done.stderr
    assert "float16, channels-first, backward" in done.stdout
    assert "generic  not timed: --no-baselines" in done.stdout


@pytest.mark.parametrize("direction", ["", "--backward"])
def test_a_huge_window_is_checked_by_sampling(direction):
    layer = "--shape 1x16x768x768 --kernel 301 --stride 1 --pad 150 --divisor exclude_pad"
    done = clpool_bench(f"{layer} {direction} --binding runtime --json", timeout=600)
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)["results"]
    assert "seconds" in results["clpool"] and "too long" in results["generic"]["not_timed"]


def test_a_long_step_says_what_it_is():
    layer = f"--shape 1x1x{2**22} --kernel {2**21} --stride 1 --kernels generic --binding runtime"
    command = [BUILD / "bin/clpool", "bench", *layer.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        note = process.stderr.readline()
        process.kill()
    assert note == "clpool: still building and checking clpool, after 10 s\n"


@pytest.mark.parametrize(
    "words, message",
    [
        ("--kernel 2", "--shape"),
        ("--shape 0x3x8 --kernel 2", "empty tensor"),
        ("--shape 100000x1000x1000x1000 --kernel 2", "smaller batch"),
        ("--shape 1x3x8 --kernel 2 --dtype int8 --backward", "int8"),
        ("--shape 1x3x8 --kernel 2 --clamp-min 0 --backward", "backward takes no clamp"),
    ],
)
def test_bad_layers_are_refused(words, message):
    done = clpool_bench(words)
    assert done.returncode != 0 and message in done.stderr and not done.stdout
    assert done.stderr.count("clpool:") == 1


@pytest.mark.parametrize(
    "changes, want",
    [
        ({}, [4.5, 9, 18, 24]),
        ({"divisor": "include_pad"}, [3, 9, 18, 16]),
        ({"padding_mode": "replicate"}, [4, 9, 18, 26]),
        ({"padding_mode": "reflect"}, [5, 9, 18, 22]),
        ({"stride": (2,), "pad": (0,), "ceil": True}, [9, 24]),
        ({"bins": (3,)}, [4.5, 12, 24]),
        ({"direction": "backward", "divisor": "include_pad"}, [3, 9, 18, 16]),
    ],
)
def test_the_suites_reference(changes, want):
    planes = np.array([[3.0, 6, 18, 30]])
    assert np.allclose(tensors.expected_planes(replace(PADDED, **changes), planes), [want])


def test_a_wrong_or_unwritten_result_is_not_timed():
    case = replace(PADDED, shape=(3, 2, 4))
    session = Session.__new__(Session)
    source, target = (tensors.Arena().tensor(case, case.shape, case.dtype) for _ in range(2))

    def check(write):
        session.check(case, lambda: Method(write, lambda: target), source, target)

    def pool_as(layer):
        right = tensors.expected_planes(layer, source.reshape(6, 4)).reshape(3, 2, 4)
        return lambda: np.copyto(target, right)

    check(pool_as(case))
    for write in (lambda: None, pool_as(replace(case, divisor="include_pad"))):
        with pytest.raises(Declined, match="wrong result"):
            check(write)


def test_the_floor_writes_the_whole_output():
    session = Session("opencl", "floor", Setting(BUILD, "Portable", "cpu", {}))
    for direction in ("forward", "backward"):
        case = cases.Case("halves", (37, 16, 202), (2,), (2,), (0,), direction=direction)
        session.check_methods(case)
        session.adapter.call("fetch")
        assert (session.targets.tensor(case, case.target_shape, case.dtype).view("i4") != -1).all()


def test_targets_are_judged_on_the_best_peer_of_each_row():
    rows = [
        row(replace(PADDED, name="far_ahead"), clpool=1, floor=0.5, empty=0.1, onednn=9, pytorch=8),
        row(replace(PADDED, name="at_the_floor"), clpool=1, floor=0.9, empty=0.1, pytorch=1),
        row(replace(PADDED, name="behind"), clpool=2, floor=1, empty=0.1, onnxruntime=1),
    ]
    mean, allowance, launch = targets.evaluate("intel", rows)
    assert mean["average"] == pytest.approx(4 ** (1 / 3)) and not mean["met"]
    assert list(allowance["misses"]) == list(launch["misses"]) == [rows[2].case.label]
    assert all(verdict["met"] for verdict in targets.evaluate("intel", rows[:2]))


def test_python_is_raced_with_the_cost_of_the_peers_calls_left_in():
    unseen = replace(PADDED, layer_set="unseen", size="large")
    lost = row(unseen, clpool=2, python=4, floor=1, onednn=1, pytorch=1.5)
    lost.entries["onednn"]["call_seconds"] = 2
    lost.entries["pytorch"]["call_seconds"] = 0.5
    won = row(replace(unseen, name="won"), clpool=1, python=1, floor=1, onednn=8)
    assert summary.figures("all", [lost, won, won])[2:8] == ["3.17", "8.00", "33%"] * 2
    verdicts = targets.evaluate("intel", [lost, won])[:4]
    assert [verdict["met"] for verdict in verdicts] == [False, True, False, False]
    assert verdicts[2]["misses"] == verdicts[3]["misses"] == {unseen.label: 2}
    assert "padded" in summary.losses([lost, won], 1) and "won" not in summary.losses([won], 1)


def test_the_halves_share_no_layer_and_are_sampled_evenly():
    def geometries(layers):
        return {replace(cases.with_no_idle_settings(layer), name="") for layer in layers}

    unseen, tuning, every = cases.unseen_layers(), cases.tuning_layers(), cases.network_layers()
    assert len(unseen) + len(tuning) == len(geometries(every)) == len({c.name for c in every})
    assert not geometries(unseen) & geometries(tuning + cases.workloads())
    assert 0.45 < len(unseen) / len(every) < 0.55
    few = cases.sample(unseen, 2)
    assert few == cases.sample(unseen[::-1], 2) != cases.sample(unseen, 2, seed=2)
    assert Counter(layer.window for layer in few) == {layer.window: 2 for layer in unseen}


def test_the_whole_run_has_rows_for_every_target_of_the_main_table():
    whole = selection.chosen_cases(options.parse(["--lanes", "8"]))
    counts = Counter((case.layer_set, case.dtype) for case in whole if not case.is_cliff)
    assert counts["workloads", "float32"] == 4 * len(cases.workloads())
    assert counts["unseen", "float32"] == 2 * counts["unseen", "int8"] > 0
    assert sum(case.is_cliff for case in whole) == 2000
    assert len({case.label for case in whole}) == len(whole)
    narrowed = selection.chosen_cases(options.parse(["--peers", "none"]))
    assert {case.layer_set for case in narrowed} == {"workloads"}


def test_the_search_for_cliffs_draws_large_layers_of_every_kind():
    layers = cliffs.cliff_layers(500, 1)
    assert layers[:9] == cliffs.cliff_layers(9, 1)
    assert {layer.dtype for layer in layers} == set(cases.ELEMENT_BYTES)
    for trait, kinds in {"rank": 3, "window": 5, "padding_mode": 3, "direction": 2}.items():
        assert len({getattr(layer, trait) for layer in layers}) == kinds
    adapter = Session("opencl", "clpool", Setting(BUILD, "Portable", "cpu", {})).adapter
    for layer in layers:
        assert layer.bytes >= 4e6 and math.prod(layer.output_shape) > 0
        adapter.set_layer(layer)


def test_a_cliffs_command_runs_the_layer_that_was_timed():
    for layer in cliffs.cliff_layers(40, 2):
        words = [word for word in layer.options if word != "--backward"]
        command = [BUILD / "bin/clpool", "explain", "--json", *words]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        assert report["output_shape"] == list(layer.as_array(layer.output_shape))


def test_the_search_for_cliffs_finds_a_wrong_result():
    case = replace(PADDED, shape=(9, 5, 400), binding="runtime", layer_set="cliffs")
    session = Session("opencl", "clpool", Setting(BUILD, "Portable", "cpu", {}))
    session.check_methods(case)
    session.targets.tensor(case, case.shape, case.dtype)[4] += 1
    with pytest.raises(Declined):
        session.adapter.call("check_sample")


def test_a_change_of_speed_within_a_round_does_not_skew_a_ratio():
    clpool, equally_fast = [2, 2, 2, 1, 1], [2, 2, 1, 1, 1]
    assert paired_median(equally_fast, clpool) == paired_median(clpool, clpool) == 2


def test_layers_are_seeded_and_enlarged():
    assert cases.random_layers(30, 7) == cases.random_layers(30, 7) != cases.random_layers(30, 8)
    for layer in cases.workloads() + cases.random_layers(300, 1):
        assert min(layer.output_shape) > 0
        assert layer.enlarged(96e6).bytes >= 96e6


def test_the_suite_runs_in_shards(tmp_path):
    words = "--rows sew --sizes listed --peers plain --resume"
    first = suite(tmp_path, f"{words} --minutes 1e-9")
    assert first.returncode == 3, first.stderr
    before = json.loads((tmp_path / "results.json").read_text())["rows"]
    second = suite(tmp_path, words)
    assert second.returncode == 0, second.stderr
    after = json.loads((tmp_path / "results.json").read_text())["rows"]
    assert len(after) == 2 and before == after[:1]
    for row in after:
        assert [name for name, entry in row["entries"].items() if "seconds" in entry] == [
            "clpool",
            "floor",
            "empty",
            "python",
            "plain",
        ]
    assert (tmp_path / "results.md").read_text().count("| sew_squeeze") == 2
    other = suite(tmp_path, "--peers none --resume")
    assert other.returncode == 1 and "Cannot resume" in other.stderr
