import json
import re

import numpy as np
import pytest
from conftest import run_cli
from leaves import draw_collection, draw_leaf
from PIL import Image
from typer.testing import CliRunner

import riceleaf
from riceleaf.cli.app import app
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.evaluation.stress import HIDDEN, STRESSES, stressed
from riceleaf.photos import read_photo

pytestmark = pytest.mark.slow


def test_photos_that_the_model_trained_on_are_left_out(run_folder, collection, tmp_path):
    trained = json.loads((run_folder / "metrics.json").read_text())
    metrics = riceleaf.evaluate(collection, tmp_path, run_folder)
    assert metrics.test.model_dump() == trained["test"]
    assert metrics.left_out["trained_on"] == 90 - metrics.test.photos


def test_so_are_their_copies(run_folder, tmp_path):
    rows = [
        line.split(",") for line in (run_folder / "split.csv").read_text("utf-8-sig").splitlines()
    ]
    (tmp_path / "data" / "blast").mkdir(parents=True)
    for number, path in enumerate([row[0] for row in rows if row[3] == "train"][:6]):
        copy = Image.open(run_folder / path).transpose(Image.Transpose(number)).resize((200, 200))
        copy.save(tmp_path / "data" / "blast" / f"{number}.jpg", quality=80)
    with pytest.raises(RiceleafError, match="trained on 6"):
        riceleaf.evaluate(tmp_path / "data", tmp_path / "out", run_folder)


def test_scores_by_column_with_an_extra_class_and_mistakes(model_path, tmp_path):
    rows = ["path,label,Site"]
    for seed in range(100, 104):
        draw_leaf("blast", seed).save(tmp_path / f"{seed}.jpg")
        draw_leaf("healthy", seed).save(tmp_path / f"<img src=x>{seed}.jpg")
        rows += [f"{seed}.jpg,Leaf Blast,north", f"<img src=x>{seed}.jpg,blast,<i>south"]
    draw_leaf("tungro").save(tmp_path / "extra.jpg")
    (tmp_path / "survey.csv").write_text("\n".join([*rows, "extra.jpg,Tungro,north"]))
    done = run_cli(
        "evaluate",
        "survey.csv",
        "--model",
        model_path,
        "--by",
        "site",
        "--out",
        "out",
        cwd=tmp_path,
    )
    assert "unknown class tungro: 1" in done.stdout
    metrics = json.loads((tmp_path / "out" / "metrics.json").read_text())
    assert {site: s["accuracy"]["value"] for site, s in metrics["by"]["site"].items()} == {
        "north": 1,
        "<i>south": 0,
    }
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert report.count("data:image/jpeg") == 4
    assert "<img src=x>" not in report and "<i>south" not in report
    assert all(
        source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', report)
    )
    with pytest.raises(UsageError, match="--by takes: collection, label, path, site"):
        riceleaf.evaluate(tmp_path / "survey.csv", tmp_path / "other", model_path, by="variety")


def test_stress_shows_that_the_answer_rests_on_the_leaf(model_path, tmp_path):
    data = draw_collection(tmp_path / "data", count=5, first_seed=100)
    metrics = riceleaf.evaluate(data, tmp_path / "out", model_path, stress=True)
    assert list(metrics.stress) == list(STRESSES)
    assert metrics.stress["flipped"].accuracy.value > 0.9
    assert metrics.stress[HIDDEN].loss > 3 * metrics.test.loss


def test_by_takes_several_columns(model_path, tmp_path):
    data = draw_collection(tmp_path / "data", count=2, first_seed=100)
    photos = sorted(data.glob("*/*"))
    rows = [f"{p},{p.parent.name},V{p.stem},day {n // 2}" for n, p in enumerate(photos)]
    (book := tmp_path / "book.csv").write_text("\n".join(["path,label,variety,date", *rows]))
    options = ["--model", model_path, "--by", "variety", "--by", "date", "--out", tmp_path / "out"]
    done = CliRunner().invoke(app, ["evaluate", *map(str, [book, *options])])
    assert "Accuracy by variety" in done.stdout and "Accuracy by date" in done.stdout
    by = json.loads((tmp_path / "out" / "metrics.json").read_text())["by"]
    sizes = {column: [part["photos"] for part in parts.values()] for column, parts in by.items()}
    assert sizes == {"variety": [3, 3], "date": [2, 2, 2]}

    (own := tmp_path / "out" / "tables" / "mine.csv").write_text("my own")
    again = riceleaf.evaluate(book, tmp_path / "out", model_path, by="variety", overwrite=True)
    assert list(again.by) == ["variety"] and own.read_text() == "my own"


def test_each_stress_changes_the_photo_in_its_own_way():
    photo = read_photo(draw_leaf(), 224)
    before = photo.pixels(64)
    changed = {stressed(photo, name).pixels(64).tobytes() for name in STRESSES}
    assert len(changed - {before.tobytes()}) == len(STRESSES)
    assert np.array_equal(photo.pixels(64), before)
