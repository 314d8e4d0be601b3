"""The kernels that other devices would get, run on this one against the reference."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from bench.cases import Case
from probe import BIN, FULL, H100, MALI, PROFILES, SEED, TOOLS, choose, forms, options, run

INTEL = {"OCL_ICD_VENDORS": str(TOOLS / "intel-cpu/etc/OpenCL/vendors")}
on_intel = pytest.mark.skipif(not FULL, reason="Intel's CPU runtime belongs to the full run")

# A share of the rows' forms, which the seed moves on. The step is coprime to the forms of a row.
FORMS = forms("float32", "float16", "bfloat16", "int8")
ROWS = FORMS[SEED % 11 :: 11 if FULL else 33]


def sweep(profile, programs, seed, **environment):
    words = ["--kernels=gpu", f"--profile={profile}", f"--programs={programs}"]
    report = run(BIN / "clpool", "verify", *words, f"--seed={SEED * 10 + seed}", **environment)
    assert len(re.findall(r"^  gpu_\w+ +ran \d+$", report.stdout, re.MULTILINE)) == 5, report.stdout
    return report.stdout


def check(case, profile=H100, **environment):
    run(BIN / "gpu_probe", "check", *options(case, profile), **environment)


@pytest.mark.parametrize("case", ROWS, ids=lambda case: case.label)
def test_a_row_on_the_kernel_of_an_h100(case):
    check(case.with_batch(1))


@on_intel
@pytest.mark.parametrize("case", ROWS[::3], ids=lambda case: case.label)
def test_a_row_on_the_kernel_of_a_mali_on_intel(case):
    check(case.with_batch(1), MALI, **INTEL)


@pytest.mark.parametrize("profile", [H100, MALI][: 1 + FULL], ids=lambda path: path.stem)
def test_random_layers(profile):
    sweep(profile, 2 if FULL else 1, 0)


@on_intel
def test_random_layers_on_intel():
    assert "Intel" in sweep(H100, 4, 1, **INTEL)


def test_random_layers_with_32_bit_indices_and_no_fma():
    variants = ["generic", "gpu_direct", "gpu_staged", "gpu_separable", "gpu_reduce", "gpu_axes"]
    words = [f"--profile={PROFILES / 'mesa-videocore-7.json'}", f"--seed={SEED}", "--programs=1"]
    for kernels in variants if FULL else [variants[SEED % len(variants)]]:
        run(BIN / "clpool", "verify", *words, f"--kernels={kernels}")


@pytest.mark.skipif(not FULL, reason="it compiles several tilings")
def test_the_comparison_of_tilings():
    words = ["--bytes=1", "--seconds=2", "--dtype=float32", f"--profile={H100}", "hifigan forward"]
    report = run(sys.executable, Path(__file__).with_name("tilings.py"), *words).stdout
    assert re.search(r"hifigan.* default is \d+% slower than the best", report), report


def test_random_layers_on_a_tiny_device(tmp_path):
    profile = tmp_path / "tiny.json"
    limits = {"max_group_size": 4, "local_memory": 1024}
    profile.write_text(json.dumps(json.loads(H100.read_text()) | limits))
    sweep(profile, 3 if FULL else 1, 2, POCL_MAX_WORK_GROUP_SIZE="4")


@pytest.mark.parametrize(
    "layout, shape", [("first", (2, 1, 901, 903)), ("last", (2, 20, 160, 150))]
)
def test_windows_that_are_split(layout, shape):
    case = Case("split", shape, bins=(1, 1), layout=layout)
    for binding in ["specialised", "runtime"][: 1 + FULL]:
        assert choose(replace(case, binding=binding), H100).scratch_bytes > 0
        check(replace(case, binding=binding))
