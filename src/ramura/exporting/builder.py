"""A small builder of ONNX graphs, whose linear layers are float32 or int8."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx.compose
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

FUSED = "com.microsoft"
PLACEHOLDERS = "ramura"
OPSET = 20
_IR_VERSION = 9

# AVX2 multiplies bytes in pairs into 16 bits, where 2 x 255 x 127 would saturate. 64 cannot.
_WEIGHT_LIMIT = 64


def array(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().numpy()


def quantize(
    values: NDArray[np.float32], *, axis: int, limit: int = _WEIGHT_LIMIT
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Bytes, and the scales that restore them. Values along ``axis`` share a scale."""
    peaks = np.maximum(values.max(axis, keepdims=True), -values.min(axis, keepdims=True))
    scales = np.maximum(peaks, 1e-12) / limit
    scaled = values / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales.astype(np.float32)


class Traced(NamedTuple):
    """A graph that torch has traced, with a placeholder node for each of some linear layers."""

    model: onnx.ModelProto
    layers: Sequence[tuple[Any, Tensor | None]]
    """Those layers with their divisors, by the number that their nodes hold."""


class Graph:
    """Each method adds nodes, and gives the name of their result."""

    def __init__(self, *, int8: bool) -> None:
        self.int8 = int8
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in count())

    def input(self, name: str, *shape: int | str, integers: bool = False) -> str:
        kind = TensorProto.INT64 if integers else TensorProto.FLOAT
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: Any) -> str:
        value = array(value) if isinstance(value, Tensor) else np.asarray(value)
        self._constants.append(numpy_helper.from_array(value, next(self._names)))
        return self._constants[-1].name

    def many(self, kind: str, inputs: Sequence[Any], results: int, **attributes: Any) -> list[str]:
        """A node. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [next(self._names) for _ in range(results)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.many(kind, inputs, 1, **attributes)[0]

    def split(self, value: str, parts: int) -> list[str]:
        return self.many("Split", [value], parts, axis=-1, num_outputs=parts)

    def linear(
        self,
        value: str,
        weight: Tensor,
        bias: Tensor | None = None,
        *,
        divisors: Tensor | None = None,
        by_row: bool = False,
    ) -> str:
        """``weight`` is (outputs, inputs). The options matter only in int8.

        ``divisors`` move part of each channel's size from ``value`` to ``weight``. With ``by_row``,
        each row has a scale of its own, so a row of large values does not round the others away.
        """
        if not self.int8:
            product = self.op("MatMul", value, weight.T)
        elif divisors is not None:
            smoothed = self.op("Mul", value, 1 / divisors)
            return self.linear(smoothed, weight * divisors, bias, by_row=by_row)
        elif by_row:
            peaks = self.op("ReduceMax", self.op("Abs", value), [-1])
            peaks = self.op("Max", peaks, np.float32(1e-6))
            scaled = self.op("Mul", value, self.op("Reciprocal", peaks))
            product = self.op("Mul", self.linear(scaled, weight), peaks)
        else:
            bytes_, scales = quantize(array(weight.T.contiguous()), axis=0)
            inputs = (value, bytes_, scales[0], "", "" if bias is None else bias)
            return self.op("DynamicQuantizeMatMul", *inputs, domain=FUSED)
        return product if bias is None else self.op("Add", product, bias)

    def lookup(self, table: Tensor, rows: str) -> str:
        if not self.int8:
            return self.op("Gather", table, rows)
        bytes_, scales = quantize(array(table), axis=1, limit=127)
        found = self.op("Cast", self.op("Gather", bytes_, rows), to=TensorProto.FLOAT)
        return self.op("Mul", found, self.op("Gather", scales, rows))

    def norm(self, value: str, layer: nn.LayerNorm, *, skip: str | None = None) -> str:
        """The layer norm of ``value``, or of ``value + skip``."""
        total = value if skip is None else self.op("Add", value, skip)
        weights = (layer.weight.flatten(), layer.bias.flatten())
        return self.op("LayerNormalization", total, *weights, epsilon=layer.eps)

    def attention(self, queries_keys_values: str, heads: int) -> str:
        """From (1, length, 3 x width) to (1, length, width), in one fused node."""
        parts = self.split(queries_keys_values, 3)
        return self.op("MultiHeadAttention", *parts, num_heads=heads, domain=FUSED)

    def include(self, traced: Traced, value: str, *, by_row: bool = False) -> list[str]:
        """Add a traced graph's nodes, with ``value`` as its one input. Gives its outputs."""
        graph = onnx.compose.add_prefix_graph(traced.model.graph, f"{next(self._names)}/")
        self._nodes.append(helper.make_node("Identity", [value], [graph.input[0].name]))
        for node in graph.node:
            if node.domain == PLACEHOLDERS:
                layer, divisors = traced.layers[node.attribute[0].i]
                options: dict[str, Any] = {"divisors": divisors, "by_row": by_row}
                product = self.linear(node.input[0], layer.weight, layer.bias, **options)
                self._nodes.append(helper.make_node("Identity", [product], node.output))
            else:
                self._nodes.append(node)
        self._constants += graph.initializer
        return [output.name for output in graph.output]

    def save(self, path: Path, outputs: Sequence[str]) -> None:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), path)
