"""Any pretrained timm network, cut down to the part that gives a grid of patches."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import timm
import torch
from timm.models import PretrainedCfg
from torch import Tensor, nn

from riceleaf.errors import RiceleafError, UsageError
from riceleaf.files import StrPath


class Backbone(nn.Module):
    def __init__(
        self, arch: str, size: int, weights: StrPath | None, blocks: Sequence[int] = ()
    ) -> None:
        """`blocks` names those of a transformer whose outputs are joined. Default: the last."""
        super().__init__()
        self.model, self.blocks = _load(arch.removeprefix("timm/"), size, weights), list(blocks)
        self.channels: int = self.model.num_features * max(len(blocks), 1)
        self.mean, self.std = self.model.pretrained_cfg["mean"], self.model.pretrained_cfg["std"]
        try:
            self._drop_unused(size)
        except (RuntimeError, AssertionError) as error:
            raise UsageError(f"{arch} cannot take photos of {size} pixels: {error}") from error

    def forward(self, images: Tensor) -> Tensor:  # to (N, rows, columns, channels)
        if self.blocks:
            outputs = self.model.forward_intermediates(
                images, self.blocks, norm=True, intermediates_only=True
            )
            return torch.cat([output.permute(0, 2, 3, 1) for output in outputs], dim=3)
        maps: Tensor = self.model.forward_features(images)
        if maps.ndim == 3:
            patches = maps[:, getattr(self.model, "num_prefix_tokens", 0) :]
            side = math.isqrt(patches.shape[1])
            return patches.reshape(-1, side, side, self.channels)
        return maps.permute(0, 2, 3, 1) if maps.shape[1] == self.channels else maps

    def _drop_unused(self, size: int) -> None:
        """Such as VGG's dense layers, which would otherwise be counted and saved."""
        self.eval()(torch.zeros(1, 3, size, size)).sum().backward()
        for name, child in self.model.named_children():
            unused = [parameter.grad is None for parameter in child.parameters()]
            if unused and all(unused):
                setattr(self.model, name, nn.Identity())
        self.zero_grad()


def find_backbone(arch: str, weights: StrPath | None) -> PretrainedCfg:
    arch = arch.removeprefix("timm/")
    try:
        config = timm.get_pretrained_cfg(arch, allow_unregistered=False)
    except RuntimeError:
        config = None
    if config is None or not (weights or config.has_weights):
        alike = timm.list_pretrained(f"*{arch.split('.')[0]}*")[:5]
        raise UsageError(
            f"There is no architecture {arch!r}. Name lesion, custom-cnn, light-cnn or a "
            f"pretrained timm model, such as {', '.join(alike) or 'resnet18.a1_in1k'}."
        )
    return config


def _load(arch: str, size: int, weights: StrPath | None) -> Any:
    config = find_backbone(arch, weights)
    options: dict[str, Any] = {"img_size": size} if config.fixed_input_size else {}
    if weights:
        options["pretrained_cfg_overlay"] = {"file": str(_weights_file(arch, Path(weights)))}
    try:
        return timm.create_model(arch, pretrained=True, num_classes=0, **options)
    except Exception as error:  # the hub, its HTTP client and safetensors share no narrower base
        where = weights or "the Hugging Face hub"
        raise RiceleafError(
            f"The weights of {arch} could not be loaded from {where} ({str(error)[:200]}). Without "
            f"a network, copy model.safetensors from huggingface.co/{config.hf_hub_id} into a "
            "folder and pass --weights."
        ) from error


def _weights_file(arch: str, folder: Path) -> Path:
    names = (f"{arch}.safetensors", f"{arch}/model.safetensors", "model.safetensors")
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise UsageError(f"The weights folder {folder} holds none of {', '.join(names)}.")
