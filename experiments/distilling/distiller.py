"""Training the student on the teacher's answers. Labels only decide how often a photo is shown."""

import math
from collections import Counter
from collections.abc import Collection, Generator, Sequence
from pathlib import Path

import numpy as np
from left_out.fitting import fit_without
from left_out.photos import Photos
from torch import Tensor
from torch.nn.functional import cosine_similarity, cross_entropy

from distilling.lessons import Lesson, Lessons
from distilling.student import Student
from riceleaf.dataset.splits import Split
from riceleaf.training.device import best_device
from riceleaf.training.feeds import View
from riceleaf.training.loop import Job, Trainer
from riceleaf.training.recipe import load_recipe

RECIPE = load_recipe(
    "default",
    arch="mobilenetv3_small_100.lamb_in1k",
    fine_tune=True,
    dropout=0,
    patience=0,
    batch_size=16,
    learning_rate=0.002,
    storage="int8",
    augment={"brightness": 0.35, "contrast": 0.3, "saturation": 0.3, "colour_cast": 0.12},
)
_WARM_UP = 0.05  # share of the steps
_SOFTENING = 4


class Distiller(Trainer):
    network: Student

    def __init__(self, job: Job, teacher: Trainer, photos: Photos) -> None:
        super().__init__(job, Split(teacher.train, teacher.val, [], []))
        self._shown = [*self.train, *photos.things.train, *photos.things.val]
        self._lessons = Lessons(teacher, self._shown, job.recipe)
        self.network.head.load_state_dict(self._lessons.head)
        counts = Counter(sample.label for sample in self._shown)
        chances = np.array([counts[sample.label] ** -0.5 for sample in self._shown])
        self._chances = chances / chances.sum()

    @property
    def best_epoch(self) -> int:
        """The last, at which the learning rate has run down."""
        return len(self.history)

    def _build_network(self) -> Student:
        return Student(self.job.recipe.arch, len(self.labels))

    def _learn(self, batches: Sequence[Sequence[View]]) -> Generator[None, None, tuple[float, int]]:
        recipe, loss_sum = self.job.recipe, 0.0
        random = np.random.default_rng([recipe.seed, len(self.history)])
        self.network.train()
        for number, batch in enumerate(batches):
            done = (len(self.history) + (number + 0.5) / len(batches)) / recipe.epochs
            pace = min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            for group in self._optimiser.param_groups:
                group["lr"] = recipe.learning_rate * pace
            samples = random.choice(self._shown, recipe.batch_size, False, self._chances)
            lesson = self._lessons.batch(samples, random)
            loss = self._loss(Lesson(*(part.to(best_device()) for part in lesson)))
            self._step(loss)
            loss_sum += loss.item() * len(batch)
            yield
        return loss_sum, 0

    def _loss(self, lesson: Lesson) -> Tensor:
        network = self.network
        grid = network.grid(lesson.pixels)
        attention, features = lesson.scores.flatten(1).softmax(dim=1), lesson.features.flatten(1, 2)
        finding = cross_entropy(network.neck.scores(grid), attention)

        # Every patch teaches a little, and a lesion most.
        weights = (attention + 0.3 / attention.shape[1]) / 1.3
        misses = (network.neck.describer(grid.flatten(1, 2)) - features).square()
        classes = len(self.labels)  # the features that the head reads come first
        per_patch = misses[..., :classes].mean(dim=2) + misses[..., classes:].mean(dim=2)
        describing = (weights * per_patch).sum(dim=1).mean()

        taught = network.logits((attention[:, None] @ features)[:, 0]) / _SOFTENING
        judging = cross_entropy(network.classify(grid) / _SOFTENING, taught.softmax(dim=1))
        likeness = cosine_similarity(network.gist(grid), lesson.gist).mean()
        return finding + 0.5 * describing + 6 * judging + 5 * (1 - likeness)


def distil_without(photos: Photos, left_out: Collection[str], epochs: int, out: Path) -> Distiller:
    """Neither the student nor its teacher meets a photo of these collections."""
    job = Job(load_recipe(RECIPE, epochs=epochs), out / "cache")
    student = Distiller(job, fit_without(photos, left_out, out), photos)
    (out / "lite").mkdir(exist_ok=True)
    student.fit(out / "lite" / f"without-{'-'.join(sorted(left_out))}-{epochs}.pt")
    return student
