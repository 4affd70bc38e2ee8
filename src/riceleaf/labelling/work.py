"""Opening a pile with its labels, and choosing its next photos as a table."""

from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import path_text
from riceleaf.core.paths import relative_path
from riceleaf.core.progress import counted, note
from riceleaf.dataset.reader import name_unreadable
from riceleaf.inputs.observation import Observation
from riceleaf.labelling.learner import learn
from riceleaf.labelling.pile import Pile
from riceleaf.labelling.table import SKIPPED, LabelTable, photo_id
from riceleaf.model import Model
from riceleaf.tables.writing import FOR_EXCEL, write_csv

TO_LABEL = "to-label.csv"


def open_work(listed: list[Observation], out: Path, model: Model) -> tuple[Pile, LabelTable]:
    """The pile, still unread, and the table with every label that the user has given so far."""
    by_id = {photo_id(photo.path, out): photo for photo in _writable(listed)}
    paths = {id_: photo.path for id_, photo in by_id.items()}
    table = LabelTable(out, model.info)
    if (out / TO_LABEL).exists():
        table.take_in(out / TO_LABEL)
    table.find_moved(paths.values())
    known = table.ever_listed
    if given := {p.path: p.label for id_, p in by_id.items() if p.label and id_ not in known}:
        table.save(given, by="the listed photos")
        note(f"Copied the labels of {counted(len(given), 'photo')} into {table.path}.")
    if table.unwritten:
        note(table.unwritten)
    return Pile(paths, table.paths, model), table


def _writable(listed: list[Observation]) -> list[Observation]:
    """Without the photos whose names a table cannot hold, as their labels would be lost."""
    kept = []
    for photo in listed:
        written = path_text(photo.path.as_posix())
        if "\\" in written or "\n" in written or photo.path.name != photo.path.name.strip():
            note(f"Left out {written!r}: a table cannot hold that name. Rename it.")
        else:
            kept.append(photo)
    return kept


def write_suggestions(pile: Pile, table: LabelTable, model: Model, count: int) -> Path:
    pile.read(in_stages=False)
    name_unreadable(pile.unreadable)
    if not pile.photos:
        raise RiceleafError("None of the photos can be read.")
    learner, out = learn(model, pile, table), table.path.parent
    chosen = learner.next_photos(count)
    rows = [(relative_path(photo.sample.path, out), "") for photo in chosen]
    write_csv(out / TO_LABEL, [("path", "label"), *rows], FOR_EXCEL)
    for name, photos in sorted(learner.counts().items()):
        note(f"  {'skipped' if name == SKIPPED else name}: {photos}")
    if score := learner.score:
        note(f"Right on {score.photos} random photos: {score.now}, and before: {score.before}.")
    note(f"Chose {len(chosen)} of the {len(learner.waiting)} distinct photos without a label.")
    return out / TO_LABEL
