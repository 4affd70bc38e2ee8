"""The last layer that `adapt` adds to a model. It is an ONNX graph, in tests and in the file alike.

A ridge regression on the features ranks the local classes, which are those that have photos. Every
other class keeps the probability that the model gave it, less what it wrongly gets on the local
photos. That part is taken only from a photo that resembles them.

A diagnosis of the base model stands unless the local photos speak against it. They do if the
regression names a class that the base model misdiagnosed in the same way. They also do if the photo
resembles them, the diagnosed class is a local one, and the regression prefers another.

So each class keeps its threshold. The layer's own answers are held below that threshold until they
reach the confidence that cross-validation has proven.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper
from sklearn.linear_model import ridge_regression

from riceleaf.adapting.signs import sign_mask
from riceleaf.dataset.samples import Sample
from riceleaf.diseases.names import is_healthy
from riceleaf.evaluation.calibration import group_weights
from riceleaf.model import Reading
from riceleaf.model.metadata import ModelInfo

_PENALTY = 0.05  # of the ridge, as a share of the features' total variance
_LOGIT_SCALE = 7.0  # the regression's targets are one apart
_PRIOR_WEIGHT = 0.3  # of the model's own log-probabilities, in the ranking
_PRIOR_FLOOR = 0.05  # added to them, so that the model cannot rule a local class out
_NEW_CLASS_PRIOR = 0.25
_CONFUSION_QUANTILE = 0.6  # over the photos of a local class
_RADIUS = 1.3  # the squared distance at which resemblance is a half, where a class's own is 1
_NEVER = -1e4  # a logit
_UNREACHABLE = 2.0  # a probability
_LEAST_THRESHOLD = 0.51  # an answer that is held just below it is still the most likely class

_CLASSES = """
classes (float[photos, ?] before, float[photos, ?] features) => (float[photos, ?] after)
<
    int64[1] across = {1}, float zero = {0}, float half = {0.5}, float one = {1},
    float steepness = {4}, float margin = {0.005}
