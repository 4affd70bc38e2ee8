"""What `diagnose` takes for photos, and the files that it writes or leaves alone."""

import csv
import errno
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import with_metadata
from leaves import draw_leaf, encode
from PIL import Image
from typer.testing import CliRunner

import riceleaf
from riceleaf.cli.app import app
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.guard import OutputFile
from riceleaf.diagnosis.heatmaps import draw_heatmap
from riceleaf.diagnosis.verdicts import judge, judge_together
from riceleaf.photos import Photo

LEAVES = {"a.jpg": "blast", "north/a.jpg": "healthy", "north/b.jpg": "brown_spot"}


@pytest.fixture(scope="module")
def model_path(model_path, tmp_path_factory):
    """It diagnoses whatever class comes first."""
    thresholds = {"diagnose": dict.fromkeys(LEAVES.values(), 0.3), "familiar": -1e9, "rice": -1e9}
    sure = tmp_path_factory.mktemp("sure") / "model.onnx"
    return with_metadata(model_path, sure, thresholds=thresholds)


@pytest.fixture
def diagnose(model_path, tmp_path, monkeypatch):
    """Runs the command in a folder that holds `plot/`."""
    monkeypatch.chdir(tmp_path)
    Path("plot/north").mkdir(parents=True)
    for name, label in LEAVES.items():
        Path("plot", name).write_bytes(encode(draw_leaf(label, 100)))

    def run(line, *more):
        arguments = ["diagnose", *line.split(), *map(str, more), "--model", str(model_path)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def rows(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def paths(done):
    return [Path(json.loads(line)["path"]).as_posix() for line in done.stdout.splitlines()]


@pytest.mark.parametrize("wrong", ["plott", "plot plott", "plot/c.jpg", "plot/*.jpg", "r.csv"])
def test_a_wrong_path_leaves_the_results_untouched(wrong, diagnose):
    diagnose("plot --output r.csv")
    before = Path("r.csv").read_bytes()
    with pytest.raises(UsageError):
        diagnose(f"{wrong} --output r.csv --overwrite")
    assert Path("r.csv").read_bytes() == before


EDITS = {
    "a column": lambda text: text.replace(b"\n", b",note\n"),
    "a cell": lambda text: text.replace(b"blast", b"hispa", 2),
    "a row less": lambda text: b"".join(text.splitlines(keepends=True)[:-1]),
    "a line more": lambda text: text + b"checked by Amina\n",
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("option", ["--output r.csv", "--output r.json", "--counts c.csv"])
def test_results_are_replaced_until_someone_edits_them(option, edit, diagnose):
    file = Path(option.split()[1])
    diagnose(f"plot/north {option}")
    diagnose(f"plot {option}")
    ours = file.read_bytes()
    file.write_bytes(edited := EDITS[edit](ours))
    with pytest.raises(UsageError, match="--overwrite"):
        diagnose(f"plot {option}")
    assert file.read_bytes() == edited
    diagnose(f"plot {option} --overwrite")
    assert file.read_bytes() == ours
    assert [kept.read_bytes() for kept in Path("riceleaf-originals").iterdir()] == [edited]


def test_an_edit_made_while_the_job_runs_is_kept(tmp_path):
    file = OutputFile("--output", tmp_path / "r.csv", overwrite=False)
    with pytest.raises(RiceleafError, match="while the job ran"), file.replacing() as draft:
        draft.write_text("ours")
        file.path.write_text("notes")
    assert file.path.read_text() == "notes"


@pytest.mark.parametrize(
    "option",
    ["--output o.geojson", "--output o.HTML --format csv", "--output o.yaml", "--counts c.json"],
)
def test_a_name_that_promises_another_format_is_refused(option, diagnose):
    with pytest.raises(UsageError, match=r"\.csv"):
        diagnose(f"plot {option}")


def test_each_photo_counts_once_however_it_is_reached(diagnose, model_path):
    Path("plot/same").symlink_to("north")
    Path("plot/0-best.jpg").symlink_to("north/b.jpg")
    named = ("plot/a.jpg", "./plot/north/../a.jpg", Path("plot").absolute(), "plot/north")
    assert paths(diagnose("plot --format jsonl", *named)) == [f"plot/{name}" for name in LEAVES]
    assert paths(diagnose("plot/a.jpg plot/a.jpg --format jsonl")) == ["plot/a.jpg"]
    assert len(riceleaf.diagnose(["plot/a.jpg"] * 2, model_path)) == 2  # lines up with the list


@pytest.mark.parametrize("maps", ["plot/maps", "plot", "."])
def test_heat_maps_mirror_the_folders_are_linked_and_never_pass_for_photos(maps, diagnose):
    diagnose(f"plot --heatmaps {maps} --output r.csv")
    linked = [Path(row["heatmap_file"]) for row in rows("r.csv")]
    assert linked == [Path(maps, "plot", f"{n}.{label}.heatmap.jpg") for n, label in LEAVES.items()]
    assert all(path.is_file() for path in linked)
    everything = " ".join(map(str, Path("plot").rglob("*")))
    assert len(paths(diagnose(f". {everything} --format jsonl"))) == 3


def test_heat_maps_of_photos_elsewhere_stay_inside_their_folder(diagnose, monkeypatch):
    Path("plot", "x" * 250 + ".jpg").write_bytes(encode(draw_leaf("blast", 100)))
    Path("here").mkdir()
    monkeypatch.chdir("here")
    diagnose("../plot --heatmaps maps")
    assert len(list(Path("maps/plot").rglob("*.heatmap.jpg"))) == 4


@pytest.mark.parametrize("floor", [0.0, 0.7])
def test_the_outline_surrounds_the_hottest_part_and_changes_nothing_else(floor):
    heat = floor + 0.1 * np.random.default_rng(0).random((8, 8), np.float32)
    heat[2:4, 5:7] = 1
    image = Image.new("RGB", (768, 768), (60, 140, 40))
    changed = (np.asarray(draw_heatmap(Photo(image, 768, 768), heat)) != image).any(axis=2)
    down, across = np.nonzero(changed)
    assert (down.mean(), across.mean()) == pytest.approx((3 * 96, 6 * 96), abs=12)
    assert not changed[220:356, 508:644].any() and changed.mean() < 0.01


def test_a_heat_map_names_no_class_that_does_not_fit_and_outlines_no_healthy_leaf(diagnose):
    draw_leaf("blast", 100).convert("L").save("plot/grey.jpg")
    diagnose("plot --heatmaps maps")

    def outlined(name):
        red, green, blue = np.moveaxis(
            np.asarray(Image.open(f"maps/plot/{name}.heatmap.jpg")), 2, 0
        )
        return ((red > 200) & (green < 80) & (blue > 150)).any()

    assert outlined("a.jpg.blast") and not outlined("north/a.jpg.healthy")
    assert Path("maps/plot/grey.jpg.unsure.heatmap.jpg").exists()


def test_a_table_names_the_photos_and_a_folder_is_not_fooled_by_old_results(diagnose):
    Path("list.csv").write_text("Foto,Nota\nplot/north/b.jpg,x\nplot/a.jpg,y")
    assert paths(diagnose("list.csv --format jsonl")) == ["plot/north/b.jpg", "plot/a.jpg"]
    diagnose("plot --output plot/r.csv")
    Path("plot/a.jpg").unlink()
    done = diagnose("plot --format jsonl")
    assert (len(paths(done)), done.exit_code) == (2, 0)


def test_skipped_files_are_counted_and_a_raw_file_is_named_as_raw(diagnose):
    Path("plot/c.NEF").write_bytes(encode(draw_leaf(), "TIFF"))
    Path("plot/IMG_7").write_bytes(encode(draw_leaf()))
    Path("plot/Thumbs.db").touch()
    done = diagnose("plot --format jsonl")
    assert len(paths(done)) == 3
    assert all(words in done.stderr for words in ("2 files", "1 .nef (camera raw)", "no ending"))
    raw, bare = json.loads(diagnose("plot/c.NEF plot/IMG_7 --format json").stdout)
    assert "camera raw" in raw["reason"] and bare["probabilities"]


def test_a_folder_that_cannot_be_listed_is_named_and_the_rest_go_on(diagnose, monkeypatch):
    iterdir = Path.iterdir

    def locked(folder):  # permissions do not stop root
        if folder.name == "north":
            raise PermissionError(errno.EACCES, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", locked)
    done = diagnose("plot --format jsonl")
    assert (paths(done), done.exit_code, "north" in done.stderr) == (["plot/a.jpg"], 1, True)


def test_diseased_follows_the_first_releases_columns(diagnose):
    table = diagnose("plot").stdout
    diagnose("plot --output r.csv")
    assert list(rows("r.csv")[0])[:11] == [
        *("path", "verdict", "label", "confidence", "candidates", "reason", "model"),
        *("p_blast", "p_brown_spot", "p_healthy", "diseased"),
    ]
    assert [row["diseased"] for row in rows("r.csv")] == ["true", "false", "true"]
    assert table.partition("Counts")[0].count("diseased") == 2


@pytest.mark.parametrize(
    ("leaves", "diseased"),
    [
        ([(0.95, 0.03, 0.02), (0.03, 0.95, 0.02)], True),  # of different diseases
        ([(0.95, 0.03, 0.02), (0.4, 0.25, 0.35)], True),  # one sure leaf, outweighed in the mean
        ([(0.4, 0.25, 0.35), (0.02, 0.03, 0.95)], None),
        ([(0.02, 0.03, 0.95)] * 2, False),
    ],
)
def test_leaves_together_are_diseased_if_any_surely_is(leaves, diseased, model_path):
    info = riceleaf.Model(model_path).info
    info.thresholds.diagnose, info.thresholds.diseased = dict.fromkeys(info.labels, 0.9), None
    judged = [judge(None, leaf, 1e9, None, info) for leaf in leaves]
    assert judge_together(None, judged, info).diseased is diseased


def test_embeddings_are_the_models_features_in_either_format(diagnose, model_path):
    Path("plot/0-empty.jpg").touch()
    diagnose("plot --embeddings e.npz --output r.json")
    diagnose("plot --embeddings e.csv")
    model, stored = riceleaf.Model(model_path), np.load("e.npz")
    expected = [model.read(model.info.resize.pixels(path)).features for path in stored["paths"]]
    assert len(expected) == 3 and np.array_equal(stored["embeddings"], expected)
    assert np.array_equal(np.float32([list(row.values())[1:] for row in rows("e.csv")]), expected)
    assert "embedding" not in Path("r.json").read_text()


def test_results_are_a_list_that_shows_as_a_table(diagnose, model_path):
    Path("plot/a.jpg").rename("plot/a&b.jpg")
    found = riceleaf.diagnose("plot", model_path)
    assert isinstance(found, list) and found == list(found)
    assert repr(found) == "<Diagnoses: 1 blast, 1 healthy, 1 brown_spot>"
    table = found[:2]._repr_html_()
    assert table.count("<tr>") == 3 and "a&amp;b.jpg" in table
    assert found.rows()[0]["p_blast"] == found[0].confidence
