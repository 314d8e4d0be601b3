"""Every variant under Oclgrind: no race, no stray access, no use of what was never written."""

import re
from dataclasses import replace
from math import prod

import pytest
from bench.cases import Case
from probe import BIN, FULL, H100, options, run

# By default it also simulates the debugging record of every variable, which is most of its time.
# Above -O1, LLVM makes shuffles with undefined lanes, on which its check of unset values crashes.
OCLGRIND = ["oclgrind", "--build-options", "-O1 -debug-info-kind=line-tables-only"]
OCLGRIND += ["--local-mem-size", "49152", "--num-threads", "1"]
CHECKS = ["--check-api", "--data-races", "--uniform-writes", "--uninitialized"]


def square(name, shape, kernel, stride=1, pad=0, **more):
    rank = len(shape) - 2
    return Case(name, shape, (kernel,) * rank, (stride,) * rank, (pad,) * rank, **more)


LAST = {"layout": "last"}
BACK = {"direction": "backward"}
LAYERS = [
    ("gpu_direct", square("row packets", (2, 3, 10, 16), 3, 1, 1)),
    ("gpu_direct", square("channel packets", (1, 16, 7, 9), 3, 2, 1, dtype="float16", **LAST)),
    ("gpu_direct", square("3D", (1, 3, 5, 6, 7), 3, 2, 1, ceil=True, **BACK)),
    ("gpu_direct", Case("adaptive", (1, 4, 13, 11), bins=(3, 4), **LAST, **BACK)),
    ("gpu_staged", square("odd planes", (3, 5, 17, 17), 3, 1, 1)),
    ("gpu_staged", square("bands", (1, 1, 131, 41), 3, 2, 1, dtype="int8")),
    ("gpu_staged", square("odd channels", (1, 3, 11, 23), 2, 2, dtype="bfloat16", **LAST, **BACK)),
    ("gpu_staged", Case("adaptive", (2, 3, 13, 11), bins=(3, 4))),
    ("gpu_separable", square("rows", (2, 1, 21, 40), 11, 1, 5)),
    ("gpu_separable", square("3D", (1, 1, 7, 9, 12), 5, 1, 2, dtype="float16", **BACK)),
    ("gpu_separable", square("channels", (1, 8, 13, 15), 7, 2, 3, dtype="int8", **LAST)),
    ("gpu_reduce", square("planes", (3, 5, 12, 12), 12)),
    ("gpu_reduce", Case("adaptive", (1, 12, 19, 17), bins=(2, 2), dtype="float16", **LAST)),
    ("gpu_reduce", square("parts", (1, 1, 301, 301), 301)),
    ("gpu_direct", square("folds", (1, 2, 9, 12), 3, 1, 1, padding_mode="reflect", **BACK)),
    ("gpu_staged", square("mirrors", (1, 3, 9, 67), 4, 2, 3, padding_mode="reflect", **LAST)),
    ("gpu_axes", square("3D", (2, 1, 7, 9, 12), 7, 1, 3, dtype="int8")),
    ("gpu_axes", square("folds", (1, 1, 300), 201, 2, 100, padding_mode="reflect", **BACK)),
    ("gpu_axes", square("edges", (1, 3, 9, 11), 7, 1, 3, padding_mode="replicate", **LAST, **BACK)),
    ("gpu_axes", square("long strides", (1, 1, 1500), 700, 100)),
]


def simulate(checks, variant, case):
    words = [*options(case, H100), f"--kernels={variant}"]
    return run(*OCLGRIND, *checks, BIN / "gpu_probe", "check", *words)


def global_loads(variant, case):
    """The loads and their bytes, for each input element."""
    report = simulate(["--inst-counts"], variant, case).stdout
    counts = re.findall(r"(\d+) - load global \((\d+) bytes\)", report)
    return [sum(int(count[i]) for count in counts) / prod(case.shape) for i in (0, 1)]


@pytest.mark.parametrize("binding", ["specialised", "runtime"][: 1 + FULL])
@pytest.mark.parametrize("variant, case", LAYERS, ids=[f"{v} {c.name}" for v, c in LAYERS])
def test_a_variant_is_clean(variant, case, binding):
    assert simulate(CHECKS, variant, replace(case, binding=binding)).stderr == ""


@pytest.mark.parametrize(
    "variant, case, most_fetches",
    [
        ("gpu_staged", square("inception", (1, 4, 35, 35), 3, 1, 1), 1),
        ("gpu_staged", square("yolo", (1, 1, 64, 160), 2), 1.2),
        ("gpu_staged", square("video", (1, 1, 16, 28, 28), 3, 1, 1), 1.5),
        ("gpu_separable", square("pranet", (1, 1, 64, 352), 31, 1, 15), 3),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_staged_sources_are_loaded_about_once(variant, case, most_fetches):
    """A load moves up to 16 bytes, so the bytes are bounded too: halos are fetched again."""
    loads, fetched = global_loads(variant, case)
    print(f"{variant} {case.name}: {loads:.2f} loads and {fetched / 4:.2f} fetches an element")
    assert loads <= 1.5
    assert 1 <= fetched / 4 <= most_fetches


@pytest.mark.parametrize("taps", [31, 3001])
@pytest.mark.parametrize(
    "more", [{}, {"padding_mode": "replicate", **BACK}], ids=["forward", "folded"]
)
def test_loads_do_not_grow_with_the_window(taps, more):
    loads, _ = global_loads("gpu_axes", square("line", (1, 1, 6000), taps, 1, taps // 2, **more))
    print(f"{taps} taps: {loads:.2f} loads an element")
    assert 1 <= loads <= 6
