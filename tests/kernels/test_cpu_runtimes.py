"""The cpu kernels on runtimes other than PoCL."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from command_line import BUILD

pytestmark = pytest.mark.skipif(
    os.environ.get("CLPOOL_TEST_FULL") != "1", reason="part of ./dev test --full"
)


def run_suite(*command, **environment):
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        env=os.environ | {"CLPOOL_TEST_VARIANT": "cpu_", "CLPOOL_TEST_FULL": "0"} | environment,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("suite", ["test_variants", "test_cpu"])
def test_on_intels_runtime(suite):
    vendors = Path(os.environ["CLPOOL_TOOLS"]) / "intel-cpu/etc/OpenCL/vendors"
    run_suite(BUILD / "bin" / suite, OCL_ICD_VENDORS=str(vendors), CLPOOL_TEST_PROGRAMS="4")


def test_no_access_leaves_a_buffer():
    result = run_suite(
        "oclgrind", BUILD / "bin/test_variants", CLPOOL_TEST_PROGRAMS="3", CLPOOL_TEST_LAYERS="1"
    )
    assert re.sub(r"\d+ warnings? generated.\n", "", result.stderr) == ""
