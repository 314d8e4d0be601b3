"""What is printed about a pool."""

from collections.abc import Iterator

from .._compare import FRAMEWORKS, difference_between, difference_by_default
from .._errors import Error
from .._layer import Layer, words_of
from .pools import Pool

READERS = ("onnx", "onnxruntime")  # those that take a node's attributes as they are


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def with_same_attributes(pool: Pool, layer: Layer) -> Iterator[str]:
    for like in READERS if pool.node.op_type == "AveragePool" else (pool.like,):
        try:
            other = pool.layer(like)
        except Error as refusal:
            yield f"changes in {like}: {refusal}"
            continue
        if difference := difference_between(layer, other):
            yield f"changes in {like}, with the same attributes: {difference}"
        for quirk in other.quirks:
            if not quirk.backward_only:
                verb = "may change" if quirk.conditional else "changes"
                yield f"{verb} in {like}, through a bug: {quirk.behaviour}"


def with_default_rules(layer: Layer) -> Iterator[str]:
    groups: dict[str, list[str]] = {}
    for like in FRAMEWORKS:
        if like not in READERS and (difference := difference_by_default(layer, like)):
            groups.setdefault(difference, []).append(like)
    for difference, names in groups.items():
        yield f"changes under the default rules of {', '.join(names)}: {difference}"


def describe(pool: Pool, layer: Layer) -> str:
    layout = ", channels-last" if pool.channels_last else ""
    attributes = {k: v for k, v in pool.args.items() if k != "api"}
    lines = [
        f"{pool.name}: {pool.node.op_type}, {shape_text(layer.shape)} to "
        f"{shape_text(layer.output_shape)}, {layer.dtype}{layout}",
        " ".join(word.replace(", ", ",") for word in words_of(attributes)),
    ]
    changes = [*with_same_attributes(pool, layer), *with_default_rules(layer)]
    return "\n  ".join(filter(None, lines + (changes or ["the same in every framework"])))
