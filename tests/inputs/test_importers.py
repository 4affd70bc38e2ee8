"""Data sets as they are downloaded. Listing opens no photo, so empty files stand in for them."""

import csv
import io
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from riceleaf.core.errors import RiceleafError
from riceleaf.core.paths import relative_path
from riceleaf.diseases.names import match_names
from riceleaf.inputs.sources import add_photos, list_photos, listing_of


@pytest.fixture
def make(tmp_path):
    """Makes files: names alone are empty, and a dictionary gives their text."""

    def make_files(*names):
        for entry in names:
            for name, text in entry.items() if isinstance(entry, dict) else [(entry, "")]:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path

    return make_files


@pytest.fixture
def labels(tmp_path):
    """The label of each photo that a source lists, by the photo's real place."""

    def of(source="."):
        photos = list_photos(tmp_path / source).photos
        return {
            p.path.resolve().relative_to(tmp_path).as_posix(): p.label
            for p in photos
            if p.path.parent.is_dir()
        }

    return of


def save_csv(path, rows, separator=",", encoding="utf-8", above=()):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*above, *rows])
    path.with_suffix(".csv").write_bytes(text.getvalue().encode(encoding))
    return path.with_suffix(".csv")


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me", "The table is on the next sheet"])
    sheet = book.create_sheet("Data")
    for row in [["Survey of 2024"], [], *rows]:
        sheet.append([None, *(int(c) if str(c).isdigit() else c for c in row)])
    book.save(path.with_suffix(".xlsx"))
    return path.with_suffix(".xlsx")


