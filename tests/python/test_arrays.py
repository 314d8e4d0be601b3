"""The Python package, on NumPy and PyOpenCL arrays. frameworks/ has the other frameworks."""

import copy
import os
import pickle
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
import pytest
from command_line import BUILD

sys.path.insert(0, str(BUILD / "python"))

import clpool  # noqa: E402
from clpool import _memory, _native, _plan  # noqa: E402

# With the generic kernel and run-time binding, one program serves most of these tests.
SHARED = {"binding": "runtime", "kernels": "generic"}
WINDOW = {"kernel": [3, 2], "stride": [1, 1]}
SHAPE = (4, 3, 7, 6)


def random(shape=SHAPE, dtype=np.float32):
    return np.random.default_rng(1).uniform(1, 9, shape).astype(dtype)


def pooled(x):
    return np.lib.stride_tricks.sliding_window_view(x.astype(float), (3, 2), (2, 3)).mean((4, 5))


def gradient(dy):
    return pooled(np.pad(dy, [(0, 0), (0, 0), (2, 2), (1, 1)]))


def assert_close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=1e-5)


@pytest.fixture(scope="module")
def plan():
    return clpool.Plan(SHAPE, np.float32, **WINDOW, **SHARED)


def test_the_documented_calls():
    x = random()
    pads = {"pad_begin": [1, 1], "pad_end": [1, 1], "rounding": "floor", "divisor": "include_pad"}
    plan = clpool.Plan(x.shape, x.dtype, channels_last=False, kernel=[3, 2], stride=[1, 1], **pads)
    want = pooled(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]))
    y = np.empty(plan.output_shape, np.float32)
    assert plan(x, out=y) is y
    assert_close(y, want)
    assert not plan.choice.variant.startswith("generic")
    y = clpool.avg_pool(x, like="pytorch", kernel_size=(3, 2), stride=1, padding=np.int64(1))
    assert_close(y, want)


def test_the_layout_follows_the_framework():
    x = random()
    last = np.ascontiguousarray(np.moveaxis(x, 1, -1))
    y = clpool.avg_pool(last, like="tensorflow", ksize=[3, 2], strides=1, padding="VALID", **SHARED)
    assert_close(np.moveaxis(y, -1, 1), pooled(x))
    assert clpool.Layer(last.shape, "float32", channels_last=True, kernel=2).channels_last


VIEWS = {
    "stepped": lambda shape: random([2 * n for n in shape])[::2, 1::2, ::2, ::2],
    "reversed": lambda shape: random(shape)[::-1, :, ::-1],
    "fortran": lambda shape: np.asfortranarray(random(shape)),
    "channels innermost": lambda shape: np.moveaxis(random([shape[i] for i in (0, 2, 3, 1)]), 3, 1),
    "one image, with a batch stride of 0": lambda shape: random(shape[1:])[None, :, ::-1],
    "smaller batch": lambda shape: random(shape)[1:3],
}
READ_ONLY_VIEWS = {
    "broadcast": lambda shape: np.broadcast_to(random(shape[2:]), shape),
    "broadcast scalar": lambda shape: np.broadcast_to(np.float32(2), shape),
    "big-endian": lambda shape: random(shape, ">f4"),
    "unaligned": lambda shape: np.ndarray(shape, "f4", b"." + random(shape).tobytes(), 1),
    "no images": lambda shape: random(shape)[:0],
}


@pytest.mark.parametrize("name", VIEWS | READ_ONLY_VIEWS)
def test_any_view_can_be_read(plan, name):
    view = (VIEWS | READ_ONLY_VIEWS)[name]
    x, dy = view(SHAPE), view(plan.output_shape)
    for _ in range(2):  # the second call repeats what the first worked out
        assert_close(plan(x), pooled(x))
        assert_close(plan.backward(dy), gradient(dy))


@pytest.mark.parametrize("name", VIEWS)
def test_any_view_can_be_written(plan, name):
    out = VIEWS[name](plan.output_shape)
    x = random()[: len(out)]
    for source in (x, x + 1):
        assert_close(plan(source, out=out), pooled(source))


def test_only_views_with_no_contiguous_run_are_copied(monkeypatch, plan):
    sources, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda *args: (sources.append(args[1]), run(*args)))
    for name, view in VIEWS.items():
        y = plan(x := view(SHAPE))
        assert (sources[-1] != x.ctypes.data) == (name in ("stepped", "fortran"))
        assert y.ctypes.data % 64 == 0


