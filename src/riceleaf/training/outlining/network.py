"""A small U-Net on a pretrained MobileNetV3-small."""

from contextlib import nullcontext
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

_DEPTHS = (96, 48, 24, 16, 16)  # the encoder's channels, from 1/32 of the photo's size to 1/2
_WIDTHS = (48, 48, 32, 16, 8)  # the decoder's
_FROZEN_STAGES = 2  # they only find edges and colours, and would take half of the time


class OutlineNetwork(nn.Module):
    """From 8-bit (N, H, W, 3) pixels to (N, H / 2, W / 2) logits of the leaf."""

    def __init__(self, arch: str, pretrained: bool) -> None:
        super().__init__()
        encoder: Any = timm.create_model(arch, pretrained)
        self.mean, self.std = (
            nn.Buffer(255 * torch.tensor(encoder.pretrained_cfg[key]).view(3, 1, 1))
            for key in ("mean", "std")
        )
        first, second, third, fourth, fifth, _ = encoder.blocks
        stem, coarse = nn.Sequential(encoder.conv_stem, encoder.bn1), nn.Sequential(third, fourth)
        # The last block is left out, as it would make the file half as large again.
        self.stages = nn.ModuleList([stem, first, second, coarse, fifth[:2]])
        self.stages[:_FROZEN_STAGES].requires_grad_(False)
        for block in list(self.stages.modules()):
            if hasattr(block, "conv_dw"):
                block.conv_dw = _Depthwise(block.get_submodule("conv_dw"))
        self.laterals = nn.ModuleList(map(nn.Conv2d, _DEPTHS, _WIDTHS, [1] * 5))
        self.mixers = nn.ModuleList(
            [
                nn.Sequential(_mixer(48, 48), _mixer(48, 48, dilation=2)),
                nn.Sequential(_mixer(48, 48, dilation=2), _mixer(48, 32)),
                _mixer(32, 16),
                _mixer(16, 8),
                nn.Sequential(nn.ReLU(), nn.Conv2d(8, 1, 3, padding=1)),
            ]
        )
        self.to(memory_format=torch.channels_last)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stages[:_FROZEN_STAGES].eval()
        return self

    def forward(self, pixels: Tensor) -> Tensor:
        maps = [(pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        mixed: Tensor | None = None
        for lateral, mixer in zip(self.laterals, self.mixers, strict=True):
            joined = lateral(maps.pop())
            if mixed is not None:
                joined = joined + interpolate(mixed, scale_factor=2, mode="bilinear")
            mixed = mixer(joined)
        assert mixed is not None
        return mixed[:, 0].float()


class _Depthwise(nn.Module):
    """On a CPU, the gradients of these layers would cost more than all the rest.

    So their weights stay as pretrained, and those with a stride do not use bfloat16.
    """

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer.requires_grad_(False)

    def forward(self, maps: Tensor) -> Tensor:
        exact = self.training and self.layer.stride != (1, 1)
        with torch.autocast("cpu", enabled=False) if exact else nullcontext():
            found: Tensor = self.layer(maps.float() if exact else maps)
        return found.to(maps.dtype)


def _mixer(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
