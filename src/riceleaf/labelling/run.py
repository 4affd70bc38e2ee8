"""`label`: from a pile of unlabelled photos to labels, and to a model adapted to them."""

import secrets
import threading
from functools import partial
from pathlib import Path

from riceleaf.adapting.run import refuse_replacing
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, path_text
from riceleaf.core.paths import relative_path
from riceleaf.core.progress import counted, note
from riceleaf.core.results import Results
from riceleaf.dataset.reader import name_unreadable
from riceleaf.inputs.columns import Columns
from riceleaf.inputs.observation import Observation
from riceleaf.inputs.sources import Data, list_photos
from riceleaf.labelling.adapted import ADAPTED
from riceleaf.labelling.app import create_app
from riceleaf.labelling.learner import learn
from riceleaf.labelling.pile import Pile
from riceleaf.labelling.secret import DOORWAY, RequireSecret, open_in_browser
from riceleaf.labelling.table import SKIPPED, LabelTable, photo_id
from riceleaf.model import Model, open_model
from riceleaf.tables.writing import FOR_EXCEL, write_csv
from riceleaf.web.server import run_app

TO_LABEL = "to-label.csv"
_PATIENCE_SECONDS = 1


def label(
    photos: Data,
    out: StrPath,
    model: Model | StrPath | None = None,
    *,
    suggest: int | None = None,
    columns: Columns | None = None,
    port: int = 0,
    browser: bool = False,
) -> Path:
    """Serve the labelling page until interrupted, or write the photos to label as a table.

    Args:
        photos: Folders or tables of photos. A folder's subfolders are not taken for classes.
        out: The folder for `labels.csv`. The work goes on from the labels that it holds.
        model: The model that makes the suggestions, and is adapted.
        suggest: Write this many photos to `to-label.csv`, and start no server.
        columns: The header for each role that riceleaf should not choose: `{"path": "Fichier"}`.
        port: The page's port on this computer. 0 takes any free one.
        browser: Open the page in the default browser.

    Returns:
        The path of `to-label.csv` with `suggest`, and otherwise that of `labels.csv`.
    """
    if suggest is not None and suggest < 1:
        raise UsageError("--suggest needs a number of photos, 1 or more.")
    base = open_model(model)
    refuse_replacing(base, Path(out, ADAPTED))
    listed = list_photos(photos, class_folders=False, columns=columns).photos
    with Results(out, [], overwrite=False):
        pile, table = open_work(listed, Path(out), base)
        if suggest:
            return _write_suggestions(pile, table, base, suggest)
        app, secret = create_app(pile, table, base), secrets.token_urlsafe(24)
        app.add_middleware(RequireSecret, secret=secret)
        doorway = Path(out, DOORWAY)
        reader = threading.Thread(target=pile.read_in_background)
        reader.start()
        try:
            on_ready = partial(open_in_browser, doorway=doorway) if browser else None
            run_app(app, "127.0.0.1", port, on_ready, path=f"{secret}/")
        finally:
            doorway.unlink(missing_ok=True)
            pile.stopping.set()
            reader.join(_PATIENCE_SECONDS)
            if reader.is_alive():  # Python aborts if it exits while a thread is inside OpenCV
                note("Your labels are saved. Ending a search for copies; Ctrl+C again cuts it off.")
                reader.join()
        table.refresh()
        note(
            table.unwritten
            or f"{sum(map(bool, table.labels.values()))} labels are in {table.path}."
        )
        return table.path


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


def _write_suggestions(pile: Pile, table: LabelTable, model: Model, count: int) -> Path:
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
