"""Images on the vendors' own runtimes: Intel's FPGA emulator, and XRT's no-op device."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import BUILD, clpool, refusal
from images import (
    EXAMPLES,
    FULL,
    VERSION_1,
    clang,
    every_pipeline,
    first_prefix,
    generate,
    passes,
    source_for,
    stand_ins,
    stored_source,
    write_layers,
)
from xclbin import xclbin

pytestmark = pytest.mark.skipif(not FULL, reason="the vendors' runtimes belong to the full run")


@pytest.fixture
def emulator(tmp_path):
    library = Path(os.environ["CLPOOL_TOOLS"], "intel-fpga/lib/intel-ocl-cpu/libintelocl_emu.so")
    assert library.exists()
    (tmp_path / "emulator.icd").write_text(f"{library}\n")
    return {"OCL_ICD_VENDORS": str(tmp_path / "emulator.icd"), "CLPOOL_DEVICE": "fpga"}


@pytest.fixture
def xrt(tmp_path):
    """XRT is never registered for the whole system, where it would abort other programs."""
    libraries = list(Path("/usr/lib").glob("*/libx[ri][tl]*.so.2"))
    assert libraries, "libxrt1 is not installed"
    (tmp_path / "lib").mkdir()
    for library in libraries:
        (tmp_path / "lib" / library.name).symlink_to(library)
    return {
        "OCL_ICD_VENDORS": "libxilinxopencl.so.2",
        "XILINX_XRT": str(tmp_path),
        "XCL_EMULATION_MODE": "noop",
        "CLPOOL_DEVICE": "fpga",
    }


def emulated_image(layer_file, folder, emulator, *options):
    generate(layer_file, folder, "intel", *options)
    source, image = folder / "pool.cl", folder / "pool.aocx"
    clpool("fpga", "compile", source, "-o", image, env=emulator)
    source.unlink()
    return image


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_network_runs_from_a_saved_binary(tmp_path, emulator, example):
    image = emulated_image(example, tmp_path, emulator)
    report = clpool("fpga", "check", example, "--image", image, env=emulator).stdout
    count = len(json.loads(example.read_text())["layers"])
    assert report.endswith(f"\n{count} passed, 0 failed, 0 skipped\n")


def test_the_movers_of_version_1_still_run(tmp_path, emulator):
    emulator["CL_CONFIG_CPU_TARGET_ARCH"] = "corei7-avx"  # for float16, as in docs/fpga.md
    (tmp_path / "movers.cl").write_text(stored_source("movers"))
    (tmp_path / "own.cl").write_text('#include "movers.cl"\n')
    clpool("fpga", "compile", tmp_path / "own.cl", "-o", tmp_path / "own.aocx", env=emulator)
    assert passes(VERSION_1 / "layers.json", tmp_path / "own.aocx", emulator) == 10


def test_the_commands_take_an_aocx(tmp_path, emulator):
    layer_file = write_layers(tmp_path, every_pipeline("int8"))
    image = emulated_image(layer_file, tmp_path, emulator, "--lanes", 8)
    report = json.loads(clpool("verify", "--image", image, "--json", env=emulator).stdout)
    assert report["passed"] >= 150

    np.save(tmp_path / "x.npy", np.array([[[2, 3, -2, -3, 1, 2]]], np.int8))
    words = ["run", tmp_path / "x.npy", "-o", tmp_path / "y.npy", "--kernel", 2, "--image"]
    clpool(*words, image, env=emulator)
    assert np.load(tmp_path / "y.npy").tolist() == [[[3, -3, 2]]]
    layer = ["--shape", "1x4x8x8", "--dtype", "int8", "--kernel", 2]
    assert "fpga_" in clpool("bench", *layer, "--image", image, "--json", env=emulator).stdout

    (tmp_path / "short.aocx").write_bytes(image.read_bytes()[:-1000])
    assert "cut short" in refusal(*words, tmp_path / "short.aocx", env=emulator)


def test_streams_run_between_a_producer_and_a_consumer(emulator):
    program = BUILD / "bin" / "fpga_streams"
    result = subprocess.run(
        [program], env=os.environ | emulator, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stdout + result.stderr


def signatures_in(source):
    """Each kernel's parameters for xclbin(), as a compiler lays them out."""
    prefix = first_prefix(source)
    probes = "".join(f"constant int size_{t} = sizeof({prefix}{t}_t);" for t in ("job", "move"))
    ir = clang(source + probes, *stand_ins("amd"), "-w", "-S", "-emit-llvm", "-o", "-").stdout
    sizes = dict(re.findall(r"@size_(\w+) = .* i32 (\d+)", ir))
    kernels = re.findall(r"spir_kernel void @(\w+)\(%struct\.\w+_(job|move)_t(.*)", ir)
    return {name: (int(sizes[kind]), rest.count("addrspace(1)")) for name, kind, rest in kernels}


@pytest.mark.parametrize(("memory", "kernels"), [("direct", 4), ("movers", 12)])
def test_an_xclbin_loads_and_launches(tmp_path, xrt, memory, kernels):
    """No kernel code runs on this device, so the results mean nothing."""
    source = source_for(tmp_path, every_pipeline(), "amd", "--memory", memory, "--lanes", 4)
    signatures = signatures_in(source)
    assert len(signatures) == kernels and max(map(len, signatures)) <= 30
    image = tmp_path / "pool.xclbin"
    np.save(tmp_path / "x.npy", np.ones((2, 20, 50, 24), np.float32))
    words = ["run", tmp_path / "x.npy", "-o", tmp_path / "y.npy", "--channels-last"]
    words += ["--image", image]

    def run(contents, *options, status=0):
        image.write_bytes(contents)
        return clpool(*words, *options, env=xrt, status=status)

    good = xclbin(signatures)
    mismatched = xclbin({name: (size + 8, n) for name, (size, n) in signatures.items()})
    assert "fpga_window" in run(good, "--kernel", 3, "--stride", 1, "--verbose").stdout
    assert np.load(tmp_path / "y.npy").shape == (2, 18, 48, 24)
    assert "fpga_bins" in run(good, "--adaptive-output", 1, "--verbose").stdout
    assert "CL_INVALID_ARG_SIZE" in run(mismatched, "--kernel", 3, status=1).stderr
    assert "cut short" in run(good[:-8], "--kernel", 3, status=1).stderr
    assert "no FPGA image" in run(b"not an image" * 100, "--kernel", 3, status=1).stderr
