"""The fpga family gives every recorded forward result."""

import json

from command_line import ROOT, clpool
from images import FULL


def test_every_forward_case_passes(tmp_path):
    cases = [
        json.loads(line)
        for file in sorted((ROOT / "tests" / "data" / "conformance").glob("*.jsonl"))
        for line in file.read_text().splitlines()
    ]
    forward = [
        {key: value for key, value in case.items() if key != "op" and not key.startswith("grad_")}
        for case in cases
        if "quirks" not in case
    ]
    assert len(forward) > 3000
    file = tmp_path / "forward.jsonl"
    file.write_text("\n".join(map(json.dumps, forward)))
    for words in [[]] + [["--channels", 67]] * FULL:
        report = json.loads(clpool("verify", file, "--kernels", "fpga", "--json", *words).stdout)
        assert (report["passed"], report["skipped"]) == (len(forward), 0)
        assert set(report["variants"]) == {"fpga_window", "fpga_bins"}
