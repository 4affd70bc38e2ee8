"""A user's own `nn.Module` as the body of a network."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from riceleaf.core.errors import UsageError
from riceleaf.training.networks.base import MeanPool, Network
from riceleaf.training.recipe import Recipe


class _AsGrid(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, images: Tensor) -> Tensor:
        maps: Tensor = self.module(images)
        return maps[:, None, None] if maps.ndim == 2 else maps.permute(0, 2, 3, 1)


def wrap(module: nn.Module, classes: int, recipe: Recipe) -> Network:
    """A copy of the module, whose output is averaged into a dense layer."""
    body = _AsGrid(deepcopy(module).cpu()).eval()
    try:
        channels = body(torch.zeros(2, 3, recipe.size, recipe.size)).shape[3]
    except (RuntimeError, AttributeError, TypeError) as error:
        raise UsageError(
            f"The module must take (N, 3, {recipe.size}, {recipe.size}) images and give a tensor "
            f"of (N, channels, rows, columns) or (N, features): {error}"
        ) from error
    return Network(body, MeanPool(), nn.Linear(channels, classes), recipe.dropout)
