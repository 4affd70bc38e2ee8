"""What the teacher makes of each patch of a photo, and random views of both together.

The teacher runs once on each photo. A view crops, flips and pastes its answers with the pixels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d, interpolate, normalize

from distilling.student import GIST, STRIDE, TAUGHT
from riceleaf.dataset.samples import Sample
from riceleaf.training.augment import augment
from riceleaf.training.feeds import PixelFeed, plain, run_plain
from riceleaf.training.loop import Trainer
from riceleaf.training.packaging import outputs
from riceleaf.training.recipe import Recipe

_LEAST_CROP = 0.7  # of a side
_MOVED = 0.6  # share of the views whose lesion is set in another photo
_PIECE_PATCHES = (3, 8)


class Lesson(NamedTuple):
    pixels: Tensor  # 8-bit (N, H, W, 3)
    scores: Tensor  # (N, rows, columns); their softmax is the attention
    features: Tensor  # (N, rows, columns, TAUGHT)
    gist: Tensor  # (N, GIST)


class Lessons:
    @torch.no_grad()
    def __init__(self, teacher: Trainer, samples: Sequence[Sample], recipe: Recipe) -> None:
        network, feed, self._recipe = teacher.network, teacher.feed, recipe
        feed.prepare(plain(samples))
        self._photos = PixelFeed(network, feed.recipe, feed.cache)
        self._rows = {sample.digest: n for n, sample in enumerate(samples)}

        pooled = run_plain(feed, teacher.train, network.neck)
        centre, axes = pooled.mean(dim=0), _axes(pooled, network.head.weight)
        self.head = {"weight": network.head.weight @ axes, "bias": network.head(centre)}
        neck = network.neck
        weight = (neck.whitening @ axes) / neck.std[:, None]
        bias = -neck.mean @ weight - centre @ axes

        def answer(grid: Tensor) -> Tensor:
            scores = neck.attention(neck.scores(grid)).log().reshape(*grid.shape[:3], 1)
            return torch.cat([scores.clamp(min=-30), grid @ weight + bias], dim=3).half()

        self._answers = run_plain(feed, samples, answer)
        whole = normalize(torch.from_numpy(outputs(teacher, samples).gists))
        self._gists = normalize(whole @ torch.linalg.svd(whole, False).Vh[:GIST].T)

    def batch(self, samples: Sequence[Sample], random: np.random.Generator) -> Lesson:
        [photos] = self._photos.batches([plain(samples)])
        rows = [self._rows[sample.digest] for sample in samples]
        views = [self._view(*one, random) for one in zip(photos, self._answers[rows], strict=True)]
        pixels, maps = map(torch.stack, zip(*views, strict=True))
        own = Lesson(pixels, maps[..., 0], maps[..., 1:], self._gists[rows])
        return _transplanted(own, np.flatnonzero(random.random(len(rows)) < _MOVED), random)

    def _view(
        self, pixels: Tensor, maps: Tensor, random: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        size, patch = self._recipe.size, len(pixels) // len(maps)
        down, across = _crop(len(maps), random)
        pixels = pixels.cpu()[_scaled(down, patch), _scaled(across, patch)].permute(2, 0, 1)
        pixels = interpolate(pixels[None], size, mode="bilinear", antialias=True)[0]
        pixels = torch.tensor(
            augment(pixels.permute(1, 2, 0).numpy(), self._recipe.augment, random)
        )
        maps = _coarsened(maps[down, across].float(), size // STRIDE)
        flips = [axis for axis in (0, 1) if random.random() < 0.5]
        order = (*random.permutation(2).tolist(), 2)
        return pixels.flip(flips).permute(order), maps.flip(flips).permute(order)


def _transplanted(own: Lesson, chosen: Sequence[int], random: np.random.Generator) -> Lesson:
    """Each chosen view becomes its neighbour, with one of its own lesions pasted in.

    Without this, the student tells the class by the scene, which its teacher ignores.
    """
    mixed, side = Lesson(*(part.clone() for part in own)), own.scores.shape[1]
    for n in chosen:
        lesion = divmod(int(torch.multinomial(own.scores[n].flatten().softmax(dim=0), 1)), side)
        lengths = random.integers(*_PIECE_PATCHES, 2)
        starts = lesion - lengths // 2
        piece = tuple(map(slice, starts.clip(min=0), starts + lengths))
        for part, source in zip(mixed, own, strict=True):
            part[n] = source[n - 1]
        for part, source, scale in zip(mixed, own, (STRIDE, 1, 1), strict=False):
            place = (n, *(_scaled(span, scale) for span in piece))
            part[place] = source[place]
        mixed.gist[n].lerp_(own.gist[n], own.scores[n][piece].numel() / side**2)
    return mixed


def _axes(features: Tensor, head: Tensor) -> Tensor:
    """Those that the head reads, so that it carries over exactly, then the largest of the rest."""
    read = torch.linalg.qr(head.T).Q
    rest = features - features.mean(dim=0)
    largest = torch.linalg.svd(rest - rest @ read @ read.T, full_matrices=False).Vh
    return torch.cat([read, largest[: TAUGHT - len(head)].T], dim=1)


def _coarsened(maps: Tensor, side: int) -> Tensor:
    """Fewer patches that pool to the same features."""
    attention = maps[..., :1].exp()
    weighted = torch.cat([attention, attention * maps[..., 1:]], dim=2)
    means = adaptive_avg_pool2d(weighted.permute(2, 0, 1), side).permute(1, 2, 0)
    return torch.cat([means[..., :1].log(), means[..., 1:] / means[..., :1]], dim=2)


def _crop(side: int, random: np.random.Generator) -> list[slice]:
    lengths = np.round(side * random.uniform(_LEAST_CROP, 1, 2)).astype(int)
    starts = random.integers(side - lengths + 1)
    return [slice(at, at + length) for at, length in zip(starts, lengths, strict=True)]


def _scaled(span: slice, factor: int) -> slice:
    return slice(span.start * factor, span.stop * factor)