SAVED = {
    "clean": save_csv,
    "European Excel": lambda path, rows: save_csv(path, rows, ";", "utf-8-sig", [["Photo", ""]]),
    "Unicode text": lambda path, rows: save_csv(path, [*rows, [""] * 3], "\t", "utf-16"),
    "workbook": save_workbook,
}
TWO = {"a.jpg": "blast", "b.jpg": "healthy"}
ANSWER = ["verdict", "label", "confidence", "candidates"]
GUESS = ["diagnosed", "brown_spot", "0.9", "brown_spot"]
TABLES = {
    "Kaggle": (
        [["image_id", "label", "age"], ["a.jpg", "blast", "45"], ["b.jpg", "normal", "50"]],
        {"train_images/blast/a.jpg": "blast", "train_images/normal/b.jpg": "normal"},
    ),
    "Kaggle, numbers with no ending": (
        [["image_id", "label"], ["007", "blast"], ["007", "healthy"]],
        {"train_images/Leaf Blast/007.JPG": "blast", "train_images/normal/007.png": "healthy"},
    ),
    "Roboflow": (
        [
            ["filename", " blast", " healthy", " Unlabeled"],
            ["a.jpg", *"100"],
            ["b.jpg", *"010"],
            ["c.jpg", *"110"],
            ["d.jpg", *"001"],
        ],
        TWO | {"c.jpg": "", "d.jpg": ""},
    ),
    "Label Studio": (
        [
            ["annotation_id", "annotator", "choice", "id", "image"],
            ["1", "1", "blast", "1", "/data/upload/3/8a3f2c1d-a.jpg"],
            ["2", "1", "healthy", "2", "/data/upload/3/0b3f2c1d-b.jpg"],
            [
                "3",
                "1",
                '{"choices": ["blast", "hispa"]}',
                "3",
                "/data/local-files/?d=r/p/c%201.jpg",
            ],
        ],
        {"p/a.jpg": "blast", "p/0b3f2c1d-b.jpg": "healthy", "p/c 1.jpg": ""},
    ),
    "Label Studio's boxes": (
        [["image", "label"], ["a.jpg", json.dumps([{"x": 1, "rectanglelabels": ["blast"]}] * 2)]],
        {"a.jpg": "blast"},
    ),
    "the page": (
        [
            ["path", "plot", "check", "photo", *ANSWER, "confirmed"],
            ["blast/1.jpg", "North", "k1", "image.jpg", *GUESS, "blast"],
            ["unlabelled/2.jpg", "North", "k1", "image.jpg", *GUESS, ""],
        ],
        {"blast/1.jpg": "blast", "unlabelled/2.jpg": ""},
    ),
    "the page of 0.2.0": (
        [
            ["time", "plot", "check", "photo", *ANSWER, "confirmed", "exported_as", "model"],
            ["", "North", "k1", "image.jpg", *GUESS, "blast", "blast/1.jpg", "m"],
            ["", "North", "k1", "image.jpg", *GUESS, "", "", "m"],
        ],
        {"riceleaf-confirmed/blast/1.jpg": "blast"},
    ),
    "the page of 0.2.0, beside the original photos": (
        [
            ["check", "photo", *ANSWER, "confirmed", "exported_as"],
            ["k1", "a.jpg", *GUESS, "blast", "blast/1.jpg"],
            ["k2", "b.jpg", *GUESS, "", ""],
        ],
        {"a.jpg": "blast", "b.jpg": ""},
    ),
    **{
        f"diagnose, with {truth}": (
            [["path", *ANSWER, truth], ["a.jpg", *GUESS, "blast"], ["b.jpg", *GUESS, ""]],
            {"a.jpg": "blast", "b.jpg": ""},
        )
        for truth in ("True label", "disease")
    },
    "diagnose, ticked": (
        [["path", *ANSWER, "confirmed"], ["a.jpg", *GUESS, "yes"], ["b.jpg", *GUESS, "no"]],
        {"a.jpg": "brown_spot", "b.jpg": ""},
    ),
    "predictions": (
        [["path", "label", "predicted", "verdict"], ["a.jpg", "blast", "hispa", "unsure"]],
        {"a.jpg": "blast"},
    ),
    "labels by a model": (
        [["path", "label", "label_source"], ["a.jpg", "blast", "me"], ["b.jpg", "blast", "model"]],
        {"a.jpg": "blast", "b.jpg": ""},
    ),
    "no labels": ([["File name"], ["a.jpg"]], {"a.jpg": ""}),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", TABLES)
def test_each_table_reads_however_it_was_saved(kind, saved, make, labels):
    rows, expected = TABLES[kind]
    assert labels(SAVED[saved](make(*expected) / "table", rows)) == expected


def test_the_pages_export_gives_truth_guess_plot_and_check(make):
    rows, photos = TABLES["the page"]
    table = save_csv(make(*photos) / "riceleaf-history", rows)
    for source, class_folders in ((table, True), (table.parent, True), (table.parent, False)):
        listed = list_photos(source, class_folders=class_folders).photos
        assert [
            (p.label, p.label_source, p.answer.label, p.column("plot"), p.tie) for p in listed
        ] == [
            ("blast", "confirmed", "brown_spot", "North", "k1"),
            ("", "", "brown_spot", "North", "k1"),
        ]


def test_the_pages_table_lists_every_row_without_its_photos(make):
    header, confirmed, unconfirmed = TABLES["the page of 0.2.0"][0]
    table = save_csv(make("image.jpg") / "history", [header, confirmed, unconfirmed, unconfirmed])
    photos = list_photos(table).photos
    assert [(p.label, p.path.exists()) for p in photos] == [("blast", False), *[("", False)] * 2]


def test_bad_rows_can_be_collected_instead_of_stopping_the_job(make):
    text = 'path,split\na.jpg,main plot\nb.jpg,1,2\n"b\n.jpg",1\nc.jpg,1'
    table = make("x/a.jpg", "x/b.jpg", "x/c.jpg", "y/c.jpg", {"t.csv": text}) / "t.csv"
    with listing_of(table, "places", None) as listing:
        add_photos(listing, class_folders=False)
    photos, bad_rows = listing.photos, listing.faults
    assert [(p.path.name, p.path.exists()) for p in photos] == [("a.jpg", True), ("c.jpg", False)]
    for cause, said in zip(("3 has more", "5: a path", "6: c.jpg could be"), bad_rows, strict=True):
        assert f"line {cause}" in said


def test_a_breeders_check_column_ties_nothing(make):
    folder = make("a.jpg", {"t.csv": "path,label,check,group\na.jpg,blast,IR64,NA"})
    assert [photo.tie for photo in list_photos(folder / "t.csv").photos] == [""]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path,verdict,label,mine\na.jpg,unsure,blast,hispa", "model's guesses.*label, mine"),
        ("path,label,confidence,p_blast\na.jpg,blast,0.9,0.9", "model's guesses"),
        ("path,verdict,label,truth,actual\na.jpg,unsure,,blast,hispa", "'truth' and 'actual'"),
        ("path,label,class\na.jpg,blast,blast\nb.jpg,blast,hispa", "'label' and 'class'"),
        ("path,what\na.jpg,blast", "--column label=HEADER. It has path, what"),
    ],
)
def test_an_ambiguous_table_names_its_columns(text, cause, make):
    with pytest.raises(RiceleafError, match=cause):
        list_photos(make(*TWO, {"t.csv": text}) / "t.csv", need_labels=True)


