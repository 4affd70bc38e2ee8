"""Tiny versions of both bundled models, built from drawn leaves by their own recipes."""

import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import SMALL_BACKBONE, quick_recipe
from leaves import CLASSES, draw_collection, draw_leaf, draw_thing
from PIL import Image

import riceleaf
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.model import BUNDLED, Model, open_model
from riceleaf.model.metadata import WIDEN_KEY
from riceleaf.training import backgrounds
from riceleaf.training.device import best_device
from riceleaf.training.loaders import Batch
from riceleaf.training.networks.architectures import build_network
from riceleaf.training.recipe import load_recipe
from riceleaf.training.sign_table import SignTable
from riceleaf.training.task import Task
from riceleaf.training.teacher import Teacher

pytestmark = pytest.mark.long

SIZE = 84
SIGN_OF = {"blast": "pointed_spots", "brown_spot": "round_spots", "healthy": "none"}
TINY = {"size": SIZE, "split": (70, 10, 20), "ema": 0.8, "doubtful": ["south/blast"]}
TINY |= {"candidates_only": ["Leaf blast"], "batch_size": 16}


def leaf(label, seed):
    return np.asarray(draw_leaf(label, seed).resize((SIZE, SIZE)))


@pytest.fixture(scope="module")
def extras(collection, tmp_path_factory):
    """What the bundled models learn from, besides the labelled photos."""
    home = tmp_path_factory.mktemp("extras")
    (home / "things").mkdir()
    for seed in range(10):
        draw_thing(seed).save(home / "things" / f"{seed}.jpg")
    rows = [
        f"{path.parent.name}/{path.name},{SIGN_OF[path.parent.name]},0.2,0.3,0.8,0.7"
        for path in collection.glob("*/*.jpg")
    ]
    (home / "signs.csv").write_text("\n".join(["path,sign,left,top,right,bottom", *rows]))
    strangers = [
        draw_collection(home / name, count=12, first_seed=seed)
        for name, seed in (("north", 400), ("south", 500))
    ]
    return {
        "card": BUNDLED.with_name("card.toml"),
        "others": home / "things",
        "signs": home / "signs.csv",
        "calibrate_on": strangers,
    }


@pytest.fixture(scope="module")
def whole(collection, extras, tmp_path_factory):
    """The teacher, on the small backbone: the large one is a download of 1.2 GB."""
    settings = {"arch": "lesion", "blocks": 2, "epochs": 2, "draws": 500}
    recipe = load_recipe("teacher", **TINY, **settings, learning_rate=0.005)
    folder = tmp_path_factory.mktemp("whole")
    riceleaf.train(collection, folder, recipe=recipe, **extras)
    return folder


@pytest.fixture(scope="module")
def default(collection, extras, whole, tmp_path_factory):
    settings = {"blocks": 2, "epochs": 1, "draws": 1000, "learning_rate": 0.005}
    recipe, folder = load_recipe("bundled", **TINY, **settings), tmp_path_factory.mktemp("default")
    return folder, riceleaf.train(collection, folder, recipe=recipe, teacher=whole, **extras)


@pytest.fixture(scope="module")
def lite(collection, extras, whole, tmp_path_factory):
    recipe = load_recipe("lite", **TINY, epochs=2, draws=500)
    folder = tmp_path_factory.mktemp("lite")
    return folder, riceleaf.train(collection, folder, recipe=recipe, teacher=whole, **extras)


@pytest.fixture(scope="module", params=["default", "lite"])
def model(request):
    return Model(request.getfixturevalue(request.param)[0] / "model.onnx")


def test_it_names_the_class_and_the_sign_that_it_saw(model):
    blast, spot, healthy = riceleaf.diagnose([draw_leaf(label, 100) for label in CLASSES], model)
    assert (blast.label, blast.candidates[0], blast.diseased) == (None, "blast", True)
    assert (spot.label, spot.sign) == ("brown_spot", "round_spots")
    assert "round or oval brown spots" in spot.reason
    assert (healthy.label, healthy.diseased, healthy.sign) == ("healthy", False, None)


def test_it_turns_other_things_away(model):
    found = riceleaf.diagnose([draw_thing(seed) for seed in range(50, 60)], model)
    assert sum(not one.candidates for one in found) >= 8


