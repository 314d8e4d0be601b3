"""Record MXNet's Pooling operator, its Gluon layers and adaptive pooling on the CPU."""

import mxnet as mx

from . import common


def operator_args(rng, kernel, stride, pad, layout):
    args = dict(kernel=kernel, pool_type=rng.choice(["avg", "avg", "avg", "sum"]), stride=stride)
    convention = rng.choices(["valid", "full", "same"], [6, 12, 12 if len(kernel) == 1 else 0.4])[0]
    if convention == "same":
        pad = rng.choices([[0, 0, 0], [0] * len(kernel), pad], [10, 1, 1])[0]
    args.update(pad=pad, pooling_convention=convention, count_include_pad=rng.random() < 0.5)
    common.sometimes(rng, args, "stride", "pad", "count_include_pad")
    if convention != "same":
        common.sometimes(rng, args, "pooling_convention")
    if rng.random() < 0.07:
        args["global_pool"] = True
        if rng.random() < 0.5:
            args = dict(pool_type=args["pool_type"], global_pool=True)
    if layout.endswith("C") or rng.random() < 0.3:
        args["layout"] = layout
    return args


def layer_args(rng, kernel, stride, pad, layout):
    args = dict(pool_size=kernel, strides=stride, padding=pad, ceil_mode=rng.random() < 0.6)
    args["count_include_pad"] = rng.random() < 0.5
    common.sometimes(rng, args, *args)
    common.abbreviate(rng, args, "pool_size", "strides", "padding")
    if layout.endswith("C") or rng.random() < 0.3:
        args["layout"] = layout
    return args


def make_case(rng):
    kind = rng.choices(["operator", "layer", "global", "adaptive"], [65, 22, 3, 10])[0]
    rank = 2 if kind == "adaptive" else rng.choice([1, 2, 3])
    last = kind != "adaptive" and rng.random() < 0.3
    shape, size, kernel, stride = common.geometry(rng, rank, last)
    layout = common.layout_name(rank, last)
    pad = [common.edge_pad(rng, k, 0.2 / rank) for k in kernel]
    if kind == "operator":
        api, args = "nd.Pooling", operator_args(rng, kernel, stride, pad, layout)
        op = "global" if "global_pool" in args else "avg_pool"
    elif kind == "layer":
        op, api = "avg_pool", f"gluon.nn.AvgPool{rank}D"
        args = layer_args(rng, kernel, stride, pad, layout)
    elif kind == "global":
        op, api, args = "global", f"gluon.nn.GlobalAvgPool{rank}D", dict(layout=layout)
    else:
        op, api = "adaptive_avg_pool", "nd.contrib.AdaptiveAvgPooling2D"
        sizes = common.adaptive_sizes(rng, size)
        args = common.sometimes(
            rng, dict(output_size=rng.choice([sizes] * 3 + sizes)), "output_size"
        )

    def call(t):
        function = common.lookup(mx, api)
        return function(**args)(t) if api.startswith("gluon") else function(t, **args)

    def backward(x, dy):
        t = mx.nd.array(x)
        t.attach_grad()
        with mx.autograd.record():
            y = call(t)
        y.backward(mx.nd.array(dy))
        return t.grad.asnumpy()

    return common.record(
        rng,
        op,
        "mxnet." + api,
        args,
        layout,
        common.values(rng, shape),
        lambda x: call(mx.nd.array(x)).asnumpy(),
        backward,
        mx.MXNetError,
    )


common.main("mxnet", mx.__version__, make_case)