def test_another_kind_of_category_may_stand_beside_the_label(make, labels):
    make(*TWO, {"t.csv": "path,label,category\na.jpg,blast,fungus\nb.jpg,healthy,none"})
    assert labels("t.csv") == TWO


@pytest.mark.parametrize("label", ["混哗触撂混", "ব্লাস্ট", "đạo ôn"])
def test_a_few_foreign_words_among_much_ascii_stay_intact(label, make, labels):
    make("a.jpg", {"t.csv": f"id,choice,created_at,image\n1,{label}\0,2024-02-01T05:40Z,a.jpg"})
    assert labels("t.csv") == {"a.jpg": label}


def test_only_roboflows_table_may_have_other_columns_beside_its_ones_and_zeros(make, labels):
    text = "filename,blast,hispa,note\na.jpg,1,,torn"
    make("a.jpg", {"_classes.csv": text, "t.csv": text})
    assert (labels("_classes.csv"), labels("t.csv")) == ({"a.jpg": "blast"}, {"a.jpg": ""})


def test_a_workbook_gives_dates_as_text_and_fills_merged_cells(make):
    book = openpyxl.Workbook()
    for row in (
        ["path", "label", "plot", "time"],
        ["a.jpg", "blast", 7, datetime(2024, 2, 1, 5, 40)],
        ["b.jpg", "#N/A"],
    ):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(table := make(*TWO) / "t.xlsx")
    found = [(p.label, p.column("plot"), p.column("Time")) for p in list_photos(table).photos]
    assert found == [("blast", "7", "2024-02-01 05:40:00"), ("", "7", "")]


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods", "t.zip", "t.json", "t.yaml"])
def test_a_damaged_or_foreign_file_is_named(name, make):
    with pytest.raises(RiceleafError, match=name):
        list_photos(make({name: "PK: ["}) / name)


def test_paths_never_start_from_the_current_folder(make, labels, monkeypatch):
    root = make("A/IMG_0.jpg", "B/DCIM/IMG_0.jpg", {"B/t.csv": "path,label\nIMG_0.jpg,blast"})
    monkeypatch.chdir(root / "A")
    [photo] = list_photos("../B/t.csv").photos
    assert photo.path.resolve() == root / "B/DCIM/IMG_0.jpg"
    photo.path.unlink()
    with pytest.raises(RiceleafError, match="line 2: there is no photo"):
        list_photos("../B/t.csv")


def test_two_photos_of_one_name_are_never_guessed_between(make, labels):
    make("north/a.jpg", "south/a.jpg", {"t.csv": "path,label\na.jpg,blast"})
    with pytest.raises(RiceleafError, match=r"line 2: a.jpg could be .*north.* or .*south"):
        labels("t.csv")


def test_a_missing_photo_does_not_borrow_its_namesake(make, labels):
    make("x/healthy/1.jpg", {"t.csv": "image_id,label\n1.jpg,blast\n1.jpg,healthy"})
    assert labels("t.csv") == {"1.jpg": "blast", "x/healthy/1.jpg": "healthy"}


