"""The pile from which the next photos to label are chosen, and what the labels so far teach."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from riceleaf.adapting.validation import MIN_SCORED
from riceleaf.core.files import path_text
from riceleaf.desk.browsing import GRID, Tile
from riceleaf.desk.database import AMONG, listed
from riceleaf.desk.labels import Labels
from riceleaf.desk.sources import Sources
from riceleaf.desk.store import Store
from riceleaf.diseases.names import in_words, is_healthy
from riceleaf.evaluation.metrics import RandomScore
from riceleaf.labelling.learner import Learner, learn
from riceleaf.labelling.pile import Pile, PilePhoto
from riceleaf.labelling.table import SKIPPED
from riceleaf.model import Model

ENOUGH = 10  # labels a class
# A pile is held in memory, so it takes a random sample of a large desk.
_SAMPLE = 2000
_GIVEN_A_CLASS = 100
_UNREADABLE_LISTED = 50


class Learning(BaseModel):
    photos: int
    opened: int
    finished: bool  # all photos are read and grouped
    waiting: int  # distinct photos, of those grouped so far
    skipped: int
    classes: list[tuple[str, int]]  # with their distinct photos
    wanted: list[tuple[str, int]]  # the classes to label next, with the labels that each lacks
    score: RandomScore | None
    still_to_draw: int  # photos, before there is a score
    unreadable: int
    unreadable_causes: dict[str, str]


class Suggestions:
    """`named` is the pile that `label` was given. It is offered whole, beside the sample."""

    def __init__(
        self, store: Store, sources: Sources, labels: Labels, model: Model, named: Pile | None
    ) -> None:
        self._store, self._sources, self._labels, self._model = store, sources, labels, model
        self._named = {id_: named.paths[id_] for id_ in named.own} if named else {}
        self.pile = named or Pile({}, {}, model)
        self._given: dict[str, str] = {}
        self._stamp: object = None  # of the desk, when its sample was drawn
        self._latest: Learner | None = None
        self._learned: object = None

    def learner(self) -> Learner:
        with self._labels.table() as table:
            is_used_up = self._latest and self.pile.finished and not self._latest.waiting
            stamp = self._store.stamp(), is_used_up and len(table.labels)
            counts = self._sources.counts()
            is_settled = not (counts.get("arriving") or counts.get("waiting"))
            if stamp != self._stamp and (is_settled or self._stamp is None):
                self._stamp = stamp
                self._draw_sample(table.paths)
            latest = self._latest
            if (
                not latest
                or latest.photos is not self.pile.photos
                or self._learned is not table.labels
            ):
                latest = learn(self._model, self.pile, table, self._given)
                self._latest, self._learned = latest, table.labels
            return latest

    def status(self, classes: Sequence[str]) -> Learning:
        self.learner()
        # These come first, so that `finished` is never newer than the photos.
        pile = self.pile
        finished, unreadable = pile.finished, pile.unreadable
        now = self.learner()
        counts, read = now.counts(), {photo.id for photo in now.photos}
        if not finished:
            counts.update(
                k
                for id_, k in now.labels.items()
                if id_ not in read and id_ in pile.paths and pile.paths[id_] not in unreadable
            )
        wanted = [k for k in classes if counts[k] or (is_healthy(k) and now.labelled)]
        causes = list(unreadable.items())[:_UNREADABLE_LISTED]
        return Learning(
            photos=len(pile.paths),
            opened=pile.opened,
            finished=finished,
            waiting=len(now.waiting),
            skipped=counts[SKIPPED],
            classes=[(name, counts[name]) for name in classes],
            wanted=[
                (k, ENOUGH - counts[k])
                for k in sorted(wanted, key=counts.__getitem__)
                if counts[k] < ENOUGH
            ],
            score=now.score,
            still_to_draw=max(0, MIN_SCORED - len(now.random_sample)),
            unreadable=len(unreadable),
            unreadable_causes={path_text(path): cause for path, cause in causes},
        )

    def tiles(self, label: str | None, like: str | None) -> list[Tile]:
        """The photos to label next, those that have a `label`, or those that look `like` one."""
        now = self.learner()
        if label is not None:
            return self._tiles(now, [p for p in now.photos if now.labels.get(p.id) == label])
        if like is not None:
            return self._tiles(now, now.likeliest(like, GRID))
        tiles = self._tiles(now, now.next_photos(GRID))
        return sorted(tiles, key=lambda tile: (tile.suggestion, -tile.confidence))

    def _draw_sample(self, labelled: dict[str, Path]) -> None:
        """The order of the files' ids is random, so the first ones are a fair sample."""
        piles = (
            self._sources.where("json_extract(record, '$.kind') = 'pile'") if self._named else []
        )
        skipped, left_out = listed(source.number for source in piles), self._store.left_out()
        labelled = {id_: path for id_, path in labelled.items() if id_ not in left_out}

        def first(test: str, count: int, *values: str) -> dict[str, Path]:
            rows = self._store.database.rows(
                "SELECT file, path FROM observations JOIN files ON id = file "
                f"WHERE {test} AND source NOT {AMONG} ORDER BY file LIMIT ?",
                *(*values, skipped, count),
            )
            return {file: self._store.folder / path for file, path in rows}

        own = first("(given = '' OR label IS NOT NULL)", _SAMPLE + len(labelled)) | self._named
        test, given = "given != '' AND label IS NULL", dict[str, str]()
        for [name] in self._store.database.rows(
            f"SELECT DISTINCT given FROM observations WHERE {test}"
        ):
            found = first(f"{test} AND given = ?", _GIVEN_A_CLASS, name)
            labelled = found | labelled
            given |= dict.fromkeys(found, name)
        if own.keys() != self.pile.own or given != self._given:
            self.pile.stopping.set()
            self.pile, self._given = Pile(own, labelled, self._model), given

    def _tiles(self, learner: Learner, photos: list[PilePhoto]) -> list[Tile]:
        sizes, tiles = Counter(photo.sample.group for photo in learner.photos), []
        with self._labels.table() as table:
            labels = table.labels
        for photo, (guess, confidence) in zip(photos, learner.guesses(photos), strict=True):
            given = self._given.get(photo.id)
            words = f"{in_words(guess)}? {confidence:.0%}"
            tiles.append(
                Tile(
                    id=photo.id,
                    name=path_text(photo.sample.path.name),
                    copies=sizes[photo.sample.group] - 1,
                    label=labels.get(photo.id),
                    suggestion=given or guess,
                    confidence=confidence,
                    words=f"{in_words(given)} (as reported)" if given else words,
                )
            )
        return tiles
