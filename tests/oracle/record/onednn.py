"""Record oneDNN's pooling primitive on the CPU, through the libdnnl in this Python's prefix."""

import ctypes as C
import os
import sys

import numpy as np

from . import common

lib = C.CDLL(os.path.join(sys.prefix, "lib", "libdnnl.so"))
TYPES = {"float32": 3, "int8": 5, "uint8": 6}
ALGORITHMS = {"pooling_avg_include_padding": 0x2FF, "pooling_avg_exclude_padding": 0x3FF}
FORWARD_TRAINING, FORWARD_INFERENCE, SRC, DST, DIFF_SRC, DIFF_DST = 64, 96, 1, 17, 129, 145


class Argument(C.Structure):
    _fields_ = [("index", C.c_int), ("memory", C.c_void_p)]


def call(name, *args):
    if getattr(lib, "dnnl_" + name)(*args):
        raise RuntimeError(name)


def create(name, *args):
    handle = C.c_void_p()
    call(name, C.byref(handle), *args)
    return handle


def dims(numbers):
    return (C.c_int64 * 12)(*numbers)


def describe(a):
    strides = [s // a.itemsize for s in a.strides]
    return create(
        "memory_desc_create_with_strides", a.ndim, dims(a.shape), TYPES[a.dtype.name], dims(strides)
    )


def execute(descriptor, arrays):
    memories = [
        Argument(i, create("memory_create", describe(a), engine, C.c_void_p(a.ctypes.data)))
        for i, a in arrays.items()
    ]
    call(
        "primitive_execute",
        create("primitive_create", descriptor),
        stream,
        2,
        (Argument * 2)(*memories),
    )
    call("stream_wait", stream)


def run(args, last, x, dy=None):
    def view(a):
        return np.moveaxis(a, -1, 1) if last else a

    out = args["dst_spatial"]
    y = np.zeros([len(x)] + out + [x.shape[-1]] if last else list(x.shape[:2]) + out, x.dtype)
    shared = [ALGORITHMS[args["algorithm"]], describe(view(x)), describe(view(y))]
    shared += [
        dims(args[name]) for name in ("strides", "kernel", "dilation", "padding_l", "padding_r")
    ]
    kind = FORWARD_TRAINING if x.dtype.kind == "f" else FORWARD_INFERENCE
    forward = create("pooling_forward_primitive_desc_create", engine, kind, *shared, None)
    if dy is None:
        execute(forward, {SRC: view(x), DST: view(y)})
        return y
    dx = np.zeros_like(x)
    backward = create("pooling_backward_primitive_desc_create", engine, *shared, forward, None)
    execute(backward, {DIFF_DST: view(dy), DIFF_SRC: view(dx)})
    return dx


def make_case(rng):
    rank, last = rng.choice([1, 2, 2, 3]), rng.random() < 0.5
    shape, size, kernel, stride = common.geometry(rng, rank, last)
    dilation = [rng.randint(0, 1) for _ in kernel] if rng.random() < 0.3 else [0] * rank
    left, right = (
        [k if rng.random() < 0.1 / rank else rng.randint(0, k - 1) for k in kernel] for _ in "lr"
    )
    out = [
        (n + b + e - (k - 1) * (d + 1) - 1) // s + 1
        for n, b, e, k, d, s in zip(size, left, right, kernel, dilation, stride, strict=True)
    ]
    if min(out) < 1:
        return make_case(rng)
    args = dict(
        algorithm=rng.choice(sorted(ALGORITHMS)),
        strides=stride,
        kernel=kernel,
        dilation=dilation,
        padding_l=left,
        padding_r=right,
        dst_spatial=out,
    )
    dtype = rng.choices(list(TYPES), [70, 15, 15])[0]
    backward = (lambda x, dy: run(args, last, x, dy)) if dtype == "float32" else None
    return common.record(
        rng,
        "avg_pool",
        "dnnl_pooling",
        args,
        common.layout_name(rank, last),
        common.values(rng, shape, dtype),
        lambda x: run(args, last, x),
        backward,
        RuntimeError,
    )


engine = create("engine_create", 1, C.c_size_t(0))
stream = create("stream_create", engine, 1)
lib.dnnl_version.restype = C.POINTER(C.c_int * 3)
common.main("onednn", ".".join(map(str, lib.dnnl_version().contents)), make_case)