@pytest.mark.parametrize(
    "written",
    [
        "/home/me/rice/leaves/blast/a.jpg",  # as in a split.csv of 0.2.0
        "C:\\Users\\me\\leaves\\blast\\a.jpg",
        "file:///C:/leaves/blast/a.jpg",
        "../../../leaves/blast/a.jpg",
        "leaves/blast/a.jpg",
    ],
)
def test_a_table_finds_photos_that_lie_next_to_its_folder(written, make, labels):
    make("leaves/blast/a.jpg", "leaves/hispa/a.jpg", {"run/t.csv": f"path,label\n{written},x"})
    assert labels("run/t.csv") == {"leaves/blast/a.jpg": "x"}


def test_only_a_folder_of_tables_describes_any_folder_beside_it(make, labels):
    table = "path,label\nblast/a.jpg,blast"
    make("north/blast/a.jpg", {"tables/t.csv": table, "south/t.csv": table})
    assert labels("tables/t.csv") == {"north/blast/a.jpg": "blast"}
    with pytest.raises(RiceleafError, match="there is no photo"):
        labels("south/t.csv")


def test_a_relative_path_leads_to_the_photo_also_from_a_linked_folder(make):
    root = make("photos/a.jpg", "disk/deep/run/x")
    (root / "run").symlink_to(root / "disk/deep/run")
    assert relative_path(root / "photos/a.jpg", root / "disk") == "../photos/a.jpg"
    assert (root / "run" / relative_path(root / "photos/a.jpg", root / "run")).is_file()


def test_a_kaggle_download_with_unsorted_photos_is_read_by_its_table(make):
    root = make(
        *("train_images/1.jpg", "test_images/1.jpg"),
        {"train.csv": "image_id,label\n1,blast", "sample_submission.csv": "image_id,label\n1,x"},
    )
    [photo] = list_photos(root, need_labels=True).photos
    assert (photo.path, photo.label) == (root / "train_images/1.jpg", "blast")


def coco(*photos):
    """Each photo is a name, and then the categories of its boxes."""
    names = ["diseases", "blast", "hispa"]
    return json.dumps(
        {
            "images": [{"id": n, "file_name": photo[0]} for n, photo in enumerate(photos)],
            "categories": [{"id": n, "name": name} for n, name in enumerate(names)],
            "annotations": [
                {"image_id": n, "category_id": names.index(name), "bbox": [0, 0, 1, 1]}
                for n, (_, *boxes) in enumerate(photos)
                for name in boxes
            ],
        }
    )


BOX = " 0.5 0.5 0.1 0.1\n"
BOXES = {"a": f"0{BOX}0{BOX}", "both": f"0{BOX}1{BOX}", "bare": "", "b": f"1{BOX}"}
PARTS = {"a": "train", "both": "train", "bare": "train", "b": "val"}
COCO_TRAIN = coco(("a.jpg", "blast", "blast"), ("both.jpg", "blast", "hispa"), ("bare.jpg",))
COCO_VAL = coco(("b.jpg", "hispa"))


def spread(pattern, texts=None):
    return {pattern.format(part=p, name=n): (texts or {}).get(n, "") for n, p in PARTS.items()}


EXPORTS = {
    "YOLO from Roboflow": spread("{part}/images/{name}.jpg")
    | spread("{part}/labels/{name}.txt", BOXES)
    | {"data.yaml": "train: ../train/images\nnc: 2\nnames: ['blast', 'hispa']"},
    "YOLO from Ultralytics": spread("images/{part}/{name}.jpg")
    | spread("labels/{part}/{name}.txt", BOXES)
    | {"rice.yml": "names:\n  0: blast\n  1: hispa"},
    "YOLO for Darknet": spread("{part}/{name}.jpg")
    | spread("{part}/{name}.txt", BOXES)
    | {"classes.txt": "\ufeffblast\r\nhispa\r\n"},
    "YOLO from a script on Windows": spread("{part}/{name}.jpg")
    | spread("{part}/{name}.txt", BOXES)
    | {"classes.txt": "blast\r\r\nhispa\r\r\n"},
    "COCO from Roboflow": spread("{part}/{name}.jpg")
    | {"train/_annotations.coco.json": COCO_TRAIN, "val/_annotations.coco.json": COCO_VAL},
    "COCO": spread("{part}2017/{name}.jpg")
    | {"annotations/instances_train2017.json": COCO_TRAIN}
    | {"annotations/instances_val2017.json": COCO_VAL},
    "classes from Roboflow": spread("{part}/{name}.jpg")
    | {"train/_classes.csv": "filename, blast, hispa\na.jpg, 1, 0\nboth.jpg, 1, 1\nbare.jpg, 0, 0"}
    | {"val/_classes.csv": "filename, blast, hispa\nb.jpg, 0, 1"},
}


