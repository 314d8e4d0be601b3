"""What each GPU would get for the workload rows. Nothing is run."""

import json
import re
from dataclasses import replace
from math import prod

import pytest
from bench.cases import ELEMENT_BYTES, Case
from probe import BIN, H100, LARGE_BYTES, MALI, PROFILES, choose, forms, matching, run

RESIDENT_ITEMS = 2048  # the most that a compute unit of either holds
FORMS = forms("float32", "float16", "bfloat16", "int8")


@pytest.mark.parametrize("profile", [H100, MALI], ids=["H100", "Mali"])
def test_every_row_gets_a_gpu_kernel_that_fills_the_device(profile):
    device = json.loads(profile.read_text())
    for case in FORMS:
        large = case.enlarged(LARGE_BYTES)
        listed, choice = choose(case, profile), choose(large, profile)
        assert choice.variant.startswith("gpu_"), case.label
        assert choice.defines == listed.defines, f"{case.label}: the program follows the batch"
        assert choice.work_items >= device["compute_units"] * RESIDENT_ITEMS, case.label
        output_bytes = prod(large.target_shape) * ELEMENT_BYTES[case.dtype]
        assert choice.scratch_bytes < output_bytes + 1e6, case.label
        if "GPU_LOCAL_BYTES" in choice.defines:
            assert choice.define("GPU_LOCAL_BYTES") <= device["local_memory"], case.label


def test_every_row_gets_a_gpu_kernel_with_run_time_binding():
    for case in forms("float32"):
        assert choose(replace(case, binding="runtime"), H100).variant.startswith("gpu_"), case.label


def test_a_mali_keeps_small_windows_in_registers():
    for case in FORMS:
        if 0 < max(case.kernel, default=0) <= 5:
            assert choose(case, MALI).variant == "gpu_direct", case.label


@pytest.mark.parametrize("layout", ["first", "last"])
def test_a_few_huge_planes_are_shared_between_all_the_units(layout):
    case = Case("huge", (1, 3, 4096, 4096), bins=(1, 1), layout=layout)
    choice = choose(case, H100)
    assert (choice.variant, choice.launches) == ("gpu_reduce", 1)
    assert choice.work_items // choice.group_size >= 132
    assert choose(case.with_batch(100000), H100).scratch_bytes <= 1e6


def changed(profile, folder, **fields):
    path = folder / "changed.json"
    path.write_text(json.dumps(json.loads(profile.read_text()) | fields))
    return path


def row(label):
    return matching([label], ["float32", "float16"])[0]


@pytest.mark.parametrize(
    "label, variant, slots",
    [
        ("voxel float32", "gpu_separable", {1: 4, 2: 8, 3: 8, 11: 4, 12: 32, 13: 56}),
        ("voxel float16", "gpu_separable", {1: 4, 2: 8, 3: 8, 11: 4, 12: 32, 13: 56}),
        ("pranet float16", "gpu_separable", {2: 8, 12: 8, 13: 352}),
        ("ddrnet first float32", "gpu_direct", {2: 4, 3: 1}),
        ("pspnet first float32", "gpu_staged", {2: 1, 3: 6}),
        ("x3d last float16", "gpu_reduce", {1: 8, 2: 128}),
    ],
)
def test_an_h100_gets_the_tiling_that_was_fastest_on_one(label, variant, slots):
    choice = choose(row(f"{label} forward"), H100)
    tiling = re.findall(r"TILING=(\S+)", choice.defines)[0].split(",")
    assert choice.variant == variant
    assert {slot: int(tiling[slot]) for slot in slots} == slots
    assert "ddrnet" not in label or choice.define("GPU_READ_WIDTH") == 2


@pytest.mark.parametrize(
    "mesa, name, vendor",
    [
        ("mesa-adreno-630", "QUALCOMM Adreno(TM) 740", "QUALCOMM"),
        ("mesa-radeon-rx6800", "gfx1030", "Advanced Micro Devices, Inc."),
        ("mesa-mali-g610", "Mali-G610 r0p0", "ARM"),
    ],
)
def test_a_gpu_is_recognised_under_either_driver(mesa, name, vendor, tmp_path):
    profile = PROFILES / f"{mesa}.json"
    case = row("mixed5d first float32 forward")
    own = changed(profile, tmp_path, name=name, vendor=vendor, dedicated_local_memory=True)
    choice = choose(case, profile)
    assert choose(case, own).defines == choice.defines
    assert ("GPU_DECLARE_GROUP" in choice.defines) == ("adreno" not in mesa)
    unknown = changed(profile, tmp_path, name="?", vendor="?", dedicated_local_memory=True)
    assert choose(case, unknown).defines != choice.defines


def test_a_radeon_under_mesa_uses_the_local_memory_that_it_does_not_report():
    profile = PROFILES / "mesa-radeon-rx6800.json"
    assert choose(row("mixed4 first float32 forward"), profile).variant == "gpu_staged"


@pytest.mark.parametrize(
    "lack, words, message",
    [
        ({"big_endian": True}, [], "big-endian"),
        ({"rounds_toward_zero": True}, [], "cannot round floats to nearest"),
        ({"max_argument_bytes": 256}, [], "takes 256 bytes of kernel arguments"),
        ({"lacks_nan": True}, ["--pad-begin=2", "--empty=nan"], "has no NaN"),
        ({"lacks_int64": True}, ["--dtype=int8", "--output-scale=2"], "64-bit integers.*scale"),
        ({"lacks_int64": True}, ["--dtype=float64"], "no float64"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_device_is_refused_what_it_lacks(lack, words, message, tmp_path):
    layer = ["--shape=1x8x9x9", "--channels-first", "--kernel=2", "--divisor=exclude_pad", *words]
    run(BIN / "gpu_probe", "choose", *layer, f"--profile={H100}")
    with pytest.raises(RuntimeError, match=message):
        run(BIN / "gpu_probe", "choose", *layer, f"--profile={changed(H100, tmp_path, **lack)}")
