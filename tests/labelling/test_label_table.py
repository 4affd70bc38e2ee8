"""`labels.csv` between the page and a spreadsheet. No model is needed."""

import csv
import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from riceleaf.core.errors import RiceleafError
from riceleaf.core.files import ORIGINALS
from riceleaf.inputs.observation import Observation
from riceleaf.inputs.sources import list_photos
from riceleaf.labelling.history import HISTORY
from riceleaf.labelling.work import open_work
from riceleaf.model.metadata import ModelInfo

MODEL = SimpleNamespace(
    info=ModelInfo(name="m", crop="rice", labels=["blast", "healthy"], resize={"size": 8})
)
_clock = count(1_000_000_000)


class Desk:
    """A pile, its labels, and what a user does to them."""

    def __init__(self, home):
        self.pile, self.out = home / "pile", home / "out"
        self.pile.mkdir(), self.out.mkdir()
        for name in "abcd":
            (self.pile / f"{name}.jpg").write_text(name)

    @property
    def file(self):
        return self.out / "labels.csv"

    def start(self):
        listed = [Observation(path) for path in sorted(self.pile.iterdir())]
        self.table = open_work(listed, self.out, MODEL)[1]
        return self

    def label(self, **labels):
        self.table.save({self.pile / f"{name}.jpg": label for name, label in labels.items()})

    def open_sheet(self):
        with self.file.open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.reader(stream))

    def save_sheet(self, rows, encoding="utf-8", name="labels.csv"):
        path = self.out / name
        with path.open("w", encoding=encoding, errors="replace", newline="") as stream:
            csv.writer(stream, lineterminator="\n").writerows(rows)
        os.utime(path, (saved := next(_clock), saved))  # each save is later than the last

    def labels(self):
        """As the page shows them, which must be what the file holds."""
        self.table.refresh()
        shown = {path.stem: self.table.labels[id_] for id_, path in self.table.paths.items()}
        assert len(shown) == len(self.table.labels)
        assert shown == {Path(row[0]).stem: row[1] for row in self.open_sheet()[1:]}
        return shown

    def originals(self):
        return [path.read_bytes() for path in (self.out / ORIGINALS).glob("*")]


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def type_into(sheet, name, label, pile="pile"):
    if row := next((row for row in sheet if Path(row[0]).stem == name), None):
        row[1] = label
    else:
        sheet.append([f"../{pile}/{name}.jpg", label])


names, classes = st.sampled_from("abcd"), st.sampled_from(["blast", "healthy", "rat"])
steps = st.one_of(
    st.tuples(st.just("page"), names, classes | st.sampled_from(["", None])),
    st.tuples(st.just("type"), names, classes),
    st.tuples(st.sampled_from(["save", "save", "reopen", "sort", "restart", "rename", "delete"])),
)


@pytest.fixture(scope="module", autouse=True)
def no_waiting():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("riceleaf.labelling.table._SAVING_SECONDS", 0)
        yield


UNDONE_THEN_MOVED = [("type", "a", "blast"), ("save",), ("page", "a", None), ("rename",)]


@example([*UNDONE_THEN_MOVED, ("page", "a", "healthy"), ("type", "a", "rat"), ("save",)])
@example([*UNDONE_THEN_MOVED, ("type", "a", "rat"), ("save",), ("page", "a", "healthy")])
@given(st.lists(steps, min_size=12, max_size=30))
def test_any_interleaving_of_page_and_sheet_keeps_each_photos_last_label(steps):
    """An edit in the sheet counts from when it is saved, and only if it changed its cell."""

    def cells(sheet):
        return {Path(row[0]).stem: row[1] for row in sheet[1:]}

    with tempfile.TemporaryDirectory() as home:
        desk = Desk(Path(home)).start()
        (desk.pile / "z.jpg").write_text("z")
        desk.label(z="blast")
        last, sheet = {"z": "blast"}, desk.open_sheet()
        saved, opened_in = cells(sheet), desk.pile
        for step, *details in steps:
            if step == "page":
                desk.label(**dict([details]))
                last[details[0]] = details[1]
            elif step == "type" and (opened_in == desk.pile or details[0] in saved):
                type_into(sheet, *details, opened_in.name)
            elif step == "save" and (opened_in == desk.pile or cells(sheet).keys() == saved.keys()):
                desk.save_sheet(sheet)
                last |= dict(cells(sheet).items() - saved.items())
                saved = cells(sheet)
            elif step == "reopen":
                sheet = desk.open_sheet()
                saved, opened_in = cells(sheet), desk.pile
            elif step == "sort":
                sheet[1:] = sheet[:0:-1]
            elif step == "restart":
                desk.start()
            elif step == "rename":
                desk.pile = desk.pile.rename(f"{desk.pile}2")
                desk.start()
            elif step == "delete":
                desk.file.unlink()
                desk.start()
            assert desk.labels() == {name: k for name, k in last.items() if k is not None}


