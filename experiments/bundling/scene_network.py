"""A small network that tells what a photo is of. It goes into both bundled models."""

import numpy as np
import timm
import torch
from bundling.scene_views import KINDS, SceneViews
from torch import Tensor, nn

from riceleaf.core.progress import track

BACKBONE = "mobilenetv3_small_100.lamb_in1k"
SIDE = 176  # of the training views, which are closer than photos are, and so need fewer pixels
STEPS, BATCH = 2400, 32
FROZEN_STAGES = 2


class SceneNetwork(nn.Module):
    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        model = timm.create_model(BACKBONE, pretrained=pretrained)
        self.first = nn.Sequential(model.conv_stem, model.bn1, *model.blocks[:FROZEN_STAGES])
        self.rest = model.blocks[FROZEN_STAGES:]
        self.head = nn.Linear(model.num_features, len(KINDS))
        self.to(memory_format=torch.channels_last)

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        """The features, from which `head` gives logits in the order of `KINDS`."""
        images = (pixels.float().permute(0, 3, 1, 2) - 115) / 58
        return {"features": self.rest(self.first(images)).mean(dim=(2, 3))}


def train_scenes(views: SceneViews) -> SceneNetwork:
    """Low rates, and ImageNet's own batch statistics, keep what the backbone knows of things."""
    torch.manual_seed(0)
    network, random = SceneNetwork(pretrained=True).eval(), np.random.default_rng(0)
    network.first.requires_grad_(False)
    rates = {network.rest: 3e-4, network.head: 3e-3}
    optimiser = torch.optim.AdamW([{"params": part.parameters()} for part in rates], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, list(rates.values()), STEPS, pct_start=0.1
    )
    for _ in track(range(STEPS), "Learning scenes", STEPS):
        pixels, kinds = zip(*(views.draw(SIDE, random) for _ in range(BATCH)), strict=True)
        features = network(torch.from_numpy(np.stack(pixels)))["features"]
        logits = network.head(nn.functional.dropout(features, 0.2))
        nn.functional.cross_entropy(logits, torch.tensor(kinds), label_smoothing=0.02).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return network
