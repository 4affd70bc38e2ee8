"""Windows cannot replace a file that is open. Elsewhere, these tests imitate that."""

import errno
import sys
import time
from pathlib import Path

import pytest

from riceleaf.core.errors import RiceleafError
from riceleaf.core.guard import OutputFile
from riceleaf.core.results import Results


def as_file(table, text):
    with OutputFile("--output", table, overwrite=True).replacing() as draft:
        draft.write_text(text)


def as_results(table, text):
    with Results(table.parent, [table.name], overwrite=True) as results:
        (results.draft / table.name).write_text(text)


@pytest.fixture(params=[as_file, as_results])
def write(request):
    return request.param


@pytest.fixture
def held(write, tmp_path, monkeypatch):
    """An earlier table, as another program has it open."""
    write(table := tmp_path / "plot.csv", "old")
    replace = Path.replace

    def as_on_windows(source, target):
        if table in (source, target) and not stream.closed:
            error = PermissionError(errno.EACCES, "Access is denied", str(source))
            error.winerror = 5
            raise error
        return replace(source, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", as_on_windows)
    with table.open() as stream:
        yield stream


def test_a_file_that_is_open_for_a_moment_is_replaced(write, held, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: held.close())
    write(table := Path(held.name), "new")
    assert table.read_text() == "new"


def test_a_file_that_stays_open_is_named_and_kept(write, held):
    with pytest.raises(RiceleafError, match=r"plot\.csv cannot be .*another program") as refused:
        write(Path(held.name), "new")
    assert ".partial" not in str(refused.value) and held.read() == "old"
