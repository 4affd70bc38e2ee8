"""The lesion network's design on a small convolutional backbone."""

from typing import Self

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from riceleaf.training.networks.base import Network

STRIDE = 16  # pixels a patch
CHANNELS = 160
TAUGHT = 64  # of the teacher's features, as principal components
GIST = 128


class Pyramid(nn.Module):
    """Joins three depths: the deep one knows what a thing is, the shallow ones keep small spots."""

    def __init__(self, arch: str) -> None:
        super().__init__()
        self.trunk = timm.create_model(
            arch, pretrained=True, features_only=True, out_indices=(2, 3, 4)
        )
        fine, middle, coarse = self.trunk.feature_info.channels()
        self.fine = nn.Conv2d(fine, CHANNELS, 2, stride=2, bias=False)
        self.middle = nn.Conv2d(middle, CHANNELS, 1, bias=False)
        self.coarse = nn.Conv2d(coarse, CHANNELS, 1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(CHANNELS) for _ in range(3))
        # Training these first, largest layers would double the time of a step.
        self._frozen = [self.trunk.conv_stem, self.trunk.bn1, *self.trunk.blocks[:2]]
        for layer in self._frozen:
            layer.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def forward(self, images: Tensor) -> Tensor:
        layers = zip((self.fine, self.middle, self.coarse), self.norms, strict=True)
        fine, middle, coarse = (
            norm(layer(maps))
            for (layer, norm), maps in zip(layers, self.trunk(images), strict=True)
        )
        return (fine + middle + interpolate(coarse, scale_factor=2)).relu().permute(0, 2, 3, 1)


class AttentionPool(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder, self.describer = nn.Linear(CHANNELS, 1), nn.Linear(CHANNELS, TAUGHT)

    def forward(self, grid: Tensor) -> Tensor:
        return self.describer((self.attention(grid)[:, None] @ grid.flatten(1, 2))[:, 0])

    def scores(self, grid: Tensor) -> Tensor:  # (N, patches)
        return 3 * self.finder(grid).flatten(1)  # the teacher's span tens

    def attention(self, grid: Tensor) -> Tensor:
        return self.scores(grid).softmax(dim=1)


class Student(Network):
    neck: AttentionPool

    def __init__(self, arch: str, classes: int) -> None:
        body = Pyramid(arch)
        config = body.trunk.pretrained_cfg
        super().__init__(body, AttentionPool(), TAUGHT, classes, 0, config["mean"], config["std"])
        self.summariser = nn.Linear(CHANNELS, GIST)
        self.head.requires_grad_(False)  # it is the teacher's own
        self.to(memory_format=torch.channels_last)

    def gist(self, grid: Tensor) -> Tensor:
        return self.summariser(grid.mean(dim=(1, 2)))

    def evidence(self, grid: Tensor, top: Tensor) -> Tensor:
        return self.neck.attention(grid).reshape(grid.shape[:3])
