"""Blocking runs on Intel's CPU runtime, which takes pointers, and runs small jobs on the caller."""

import os
import subprocess
from pathlib import Path

import pytest
from command_line import BUILD


@pytest.mark.skipif(os.environ.get("CLPOOL_TEST_FULL") != "1", reason="part of ./dev test --full")
@pytest.mark.parametrize("suite", ["test_host", "test_buffers", "test_execute", "test_faults"])
def test_on_intels_runtime(suite):
    vendors = Path(os.environ["CLPOOL_TOOLS"]) / "intel-cpu/etc/OpenCL/vendors"
    environment = os.environ | {"OCL_ICD_VENDORS": str(vendors)}
    subprocess.run([BUILD / "bin" / suite], env=environment, check=True)
