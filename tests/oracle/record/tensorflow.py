"""Record tf.nn.avg_pool*, tf.nn.pool and the Keras layers (TensorFlow backend) on the CPU.

The oneDNN kernels are recorded: the Eigen ones have two edge bugs (see the conformance README).
"""

import os

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"

import keras
import tensorflow as tf

from . import common


def make_case(rng):
    rank = rng.choice([1, 2, 2, 3])
    kind = rng.choices(["nn", "dilated", "layer", "global"], [50, 15, 29, 6])[0]
    last = kind in ("nn", "dilated") or rng.random() < 0.5
    shape, _, kernel, stride = common.geometry(rng, rank, last)
    padding = rng.choices(["SAME", "VALID"], [1, 9] if kind == "dilated" else [3, 1])[0]
    data_format = "channels_last" if last else "channels_first"
    if kind == "nn":
        api, args = f"tf.nn.avg_pool{rank}d", dict(ksize=kernel, strides=stride, padding=padding)
        if rng.random() < 0.02:
            args["padding"] = [[0, 0]] + [[1, 1]] * rank + [[0, 0]]
    elif kind == "dilated":
        api = "tf.nn.pool"
        args = dict(
            window_shape=[min(k, 3) for k in kernel],
            pooling_type="AVG",
            padding=padding,
            dilations=[rng.randint(1, 3) for _ in kernel],
        )
        if rng.random() < 0.15:
            args["strides"] = stride
    elif kind == "layer":
        api = f"keras.layers.AveragePooling{rank}D"
        args = dict(
            pool_size=kernel, strides=stride, padding=padding.lower(), data_format=data_format
        )
        common.sometimes(rng, args, "strides", "padding")
    else:
        api, args = (
            f"keras.layers.GlobalAveragePooling{rank}D",
            dict(data_format=data_format, keepdims=True),
        )

    def call(t):
        name = api.split(".")[-1]
        return (
            getattr(tf.nn, name)(t, **args)
            if api.startswith("tf.")
            else getattr(keras.layers, name)(**args)(t)
        )

    def backward(x, dy):
        t = tf.constant(x)
        with tf.GradientTape() as tape:
            tape.watch(t)
            y = call(t)
        return tape.gradient(y, t, tf.constant(dy)).numpy()

    return common.record(
        rng,
        "global" if kind == "global" else "avg_pool",
        api,
        args,
        common.layout_name(rank, last),
        common.values(rng, shape),
        lambda x: call(tf.constant(x)).numpy(),
        backward,
    )


common.main("tensorflow", f"{tf.__version__} (keras {keras.__version__})", make_case)
