"""From a trained network to an ONNX graph that needs nothing but 8-bit pixels."""

import logging
import warnings
from collections.abc import Sequence

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn.functional import normalize

from riceleaf.errors import RiceleafError
from riceleaf.model import INPUT, OUTPUTS, Floats, Model
from riceleaf.photos import Pixels
from riceleaf.training.networks.base import Network

_OPSET = 18
_SMALL_TENSOR = 4096  # values; biases and norms stay exact
_TOLERANCE = 0.02  # in a probability


class Deployed(nn.Module):
    """The network with its calibration, giving the outputs of the model file."""

    def __init__(self, network: Network, temperature: float, prototypes: Floats) -> None:
        super().__init__()
        self.network, self.temperature = network, temperature
        self.prototypes = nn.Buffer(torch.from_numpy(prototypes))
        self.cpu().eval()

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        grid = self.network.grid(pixels)
        features = self.network.neck(grid)
        logits = self.network.logits(features)
        probabilities = (logits / self.temperature).softmax(dim=1)
        familiarity = (normalize(features) @ self.prototypes.T).amax(dim=1)
        evidence = self.network.evidence(grid, (logits >= logits.amax(1, keepdim=True)).float())
        if evidence is None:
            return probabilities, features, familiarity
        heatmap = evidence / evidence.amax(dim=(1, 2), keepdim=True).clamp(min=1e-12)
        return probabilities, features, familiarity, heatmap


def to_onnx(deployed: Deployed, size: int, storage: str) -> onnx.ModelProto:
    example = torch.zeros(2, size, size, 3, dtype=torch.uint8)
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                deployed,
                (example,),
                input_names=[INPUT],
                output_names=OUTPUTS[: len(deployed(example))],
                dynamic_shapes=({0: "photos"},),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise RiceleafError(f"This architecture cannot be exported: {error.__cause__}") from error
    assert program
    proto: onnx.ModelProto = program.model_proto
    _forget_source(proto.graph)
    if storage == "float16":
        _store_as_float16(proto.graph)
    return proto


@torch.no_grad()
def check_export(deployed: Deployed, model: Model, photos: Sequence[Pixels]) -> float:
    """The largest gap in a probability between the file and PyTorch, which must be small."""
    gap = max(
        np.abs(deployed(torch.tensor(p[None]))[0][0].numpy() - model.read(p).probabilities).max()
        for p in photos
    )
    if not gap <= _TOLERANCE:
        raise RiceleafError(
            f"The exported model differs from PyTorch by {gap:.3f} in a probability, so it is not "
            'kept. Set storage = "float32" in the recipe, or choose another architecture.'
        )
    return float(gap)


def _forget_source(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, which hold the paths of the user's machine."""
    for item in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del item.metadata_props[:]
    del graph.value_info[:]


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """Halves the file. The runtime undoes the casts when it opens it."""
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        large = values.dtype == np.float32 and values.size > _SMALL_TENSOR
        if large and np.abs(values).max() < np.finfo(np.float16).max:
            name, stored = tensor.name, f"{tensor.name}.float16"
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), stored))
            graph.node.insert(
                0, helper.make_node("Cast", [stored], [name], to=onnx.TensorProto.FLOAT)
            )
