"""Architectures by name."""

from riceleaf.files import StrPath
from riceleaf.training.networks.backbones import find_backbone
from riceleaf.training.networks.base import Network
from riceleaf.training.networks.papers import CustomCnn, LightCnn
from riceleaf.training.networks.transfer import Transfer
from riceleaf.training.recipe import Recipe

PAPER_NETWORKS: dict[str, type[CustomCnn | LightCnn]] = {
    "custom-cnn": CustomCnn,
    "light-cnn": LightCnn,
}


def build_network(recipe: Recipe, classes: int, weights: StrPath | None = None) -> Network:
    if recipe.arch in PAPER_NETWORKS:
        return PAPER_NETWORKS[recipe.arch](classes, recipe.size, recipe.dropout)
    return Transfer(recipe, classes, weights)


def check_arch(arch: str, weights: StrPath | None) -> None:
    """Refuse a misspelt name before any long work."""
    if arch not in PAPER_NETWORKS:
        find_backbone(arch, weights)
