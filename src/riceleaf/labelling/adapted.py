"""The model that the page's button writes, and what the page says of it."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from riceleaf.adapting.run import NOT_KEPT, write_adapted
from riceleaf.adapting.validation import rare_classes
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import path_text
from riceleaf.core.results import Results
from riceleaf.dataset.reader import Dataset, read_dataset
from riceleaf.dataset.samples import Sample
from riceleaf.dataset.splits import MIN_DISTINCT_PHOTOS
from riceleaf.evaluation.reports.scores import RESULTS
from riceleaf.labelling.table import LabelTable
from riceleaf.model import Model
from riceleaf.model.metadata import ModelInfo

ADAPTED = "adapted"  # the folder, beside the labels


class WrittenModel(BaseModel):
    folder: str
    current: bool  # it was made from the labels as they are now
    left_out: list[str]  # classes that it did not learn
    undiagnosed: list[str]  # classes that it learned, but names only as candidates


def write_model(table: LabelTable, model: Model, drop_others: bool) -> None:
    """As `adapt`, but a class with too few photos is left out: the pile may hold no more of it."""
    too_few = UsageError(f"Label {MIN_DISTINCT_PHOTOS} distinct photos of a class first.")
    if not any(table.labels.values()):
        raise too_few
    if table.unwritten:
        raise RiceleafError(table.unwritten)
    dataset = read_dataset(table.path, model.info.crop, model.info.labels)
    if (rare := rare_classes(dataset.samples)) == set(dataset.labels):
        raise too_few
    with Results(table.path.parent / ADAPTED, RESULTS, overwrite=True) as results:
        adaptation = write_adapted(dataset, model, results, drop_others, rare).adaptation
    if adaptation and not adaptation.kept:
        raise RiceleafError(NOT_KEPT)


def written_model(out: Path, labelled: list[Sample]) -> WrittenModel | None:
    """What is on disk now, which an earlier run or `adapt` may have written."""
    file = out / ADAPTED / "model.onnx"
    with suppress(OSError, RiceleafError):
        info = _info(file, file.stat().st_mtime_ns)
        now = Dataset(sorted(labelled, key=lambda s: (s.digest, s.label)), info.crop, {}, {})
        learned = info.card.data.get("training_photos", {})
        return WrittenModel(
            folder=path_text(file.parent),
            current=info.card.data.get("fingerprint") == now.fingerprint,
            left_out=[label for label in now.labels if label not in learned],
            undiagnosed=[label for label in learned if label not in info.thresholds.diagnose],
        )
    return None


@lru_cache(1)
def _info(file: Path, modified_ns: int) -> ModelInfo:
    return Model(file).info
