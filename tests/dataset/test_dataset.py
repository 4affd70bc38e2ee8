"""Data sets as people bring them."""

import shutil

import pytest
from leaves import CLASSES, draw_collection, draw_leaf

from riceleaf.core.errors import RiceleafError
from riceleaf.core.results import Results
from riceleaf.dataset.reader import read_dataset
from riceleaf.diseases.names import is_rice, match_names


def listing(dataset):
    return sorted((sample.label, sample.digest) for sample in dataset.samples)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = draw_collection(tmp_path_factory.mktemp("clean") / "leaves", count=3)
    return folder, listing(read_dataset(folder))


@pytest.fixture
def folder(clean, tmp_path):
    return shutil.copytree(clean[0], tmp_path / "wrapper" / "leaves")


def test_a_wrapping_folder_and_clutter_change_nothing(folder, clean):
    for name in (
        ".DS_Store",
        "blast/._000.jpg",
        "blast/Thumbs.db",
        "../__MACOSX/blast/._0.jpg",
        "__MACOSX/0.jpg",
        ".ipynb_checkpoints/0.jpg",
        "blast/.ipynb_checkpoints/0.jpg",
    ):
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(b"clutter")
    (folder / "loop").symlink_to(folder)
    (folder / "blast" / "up").symlink_to(folder)
    (folder / "blast" / "itself").symlink_to(folder / "blast" / "itself")
    dataset = read_dataset(folder.parent)
    assert (listing(dataset), dataset.unreadable) == (clean[1], {})
    assert sorted(dataset.spellings) == list(CLASSES)


def test_an_output_folder_among_the_classes_is_no_class(folder):
    with Results(folder / "runs" / "first", [], overwrite=False):
        pass
    (folder / "tungro").mkdir()
    assert sorted(read_dataset(folder).spellings) == [*CLASSES, "tungro"]


@pytest.mark.parametrize("validation", ["val", "valid", "Validation"])
def test_a_given_split_is_read(validation, tmp_path):
    for seed, part in enumerate(("train", validation, "test")):
        draw_collection(tmp_path / "unzipped" / part, count=1, first_seed=seed)
    found = {(s.path.stem, s.label, s.given) for s in read_dataset(tmp_path).samples}
    parts = {"000": "train", "001": "val", "002": "test"}
    assert found == {(stem, label, part) for stem, part in parts.items() for label in CLASSES}


def table(rows, header="path,label", between=",", end="\n", slash="/"):
    lines = [f"{p.parent.name}{slash}{p.name}{between}{p.parent.name}" for p in rows]
    return end.join([header, *lines, ""])


TABLES = {
    "plain": lambda rows: table(rows).encode(),
    "byte-order mark": lambda rows: table(rows, end="\r\n").encode("utf-8-sig"),
    "semicolons": lambda rows: table(rows, "path;label", ";").encode(),
    "separator line": lambda rows: table(rows, "sep=;\npath;label", ";").encode(),
    "Unicode text": lambda rows: table(rows, "path\tlabel", "\t").encode("utf-16"),
    "header case": lambda rows: table(rows, " File Name , LABEL").encode(),
    "blank rows": lambda rows: table(rows, end="\n,\n\n").encode(),
    "title row": lambda rows: table(rows, "Enquête, été 2024; plot 7\n\npath,label").encode(
        "cp1252"
    ),
    "backslashes": lambda rows: table(rows, slash="\\").encode(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_as_excel_saves_it(kind, folder, clean):
    (folder / "labels.csv").write_bytes(TABLES[kind](sorted(folder.glob("*/*.jpg"))))
    assert listing(read_dataset(folder / "labels.csv")) == clean[1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("blast/000.jpg,blast\n", "no header row"),
        ("path,label\nnowhere/0.jpg,blast\n", "line 2: there is no photo at"),
        ("path,label,split\nblast/000.jpg,blast,later\n", "line 2: the split is 'later'"),
        ("path,label\nblast/000.jpg,blast, severe\n", "more cells than the header"),
        ("path,label,Label\nblast/000.jpg,blast,healthy\n", "two columns"),
        ('path,label\nblast/000.jpg,"blast\nblast/001.jpg,blast\n', "quote"),
        ("path,label\n", "no photos"),
    ],
)
def test_an_unclear_table_names_the_cause(text, cause, folder):
    (folder / "labels.csv").write_text(text)
    with pytest.raises(RiceleafError, match=cause):
        read_dataset(folder / "labels.csv")


def test_a_tables_group_column_ties_photos_together(folder):
    rows = [
        "path,label,group",
        "blast/000.jpg,blast,plant 1",
        "blast/001.jpg,blast,plant 1",
        "blast/002.jpg,blast,",
    ]
    (folder / "labels.csv").write_text("\n".join(rows))
    groups = {s.path.stem: s.group for s in read_dataset(folder / "labels.csv").samples}
    assert groups["000"] == groups["001"] != groups["002"]


def test_spellings_are_matched_across_collections_and_shown(tmp_path, capfd):
    spellings = [
        ("Brown spot", "normal"),
        ("brown_spot", "Healthy Rice Leaf"),
        (" BrownSpot", "HEALTHY"),
    ]
    folders = [
        draw_collection(tmp_path / str(n), {spot: "brown_spot", sound: "healthy"}, 1, n)
        for n, (spot, sound) in enumerate(spellings)
    ]
    dataset = read_dataset(folders)
    assert (dataset.labels, dataset.collections) == (["brown_spot", "healthy"], ["0", "1", "2"])
    assert "brown_spot: 3 (from ' BrownSpot', 'Brown spot')" in capfd.readouterr().err
    with pytest.raises(RiceleafError, match="collections, not classes"):
        read_dataset(tmp_path)


def test_similar_names_stay_apart():
    names = ["false smut", "Leaf smut", "sheath blight", "blight", "neck blast", "Leaf Blast"]
    assert is_rice(names)
    assert [match_names(names, rice=True)[name] for name in names] == [
        "false smut",
        "leaf_smut",
        "sheath_blight",
        "bacterial_leaf_blight",
        "neck blast",
        "blast",
    ]


@pytest.mark.parametrize(
    "names",
    [
        ["Blight", "Common_Rust", "Gray_Leaf_Spot", "Healthy"],
        ["brown spot", "bacterial blight", "frogeye", "healthy"],
        ["blight", "healthy"],
        ["ব্লাস্ট", "বাদামী দাগ"],
    ],
)
def test_other_crops_and_scripts_keep_their_own_names(names, tmp_path):
    dataset = read_dataset(draw_collection(tmp_path, names, count=1))
    assert (dataset.crop, dataset.labels) == ("other", sorted(names))


def test_an_unreadable_photo_is_left_out_with_its_cause(folder, clean):
    (folder / "blast" / "empty.jpg").touch()
    dataset = read_dataset(folder)
    assert listing(dataset) == clean[1]
    assert dataset.unreadable == {folder / "blast" / "empty.jpg": "The file is empty."}


def test_one_photo_under_two_labels_is_reported(folder, capfd):
    draw_leaf("blast", 0).resize((200, 150)).save(folder / "healthy" / "same.jpg")
    [conflict] = read_dataset(folder).conflicts()
    assert {sample.path.name for sample in conflict} == {"000.jpg", "same.jpg"}
    assert "two labels" in capfd.readouterr().err
