"""The shape that every architecture has: pixels, a grid of patches, features, logits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Network(nn.Module):
    def __init__(
        self,
        body: nn.Module,  # normalised (N, 3, H, W) to (N, rows, columns, channels)
        neck: nn.Module,  # that grid to (N, features)
        features: int,
        classes: int,
        dropout: float,
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
    ) -> None:
        super().__init__()
        self.body, self.neck = body, neck
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(features, classes)
        self.pixel_mean = nn.Buffer(255 * torch.tensor(mean, dtype=torch.float32))
        self.pixel_std = nn.Buffer(255 * torch.tensor(std, dtype=torch.float32))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.classify(self.grid(pixels))

    def grid(self, pixels: Tensor) -> Tensor:  # from 8-bit (N, H, W, 3)
        # Whole rows: three values at a time, this would take a third of a small network's run.
        mean, std = (rgb.repeat(pixels.shape[2], 1) for rgb in (self.pixel_mean, self.pixel_std))
        normalised = (pixels.float() - mean) / std
        # The permuted view is channels-last in memory, which convolutions run fastest on.
        grid: Tensor = self.body(normalised.permute(0, 3, 1, 2))
        return grid

    def classify(self, grid: Tensor) -> Tensor:
        return self.logits(self.neck(grid))

    def logits(self, features: Tensor) -> Tensor:
        logits: Tensor = self.head(self.dropout(features))
        return logits

    def gist(self, grid: Tensor) -> Tensor | None:
        """What a photo's familiarity is judged by, if not by its features."""
        return None

    def evidence(self, grid: Tensor, top: Tensor) -> Tensor | None:
        """How much each patch speaks for the `top` class (one-hot), if the network can say."""
        patches = grid.flatten(0, 2)[:, None, None]  # each one a photo of its own
        logits = self.classify(patches).reshape(*grid.shape[:3], -1)
        lead = logits - logits.mean(dim=-1, keepdim=True)
        return (lead * top[:, None, None]).sum(dim=-1).relu()

    def count_parameters(self) -> int:
        """With batch-norm statistics, as Keras and so the papers count."""
        statistics = [b for name, b in self.named_buffers() if ".running_" in name]
        return sum(tensor.numel() for tensor in (*self.parameters(), *statistics))


class Pretrained(Network):
    """A network whose body is a backbone, which may stay frozen."""

    def standardise(self, grids: Tensor) -> None:
        """Backbones differ widely in the scale of their features. This lets one recipe fit all."""
        raise NotImplementedError

    def condense(self, grid: Tensor) -> Tensor:
        """As little of the grid as the neck needs, for keeping on disk."""
        return grid


class ChannelsLast(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1)


class MeanPool(nn.Module):
    def forward(self, grid: Tensor) -> Tensor:
        return grid.mean(dim=(1, 2))
