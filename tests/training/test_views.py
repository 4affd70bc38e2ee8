"""The random views that a network is trained on."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from riceleaf.core.errors import RiceleafError
from riceleaf.training import loaders
from riceleaf.training.backgrounds import bare_paper, leaf_on_paper, shaded
from riceleaf.training.drawn_lesions import DRAWN_SIGNS, draw_sign
from riceleaf.training.examples import Example
from riceleaf.training.loaders import View, Views, in_batches
from riceleaf.training.recipe import Augment, load_recipe
from riceleaf.training.sign_table import SIGN_NAMES
from riceleaf.training.transforms import whole_view


def on_paper(colour=(70, 140, 30), axes=(150, 25), angle=30):
    paper = np.full((320, 320, 3), 235, np.uint8)
    return cv2.ellipse(paper, (160, 160), axes, angle, 0, 360, colour, -1)


@pytest.fixture
def examples(tmp_path):
    """A healthy leaf, and a sick one with a box."""
    Image.fromarray(on_paper()).save(path := tmp_path / "leaf.png")
    none, stripe = (np.equal(SIGN_NAMES, sign).astype("f") for sign in ("none", "stripe"))
    return [
        Example(path, "a1", np.float32([1, 0]), none, is_sound=True),
        Example(path, "b2", np.float32([0, 1]), stripe, np.ones((64, 64), "f")),
    ]


def epoch(examples, folder, **settings):
    views = Views(examples, load_recipe("bundled", size=56, draws=120, **settings), folder)
    return views.load(in_batches(views.epoch(0, np.random.default_rng(0)), 2))


@pytest.mark.parametrize("sign", DRAWN_SIGNS)
@pytest.mark.parametrize(
    "leaf", [{}, {"axes": (90, 90)}, {"axes": (150, 8), "angle": 90}, {"colour": (0, 0, 0)}]
)
@pytest.mark.filterwarnings("error")
def test_a_drawn_sign_stays_on_the_leaf_and_within_its_mask(sign, leaf):
    photo = on_paper(**leaf)
    outline = leaf_on_paper(photo)
    inside = cv2.erode(cv2.resize(outline, (320, 320)), np.ones((3, 3))) == 1
    paper = cv2.dilate(cv2.resize(outline, (320, 320)), np.ones((13, 13))) == 0
    for seed in range(3):
        drawn, mask = draw_sign(photo, outline, sign, np.random.default_rng(seed))
        change = np.abs(drawn.astype(int) - photo).sum(axis=2)
        marked = cv2.resize(mask, (320, 320)) > 0
        assert not change[paper].any() and change[inside & marked].any()
        assert marked.any() and not marked[:3].any()


def test_drawn_views_carry_their_sign_and_no_collectors_name(examples, tmp_path):
    batches = list(epoch(examples, tmp_path, augment={"drawn_lesions": 0.5}))
    classes, signs = (torch.cat([getattr(b, k) for b in batches]) for k in ("classes", "signs"))
    drawn = classes.sum(dim=1) == 0
    assert 40 < drawn.sum() < 80
    assert {SIGN_NAMES[n] for n in signs[drawn].argmax(dim=1)} == set(DRAWN_SIGNS)


def test_nothing_is_drawn_on_plain_views_or_where_no_photo_has_a_box(examples, tmp_path):
    recipe = load_recipe("bundled", size=56, augment={"drawn_lesions": 1})
    boxless = [replace(example, lesions=None) for example in examples]
    assert Views(examples, recipe, tmp_path)[View(examples[0])][2].any()
    assert Views(boxless, recipe, tmp_path)[View(boxless[0], 1)][2].any()


def test_gamma_changes_the_leaf_and_leaves_white_paper_white():
    photo = np.where(on_paper() == 235, 255, on_paper())
    views = [whole_view(photo, Augment(gamma=2), 64, np.random.default_rng(n)) for n in range(20)]
    greens = [int(view[32, 32, 1]) for view in views]
    assert min(greens) < 100 and max(greens) > 150
    assert all(view[0, 63].min() == 255 for view in views)


def test_a_shadow_darkens_a_part_of_the_scene():
    scene, leaf = np.full((224, 224, 3), 200, np.uint8), leaf_on_paper(on_paper())
    dark = shaded(scene, leaf, np.random.default_rng(0))
    assert dark.max() == 200 and 0.5 < (dark < 185).mean() / leaf.mean() < 2


@pytest.mark.parametrize("angle", range(0, 180, 20))
def test_bare_paper_holds_no_leaf(angle):
    photo = cv2.resize(on_paper(angle=angle), (400, 250))
    paper = bare_paper(photo, leaf_on_paper(photo))
    assert paper.min() == 235 and min(paper.shape[:2]) > 30


@pytest.mark.parametrize("shape", [(1, 300), (300, 1), (2, 2)])
def test_bare_paper_is_never_empty(shape):
    leaf = np.ones((224, 224), "f")
    leaf[150:, 150:] = 0
    assert bare_paper(np.zeros((*shape, 3), "u1"), leaf).size


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
class TestOnProcesses:
    """As on Linux with a GPU."""

    def test_the_views_are_those_of_threads(self, examples, tmp_path, monkeypatch):
        on_threads = list(epoch(examples, tmp_path))
        monkeypatch.setattr(loaders, "loading_processes", lambda _: 2)
        monkeypatch.setattr(loaders, "map_ahead", None)
        for one, other in zip(epoch(examples, tmp_path), on_threads, strict=True):
            torch.testing.assert_close(one, other, rtol=0, atol=0)

    def test_a_photo_that_has_gone_bad_gets_a_plain_error(self, examples, tmp_path, monkeypatch):
        monkeypatch.setattr(loaders, "loading_processes", lambda _: 2)
        examples[0].path.write_text("no photo")
        with pytest.raises(RiceleafError) as caught:
            list(epoch(examples, tmp_path))
        assert "Traceback" not in str(caught.value)
