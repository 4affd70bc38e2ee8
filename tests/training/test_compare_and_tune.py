import csv
import json
import shutil
import zipfile

import pytest
from conftest import SMALL_BACKBONE, quick_recipe, run_cli
from leaves import draw_collection
from typer.testing import CliRunner

import riceleaf
from riceleaf.cli.app import app
from riceleaf.core.errors import RiceleafError
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.training.job import Job, fit
from riceleaf.training.recipe import load_recipe

pytestmark = pytest.mark.slow

FROZEN = quick_recipe(arch=SMALL_BACKBONE, size=64, epochs=3, frozen_views=1)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return draw_collection(tmp_path_factory.mktemp("data"), count=8)


def test_compare_shares_splits_resumes_and_keeps_features(data, tmp_path):
    (tmp_path / "quick.toml").write_text("size = 64\nepochs = 3\nfrozen_views = 1\n")
    options = ("--out", "out", "--recipe", "quick.toml", "--folds", 2)
    done = run_cli("compare", "--arch", "custom-cnn", SMALL_BACKBONE, data, *options, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    out = tmp_path / "out"
    first = json.loads((out / "metrics.json").read_text())["contenders"]
    own, borrowed = (
        [(out / run / "split.csv").read_bytes() for run in c["runs"]] for c in first.values()
    )
    assert own == borrowed and own[0] != own[1]
    for contender in first.values():
        assert contender["test"]["photos"] == 24
        accuracy = contender["test"]["accuracy"]["value"]
        assert accuracy == pytest.approx(sum(contender["accuracy_by_split"]) / 2)
        assert contender["gap"] == pytest.approx(contender["training_accuracy"] - accuracy)

    shutil.rmtree(out / first[SMALL_BACKBONE]["runs"][1])
    kept = {path: path.stat().st_mtime_ns for path in (*out.glob("cache/*"), *out.glob("runs/*/*"))}
    again = riceleaf.compare(
        data, out, list(first), recipe=tmp_path / "quick.toml", folds=2, overwrite=True
    )
    assert again.contenders[SMALL_BACKBONE].test.model_dump() == first[SMALL_BACKBONE]["test"]
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert set(out.glob("cache/*")) < set(kept)


def test_compare_repeats_with_new_splits(data, tmp_path):
    table = tmp_path / "book.csv"
    rows = "".join(f"{photo},{photo.parent.name}\n" for photo in data.glob("*/*.jpg"))
    table.write_text(f"photo,disease\n{rows}")
    found = riceleaf.compare(table, tmp_path, ["custom-cnn"], recipe=quick_recipe(), repeats=2)
    assert "Read book.csv as a table with 24 rows" in (tmp_path / "report.html").read_text("utf-8")
    runs = found.contenders["custom-cnn"].runs
    assert len({(tmp_path / run / "split.csv").read_bytes() for run in runs}) == 2


def test_tune_writes_the_recipe_of_its_best_trial(data, tmp_path):
    tuning = riceleaf.tune(data, tmp_path / "out", recipe=FROZEN, trials=4, seed=3)
    with (tmp_path / "out" / "trials.csv").open(encoding="utf-8-sig") as table:
        losses = [float(row["val_loss"]) for row in csv.DictReader(table)]
    assert (len(set(losses)), losses[0], min(losses)) == (4, tuning.first_loss, tuning.best_loss)
    recipe = load_recipe(tmp_path / "out" / "recipe.toml")
    assert recipe.seed == 3  # so that `train` tests on photos that the search never used
    split = split_dataset(read_dataset(data), recipe.split, recipe.seed)
    engine = fit(Job(recipe), split, tmp_path / "cache")
    assert min(epoch.val_loss for epoch in engine.history) == pytest.approx(tuning.best_loss)


def test_test_photos_do_not_sway_the_search(tmp_path):
    draw_collection(tmp_path / "data" / "train", count=6)
    draw_collection(tmp_path / "data" / "test", count=2, first_seed=50)
    before = riceleaf.tune(tmp_path / "data", tmp_path / "a", recipe=FROZEN, trials=2)
    shutil.rmtree(tmp_path / "data" / "test")
    draw_collection(tmp_path / "data" / "test", {"blast": "healthy", "healthy": "blast"}, 2, 70)
    assert riceleaf.tune(tmp_path / "data", tmp_path / "b", recipe=FROZEN, trials=2) == before


def test_the_budget_cuts_a_trial_short(data, tmp_path):
    with pytest.raises(RiceleafError, match="did not finish"):
        riceleaf.tune(data, tmp_path, recipe=quick_recipe(epochs=10**6, patience=0), minutes=0.005)


@pytest.mark.parametrize(
    ("command", "result"),
    [
        ("train", "model.onnx"),
        ("compare --repeats 1", "report.html"),
        ("tune --trials 1", "recipe.toml"),
    ],
)
def test_a_zip_with_a_table_trains_by_the_stated_column(
    command, result, data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("photos.zip", "w") as archive:
        rows = ["path,label,Maladie"]
        for number, photo in enumerate(sorted(data.glob("*/*.jpg"))):
            archive.write(photo, f"{number}.jpg")
            rows.append(f"{number}.jpg,blast,{photo.parent.name}")  # `label` has one class alone
        archive.writestr("labels.csv", "\n".join(rows))
    (tmp_path / "quick.toml").write_text("size = 48\nepochs = 1")
    options = "--arch custom-cnn photos.zip --recipe quick.toml --column label=Maladie --out out"
    done = CliRunner().invoke(app, f"{command} {options}", catch_exceptions=False)
    assert done.exit_code == 0 and (tmp_path / "out" / result).is_file()
