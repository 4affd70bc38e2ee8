"""What the labels so far teach: a guess for each photo, a score, and the photos to label next."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

import numpy as np
from pydantic import BaseModel

from riceleaf.adapting.head import Head, fit_head
from riceleaf.evaluation.scores import share
from riceleaf.labelling.choosing import choose
from riceleaf.labelling.pile import PilePhoto
from riceleaf.labelling.table import SKIPPED
from riceleaf.model import Floats, Model
from riceleaf.tables.estimate import Estimate

RANDOM_ONE_IN = 4  # of the photos that are offered
MIN_SCORED = 5  # photos
_FOLDS = 5
_MAX_CANDIDATES = 2000  # choosing compares all pairs of them


class Score(BaseModel):
    """The share of the randomly drawn photos whose most likely class is their label."""

    photos: int
    before: Estimate  # by the model as it came
    now: Estimate  # by fits to the other labels


class Learner:
    """One state of the work. Each label makes a new one.

    Args:
        model: The model that read the photos.
        photos: In a random order that never changes.
        labels: A class or `SKIPPED` for some of them, by id.
    """

    def __init__(
        self, model: Model, photos: Sequence[PilePhoto], labels: Mapping[str, str]
    ) -> None:
        self.photos, self.labels, self._model = photos, labels, model
        self._labelled = [photo for photo in photos if labels.get(photo.id)]
        # One photo stands for its copies: one with a label if there is any, and else the first.
        self._standing: dict[int, PilePhoto] = {}
        for photo in (*self._labelled, *(p for p in photos if p.id in labels), *photos):
            self._standing.setdefault(photo.sample.group, photo)
        self.waiting = [photo for photo in self._standing.values() if photo.id not in labels]

    def counts(self) -> Counter[str]:
        """How many distinct photos each class has, and `SKIPPED` too."""
        rows = {(self.labels[p.id], p.sample.group) for p in self.photos if p.id in self.labels}
        return Counter(label for label, _ in rows)

    def guesses(self, photos: Sequence[PilePhoto]) -> list[tuple[str, float]]:
        """The most likely class of each photo, and its probability.

        Args:
            photos: Any of the pile.
        """
        return self._guesses(self._head, photos)

    def next_photos(self, count: int) -> list[PilePhoto]:
        """The photos to label next: some drawn at random for the score, and the rest chosen.

        Args:
            count: How many, if that many are waiting.
        """
        drawn = [photo for photo in self.waiting if photo.scorable][: count // RANDOM_ONE_IN]
        drawn_ids = {photo.id for photo in drawn}
        free = [photo for photo in self.waiting if photo.id not in drawn_ids]
        if len(free) <= count - len(drawn):
            return drawn + free
        taken = [photo for photo in self._standing.values() if photo.id in self.labels] + drawn
        free, counts = free[: max(_MAX_CANDIDATES, count)], self.counts()
        features = np.stack([photo.reading.features for photo in (*free, *taken)])
        classes, probabilities = self._probabilities(self._head, free)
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
        order = (self._standing[group] for group in groups)
        reached = takewhile(lambda photo: photo.id in self.labels, order)
        return [photo for photo in reached if self.labels[photo.id] != SKIPPED]

    @cached_property
    def score(self) -> Score | None:
        """Cross-validated on the random sample. None while that is too small."""
        if len(sample := self.random_sample) < MIN_SCORED:
            return None
        before, now = [], []
        for fold in (sample[start::_FOLDS] for start in range(_FOLDS)):
            held_out = {photo.sample.group for photo in fold}
            head = self._fit([p for p in self._labelled if p.sample.group not in held_out])
            before += self._hits(None, fold)
            now += self._hits(head, fold)
        each = range(len(sample))
        return Score(photos=len(sample), before=share(before, each), now=share(now, each))

    @cached_property
    def _head(self) -> Head | None:
        return self._fit(self._labelled)

    def _fit(self, photos: Sequence[PilePhoto]) -> Head | None:
        if not photos:
            return None
        samples = [replace(photo.sample, label=self.labels[photo.id]) for photo in photos]
        return fit_head(self._model.info, [photo.reading for photo in photos], samples)

    def _probabilities(
        self, head: Head | None, photos: Sequence[PilePhoto]
    ) -> tuple[list[str], Floats]:
        readings = [photo.reading for photo in photos]
        readings = head.apply(readings) if head else readings
        classes = head.labels if head else self._model.info.labels
        return classes, np.stack([reading.probabilities for reading in readings])

    def _guesses(self, head: Head | None, photos: Sequence[PilePhoto]) -> list[tuple[str, float]]:
        if not photos:
            return []
        classes, rows = self._probabilities(head, photos)
        return [(classes[row.argmax()], float(row.max())) for row in rows]

    def _hits(self, head: Head | None, photos: Sequence[PilePhoto]) -> list[bool]:
        pairs = zip(self._guesses(head, photos), photos, strict=True)
        return [guess == self.labels[photo.id] for (guess, _), photo in pairs]