>
{
    old = MatMul(before, to_new_columns)
    centred = Sub(features, mean)
    scaled = Div(centred, scale)

    regressed = Gemm(scaled, weight, local_only)
    floored = Add(old, prior_floor)
    prior = Log(floored)
    weighted_prior = Mul(prior, prior_weight)
    logits = Add(regressed, weighted_prior)
    ranking = Softmax<axis = 1>(logits)

    length = ReduceSumSquare(scaled, across)
    cross_terms = Gemm<alpha = -2.0>(scaled, centres, centre_lengths)
    distances = Add(length, cross_terms)
    in_radii = Div(distances, radii)
    nearest = ReduceMin(in_radii, across)
    remoteness = Pow(nearest, steepness)
    divisor = Add(one, remoteness)

    confused = Min(old, confusion)
    taken = Div(confused, divisor)
    left = Sub(old, taken)
    others = Mul(left, is_other)
    others_share = ReduceSum(others, across)
    remainder = Sub(one, others_share)
    local_share = Max(remainder, zero)
    local = Mul(ranking, local_share)
    refitted = Add(others, local)

    reaches = GreaterOrEqual(refitted, inherited)
    unproven = Less(refitted, proven)
    too_sure = And(reaches, unproven)
    ceiling = Sub(inherited, margin)
    capped = Where(too_sure, ceiling, refitted)
    excess = Sub(refitted, capped)
    held_back = Gemm(excess, receivers, capped)

    diagnosed = GreaterOrEqual(old, inherited)
    known_mistake = MatMul(ranking, misdiagnosed)
    rivals = MatMul(ranking, are_rivals)
    near_rivals = Div(rivals, divisor)
    objection = Max(known_mistake, near_rivals)
    unopposed = Less(objection, half)
    stands = And(diagnosed, unopposed)
    weakened = Less(held_back, old)
    at_risk = And(stands, weakened)
    risks = Where(at_risk, one, zero)
    risk = ReduceMax(risks, across)
    restore = Greater(risk, zero)
    old_total = ReduceSum(old, across)
    as_before = Div(old, old_total)
    after = Where(restore, as_before, held_back)
}
"""
_SIGNS = """
signs (float[photos, ?] after, float[photos, ?] signs_before) => (float[photos, ?] signs_after)
{
    top = ArgMax<axis = 1, keepdims = 0>(after)
    fitting = Gather(sign_mask, top)
    signs_after = Mul(signs_before, fitting)
}
"""


@dataclass(frozen=True)
class Head:
    labels: list[str]
    others: dict[str, float]  # the classes with no photos, and the most probability each can lose
    graph: onnx.GraphProto

    def holding_back(self, proven: Mapping[str, float]) -> "Head":
        """This layer, whose own answers give a diagnosis only from the `proven` confidences.

        The most likely class of every photo stays the same.
        """
        graph = copy.deepcopy(self.graph)
        [tensor] = (tensor for tensor in graph.initializer if tensor.name == "proven")
        levels = [0 if k in self.others else proven.get(k, _UNREACHABLE) for k in self.labels]
        tensor.CopyFrom(numpy_helper.from_array(np.array(levels, np.float32), "proven"))
        return replace(self, graph=graph)

    def apply(self, readings: Sequence[Reading]) -> list[Reading]:
        """The readings that the adapted model would give, from those of the base model."""
        if not readings:
            return []
        fields = {"before": "probabilities", "features": "features", "signs_before": "signs"}
        inputs = {
            value.name: np.stack([getattr(reading, fields[value.name]) for reading in readings])
            for value in self.graph.input
        }
        probabilities, *signs = self._session.run(None, inputs)
        return [
            replace(reading, probabilities=probabilities[n], signs=signs[0][n] if signs else None)
            for n, reading in enumerate(readings)
        ]

    def attach(self, proto: onnx.ModelProto) -> None:
        """Change the base model: put this layer before its `probabilities` and `signs`."""
        graph = proto.graph
        prefix = f"adapted{len(graph.node)}."  # a model may be adapted again
        inputs, outputs = {"probabilities": "before"}, {"after": "probabilities"}
        if len(self.graph.output) > 1:
            inputs["signs"], outputs["signs_after"] = "signs_before", "signs"
        for node in graph.node:
            _rename(node, {old: prefix + new for old, new in inputs.items()})
        head = onnx.compose.add_prefix_graph(self.graph, prefix)
        outputs["features"] = "features"
        for node in head.node:
            _rename(node, {prefix + old: new for old, new in outputs.items()})
        graph.node.extend(head.node)
        graph.initializer.extend(head.initializer)
        [output] = (output for output in graph.output if output.name == "probabilities")
        output.type.tensor_type.shape.dim[1].dim_value = len(self.labels)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        opset = [onnx.helper.make_opsetid("", 18)]
        proto = onnx.helper.make_model(self.graph, opset_imports=opset, ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # starting threads would take longer than the work
        return onnxruntime.InferenceSession(
            proto.SerializeToString(), options, providers=["CPUExecutionProvider"]
        )


def fit_head(
    base: ModelInfo,
    readings: Sequence[Reading],
    samples: Sequence[Sample],
    drop_others: bool = False,
) -> Head:
    """Fit the layer. Each local class weighs the same, and the copies of a photo count as one."""
    local = sorted({sample.label for sample in samples})
    labels = [label for label in base.labels if label in local or not drop_others]
    labels += [label for label in local if label not in labels]
    is_local, to_new_columns = np.isin(labels, local), np.equal.outer(base.labels, labels)
    members = np.equal.outer(local, [sample.label for sample in samples])  # (local, photos)
    old = np.stack([reading.probabilities for reading in readings]) @ to_new_columns
    features = np.stack([reading.features for reading in readings]).astype(np.float64)
    constants = _fit_features(features, members, group_weights(samples))
    constants["weight"] = constants["weight"] @ np.equal.outer(local, labels)
    confusions = [np.quantile(old[rows], _CONFUSION_QUANTILE, axis=0) for rows in members]
    thresholds = inherited_thresholds(base)
    inherited = np.array([thresholds.get(label, _UNREACHABLE) for label in labels])
    diagnosed_as = np.equal.outer(labels, local) @ members @ (old >= inherited)  # (true, said)
    constants |= {
        "inherited": inherited,
        "proven": np.zeros(len(labels)),
        "misdiagnosed": diagnosed_as & ~np.eye(len(labels), dtype=bool),
        "are_rivals": (1 - np.eye(len(labels))) * is_local,
        "receivers": _receivers(labels),
        "to_new_columns": to_new_columns,
        "local_only": np.where(is_local, 0, _NEVER),
        "is_other": ~is_local,
        "prior_floor": np.where(np.isin(labels, base.labels), _PRIOR_FLOOR, _NEW_CLASS_PRIOR),
        "prior_weight": np.array(_PRIOR_WEIGHT),
        "confusion": np.max(confusions, axis=0),
    }
    graph = onnx.parser.parse_graph(_CLASSES)
    if base.signs:
        signs = onnx.parser.parse_graph(_SIGNS)
        graph.input.append(signs.input[1])
        graph.node.extend(signs.node)
        graph.output.extend(signs.output)
        constants["sign_mask"] = sign_mask(base, labels, local)
    for name, values in constants.items():
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    most_lost = zip(labels, constants["confusion"].tolist(), strict=True)
    return Head(labels, {label: lost for label, lost in most_lost if label not in local}, graph)


def inherited_thresholds(base: ModelInfo) -> dict[str, float]:
    """The confidence from which each of the base model's diagnoses stands."""
    return {k: max(level, _LEAST_THRESHOLD) for k, level in base.thresholds.diagnose.items()}


