"""An ONNX graph for a BERT or DistilBERT model that is published only as `model.safetensors`.

The usual exporters need PyTorch, which is many times the size of the model.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy
import onnx
from onnx import helper, numpy_helper


class _Layout(NamedTuple):
    """What an architecture calls its settings, and the weights of each layer."""

    layers: str
    heads: str
    activation: str
    layer: str
    query: str
    key: str
    value: str
    attended: str
    attended_norm: str
    widen: str
    narrow: str
    output_norm: str


LAYOUTS = {
    "bert": _Layout(
        layers="num_hidden_layers",
        heads="num_attention_heads",
        activation="hidden_act",
        layer="bert.encoder.layer",
        query="attention.self.query",
        key="attention.self.key",
        value="attention.self.value",
        attended="attention.output.dense",
        attended_norm="attention.output.LayerNorm",
        widen="intermediate.dense",
        narrow="output.dense",
        output_norm="output.LayerNorm",
    ),
    "distilbert": _Layout(
        layers="n_layers",
        heads="n_heads",
        activation="activation",
        layer="distilbert.transformer.layer",
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        attended="attention.out_lin",
        attended_norm="sa_layer_norm",
        widen="ffn.lin1",
        narrow="ffn.lin2",
        output_norm="output_layer_norm",
    ),
}

_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""
_LARGEST_WEIGHT = 63
"""Seven bits, since sums of eight-bit products overflow on processors without VNNI."""


def graph(config: Mapping[str, Any], weights: Mapping[str, Any]) -> bytes:
    """The model with its classifier of tokens. It reads one text at a time, so it has no mask."""
    kind = config["model_type"]
    layout, g = LAYOUTS[kind], _Graph(weights, config.get("layer_norm_eps", 1e-12))
    position = config.get("position_embedding_type", "absolute")
    if (config[layout.activation], position) != ("gelu", "absolute"):
        raise ValueError("only a model with GELU and absolute positions runs without an ONNX file")
    inputs = ["input_ids", "position_ids", *(["token_type_ids"] if kind == "bert" else [])]
    tables = (f"{kind}.embeddings.{name}_embeddings" for name in ("word", "position", "token_type"))
    looked_up = [g.look_up(table, ids) for table, ids in zip(tables, inputs, strict=False)]
    x = g.norm(f"{kind}.embeddings.LayerNorm", *looked_up)
    for number in range(config[layout.layers]):
        at = f"{layout.layer}.{number}."
        projected = [g.dense(at + name, x) for name in (layout.query, layout.key, layout.value)]
        mixed = g.op(
            "MultiHeadAttention", *projected, domain=_RUNTIME, num_heads=config[layout.heads]
        )
        x = g.norm(at + layout.attended_norm, x, g.dense(at + layout.attended, mixed))
        wide = g.op("Gelu", g.dense(at + layout.widen, x), domain=_RUNTIME)
        x = g.norm(at + layout.output_norm, x, g.dense(at + layout.narrow, wide))
    return g.serialized(inputs, g.dense("classifier", x, exact=True))


class _Graph:
    """Each method adds to the graph, and gives the name of the value that it added."""

    def __init__(self, weights: Mapping[str, Any], epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def constant(self, array: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _weight(self, name: str) -> Any:
        if name not in self._weights:
            raise ValueError(f"it has no weights named {name!r}")
        return self._weights[name].astype(numpy.float32, copy=False)

    def look_up(self, table: str, ids: str) -> str:
        return self.op("Gather", self.constant(self._weight(f"{table}.weight")), ids)

    def norm(self, name: str, *summed: str) -> str:
        scale, bias = (self.constant(self._weight(f"{name}.{end}")) for end in ("weight", "bias"))
        total = self.op("Sum", *summed)
        return self.op("LayerNormalization", total, scale, bias, epsilon=self._epsilon)

    def dense(self, name: str, x: str, *, exact: bool = False) -> str:
        """Unless `exact`, the weights are rounded to integers, which more than halves the time."""
        matrix, bias = self._weight(f"{name}.weight").T, self.constant(self._weight(f"{name}.bias"))
        if exact:
            return self.op("Add", self.op("MatMul", x, self.constant(matrix)), bias)
        scale = numpy.maximum(abs(matrix).max(axis=0), 1e-12) / _LARGEST_WEIGHT
        rounded = self.constant(numpy.rint(matrix / scale).astype(numpy.int8))
        operands = x, rounded, self.constant(scale), "", bias
        return self.op("DynamicQuantizeMatMul", *operands, domain=_RUNTIME)

    def serialized(self, inputs: list[str], output: str) -> bytes:
        whole = helper.make_graph(
            self._nodes,
            "bert",
            [
                helper.make_tensor_value_info(n, onnx.TensorProto.INT64, [1, "tokens"])
                for n in inputs
            ],
            [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        # The version is fixed because onnx's newest is often ahead of ONNX Runtime's.
        data: bytes = helper.make_model(
            whole, opset_imports=opsets, ir_version=8
        ).SerializeToString()
        return data
