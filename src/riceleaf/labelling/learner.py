"""What the labels so far teach: a guess for each photo, a score, and the photos to label next."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from riceleaf.adapting.head import Head, fit_head
from riceleaf.adapting.validation import score_random_sample
from riceleaf.dataset.samples import Sample
from riceleaf.evaluation.metrics import RandomScore
from riceleaf.labelling.choosing import choose
from riceleaf.labelling.pile import Pile, PilePhoto
from riceleaf.labelling.table import LabelTable
from riceleaf.model import Floats, Model

RANDOM_ONE_IN = 4  # of the photos that are offered
_MAX_CANDIDATES = 2000  # choosing compares all pairs of them


class Learner:
    """One state of the work. Each label makes a new one.

    `photos` are in a random order. `labels` holds a class or `SKIPPED` for some of them, by id.
    `drawn` holds the ids of those that an earlier order drew, before the pile was renamed.
    """

    def __init__(
        self,
        model: Model,
        photos: Sequence[PilePhoto],
        labels: Mapping[str, str],
        drawn: Collection[str] = (),
    ) -> None:
        self.photos, self.labels, self._model, self._drawn = photos, labels, model, drawn
        labelled = [photo for photo in photos if labels.get(photo.id)]
        self.labelled: list[Sample] = [replace(p.sample, label=labels[p.id]) for p in labelled]
        self._readings = [photo.reading for photo in labelled]
        # One photo stands for its copies: one with a label if there is any, and else the first.
        self._standing: dict[int, PilePhoto] = {}
        for photo in (*labelled, *(p for p in photos if p.id in labels), *photos):
            self._standing.setdefault(photo.sample.group, photo)
        self.waiting = [photo for photo in self._standing.values() if photo.id not in labels]

    def counts(self) -> Counter[str]:
        """How many distinct photos each class has, and `SKIPPED` too."""
        rows = {(self.labels[p.id], p.sample.group) for p in self.photos if p.id in self.labels}
        return Counter(label for label, _ in rows)

    def guesses(self, photos: Sequence[PilePhoto]) -> list[tuple[str, float]]:
        """The most likely class of each photo, and its probability."""
        if not photos:
            return []
        classes, rows = self._probabilities(photos)
        return [(classes[row.argmax()], float(row.max())) for row in rows]

    def likeliest(self, label: str, count: int) -> list[PilePhoto]:
        """The waiting photos that most probably belong to a class."""
        if not self.waiting:
            return []
        classes, rows = self._probabilities(self.waiting)
        if label not in classes:
            return []
        return [self.waiting[at] for at in np.argsort(-rows[:, classes.index(label)])[:count]]

    def next_photos(self, count: int) -> list[PilePhoto]:
        """The photos to label next: some drawn at random for the score, and the rest chosen."""
        drawn = [photo for photo in self.waiting if photo.scorable][: count // RANDOM_ONE_IN]
        drawn_ids = {photo.id for photo in drawn}
        free = [photo for photo in self.waiting if photo.id not in drawn_ids]
        if len(free) <= count - len(drawn):
            return drawn + free
        taken = [photo for photo in self._standing.values() if photo.id in self.labels] + drawn
        free, counts = free[: max(_MAX_CANDIDATES, count)], self.counts()
        features = np.stack([photo.reading.features for photo in (*free, *taken)])
        classes, probabilities = self._probabilities(free)
        chosen = choose(
            features[: len(free)],
            probabilities,
            features[len(free) :],
            np.array([counts[name] for name in classes]),
            count - len(drawn),
        )
        return drawn + [free[n] for n in chosen]

    @cached_property
    def random_sample(self) -> list[PilePhoto]:
        """The labelled photos at the start of the random order, up to the first that waits.

        A chosen photo counts only once the draw reaches it. Drawing from those that were never
        chosen would leave the hard ones out, and flatter the model.
        """
        groups = dict.fromkeys(photo.sample.group for photo in self.photos if photo.scorable)
        order = [self._standing[group] for group in groups]
        reached = list(takewhile(lambda photo: photo.id in self.labels, order))
        reached += [photo for photo in order[len(reached) :] if photo.id in self._drawn]
        return [photo for photo in reached if self.labels.get(photo.id)]

    @cached_property
    def score(self) -> RandomScore | None:
        labelled = list(zip(self.labelled, self._readings, strict=True))
        drawn = [photo.sample for photo in self.random_sample]
        return score_random_sample(self._model.info, labelled, drawn)

    @cached_property
    def _head(self) -> Head | None:
        return fit_head(self._model.info, self._readings, self.labelled) if self.labelled else None

    def _probabilities(self, photos: Sequence[PilePhoto]) -> tuple[list[str], Floats]:
        head, readings = self._head, [photo.reading for photo in photos]
        readings = head.apply(readings) if head else readings
        classes = head.labels if head else self._model.info.labels
        return classes, np.stack([reading.probabilities for reading in readings])


def learn(model: Model, pile: Pile, table: LabelTable, given: Mapping[str, str] = {}) -> Learner:
    """The present state of the work. It also marks the random sample in the table.

    `given` holds the labels that came with some photos. The table's outrank them.
    """
    finished = pile.finished  # read first: it is set only after the last photos are in `photos`
    learner = Learner(model, pile.photos, {**given, **table.labels}, table.drawn)
    # Otherwise the photo at which the random sample ends may still be unread.
    if finished or any(photo.scorable for photo in learner.waiting):
        drawn = {photo.id for photo in learner.random_sample}
        table.mark_drawn({photo.id: photo.id in drawn for photo in learner.photos})
    return learner
