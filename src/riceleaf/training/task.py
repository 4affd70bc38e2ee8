"""What a network is trained to do: match the labels and, if it has a teacher, its answers."""

from torch import Tensor, nn
from torch.nn.functional import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cosine_similarity,
    interpolate,
    layer_norm,
    max_pool2d,
    normalize,
)

from riceleaf.training.device import best_device, fast_precision
from riceleaf.training.loaders import Batch
from riceleaf.training.networks.base import Grid, Network, Outputs
from riceleaf.training.recipe import Recipe
from riceleaf.training.teacher import Answers, Teacher

_NAME_WEIGHT = 0.5  # beside signs, which are the surer labels
_PLACE_WEIGHT = 0.5
_HEAT_WEIGHT = 4
_FEATURE_WEIGHT = 24
_ROUTING_WEIGHT = 0.05
_ROUTING_TEMPERATURE = 1.5


class Task(nn.Module):
    """Gives each photo's loss and its logits. The engine trains all of its parameters."""

    def __init__(self, network: Network, recipe: Recipe, teacher: Teacher | None = None) -> None:
        super().__init__()
        self.network, self._teacher, self._share = network, teacher, recipe.teacher_share
        self._smoothing = 0 if teacher else recipe.label_smoothing  # its answers are soft already
        self.projection: nn.Linear | None = None  # from the network's patches to the teacher's
        if teacher and teacher.channels:
            widths = network.head.in_features, teacher.channels
            self.projection = nn.Linear(*widths, device=best_device())

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        answers = batch.answers or (self._teacher and self._teacher.answer(batch.inputs))
        batch = _taught(batch, answers, self._share) if answers else batch
        grid = batch.grid(self.network)
        outputs = self.network.outputs(grid)
        losses = _label_loss(outputs, batch, self._smoothing)
        if answers and answers.heat is not None:
            heat = self.network.heatmap(grid, outputs)
            losses = losses + _HEAT_WEIGHT * _heat_loss(heat, answers.heat, grid) * batch.is_crop
        elif outputs.lesions is not None:
            losses = losses + _PLACE_WEIGHT * _outside_loss(outputs.lesions, batch.lesions)
        if grid.routing is not None and outputs.lesions is not None:
            losses = losses + _routing_loss(grid.routing, outputs.lesions, batch.lesions)
        if answers and answers.grid and self.projection:
            losses = losses + _FEATURE_WEIGHT * _feature_loss(grid, answers.grid, self.projection)
        return losses, outputs.logits


def _taught(batch: Batch, answers: Answers, teacher_share: float) -> Batch:
    """With the teacher's answers mixed into the targets, and its heat maps as the masks."""
    share = teacher_share * batch.is_crop[:, None]
    return batch._replace(
        classes=batch.classes.lerp(answers.classes, share),
        signs=batch.signs if answers.signs is None else batch.signs.lerp(answers.signs, share),
        lesions=batch.lesions if answers.heat is None else answers.heat,
    )


def _label_loss(outputs: Outputs, batch: Batch, smoothing: float) -> Tensor:
    """Each photo's cross-entropy, summed over the heads that the network has."""
    names = outputs.logits if outputs.name_logits is None else outputs.name_logits
    losses = _cross_entropy(names, batch.classes, smoothing)
    if outputs.sign_logits is not None:
        losses = _NAME_WEIGHT * losses + _cross_entropy(outputs.sign_logits, batch.signs, smoothing)
    if outputs.crop is not None:
        is_crop = batch.is_crop.float()
        losses = losses + binary_cross_entropy_with_logits(outputs.crop, is_crop, reduction="none")
    return losses


def _cross_entropy(logits: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Unlike PyTorch's, its smoothing leaves a target of zeros at zero, to teach nothing."""
    smoothed = targets.lerp(targets.mean(dim=1, keepdim=True), smoothing)
    return -(smoothed * logits.log_softmax(dim=1)).sum(dim=1)


def _outside_loss(lesions: Tensor, masks: Tensor) -> Tensor:
    """Asks that the evidence lie within the mask, but not that all of the mask be evidence."""
    grown = max_pool2d(masks[:, None], 3, stride=1, padding=1)
    inside = interpolate(grown, lesions.shape[1:], mode="bilinear").flatten(1)
    share = (lesions.flatten(1).softmax(dim=1) * inside).sum(dim=1)
    return -(share + 0.05).log() * (inside.amax(dim=1) > 0.2)


def _heat_loss(heat: Tensor, wanted: Tensor, grid: Grid) -> Tensor:
    """Dropped patches have no answer, so they count for nothing."""
    wanted = interpolate(wanted[:, None], heat.shape[1:], mode="bilinear")[:, 0].clamp(0, 1)
    return (binary_cross_entropy(heat, wanted, reduction="none") * grid.kept).mean(dim=(1, 2))


def _routing_loss(routing: Tensor, lesions: Tensor, masks: Tensor) -> Tensor:
    """Teaches a router to pick the patches that turn out to matter, and those within the mask."""
    chances = routing.flatten(1).log_softmax(dim=1)
    evidence = (lesions.detach().flatten(1) / _ROUTING_TEMPERATURE).softmax(dim=1)
    inside = interpolate(masks[:, None], routing.shape[1:], mode="area").flatten(1)
    return _ROUTING_WEIGHT * -((evidence + normalize(inside, p=1)) * chances).sum(dim=1)


def _feature_loss(own: Grid, theirs: Grid, projection: nn.Linear) -> Tensor:
    """The mean cosine distance, over the patches that both networks kept.

    Answers alone can be learned from the training scenes. Features carry over to other scenes.
    """
    wanted, known = layer_norm(theirs.patches, [projection.out_features]), theirs.kept[..., None]
    if (side := own.patches.shape[1]) != wanted.shape[1]:
        wanted, known = (
            interpolate(part.movedim(3, 1), side, mode="bilinear").movedim(1, 3)
            for part in (wanted, known)
        )
    both = own.kept * known[..., 0] > 0.5
    wanted = wanted[both]
    with fast_precision():
        guessed = projection(layer_norm(own.patches[both], [projection.in_features]))
    # What all patches share is easy, and would hide what sets them apart.
    distances = 1 - cosine_similarity(guessed.float(), wanted - wanted.mean(dim=0))
    sums = distances.new_zeros(both.shape).masked_scatter(both, distances).sum(dim=(1, 2))
    return sums / both.sum(dim=(1, 2)).clamp(min=1)
