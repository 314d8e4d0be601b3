"""Record paddle.nn.functional average pooling on the CPU."""

import paddle

from . import common


def padding(rng, kernel, last):
    """One of the forms that Paddle takes: a word, a number, or three kinds of list."""
    pairs = common.pad_pairs(rng, kernel)
    nested = [[0, 0], *pairs, [0, 0]] if last else [[0, 0], [0, 0], *pairs]
    forms = ["SAME", "VALID", rng.randint(0, 2), [b for b, _ in pairs], sum(pairs, []), nested]
    return rng.choices(forms, [4, 1, 2, 6, 3, 2])[0]


def make_case(rng):
    rank = rng.choice([1, 2, 2, 3])
    last = rank > 1 and rng.random() < 0.4
    shape, size, kernel, stride = common.geometry(rng, rank, last)
    layout = common.layout_name(rank, last)
    if rng.random() < 0.13:
        op, args = "adaptive_avg_pool", dict(output_size=common.adaptive_sizes(rng, size))
    else:
        op, args = (
            "avg_pool",
            dict(kernel_size=kernel, stride=stride, padding=padding(rng, kernel, last)),
        )
        args.update(ceil_mode=rng.random() < 0.55, exclusive=rng.random() < 0.5)
        if rank > 1 and rng.random() < 0.15:
            args["divisor_override"] = rng.choice([1, 1, 2, 3, 7, -2])
        common.sometimes(rng, args, "stride", "padding", "ceil_mode", "exclusive")
        common.abbreviate(rng, args, "kernel_size", "stride")
    if last or (rank > 1 and rng.random() < 0.3):
        args["data_format"] = layout
    api = f"nn.functional.{op}{rank}d"
    function = common.lookup(paddle, api)

    def backward(x, dy):
        t = paddle.to_tensor(x, stop_gradient=False)
        function(t, **args).backward(paddle.to_tensor(dy))
        return t.grad.numpy()

    return common.record(
        rng,
        op,
        "paddle." + api,
        args,
        layout,
        common.values(rng, shape),
        lambda x: function(paddle.to_tensor(x), **args).numpy(),
        backward,
        (ValueError, RuntimeError),
    )


common.main("paddle", paddle.__version__, make_case)
