"""The stages that every architecture has: pixels, a grid of patches, features, logits."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


class Grid(NamedTuple):
    """What a body makes of some photos. Only a body with a router gives the last two."""

    patches: Tensor  # (N, rows, columns, channels)
    routing: Tensor | None = None  # (N, rows, columns) early logit that a patch shows damage
    chosen: Tensor | None = None  # (N, rows, columns) 1 where the router let a patch go on

    @property
    def kept(self) -> Tensor:
        """1 for a patch that went through every block, and 0 for one that was dropped."""
        return torch.ones_like(self.patches[..., 0]) if self.chosen is None else self.chosen


class Outputs(NamedTuple):
    logits: Tensor  # (N, classes)
    features: Tensor  # (N, features)
    crop: Tensor | None  # (N,) logit that the photo shows the crop, if it learned other things
    # The rest come from networks that score each patch.
    name_logits: Tensor | None = None  # (N, classes), before the signs are taken into account
    sign_logits: Tensor | None = None  # (N, signs)
    lesions: Tensor | None = None  # (N, rows, columns) logit that a patch shows damage


class Network(nn.Module):
    """A classifier of 8-bit RGB photos.

    The body turns normalised (N, 3, H, W) images into (N, rows, columns, channels) patches. The
    neck turns those into (N, features), and the head turns those into logits. `mean` and `std`
    are those of each colour channel, on a scale of 0 to 1.
    """

    scores_patches = False  # whether its outputs include `lesions`

    def __init__(
        self,
        body: nn.Module,
        neck: nn.Module,
        head: nn.Linear,
        dropout: float,
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
    ) -> None:
        super().__init__()
        self.body, self.neck, self.dropout, self.head = body, neck, nn.Dropout(dropout), head
        self.crop_head: nn.Linear | None = None
        self.labels: list[str] = []
        self.signs: list[str] = []
        self.pixel_mean = nn.Buffer(255 * torch.tensor(mean, dtype=torch.float32))
        self.pixel_std = nn.Buffer(255 * torch.tensor(std, dtype=torch.float32))

    @property
    def frozen(self) -> bool:
        """Whether the body never changes, so that its grids can be computed once."""
        return not any(parameter.requires_grad for parameter in self.body.parameters())

    @property
    def pretrained(self) -> Any:
        """The timm model in the body, if there is one."""
        return None

    def forward(self, pixels: Tensor) -> Tensor:
        """Uncalibrated logits, in the order of `labels`, for 8-bit (N, H, W, 3) pixels."""
        return self.outputs(self.grid(pixels)).logits

    def grid(self, pixels: Tensor) -> Grid:
        return Grid(self.body(self.normalise(pixels)))

    def normalise(self, pixels: Tensor) -> Tensor:
        # Normalising whole rows at once is several times faster than three values at a time.
        mean, std = (rgb.repeat(pixels.shape[2], 1) for rgb in (self.pixel_mean, self.pixel_std))
        # The permuted view is channels-last in memory, which convolutions run fastest on.
        return ((pixels.float() - mean) / std).permute(0, 3, 1, 2)

    def outputs(self, grid: Grid) -> Outputs:
        features = self.neck(grid.patches)
        scaled = self.scale(features)
        crop = self.crop_head(scaled)[:, 0] if self.crop_head else None
        return Outputs(self.head(self.dropout(scaled)), features, crop)

    def scale(self, features: Tensor) -> Tensor:
        """The features as the heads read them."""
        return features

    def standardise(self, grids: Iterable[Grid]) -> None:
        """Before its first training, a network may measure its features on some photos."""

    def mark_down_rare_signs(self, counts: Tensor) -> None:
        """A network that learns signs is told how many training photos show each."""

    def condense(self, patches: Tensor) -> Tensor:
        """As little of the patches as the neck needs, for keeping on disk."""
        return patches

    def heatmap(self, grid: Grid, outputs: Outputs) -> Tensor:
        """From 0 to 1: how much each patch, as a photo of its own, speaks for the top class."""
        alone = Grid(grid.patches.flatten(0, 2)[:, None, None])
        logits = self.outputs(alone).logits.reshape(*grid.patches.shape[:3], -1)
        return to_unit_peak((logits * top_lead(outputs)[:, None, None]).sum(dim=3))

    def count_parameters(self) -> int:
        """With batch-norm statistics, as Keras and so the papers count."""
        statistics = [b for name, b in self.named_buffers() if ".running_" in name]
        return sum(tensor.numel() for tensor in (*self.parameters(), *statistics))


def top_lead(outputs: Outputs) -> Tensor:
    """Weights on the logits that give the top class's lead over their mean."""
    top = (outputs.logits >= outputs.logits.amax(dim=1, keepdim=True)).float()
    return top - top.mean(dim=1, keepdim=True)


def to_unit_peak(evidence: Tensor) -> Tensor:
    return evidence.relu() / evidence.amax(dim=(1, 2), keepdim=True).clamp(min=1e-12)


class ChannelsLast(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1)


class MeanPool(nn.Module):
    def forward(self, patches: Tensor) -> Tensor:
        return patches.mean(dim=(1, 2))
