"""Record TensorFlow Lite's AVERAGE_POOL_2D from one-operator models.

The optimized built-in kernels are recorded, and checked against the reference kernels.
"""

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

from . import common

RESOLVER = tf.lite.experimental.OpResolverType


def new(kind, **fields):
    table = getattr(schema, kind + "T")()
    vars(table).update(fields)
    return table


def build(x, args):
    quantization = None
    if "scale" in args:
        quantization = new(
            "QuantizationParameters", scale=[args["scale"]], zeroPoint=[args["zero_point"]]
        )
    tensors = [
        new(
            "Tensor",
            shape=list(x.shape),
            name=name,
            quantization=quantization,
            type=getattr(schema.TensorType, x.dtype.name.upper()),
        )
        for name in "xy"
    ]
    options = new(
        "Pool2DOptions",
        padding=getattr(schema.Padding, args["padding"]),
        strideH=args["stride_h"],
        strideW=args["stride_w"],
        filterHeight=args["filter_height"],
        filterWidth=args["filter_width"],
    )
    operator = new(
        "Operator",
        inputs=[0],
        outputs=[1],
        builtinOptions=options,
        builtinOptionsType=schema.BuiltinOptions.Pool2DOptions,
    )
    code = schema.BuiltinOperator.AVERAGE_POOL_2D
    model = new(
        "Model",
        version=3,
        buffers=[new("Buffer")],
        operatorCodes=[new("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)],
        subgraphs=[new("SubGraph", tensors=tensors, inputs=[0], outputs=[1], operators=[operator])],
    )
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def run(x, args, resolver):
    interpreter = tf.lite.Interpreter(
        model_content=build(x, args), experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    shape = interpreter.get_output_details()[0]["shape"]
    return interpreter.get_tensor(1) if shape.all() else np.zeros(shape, x.dtype)


def make_case(rng):
    shape, _, kernel, stride = common.geometry(rng, 2, True)
    dtype = rng.choices(["int8", "uint8", "int16", "float32"], [45, 30, 8, 17])[0]
    args = dict(
        padding=rng.choice(["SAME", "SAME", "VALID"]),
        stride_h=stride[0],
        stride_w=stride[1],
        filter_height=kernel[0],
        filter_width=kernel[1],
    )
    if rng.random() < 0.02:
        args["stride_w"] = 0
    if dtype != "float32":
        zero = 0 if dtype == "int16" else rng.randint(np.iinfo(dtype).min, np.iinfo(dtype).max)
        args.update(scale=rng.choice([0.25, 0.5, 1.0]), zero_point=zero)

    def forward(x):
        y = run(x, args, RESOLVER.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
        np.testing.assert_allclose(y, run(x, args, RESOLVER.BUILTIN_REF), rtol=0, atol=1e-5)
        return y

    return common.record(
        rng,
        "avg_pool",
        "AVERAGE_POOL_2D",
        args,
        "NHWC",
        common.values(rng, shape, dtype),
        forward,
        rejects=(RuntimeError, ValueError),
    )


common.main("tflite", tf.__version__, make_case)
