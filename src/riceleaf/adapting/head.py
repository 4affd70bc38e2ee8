"""The layer that `adapt` puts on a model: local class centres, blended with its own answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

from riceleaf.dataset.samples import Sample
from riceleaf.model import Floats
from riceleaf.scoring.centres import Centres, class_means

_PRIOR_PHOTOS = 6  # a known class's old centre weighs as much as this many local photos
# Local photos cannot show what a class without photos looks like here. So against those classes,
# the others gain only what exceeds `_DOUBT`, and `_MOST_GAIN` at most. Both are logits.
_DOUBT = 2.0
_MOST_GAIN = 1.5
_NEW_DOUBT = 8.0  # for a new class, whose gain has no limit
_NEVER = -1e4

_GRAPH = """
head (float[photos, ?] before, float[photos, ?] features) => (float[photos, ?] after)
<int64[1] classes = {1}, float zero = {0}, float tiny = {1e-30}>
{
    floored = Max(before, tiny)
    logged = Log(floored)
    old = MatMul(logged, widen)
    local = Gemm(features, weight, bias)

    old_given_only = Add(old, given)
    old_given = ReduceMax(old_given_only, classes)
    old_rest_only = Add(old, rest)
    old_rest = ReduceMax(old_rest_only, classes)
    local_given_only = Add(local, given)
    local_given = ReduceMax(local_given_only, classes)
    local_rest_only = Add(local, rest)
    local_rest = ReduceMax(local_rest_only, classes)
    old_lead = Sub(old_given, old_rest)
    local_lead = Sub(local_given, local_rest)
    to_beat = Add(old_lead, doubt)
    wanted = Sub(local_lead, to_beat)
    gain = Clip(wanted, zero, most_gain)

    behind = Sub(local, local_given)
    reranked = Sum(old_given, gain, behind)
    known_logits = Where(is_given, reranked, old)

    top_only = Add(known_logits, known)
    top = ReduceMax(top_only, classes)
    favoured_rest = Add(local_rest, new_doubt)
    rival = Max(local_given, favoured_rest)
    ahead = Sub(local, rival)
    new_logits = Add(top, ahead)
    logits = Where(is_new, new_logits, known_logits)
    kept_logits = Gather<axis = 1>(logits, kept)
    after = Softmax<axis = 1>(kept_logits)
}
"""


@dataclass(frozen=True)
class Head:
    labels: list[str]
    centres: Centres
    graph: onnx.GraphProto

    def run(self, probabilities: Floats, features: Floats) -> Floats:
        opset = [onnx.helper.make_opsetid("", 18)]
        proto = onnx.helper.make_model(self.graph, opset_imports=opset, ir_version=8)
        session = onnxruntime.InferenceSession(
            proto.SerializeToString(), providers=["CPUExecutionProvider"]
        )
        after: Floats = session.run(None, {"before": probabilities, "features": features})[0]
        return after

    def attach(self, proto: onnx.ModelProto) -> None:
        """Put this between a network and its `probabilities`."""
        graph = proto.graph
        prefix = f"adapted{len(graph.node)}."  # a model may be adapted again
        for node in graph.node:
            _rename(node, {"probabilities": prefix + "before"})
        head = onnx.compose.add_prefix_graph(self.graph, prefix)
        for node in head.node:
            _rename(node, {prefix + "features": "features", prefix + "after": "probabilities"})
        graph.node.extend(head.node)
        graph.initializer.extend(head.initializer)
        [output] = (output for output in graph.output if output.name == "probabilities")
        output.type.tensor_type.shape.dim[1].dim_value = len(self.labels)


def fit_head(
    known: Sequence[str],
    centres: Centres,
    features: Floats,
    samples: Sequence[Sample],
    drop_others: bool = False,
) -> Head:
    given = sorted({sample.label for sample in samples})
    labels = [*known, *(label for label in given if label not in known)]
    moved = _move(centres, known, labels, features, samples)
    is_known, has_photos = np.isin(labels, known), np.isin(labels, given)
    # A class with no old answer to keep is judged by the local photos alone.
    is_new = has_photos if drop_others else ~is_known
    kept = np.flatnonzero(has_photos | (not drop_others))
    weight, bias = moved.as_linear()
    floats = {
        "weight": weight,
        "bias": bias,
        "widen": np.eye(len(known), len(labels)),
        "known": np.where(is_known, 0, _NEVER),
        "given": np.where(is_known & has_photos, 0, _NEVER),
        "rest": np.where(is_known & ~has_photos, 0, _NEVER),
        "doubt": _DOUBT,
        "new_doubt": _NEW_DOUBT,
        "most_gain": _MOST_GAIN,
    }
    constants: dict[str, NDArray[Any]] = {"is_given": is_known & has_photos, "is_new": is_new}
    constants |= {"kept": kept} | {name: np.asarray(v, np.float32) for name, v in floats.items()}
    graph = onnx.parser.parse_graph(_GRAPH)
    graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items())
    return Head([labels[k] for k in kept], Centres(moved.means[kept], moved.spread), graph)


def _move(
    centres: Centres,
    known: Sequence[str],
    labels: Sequence[str],
    features: Floats,
    samples: Sequence[Sample],
) -> Centres:
    """Shift all centres as the local photos are shifted, then draw each towards its own photos."""
    given = sorted({sample.label for sample in samples})
    local = dict(zip(given, class_means(features, samples, given), strict=True))
    old = dict(zip(known, centres.means, strict=True))
    gaps = [local[label] - old[label] for label in given if label in old]
    shift = np.mean(gaps or [mean - centres.means.mean(axis=0) for mean in local.values()], axis=0)
    means = {label: mean + shift for label, mean in old.items()}
    for label, mean in local.items():
        photos = len({sample.group for sample in samples if sample.label == label})
        trust = photos / (photos + _PRIOR_PHOTOS)
        means[label] = trust * mean + (1 - trust) * means.get(label, mean)
    return Centres(np.stack([means[label] for label in labels]), centres.spread)


def _rename(node: onnx.NodeProto, names: dict[str, str]) -> None:
    for values in (node.input, node.output):
        values[:] = [names.get(value, value) for value in values]
