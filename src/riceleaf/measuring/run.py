"""`measure`: how much of each leaf is diseased.

A photo passes through `background`, `blades`, `tissue`, `outlines` and `lesions` in that order.
`tracing` calls them, and `figures` turns the outlines into numbers.
"""

from collections.abc import Callable, Iterable, Iterator
from operator import length_hint
from pathlib import Path

import numpy as np

from riceleaf.core.errors import UnreadablePhotoError, UsageError
from riceleaf.core.files import StrPath, path_text, replacing
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.diagnosis.sources import Sources
from riceleaf.measuring.background import fit_background
from riceleaf.measuring.figures import Scale, summarise
from riceleaf.measuring.overlays import draw_overlay
from riceleaf.measuring.ratings import RatingScale, load_rating
from riceleaf.measuring.records import Leaf, Measurement, Measurements
from riceleaf.measuring.refusals import Refusal
from riceleaf.measuring.tracing import trace_leaves
from riceleaf.photos import Photo, Source, read_photo

__all__ = ["Leaf", "Measurement", "Measurements", "measure", "measure_each", "measure_photo"]

READ_SIZE = 800  # a 12-megapixel JPEG is then decoded at half its size


def measure(
    photos: Source | Iterable[Source],
    *,
    scale: str | None = None,
    rating: StrPath | None = None,
    overlays: StrPath | None = None,
) -> Measurements:
    """Measure leaves on a plain background. Returns a list, which a notebook shows as a table.

    Args:
        photos: A path, a folder, bytes, an open file, a PIL image or an RGB array, or several.
        scale: Adds sizes in millimetres: `300dpi`, `11.8px/mm`, or `297mm` for the length that
            the photo's long side shows.
        rating: Adds grades: `horsfall-barratt`, `chiang`, `irri-blast`, or a TOML file.
        overlays: A folder for a picture of what was counted, which `overlay_file` then names.
    """
    return Measurements(measure_each(photos, scale=scale, rating=rating, overlays=overlays))


def measure_each(
    photos: Source | Iterable[Source],
    *,
    scale: str | None = None,
    rating: StrPath | None = None,
    overlays: StrPath | None = None,
) -> Iterator[Measurement]:
    """Yield measurements as they become ready, in the order of the photos.

    Args:
        photos: As for `measure`. An iterator is read only a few photos ahead.
        scale: As for `measure`.
        rating: As for `measure`.
        overlays: As for `measure`.
    """
    stated = None if scale is None else Scale.parse(scale)
    grades = None if rating is None else load_rating(rating)
    sources = photos if isinstance(photos, Sources) else Sources(photos)
    folder = None if overlays is None else Path(overlays)
    if folder and folder.exists() and not folder.is_dir():
        raise UsageError(f"--overlays takes a folder, and {folder} is a file.")

    def measure_one(source: Source) -> Measurement:
        path = source if isinstance(source, str) else None

        def overlay(photo: Photo) -> Path | None:
            return folder and folder / sources.picture_path(path or photo, "overlay")

        name = path and path_text(path)
        return measure_photo(source, name, scale=stated, rating=grades, overlay=overlay)

    return track(map_ahead(measure_one, sources), "Measuring", length_hint(sources))


def measure_photo(
    source: Source,
    path: str | None = None,
    *,
    preview: Photo | None = None,
    scale: Scale | None = None,
    rating: RatingScale | None = None,
    overlay: Callable[[Photo], Path | None] | None = None,
) -> Measurement:
    """Measure one photo. A bad one gets a reason, never an exception.

    Args:
        source: A path, bytes, a PIL image or an RGB array.
        path: The name to report.
        preview: A small copy that is already decoded. Most field photos are refused from it,
            with no second decoding and no overlay.
        scale: Adds sizes in millimetres.
        rating: Adds grades.
        overlay: Given the decoded photo, tells where to save a JPEG of what was counted.
    """
    try:
        if preview:
            fit_background(np.asarray(preview.image))
        photo = read_photo(source, READ_SIZE)
    except (Refusal, UnreadablePhotoError) as error:
        unreadable = isinstance(error, UnreadablePhotoError)
        return Measurement(path=path, reason=str(error), unreadable=unreadable)
    pixels = np.asarray(photo.image)
    try:
        traces = trace_leaves(pixels)
        measurement = summarise(traces, photo, path, scale, rating)
    except Refusal as refusal:
        traces, measurement = [], Measurement(path=path, reason=str(refusal))
    if not (file := overlay and overlay(photo)):
        return measurement
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file) as draft:
        picture = draw_overlay(pixels, traces, measurement)
        picture.save(draft, "JPEG", quality=90, subsampling="4:4:4")
    return measurement.model_copy(update={"overlay_file": path_text(file)})
