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
from torch import Tensor, from_numpy, nn

FUSED = "com.microsoft"
PLACEHOLDERS = "ramura"
_OPSET = 23
_IR_VERSION = 11

# AVX2 multiplies bytes in pairs into 16 bits, where 2 x 255 x 127 would saturate. 64 cannot.
_WEIGHT_LIMIT = 64
_GELU_LEAST = -0.17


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


class Inputs(NamedTuple):
    """What a linear layer's inputs were like on a sample."""

    divisors: Tensor
    """Each channel is divided by one of these, and its weights are multiplied by it."""
    mean: Tensor
    """The mean of each channel, after that."""
    limits: tuple[float, float] | None
    """A range that holds 0 and is expected to hold all inputs, after that."""


class Traced(NamedTuple):
    """A graph that torch has traced, with a placeholder node for each of some linear layers."""

    model: onnx.ModelProto
    layers: Sequence[tuple[Any, Inputs | None]]
    """Those layers and their inputs, by the number that their nodes hold."""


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
        inputs: Inputs | None = None,
        after_gelu: bool = False,
    ) -> str:
        """``weight`` is (outputs, inputs). The options matter only in int8.

        There, no row's result depends on another row. Each row is scaled by its own peak, unless
        ``inputs`` give a range for all rows, which is quicker.
        """
        if not self.int8:
            product = self.op("MatMul", value, weight.T)
            return product if bias is None else self.op("Add", product, bias)
        if inputs is not None:
            value, weight = self.op("Mul", value, 1 / inputs.divisors), weight * inputs.divisors
        bytes_, scales = quantize(array(weight), axis=1)
        shift = np.zeros(len(weight), np.float32) if bias is None else array(bias)
        if inputs is not None:  # Rounding the weights would move the mean output.
            shift = shift + array((weight - from_numpy(bytes_ * scales)) @ inputs.mean)

        def multiply(rows: str, low: float, high: float, bias: Any = "") -> str:
            step, zero = np.float32((high - low) / 255), np.uint8(round(255 * low / (low - high)))
            rounded = self.op("QuantizeLinear", rows, step, zero)
            factors = (rounded, bytes_.T, step, scales[:, 0], zero, "", bias)
            return self.op("MatMulIntegerToFloat", *factors, domain=FUSED)

        if inputs is not None and inputs.limits:
            return multiply(value, *inputs.limits, shift)
        sizes, least = (value, 1) if after_gelu else (self.op("Abs", value), 1e-6)
        peaks = self.op("Max", self.op("ReduceMax", sizes, [-1]), np.float32(least))
        scaled = self.op("Mul", value, self.op("Reciprocal", peaks))
        product = self.op("Mul", multiply(scaled, _GELU_LEAST if after_gelu else -1, 1), peaks)
        return self.op("Add", product, shift) if shift.any() else product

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

    def include(self, traced: Traced, value: str) -> list[str]:
        """Add a traced graph's nodes, with ``value`` as its one input. Gives its outputs."""
        graph = onnx.compose.add_prefix_graph(traced.model.graph, f"{next(self._names)}/")
        self._nodes.append(helper.make_node("Identity", [value], [graph.input[0].name]))
        for node in graph.node:
            if node.domain == PLACEHOLDERS:
                layer, inputs = traced.layers[node.attribute[0].i]
                product = self.linear(node.input[0], layer.weight, layer.bias, inputs=inputs)
                self._nodes.append(helper.make_node("Identity", [product], node.output))
            else:
                self._nodes.append(node)
        self._constants += graph.initializer
        return [output.name for output in graph.output]

    def save(self, path: Path, outputs: Sequence[str]) -> None:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, path.stem, self._inputs, results, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(FUSED, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), path)
