"""The photos to be labelled, read in a random order so that any part of them is a fair sample."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.core.progress import note, track
from riceleaf.core.threads import map_ahead
from riceleaf.dataset.duplicates.search import group_copies
from riceleaf.dataset.duplicates.store import FrameStore, frame_store
from riceleaf.dataset.samples import Sample, inspect_photo
from riceleaf.dataset.seen import unseen
from riceleaf.diagnosis.examine import read
from riceleaf.inputs.observation import Observation
from riceleaf.model import Model, Reading
from riceleaf.photos import PhotoSteps

_FIRST_STAGE = 16  # photos without a label


@dataclass(frozen=True)
class PilePhoto:
    id: str
    sample: Sample  # it has no label
    reading: Reading
    scorable: bool = True  # false if the model learned from it, or it is from an earlier pile


class Pile:
    """One thread reads it while others use `photos`.

    `paths` holds the photos to label, by `photo_id`. `labelled` holds those that have a row in the
    table, which may come from other piles.
    """

    def __init__(
        self, paths: Mapping[str, Path], labelled: Mapping[str, Path], model: Model
    ) -> None:
        self.paths = {**labelled, **dict(sorted(paths.items()))}  # in the order of reading
        self.photos: list[PilePhoto] = []  # read and grouped so far, by id; replaced, never edited
        self.unreadable: dict[Path, str] = {}  # with the cause
        self.opened = 0
        self.finished = False
        self.failure: str | None = None  # why reading in the background ended early
        self.stopping = threading.Event()
        self.own, self._model = set(paths), model
        self._first_stage = len(labelled) + _FIRST_STAGE

    def read(self, in_stages: bool) -> None:
        """Read every photo, unless `stopping` is set.

        `in_stages` groups the photos and offers them each time that their number has doubled. In
        all, that costs at most twice as much as grouping them once.
        """
        found: list[PilePhoto] = []
        stage = self._first_stage if in_stages else len(self.paths)
        with frame_store() as store:
            opened = map_ahead(lambda id_: self._open(id_, store), self.paths)
            if not in_stages:
                opened = track(opened, "Reading photos", len(self.paths))
            for path, photo in zip(self.paths.values(), opened, strict=True):
                if self.stopping.is_set():
                    return
                if isinstance(photo, str):
                    self.unreadable = self.unreadable | {path: photo}
                else:
                    found.append(photo)
                self.opened += 1
                if self.opened in (stage, len(self.paths)):
                    self.photos, stage = self._grouped(found, store), 2 * stage
        self.finished = True

    def read_in_background(self) -> None:
        """Read in stages, on a thread that has no caller to raise an error to."""
        try:
            self.read(in_stages=True)
        except Exception as error:
            if not self.stopping.is_set():
                self.failure, self.finished = f"Reading the photos stopped: {error}", True
                note(self.failure)

    def _open(self, id_: str, store: FrameStore) -> PilePhoto | str:
        """The photo, or why it cannot be read."""
        photo = PhotoSteps(path := self.paths[id_], [self._model.info.resize.view_size])
        try:
            sample = inspect_photo(Observation(path), photo, store)
            return PilePhoto(id_, sample, read(photo, self._model)[0])
        except UnreadablePhotoError as error:
            return error.reason

    def _grouped(self, photos: list[PilePhoto], store: FrameStore) -> list[PilePhoto]:
        photos = sorted(photos, key=lambda photo: photo.id)
        paths, digests = [p.sample.path for p in photos], [p.sample.digest for p in photos]
        groups = group_copies(paths, digests=digests, store=store)
        samples = [replace(p.sample, group=g) for p, g in zip(photos, groups, strict=True)]
        new = {sample.group for sample in unseen(samples, self._model)}
        return [
            replace(photo, sample=sample, scorable=sample.group in new and photo.id in self.own)
            for photo, sample in zip(photos, samples, strict=True)
        ]
