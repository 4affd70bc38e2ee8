"""The labelling page, and the requests that it makes."""

import io
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from riceleaf.adapting.run import NOT_KEPT, write_adapted
from riceleaf.core.errors import RiceleafError, UnreadablePhotoError, UsageError
from riceleaf.core.files import path_text
from riceleaf.core.results import Results
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import MIN_DISTINCT_PHOTOS
from riceleaf.evaluation.reports.scores import RESULTS
from riceleaf.labelling.learner import MIN_SCORED, Learner, Score
from riceleaf.labelling.pile import Pile, PilePhoto
from riceleaf.labelling.table import SKIPPED, LabelTable
from riceleaf.model import Model
from riceleaf.photos import read_photo
from riceleaf.web import assets
from riceleaf.web.refusals import explain_refusals

ADAPTED = "adapted"  # the folder, beside the labels, that the page's button writes
GRID = 12  # photos
_PAGE = Path(__file__).parent / "page"
_SHARED_FILES = ("style.css", "dom.js", "icon.svg")  # of `serve`'s page
_SIDES = {False: 480, True: 1600}  # pixels, of a tile and of a close look
_UNREADABLE_LISTED = 50
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Tile(BaseModel):
    id: str
    name: str
    copies: int  # other files that show this photo
    label: str | None  # empty if it was skipped
    suggestion: str
    confidence: float


class Status(BaseModel):
    photos: int
    opened: int
    finished: bool  # all photos are read and grouped
    waiting: int  # distinct photos, of those grouped so far
    skipped: int
    classes: list[tuple[str, int]]  # with their distinct photos
    score: Score | None
    still_to_draw: int  # photos, before there is a score
    unreadable: int
    unreadable_causes: dict[str, str]
    failure: str | None
    table: str


class Changes(BaseModel):
    """A class for each photo: empty to skip it, and null to take its label back."""

    labels: dict[str, str | None] = Field(min_length=1)


class TypedName(BaseModel):
    name: str


class ModelRequest(BaseModel):
    drop_others: bool = False


class WrittenModel(BaseModel):
    folder: str
    left_out: list[str]  # classes with too few photos