def _receivers(labels: Sequence[str]) -> NDArray[np.float64]:
    """Each row shares out what is held back from a class, among the other diseases if any.

    Then a leaf's probability of being diseased does not fall.
    """
    weights = (1 - np.eye(len(labels))) * [1e-9 if is_healthy(k) else 1 for k in labels]
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def _fit_features(
    features: NDArray[np.float64], members: NDArray[np.bool_], weights: NDArray[np.float64]
) -> dict[str, NDArray[Any]]:
    """The scaling of the features, the regression, and each local class's centre and radius."""
    distinct = members @ weights  # photos of each class
    shares = members * weights / distinct[:, None]  # each row sums to 1
    balanced = shares.mean(axis=0)
    mean = balanced @ features
    variance = balanced @ (features - mean) ** 2
    # The mean variance keeps a feature that barely varies from being blown up.
    scale = np.sqrt(variance + variance.mean() + 1e-12)
    scaled = (features - mean) / scale
    penalty = _PENALTY * (variance / scale**2).sum() + 1e-6
    targets = members.T - 1 / len(members)
    weight = ridge_regression(scaled, targets, penalty, sample_weight=balanced * weights.sum())
    centres = shares @ scaled
    squares = ((scaled - members.T @ centres) ** 2).sum(axis=1)
    spread = weights @ squares / max(1, weights.sum() - len(members))
    return {
        "mean": mean,
        "scale": scale,
        "weight": _LOGIT_SCALE * weight.reshape(len(members), -1).T,
        "centres": centres.T,
        "centre_lengths": (centres**2).sum(axis=1),
        # A centre of few photos is itself off the mark, so new photos lie further from it.
        "radii": _RADIUS * spread * (1 + 1 / distinct) + 1e-2,
    }


def _rename(node: onnx.NodeProto, names: dict[str, str]) -> None:
    for values in (node.input, node.output):
        values[:] = [names.get(value, value) for value in values]
