"""Scores of the most likely class: accuracy, F1 and the confusion matrix, with their intervals."""

from collections.abc import Hashable, Sequence

import numpy as np
from pydantic import BaseModel

from riceleaf.evaluation.intervals import (
    Codes,
    Difference,
    distinct,
    estimate,
    numbered,
    paired_difference,
    resamples,
)
from riceleaf.tables.estimate import Estimate

_OVERALL = ("accuracy", "balanced_accuracy", "macro_f1")


class ClassScores(BaseModel):
    photos: int
    groups: int
    precision: Estimate | None  # None where the class was never predicted
    recall: Estimate
    f1: Estimate


class Scores(BaseModel):
    photos: int
    groups: int
    accuracy: Estimate
    balanced_accuracy: Estimate  # the mean recall of the classes in `per_class`
    macro_f1: Estimate
    per_class: dict[str, ClassScores]  # the classes that are present; means are over these
    labels: list[str]
    confusion: list[list[int]]  # [true][predicted], in the order of `labels`

    def __repr__(self) -> str:
        return f"<Scores: accuracy {self.accuracy} on {self.photos} photos>"


class Differences(BaseModel):
    accuracy: Difference
    balanced_accuracy: Difference
    macro_f1: Difference


class _Bootstrap:
    """Every score, with a row for the photos as observed and one for each draw of groups."""

    def __init__(self, truth: Sequence[str], predicted: Sequence[str], group: Codes) -> None:
        self.labels = sorted({*truth, *predicted})
        self.true, self.guess = numbered(truth, self.labels), numbered(predicted, self.labels)
        count = len(self.labels)
        cells = self.true * count + self.guess
        self.confusions = np.stack(
            [np.bincount(cells, w, count**2).reshape(count, count) for w in resamples(group)]
        )  # (draws, true, predicted)
        right = self.confusions.diagonal(axis1=1, axis2=2)
        actual, called = self.confusions.sum(axis=2), self.confusions.sum(axis=1)
        with np.errstate(invalid="ignore"):
            self.precision, self.recall = right / called, right / actual
            self.f1 = np.where(actual > 0, 2 * right / (actual + called), np.nan)
        self.accuracy = right.sum(axis=1) / actual.sum(axis=1)
        self.balanced_accuracy = np.nanmean(self.recall, axis=1)
        self.macro_f1 = np.nanmean(self.f1, axis=1)


def score(truth: Sequence[str], predicted: Sequence[str], groups: Sequence[Hashable]) -> Scores:
    """Score one model's answers. The copies of a photo share one value in `groups`."""
    group = numbered(groups)
    draws = _Bootstrap(truth, predicted, group)

    def of_class(k: int) -> ClassScores:
        actual, called = draws.true == k, draws.guess == k
        return ClassScores(
            photos=int(actual.sum()),
            groups=distinct(group[actual]),
            precision=estimate(draws.precision[:, k], distinct(group[called]))
            if called.any()
            else None,
            recall=estimate(draws.recall[:, k], distinct(group[actual])),
            f1=estimate(draws.f1[:, k], distinct(group[actual | called])),
        )

    return Scores(
        photos=len(truth),
        groups=distinct(group),
        **{name: estimate(getattr(draws, name), distinct(group)) for name in _OVERALL},
        per_class={label: of_class(k) for k, label in enumerate(draws.labels) if k in draws.true},
        labels=draws.labels,
        confusion=draws.confusions[0].astype(int).tolist(),
    )


def differences(
    truth: Sequence[str], first: Sequence[str], second: Sequence[str], groups: Sequence[Hashable]
) -> Differences:
    """One model's scores less another's. Both are scored on the same draws of groups."""
    group = numbered(groups)
    a, b = _Bootstrap(truth, first, group), _Bootstrap(truth, second, group)
    a_right, b_right = a.guess == a.true, b.guess == b.true
    wins, losses = float(np.mean(a_right & ~b_right)), float(np.mean(b_right & ~a_right))
    return Differences(
        **{
            name: paired_difference(
                getattr(a, name) - getattr(b, name), wins, losses, distinct(group)
            )
            for name in _OVERALL
        }
    )


def share(hits: Sequence[bool], groups: Sequence[Hashable]) -> Estimate:
    """The share of photos for which something holds."""
    group, values = numbered(groups), np.asarray(hits, float)
    means = np.array([weights @ values / weights.sum() for weights in resamples(group)])
    return estimate(means, distinct(group))
