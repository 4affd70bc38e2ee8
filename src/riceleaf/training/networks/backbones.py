"""Any pretrained timm network, cut down to the part that gives a grid of patches."""

import difflib
import math
import re
from pathlib import Path
from typing import Any, Self

import huggingface_hub as hub
import timm
import torch
from huggingface_hub.errors import HfHubHTTPError
from timm.models import PretrainedCfg, group_parameters
from torch import Tensor, nn

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.training.recipe import Recipe

_HUB_FILES = ("model.safetensors", "pytorch_model.bin")


class Backbone(nn.Module):
    """A timm network that gives (N, rows, columns, channels).

    `weights` is a folder with pretrained ones, true for the hub's, or false for random ones.
    """

    def __init__(self, arch: str, recipe: Recipe, weights: Path | bool) -> None:
        super().__init__()
        self.model = _load(arch.removeprefix("timm/"), recipe, weights)
        if recipe.blocks:
            self.model.blocks = self.model.blocks[: recipe.blocks]
        self.channels: int = self.model.num_features
        self.mean, self.std = self.model.pretrained_cfg["mean"], self.model.pretrained_cfg["std"]
        try:
            self._drop_unused(recipe.size)
        except (RuntimeError, AssertionError) as error:
            raise UsageError(f"{arch} cannot take {recipe.size} pixels: {error}") from error
        self.requires_grad_(recipe.fine_tune)
        if recipe.fine_tune and recipe.trained_blocks:
            layers = group_parameters(self.model, self.model.group_matcher(), return_values=True)
            for layer in sorted(layers)[: -recipe.trained_blocks]:
                for parameter in layers[layer]:
                    parameter.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Frozen layers keep their batch-norm statistics, and drop nothing."""
        super().train(mode)
        for module in self.modules():
            trained = [parameter.requires_grad for parameter in module.parameters()]
            if trained and not any(trained):
                module.training = False
        return self

    def forward(self, images: Tensor) -> Tensor:
        maps: Tensor = self.model.forward_features(images)
        if maps.ndim == 3:
            patches = maps[:, getattr(self.model, "num_prefix_tokens", 0) :]
            side = math.isqrt(patches.shape[1])
            return patches.reshape(-1, side, side, self.channels)
        return maps.permute(0, 2, 3, 1) if maps.shape[1] == self.channels else maps

    @torch.enable_grad()
    def _drop_unused(self, size: int) -> None:
        """Remove layers such as VGG's dense ones, which would otherwise be counted and saved."""
        self.eval()(torch.zeros(1, 3, size, size)).sum().backward()
        for name, child in self.model.named_children():
            unused = [parameter.grad is None for parameter in child.parameters()]
            if unused and all(unused):
                setattr(self.model, name, nn.Identity())
        self.zero_grad()


def check_backbone(arch: str, weights: Path | bool) -> None:
    """Refuse missing weights now. The hub's client would first retry for a minute."""
    repository = _find(arch, weights).hf_hub_id
    if isinstance(weights, Path):
        _weights_file(arch.removeprefix("timm/"), weights)
    elif weights and repository:
        if any(hub.try_to_load_from_cache(repository, name) for name in _HUB_FILES):
            return
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(repository, _HUB_FILES[0]), timeout=8)
        except HfHubHTTPError:
            pass  # it answers, and may hold the weights under another name
        except Exception as error:  # its HTTP client differs from release to release
            raise _unavailable(arch, True, error) from error


def _find(arch: str, weights: Path | bool) -> PretrainedCfg:
    arch = arch.removeprefix("timm/")
    try:
        config = timm.get_pretrained_cfg(arch, allow_unregistered=False)
    except RuntimeError:
        config = None
    if config is None or (weights is True and not config.has_weights):
        raise UsageError(
            f"There is no architecture {arch!r}. Name lesion, lesion-lite, lesion-large, "
            "custom-cnn, light-cnn or a pretrained timm model, such as "
            f"{', '.join(_alike(arch)) or 'resnet18.a1_in1k'}."
        )
    return config


def _alike(arch: str) -> list[str]:
    """timm's names for an architecture as a paper spells it, such as Inception-v3."""
    models = timm.list_models(pretrained=True, include_tags=False)
    wanted, *keys = (re.sub(r"[\W_]", "", name.lower()) for name in (arch.split(".")[0], *models))
    names = dict(zip(keys, models, strict=True))
    found = sorted((key for key in names if wanted in key), key=lambda key: key.index(wanted))
    return [names[key] for key in found[:5] or difflib.get_close_matches(wanted, names)]


def _load(arch: str, recipe: Recipe, weights: Path | bool) -> Any:
    config = _find(arch, weights)
    options: dict[str, Any] = {"img_size": recipe.size} if config.fixed_input_size else {}
    if isinstance(weights, Path):
        options["pretrained_cfg_overlay"] = {"file": str(_weights_file(arch, weights))}
    try:
        return timm.create_model(arch, pretrained=bool(weights), num_classes=0, **options)
    except Exception as error:  # the hub, its HTTP client and safetensors share no narrower base
        raise _unavailable(arch, weights, error) from error


def _unavailable(arch: str, weights: Path | bool, error: Exception) -> RiceleafError:
    source = weights if isinstance(weights, Path) else "the Hugging Face hub"
    return RiceleafError(
        f"The weights of {arch} could not be loaded from {source} "
        f"({str(error)[:200]}). Without a network, copy model.safetensors from "
        f"huggingface.co/{_find(arch, weights).hf_hub_id} into a folder and pass --weights."
    )


def _weights_file(arch: str, folder: Path) -> Path:
    names = (f"{arch}.safetensors", f"{arch}/model.safetensors", "model.safetensors")
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise UsageError(f"The weights folder {folder} holds none of {', '.join(names)}.")
