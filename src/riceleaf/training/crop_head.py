"""The last step of a run with `--others`: teach `not_rice` that an empty scene is not the crop.

In training, paper and hands appear only behind the crop. Alone, they would pass for a healthy leaf.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from riceleaf.core.progress import track
from riceleaf.photos import Pixels
from riceleaf.training import backgrounds
from riceleaf.training.device import grid_of
from riceleaf.training.loaders import View, Views, in_batches
from riceleaf.training.networks.base import Grid, Network
from riceleaf.training.transforms import whole_view

_MOST_VIEWS = 4000
_EMPTY_SHARE = 0.15  # empty scenes for each view
_FEWEST_EMPTY = 64
_LARGEST_BATCH = 32


@torch.no_grad()
def refit_crop_head(network: Network, views: Views) -> None:
    """Fit that one layer again. No class's score changes."""
    head, random = network.eval().crop_head, np.random.default_rng(views.recipe.seed)
    assert head is not None
    real = views.epoch(0, random)[:_MOST_VIEWS]
    count = max(round(_EMPTY_SHARE * len(real)), _FEWEST_EMPTY)
    size = min(views.recipe.batch_size, _LARGEST_BATCH)
    batches, empty_batches = in_batches(real, size), range(0, count, size)

    def grids() -> Iterator[Grid]:
        yield from (batch.grid(network) for batch in views.load(batches))
        for done in empty_batches:
            scenes = [_empty_scene(views, real, random) for _ in range(min(size, count - done))]
            yield grid_of(network, torch.from_numpy(np.stack(scenes)))

    rows: list[Tensor] = []
    with head.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].cpu())):
        for grid in track(grids(), "Learning what is no leaf", len(batches) + len(empty_batches)):
            network.outputs(grid)
    features = torch.cat(rows).double().numpy()
    mean, spread = features.mean(axis=0), max(features.var(axis=0).mean() ** 0.5, 1e-6)
    is_crop = [view.example.is_crop for view in real] + [False] * count
    fitted = LogisticRegression(max_iter=2000).fit((features - mean) / spread, is_crop)
    weight = fitted.coef_ / spread
    head.weight.copy_(torch.from_numpy(weight))
    head.bias.copy_(torch.from_numpy(fitted.intercept_ - weight @ mean))


def _empty_scene(views: Views, real: Sequence[View], random: Generator) -> Pixels:
    """Real paper without its leaf, or a drawn scene. Some have fingers or things on them."""
    size, example = views.recipe.size, real[int(random.integers(len(real)))].example
    leaf = views.photos.leaf(example) if example.is_crop else None
    if leaf is None or random.random() < 0.3:
        scene = backgrounds.drawn(size, random)
    else:
        paper = backgrounds.bare_paper(views.photos.source(example), leaf)
        scene = np.asarray(cv2.resize(paper, (size, size)))
    if (choice := random.random()) < 0.25:
        scene = backgrounds.with_fingers(scene, random)
    elif choice < 0.6:
        scene = backgrounds.cluttered(scene, random)
    return whole_view(scene, views.recipe.augment, size, random)
