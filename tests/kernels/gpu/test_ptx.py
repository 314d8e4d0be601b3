"""The kernels that an H100 would get, through NVIDIA's compiler and assembler."""

import pytest
from bench.cases import ELEMENT_BYTES, Case
from probe import FULL, H100, choose, forms
from ptx import compile_choice, to_ptx

pytestmark = pytest.mark.skipif(not FULL, reason="NVIDIA's tools belong to the full run")

# Every row as it is raced first, and a share of the other types and of the gradients.
FORMS = forms("float32", "float16", "bfloat16", "int8")
FIRST = [case for case in FORMS if case.dtype == "float32" and not case.backward]
CASES = FIRST + [case for case in FORMS if case not in FIRST][::5]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.label)
def test_a_kernel_stays_in_registers_and_keeps_its_packets_whole(case, tmp_path):
    choice = choose(case, H100)
    compiled = compile_choice(choice, tmp_path)
    assert compiled.private_bytes == 0
    assert compiled.registers * choice.group_size <= 65536 // 2, "two groups must fit a unit"
    assert choice.scratch_bytes > 0 or compiled.divisions == 0

    element = ELEMENT_BYTES[case.dtype]
    for counts, side in (compiled.loads, "READ"), (compiled.stores, "WRITE"):
        intended = element * choice.define("CLPOOL_LANES") * choice.define(f"GPU_{side}_WIDTH")
        if choice.variant == "gpu_staged":
            intended = 16
        assert counts[intended] > 0, (side, intended, counts)


@pytest.mark.parametrize("variant", ["direct", "staged", "separable", "reduce", "axes"])
def test_a_geometry_bound_at_run_time_is_not_copied_to_the_stack(variant):
    case = Case("any variant's", (2, 8, 40, 40), (7, 7), (1, 1), (3, 3), binding="runtime")
    assert "__local_depot" not in to_ptx(choose(case, H100, f"--kernels=gpu_{variant}"))


@pytest.mark.parametrize("variant", ["cpu_separable", "cpu_lines"])
def test_a_cpu_kernel_leaves_the_driver_its_local_memory(variant, tmp_path):
    """`clpool verify` runs them on any device. The assembler refuses more than 48 KB."""
    case = Case("small planes", (2, 64, 9, 9), (3, 3), (1, 1), (1, 1), binding="runtime")
    assert compile_choice(choose(case, H100, f"--kernels={variant}"), tmp_path).registers > 0


@pytest.mark.parametrize("kernels", ["generic", "gpu_direct"])
def test_no_kernel_counts_on_the_global_id(kernels):
    """NVIDIA's is a signed 32-bit sum, to which %envreg3 gives the launch's offset."""
    assert "%envreg3" not in to_ptx(choose(FIRST[0], H100, f"--kernels={kernels}"))
