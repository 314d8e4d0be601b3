"""Loading a model, and fixing the sizes of its inputs."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

TYPE_NAMES = {
    onnx.TensorProto.FLOAT: "float32",
    onnx.TensorProto.DOUBLE: "float64",
}

LONGEST_SHAPE = 16  # elements in a list of sizes, axes or pads

Tensor = tuple[tuple[int, ...], str]  # a shape and a type's name


class ModelError(Exception):
    """Something for the user to change."""


def is_garbled(node: Any) -> bool:
    """Protobuf gives text that is not UTF-8 as bytes.

    onnx.checker would refuse too much: runtimes take models with no output shapes, for example.
    """
    names = [node.name, node.op_type, *node.input, *node.output, *(a.name for a in node.attribute)]
    is_text = all(isinstance(name, str) and "\0" not in name for name in names)
    return not (is_text and all(attribute.type for attribute in node.attribute))


def load_small_tensors(graph: Any, folder: Path) -> None:
    """Shapes may depend on them, and inference does not look in other files."""
    for tensor in graph.initializer:
        if uses_external_data(tensor) and math.prod(tensor.dims) <= LONGEST_SHAPE:
            load_external_data_for_tensor(tensor, str(folder))
            tensor.ClearField("data_location")
            tensor.ClearField("external_data")


def load(path: Path) -> Any:
    """Large weights that are in other files stay there."""
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        model = None
    if not model or not model.graph.node:
        raise ModelError(f"{path} is not an ONNX model")
    if any(map(is_garbled, model.graph.node)):
        raise ModelError(f"{path} is damaged: a node has a garbled name or attribute")
    load_small_tensors(model.graph, path.resolve().parent)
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


def adopt_shape(value: Any, shape: tuple[int, ...], sizes: dict[str, int]) -> None:
    """Adds the sizes of an input's dynamic axes to `sizes`, if the given array fits the input."""
    declared = value.type.tensor_type
    if not declared.HasField("shape"):
        declared.shape.dim.extend(onnx.TensorShapeProto.Dimension(dim_value=n) for n in shape)
    dims = declared.shape.dim
    misfit = f"the array for '{value.name}' is {shape}, but"
    if len(dims) != len(shape):
        raise ModelError(f"{misfit} the model takes {len(dims)} axes")
    for axis, (dim, size) in enumerate(zip(dims, shape, strict=True)):
        name = dim.dim_param or f"{value.name}:{axis}"
        wanted = dim.dim_value if dim.dim_value > 0 else sizes.setdefault(name, size)
        if size != wanted:
            raise ModelError(f"{misfit} {name} is {wanted}")


def fix_sizes(model: Any, sizes: dict[str, int], shapes: dict[str, tuple[int, ...]]) -> None:
    """From sizes by axis name, and from the shapes of any inputs that were given."""
    graph, sizes = model.graph, dict(sizes)
    inputs = true_inputs(graph)
    names = list(dict.fromkeys(name for name, _ in dynamic_axes(inputs)))
    if unknown := [name for name in sizes if name not in names]:
        known = ", ".join(names) or "none"
        raise ModelError(f"no input has a dynamic axis '{unknown[0]}'; the model has {known}")
    for value in inputs:
        if value.name in shapes:
            adopt_shape(value, shapes[value.name], sizes)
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
    if not declared.elem_type or not declared.HasField("shape") or any(dynamic_axes([value])):
        return None
    return tuple(dim.dim_value for dim in declared.shape.dim), type_name(declared.elem_type)


def inferred_tensors(model: Any) -> dict[str, Tensor]:
    """Those whose shapes can be told without running the model."""
    try:
        graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    except RuntimeError as error:  # what older releases raise for a node that lacks an input
        raise onnx.shape_inference.InferenceError(error) from None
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