def test_an_output_inside_a_concatenation_leaves_the_rest(plan):
    x, joined = random(), np.zeros((4, 9, 5, 5), np.float32)
    plan(x, out=joined[:, 3:6])
    assert_close(joined[:, 3:6], pooled(x))
    assert not joined[:, :3].any() and not joined[:, 6:].any()


@pytest.mark.parametrize("dtype", ["float16", "uint8"])
def test_other_types(dtype):
    x = random(dtype=dtype)
    y = clpool.avg_pool(x, **WINDOW, **SHARED)
    assert y.dtype == dtype
    want = np.floor(pooled(x) + 0.5) if dtype == "uint8" else pooled(x)
    np.testing.assert_allclose(y, want, rtol=1e-3)


@pytest.mark.parametrize(
    "arguments, kind, words",
    [
        ({"kernel": 0}, clpool.InvalidArgumentError, "kernel"),
        ({"kernal": 2}, ValueError, "kernal"),
        ({"kernel": 3, "pad_begin": 1}, clpool.AmbiguousError, "exclude_pad"),
        ({"kernel": 2, "like": "torch7"}, ValueError, "pytorch"),
        ({"kernel": 2, "device": "no such thing"}, clpool.NoDeviceError, "no such thing"),
        ({"kernel": 2, "device": 2.5}, TypeError, "device"),
        ({"kernel": 2, "binding": "late"}, ValueError, "runtime"),
        ({"kernel": object()}, TypeError, "parameter"),
        ({"kernel": 2, "divisor": "kernel\0"}, ValueError, "divisor"),
    ],
)
def test_bad_parameters_raise_the_librarys_message(arguments, kind, words):
    with pytest.raises(kind, match=words):
        clpool.avg_pool(random(), **arguments)


def test_errors_survive_pickling():
    with pytest.raises(clpool.Error) as caught:
        clpool.Layer(SHAPE, "float32", kernel=3, pad_begin=1)
    assert pickle.loads(pickle.dumps(caught.value)).status == "CLPOOL_AMBIGUOUS"


@pytest.mark.parametrize("shape", [(), (4, 4), (2,) * 6, (2,) * 40, (1, -1, 4)])
def test_bad_shapes_are_refused(shape):
    with pytest.raises(clpool.InvalidArgumentError):
        clpool.Layer(shape, "float32", kernel=2)


def test_bad_tensors_are_refused(plan):
    x, y = random(), random(plan.output_shape)
    plan(x), plan(x, out=y.copy())  # a call that differs from these must be checked anew
    frozen = y.copy()
    frozen.flags.writeable = False
    everywhere = np.lib.stride_tricks.as_strided(y, strides=(0,) * 4)
    for source, out, words in [
        (random((5, 3, 7, 6)), None, r"takes float32 \(4, 3, 7, 6\)"),
        (x[..., 1:], None, "takes"),
        (np.float32(1), None, "takes"),
        (x.astype(float), None, "float64"),
        (x, y[1:], "out is"),
        (x, y.astype("f2"), "float16"),
        (x, y.astype(">f4"), "native"),
        (x, np.broadcast_to(y, y.shape), "writable"),
        (x, frozen, "writable"),
        (x, y.tolist(), "writable"),
        (x.view("i4"), None, "int32"),
        (x, everywhere, "broadcast"),
        (x, x[:, :, :5, :5], "overlap"),
    ]:
        with pytest.raises(clpool.InvalidArgumentError, match=words):
            plan(source, out=out)
    assert (x == random()).all() and (y == random(y.shape)).all()
    with pytest.raises(TypeError, match="mask"):
        plan(np.ma.masked_less(x, 2))
    with pytest.raises(ValueError, match="complex64"):
        clpool.avg_pool(x.astype("c8"), kernel=2)


def test_avg_pool_keeps_a_bounded_number_of_plans():
    _plan.cached_plan.cache_clear()
    for width in [2, 2, *range(3, _plan.CACHED_PLANS + 9)]:
        x = random((1, 1, 3, width))
        assert_close(clpool.avg_pool(x, **WINDOW, **SHARED), pooled(x))
    kept = _plan.cached_plan.cache_info()
    assert (kept.hits, kept.currsize) == (1, _plan.CACHED_PLANS)


def test_avg_pool_tells_apart_arguments_that_look_alike():
    x = random()
    for kernel in ([3, 2], np.array([3, 2], "i4")):
        assert_close(clpool.avg_pool(x, kernel=kernel, stride=1, **SHARED), pooled(x))
    for kernel in ([3, 2.5], [3, True], np.array([3, 2], "i4").view("f4")):
        with pytest.raises(clpool.InvalidArgumentError, match="kernel"):
            clpool.avg_pool(x, kernel=kernel, stride=1, **SHARED)


