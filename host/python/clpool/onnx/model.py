"""Loading a model, and fixing the sizes of its inputs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError

TYPE_NAMES = {
    onnx.TensorProto.FLOAT: "float32",
    onnx.TensorProto.DOUBLE: "float64",
}

Tensor = tuple[tuple[int, ...], str]  # a shape and a type's name


class ModelError(Exception):
    """Something for the user to change."""


def load(path: Path) -> Any:
    """Weights that are in other files stay there."""
    try:
        model = onnx.load(str(path), load_external_data=False)
    except DecodeError:
        model = None
    if not model or not model.graph.node:
        raise ModelError(f"{path} is not an ONNX model")
    if model.functions:
        from onnx import inliner  # which is newer than the rest

        model = inliner.inline_local_functions(model)
    return model


def opset_of(model: Any) -> int:
    return max(
        (int(o.version) for o in model.opset_import if o.domain in ("", "ai.onnx")), default=0
    )


def true_inputs(graph: Any) -> list[Any]:
    """Old models list their weights as inputs too."""
    weights = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in weights]


def dynamic_axes(values: list[Any]) -> Iterator[tuple[str, Any]]:
    """Each with its name, which for an unnamed one is "tensor:axis"."""
    for value in values:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_value <= 0:
                yield dim.dim_param or f"{value.name}:{axis}", dim


def fix_sizes(model: Any, sizes: dict[str, int], shapes: dict[str, tuple[int, ...]]) -> None:
    """From sizes by axis name, and from the shapes of any inputs that were given."""
    graph, sizes = model.graph, dict(sizes)
    inputs = true_inputs(graph)
    names = list(dict.fromkeys(name for name, _ in dynamic_axes(inputs)))
    if unknown := [name for name in sizes if name not in names]:
        known = ", ".join(names) or "none"
        raise ModelError(f"no input has a dynamic axis '{unknown[0]}'; the model has {known}")
    for value in inputs:
        dims = value.type.tensor_type.shape.dim
        for axis, (dim, size) in enumerate(zip(dims, shapes.get(value.name, ()), strict=False)):
            sizes.setdefault(dim.dim_param or f"{value.name}:{axis}", size)
    if missing := [name for name in names if name not in sizes]:
        options = " ".join(f"--dim {name}=N" for name in missing)
        raise ModelError(f"the model has dynamic axes; give their sizes with {options}")
    for name, dim in dynamic_axes([*inputs, *graph.value_info, *graph.output]):
        if name in sizes:
            dim.dim_value = sizes[name]


def type_name(element: int) -> str:
    return TYPE_NAMES.get(element) or str(onnx.TensorProto.DataType.Name(element)).lower()


def tensor_of(value: Any) -> Tensor | None:
    declared = value.type.tensor_type
    if not declared.HasField("shape") or any(dynamic_axes([value])):
        return None
    return tuple(dim.dim_value for dim in declared.shape.dim), type_name(declared.elem_type)


def inferred_tensors(model: Any) -> dict[str, Tensor]:
    """Those whose shapes can be told without running the model."""
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    values = [*graph.input, *graph.value_info, *graph.output]
    return {value.name: tensor for value in values if (tensor := tensor_of(value))}


def constants_of(graph: Any) -> dict[str, Any]:
    """A TensorProto or a plain value, by name."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Constant":
            constants[node.output[0]] = onnx.helper.get_attribute_value(node.attribute[0])
    return constants


def nested_nodes(graph: Any) -> Iterator[Any]:
    """The nodes in the bodies of If, Loop and Scan."""
    for node in graph.node:
        for attribute in node.attribute:
            yield from attribute.g.node
            if attribute.HasField("g"):
                yield from nested_nodes(attribute.g)