def test_a_run_with_other_things_turns_empty_scenes_away_too(tmp_path):
    draw_collection(tmp_path / "photos", ("blast", "healthy"), 16)
    (tmp_path / "things").mkdir()
    for seed in range(16):
        noise = np.random.default_rng(seed).integers(256, size=(64, 64, 3), dtype="u1")
        Image.fromarray(noise).save(tmp_path / "things" / f"{seed}.jpg")
    recipe = quick_recipe(arch=SMALL_BACKBONE, size=96, epochs=10)
    riceleaf.train(tmp_path / "photos", tmp_path / "run", recipe=recipe, others=tmp_path / "things")
    model, random = Model(tmp_path / "run" / "model.onnx"), np.random.default_rng(7)
    hands = [backgrounds.with_fingers(backgrounds.drawn(96, random), random) for _ in range(20)]
    leaves = [np.asarray(draw_leaf("healthy", seed).resize((96, 96))) for seed in range(90, 100)]
    assert sum(model.read(hand).familiarity < 0 for hand in hands) >= 18
    assert all(model.read(pixels).familiarity > 0 for pixels in leaves)


def test_the_heat_map_is_hot_on_a_sick_leaf_alone(model):
    sick, sound = (model.read(leaf(label, 101)).heatmap for label in ("brown_spot", "healthy"))
    assert sick.max() > sound.max() + 0.2


def test_the_later_blocks_see_only_the_kept_patches_and_those_hold_the_spots(default):
    network, counts = riceleaf.load_network(default[0]), []
    for block in network.body.backbone.model.blocks:
        block.register_forward_hook(lambda _, tokens, __: counts.append(tokens[0].shape[1] - 1))
    sick = torch.tensor(leaf("brown_spot", 104)[None])
    kept = network.grid(sick).kept[0]
    assert counts == [36, 15] and kept.sum() == 15
    browning = (sick[0].float() @ torch.tensor([1.0, -1, 0]) > 30).float()
    assert kept.flatten()[browning.reshape(6, 14, 6, 14).mean(dim=(1, 3)).argmax()] == 1


@pytest.mark.parametrize("name", ["default", "lite"])
def test_a_bundled_model_takes_no_empty_scene_for_a_leaf(name):
    random = np.random.default_rng(7)
    papers = [backgrounds.drawn(224, random) for _ in range(10)]
    scenes = [*papers, *(backgrounds.with_fingers(paper, random) for paper in papers)]
    found = riceleaf.diagnose([*map(Image.fromarray, scenes), *map(draw_thing, range(10))], name)
    assert not any(one.candidates for one in found)


def test_a_student_comes_closer_to_the_features_of_a_wider_teacher(whole):
    recipe, pixels = load_recipe("lite", size=SIZE), np.stack([leaf(k, 1) for k in CLASSES])
    student, nothing = build_network(recipe, CLASSES).to(best_device()), torch.zeros(3, 1)
    parts = torch.tensor(pixels), nothing[..., None], torch.eye(3), nothing, torch.ones(3)
    task = Task(student, recipe, Teacher(open_model(whole), student))
    batch = Batch(*(part.to(best_device()) for part in parts))
    # The projection has no part in the answers, so only the features can lower the loss.
    optimiser, losses = torch.optim.Adam(task.projection.parameters(), 0.01), []
    for _ in range(5):
        optimiser.zero_grad()
        (loss := task(batch)[0].mean()).backward()
        optimiser.step()
        losses.append(loss.item())
    assert task.projection.weight.shape == (768, 160) and losses[-1] < 0.8 * losses[0]


@pytest.mark.parametrize("recipe", ["pruned", "lite"])
def test_a_run_can_be_pruned_or_teach_by_its_file(recipe, collection, extras, whole, tmp_path):
    options = {"from_run": whole, "teacher": whole}
    if recipe == "lite":
        no_weights = shutil.ignore_patterns("*.safetensors")
        options = {"teacher": shutil.copytree(whole, tmp_path / "teacher", ignore=no_weights)}
    recipe = load_recipe(recipe, **TINY, epochs=2, draws=400)
    metrics = riceleaf.train(collection, tmp_path / "run", recipe=recipe, **options, **extras)
    assert metrics.test.accuracy.value > 0.8


