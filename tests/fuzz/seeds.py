"""Starting inputs for each fuzz target, by its name."""

import io
import json
import struct
from pathlib import Path

import numpy

ROOT = Path(__file__).resolve().parents[2]


def arguments():
    """A few recorded calls of each framework, and clpool's own parameters."""
    yield b"\n011188\nkernel=3x3\nstride=2\npad_begin=[1,0]\ndivisor=exclude_pad\nempty=nan"
    for path in sorted((ROOT / "tests/data/conformance").glob("*.jsonl")):
        for line in path.read_text().splitlines()[::12]:
            case = json.loads(line)
            words = [f"{name}={json.dumps(value)}" for name, value in case["args"].items()]
            tensor = "00" + "".join(chr(48 + size % 48) for size in case["input_shape"])
            yield "\n".join([case["framework"], tensor, *words]).encode()


def descriptor():
    for rank in range(3):
        for mode in range(3):
            head = [rank, 0, 1 + mode % 2, 1, 1, 0, mode, 0]
            yield bytes(head + [2, 8] + [n for n in (20, 3, 2, 1, 1) for _ in range(rank + 1)])


def npy():
    for dtype in ("<f4", ">f2", "|i1"):
        file = io.BytesIO()
        numpy.save(file, numpy.zeros((1, 2, 3), dtype))
        yield file.getvalue()


def layer_file():
    for path in sorted((ROOT / "fpga/examples").glob("*.json")):
        for layer in json.loads(path.read_text())["layers"]:
            ranged = layer | {"min_shape": layer["shape"], "input_stream": "pixels"}
            yield json.dumps({"version": 1, "layers": [ranged]}).encode()


def profile():
    for path in sorted((ROOT / "tests/data/profiles").glob("*.json")):
        yield path.read_bytes()


def tuning():
    yield b"clpool-tuning 1\n" + b"0" * 32 + b" 2 generic_gather 0 0123456789abcdef\n"


def blob():
    yield bytes(16) + struct.pack("=Q", 4) + b"code"
    yield b"\x89clpool\n" + struct.pack("=QQ", 1, 0) + bytes(600)


def image():
    yield b"xclbin2" + bytes(500)
    yield b"\x7fELF\x02" + bytes(35) + struct.pack("<Q12xH2x", 64, 1) + bytes(64)
    yield b"clpool1_" + b"0" * 22


SEEDS = {
    make.__name__: make
    for make in (arguments, descriptor, npy, layer_file, profile, tuning, blob, image)
}
