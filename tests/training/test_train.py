import csv
import json
import shutil
import time
from pathlib import Path

import pytest
import torch
from conftest import SMALL_BACKBONE, quick_recipe, run_cli, start_cli
from leaves import draw_collection

import riceleaf
from riceleaf.core.errors import UsageError
from riceleaf.model import Model

pytestmark = pytest.mark.slow


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_a_run_holds_its_files_and_no_leftovers(run_folder):
    names = {"model.onnx", "metrics.json", "split.csv", "predictions.csv", "report.html"}
    assert {path.name for path in run_folder.iterdir()} == {
        *names,
        *("charts", "tables"),
        "weights.safetensors",
        *(".riceleaf", ".riceleaf-digests"),
    }
    metrics = json.loads((run_folder / "metrics.json").read_text())
    assert metrics["test"]["accuracy"]["value"] > 0.9
    assert metrics["training"]["settings"]["arch"] == SMALL_BACKBONE
    assert metrics["training"]["versions"]["torch"] == torch.__version__.split("+")[0]
    assert len(metrics["data_fingerprint"]) == 64
    assert Model(run_folder / "model.onnx").info.card.results["test"] == metrics["test"]


def test_the_scores_are_those_of_diagnose_on_the_test_split(run_folder):
    rows = read_csv(run_folder / "split.csv")
    assert list(rows[0])[:4] == ["path", "label", "group", "split"]
    tested = [run_folder / row["path"] for row in rows if row["split"] == "test"]
    found = {Path(d.path).resolve(): d.confidence for d in riceleaf.diagnose(tested, run_folder)}
    assert found == {
        (run_folder / r["path"]).resolve(): float(r["confidence"])
        for r in read_csv(run_folder / "predictions.csv")
    }


def test_the_model_and_report_hold_no_path_of_this_machine(run_folder, collection):
    for name in ("model.onnx", "report.html"):
        content = (run_folder / name).read_bytes()
        for place in (
            collection.parent,
            Path(riceleaf.__file__).parent,
            Path(torch.__file__).parent,
        ):
            assert bytes(place) not in content


def test_a_finished_run_is_not_overwritten(run_folder, collection):
    before = (run_folder / "model.onnx").read_bytes()
    with pytest.raises(UsageError, match="--overwrite"):
        riceleaf.train(collection, run_folder)
    assert (run_folder / "model.onnx").read_bytes() == before


def test_a_killed_run_resumes_to_the_same_model(collection, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text('arch = "light-cnn"\nsize = 48\nepochs = 12\npatience = 0\nema = 0.9\n')
    out = tmp_path / "killed"
    command = ("train", collection, "--out", out, "--recipe", recipe)
    with start_cli(*command) as process:
        while process.poll() is None and not (out / ".unfinished" / "checkpoint.pt").exists():
            time.sleep(0.02)
        process.kill()
    assert {path.name for path in out.iterdir()} == {".riceleaf", ".unfinished"}
    with pytest.raises(UsageError, match="unfinished run with another seed"):
        riceleaf.train(collection, out, recipe=recipe, seed=5)
    resumed = run_cli(*command)
    assert "Resuming after epoch" in resumed.stderr
    whole = riceleaf.train(collection, tmp_path / "whole", recipe=recipe)
    assert f"accuracy           {whole.test.accuracy}" in resumed.stdout
    assert (out / "model.onnx").read_bytes() == (tmp_path / "whole" / "model.onnx").read_bytes()


def test_another_crop_trains_under_its_own_names(tmp_path):
    classes = {"<b>ঝলসা $x$": "blast", "=Blight": "brown_spot"}
    draw_collection(tmp_path / "data" / "train", classes, count=6)
    draw_collection(tmp_path / "data" / "test", {"=blight": "brown_spot", "rust": "healthy"}, 2, 50)
    shutil.copy(tmp_path / "data/train/=Blight/000.jpg", tmp_path / "data/test/=blight/leak.jpg")
    metrics = riceleaf.train(
        tmp_path / "data", tmp_path / "run", recipe=quick_recipe(arch="custom-cnn", size=64)
    )
    assert (metrics.test.photos, metrics.unknown_classes) == (2, {"rust": 2})
    assert metrics.left_out["copies_across_the_split"] == 1
    info = Model(tmp_path / "run" / "model.onnx").info
    assert (info.crop, info.labels) == ("other", list(classes))
    assert any("cannot tell a healthy leaf" in limit for limit in info.card.limits)
    report = (tmp_path / "run" / "report.html").read_text("utf-8")
    assert "&lt;b&gt;ঝলসা" in report and "<b>ঝলসা" not in report
    assert "'=Blight" in {row["label"] for row in read_csv(tmp_path / "run" / "split.csv")}
    assert Model(tmp_path / "run" / "model.onnx").has_heatmap


def test_a_misspelt_architecture_is_refused_before_any_work(tmp_path):
    with pytest.raises(UsageError, match="no architecture 'resnet18x'"):
        riceleaf.train(tmp_path / "missing", tmp_path / "run", arch="resnet18x")
