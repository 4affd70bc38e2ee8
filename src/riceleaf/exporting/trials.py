"""The pictures that an exported model is tried on."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from riceleaf.core.errors import RiceleafError, UnreadablePhotoError
from riceleaf.core.progress import note, track
from riceleaf.inputs.photo_list import PhotoList
from riceleaf.model.metadata import Resize
from riceleaf.photos import Pixels, Source

_PATTERN_SIDES = (2, 3, 5, 8, 16, 32, 64, 128)  # from broad washes to fine grain


class Trials:
    """Yields each photo's pixels, or patterns of colour. Names and skips an unreadable photo."""

    def __init__(self, photos: Source | Iterable[Source] | None, resize: Resize) -> None:
        self._sources = PhotoList(_patterns() if photos is None else photos)
        self._resize = resize
        self.unreadable = 0

    def __iter__(self) -> Iterator[Pixels]:
        found = False
        for source in track(self._sources, "Checking"):
            try:
                pixels = self._resize.pixels(source)
            except UnreadablePhotoError as error:
                note(f"Left out {source if isinstance(source, str) else 'a photo'}: {error.reason}")
                self.unreadable += 1
            else:
                found = True
                yield pixels
        if not found:
            raise RiceleafError("There is no readable photo to check on, so nothing is written.")


def _patterns() -> list[Image.Image]:
    chance = np.random.default_rng(0)
    return [
        Image.fromarray(chance.integers(0, 256, (side, side, 3), np.uint8))
        for side in _PATTERN_SIDES
    ]
