"""The labelling page, and the requests that it makes."""

import io
import threading
from collections import Counter
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from riceleaf.adapting.validation import MIN_SCORED
from riceleaf.core.errors import RiceleafError, UnreadablePhotoError, UsageError
from riceleaf.core.files import path_text
from riceleaf.diseases.names import is_healthy
from riceleaf.evaluation.metrics import RandomScore
from riceleaf.labelling.adapted import ADAPTED, WrittenModel, write_model, written_model
from riceleaf.labelling.learner import Learner, learn
from riceleaf.labelling.pile import Pile, PilePhoto
from riceleaf.labelling.table import SKIPPED, LabelTable
from riceleaf.model import Model
from riceleaf.photos import read_photo
from riceleaf.web import assets
from riceleaf.web.refusals import explain_refusals

GRID = 12  # photos
ENOUGH = 10  # labels a class
_PAGE = Path(__file__).parent / "page"
_SHARED_FILES = ("style.css", "dom.js", "icon.svg")  # of `serve`'s page
_SIDES = {False: 480, True: 4096}  # pixels, of a tile and of a close look
_UNREADABLE_LISTED = 50
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
}
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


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
    places: dict[str, int]  # of each class among the keys, the same in every tab and sitting
    wanted: list[tuple[str, int]]  # the classes to label next, with the labels that each lacks
    labels: dict[str, str]  # by id
    score: RandomScore | None
    still_to_draw: int  # photos, before there is a score
    unreadable: int
    unreadable_causes: dict[str, str]
    failure: str | None
    news: str
    table: str
    model: WrittenModel | None


class Changes(BaseModel):
    """A class for each photo: empty to skip it, and null to take its label back."""

    labels: dict[str, str | None] = Field(min_length=1)
    was: dict[str, str | None] = {}  # what the page showed; if that is out of date, none is saved


class TypedName(BaseModel):
    name: str


class ModelRequest(BaseModel):
    drop_others: bool = False


def create_app(pile: Pile, table: LabelTable, model: Model) -> FastAPI:
    """The ASGI application. Another thread may still be reading the pile."""
    app = FastAPI(openapi_url=None)
    explain_refusals(app)
    saving, adapting = threading.Lock(), threading.Lock()
    latest = learn(model, pile, table)

    def learner() -> Learner:
        nonlocal latest
        with saving:
            table.refresh()
            if latest.photos is not pile.photos or latest.labels is not table.labels:
                latest = learn(model, pile, table)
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
        # These come first, so that `finished` is never newer than the photos.
        finished, unreadable = pile.finished, pile.unreadable
        now = learner()
        counts, read = now.counts(), {photo.id for photo in now.photos}
        if not finished:
            counts.update(
                k
                for id_, k in now.labels.items()
                if id_ not in read and pile.paths.get(id_) not in unreadable
            )
        classes = list(table.classes)
        wanted = [k for k in classes if counts[k] or (is_healthy(k) and now.labelled)]
        causes = list(unreadable.items())[:_UNREADABLE_LISTED]
        return Status(
            photos=len(pile.paths),
            opened=pile.opened,
            finished=finished,
            waiting=len(now.waiting),
            skipped=counts[SKIPPED],
            classes=[(name, counts[name]) for name in classes],
            places=table.classes,
            wanted=[
                (k, ENOUGH - counts[k])
                for k in sorted(wanted, key=counts.__getitem__)
                if counts[k] < ENOUGH
            ],
            labels=dict(now.labels),
            score=now.score,
            still_to_draw=max(0, MIN_SCORED - len(now.random_sample)),
            unreadable=len(unreadable),
            unreadable_causes={path_text(path): cause for path, cause in causes},
            failure=pile.failure or table.unwritten,
            news=table.news,
            table=path_text(table.path),
            model=written_model(table.path.parent, now.labelled) if now.photos else None,
        )

    @app.get("/photos")
    def photos(label: str | None = None, like: str | None = None) -> list[Tile]:
        """The photos to label next, those that have a `label`, or those that look `like` one."""
        now = learner()
        if label is not None:
            return _tiles(now, [photo for photo in now.photos if now.labels.get(photo.id) == label])
        if like is not None:
            return _tiles(now, now.likeliest(like, GRID))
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
            table.refresh()
            if any(table.labels.get(id_) != label for id_, label in changes.was.items()):
                raise RiceleafError(
                    "A label was changed in another tab or in the sheet. Look again."
                )
            saved = {id_: name and table.class_name(name) for id_, name in changes.labels.items()}
            digests = {p.sample.path: p.sample.digest for p in pile.photos if p.id in saved}
            table.save({path_of(id_): label for id_, label in saved.items()}, digests=digests)
        return saved

    @app.post("/classes")
    def add_class(typed: TypedName) -> str:
        with saving:
            return table.add_class(typed.name)

    @app.post("/model")
    def write(request: ModelRequest) -> WrittenModel | None:
        with adapting:
            learner()  # brings `labels.csv` up to date
            write_model(table, model, request.drop_others)
            return written_model(table.path.parent, learner().labelled)

    @app.get("/report")
    def report() -> Response:
        content = (table.path.parent / ADAPTED / "report.html").read_bytes()
        headers = _HEADERS | {"Content-Security-Policy": _REPORT_POLICY}
        return Response(content, media_type="text/html", headers=headers)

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
