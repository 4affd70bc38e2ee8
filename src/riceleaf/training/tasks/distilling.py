"""Learning from a teacher model beside the labels.

The teacher runs once on each photo. Its heat map is the photo's mask, so it follows every view.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, interpolate

from riceleaf.core.errors import UsageError
from riceleaf.core.progress import track
from riceleaf.core.threads import map_ahead
from riceleaf.evaluation.calibration import tempered
from riceleaf.evaluation.readings import stored_reading
from riceleaf.model import Model
from riceleaf.training import ranks
from riceleaf.training.examples import Example
from riceleaf.training.loaders import Batch
from riceleaf.training.networks.base import Network
from riceleaf.training.networks.lesion import Lesion
from riceleaf.training.tasks.classifying import label_loss, routing_loss

_TEACHER_SHARE = 0.5  # of each target
_HEAT_WEIGHT = 4


@dataclass
class Distilling:
    network: Network
    examples: list[Example]
    has_heatmaps: bool  # whether the masks are the teacher's heat maps

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self._answer_loss(batch.grid(self.network), batch)

    def _answer_loss(self, grid: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        outputs = self.network.outputs(grid)
        losses = label_loss(outputs, batch, smoothing=0)  # the teacher's answers are soft already
        if isinstance(self.network, Lesion) and self.has_heatmaps:
            heat = self.network.heatmap(grid, outputs)
            taught = interpolate(batch.lesions[:, None], heat.shape[1:], mode="bilinear")[:, 0]
            misses = binary_cross_entropy(heat, taught.clamp(0, 1), reduction="none")
            misses = misses * self.network.kept(grid)  # a dropped patch has no answer to mend
            losses = losses + _HEAT_WEIGHT * misses.mean(dim=(1, 2)) * batch.is_crop
        return losses + routing_loss(outputs, batch), outputs.logits


def taught(examples: Sequence[Example], teacher: Model, network: Network) -> list[Example]:
    """The examples, with the teacher's answers mixed into their targets.

    Args:
        examples: Photos of the crop.
        teacher: It must know every class.
        network: The student.
    """
    if unknown := [label for label in network.labels if label not in teacher.info.labels]:
        raise UsageError(f"The teacher {teacher.path} does not know {', '.join(unknown)}.")
    columns = [teacher.info.labels.index(label) for label in network.labels]
    same_signs = bool(network.signs) and network.signs == teacher.info.signs

    def teach(example: Example) -> Example:
        reading = stored_reading(teacher, example.path, example.digest)
        # Uncalibrated, so that the photos that calibrated the teacher leave no trace in weights.
        own = tempered(reading.probabilities, 1 / teacher.info.card.temperature)[columns]
        classes = (1 - _TEACHER_SHARE) * example.classes + _TEACHER_SHARE * own / own.sum()
        signs = example.signs
        if same_signs and reading.signs is not None:
            signs = (1 - _TEACHER_SHARE) * signs + _TEACHER_SHARE * reading.signs
        return replace(
            example,
            classes=classes.astype(np.float32),
            signs=signs,
            lesions=reading.heatmap
            if teacher.has_heatmap and not example.is_sound
            else example.lesions,
        )

    own = ranks.share(examples)
    shares = ranks.gather(list(track(map_ahead(teach, own), "Asking the teacher", len(own))))
    return [example for share in shares for example in share]
