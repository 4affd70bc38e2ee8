import csv
import shutil

import numpy as np
import pytest
from leaves import draw_collection, draw_leaf
from PIL import Image, ImageFilter, ImageOps
from typer.testing import CliRunner

import riceleaf
from riceleaf.auditing.shortcuts import border_colours, guess
from riceleaf.cli.app import app
from riceleaf.core.errors import UsageError
from riceleaf.dataset.reader import read_dataset

TWO = ("blast", "healthy")
ODD_NAME = "<script>=ধান.jpg"


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def names(samples):
    return {sample.path.name for sample in samples}


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Two collections with one planted fault of each kind, and their audit."""
    root = tmp_path_factory.mktemp("faulty")
    farm, web = root / "data/farm", root / "data/web"
    train = draw_collection(farm / "train", TWO, count=20)
    test = draw_collection(farm / "test", TWO, count=2, first_seed=100)
    draw_collection(web, TWO, count=2, first_seed=200)
    (train / "tungro").mkdir()
    draw_leaf("blast", 0).rotate(25, Image.BICUBIC).save(test / "blast/leak.jpg")
    ImageOps.mirror(draw_leaf("blast", 1)).save(train / "healthy/twice.jpg")
    draw_leaf("healthy", 2).resize((200, 150)).save(web / "healthy/borrowed.jpg")
    draw_leaf("blast", 50).save(train / "healthy" / ODD_NAME)
    draw_leaf("blast", 51).filter(ImageFilter.GaussianBlur(3)).save(train / "blast/soft.jpg")
    draw_leaf("blast", 52).resize((64, 48)).save(train / "blast/small.jpg")
    (train / "blast/broken.jpg").write_text("not a photo")
    before = contents(root / "data")
    return riceleaf.audit([farm, web], root / "out"), root, before


def test_it_finds_each_kind_of_copy(faulty):
    found = faulty[0]
    assert (len(found.dataset.samples), found.distinct) == (54, 51)
    assert [names(group) for group in found.across_split] == [{"000.jpg", "leak.jpg"}]
    assert names(found.leaked) == {"leak.jpg"}
    assert [names(group) for group in found.conflicts] == [{"001.jpg", "twice.jpg"}]
    assert [names(group) for group in found.across_collections] == [{"002.jpg", "borrowed.jpg"}]
    assert not found.mixed_scenes


def test_it_finds_poor_photos_and_wrong_labels(faulty):
    found = faulty[0]
    flawed = {flaw: names(samples) for flaw, samples in found.flawed.items()}
    assert flawed == {"blurred": {"soft.jpg"}, "tiny": {"small.jpg"}}
    assert [path.name for path in found.dataset.unreadable] == ["broken.jpg"]
    suspects = {suspect.sample.path.name: suspect.looks_like for suspect in found.suspects}
    assert suspects[ODD_NAME] == "blast"
    assert suspects.keys() <= {ODD_NAME, "twice.jpg", "soft.jpg", "small.jpg"}


def test_the_report_opens_with_advice_and_keeps_names_as_text(faulty):
    found, root, _ = faulty
    page = (root / "out/report.html").read_text(encoding="utf-8")
    opening = page[: page.index("<h2>")]
    for words in ("given split", "Split by group", "tungro (0)", "one label", "1 unreadable file"):
        assert words in opening
    assert not any(shortcut.serious for shortcut in found.shortcuts)
    assert "&lt;script&gt;=ধান.jpg" in page
    assert "<script" not in page
    assert "data:image/jpeg" in page
    assert str(root) not in page


def test_the_tables_name_every_file_and_the_photos_are_untouched(faulty):
    found, root, before = faulty
    assert contents(root / "data") == before
    assert list(read_rows(root / "out/groups.csv")[0]) == ["path", "label", "group"]
    again = read_dataset(root / "out/groups.csv")
    assert [s.group for s in again.samples] == [s.group for s in found.dataset.samples]
    listed = {(row["path"], row["finding"]) for row in read_rows(root / "out/findings.csv")}
    assert ("../data/farm/train/blast/broken.jpg", "unreadable") in listed
    assert ("../data/web/healthy/borrowed.jpg", "in two collections") in listed


def test_a_class_with_its_own_ground_size_and_collection_is_given_away(tmp_path):
    for label, colour, size in (("blast", "white", (256, 192)), ("healthy", "tan", (200, 200))):
        (folder := tmp_path / f"{label}-site" / label).mkdir(parents=True)
        for seed in range(8):
            ImageOps.expand(draw_leaf(label, seed, size), 20, colour).save(folder / f"{seed}.jpg")
    found = riceleaf.audit(sorted(tmp_path.iterdir()), tmp_path / "out", model="lite")
    serious = [shortcut.clue for shortcut in found.shortcuts if shortcut.serious]
    assert serious == ["border colour", "image size", "collection"]
    assert "border colour (100%)" in found.advice[1]


def test_two_leaves_of_one_plant_are_not_one_photo_under_two_labels(tmp_path):
    draw_collection(tmp_path, TWO, count=1)
    table = tmp_path / "plants.csv"
    table.write_text("path,label,group\nblast/000.jpg,blast,a\nhealthy/000.jpg,healthy,a\n")
    found = riceleaf.audit(table, tmp_path / "out")
    assert (len(found.conflicts), len(found.mixed_scenes)) == (0, 1)


def test_one_photo_is_audited_once_unless_asked_again(tmp_path):
    data = draw_collection(tmp_path / "data", ["blast"], count=1)
    assert "Add a second class" in riceleaf.audit(data, tmp_path / "out").advice[1]
    assert "Not measured" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    with pytest.raises(UsageError, match="--overwrite"):
        riceleaf.audit(data, tmp_path / "out")
    shutil.copy(data / "blast/000.jpg", data / "blast/again.jpg")
    riceleaf.audit(data, tmp_path / "out", overwrite=True)
    assert [row["group"] for row in read_rows(tmp_path / "out/groups.csv")] == ["0", "0"]


def test_the_command_prints_advice_and_fails_on_an_unreadable_photo(tmp_path):
    data = draw_collection(tmp_path / "data", TWO, count=2)
    (data / "blast/empty.jpg").touch()
    done = CliRunner().invoke(app, ["audit", str(data), "--out", str(tmp_path / "out")])
    assert done.exit_code == 1
    assert done.stdout.startswith("4 distinct photos in 4 readable files.")
    assert "1 unreadable file" in done.stdout


def test_a_pile_without_labels_is_audited(tmp_path):
    pile = draw_collection(tmp_path / "pile", {"DCIM/100CANON": "blast", ".": "healthy"}, count=3)
    ImageOps.mirror(draw_leaf("blast", 0)).save(pile / "again.jpg")
    draw_leaf("blast", 52).resize((64, 48)).save(pile / "small.jpg")
    found = riceleaf.audit(pile, tmp_path / "out")
    assert (found.dataset.labels, found.distinct, len(found.unlabelled)) == ([], 7, 7)
    assert [names(group) for group in found.copies] == [{"000.jpg", "again.jpg"}]
    assert [row["finding"] for row in read_rows(tmp_path / "out/findings.csv")] == ["tiny"]
    assert "riceleaf label" in " ".join(found.advice)
    assert "Shortcuts" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_unlabelled_photos_are_no_class_and_no_conflict(tmp_path):
    data = draw_collection(tmp_path / "data", TWO, count=5)
    draw_collection(data, {"Unlabeled": "blast"}, count=6, first_seed=4)
    found = riceleaf.audit(data, tmp_path / "out", model="lite")
    assert (list(found.classes), len(found.unlabelled)) == (list(TWO), 5)
    assert not found.conflicts + found.mixed_scenes
    assert list(found.shortcuts[0].scores.per_class) == list(TWO)
    rows = read_rows(tmp_path / "out/findings.csv")
    assert sum(row["finding"] == "no label" for row in rows) == 6
    by_plot = riceleaf.audit(data, tmp_path / "out", unlabelled=True, overwrite=True)
    assert (by_plot.classes, len(by_plot.unlabelled)) == ({}, 15)


def test_border_colours_ignore_the_middle_and_a_blade_that_crosses_the_border():
    photo = Image.new("RGB", (320, 240), (200, 210, 220))
    photo.paste("red", (30, 30, 290, 210))
    photo.paste("green", (0, 100, 320, 140))
    assert border_colours(photo).tolist() == [200, 210, 220] * 8


def test_the_guesser_gains_nothing_from_copies():
    clues = np.random.default_rng(0).random((100, 3)).repeat(4, axis=0)
    labels = np.tile(TWO, 50).repeat(4).tolist()
    by_file = np.equal(guess(clues, labels, range(400)), labels).mean()
    by_group = np.equal(guess(clues, labels, np.arange(400) // 4), labels).mean()
    assert by_file > 0.9
    assert by_group < 0.65