def test_a_stale_sheet_removes_only_the_rows_whose_labels_it_saw(desk):
    desk.start().label(a="blast", b="blast", c="blast")
    header, *_, third = desk.open_sheet()
    desk.label(b="healthy", d="rat")
    desk.save_sheet([header, third])
    stale = desk.file.read_bytes()
    assert desk.labels() == {"b": "healthy", "c": "blast", "d": "rat"}
    assert desk.originals() == [stale]


def test_an_old_copy_that_is_put_back_undoes_nothing(desk):
    desk.start().label(a="blast")
    desk.save_sheet(sheet := desk.open_sheet())
    backup = shutil.copy2(desk.file, desk.out / "backup.csv")
    type_into(sheet, "a", "rat")
    desk.save_sheet(sheet)
    desk.label(b="healthy")
    shutil.copy2(backup, desk.file)
    assert desk.labels() == {"a": "rat", "b": "healthy"}


def test_a_sheet_with_no_version_brings_no_old_label_back(desk):
    desk.start().label(a="blast", b="blast")
    sheet = [row[:2] for row in desk.open_sheet()]
    desk.label(a="healthy", c="rat")
    type_into(sheet, "b", "rat")
    desk.save_sheet(sheet)
    assert desk.labels() == {"a": "healthy", "b": "rat", "c": "rat"}
    assert "relabelled since: a.jpg" in desk.table.news


def test_a_table_of_release_0_4_0_opens_whole_and_stays_one_that_adapt_reads(desk):
    shutil.copy(desk.pile / "a.jpg", desk.pile / "twin.jpg")
    old = "\ufeffpath,label,Note\r\n../pile/a.jpg,blast,\r\n../pile/b.jpg,,dark\r\n"
    old += "../pile/twin.jpg,'=x,copy\r\n../pile/gone.jpg,ব্লাস্ট?,\r\n"
    desk.file.write_bytes(old.encode())
    desk.start()
    assert [row[:3] for row in desk.open_sheet()] == list(csv.reader(old[1:].splitlines()))
    assert desk.originals() == [old.encode()]
    listed = list_photos(desk.file, need_labels=True).photos
    assert [(p.path.name, p.label) for p in listed] == [("a.jpg", "blast"), ("twin.jpg", "=x")]
    desk.start().label(c="blast")
    assert len(desk.originals()) == 1


@pytest.mark.parametrize("name", ["labels.csv", "to-label.csv"])
def test_cells_under_blank_and_repeated_headings_are_kept(desk, name):
    rows = [
        ["path", "label", "", "note", "note", ""],
        ["../pile/a.jpg", "blast", "lab confirmed", "one", "two", ""],
        ["../pile/b.jpg", "", "brown spot", "", "", "last"],
    ]
    desk.save_sheet(rows, name=name)
    original = (desk.out / name).read_bytes()
    desk.start().label(c="healthy")
    assert [row[:6] for row in desk.open_sheet()[:3]] == rows
    assert desk.originals() == [original]


@pytest.mark.parametrize("name", ["labels.csv", "to-label.csv"])
@pytest.mark.parametrize(
    ("label", "encoding"), [("稻瘟病", "gbk"), ("โรคไหม้", "cp874"), ("пирикуляриоз", "cp1251")]
)
def test_a_garbled_class_stops_the_job_and_the_file_stays(desk, name, label, encoding):
    desk.save_sheet([["path", "label"], ["../pile/a.jpg", label]], encoding, name)
    original = (desk.out / name).read_bytes()
    with pytest.raises(RiceleafError, match="not Unicode"):
        desk.start()
    assert (desk.out / name).read_bytes() == original
    desk.save_sheet([["path", "label"], ["../pile/a.jpg", label]], name=name)
    assert desk.start().labels() == {"a": label}


