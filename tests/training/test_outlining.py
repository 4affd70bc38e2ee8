"""The outline network: its views, a tiny build by its recipe, and the bundled file."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from paper_leaves import draw_sheet

import riceleaf
from riceleaf.model.runtime import Session
from riceleaf.training.outlining.network import OutlineNetwork
from riceleaf.training.outlining.run import export, fit
from riceleaf.training.outlining.strips import bent, straightened
from riceleaf.training.outlining.views import OutlineViews, Photos
from riceleaf.training.recipe import load_recipe

BUNDLED = Path(riceleaf.__file__).parent / "bundled" / "outline.onnx"


def leaf_on(paper, **options):
    sheet = draw_sheet(1, paper=paper, size=(384, 288), **options)
    return np.asarray(sheet.image), (sheet.leaves > 0).astype(np.float32)


def outline(path, pixels):
    return Session(path.read_bytes()).run(["leaf"], {"pixels": pixels[None]})[0][0]


def test_a_leaf_is_drawn_again_without_its_paper_and_where_it_is_asked():
    strip = straightened(*leaf_on("blue", sign="healthy", harsh=False))
    view, leaf = bent(strip, 200, (0.5, 0.3), 0, 0.1, 4, np.random.default_rng(0))
    assert (view[leaf > 0][:, 1] > view[leaf > 0][:, 2]).all()
    assert np.flatnonzero(leaf[:, 100] > 0.5)[[0, -1]] == pytest.approx([50, 69], abs=1)


@pytest.mark.slow
def test_the_recipe_builds_a_small_file_that_answers_as_the_network_does(tmp_path):
    recipe = load_recipe("outline", size=64, epochs=2, draws=32)
    leaf, noise = leaf_on("white"), np.random.default_rng(0).integers(255, size=(96, 96, 3))
    photos = Photos([leaf], [leaf], [noise.astype(np.uint8)], [noise.astype(np.uint8)])
    views = OutlineViews(photos, recipe.augment)
    network, resumed = (OutlineNetwork(recipe.arch, pretrained=False) for _ in range(2))
    for each in (network, resumed):
        fit(each, views, recipe, tmp_path / "checkpoint.pt")
    export(resumed, path := tmp_path / "outline.onnx")
    with torch.no_grad():
        wanted = network.cpu().eval()(torch.tensor(leaf[0][None]))[0].sigmoid().numpy()
    assert np.abs(outline(path, leaf[0]) - wanted).max() < 0.01
    assert path.stat().st_size < 820_000


@pytest.mark.parametrize("size", [(224, 224), (384, 288), (448, 448)])
@pytest.mark.parametrize(("paper", "leaves"), [("white", 1), ("cardboard", 1), ("black", 3)])
def test_the_bundled_network_outlines_leaves_and_not_their_shadows(paper, leaves, size):
    pixels, leaf = leaf_on(paper, leaves=leaves)
    found = cv2.resize(outline(BUNDLED, cv2.resize(pixels, size)), leaf.shape[::-1]) > 0.5
    assert (found * leaf).sum() / np.maximum(found, leaf).sum() > 0.85


def test_the_bundled_network_outlines_nothing_on_bare_paper():
    assert outline(BUNDLED, np.full((224, 224, 3), 230, np.uint8)).max() < 0.5
