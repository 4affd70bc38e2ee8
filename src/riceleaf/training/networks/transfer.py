"""A pretrained backbone with a new head."""

import torch
from torch import Tensor, nn

from riceleaf.files import StrPath
from riceleaf.training.networks.backbones import Backbone
from riceleaf.training.networks.base import MeanPool, Network
from riceleaf.training.recipe import Recipe


class Standardise(nn.Module):
    """Backbones differ widely in the scale of their features. This lets one recipe fit all."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(channels))
        self.std = nn.Buffer(torch.ones(channels))

    def fit(self, rows: Tensor) -> None:
        std = rows.std(dim=0)
        self.mean.copy_(rows.mean(dim=0))
        self.std.copy_(std.clamp(min=0.1 * std.mean() + 1e-6))  # a dead channel must not explode

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.std


class AttentionPool(nn.Module):
    """Learns which patches tell the classes apart, and averages those."""

    def __init__(self, scale: Standardise) -> None:
        super().__init__()
        self.scale = scale
        self.query = nn.Parameter(torch.zeros_like(scale.mean))

    def attention(self, grid: Tensor) -> Tensor:  # (N, rows, columns), summing to one
        scores = grid @ (self.query / self.scale.std)
        return scores.flatten(1).softmax(dim=1).view_as(scores)

    def forward(self, grid: Tensor) -> Tensor:
        return (self.attention(grid).flatten(1)[:, None] @ grid.flatten(1, 2))[:, 0]


class Transfer(Network):
    def __init__(self, recipe: Recipe, classes: int, weights: StrPath | None) -> None:
        body = Backbone(recipe.arch, recipe.size, weights).requires_grad_(recipe.fine_tune)
        scale = Standardise(body.channels)
        neck = AttentionPool(scale) if recipe.pooling == "attention" else MeanPool()
        super().__init__(body, neck, body.channels, classes, recipe.dropout, body.mean, body.std)
        self.scale = scale
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def condense(self, grid: Tensor) -> Tensor:
        """As little of the grid as the neck needs, for keeping on disk."""
        return grid.mean(dim=(1, 2), keepdim=True) if isinstance(self.neck, MeanPool) else grid

    def logits(self, features: Tensor) -> Tensor:
        return super().logits(self.scale(features))

    def evidence(self, grid: Tensor, top: Tensor) -> Tensor | None:
        evidence = super().evidence(grid, top)
        if evidence is not None and isinstance(self.neck, AttentionPool):
            return evidence * self.neck.attention(grid)
        return evidence