def test_a_large_result_is_reused_only_when_no_view_of_it_is_left(monkeypatch):
    monkeypatch.setattr(_memory, "RECYCLED_FROM", 1)
    monkeypatch.setattr(_memory.Lease, "spares", {})
    plan, x = clpool.Plan(SHAPE, np.float32, **WINDOW, **SHARED), random()
    y = plan(x)
    address, view = y.ctypes.data, memoryview(y[1:].T[::2])
    del y
    other = plan(x + 1)
    assert_close(np.asarray(view), pooled(x)[1:].T[::2])
    del view
    assert len(_memory.Lease.spares) == 1
    again = plan(x + 2)
    assert again.ctypes.data == address and not _memory.Lease.spares
    assert_close(again, pooled(x + 2))
    assert_close(other, pooled(x + 1))


def test_spare_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(_memory.Lease, "spares", {})
    most = _memory.MOST_SPARE_BYTES
    for size, kept in [(most // 2, 1), (most // 3, 2), (most // 4, 2), (most, 0)]:
        _memory.array_maker((size,), _memory.BYTE)()
        assert len(_memory.Lease.spares) == kept


def test_a_plan_can_be_copied_and_pickled():
    window = copy.deepcopy(WINDOW)
    plan = clpool.Plan(SHAPE, np.float32, **window, **SHARED)
    window["kernel"][0] = 1
    for twin in (copy.deepcopy(plan), pickle.loads(pickle.dumps(plan))):
        assert twin.choice == plan.choice
        assert_close(twin(random()), pooled(random()))


@pytest.mark.parametrize(
    "dtype, name", [("f4", "float32"), (">f2", "float16"), (float, "float64"), ("bfloat16",) * 2]
)
def test_a_type_can_be_spelt_as_in_numpy(dtype, name):
    assert clpool.Layer(SHAPE, dtype, kernel=2).dtype == name


def test_threads_share_a_plan(plan):
    inputs = [random() * i for i in range(1, 40)]
    with ThreadPoolExecutor(4) as threads:
        for x, y in zip(inputs, threads.map(plan, inputs), strict=True):
            assert_close(y, pooled(x))


def test_the_gil_is_released(plan):
    """With no switching, another thread runs only if this one lets go."""
    x, ticks, stop = random(), [], threading.Event()
    y = plan(x)

    def tick():
        while not stop.is_set():
            ticks.append(None)
            time.sleep(1e-5)

    thread, interval = threading.Thread(target=tick), sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        ticks.clear()
        assert any(plan(x, out=y) is y and ticks for _ in range(100_000))
    finally:
        stop.set()
        sys.setswitchinterval(interval)
        thread.join()


def test_a_forked_child_gets_an_error_and_not_a_hang(plan):
    x = random()
    if (child := os.fork()) == 0:
        try:
            plan(x)
        except clpool.UnsupportedError as error:
            os._exit("spawn" not in str(error))
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


@pytest.fixture(scope="module")
def queue():
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    return cl.CommandQueue(context, properties=unordered)


def test_pyopencl_arrays_stay_on_the_callers_queue(plan, queue):
    x = random((5, 3, 7, 12))
    view = cl_array.to_device(queue, x)[1:, :, :, ::2]
    gate = cl.UserEvent(queue.context)
    view.add_event(gate)
    y = plan(view)
    is_waiting = y.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert is_waiting and y.queue is queue and y.events[-1].command_queue == queue
    assert_close(y.get(), pooled(x[1:, :, :, ::2]))
    dx = cl_array.empty(queue, SHAPE, np.float32)
    assert_close(plan.backward(y, out=dx).get(), gradient(y.get()))
    assert_close(clpool.avg_pool(dx, **WINDOW, **SHARED).get(), pooled(dx.get()))


def test_bad_pyopencl_arrays_are_refused(plan, queue):
    x = cl_array.to_device(queue, random())
    elsewhere = cl.CommandQueue(cl.Context([queue.device]))
    for source, out, words in [
        (x.with_queue(None), None, "queue"),
        (x, random(plan.output_shape), "PyOpenCL"),
        (x, cl_array.empty(elsewhere, plan.output_shape, np.float32), "context"),
    ]:
        with pytest.raises(clpool.Error, match=words):
            plan(source, out=out)