def test_only_a_lesion_network_can_be_pruned(whole, collection, tmp_path):
    with pytest.raises(UsageError, match="needs the architecture lesion"):
        riceleaf.train(collection, tmp_path, recipe="pruned", arch="light-cnn", teacher=whole)


def test_a_photos_answer_does_not_depend_on_its_batch(model):
    batch = np.stack([leaf("blast", 100), np.rot90(leaf("healthy", 101)), leaf("blast", 102) // 4])
    [together] = onnxruntime.InferenceSession(model.path).run(["features"], {"pixels": batch})
    assert np.allclose(together, [model.read(pixels).features for pixels in batch], atol=1e-3)


def test_the_file_is_the_saved_network_with_its_stated_calibration(model):
    network, pixels = riceleaf.load_network(model.path.parent), leaf("blast", 103)
    logits = network(torch.tensor(pixels[None]))[0].detach() / model.info.card.temperature
    assert network.labels == model.info.labels and model.info.card.temperature != 1
    assert np.allclose(logits.softmax(dim=0), model.read(pixels).probabilities, atol=0.01)


def test_each_other_collection_is_scored_without_its_doubtful_class(default):
    scores = default[1].calibration
    assert {name: set(one.per_class) for name, one in scores.items()} == {
        "north": set(CLASSES),
        "south": {"brown_spot", "healthy"},
    }


def test_the_files_are_small_and_say_how_to_open_them(default, lite):
    large, small = (Model(folder / "model.onnx") for folder, _ in (default, lite))
    assert large.path.stat().st_size < 1.3 * large.info.card.parameters
    assert small.info.name.startswith("riceleaf-") and "uci" in small.info.card.data["credits"]
    assert small.path.stat().st_size < 1_600_000
    assert (WIDEN_KEY in large.metadata, WIDEN_KEY in small.metadata) == (True, False)


def test_going_on_without_the_other_things_is_refused(default, collection, tmp_path):
    with pytest.raises(UsageError, match="--others again"):
        riceleaf.train(collection, tmp_path, from_run=default[0])


def test_copies_of_the_data_cannot_calibrate(collection, tmp_path):
    for path in sorted(collection.glob("*/*.jpg"))[::10]:
        (folder := tmp_path / "resized" / path.parent.name).mkdir(parents=True, exist_ok=True)
        draw_leaf(path.parent.name, int(path.stem)).resize((200, 150)).save(folder / path.name)
    with pytest.raises(RiceleafError, match="two trained classes"):
        riceleaf.train(collection, tmp_path / "run", calibrate_on=tmp_path / "resized")


def test_a_teacher_must_know_the_classes(default, tmp_path):
    draw_collection(tmp_path / "data", {"tungro": "blast", "healthy": "healthy"}, 6, 700)
    with pytest.raises(UsageError, match="does not know tungro"):
        riceleaf.train(tmp_path / "data", tmp_path / "run", arch="light-cnn", teacher=default[0])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,warts,,,,", "line 2: 'warts' is none of the signs"),
        ("a.jpg,stripe,10,20,90,80", "left is '10'"),
        ("a.jpg,stripe,0.1,0.2,,", "right is ''"),
        ("a.jpg,stripe,0.5,0.2,0.1,0.8", "lies beyond"),
    ],
)
def test_a_bad_row_of_signs_is_named(row, cause, tmp_path):
    (tmp_path / "signs.csv").write_text(f"path,sign,left,top,right,bottom\n{row}\n")
    with pytest.raises(RiceleafError, match=cause):
        SignTable(tmp_path / "signs.csv")


def test_a_table_of_signs_reads_as_a_spreadsheet_saves_it(tmp_path):
    text = "Path;Sign;Weight\r\nblast\\a.jpg;Pointed spots;0,5\r\na.jpg;none;\r\n"
    (tmp_path / "signs.csv").write_text(text, encoding="utf-8-sig", newline="")
    [found] = SignTable(tmp_path / "signs.csv").of(tmp_path / "blast" / "a.jpg")
    assert (found.sign, found.weight) == ("pointed_spots", 0.5)