def test_letters_that_a_code_page_lacks_are_not_lost(desk):
    (desk.pile / "পাতা.jpg").write_text("leaf")
    desk.start().label(a="ইঁদুর", b="blast", পাতা="healthy")
    type_into(sheet := desk.open_sheet(), "b", "mancha marrón")
    desk.save_sheet(sheet, "cp1252")
    labels = desk.labels()
    assert (labels["a"], labels["পাতা"], len(labels)) == ("ইঁদুর", "healthy", 3)
    assert "not Unicode" in desk.table.news


def test_a_filled_table_that_is_saved_again_undoes_no_correction(desk):
    rows = [["path", "label"], ["../pile/a.jpg", "blast"], ["../pile/b.jpg", ""]]
    desk.save_sheet(rows, name="to-label.csv")
    desk.start().label(a="healthy")
    type_into(rows, "b", "rat")
    desk.save_sheet(rows, name="to-label.csv")
    assert desk.start().labels() == {"a": "healthy", "b": "rat"}


def test_labels_follow_their_photos_when_the_table_alone_is_moved_and_files_are_renumbered(desk):
    desk.start().label(a="blast", b="healthy", c="rat")
    (new := desk.out / "deeper" / "down").mkdir(parents=True)
    desk.file.rename(new / "labels.csv")
    desk.out = new
    assert desk.start().labels() == {"a": "blast", "b": "healthy", "c": "rat"}
    assert all(path.is_file() for path in desk.table.paths.values())
    away = (desk.pile / "c.jpg").rename(desk.out / "c.jpg")
    for old, renamed in ("bc", "ab"):
        (desk.pile / f"{old}.jpg").rename(desk.pile / f"{renamed}.jpg")
    desk.start()
    found = {row[0].rpartition("/")[2]: row[1] for row in desk.open_sheet()}
    assert (found["b.jpg"], found["c.jpg"]) == ("blast", "healthy")
    away.rename(desk.pile / "back.jpg")
    assert desk.start().labels() == {"b": "blast", "c": "healthy", "back": "rat"}


def test_a_photo_that_changed_is_named_until_it_is_labelled_again(desk):
    desk.start().label(a="blast")
    (desk.pile / "a.jpg").write_text("another photo")
    assert "changed, so label them again: ../pile/a.jpg" in desk.start().table.news
    desk.label(a="healthy")
    assert desk.start().table.news == ""


def test_a_label_is_saved_while_another_program_locks_the_table(desk, monkeypatch):
    """As Excel does on Windows."""

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    desk.start().label(a="blast")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        desk.label(b="rat")
        assert "Your labels are saved, but" in desk.table.unwritten
    assert desk.start().labels() == {"a": "blast", "b": "rat"}


def test_half_a_line_in_the_history_loses_nothing(desk):
    desk.start().label(a="blast")
    with (desk.out / HISTORY).open("a") as history:
        history.write('\n{"version":"v1","ti')
    desk.start().label(b="rat")
    desk.file.unlink()
    assert desk.start().labels() == {"a": "blast", "b": "rat"}


def test_each_class_keeps_its_key(desk):
    desk.start().label(a="zebra", b="ant", c="moth")
    header, *rows = desk.open_sheet()
    desk.save_sheet([header, *rows[:0:-1]])
    desk.table.refresh()
    assert desk.start().table.classes == {"blast": 0, "healthy": 1, "ant": 3, "moth": 4}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_stale_sheet_from_libreoffice_is_merged(desk, tmp_path):
    def convert(file, kind, *more):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        options = ["--headless", *more, "--convert-to", kind, "--outdir", tmp_path]
        subprocess.run(["soffice", profile, *options, file], check=True, capture_output=True)

    desk.start().label(a="blast", b="ইঁদুর", c="healthy")
    convert(desk.file, "fods", "--infilter=CSV:44,34,76")  # as UTF-8
    desk.label(a="rat", d="blast")
    workbook = tmp_path / "labels.fods"
    workbook.write_bytes(workbook.read_bytes().replace(b">healthy<", b">tungro<"))
    convert(workbook, "csv:Text - txt - csv (StarCalc):59,34,76")
    shutil.copy(tmp_path / "labels.csv", desk.file)
    assert desk.labels() == {"a": "rat", "b": "ইঁদুর", "c": "tungro", "d": "blast"}
