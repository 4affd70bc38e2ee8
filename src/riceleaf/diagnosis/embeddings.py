"""The photos' embeddings as one file, for clustering, plotting or a classifier of one's own."""

from pathlib import Path

import numpy as np

from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.model import Floats
from riceleaf.tables.writing import FOR_EXCEL, write_rows


class Embeddings:
    """Collects a row for each photo that was read."""

    def __init__(self) -> None:
        self._paths: list[str] = []
        self._vectors: list[Floats] = []

    def add(self, diagnosis: Diagnosis) -> None:
        """Keep a photo's embedding."""
        if diagnosis.embedding is not None:
            self._paths.append(diagnosis.path or "")
            self._vectors.append(np.array(diagnosis.embedding, np.float32))

    def write(self, file: Path, ending: str) -> None:
        """Write the arrays `paths` and `embeddings`, or the columns `path`, `e0`, `e1`, ..."""
        width = len(self._vectors[0]) if self._vectors else 0
        if ending == ".npz":
            matrix = np.array(self._vectors, np.float32).reshape(len(self._paths), width)
            with file.open("wb") as stream:
                np.savez(stream, paths=np.array(self._paths, str), embeddings=matrix)
            return
        with file.open("w", encoding=FOR_EXCEL, newline="") as text:
            write_rows(text, [["path", *(f"e{number}" for number in range(width))]])
            write_rows(text, ([p, *v] for p, v in zip(self._paths, self._vectors, strict=True)))
