"""Every recorded case without a quirk passes under every family."""

import json
import os
import subprocess
from pathlib import Path

import pytest

FILES = sorted((Path(__file__).parents[1] / "data" / "conformance").glob("*.jsonl"))
CASES = [json.loads(line) for file in FILES for line in file.read_text().splitlines()]
CLPOOL = Path(os.environ["CLPOOL_BUILD_DIR"]) / "bin" / "clpool"
FULL = os.environ.get("CLPOOL_TEST_FULL") == "1"


@pytest.mark.parametrize("family", ["generic", "cpu", "gpu"])
def test_recorded_cases(family):
    """The full run repeats the channels to 67, which reaches the vector loops and their tails."""
    channels = ["--channels", "67"] if FULL else []
    result = subprocess.run(
        [CLPOOL, "verify", *FILES, "--kernels", family, *channels], capture_output=True, text=True
    )
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    quirks = sum("quirks" in case for case in CASES)
    assert len(CASES) >= 3500
    assert result.stdout.endswith(f"\n{len(CASES) - quirks} passed, 0 failed, {quirks} skipped\n")
