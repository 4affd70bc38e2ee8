"""`diagnose`: photos in, diagnoses out."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from riceleaf.console import track
from riceleaf.diagnosis.examine import examine
from riceleaf.diagnosis.heatmaps import save_heatmap
from riceleaf.diagnosis.journal import Journal
from riceleaf.diagnosis.verdicts import Diagnosis, judge_together
from riceleaf.errors import UsageError
from riceleaf.files import StrPath, find_photos, path_text
from riceleaf.model import Model, open_model
from riceleaf.parallel import map_ahead
from riceleaf.photos import Source

_Task = tuple[Source, bytes | None, Diagnosis | None]  # with its key and answer in the journal


def diagnose(
    photos: Source | Iterable[Source],
    model: Model | StrPath | None = None,
    *,
    together: bool = False,
    heatmaps: StrPath | None = None,
) -> list[Diagnosis]:
    """Diagnose paths, folders, bytes, PIL images or RGB arrays: one, or a list of them.

    With `together`, the first diagnosis is for all the leaves, and unreadable photos follow it.
    """
    opened = open_model(model)
    leaves = list(diagnose_each(photos, opened, heatmaps=heatmaps))
    read = [leaf for leaf in leaves if leaf.probabilities]
    if not (together and read):
        return leaves
    path = ", ".join(leaf.path for leaf in read if leaf.path) or None
    failed = [leaf for leaf in leaves if not leaf.probabilities]
    return [judge_together(path, read, opened.info), *failed]


def diagnose_each(
    photos: Source | Iterable[Source],
    model: Model | StrPath | None = None,
    *,
    heatmaps: StrPath | None = None,
    journal: Journal | None = None,
) -> Iterator[Diagnosis]:
    """Diagnoses as they become ready, in the order of the photos. None is held on to."""
    opened, sources = open_model(model), list(_expand(photos))
    if heatmaps is not None:
        if not opened.has_heatmap:
            raise UsageError(f"The network in {opened.path} makes no heat map.")
        Path(heatmaps).mkdir(parents=True, exist_ok=True)

    def look_up(source: Source) -> _Task:
        if journal and isinstance(source, str):
            return source, (key := journal.key(Path(source))), journal.recall(key)
        return source, None, None

    def answer(task: _Task) -> tuple[bytes | None, Diagnosis]:
        source, key, known = task
        return key, known or _diagnose_one(source, opened, heatmaps)

    def results() -> Iterator[Diagnosis]:
        for key, diagnosis in map_ahead(answer, map(look_up, sources)):
            if journal:
                journal.keep(key, diagnosis)
            yield diagnosis

    return track(results(), "Diagnosing", len(sources))


def _diagnose_one(source: Source, model: Model, heatmaps: StrPath | None) -> Diagnosis:
    path = Path(source) if isinstance(source, str) else None
    seen = examine(source, model, path_text(path) if path else None)
    if heatmaps is not None and seen.photo and seen.reading and seen.reading.heatmap is not None:
        save_heatmap(Path(heatmaps), path, seen.photo, seen.reading.heatmap)
    return seen.diagnosis


def _expand(photos: Source | Iterable[Source]) -> Iterator[Source]:
    """Paths come as text, which takes a fifth of the memory."""
    if isinstance(photos, str | os.PathLike):
        path = Path(photos)
        found = list(map(str, find_photos(path) if path.is_dir() else [path]))
        if not found:
            raise UsageError(f"There are no photos in {path}.")
        yield from found
    elif isinstance(photos, np.ndarray):
        yield from photos if photos.ndim == 4 else [photos]
    elif isinstance(photos, bytes | Image.Image):
        yield photos
    elif isinstance(photos, Iterable):
        for photo in photos:
            yield from _expand(photo)
    else:
        raise UsageError(f"A photo is a path, bytes, a PIL image or an array, not {photos!r}.")
