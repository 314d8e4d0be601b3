"""The command itself, on Mesa's drivers and on other processors."""

import json
import random
import tempfile
from pathlib import Path

import numpy as np
import pytest
from probe import BIN, FULL, PROFILES, ROOT, SEED, STACKS, cross_build, run

pytestmark = pytest.mark.skipif(not FULL, reason="the stacks belong to the full run")

GPU_VARIANTS = ["gpu_direct", "gpu_staged", "gpu_separable", "gpu_reduce", "gpu_axes"]
CPU_VARIANTS = ["cpu_flat", "cpu_rows", "cpu_columns", "cpu_pixels", "cpu_channels", "cpu_runs"]
LAYER = ["--channels-first", "--kernel=3", "--stride=1"]


@pytest.fixture(name="folder")
def folder_that_a_stack_sees():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for dtype in "float32", "int8":
            np.save(Path(folder, dtype), np.full((2, 8, 9, 9), 7, dtype))
        yield Path(folder)


def verify(stack, command, kernels, *more, programs=1):
    words = [f"--kernels={kernels}", f"--seed={SEED}", f"--programs={programs}", *more]
    return run(STACKS, stack, command, "verify", *words).stdout


def drawn(variants, count, stack):
    return random.Random(f"{SEED} {stack}").sample(variants, count)


@pytest.mark.parametrize("kernels", ["generic", "gpu", *drawn(CPU_VARIANTS, 2, "llvmpipe")])
def test_random_layers_on_llvmpipe(kernels):
    assert "llvmpipe" in verify("llvmpipe", BIN / "clpool", kernels)


def test_the_default_kernels_run_on_llvmpipe(folder):
    command = [STACKS, "llvmpipe", BIN / "clpool"]
    run(*command, "run", folder / "float32.npy", "-o", folder / "out.npy", *LAYER)
    assert (np.load(folder / "out.npy") == np.full((2, 8, 7, 7), 7)).all()
    run(*command, "bench", "--shape=2x8x9x9", *LAYER)


@pytest.mark.parametrize("stack, profile", [("radeon", "radeon-rx6800"), ("adreno", "adreno-630")])
def test_a_stored_profile_is_what_mesa_reports(stack, profile):
    stored = json.loads((PROFILES / f"mesa-{profile}.json").read_text())
    [reported] = json.loads(run(STACKS, stack, BIN / "clpool", "devices", "--json").stdout)
    for field in stored.keys() - {"name", "driver", "global_memory"}:
        assert reported[field] == stored[field], field


def test_a_raspberry_pi_is_given_no_64_bit_integer(folder):
    """Its driver aborts on one. The shim runs no kernel, so the results mean nothing."""
    command = [STACKS, "videocore", cross_build("arm64", "clpool_cli") / "clpool", "run", *LAYER]
    run(*command, folder / "float32.npy", "-o", folder / "out.npy", "--binding=specialised")
    with pytest.raises(RuntimeError, match="V3D.* has no 64-bit integers"):
        run(*command, folder / "int8.npy", "-o", folder / "out.npy", "--output-scale=2")


def test_the_baselines_of_bench_compile_for_a_raspberry_pi():
    """The command itself stops before them, as the shim's results are wrong."""
    compiler = cross_build("arm64", "gpu_compile") / "gpu_compile"
    run(STACKS, "videocore", compiler, ROOT / "host/cli/bench/baselines.cl", "-DON_CPU=0")


@pytest.mark.parametrize("host", ["arm64", "armhf"])
def test_random_layers_on_arm(host):
    [kernels] = drawn(CPU_VARIANTS + GPU_VARIANTS, 1, host)
    verify(host, cross_build(host, "clpool_cli") / "clpool", kernels, "--binding=runtime")


def test_32_bit_x86():
    programs = cross_build("i386", "clpool_cli", "test_resolve", "test_tile", "test_edge_rules")
    for name in "test_resolve", "test_tile", "test_edge_rules":
        run(STACKS, "i386", programs / name)
    for kernels in "generic", *drawn(CPU_VARIANTS, 1, "i386"), *drawn(GPU_VARIANTS, 1, "i386"):
        verify("i386", programs / "clpool", kernels, "--binding=runtime", programs=2)
