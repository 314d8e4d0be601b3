"""Record Caffe's AVE Pooling layer on the CPU.

Caffe rejects arguments by aborting, so each call runs in a child process.
"""

import multiprocessing
import tempfile

import caffe

from . import common

NET = """force_backward: true
layer { name: "x" type: "Input" top: "x" input_param { shape { %s } } }
layer { name: "y" type: "Pooling" bottom: "x" top: "y" pooling_param { pool: AVE %s } }"""


def child(path, x, dy, pipe):
    net = caffe.Net(path, caffe.TEST)
    y = net.forward(x=x)["y"]
    pipe.send(y if dy is None else net.backward(y=dy)["x"])


def run(args, x, dy=None):
    with tempfile.NamedTemporaryFile("w") as prototxt:
        prototxt.write(
            NET
            % (
                " ".join(f"dim: {n}" for n in x.shape),
                " ".join(f"{k}: {str(v).lower()}" for k, v in args.items()),
            )
        )
        prototxt.flush()
        receive, send = multiprocessing.Pipe(False)
        process = multiprocessing.Process(target=child, args=(prototxt.name, x, dy, send))
        process.start()
        send.close()
        try:
            return receive.recv()
        finally:
            process.join()


def make_case(rng):
    shape, _, kernel, stride = common.geometry(rng, 2, False)
    op, args = "global", dict(global_pooling=True)
    if rng.random() > 0.05:
        op, args = "avg_pool", dict(kernel_h=kernel[0], kernel_w=kernel[1])
        if rng.random() < 0.9:
            args.update(stride_h=stride[0], stride_w=stride[1])
        if rng.random() < 0.7:
            pad = [k if rng.random() < 0.04 else rng.randint(0, k - 1) for k in kernel]
            args.update(pad_h=pad[0], pad_w=pad[1])
    return common.record(
        rng,
        op,
        "Pooling",
        args,
        "NCHW",
        common.values(rng, shape),
        lambda x: run(args, x),
        lambda x, dy: run(args, x, dy),
        EOFError,
    )


common.main("caffe", caffe.__version__, make_case)