@pytest.mark.parametrize("wrapper", ["", "unzipped/"])
@pytest.mark.parametrize("kind", EXPORTS)
def test_a_photo_whose_boxes_are_of_one_class_has_that_class(kind, wrapper, make, capfd):
    root = make({wrapper + name: text for name, text in EXPORTS[kind].items()})
    photos = list_photos(root, need_labels=True).photos
    assert {(p.path.name, p.label, p.given) for p in photos if p.path.is_file()} == {
        ("a.jpg", "blast", "train"),
        ("b.jpg", "hispa", "val"),
    }
    said = capfd.readouterr().err
    assert "both.jpg (blast, hispa)" in said and "Left out 2 photos with no label" in said


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("YOLO from Roboflow", "data.yaml"),
        ("YOLO from Roboflow", "train"),
        ("COCO", "annotations/instances_train2017.json"),
    ],
)
def test_an_exports_own_file_or_one_part_can_be_named(kind, source, make):
    photos = list_photos(make(EXPORTS[kind]) / source).photos
    assert [p.label for p in photos if p.path.name == "a.jpg" and p.path.is_file()] == ["blast"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"set/labels/a.txt": f"0{BOX}"}, "no data.yaml"),
        ({"set/labels/a.txt": f"0{BOX}5{BOX}", "set/classes.txt": "blast"}, "line 2: '5'"),
        ({"set/result.json": COCO_VAL[:-40] + '"categories"'}, "cannot be read as COCO"),
        ({"set/result.json": COCO_VAL}, "b.jpg, which is nowhere"),
    ],
)
def test_a_broken_export_names_the_cause(files, cause, make):
    with pytest.raises(RiceleafError, match=cause):
        list_photos(make("set/images/a.jpg", files) / "set")


@pytest.mark.parametrize(
    "photo",
    ["blast/healthy/x.jpg", "blast/neck blast/x.jpg", "blast/2024/Rust/x.jpg", "rust/mould/x.jpg"],
)
def test_a_subfolder_named_like_another_class_is_ambiguous(photo, make, labels):
    make("blast/a.jpg", "rust/a.jpg", "mould/a.jpg", photo)
    with pytest.raises(RiceleafError, match=r"unclear whether .*x\.jpg"):
        labels()


def test_other_subfolders_belong_to_their_class(make, labels):
    expected = {"blast/Leaf Blast/a.jpg": "blast", "blast/day 1/a.jpg": "blast", "1/2/a.jpg": "1"}
    make(*expected, "2/1/a.jpg")
    assert labels() == expected | {"2/1/a.jpg": "2"}


def test_bins_are_ignored_and_placeholders_are_no_classes(make, labels, capfd):
    make("blast/a.jpg", "#recycle/blast/a.jpg", "Unlabeled/a.jpg", "blast/to label/b.jpg")
    assert labels() == {"blast/a.jpg": "blast", "Unlabeled/a.jpg": "", "blast/to label/b.jpg": ""}
    said = capfd.readouterr().err
    assert "#recycle" in said and "'Unlabeled' (1)" in said


@pytest.mark.parametrize("cell", ["NA", "#N/A", "n/a", "NaN", "-", "?", "blast?", "#REF!", "NULL"])
def test_a_placeholder_in_a_table_is_no_label(cell, make, labels, capfd):
    make(*TWO, {"t.csv": f"path,label\na.jpg,blast\nb.jpg,{cell}"})
    assert labels("t.csv") == {"a.jpg": "blast", "b.jpg": ""}
    assert repr(cell) in capfd.readouterr().err


