"""A ZIP is a folder, and each page of a TIFF is a photo, for every command."""

import os
import zipfile
from pathlib import Path

import pytest
from leaves import draw_collection, draw_leaf, encode
from listings import rows_of, touch, zipped

import riceleaf
from riceleaf.core import tree
from riceleaf.core.errors import RiceleafError
from riceleaf.inputs.sources import list_photos


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return draw_collection(tmp_path_factory.mktemp("unzipped") / "leaves", count=3)


def test_a_zip_gives_what_its_folder_gives(folder, tmp_path):
    file = zipped(folder.parent, tmp_path / "leaves.zip")
    inside, outside = (riceleaf.diagnose(source, "lite") for source in (file, folder))
    assert [d.probabilities for d in inside] == [d.probabilities for d in outside]
    assert inside[0].path == str(file / "leaves" / "blast" / "000.jpg")
    [alone] = riceleaf.diagnose(inside[0].path, "lite", heatmaps=tmp_path)
    assert Path(alone.heatmap_file).is_file()
    # A table that riceleaf wrote leads back into the ZIP.
    riceleaf.audit(file, tmp_path / "out", model="lite")
    photos = list_photos(tmp_path / "out" / "groups.csv").photos
    assert [(p.label, tree.file_digest(p.path)) for p in photos] == [
        (path.parent.name, tree.file_digest(path)) for path in sorted(folder.glob("*/*"))
    ]


def test_a_zip_beside_its_unzipped_files_counts_once(tmp_path):
    zipped(touch(tmp_path / "A", "1.jpg", "2.jpg"), tmp_path / "A.zip")
    zipped(touch(tmp_path / ".B", "1.jpg"), tmp_path / "B.zip")
    found = list_photos(tmp_path, class_folders=False)
    assert len(found.photos) == 3 and "A.zip" in found.notes[0]


def test_a_zip_for_each_class(tmp_path):
    for name in ("rust", "healthy"):
        zipped(touch(tmp_path / f".{name}", "1.jpg"), tmp_path / f"{name}.zip")
    assert list_photos(tmp_path).classes == {"rust", "healthy"}


def test_names_in_a_zip_stay_inside_it(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w") as archive:
        for name in ("../../up.jpg", "/root.jpg", "win\\ধান.jpg", "__MACOSX/._up.jpg"):
            archive.writestr(name, b"")
    names = [path.relative_to(file).as_posix() for path in tree.find_photos(file)]
    assert names == ["root.jpg", "up.jpg", "win/ধান.jpg"]


def test_a_damaged_zip_is_named_and_the_rest_go_on(folder, tmp_path, capfd, monkeypatch):
    whole = zipped(folder, tmp_path / "whole.zip").read_bytes()
    (cut := tmp_path / "cut.zip").write_bytes(whole[:-100])
    assert len(riceleaf.diagnose(tmp_path, "lite")) == 9 and "cut.zip" in capfd.readouterr().err
    with pytest.raises(RiceleafError, match=r"cut\.zip.*cut off"):
        riceleaf.diagnose(cut)
    cut.write_bytes(whole[:500] + b"changed" + whole[507:])
    first, *rest = riceleaf.diagnose(cut, "lite")
    assert "ZIP is damaged" in first.reason and all(d.probabilities for d in rest)
    monkeypatch.setattr(tree, "MAX_UNZIPPED_BYTES", 100)
    assert "the limit" in riceleaf.diagnose(tmp_path / "whole.zip", "lite")[0].reason


def test_each_page_of_a_tiff_is_a_photo(tmp_path):
    first, *others = pages = [draw_leaf(label, 7) for label in ("blast", "healthy", "brown_spot")]
    (tmp_path / "A").mkdir()
    first.save(tmp_path / "A" / "scan.tif", save_all=True, append_images=others)
    found = riceleaf.diagnose(tmp_path / "A", "lite")
    assert [Path(d.path).name for d in found] == ["scan.tif", "scan.tif#2", "scan.tif#3"]
    alone = riceleaf.diagnose([encode(page, "PNG") for page in pages], "lite")
    assert [d.probabilities for d in found] == [d.probabilities for d in alone]
    assert "no page 4" in riceleaf.diagnose(f"{found[0].path}#4", "lite")[0].reason
    riceleaf.survey(tmp_path / "A", tmp_path / "out", "lite", severity=False)
    assert len(rows_of(tmp_path / "out" / "photos.csv")) == 3
    assert len(riceleaf.measure(tmp_path / "out" / "photos.csv")) == 3


def test_a_zip_is_left_closed_so_that_windows_can_move_it(folder, tmp_path):
    file = zipped(folder, tmp_path / "week.zip")
    digests = [tree.file_digest(photo) for photo in tree.find_photos(file)]
    assert str(file) not in map(os.path.realpath, Path("/proc/self/fd").glob("*"))  # on Linux
    moved = file.rename(tmp_path / "done.zip")
    assert [tree.file_digest(photo) for photo in tree.find_photos(moved)] == digests


def test_names_that_windows_forbids_are_read_from_a_zip_and_get_heat_maps(tmp_path):
    names = ("c:/a.jpg", "1:2.jpg", "at 10:30.jpg", "blast?/a.jpg", "blast*/a.jpg", "dry /a.jpg")
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w") as archive:
        for seed, name in enumerate(names):
            archive.writestr(name, encode(draw_leaf("blast", seed)))
    answers = riceleaf.diagnose(file, "lite", heatmaps=tmp_path / "maps")
    assert [Path(answer.path).is_relative_to(file) for answer in answers] == [True] * len(names)
    assert len(list((tmp_path / "maps").rglob("*.heatmap.jpg"))) == len(names)
