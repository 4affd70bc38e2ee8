"""Smaller weights in the file. The runtime widens them to float32 when it opens it."""

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from torch import nn

_SMALL_TENSOR = 1024  # values
_STEPS = 127


@torch.no_grad()
def round_to_int8(body: nn.Module, widest_kernel: int = 1) -> None:
    """Round each dense layer's rows, so that what is fitted afterwards meets the stored weights.

    Activations stay float. Rounding those would tie a photo's answer to its batch.
    """
    for layer in body.modules():
        if isinstance(layer, nn.Linear) or (
            isinstance(layer, nn.Conv2d) and max(layer.kernel_size) <= widest_kernel
        ):
            step = layer.weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / _STEPS
            layer.weight.copy_((layer.weight / step).round() * step)


def shrink(graph: onnx.GraphProto) -> None:
    """Store matrices as int8 where that loses nothing, and else as float16."""
    for tensor in list(graph.initializer):
        values, name = numpy_helper.to_array(tensor), tensor.name
        large = values.ndim > 1 and values.size > _SMALL_TENSOR  # biases and norms stay exact
        if not large or values.dtype != np.float32:
            continue
        stored, widened = f"{name}.stored", name
        if (step := _int8_step(values)) is not None:
            tensor.CopyFrom(numpy_helper.from_array((values / step).round().astype("i1"), stored))
            graph.initializer.append(numpy_helper.from_array(step, f"{name}.step"))
            widened = f"{name}.steps"
            graph.node.insert(0, helper.make_node("Mul", [widened, f"{name}.step"], [name]))
        elif np.abs(values).max() < np.finfo(np.float16).max:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), stored))
        else:
            continue
        cast = helper.make_node("Cast", [stored], [widened], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, cast)


def _int8_step(values: NDArray[np.float32]) -> NDArray[np.float32] | None:
    for axis in (0, 1):  # the exporter transposes some weights
        step = np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12) / _STEPS
        shared = 8 * step.size <= values.size  # or the steps would outweigh the saving
        if shared and np.allclose(values / step, (values / step).round(), rtol=0, atol=1e-3):
            return np.asarray(step, np.float32)
    return None
