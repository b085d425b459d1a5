"""Rewrites a network's convolutions and dense layers to compute in 8-bit integers.

Each input channel gets a range of its own, whose scale and offset are folded into the weights. That
costs nothing at run time, and keeps the narrow channels that one range for all would lose.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from action_understanding.model_file import SHIPPED
from action_understanding.networks.quiet_openvino import ops
from action_understanding.records import Floats

RANGES = SHIPPED / "ranges" / "ranges.safetensors"
LEVELS = 255

DENSE_LEVELS = 63
"""Without VNNI, a CPU sums pairs of products in 16 bits, which 8-bit weights would overflow. With
seven bits, every CPU gives the same result."""

type Ranges = Mapping[str, Floats]
"""By a layer's `name`, the lowest, mean and highest of each input channel, as (3, channels)."""


class Layer(NamedTuple):
    """A node that multiplies its first input by `weights`. `axis` holds that input's channels."""

    node: Any
    weights: Floats
    axis: int

    @property
    def name(self) -> str:
        """A digest of the weights' signs, which outlasts rounding, scaling and other exporters."""
        signs = np.signbit(self.weights).reshape(len(self.weights), -1)
        return hashlib.sha256(np.packbits(signs ^ signs[:, :1])).hexdigest()[:16]

    @property
    def is_padded(self) -> bool:
        """Whether it reads zeros beyond the input's edge."""
        return self.axis == 1 and any(self.node.get_attributes()["pads_end"])


def quantise(model: Any, ranges: Ranges) -> bool:
    """Make those of the model's layers integer that have a range. Return whether any had."""
    shared: dict[Any, Any] = {}
    for layer in list(layers_of(model)):
        if (own := ranges.get(layer.name)) is None:
            continue
        low, mean, high = own.astype(np.float64)
        if layer.is_padded:
            if low.min() < 0:
                continue  # Its padding would have to be another number than zero.
            low = np.zeros_like(low)
        # A channel that hardly varied may do so on other pictures.
        step = np.maximum(high - low, 0.1 * np.median(high - low) + 1e-6) / LEVELS
        source = layer.node.input_value(0)
        key = (source.get_node().get_friendly_name(), source.get_index(), layer.is_padded)
        if key not in shared:
            limits = (_along(layer, values) for values in (low, low + LEVELS * step))
            shared[key] = ops.fake_quantize(source, *limits, _floats(0), _floats(LEVELS), 256)
        layer.node.input(0).replace_source_output(shared[key].output(0))
        _replace_weights(layer, step, mean, (mean - low) / step)
    model.validate_nodes_and_infer_types()
    return bool(shared)


def _replace_weights(layer: Layer, step: Floats, mean: Floats, level: Floats) -> None:
    """Round the weights, and add what keeps the output right for the mean input, now `level`."""
    depthwise = layer.node.get_type_name() == "GroupConvolution"
    weights = layer.weights[:, 0] if depthwise else layer.weights
    others = tuple(range(1, weights.ndim))
    shape = [1] * weights.ndim
    shape[0 if depthwise else 1] = -1
    most = 127 if depthwise else DENSE_LEVELS
    scaled = weights * step.reshape(shape)
    scale = np.abs(scaled).max(axis=others, keepdims=True) / most + 1e-20
    integers = np.round(scaled / scale)
    missing = (weights * mean.reshape(shape) - integers * scale * level.reshape(shape)).sum(others)

    restored = ops.multiply(
        ops.convert(ops.constant(integers.astype(np.int8)), "f32"), _floats(scale)
    )
    if depthwise:
        restored = ops.reshape(restored, ops.constant(np.array(layer.weights.shape)), False)
    layer.node.input(1).replace_source_output(restored.output(0))
    readers = layer.node.output(0).get_target_inputs()
    corrected = ops.add(layer.node, _along(layer, missing))
    for reader in readers:
        reader.replace_source_output(corrected.output(0))


def layers_of(model: Any) -> Iterator[Layer]:
    """Yield the layers that can be integer."""
    for node in model.get_ordered_ops():
        kind = node.get_type_name()
        if kind in ("Convolution", "GroupConvolution", "MatMul"):
            weights = node.input_value(1).get_node()
            if weights.get_type_name() == "Convert":  # From 16 bits, in a saved model.
                weights = weights.input_value(0).get_node()
            if weights.get_type_name() != "Constant":
                continue
            values, options = weights.get_data().astype(np.float32), node.get_attributes()
            if kind != "MatMul":
                yield Layer(node, values, 1)
            elif options["transpose_b"] and not options["transpose_a"]:
                yield Layer(node, values, -1)


def _along(layer: Layer, values: Floats) -> Any:
    shape = [1] * len(layer.node.get_output_partial_shape(0))
    shape[layer.axis] = -1
    return _floats(values.reshape(shape))


def _floats(values: Any) -> Any:
    return ops.constant(np.asarray(values, np.float32))
