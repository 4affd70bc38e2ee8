"""The keypoints and frames of one job's photos. Those of 70,000 photos do not fit in memory.

Keypoints are costly, so they also go to the disk cache. Frames show the photo, so they stay in
the job's temporary file, and are decoded again if a later job needs them.
"""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import cv2
from PIL import Image
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from riceleaf.core.cache import cached_arrays
from riceleaf.core.errors import RiceleafError
from riceleaf.dataset.duplicates.frames import Frame, Keypoints, frames_of, keypoints_of
from riceleaf.dataset.duplicates.twins import thumbnail
from riceleaf.photos import PhotoSteps, Pixels


class FrameStore:
    """Photos go by their digests. Any number of threads may use it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock, self._end = file, threading.Lock(), 0
        self._offsets: dict[tuple[str, str], int] = {}

    def add(self, digest: str, image: Image.Image) -> None:
        """Describe a photo while it is decoded."""
        self._put("frames", digest, frames := frames_of(image))
        self._describe(digest, lambda: (image, frames))

    def describe(self, digest: str, path: Path) -> tuple[Pixels, list[Keypoints]]:
        """A photo's thumbnail, and each frame's keypoints. It is decoded only if it is new."""
        if ("keypoints", digest) not in self._offsets:
            self._describe(digest, lambda: self._decode(digest, path))
        described: tuple[Pixels, list[Keypoints]] = self._get("keypoints", digest)
        return described

    def frames(self, digest: str, path: Path) -> list[Frame]:
        """A photo's frames, decoded again if this job has not done so."""
        if ("frames", digest) not in self._offsets:
            self._decode(digest, path)
        frames: list[Frame] = self._get("frames", digest)
        return frames

    def _decode(self, digest: str, path: Path) -> tuple[Image.Image, list[Frame]]:
        image = PhotoSteps(path).decoded().image
        self._put("frames", digest, frames := frames_of(image))
        return image, frames

    def _describe(self, digest: str, decode: Callable[[], tuple[Image.Image, list[Frame]]]) -> None:
        def compute() -> dict[str, Any]:
            image, frames = decode()
            found = [array for frame in frames for array in vars(keypoints_of(frame)).values()]
            return {str(n): array for n, array in enumerate([thumbnail(image), *found])}

        small, *arrays = cached_arrays(("keypoints", digest), compute).values()
        each = len(Keypoints.__annotations__)
        keypoints = [Keypoints(*arrays[at : at + each]) for at in range(0, len(arrays), each)]
        self._put("keypoints", digest, (small, keypoints))

    def _put(self, kind: str, digest: str, value: object) -> None:
        with self._lock:
            offset = self._file.seek(self._end)
            try:
                self._end += self._file.write(pickle.dumps(value))
                self._file.flush()
            except OSError as error:
                raise RiceleafError(
                    f"Finding copies needs about 100 kB a photo in {tempfile.gettempdir()}: "
                    f"{error.strerror}. Make room, or name another folder in TMPDIR."
                ) from error
            self._offsets[kind, digest] = offset

    def _get(self, kind: str, digest: str) -> Any:
        with self._lock:
            self._file.seek(self._offsets[kind, digest])
            return pickle.load(self._file)


@contextmanager
def frame_store() -> Iterator[FrameStore]:
    """A store for one job. Our threads then fill the cores, so the libraries get one each."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1), tempfile.TemporaryFile() as file:
            yield FrameStore(file)
    finally:
        cv2.setNumThreads(before)
