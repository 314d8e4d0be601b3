"""Runs the suite: chooses the cases, times them in turn and writes the results."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from . import options, table, targets
from .cases import Case
from .markdown import number
from .results import Results, Row
from .runner import Runner, compile_ahead
from .selection import benchmarks_for, chosen_benchmarks, chosen_cases
from .setting import CORES, Setting

EXIT_UNFINISHED = 3
COMPILED_AT_ONCE = 100  # rows
SECONDS_BETWEEN_SAVES = 2
DEFAULT_DEVICES = {"intel": "cpu", "pocl": "Portable Computing Language", "system": ""}


def hold_to_avx2(args: Namespace) -> None:
    """onnxruntime and XNNPACK have no such setting, and keep the machine's own width."""
    os.environ |= {
        "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2",
        "LD_PRELOAD": str(args.build.resolve() / "lib/libclpool_eight_lanes.so"),
        "CLPOOL_CACHE_DIR": str(args.tools / "avx2-programs"),  # the cache cannot tell them apart
        "ONEDNN_MAX_CPU_ISA": "AVX2",  # OpenVINO and PyTorch have oneDNN within them
        "ATEN_CPU_CAPABILITY": "avx2",
    }


def chosen_setting(args: Namespace) -> Setting:
    prefixes = {"onednn": args.tools / "onednn"}
    if args.runtime == "intel":
        prefixes |= dict.fromkeys(["opencl", "python", "clblast"], args.tools / "intel-cpu")
        os.environ["OCL_ICD_VENDORS"] = str(args.tools / "intel-cpu/etc/OpenCL/vendors")
        # As the peers' OpenMP threads are bound.
        os.environ |= {"DPCPP_CPU_PLACES": "threads", "DPCPP_CPU_CU_AFFINITY": "close"}
    if args.lanes:
        hold_to_avx2(args)
    os.environ.setdefault("CLPOOL_TUNING_FILE", "off")
    device = args.device or DEFAULT_DEVICES[args.runtime]
    return Setting(args.build.resolve(), device, args.torch_device or "cpu", prefixes)


def describe(setting: Setting, names: list[str]) -> dict[str, Any]:
    command = [f"{setting.build}/bin/clpool", "devices", "--json", "--device", setting.device]
    listing = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if listing.returncode:
        sys.exit(listing.returncode)
    device = json.loads(listing.stdout)[0]
    facts = {"device": device["name"], "platform": device["platform"], "driver": device["driver"]}
    return facts | {"cores": CORES, "lanes": device["vector_width"], "benchmarks": names}


def earlier_results(path: Path, setup: dict[str, Any]) -> Results:
    try:
        results = Results.load(path)
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"Cannot resume from {path}: {error}")
    if results.setup != setup:
        sys.exit(f"Cannot resume from {path}, which was run with {results.setup}, not {setup}")
    return results


def show_progress(row: Row, done: int, total: int, best: tuple[str, ...]) -> None:
    print(
        f"[{done}/{total}] {row.case.label}: {table.microseconds(row, 'clpool')} us, "
        f"{number(row.over('floor'))} x floor, speed-up {number(row.speedup(*best))}",
        *row.problems(),
        sep="\n  ",
        file=sys.stderr,
    )


def timed_rows(runner: Runner, cases: list[Case]) -> Iterator[Row]:
    for index, case in enumerate(cases):
        if index % COMPILED_AT_ONCE == 0 and not runner.on_gpu:
            runner.compile_ahead(cases[index : index + COMPILED_AT_ONCE])
        yield Row(case, runner.run(case))


def add_choice(rows: list[Row], sets: list[str], setting: Setting) -> None:
    """Each listed row, and its large one, gets the default's time over the best tiling's."""
    from .fit.choice import default_over_best  # it needs NumPy, as --help does not

    listed = [row.case for row in rows if row.case.layer_set in sets and row.case.size == "listed"]
    ratios = default_over_best(listed, setting)
    for row in rows:
        if row.case.label in ratios:
            row.entries["clpool"]["over_best"] = ratios[row.case.label]


def main() -> int:
    args = options.parse()
    deadline = time.monotonic() + 60 * (args.minutes or float("inf"))
    cases, names = chosen_cases(args), chosen_benchmarks(args)
    setting = chosen_setting(args)
    best = targets.BEST_GPU_PEER if args.torch_device else targets.BEST_CPU_PEER
    folder = args.output or args.build / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "results.json"
    results = Results(describe(setting, names))
    if args.resume and path.exists():
        results = earlier_results(path, results.setup)

    done = {row.case for row in results.rows}
    left = [case for case in cases if case not in done]
    if "compile" in names and args.torch_device == "cuda":
        print(f"torch.compile is compiling {len(left)} rows", file=sys.stderr)
        compile_ahead("compile", left, setting)
    sampling = (3, 0.008) if args.quick else (5, 0.010)
    with closing(Runner(partial(benchmarks_for, args), setting, *sampling)) as runner:
        next_save = 0.0
        for row in timed_rows(runner, left.copy()):
            left.pop(0)
            results.rows.append(row)
            results.versions |= runner.versions
            if time.monotonic() > next_save:
                results.save(path)
                next_save = time.monotonic() + SECONDS_BETWEEN_SAVES
            show_progress(row, len(cases) - len(left), len(cases), best)
            if time.monotonic() > deadline:
                break

    if (args.is_whole or args.choice) and not left:
        results.save(path)
        add_choice(results.rows, ["unseen"] if args.is_whole else args.sets, setting)
    results.targets = targets.evaluate("gpu" if args.torch_device else args.runtime, results.rows)
    results.save(path)
    report = table.report(results, best)
    (folder / "results.md").write_text(report)
    print(report)
    if not args.torch_device and results.rows[0].speedup(*best) > 0:
        from . import chart  # matplotlib comes with the peers

        chart.draw(results, best, folder / "chart.svg")
    print(f"The results are in {folder}", file=sys.stderr)
    if left:
        print(f"{len(left)} rows are left: run it again with --resume", file=sys.stderr)
        return EXIT_UNFINISHED
    return int(any(row.problems() for row in results.rows))


if __name__ == "__main__":
    sys.exit(main())
