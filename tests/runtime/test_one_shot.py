"""One-shot calls from Python and the command line: their binding, their bits, and exit."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command_line import BUILD
from command_line import clpool as command

sys.path.insert(0, str(BUILD / "python"))

import clpool  # noqa: E402
from clpool import _native, _plan  # noqa: E402

LAYER = {"kernel": 3, "stride": 1, "padding": "same_upper", "divisor": "exclude_pad"}
OPTIONS = [f"--{name}={value}" for name, value in LAYER.items()]
FULL = os.environ.get("CLPOOL_TEST_FULL") == "1"


def random(shape):
    return np.random.default_rng(1).standard_normal(shape, np.float32)


def python(script, **environment):
    environment = os.environ | {"PYTHONPATH": str(BUILD / "python")} | environment
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_same_call_gives_the_same_bits_however_often_and_from_either_interface(tmp_path):
    x = random((8, 64, 56, 56))
    first = clpool.avg_pool(x, **LAYER).tobytes()
    assert all(clpool.avg_pool(x, **LAYER).tobytes() == first for _ in range(50))
    _plan.cached_plan.cache_clear()
    assert clpool.avg_pool(x, **LAYER).tobytes() == first
    np.save(tmp_path / "in.npy", x)
    command("run", "in.npy", "-o", "out.npy", *OPTIONS, cwd=tmp_path)
    assert np.load(tmp_path / "out.npy").tobytes() == first


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_only_an_integer_layer_is_specialised_by_use(monkeypatch, dtype):
    bindings, create = [], _native.create_plan
    monkeypatch.setattr(
        _native, "create_plan", lambda *args: (bindings.append(args[3]), create(*args))[1]
    )
    monkeypatch.setattr(_plan, "perf_counter", itertools.count(0, 0.3).__next__)
    _plan.cached_plan.cache_clear()
    x = (random((2, 3, 20, 21)) * 20 + 128).astype(dtype)
    results = {clpool.avg_pool(x, **LAYER).tobytes() for _ in range(20)}
    assert len(results) == 1
    assert bindings == (["one_shot", "specialised"] if dtype == "uint8" else ["one_shot"])


def test_large_tensors_of_many_widths_share_a_program():
    def defines(width):
        return _plan.cached_plan((1, 64, 1024, width), "float32", None, json.dumps(LAYER)).choice[
            :2
        ]

    assert len({defines(width) for width in range(1025, 1030)}) == 1


def test_a_layer_is_specialised_once_it_is_tuned_or_precompiled_but_not_once_it_is_cached(tmp_path):
    shape = (2, 3, 9, 11)
    layer = [*OPTIONS, "--kernels=generic"]
    np.save(tmp_path / "in.npy", random(shape))
    environment = {"CLPOOL_CACHE_DIR": str(tmp_path / "cache")}

    def run(*words):
        return command(*words, cwd=tmp_path, env=environment).stdout

    def binding(*words):
        return json.loads(run("run", "in.npy", "-o", "o.npy", *layer, "--json", *words))["binding"]

    assert binding("--binding=specialised") == "specialised"
    assert binding() == "runtime"

    listed = {"name": "pool", "shape": shape, "dtype": "float32", "args": LAYER}
    (tmp_path / "net.json").write_text(json.dumps({"version": 1, "layers": [listed]}))
    run("precompile", "net.json", "-o", "net.blob", "--kernels=generic")
    assert binding("--blob=net.blob") == "specialised"
    assert binding() == "runtime"

    run("tune", "--shape", "x".join(map(str, shape)), *layer)
    assert binding() == "specialised"
    plan = f"clpool.Plan({shape}, 'float32', binding='one_shot', kernels='generic', **{LAYER})"
    assert "won when" in python(f"import clpool; print({plan}.choice.reason)", **environment)


COMPILING = """
for width in itertools.count(40):
    started.set()
    clpool.Plan((1, 2, 30, width), "float32", kernel=3)
"""
RUNNING = """
x = numpy.ones((64, 64, 64, 64), "float32")
plan = clpool.Plan(x.shape, x.dtype, kernel=3, stride=1, binding="runtime", kernels="generic")
while True:
    started.set()
    plan(x)
"""


@pytest.mark.parametrize("work", [COMPILING, RUNNING], ids=["compiling", "running"])
@pytest.mark.parametrize("runtime", ["default", "intel-cpu"])
def test_python_can_exit_while_a_daemon_thread_is_in_the_driver(runtime, work):
    environment = {"POCL_KERNEL_CACHE": "0"}
    if runtime != "default":
        if not FULL:
            pytest.skip("part of ./dev test --full")
        tools = Path(os.environ["CLPOOL_TOOLS"])
        environment = {"OCL_ICD_VENDORS": str(tools / runtime / "etc/OpenCL/vendors")}
    script = f"""
import itertools, threading, time, numpy, clpool
started = threading.Event()
threading.Thread(target=exec, args=({work!r}, globals()), daemon=True).start()
for _ in range(2):
    assert started.wait(600)
    started.clear()
time.sleep(0.05)
"""
    python(script, **environment)
