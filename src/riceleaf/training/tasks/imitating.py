"""Learning from a teacher that looks at every view, and answers for each patch."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, interpolate

from riceleaf.core.errors import UsageError
from riceleaf.training.device import best_device, fast_precision
from riceleaf.training.examples import Example
from riceleaf.training.loaders import Batch
from riceleaf.training.networks import LESION_BACKBONES
from riceleaf.training.networks.base import Network
from riceleaf.training.networks.lesion import Lesion
from riceleaf.training.recipe import Recipe
from riceleaf.training.tasks.distilling import Distilling
from riceleaf.training.weights import WEIGHTS_FILE, SavedWeights

_TEACHER_SHARE = 0.8  # of each target
_FEATURE_WEIGHT = 24


def check_teacher(run: Path, recipe: Recipe) -> None:
    """Refuse a teacher that cannot look at the student's views, before long work.

    Args:
        run: The teacher's folder.
        recipe: The student's.
    """
    theirs = SavedWeights(run).recipe if (run / WEIGHTS_FILE).is_file() else None
    lesions = theirs and {theirs.arch, recipe.arch} <= set(LESION_BACKBONES)
    if not (theirs and lesions and theirs.size == recipe.size) or recipe.crop_size:
        raise UsageError(
            'teacher_sees = "views" needs a run of `train` as the teacher, lesion networks of one '
            'size, and no crop_size. Otherwise set it to "photos".'
        )


class Imitating(Distilling):
    """Distilling between two lesion networks, down to each patch's features.

    Answers alone can be learned from the training scenes. Features carry over to other scenes.

    Args:
        network: The student. It gains a `projection`, which is of no use after training.
        examples: Its photos.
        teacher: A trained network with the same classes and signs.
    """

    def __init__(self, network: Network, examples: Sequence[Example], teacher: Network) -> None:
        if network.frozen or (teacher.labels, teacher.signs) != (network.labels, network.signs):
            raise UsageError(
                'teacher_sees = "views" needs a fine-tuned student with the teacher\'s classes and '
                'signs. Otherwise set it to "photos".'
            )
        assert isinstance(network, Lesion) and isinstance(teacher, Lesion)
        super().__init__(network, list(examples), has_heatmaps=True)
        self._student, self._teacher = network, teacher.to(best_device())
        teacher.sign_prior.zero_()  # the student marks rare signs down by itself
        widths = network.head.in_features, teacher.head.in_features
        self._projection = network.projection = nn.Linear(*widths, device=best_device())

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with torch.no_grad():
            theirs = batch.grid(self._teacher)
            taught = self._taught(batch, theirs)
        own = batch.grid(self.network)
        losses, logits = self._answer_loss(own, taught)
        return losses + _FEATURE_WEIGHT * self._feature_loss(own, theirs), logits

    def _taught(self, batch: Batch, grid: Tensor) -> Batch:
        """With the teacher's answers mixed into the targets, and its heat maps as the masks."""
        answers, share = self._teacher.outputs(grid), _TEACHER_SHARE * batch.is_crop[:, None]
        assert answers.name_logits is not None
        signs = batch.signs
        if answers.sign_logits is not None:
            signs = signs.lerp(answers.sign_logits.softmax(dim=1), share)
        return batch._replace(
            classes=batch.classes.lerp(answers.name_logits.softmax(dim=1), share),
            signs=signs,
            lesions=self._teacher.heatmap(grid, answers),
        )

    def _feature_loss(self, own: Tensor, theirs: Tensor) -> Tensor:
        """The mean cosine distance, over the patches that both networks kept."""
        wanted, known = self._teacher.patches(theirs), self._teacher.kept(theirs)[..., None]
        if own.shape[1] != theirs.shape[1]:
            wanted, known = (_resized(grid, own.shape[1]) for grid in (wanted, known))
        both = self._student.kept(own) * known[..., 0] > 0.5
        wanted = wanted[both]
        with fast_precision():
            guessed = self._projection(self._student.patches(own[both]))
        # What all patches share is easy, and would hide what sets them apart.
        distances = 1 - cosine_similarity(guessed.float(), wanted - wanted.mean(dim=0))
        sums = own.new_zeros(both.shape).masked_scatter(both, distances).sum(dim=(1, 2))
        return sums / both.sum(dim=(1, 2)).clamp(min=1)


def _resized(grid: Tensor, side: int) -> Tensor:
    return interpolate(grid.permute(0, 3, 1, 2), side, mode="bilinear").permute(0, 2, 3, 1)
