"""The two published networks. Where a paper is silent, they follow Keras's defaults."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.compiler import is_exporting

from riceleaf.training.networks.base import ChannelsLast, MeanPool, Network


class ReluPool(nn.MaxPool2d):
    """The two commute. Pooling first is less work, but a runtime fuses ReLU into a convolution."""

    def forward(self, maps: Tensor) -> Tensor:
        pool = super().forward
        pooled: Tensor = pool(maps.relu()) if is_exporting() else pool(maps).relu()
        return pooled


class CustomCnn(Network):
    """Paper 1: four unpadded blocks, flattened into a dense layer."""

    def __init__(self, classes: int, size: int, dropout: float) -> None:
        blocks: list[nn.Module] = []
        for before, after in pairwise((3, 16, 32, 64, 128)):
            blocks += [nn.Conv2d(before, after, 3), ReluPool(2)]
            size = (size - 2) // 2
        neck = nn.Sequential(
            nn.Flatten(), nn.Dropout(dropout), nn.Linear(size * size * 128, 128), nn.ReLU()
        )
        super().__init__(nn.Sequential(*blocks, ChannelsLast()), neck, 128, classes, dropout)
        self.apply(_initialise_as_keras)

    def grid(self, pixels: Tensor) -> Tensor:
        """A few photos at a time: on a CPU, a batch's maps take as long to allocate as to fill."""
        if is_exporting() or not pixels.is_cpu:
            return super().grid(pixels)
        parts = torch.split(pixels, max(4, 2 * torch.get_num_threads()))
        return torch.cat(list(map(super().grid, parts)))

    def evidence(self, grid: Tensor, top: Tensor) -> None:
        """The dense layer reads all places at once, so no patch has an answer of its own."""


class LightCnn(Network):
    """Paper 2: four padded blocks with batch norm, averaged into a dense layer."""

    def __init__(self, classes: int, size: int, dropout: float) -> None:
        blocks: list[nn.Module] = []
        for before, after in pairwise((3, 32, 64, 128, 256)):
            blocks += [
                nn.Conv2d(before, after, 3, padding=1),
                nn.BatchNorm2d(after),
                ReluPool(2),
            ]
        neck = nn.Sequential(
            MeanPool(), nn.Dropout(dropout), nn.Linear(256, 128), nn.BatchNorm1d(128), nn.ReLU()
        )
        super().__init__(nn.Sequential(*blocks, ChannelsLast()), neck, 128, classes, dropout)
        self.apply(_initialise_as_keras)


def _initialise_as_keras(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.Linear) and module.bias is not None:
        nn.init.xavier_uniform_(module.weight)
        nn.init.zeros_(module.bias)
