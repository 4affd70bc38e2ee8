"""A pretrained backbone with a new head."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from riceleaf.training.networks.backbones import Backbone
from riceleaf.training.networks.base import Grid, MeanPool, Network, Outputs, to_unit_peak, top_lead


class SalientPool(nn.Module):
    """Keeps what stands out, since a mean would drown a small lesion in its background.

    Three parts: a mean under learned attention, and each channel's highest and lowest value.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(channels))
        self.std = nn.Buffer(torch.ones(channels))

    def forward(self, grid: Tensor) -> Tensor:
        patches = grid.flatten(1, 2)  # (N, patches, channels)
        attended = (self._attention(patches).mT @ patches)[:, 0]
        return torch.cat([attended, patches.amax(dim=1), patches.amin(dim=1)], dim=1)

    def credit(self, grid: Tensor, weights: Tensor, centre: Tensor) -> Tensor:
        """Each patch's share of `weights · (features - centre)`."""
        patches = grid.flatten(1, 2)
        highest, lowest = patches.amax(1, keepdim=True), patches.amin(1, keepdim=True)
        shares = (self._attention(patches), patches >= highest, patches <= lowest)
        parts = zip(shares, weights[:, None].chunk(3, dim=2), centre.chunk(3), strict=True)
        credits = [(share * weight * (patches - mean)).sum(dim=2) for share, weight, mean in parts]
        return torch.stack(credits).sum(dim=0).reshape(grid.shape[:3])

    def _attention(self, patches: Tensor) -> Tensor:  # (N, patches, 1)
        return (patches @ (self.query / self.std)[:, None]).softmax(dim=1)


class Transfer(Network):
    """Its head reads standardised features, so that one recipe fits backbones of any scale."""

    body: Backbone

    def __init__(self, body: Backbone, neck: nn.Module, head: nn.Linear, dropout: float) -> None:
        super().__init__(body, neck, head, dropout, body.mean, body.std)
        self.feature_mean = nn.Buffer(torch.zeros(head.in_features))
        self.feature_std = nn.Buffer(torch.ones(head.in_features))
        nn.init.zeros_(head.weight)

    @property
    def pretrained(self) -> Any:
        return self.body.model

    @torch.no_grad()
    def standardise(self, grids: Iterable[Grid]) -> None:
        patches = torch.cat([grid.patches for grid in grids])
        std = patches.flatten(0, 2).std(dim=0)
        std = std.clamp(min=0.1 * std.mean() + 1e-6)  # a dead channel must not explode
        self.feature_mean.copy_(self.neck(patches).mean(dim=0))
        self.feature_std.copy_(std.repeat(len(self.feature_std) // len(std)))

    def scale(self, features: Tensor) -> Tensor:
        return (features - self.feature_mean) / self.feature_std


class MeanTransfer(Transfer):
    def __init__(self, body: Backbone, classes: int, dropout: float) -> None:
        super().__init__(body, MeanPool(), nn.Linear(body.channels, classes), dropout)

    def condense(self, patches: Tensor) -> Tensor:
        return patches.mean(dim=(1, 2), keepdim=True)


class SalientTransfer(Transfer):
    neck: SalientPool

    def __init__(self, body: Backbone, classes: int, dropout: float) -> None:
        head = nn.Linear(3 * body.channels, classes)
        super().__init__(body, SalientPool(body.channels), head, dropout)

    def standardise(self, grids: Iterable[Grid]) -> None:
        super().standardise(grids)
        self.neck.std.copy_(self.feature_std[: self.body.channels])

    def heatmap(self, grid: Grid, outputs: Outputs) -> Tensor:
        lead = top_lead(outputs) @ self.head.weight / self.feature_std
        return to_unit_peak(self.neck.credit(grid.patches, lead, self.feature_mean))
