"""Scores of the probabilities: ROC, precision and recall, and how answering less pays off."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.stats import rankdata
from sklearn.metrics import precision_recall_curve, roc_curve

from riceleaf.evaluation.intervals import Codes, distinct, estimate, numbered, resamples
from riceleaf.evaluation.outcomes import Outcome
from riceleaf.tables.estimate import Estimate

CONFIDENCE_LEVELS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_GRID = np.linspace(0, 1, 501)  # on which the curves of the classes are averaged

Values = NDArray[np.float64]
Curve = tuple[Values, Values]  # x and y


class Area(BaseModel):
    """The areas under a class's two curves, that class against the rest."""

    photos: int
    groups: int
    roc_auc: Estimate
    average_precision: Estimate


class Areas(BaseModel):
    macro: Area  # the mean over the classes
    per_class: dict[str, Area]  # the classes that have test photos


class Coverage(BaseModel):
    """What happens if the model answers only from some confidence up."""

    min_confidence: float | None  # None for the model's own thresholds
    photos: int  # that are answered
    groups: int
    answered: Estimate
    right: Estimate | None  # of those answered


def areas(outcomes: Sequence[Outcome]) -> Areas | None:
    """ROC AUC and average precision. None for photos of one class, which cannot be ranked."""
    labels, positive, scores = _one_against_rest(outcomes)
    if len(labels) < 2:
        return None
    group = numbered([one.group for one in outcomes])
    auc, precision = _area_draws(positive, scores, group)

    def of_class(k: int) -> Area:
        own, rest = distinct(group[positive[k]]), distinct(group[~positive[k]])
        return Area(
            photos=int(positive[k].sum()),
            groups=own,
            roc_auc=estimate(auc[:, k], min(own, rest)),
            average_precision=estimate(precision[:, k], own),
        )

    def mean(draws: Values) -> Estimate:
        defined = draws[~np.isnan(draws).all(axis=1)]
        return estimate(np.nanmean(defined, axis=1), distinct(group))

    return Areas(
        macro=Area(
            photos=len(outcomes),
            groups=distinct(group),
            roc_auc=mean(auc),
            average_precision=mean(precision),
        ),
        per_class={label: of_class(k) for k, label in enumerate(labels)},
    )


def coverage(outcomes: Sequence[Outcome]) -> list[Coverage]:
    """The share answered and the share right at each level, then under the model's verdicts."""
    group = numbered([one.group for one in outcomes])
    rules = np.array(
        [
            [*(one.confidence >= level for level in CONFIDENCE_LEVELS), one.verdict == "diagnosed"]
            for one in outcomes
        ]
    ).T  # (rules, photos)
    counted = np.stack([rules, rules & [one.right for one in outcomes]]).astype(float)
    # Confidence 0 answers every photo, so the first rule gives each draw's total.
    answered, right = np.stack([counted @ weights for weights in resamples(group)], axis=1)
    with np.errstate(invalid="ignore"):
        share_answered, share_right = answered / answered[:, :1], right / answered
    return [
        Coverage(
            min_confidence=level,
            photos=int(rule.sum()),
            groups=distinct(group[rule]),
            answered=estimate(share_answered[:, k], distinct(group)),
            right=estimate(share_right[:, k], distinct(group[rule])) if rule.any() else None,
        )
        for k, (level, rule) in enumerate(zip((*CONFIDENCE_LEVELS, None), rules, strict=True))
    ]


def roc_curves(outcomes: Sequence[Outcome]) -> dict[str, Curve]:
    """For each class, the true positive rate by the false positive rate."""
    classes = zip(*_one_against_rest(outcomes), strict=True)
    return {label: roc_curve(positive, scores)[:2] for label, positive, scores in classes}


def precision_recall_curves(outcomes: Sequence[Outcome]) -> dict[str, Curve]:
    """For each class, precision by recall, as the steps whose area is the average precision."""
    curves = {}
    for label, positive, scores in zip(*_one_against_rest(outcomes), strict=True):
        precision, recall, _ = precision_recall_curve(positive, scores, drop_intermediate=True)
        curves[label] = np.repeat(recall[::-1], 2)[1:-1], np.repeat(precision[::-1], 2)[2:]
    return curves


def mean_curve(curves: dict[str, Curve]) -> Curve:
    """The classes' mean height at each x. Its area is the mean of their areas."""
    return _GRID, np.mean([np.interp(_GRID, x, y) for x, y in curves.values()], axis=0)


def coverage_curve(outcomes: Sequence[Outcome]) -> Curve:
    """The share right by the share answered, as the least confidence falls."""
    _, level = np.unique([-one.confidence for one in outcomes], return_inverse=True)
    answered = np.bincount(level).cumsum()
    right = np.bincount(level, [one.right for one in outcomes]).cumsum()
    return answered / len(outcomes), right / answered


def _one_against_rest(outcomes: Sequence[Outcome]) -> tuple[list[str], NDArray[np.bool_], Values]:
    """The classes present and, as (classes, photos), whether each is true and its probability."""
    labels = sorted({one.label for one in outcomes})
    return (
        labels,
        np.array([[one.label == label for one in outcomes] for label in labels]),
        np.array([[one.probabilities.get(label, 0) for one in outcomes] for label in labels]),
    )


def _area_draws(positive: NDArray[np.bool_], scores: Values, group: Codes) -> tuple[Values, Values]:
    """`roc_auc_score` and `average_precision_score` as (draws, classes).

    scikit-learn would sort the photos again for each draw and class, which takes 20 s or more.
    """
    classes, photos = scores.shape
    rank = rankdata(-scores, "dense", axis=1).astype(int) - 1
    cell = ((positive * classes + np.arange(classes)[:, None]) * photos + rank).ravel()
    auc, precision = [], []
    for weights in resamples(group):
        tally = np.bincount(cell, np.tile(weights, classes), 2 * scores.size)
        false, true = tally.reshape(2, classes, photos)  # at each rank, the surest first
        false_so_far, true_so_far = false.cumsum(axis=1), true.cumsum(axis=1)
        negatives, positives = false_so_far[:, -1], true_so_far[:, -1]
        precision_so_far = true_so_far / np.maximum(true_so_far + false_so_far, 1)
        with np.errstate(invalid="ignore"):
            auc.append((false * (true_so_far - true / 2)).sum(axis=1) / (positives * negatives))
            precision.append((true * precision_so_far).sum(axis=1) / positives)
    return np.array(auc), np.array(precision).clip(max=1)
