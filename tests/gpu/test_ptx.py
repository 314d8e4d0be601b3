"""The kernels that an H100 would get, through NVIDIA's assembler."""

import pytest
from bench.cases import ELEMENT_BYTES
from probe import FULL, H100, choose, forms
from ptx import compile_choice

pytestmark = pytest.mark.skipif(not FULL, reason="ptxas and libclc belong to the full run")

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
    assert choice.launches == 2 or compiled.divisions == 0

    element = ELEMENT_BYTES[case.dtype]
    for counts, side in (compiled.loads, "READ"), (compiled.stores, "WRITE"):
        intended = element * choice.define("CLPOOL_LANES") * choice.define(f"GPU_{side}_WIDTH")
        if choice.variant == "gpu_staged":
            intended = 16
        assert counts[intended] > 0, (side, intended, counts)
