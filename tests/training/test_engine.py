from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import SMALL_BACKBONE, quick_recipe
from leaves import draw_leaf

from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.training.backgrounds import leaf_on_paper
from riceleaf.training.examples import labelled
from riceleaf.training.job import Job, fit
from riceleaf.training.loaders import run_plain
from riceleaf.training.networks.architectures import build_network
from riceleaf.training.optimiser import make_optimiser, make_schedule
from riceleaf.training.recipe import Augment, load_recipe
from riceleaf.training.task import Task
from riceleaf.training.transforms import close_view, whole_view


@pytest.fixture(scope="module")
def split(collection):
    return split_dataset(read_dataset(collection), (50, 20, 30))


def logits_of(engine, samples):
    photos = labelled(samples, engine.network.labels, balance=False)
    return run_plain(engine.network, engine.views, photos, lambda outputs: outputs.logits)


@pytest.mark.parametrize("ema", [0, 0.9])
@pytest.mark.slow
def test_early_stopping_restores_the_best_weights(ema, split, tmp_path):
    wrong = [replace(s, label=split.labels[split.labels.index(s.label) - 1]) for s in split.val]
    settings = {"epochs": 20, "patience": 2, "frozen_views": 1, "balance": False, "ema": ema}
    recipe = quick_recipe(arch=SMALL_BACKBONE, **settings)
    engine = fit(Job(recipe), replace(split, val=wrong), tmp_path)
    assert (engine.kept_epoch, len(engine.history)) == (1, 3)
    truth = torch.tensor([split.labels.index(s.label) for s in wrong])
    loss = torch.nn.functional.cross_entropy(logits_of(engine, wrong), truth)
    assert loss.item() == pytest.approx(engine.history[0].val_loss)


@pytest.mark.parametrize(
    ("settings", "first", "last"),
    [
        ({"fine_tune": False}, False, False),
        ({"fine_tune": True}, True, True),
        ({"fine_tune": True, "trained_blocks": 3}, False, True),
    ],
)
@pytest.mark.slow
def test_only_the_blocks_asked_for_change(settings, first, last, split, tmp_path):
    recipe = quick_recipe(arch=SMALL_BACKBONE, epochs=1, frozen_views=1, draws=8, **settings)
    before = build_network(recipe, "abc").body.model.state_dict()
    after = fit(Job(recipe), split, tmp_path).network.cpu().body.model.state_dict()
    names = ("conv_stem.weight", "bn1.running_mean", "blocks.5.0.conv.weight")
    assert [not torch.equal(before[n], after[n]) for n in names] == [first, first, last]


def test_rates_fall_with_depth_and_norms_and_biases_do_not_decay():
    recipe = load_recipe("fine-tune", size=56, blocks=3, trained_blocks=2, layer_decay=0.5)
    network = build_network(recipe, "abc", weights=False)
    groups = make_optimiser(Task(network, recipe), recipe).param_groups
    settings = {
        p: (group["lr"], group["weight_decay"]) for group in groups for p in group["params"]
    }
    blocks, rate = network.body.backbone.model.blocks, recipe.backbone_learning_rate
    assert blocks[0].mlp.fc1.weight not in settings
    assert settings[blocks[1].mlp.fc1.weight] == (rate / 2, recipe.weight_decay)
    assert settings[blocks[2].norm1.weight] == settings[blocks[2].mlp.fc1.bias] == (rate, 0)
    assert settings[network.head.weight] == (recipe.learning_rate, recipe.weight_decay)
    assert settings[network.head.bias] == (recipe.learning_rate, 0)


def rates_of(recipe):
    optimiser = make_optimiser(Task(build_network(recipe, "abc"), recipe), recipe)
    schedule, rates = make_schedule(optimiser, recipe, 100), []
    for step in range(1, 101):
        schedule.step_update(step)
        rates.append(optimiser.param_groups[0]["lr"] / recipe.learning_rate)
    return rates


def test_the_rate_warms_up_and_decays_but_not_in_the_papers():
    rates = rates_of(quick_recipe(warm_up=0.1))
    assert (rates[0], np.argmax(rates), rates[-1] < 0.01) == (pytest.approx(0.1), 9, True)
    assert set(rates_of(load_recipe("paper-1")) + rates_of(load_recipe("paper-2"))) == {1}


@pytest.mark.parametrize("photos", [33, 5])
@pytest.mark.slow
def test_an_awkward_number_of_photos_trains(photos, split, tmp_path):
    few = sorted(split.train, key=lambda sample: sample.path.name)[:photos]
    engine = fit(Job(quick_recipe(batch_size=32)), replace(split, train=few), tmp_path)
    assert len(engine.history) == 2


@pytest.mark.parametrize("draws", [0, 60])
@pytest.mark.slow
def test_balance_gives_a_rare_class_its_weight(draws, split, tmp_path):
    def chance_of_rare(balance):
        one = split.train[0]  # under both labels, so that only their weights count
        train = [replace(one, label="common")] * 18 + [replace(one, label="rare")] * 2
        settings = {"learning_rate": 0.05, "epochs": 40, "batch_size": 60, "patience": 0}
        settings |= {"pooling": "mean", "augment": {}, "draws": draws, "keep": "last"}
        recipe = quick_recipe(arch=SMALL_BACKBONE, balance=balance, **settings)
        engine = fit(Job(recipe), replace(split, train=train, val=train), tmp_path)
        return logits_of(engine, train[:1]).softmax(dim=1)[0, 1].item()

    assert chance_of_rare(balance=True) == pytest.approx(0.5, abs=0.1)
    assert chance_of_rare(balance=False) < 0.3


def test_views_are_seeded_and_fill_no_corner_with_black():
    def view(pixels, settings, seed):
        return whole_view(pixels, settings, 64, np.random.default_rng(seed))

    grey, wide = np.full((80, 120, 3), 200, np.uint8), Augment(rotation_degrees=45, zoom=0.3)
    assert all(view(grey, wide, seed).min() > 190 for seed in range(30))
    leaf = np.asarray(draw_leaf(size=(64, 64)))
    first, again, other = (view(leaf, load_recipe().augment, seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.array_equal(view(leaf, Augment(), 0), leaf)


def test_the_mask_follows_the_lesion_through_every_view():
    photo, mask = np.full((128, 192, 3), (40, 150, 30), np.uint8), np.zeros((64, 64), "f")
    photo[80:112, 24:72], mask[40:56, 8:24] = (200, 20, 20), 1
    settings = load_recipe("bundled").augment.model_copy(update={"cut_out": 0.5, "gamma": 1})
    black = np.zeros((64, 64, 3), np.uint8)
    for seed in range(40):
        random = np.random.default_rng(seed)
        view, moved = close_view(photo, None, mask, settings, 64, lambda: black, random)
        red, marked = view[..., 0] > 1.3 * view[..., 1].astype(int) + 20, moved > 0.5
        assert (red & marked).sum() > 0.6 * (red | marked).sum() > 0


def test_only_a_leaf_on_paper_is_cut_from_its_background():
    photo = np.full((200, 200, 3), 235, np.uint8)
    photo[:, 80:120] = (70, 140, 30)
    photo[90:110, 92:108] = 235  # a white lesion
    leaf = leaf_on_paper(photo)
    assert (leaf[112, 112], leaf[112, 20]) == (1, 0)
    canopy = np.random.default_rng(0).integers((20, 80, 0), (120, 200, 60), (200, 200, 3), "u1")
    assert leaf_on_paper(canopy) is None