def create_app(pile: Pile, table: LabelTable, model: Model) -> FastAPI:
    """The ASGI application.

    Args:
        pile: The photos. Another thread may still be reading them.
        table: Where the labels go.
        model: The model that reads the pile.
    """
    app = FastAPI(openapi_url=None)
    explain_refusals(app)
    saving, adapting = threading.Lock(), threading.Lock()
    latest = Learner(model, pile.photos, table.labels)

    def learner() -> Learner:
        nonlocal latest
        with saving:
            table.refresh()
            if latest.photos is not pile.photos or latest.labels is not table.labels:
                latest = Learner(model, pile.photos, table.labels)
            return latest

    def path_of(id_: str) -> Path:
        if id_ not in pile.paths:
            raise HTTPException(404, "That photo is not in this pile. Reload the page.")
        return pile.paths[id_]

    @app.exception_handler(RiceleafError)
    async def explain(request: Request, error: Exception) -> JSONResponse:
        status = 422 if isinstance(error, UsageError | UnreadablePhotoError) else 409
        return JSONResponse({"detail": path_text(str(error))}, status)

    @app.exception_handler(OSError)
    async def explain_file(request: Request, error: OSError) -> JSONResponse:
        return await explain(request, RiceleafError(f"{error.filename}: {error.strerror}."))

    @app.get("/status")
    def status() -> Status:
        finished, unreadable = pile.finished, pile.unreadable  # before the photos, which precede it
        now = learner()
        counts = now.counts()
        classes = dict.fromkeys([*model.info.labels, *now.labels.values()])
        causes = list(unreadable.items())[:_UNREADABLE_LISTED]
        return Status(
            photos=len(pile.paths),
            opened=pile.opened,
            finished=finished,
            waiting=len(now.waiting),
            skipped=counts[SKIPPED],
            classes=[(name, counts[name]) for name in classes if name != SKIPPED],
            score=now.score,
            still_to_draw=max(0, MIN_SCORED - len(now.random_sample)),
            unreadable=len(unreadable),
            unreadable_causes={path_text(path): cause for path, cause in causes},
            failure=pile.failure,
            table=path_text(table.path),
        )

    @app.get("/photos")
    def photos(label: str | None = None) -> list[Tile]:
        """The photos to label next, or else all that have this label."""
        now = learner()
        if label is not None:
            return _tiles(now, [photo for photo in now.photos if now.labels.get(photo.id) == label])
        tiles = _tiles(now, now.next_photos(GRID))
        return sorted(tiles, key=lambda tile: (tile.suggestion, -tile.confidence))

    @app.get("/photos/{id_}")
    def picture(id_: str, large: bool = False) -> Response:
        """Upright, in a format that every browser shows, and without its location."""
        side, stream = _SIDES[large], io.BytesIO()
        image = read_photo(path_of(id_), side // 2).image
        image.thumbnail((side, side))
        image.save(stream, "JPEG", quality=88)
        return Response(stream.getvalue(), media_type="image/jpeg", headers=_HEADERS)

    @app.post("/labels")
    def save(changes: Changes) -> dict[str, str | None]:
        """Answers once the labels are on disk, with the classes as they were saved."""
        with saving:
            saved = {id_: name and table.class_name(name) for id_, name in changes.labels.items()}
            table.save({path_of(id_): label for id_, label in saved.items()})
        return saved

    @app.post("/classes")
    def class_name(typed: TypedName) -> str:
        return table.class_name(typed.name)

    @app.post("/model")
    def write_model(request: ModelRequest) -> WrittenModel:
        with adapting:
            return _write_model(table, model, request.drop_others)

    files = {path.name: path for path in _PAGE.iterdir()} | {"": _PAGE / "index.html"}
    files |= {name: assets.PAGE / name for name in _SHARED_FILES}

    @app.get("/")
    @app.get("/{name}")
    def page(name: str = "") -> Response:
        if name not in files:
            raise HTTPException(404)
        kind = assets.media_type(files[name].name)
        return Response(files[name].read_bytes(), media_type=kind, headers=_HEADERS)

    return app


def _tiles(learner: Learner, photos: list[PilePhoto]) -> list[Tile]:
    sizes = Counter(photo.sample.group for photo in learner.photos)
    return [
        Tile(
            id=photo.id,
            name=path_text(photo.sample.path.name),
            copies=sizes[photo.sample.group] - 1,
            label=learner.labels.get(photo.id),
            suggestion=suggestion,
            confidence=confidence,
        )
        for photo, (suggestion, confidence) in zip(photos, learner.guesses(photos), strict=True)
    ]


def _write_model(table: LabelTable, model: Model, drop_others: bool) -> WrittenModel:
    """As `adapt`, but a class with too few photos is left out: the pile may hold no more of it."""
    too_few = UsageError(f"Label {MIN_DISTINCT_PHOTOS} distinct photos of a class first.")
    if not any(table.labels.values()):
        raise too_few
    dataset = read_dataset(table.path, model.info.crop, model.info.labels)
    counts = Counter(label for label, _ in {(s.label, s.group) for s in dataset.samples})
    enough = {label for label, count in counts.items() if count >= MIN_DISTINCT_PHOTOS}
    if not enough:
        raise too_few
    dataset = replace(
        dataset,
        samples=[sample for sample in dataset.samples if sample.label in enough],
        spellings={name: to for name, to in dataset.spellings.items() if to in enough},
    )
    with Results(table.path.parent / ADAPTED, RESULTS, overwrite=True) as results:
        adaptation = write_adapted(dataset, model, results, drop_others).adaptation
    if adaptation and not adaptation.kept:
        raise RiceleafError(NOT_KEPT)
    return WrittenModel(folder=path_text(results.out), left_out=sorted(set(counts) - enough))
