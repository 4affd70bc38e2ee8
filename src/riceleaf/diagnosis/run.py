"""`diagnose`: photos in, diagnoses out."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.diagnosis.examine import examine
from riceleaf.diagnosis.heatmaps import heatmap_kind, save_heatmap
from riceleaf.diagnosis.questions import Answers, ask, check_answers
from riceleaf.diagnosis.tables import Diagnoses
from riceleaf.diagnosis.verdicts import Diagnosis, as_one
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.photo_list import PhotoList
from riceleaf.model import Model, open_model
from riceleaf.photos import PhotoSteps, Source


def diagnose(
    photos: Source | Iterable[Source],
    model: Model | StrPath | None = None,
    *,
    together: bool = False,
    heatmaps: StrPath | None = None,
    embeddings: bool = False,
    answers: Answers | None = None,
    columns: Columns | None = None,
) -> Diagnoses:
    """Tell which disease each photo shows. Returns a list, which a notebook shows as a table.

    Args:
        photos: A photo, folder, ZIP or table; bytes, an open file, a PIL image or an RGB array;
            or several of these.
        model: A model, its file, its run's folder, or `lite`. Default: the bundled model.
        together: Give one diagnosis for all the leaves. Unreadable photos follow it.
        heatmaps: A folder for a picture of each photo, which `heatmap_file` then names.
        embeddings: Fill in each diagnosis's `embedding`.
        answers: To the key's questions, as in `{"marks": "spots"}`, for each diagnosis's
            `inquiry`. `{}` gives the first question.
        columns: Which column of a table names the photos, as in `{"path": "Foto"}`.
    """
    if together and embeddings:
        raise UsageError("Embeddings are of single photos, and cannot go with --together.")
    opened = open_model(model)
    check_answers(answers or {}, opened.info.crop)
    leaves = list(
        diagnose_each(photos, opened, heatmaps=heatmaps, embeddings=embeddings, columns=columns)
    )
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
    columns: Columns | None = None,
) -> Iterator[Diagnosis]:
    """Like `diagnose`, but yields each diagnosis when it is ready, and keeps none in memory.

    An iterator of photos is read only a few photos ahead.
    """
    opened = open_model(model)
    listed = photos if isinstance(photos, PhotoList) else PhotoList(photos, columns=columns)
    if heatmaps is not None:
        if not opened.has_heatmap:
            raise UsageError(f"The network in {opened.path} makes no heat map.")
        Path(heatmaps).mkdir(parents=True, exist_ok=True)

    def diagnose_one(photo: PhotoSteps, path: str | None) -> Diagnosis:
        seen, size = examine(photo, opened, path), opened.info.resize.view_size
        extras: dict[str, object] = {}
        if seen.reading and heatmaps is not None:
            file = heatmaps / listed.picture_path(photo, size, heatmap_kind(seen.diagnosis))
            # A healthy leaf has no lesion to outline.
            heatmap = None if seen.diagnosis.diseased is False else seen.reading.heatmap
            save_heatmap(file, photo.decoded(size), heatmap)
            extras["heatmap_file"] = path_text(file)
        if seen.reading and embeddings:
            extras["embedding"] = seen.reading.features.tolist()
        return seen.diagnosis.model_copy(update=extras)

    return listed.map(diagnose_one, "Diagnosing")
