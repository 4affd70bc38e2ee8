"""`diagnose`: photos in, diagnoses out."""

from collections.abc import Iterable, Iterator
from operator import length_hint
from pathlib import Path

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.diagnosis.examine import examine
from riceleaf.diagnosis.heatmaps import heatmap_kind, save_heatmap
from riceleaf.diagnosis.journal import Journal
from riceleaf.diagnosis.questions import Answers, ask, check_answers
from riceleaf.diagnosis.sources import Sources
from riceleaf.diagnosis.tables import Diagnoses
from riceleaf.diagnosis.verdicts import Diagnosis, as_one
from riceleaf.model import Model, open_model
from riceleaf.photos import Source

_Task = tuple[Source, bytes | None, Diagnosis | None]  # with its key and answer in the journal


def diagnose(
    photos: Source | Iterable[Source],
    model: Model | StrPath | None = None,
    *,
    together: bool = False,
    heatmaps: StrPath | None = None,
    embeddings: bool = False,
    answers: Answers | None = None,
) -> Diagnoses:
    """Tell which disease each photo shows. Returns a list, which a notebook shows as a table.

    Args:
        photos: A path, a folder, bytes, an open file, a PIL image or an RGB array, or several.
        model: A model, its file, its run's folder, or `lite`. Default: the bundled model.
        together: Give one diagnosis for all the leaves. Unreadable photos follow it.
        heatmaps: A folder for a picture of each photo, which `heatmap_file` then names.
        embeddings: Fill in each diagnosis's `embedding`.
        answers: To the key's questions, as in `{"marks": "spots"}`, for each diagnosis's
            `inquiry`. `{}` gives the first question.
    """
    if together and embeddings:
        raise UsageError("Embeddings are of single photos, and cannot go with --together.")
    opened = open_model(model)
    check_answers(answers or {}, opened.info.crop)
    leaves = list(diagnose_each(photos, opened, heatmaps=heatmaps, embeddings=embeddings))
    found = as_one(leaves, opened.info) if together else leaves
    if answers is not None:
        found = [ask(diagnosis, answers, opened.info.crop) for diagnosis in found]
    return Diagnoses(found)


def diagnose_each(
    photos: Source | Iterable[Source],
    model: Model | StrPath | None = None,
    *,
    heatmaps: StrPath | None = None,
    embeddings: bool = False,
    journal: Journal | None = None,
) -> Iterator[Diagnosis]:
    """Yield diagnoses as they become ready, in the order of the photos, and keep none in memory.

    Args:
        photos: As for `diagnose`. An iterator is read only a few photos ahead.
        model: As for `diagnose`.
        heatmaps: As for `diagnose`.
        embeddings: As for `diagnose`.
        journal: Recalls an interrupted job's answers, and keeps the new ones.
    """
    opened = open_model(model)
    sources = photos if isinstance(photos, Sources) else Sources(photos)
    if heatmaps is not None:
        if not opened.has_heatmap:
            raise UsageError(f"The network in {opened.path} makes no heat map.")
        Path(heatmaps).mkdir(parents=True, exist_ok=True)

    def look_up(source: Source) -> _Task:
        if not (journal and isinstance(source, str)):
            return source, None, None
        key = journal.key(Path(source))
        return source, key, journal.recall(key)

    def answer(task: _Task) -> tuple[bytes | None, Diagnosis]:
        source, key, known = task
        return key, known or diagnose_one(source)

    def diagnose_one(source: Source) -> Diagnosis:
        path = source if isinstance(source, str) else None
        seen = examine(source, opened, path and path_text(path))
        if not (seen.photo and seen.reading):
            return seen.diagnosis
        extras: dict[str, object] = {}
        if heatmaps is not None and seen.reading.heatmap is not None:
            name = sources.picture_path(path or seen.photo, heatmap_kind(seen.diagnosis))
            save_heatmap(heatmaps / name, seen.photo, seen.reading.heatmap)
            extras["heatmap_file"] = path_text(heatmaps / name)
        if embeddings:
            extras["embedding"] = seen.reading.features.tolist()
        return seen.diagnosis.model_copy(update=extras)

    def results() -> Iterator[Diagnosis]:
        for key, diagnosis in map_ahead(answer, map(look_up, sources)):
            if journal:
                journal.keep(key, diagnosis)
            yield diagnosis

    return track(results(), "Diagnosing", length_hint(sources))
