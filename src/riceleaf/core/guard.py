"""The guard of every output: riceleaf never destroys what a person wrote."""

import glob
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import ORIGINALS, replacing, write_text
from riceleaf.core.progress import note, some
from riceleaf.core.tree import file_digest


class Guard:
    """Tells riceleaf's files from edited ones, by their digests in the hidden file `record`."""

    def __init__(self, record: Path) -> None:
        self._record = record

    @classmethod
    def beside(cls, file: Path) -> "Guard":
        """The guard of a file that lies among the user's own."""
        return cls(file.with_name(f".{file.name}.riceleaf"))

    @classmethod
    def inside(cls, out: Path) -> "Guard":
        """The guard of a job's output folder."""
        return cls(out / ".riceleaf-digests")

    def wrote(self, file: Path) -> bool:
        return bool(digests := self._digests()) and file_digest(file) in digests

    def is_edited(self, file: Path) -> bool:
        """Whether the file holds anything but what riceleaf wrote."""
        return file.is_file() and file.stat().st_size > 0 and not self.wrote(file)

    @contextmanager
    def replacing(self, old: Iterable[Path], drafts: Iterable[Path]) -> Iterator[None]:
        """Wraps the step that puts the drafts in place. Edited files are copied first."""
        if kept := {file.name: keep_original(file) for file in old if self.is_edited(file)}:
            note(f"Kept a copy of the earlier {some(kept)} in a folder {ORIGINALS} beside it.")
        new = [file_digest(draft) for draft in drafts]
        # The old digests stand until the files are replaced, in case that fails.
        write_text(self._record, "\n".join([*self._digests(), *new]))
        yield
        write_text(self._record, "\n".join(new))

    def _digests(self) -> list[str]:
        return (
            self._record.read_text("ascii", "ignore").split()
            if os.path.isfile(self._record)
            else []
        )


def keep_original(file: Path) -> Path:
    """Copy a file that is about to be rewritten into a folder beside it, and return the copy."""
    saved = f"{datetime.fromtimestamp(file.stat().st_mtime):%Y-%m-%d-%H%M%S}"
    copy = (
        file.parent / ORIGINALS / f"{file.stem[:60]}-{saved}-{file_digest(file)[:6]}{file.suffix}"
    )
    copy.parent.mkdir(exist_ok=True)
    with replacing(copy) as draft:
        shutil.copyfile(file, draft)
    return copy


@contextmanager
def writing_to(output: Path, lock: Path) -> Iterator[None]:
    """Keep other jobs from an output, and name the cause if the disk refuses something."""
    from filelock import FileLock, Timeout  # slow to import, and one photo's answer needs no file

    try:
        with FileLock(lock, timeout=0):
            yield
    except Timeout:
        raise UsageError(
            f"Another job is writing to {output}. Wait for it, or choose another name."
        ) from None
    except OSError as error:
        is_other = error.filename not in (None, str(output))
        cause = f"{error.filename}: {error.strerror}" if is_other else error.strerror
        raise RiceleafError(f"{output} cannot be written: {cause or error}.") from error


class OutputFile:
    """A result among the user's own files. Unless `overwrite`, it replaces only riceleaf's own."""

    def __init__(
        self, option: str, path: Path, overwrite: bool, endings: Collection[str] = ()
    ) -> None:
        if endings and path.suffix.lower() not in endings:
            named = " or ".join(filter(None, endings))
            raise UsageError(f"{option} takes a name that ends in {named}, not {path}.")
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise UsageError(f"{option} takes a file in a folder that exists, not {path}.")
        self.path = path.resolve() if path.is_symlink() else path
        self._guard, self._overwrite = Guard.beside(self.path), overwrite
        if self._guard.is_edited(self.path) and not overwrite:
            raise UsageError(
                f"{path} was edited, or is not one that this riceleaf wrote. Choose another name, "
                "or pass --overwrite."
            )

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yield a draft that becomes the file if the block ends well."""
        lock = self.path.with_name(f".{self.path.name}.lock")
        with writing_to(self.path, lock), ExitStack() as last:
            last.callback(_remove_lock, lock)
            for killed in self.path.parent.glob(f".{glob.escape(self.path.name)}.*.partial"):
                killed.unlink()
            with replacing(self.path) as draft:
                yield draft
                if self._guard.is_edited(self.path) and not self._overwrite:
                    raise RiceleafError(
                        f"{self.path} was edited while the job ran, and is left as it is. Move it "
                        "and repeat the command, or pass --overwrite."
                    )
                last.enter_context(self._guard.replacing([self.path], [draft]))


def _remove_lock(lock: Path) -> None:
    with suppress(OSError):  # Windows refuses, and the lock then removes its own file
        lock.unlink()


def refuse_replacing_inputs(inputs: Iterable[Path], outputs: Sequence[Path]) -> None:
    """Refuse an output that is also an input, or another output."""
    taken = {os.path.realpath(path) for path in inputs}
    for output in outputs:
        if (real := os.path.realpath(output)) in taken:
            raise UsageError(
                f"The results would replace {output}, which the job also uses. Choose another name."
            )
        taken.add(real)
