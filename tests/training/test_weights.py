"""A run's weights: opening them, going on from them, and training one's own module."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import quick_recipe
from leaves import draw_collection, draw_leaf
from torch import nn

import riceleaf
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.dataset.splits import read_parts

pytestmark = pytest.mark.slow


def test_going_on_keeps_what_was_learned_and_tests_on_new_photos(run_folder, collection, tmp_path):
    data = shutil.copytree(collection, tmp_path / "data")
    draw_collection(data, {"a_new_class": "healthy"}, 6, 900)
    recipe = quick_recipe(epochs=1, learning_rate=1e-9, frozen_views=1, seed=7)
    riceleaf.train(data, tmp_path / "run", recipe=recipe, from_run=run_folder)
    before, after = riceleaf.load_network(run_folder), riceleaf.load_network(tmp_path / "run")
    pixels = torch.tensor(np.asarray(draw_leaf(size=(128, 128)))[None])
    assert after.labels == ["a_new_class", *before.labels]
    assert torch.allclose(after(pixels)[:, 1:], before(pixels), atol=1e-3)
    old, new = (read_parts(run / "split.csv") for run in (run_folder, tmp_path / "run"))
    assert all(old[photo] == "test" for photo in old if new[photo] == "test")


def test_another_architecture_cannot_go_on_from_a_run(run_folder, collection, tmp_path):
    with pytest.raises(UsageError, match="cannot go on as light-cnn"):
        riceleaf.train(collection, tmp_path, arch="light-cnn", from_run=run_folder)


def test_missing_or_damaged_weights_are_named(tmp_path):
    with pytest.raises(UsageError, match="holds no weights"):
        riceleaf.load_network(Path(__file__).parents[1] / "stored" / "format-1" / "run")
    (tmp_path / "weights.safetensors").write_bytes(b"cut off")
    with pytest.raises(RiceleafError, match="damaged"):
        riceleaf.load_network(tmp_path)


def test_ones_own_module_trains_and_opens_again(collection, tmp_path):
    def module():
        return nn.Sequential(nn.Conv2d(3, 16, 5, 2), nn.BatchNorm2d(16), nn.ReLU())

    torch.manual_seed(0)
    own = module()
    start = own[0].weight.clone()
    recipe = quick_recipe(epochs=6, learning_rate=0.02, dropout=0, augment={})
    metrics = riceleaf.train(collection, tmp_path, arch=own, recipe=recipe)
    assert metrics.test.accuracy.value > 0.7 and torch.equal(own[0].weight, start)
    assert not torch.equal(riceleaf.load_network(tmp_path, module()).body.module[0].weight, start)
    with pytest.raises(UsageError, match="own module"):
        riceleaf.load_network(tmp_path)
    with pytest.raises(UsageError, match="must take"):
        riceleaf.train(collection, tmp_path / "bad", arch=nn.Linear(3, 3), recipe=recipe)
