"""Record torch.nn.functional average pooling on the CPU."""

import torch

from . import common


def draw_layer(rng):
    """Return (op, function name below `torch`, arguments, input shape)."""
    rank = rng.choice([1, 2, 2, 3])
    shape, size, kernel, stride = common.geometry(rng, rank, False)
    kind = rng.random()
    if kind < 0.2:
        op = "global" if kind < 0.03 else "adaptive_avg_pool"
        api = f"adaptive_avg_pool{rank}d"
        args = dict(output_size=[1] * rank if op == "global" else common.adaptive_sizes(rng, size))
    else:
        op, api = "avg_pool", f"avg_pool{rank}d"
        padding = [
            k // 2 + 1 if rng.random() < 0.02 else rng.choice([k // 2, rng.randint(0, k // 2)])
            for k in kernel
        ]
        args = dict(
            kernel_size=kernel,
            stride=stride,
            padding=padding,
            ceil_mode=rng.random() < 0.65,
            count_include_pad=rng.random() < 0.5,
        )
        if rank > 1 and rng.random() < 0.2:
            args["divisor_override"] = rng.choice([1, 1, 2, 3, 7, -2, 0])
        common.sometimes(rng, args, "stride", "padding", "ceil_mode", "count_include_pad")

    return op, "nn.functional." + api, args, shape


def make_case(rng):
    op, api, args, shape = draw_layer(rng)
    function = common.lookup(torch, api)

    def forward(x):
        return function(torch.from_numpy(x), **args).numpy()

    def backward(x, dy):
        t = torch.tensor(x, requires_grad=True)
        function(t, **args).backward(torch.from_numpy(dy))
        return t.grad.numpy()

    return common.record(
        rng,
        op,
        "torch." + api,
        args,
        common.layout_name(len(shape) - 2, False),
        common.values(rng, shape),
        forward,
        backward,
        RuntimeError,
    )


if __name__ == "__main__":
    common.main("pytorch", str(torch.__version__), make_case)
