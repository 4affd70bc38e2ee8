"""One photo on its way through a job. It is decoded once, and only if a step is not cached."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import xxhash

from riceleaf.core.cache import Arrays, Key, cached_arrays, cached_json
from riceleaf.core.errors import UnreadablePhotoError
from riceleaf.core.tree import Stamp, file_digest, stamp
from riceleaf.photos.formats import MAX_PIXELS
from riceleaf.photos.reading import Photo, Source, explaining_failures, read_sizes

T = TypeVar("T")
COMMON_SIZE = 224  # for the steps that need no model. Stored hashes of photos depend on it


class PhotoSteps:
    """Each step raises `UnreadablePhotoError` for a bad photo. Only a file's steps are cached.

    `larger` holds further sizes that the job may ask for after the first.
    """

    def __init__(
        self, source: Source, larger: Sequence[int] = (), max_pixels: int = MAX_PIXELS
    ) -> None:
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._source, self._larger, self._max_pixels = source, larger, max_pixels
        self._decoded: dict[int, Photo] = {}
        self._was_opened = False
        self._content: tuple[str, Stamp] | None = None  # the file's digest, and its stamp then

    @property
    def was_recalled(self) -> bool:
        """Whether the cache held all that was asked for."""
        return bool(self._content) and not self._was_opened

    def decoded(self, size: int = COMMON_SIZE) -> Photo:
        """Exactly what `read_photo` gives for that size."""
        if size not in self._decoded:
            self._was_opened = True
            self._decoded |= read_sizes(self._source, size, self._larger, self._max_pixels)
        return self._decoded[size]

    def json(self, step: Key, compute: Callable[[], object]) -> Any:
        """`step` names the step, and holds all its inputs but the photo."""
        if self.path is None:
            return compute()
        return cached_json((*step, self._key()), lambda: self._unless_changed(compute()))

    def arrays(self, step: Key, compute: Callable[[], Mapping[str, Any]]) -> Arrays:
        if self.path is None:
            return dict(compute())
        return cached_arrays((*step, self._key()), lambda: self._unless_changed(compute()))

    def digest(self) -> str:
        """The file's SHA-256, by which splits and tables know a photo."""
        return str(self.json(("SHA-256",), lambda: self._on_file(file_digest)))

    def _key(self) -> str:
        """XXH3, as SHA-256 would cost `diagnose` a twentieth of its speed or more."""
        if not self._content:
            before = self._on_file(stamp)
            self._content = self._on_file(lambda path: file_digest(path, xxhash.xxh3_128)), before
        return self._content[0]

    def _unless_changed(self, result: T) -> T:
        """A result for new content must not be kept under the old content's digest."""
        if self._content and self._on_file(stamp) != self._content[1]:
            raise UnreadablePhotoError("The file changed while it was read.", self.path)
        return result

    def _on_file(self, read: Callable[[Path], T]) -> T:
        assert self.path
        with explaining_failures(self.path):
            return read(self.path)
