"""XNNPACK, as LiteRT's default delegate. A method's name says whether the delegate took it."""

import math
from functools import partial
from importlib.metadata import version
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from ..cases import Case, Sizes
from ..setting import CORES
from ..tensors import Array
from . import BaseAdapter, Method, Methods, require, window_of

SCHEMA_VERSION = 3


def table(name: str, **fields: object) -> Any:
    filled = getattr(schema, f"{name}T")()
    vars(filled).update(fields)
    return filled


class Chain:
    """A model in which each operator reads the result of the one before."""

    def __init__(self, shape: Sizes, dtype: str) -> None:
        self.type = getattr(schema.TensorType, dtype.upper())
        encoding = table("QuantizationParameters", scale=[1], zeroPoint=[0])
        self.encoding = encoding if "int" in dtype else None
        self.graph = table("SubGraph", tensors=[], operators=[], inputs=[0])
        self.model = table("Model", version=SCHEMA_VERSION, subgraphs=[self.graph])
        self.model.operatorCodes, self.model.buffers = [], [table("Buffer")]
        self.graph.outputs = [self.tensor(shape, type=self.type, quantization=self.encoding)]

    def tensor(self, shape: Sizes, **fields: object) -> int:
        self.graph.tensors.append(table("Tensor", shape=list(shape), **fields))
        return len(self.graph.tensors) - 1

    def constant(self, values: object) -> int:
        array, buffers = np.array(values, np.int32), self.model.buffers
        buffers.append(table("Buffer", data=array.ravel().view(np.uint8)))
        return self.tensor(array.shape, type=schema.TensorType.INT32, buffer=len(buffers) - 1)

    def add(self, name: str, shape: Sizes, more: list[int], options: str, **fields: object) -> None:
        code, codes = getattr(schema.BuiltinOperator, name), self.model.operatorCodes
        codes.append(table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code))
        operator = table("Operator", opcodeIndex=len(codes) - 1, inputs=self.graph.outputs + more)
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
        operator.builtinOptions = table(options, **fields)
        operator.outputs = [self.tensor(shape, type=self.type, quantization=self.encoding)]
        self.graph.operators.append(operator)
        self.graph.outputs = operator.outputs

    def packed(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def as_image(shape: Sizes) -> Sizes:
    return shape[0], math.prod(shape[2:-1]), shape[-1], shape[1]


def add_mean(case: Case, chain: Chain) -> None:
    axes = [chain.constant([1, 2])]
    chain.add("MEAN", as_image(case.output_shape), axes, "ReducerOptions", keepDims=True)


def add_pool(case: Case, chain: Chain) -> None:
    """Its own padding is not counted. Pads that count are an operator before it."""
    kernel, stride, pad = (
        [unit] * (case.rank == 1) + sizes
        for unit, sizes in zip((1, 1, 0), window_of(case), strict=True)
    )
    plane, outputs = as_image(case.shape)[1:3], as_image(case.output_shape)[1:3]
    axes = list(zip(plane, outputs, kernel, stride, pad, strict=True))
    is_padded_first = any(pad) and case.divisor == "include_pad"
    is_valid = not case.ceil and (is_padded_first or not any(pad))
    is_same = not is_padded_first and all(
        m == math.ceil(n / s) and p == max((m - 1) * s + k - n, 0) // 2 for n, m, k, s, p in axes
    )
    require(is_valid or is_same, "its padding is neither VALID nor SAME")
    padding = schema.Padding.VALID if is_valid else schema.Padding.SAME
    if is_padded_first:
        pads = [0, *pad, 0]
        padded = tuple(n + 2 * p for n, p in zip(as_image(case.shape), pads, strict=True))
        chain.add("PAD", padded, [chain.constant([[p, p] for p in pads])], "PadOptions")
    window = {"filterHeight": kernel[0], "filterWidth": kernel[1], "padding": padding}
    window |= {"strideH": stride[0], "strideW": stride[1]}
    chain.add("AVERAGE_POOL_2D", as_image(case.output_shape), [], "Pool2DOptions", **window)


def prepare(case: Case, name: str, source: Array) -> Method:
    chain = Chain(as_image(case.shape), case.dtype)
    (add_mean if name == "MEAN" else add_pool)(case, chain)
    interpreter = Interpreter(model_content=chain.packed(), num_threads=CORES)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, np.moveaxis(source, 1, -1).reshape(as_image(case.shape)))
    [output] = chain.graph.outputs
    is_delegated = any(
        operator["op_name"] == "DELEGATE" and output in operator["outputs"]
        for operator in interpreter._get_ops_details()
    )

    def result() -> Array:
        shape = case.output_shape
        return np.moveaxis(interpreter.get_tensor(output).reshape(shape[0], *shape[2:], -1), -1, 1)

    return Method(
        interpreter.invoke, result, f"{name} in {'XNNPACK' if is_delegated else 'LiteRT'}"
    )


class Adapter(BaseAdapter):
    version = f"of LiteRT {version('ai-edge-litert')}"

    def methods(self, case: Case, source: Array, target: Array) -> Methods:
        require(case.rank < 3 or case.is_global, "it has no 3D pooling")
        names = ["AVERAGE_POOL_2D"] * (case.rank < 3) + ["MEAN"] * case.is_global
        return {name: partial(prepare, case, name, source) for name in names}
