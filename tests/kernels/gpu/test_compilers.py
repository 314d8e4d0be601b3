"""A seeded sample of the benchmark's layers, through each vendor's compiler."""

import random
from dataclasses import replace

import pytest
from bench.cases import Case
from compilers import COMPILERS, compile_cases, is_good
from probe import FULL, SEED, forms, matching

pytestmark = pytest.mark.skipif(not FULL, reason="other vendors' compilers belong to the full run")

UNDER_QEMU = {"mali", "videocore"}


@pytest.mark.parametrize("name", COMPILERS)
def test_kernels_stay_in_registers_and_fill_a_core(name):
    every = forms("float32", "float16", "int8")
    sample = random.Random(f"{SEED} {name}").sample(every, 1 if name in UNDER_QEMU else 6)
    results = list(compile_cases(name, sample))
    assert results
    for case, choice, compiled in results:
        assert is_good(name, case, compiled), (case.label, choice.variant, compiled)


PADDED = [
    Case("tiles", (1, 3, 192, 640), (3, 3), (1, 1), (1, 1), padding_mode="reflect"),
    Case("axes", (1, 3, 336, 321), (25, 25), (1, 1), (12, 12), padding_mode="replicate"),
]


@pytest.mark.parametrize("name", sorted(COMPILERS.keys() - UNDER_QEMU))
def test_gradients_that_fold_back_stay_in_registers(name):
    gradients = [replace(case, direction="backward") for case in PADDED]
    for case, choice, compiled in compile_cases(name, gradients):
        assert is_good(name, case, compiled), (case.label, choice.variant, compiled)


def test_long_segments_do_not_spill_on_intel():
    [(case, choice, compiled)] = compile_cases("intel", matching(["pranet forward"], ["float32"]))
    assert choice.variant == "gpu_separable"
    assert is_good("intel", case, compiled), compiled
