"""Turns a TFLite file into a torch module, keeping only the layers behind the wanted outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import tflite
import torch

from action_understanding.networks.layers import Layer, LayerGraph

DTYPES = {
    tflite.TensorType.FLOAT32: np.float32,
    tflite.TensorType.FLOAT16: np.float16,
    tflite.TensorType.INT32: np.int32,
}
PLAIN = {"LOGISTIC": "sigmoid", "RESHAPE": "flatten", "MEAN": "mean"}
OPTIONS = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "MAX_POOL_2D": tflite.Pool2DOptions,
    "ADD": tflite.AddOptions,
}


def convert_tflite(content: bytes, outputs: Sequence[str]) -> LayerGraph:
    """Return the part of a TFLite model that computes the named tensors."""
    converter = _Converter(tflite.Model.GetRootAs(content))
    graph = converter.graph
    indices = {graph.Tensors(i).Name().decode(): i for i in converter.producers}
    names = [converter.visit(indices[name]) for name in outputs]
    return LayerGraph(converter.layers, names, converter.weights)


class _Converter:
    def __init__(self, model: Any) -> None:
        self.model, self.graph = model, model.Subgraphs(0)
        operators = map(self.graph.Operators, range(self.graph.OperatorsLength()))
        self.producers = {operator.Outputs(0): operator for operator in operators}
        self.names = {self.graph.Inputs(0): "input"}
        self.layers: list[Layer] = []
        self.weights: dict[str, torch.Tensor] = {}

    def visit(self, index: int) -> str:
        """Emit the layers that compute a tensor, once, and return its name."""
        if index not in self.names:
            self.names[index] = self._convert(self.producers[index])
        return self.names[index]

    def _convert(self, operator: Any) -> str:
        kind = tflite.opcode2name(self.model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs = operator.InputsAsNumpy()
        source = self.visit(inputs[0])
        if kind == "PAD":
            _, rows, columns, channels = self._constant(inputs[1]).tolist()
            return self._emit("pad", [source], pad=[*columns, *rows, *channels])
        if kind in PLAIN:
            return self._emit(PLAIN[kind], [source])
        if kind == "PRELU":
            return self._emit("prelu", [source, self._weight(self._constant(inputs[1]).ravel())])
        if kind == "FULLY_CONNECTED":
            weights = [self._weight(self._constant(index)) for index in inputs[1:]]
            return self._emit("dense", [source, *weights])
        options = OPTIONS[kind]()
        options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
        if kind == "ADD":
            result = self._emit("add", [source, self.visit(inputs[1])])
        elif kind == "MAX_POOL_2D":
            size = [options.FilterHeight(), options.FilterWidth()]
            stride = [options.StrideH(), options.StrideW()]
            result = self._emit("max_pool", [source], kernel_size=size, stride=stride)
        else:
            result = self._convolution(operator, options, source, depthwise=kind != "CONV_2D")
        return self._activate(result, options.FusedActivationFunction())

    def _convolution(self, operator: Any, options: Any, source: str, *, depthwise: bool) -> str:
        image, weight, bias = operator.InputsAsNumpy()
        kernel = self._constant(weight).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        _, *before, channels = self.graph.Tensors(image).ShapeAsNumpy()
        after = self.graph.Tensors(operator.Outputs(0)).ShapeAsNumpy()[1:3]
        stride = [options.StrideH(), options.StrideW()]
        # TensorFlow puts the odd pixel of padding last, which a torch convolution cannot do.
        total = np.maximum((after - 1) * stride + kernel.shape[2:] - np.array(before), 0)
        (top, left), (bottom, right) = (total // 2).tolist(), (total - total // 2).tolist()
        if (top, left) != (bottom, right):
            source = self._emit("pad", [source], pad=[left, right, top, bottom])
            top = left = 0
        return self._emit(
            "convolve",
            [source, self._weight(kernel), self._weight(self._constant(bias))],
            stride=stride,
            padding=[top, left],
            groups=int(channels) if depthwise else 1,
        )

    def _activate(self, source: str, activation: int) -> str:
        if activation == tflite.ActivationFunctionType.NONE:
            return source
        if activation == tflite.ActivationFunctionType.RELU6:
            return self._emit("clamp", [source], min_val=0.0, max_val=6.0)
        return self._emit({tflite.ActivationFunctionType.RELU: "relu"}[activation], [source])

    def _constant(self, index: int) -> Any:
        if index in self.producers:  # Half-precision weights sit behind a DEQUANTIZE.
            return self._constant(self.producers[index].Inputs(0))
        tensor = self.graph.Tensors(index)
        data = self.model.Buffers(tensor.Buffer()).DataAsNumpy()
        return data.view(DTYPES[tensor.Type()]).reshape(tensor.ShapeAsNumpy())

    def _weight(self, value: Any) -> str:
        name = f"weight_{len(self.weights)}"
        self.weights[name] = torch.from_numpy(np.array(value, dtype=np.float32, order="C"))
        return name

    def _emit(self, op: str, inputs: list[str], **options: Any) -> str:
        output = f"layer_{len(self.layers)}"
        self.layers.append({"op": op, "inputs": inputs, "output": output, "options": options})
        return output
