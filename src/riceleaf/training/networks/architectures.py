"""Architectures by name."""

from collections.abc import Sequence
from pathlib import Path

from timm.models import is_model_in_modules
from torch import nn

from riceleaf.core.errors import UsageError
from riceleaf.training.networks.backbones import Backbone, check_backbone
from riceleaf.training.networks.base import Network
from riceleaf.training.networks.lesion import Lesion
from riceleaf.training.networks.lesion_bodies import Pyramid, TwoDepths
from riceleaf.training.networks.own import wrap
from riceleaf.training.networks.papers import CustomCnn, LightCnn
from riceleaf.training.networks.transfer import MeanTransfer, SalientTransfer
from riceleaf.training.recipe import Recipe

OWN = "own-module"
PAPER_NETWORKS: dict[str, type[CustomCnn | LightCnn]] = {
    "custom-cnn": CustomCnn,
    "light-cnn": LightCnn,
}
LESION_BACKBONES = {
    "lesion": "vit_small_patch14_dinov2.lvd142m",
    "lesion-large": "vit_large_patch14_dinov2.lvd142m",
    "lesion-lite": "mobilenetv3_small_100.lamb_in1k",
}


def build_network(
    recipe: Recipe,
    labels: Sequence[str],
    weights: Path | bool = True,
    signs: Sequence[str] = (),
    others: bool = False,
    module: nn.Module | None = None,
) -> Network:
    """A new network. With `others`, it has an output that tells the crop from other things."""
    network: Network
    if module:
        network = wrap(module, len(labels), recipe)
    elif recipe.arch in PAPER_NETWORKS:
        network = PAPER_NETWORKS[recipe.arch](len(labels), recipe.size, recipe.dropout)
    elif recipe.arch in LESION_BACKBONES:
        backbone = Backbone(LESION_BACKBONES[recipe.arch], recipe, weights)
        transformer = is_transformer(recipe)
        body = TwoDepths(backbone, recipe.dropped_patches) if transformer else Pyramid(backbone)
        network = Lesion(body, labels, signs)
    else:
        design = SalientTransfer if recipe.pooling == "salient" else MeanTransfer
        network = design(Backbone(recipe.arch, recipe, weights), len(labels), recipe.dropout)
    network.labels, network.signs = list(labels), list(signs)
    if others:
        network.crop_head = nn.Linear(network.head.in_features, 1)
    return network


def is_transformer(recipe: Recipe) -> bool:
    """Whether the recipe's backbone is a plain vision transformer."""
    name = LESION_BACKBONES.get(recipe.arch, recipe.arch).removeprefix("timm/")
    return is_model_in_modules(name, ["vision_transformer", "vision_transformer_hybrid", "deit"])


def check_arch(recipe: Recipe, weights: Path | bool, signs: bool = False) -> None:
    """Refuse a misspelt name, missing weights or a setting that cannot apply, before long work."""
    if signs and recipe.arch not in LESION_BACKBONES:
        raise UsageError(f"--signs needs one of the architectures {', '.join(LESION_BACKBONES)}.")
    if recipe.dropped_patches and (recipe.arch != "lesion" or not recipe.fine_tune):
        raise UsageError(
            "`dropped_patches` needs the architecture lesion, fine-tuned. Set it to 0."
        )
    if recipe.arch not in (*PAPER_NETWORKS, OWN):
        check_backbone(backbone := LESION_BACKBONES.get(recipe.arch, recipe.arch), weights)
        if recipe.blocks and not is_transformer(recipe):
            raise UsageError(f"`blocks` shortens a vision transformer, and {backbone} is none.")
