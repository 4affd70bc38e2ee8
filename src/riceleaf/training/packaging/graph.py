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

from riceleaf.core.errors import RiceleafError
from riceleaf.model import INPUT, Floats, Model
from riceleaf.photos import Pixels
from riceleaf.training.networks.base import Network

_OPSET = 18
_TOLERANCE = 0.02  # in a probability


class Deployed(nn.Module):
    """The network, giving the outputs of the model file, but not yet calibrated.

    `prototypes` are unit vectors that stand for the training photos. They give the familiarity,
    unless the network has learned from photos of other things.
    """

    def __init__(self, network: Network, prototypes: Floats) -> None:
        super().__init__()
        self.network, self.prototypes = network, nn.Buffer(torch.from_numpy(prototypes))
        self.eval()

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        grid = self.network.grid(pixels)
        outputs = self.network.outputs(grid)
        likeness = (normalize(outputs.features) @ self.prototypes.T).amax(dim=1)
        named = {
            "probabilities": outputs.logits.softmax(dim=1),
            "features": outputs.features,
            "familiarity": likeness if outputs.crop is None else outputs.crop,
        }
        if grid.patches.shape[1] > 1:
            named["heatmap"] = self.network.heatmap(grid, outputs)
        if outputs.sign_logits is not None:
            named["signs"] = outputs.sign_logits.softmax(dim=1)
        return named


def to_onnx(deployed: Deployed, size: int) -> onnx.ModelProto:
    """The graph, with float32 weights, for photos of `size` pixels a side."""
    example = torch.zeros(2, size, size, 3, dtype=torch.uint8)
    return traced(deployed.cpu(), example, {0: "photos"})


def traced(deployed: nn.Module, example: Tensor, free_axes: dict[int, str]) -> onnx.ModelProto:
    """The graph of a module that takes pixels and gives named outputs."""
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                deployed,
                (example,),
                input_names=[INPUT],
                output_names=list(deployed(example)),
                dynamic_shapes=(free_axes,),
                opset_version=_OPSET,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise RiceleafError(f"This architecture cannot be exported: {error.__cause__}") from error
    assert program
    proto: onnx.ModelProto = program.model_proto
    _forget_source(proto.graph)
    return proto


def add_temperature(proto: onnx.ModelProto, temperature: float) -> None:
    """Divide by the temperature before the softmax that gives `probabilities`."""
    graph = proto.graph
    at, softmax = next((n, s) for n, s in enumerate(graph.node) if "probabilities" in s.output)
    graph.initializer.append(numpy_helper.from_array(np.array(temperature, "f"), "temperature"))
    logits, softmax.input[0] = softmax.input[0], "tempered"
    graph.node.insert(at, helper.make_node("Div", [logits, "temperature"], ["tempered"]))


@torch.no_grad()
def check_export(deployed: Deployed, model: Model, photos: Sequence[Pixels]) -> float:
    """The largest gap in a probability between the file and PyTorch, which must be small."""
    gap = max(
        np.abs(
            deployed(torch.tensor(p[None]))["probabilities"][0].numpy()
            - model.read(p).probabilities
        ).max()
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
