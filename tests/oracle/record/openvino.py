"""Record OpenVINO's AvgPool-1, -14 and -16 and AdaptiveAvgPool-8 on its CPU plugin, in float32."""

import importlib

import numpy as np
import openvino as ov

from . import common

CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1}


def run(op, args, x):
    args = dict(args)
    opset = importlib.import_module(f"openvino.opset{args.pop('opset')}")
    if op == "adaptive_avg_pool":
        args["output_shape"] = np.array(args["output_shape"], np.int64)
    data = opset.parameter(x.shape, np.float32)
    model = ov.Model([getattr(opset, op)(data, **args)], [data])
    return core.compile_model(model, "CPU", CONFIG)(x)[0]


def window_args(rng, kernel, stride):
    opset = rng.choice([1, 14, 16])
    args = dict(opset=opset, kernel_shape=kernel, strides=stride)
    for name in ("pads_begin", "pads_end"):
        args[name] = [common.edge_pad(rng, k, 0.12 / len(kernel)) for k in kernel]
    if rng.random() < 0.15:
        args.update(pads_begin=[0] * len(kernel), pads_end=[0] * len(kernel))
    args["exclude_pad"] = rng.random() < 0.5
    weights = [2, 4, 0.3 if opset == 1 else 4]
    args["rounding_type"] = rng.choices(["floor", "ceil", "ceil_torch"], weights)[0]
    if rng.random() < 0.35:
        args["auto_pad"] = rng.choices(
            ["same_upper", "same_lower", "valid", "explicit"], [3, 3, 1, 1]
        )[0]
    if opset == 16:  # Leaving its dilations out crashes the process.
        args["dilations"] = [rng.randint(1, 3 if k < 3 else 2) for k in kernel]
    return common.sometimes(rng, args, "rounding_type")


def make_case(rng):
    rank = rng.choice([1, 2, 2, 3])
    shape, size, kernel, stride = common.geometry(rng, rank, False)
    if rng.random() < 0.1:
        op, api = "adaptive_avg_pool", "AdaptiveAvgPool"
        args = dict(opset=8, output_shape=common.adaptive_sizes(rng, size))
    else:
        op, api, args = "avg_pool", "AvgPool", window_args(rng, kernel, stride)
    return common.record(
        rng,
        op,
        api,
        args,
        common.layout_name(rank, False),
        common.values(rng, shape),
        lambda x: run(op, args, x),
        rejects=RuntimeError,
    )


core = ov.Core()
common.main("openvino", ov.__version__.split("-")[0], make_case)
