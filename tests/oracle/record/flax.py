"""Record flax.linen.avg_pool on the CPU."""

import flax
import flax.linen as nn
import jax

from . import common


def make_case(rng):
    rank = rng.choice([1, 2, 2, 3])
    shape, _, kernel, stride = common.geometry(rng, rank, True)
    padding = rng.choice(["SAME", "SAME", "SAME_LOWER", "VALID", None, None, None])
    if padding is None:

        def pad(k):
            return (
                rng.choice([k, k + 1, -1]) if rng.random() < 0.25 / rank else rng.randint(0, k - 1)
            )

        padding = [(pad(k), pad(k)) for k in kernel]
    args = dict(
        window_shape=tuple(kernel),
        strides=tuple(stride),
        padding=padding,
        count_include_pad=rng.random() < 0.4,
    )
    common.sometimes(rng, args, "strides", "padding", "count_include_pad")

    def forward(x):
        return nn.avg_pool(x, **args)

    return common.record(
        rng,
        "avg_pool",
        "flax.linen.avg_pool",
        args,
        common.layout_name(rank, True),
        common.values(rng, shape),
        jax.jit(forward),
        jax.jit(lambda x, dy: jax.vjp(forward, x)[1](dy)[0]),
    )


common.main("flax", f"{flax.__version__} (jax {jax.__version__})", make_case)
