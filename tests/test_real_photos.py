"""On the public collections. These run when RICELEAF_DATA names their folder."""

import json
import shutil

import pytest
from conftest import run_cli
from PIL import Image

import riceleaf
from riceleaf.diseases.names import RICE_CLASSES, is_rice, match_names
from riceleaf.inputs.sources import list_photos
from riceleaf.model import Model, open_model


@pytest.fixture(scope="module")
def uci_run(real_data, tmp_path_factory):
    out = tmp_path_factory.mktemp("uci")
    done = run_cli("train", real_data / "rice" / "uci", "--out", out)
    assert done.returncode == 0, done.stderr
    return out


def test_the_default_recipe_learns_uci(uci_run, real_data):
    assert json.loads((uci_run / "metrics.json").read_text())["test"]["accuracy"]["value"] > 0.7
    blight = sorted((real_data / "rice" / "uci" / "Bacterial leaf blight").iterdir())[:10]
    done = run_cli("diagnose", *blight, "--model", uci_run / "model.onnx", "--format", "json")
    assert [r["label"] for r in json.loads(done.stdout)].count("bacterial_leaf_blight") >= 7


def test_beans_and_groceries_get_no_diagnosis(uci_run, real_data):
    things = [
        p
        for kind in ("beans", "grocery")
        for p in sorted((real_data / "not-rice" / kind).iterdir())[::20]
    ]
    assert {found.label for found in riceleaf.diagnose(things, uci_run)} == {None}
    assert {found.verdict for found in riceleaf.diagnose(things)} == {"not_rice"}


@pytest.mark.parametrize("name", ["default", "lite"])
def test_the_paper_beside_a_leaf_gets_no_diagnosis(name, real_data):
    photos = sorted((real_data / "rice" / "sulawesi").glob("*/*"))[::4]
    corners = [Image.open(path).crop((0, 0, 300, 300)) for path in photos]
    assert {found.label for found in riceleaf.diagnose(corners, name)} == {None}


@pytest.mark.parametrize("name", ["default", "lite"])
def test_the_bundled_card_is_true_of_a_calibration_collection(name, real_data, tmp_path):
    measured = riceleaf.evaluate(real_data / "rice" / "shrestha", tmp_path, name).test
    stated = open_model(name).info.card.results["calibration"]["shrestha"]
    assert measured.photos == stated["photos"]
    assert measured.accuracy.value == pytest.approx(stated["accuracy"]["value"], abs=0.04)


def test_ten_local_photos_a_class_help_the_bundled_model(real_data, tmp_path):
    for folder in (real_data / "rice" / "sulawesi").iterdir():
        name = "yellowing" if folder.name == "tungro" else folder.name  # as a new class
        (tmp_path / "local" / name).mkdir(parents=True)
        for photo in sorted(folder.iterdir())[::8]:
            shutil.copy(photo, tmp_path / "local" / name)
    metrics = riceleaf.adapt(tmp_path / "local", tmp_path / "out")
    assert metrics.test.accuracy.value > metrics.adaptation.before.accuracy.value + 0.1
    assert metrics.test.per_class["yellowing"].recall.value >= 0.6
    assert Model(tmp_path / "out" / "model.onnx").info.labels == [*RICE_CLASSES, "yellowing"]


def test_every_folder_name_is_a_known_class(real_data):
    found = set()
    for collection in (real_data / "rice").iterdir():
        names = list_photos(collection).classes
        assert is_rice(names)
        found |= set(match_names(names, rice=True).values())
    assert found == set(RICE_CLASSES)