def test_stray_punctuation_makes_no_new_class():
    names = ["blast.", "Blast;", "'blast'", "\u200bblast", "rust.", "rust", "grade 1.5", "grade 15"]
    assert set(match_names(names, rice=True).values()) == {"blast", "rust", "grade 1.5", "grade 15"}


@pytest.mark.parametrize("locked", ["hispa", "blast/private"])
def test_a_folder_that_cannot_be_listed_is_named_and_the_rest_go_on(
    locked, make, monkeypatch, capfd
):
    root, iterdir = make("blast/a.jpg", "healthy/a.jpg", f"{locked}/a.jpg"), Path.iterdir

    def refusing(path):  # modes do not stop root, as which tests may run
        if path == root / locked:
            raise PermissionError(13, "Permission denied")
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", refusing)
    listing = list_photos(root)
    assert (len(listing.photos), listing.classes) == (2, {"blast", "healthy"})
    assert capfd.readouterr().err.count(f"{root / locked}, which cannot be listed") == 1


def test_collections_of_one_name_are_told_apart_without_the_home_folder(make):
    root = make("north/photos/blast/a.jpg", "south/photos/blast/a.jpg")
    photos = list_photos([root / "north/photos", root / "south/photos"]).photos
    assert [photo.collection for photo in photos] == ["north/photos", "south/photos"]


def test_roboflows_augmented_copies_are_tied_by_their_source(make):
    copies = [f"blast/1_jpg.rf.{letter * 32}.jpg" for letter in "ab"]
    others = [f"healthy/1_jpg.rf.{'c' * 32}.jpg", f"blast/2_jpg.rf.{'d' * 32}.jpg"]
    root = make(*copies, *others, "blast/1.jpg")
    ties = {photo.path: photo.tie for photo in list_photos(root).photos}
    assert ties[root / copies[0]] == ties[root / copies[1]] and len(set(ties.values())) == 4


def test_a_class_of_roboflow_may_be_named_like_a_column_of_labels(make, labels):
    make(*TWO, {"_classes.csv": "filename, Disease, Healthy\na.jpg, 1, 0\nb.jpg, 0, 1"})
    assert labels() == {"a.jpg": "Disease", "b.jpg": "Healthy"}


NAMES = "names: [blast, hispa]\n"


def boxed(*photos):
    """Photos with one box of the first class. Their paths say `{}` for `images`."""
    pairs = (("images", ".jpg", ""), ("labels", ".txt", f"0{BOX}"))
    return {photo.format(top) + end: text for photo in photos for top, end, text in pairs}


@pytest.mark.parametrize(
    ("files", "parts"),
    [
        (
            boxed("obj_train_data/a", "obj_Validation_data/b") | {"obj.names": "blast"},
            {"a": "train", "b": "val"},
        ),
        (
            boxed("x/{}/a", "y/{}/b", "old/{}/c")
            | {"data.yaml": NAMES + "train: /content/set/x/images\nval: ../y/images"},
            {"a": "train", "b": "val"},
        ),
        (
            boxed("{}/a", "{}/b", "{}/c")
            | {"data.yaml": NAMES + "train: one.txt\ntest: [two.txt]"}
            | {"one.txt": "data/images/a.jpg", "two.txt": "./images/b.jpg\n"},
            {"a": "train", "b": "test"},
        ),
        (boxed("{}/Train/Set1/images/a") | {"data.yaml": NAMES}, {"a": "train"}),
        (
            {"images/a b.jpg": "", "labels/0a1b2c3d-a_b.txt": f"0{BOX}", "classes.txt": "blast"},
            {"a b": None},
        ),
    ],
    ids=["CVAT", "folders of another machine", "lists", "nested", "Label Studio"],
)
def test_a_yolo_export_keeps_its_split_and_no_other_photos(files, parts, make):
    photos = list_photos(make(files)).photos
    assert {p.path.stem: p.given for p in photos if p.label == "blast"} == parts
    assert len(photos) == len(parts)


def test_label_studio_renames_an_upload(make, labels):
    make("IMG (1).jpg", {"t.csv": "image,choice\n/data/upload/1/f98764da-IMG_1.jpg,blast"})
    assert labels("t.csv") == labels() == {"IMG (1).jpg": "blast"}
