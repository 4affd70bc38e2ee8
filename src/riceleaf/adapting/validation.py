"""Cross-validation: answers on the local photos, each from a fit that never met that photo."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sklearn.model_selection import StratifiedGroupKFold

from riceleaf.adapting.card import calibrate
from riceleaf.adapting.head import Head, fit_head
from riceleaf.dataset.samples import Sample
from riceleaf.dataset.splits import MIN_DISTINCT_PHOTOS
from riceleaf.evaluation.assessment import Prediction, assess, rejudged
from riceleaf.evaluation.metrics import RandomScore
from riceleaf.evaluation.scores import share
from riceleaf.model import Reading
from riceleaf.model.metadata import ModelInfo

MIN_SCORED = 5  # photos of that sample
_MAX_FOLDS = 10
_RANDOM_FOLDS = 5  # fewer, since the labelling page fits them all after each label


@dataclass(frozen=True)
class Fold:
    base: ModelInfo
    head: Head  # fitted to the other folds
    held_out: list[Prediction]  # by the base model

    @cached_property
    def answers(self) -> list[Prediction]:
        """The head's, before any threshold is set."""
        return answer(
            self.head, self.base.model_copy(update={"labels": self.head.labels}), self.held_out
        )


def answer(head: Head, info: ModelInfo, before: Sequence[Prediction]) -> list[Prediction]:
    """The predictions of an adapted model, from those of its base."""
    pairs = zip(before, head.apply([one.reading for one in before]), strict=True)
    return [rejudged(replace(one, reading=reading), info) for one, reading in pairs]


def fit_to(predictions: Sequence[Prediction], base: ModelInfo, drop_others: bool) -> Head:
    readings, samples = [one.reading for one in predictions], [one.sample for one in predictions]
    return fit_head(base, readings, samples, drop_others)


def cross_validate(
    predictions: Sequence[Prediction], base: ModelInfo, drop_others: bool
) -> list[Fold]:
    """Divide the base model's predictions into folds. Copies share a fold."""
    labels, groups = [p.sample.label for p in predictions], [p.sample.group for p in predictions]
    fewest = min(distinct_photos(one.sample for one in predictions).values())
    splitter = StratifiedGroupKFold(min(_MAX_FOLDS, fewest), shuffle=True, random_state=0)
    folds = []
    for fitted, held_out in splitter.split(labels, labels, groups):
        if len(held_out) and {labels[n] for n in fitted} == set(labels):
            head = fit_to([predictions[n] for n in fitted], base, drop_others)
            folds.append(Fold(base, head, [predictions[n] for n in held_out]))
    return folds


def judged_apart(folds: Sequence[Fold]) -> list[Prediction]:
    """Each fold's verdicts under thresholds that only the other folds have set.

    A threshold is placed where its own answers are right, so those cannot tell how good it is.
    """
    judged = []
    for fold in folds:
        others = [one for other in folds if other is not fold for one in other.answers]
        judged += answer(*calibrate(fold.base, fold.head, others), fold.held_out)
    return judged


def beats_guessing(predictions: Sequence[Prediction]) -> bool:
    """Whether cross-validated answers tell the local classes apart.

    Jumbled labels can raise the score too, by steering every answer to the classes at hand.
    """
    scores = assess(predictions)
    return len(scores.per_class) == 1 or scores.balanced_accuracy.low > 1 / len(scores.per_class)


def distinct_photos(samples: Iterable[Sample]) -> Counter[str]:
    """How many each class has."""
    return Counter(label for label, _ in {(sample.label, sample.group) for sample in samples})


def rare_classes(samples: Iterable[Sample]) -> set[str]:
    """Those with too few photos to learn from."""
    return {k for k, count in distinct_photos(samples).items() if count < MIN_DISTINCT_PHOTOS}


def score_random_sample(
    base: ModelInfo,
    labelled: Sequence[tuple[Sample, Reading]],
    drawn: Iterable[Sample],
    drop_others: bool = False,
) -> RandomScore | None:
    """The score on the labelled photos that were drawn at random, if there are enough.

    The labelling page and the report both show it. Rare classes are scored but not learned, as in
    the model that the page writes.
    """
    labelled = sorted(labelled, key=lambda pair: pair[0].digest)
    rare, digests = rare_classes(s for s, _ in labelled), {sample.digest for sample in drawn}
    scored = list(
        {s.group: (s, reading) for s, reading in labelled if s.digest in digests}.values()
    )
    if len(scored) < MIN_SCORED:
        return None
    before, now = [], []
    for start in range(_RANDOM_FOLDS):
        samples, readings = zip(*scored[start::_RANDOM_FOLDS], strict=True)
        before += _hits(base.labels, readings, samples)
        held_out = {sample.group for sample in samples}
        if rest := [(s, r) for s, r in labelled if s.group not in held_out and s.label not in rare]:
            head = fit_head(base, [r for _, r in rest], [s for s, _ in rest], drop_others)
            now += _hits(head.labels, head.apply(readings), samples)
        else:
            now += _hits(base.labels, readings, samples)
    each = range(len(scored))
    return RandomScore(photos=len(scored), before=share(before, each), now=share(now, each))


def _hits(labels: list[str], readings: Sequence[Reading], samples: Sequence[Sample]) -> list[bool]:
    pairs = zip(readings, samples, strict=True)
    return [labels[reading.probabilities.argmax()] == sample.label for reading, sample in pairs]
