"""The bodies of the lesion network: each gives its patches at more than one depth."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, layer_norm

from riceleaf.training.networks.backbones import Backbone
from riceleaf.training.networks.base import Grid

_FIRST_BLOCKS = 2  # these see every patch
_SPREAD = 4  # one patch in each square of this side always goes on, so that the scene is known
_PYRAMID_CHANNELS = 160


class TwoDepths(nn.Module):
    """Joins a transformer's middle block to its last, which drops colour and texture.

    Most of a photo is paper, soil or sound leaf. So a router can pick the patches that may show
    damage, and spare the later blocks the rest: the `dropped` share.
    """

    def __init__(self, backbone: Backbone, dropped: float) -> None:
        super().__init__()
        self.backbone, self.mean, self.std = backbone, backbone.mean, backbone.std
        self.channels, self._kept = 2 * backbone.channels, 1 - dropped
        self.router = nn.Linear(backbone.channels, 1, bias=False) if dropped else None

    def forward(self, images: Tensor) -> Grid:
        model = self.backbone.model
        middle = max(len(model.blocks) // 2, 1)
        first = min(_FIRST_BLOCKS, middle)
        [(maps, prefix)] = model.forward_intermediates(
            images, [first - 1], return_prefix_tokens=True, stop_early=True, intermediates_only=True
        )
        patches, shape = maps.flatten(2).mT, (-1, *maps.shape[2:])
        if self.router:
            routing = self.router(layer_norm(patches.detach(), patches.shape[2:])).float()
            choice = self._choose(routing.detach().reshape(shape))
            patches = patches.gather(1, choice.expand(-1, -1, patches.shape[2]))
        halfway = model.blocks[first:middle](torch.cat([prefix, patches], dim=1))
        depths = [model.norm(tokens) for tokens in (halfway, model.blocks[middle:](halfway))]
        joined = torch.cat(depths, dim=2)[:, prefix.shape[1] :]
        if not self.router:
            return Grid(joined.reshape(*shape, self.channels))
        places = choice == torch.arange(routing.shape[1], device=choice.device)
        places = places.mT.to(joined.dtype)  # (N, patches, kept)
        patches, chosen = places @ joined, places.sum(dim=2).float()
        return Grid(
            patches.reshape(*shape, self.channels), routing.reshape(shape), chosen.reshape(shape)
        )

    def _choose(self, routing: Tensor) -> Tensor:
        """From (N, rows, columns) logits to the numbers of the patches, as (N, kept, 1)."""
        line = torch.arange(routing.shape[1], device=routing.device) % _SPREAD == 1
        if self.training:  # or a kind of patch that is passed over would never be learned
            routing = routing + torch.randn_like(routing)
        ranks = routing.masked_fill(line[:, None] & line, 1e4).flatten(1)
        return ranks.topk(math.ceil(self._kept * ranks.shape[1])).indices[..., None]


class Pyramid(nn.Module):
    """Joins a CNN's last three depths: the deep one knows things, the shallow ones keep spots."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        self.backbone, self.mean, self.std = backbone, backbone.mean, backbone.std
        self.channels = _PYRAMID_CHANNELS
        depths = [level["num_chs"] for level in backbone.model.feature_info[-3:]]
        self.laterals = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(depth, self.channels, 2 * stride - 1, stride, stride - 1, bias=False),
                nn.BatchNorm2d(self.channels),
            )
            for depth, stride in zip(depths, (2, 1, 1), strict=True)
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Grid:
        maps = self.backbone.model.forward_intermediates(images, 3, intermediates_only=True)
        fine, middle, coarse = (layer(x) for layer, x in zip(self.laterals, maps, strict=True))
        joined = fine + middle + interpolate(coarse, middle.shape[2:])
        return Grid(joined.relu().permute(0, 2, 3, 1))
