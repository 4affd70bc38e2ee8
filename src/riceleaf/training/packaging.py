"""From a trained network to `model.onnx`: calibrated, checked and described."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from torch import Tensor

from riceleaf.dataset.reader import Dataset
from riceleaf.dataset.samples import Sample
from riceleaf.dataset.seen import pack_seen
from riceleaf.model import CENTRES_KEY, SEEN_KEY, Card, Floats, Model, ModelInfo, Resize
from riceleaf.photos import read_photo
from riceleaf.saving import describe, save_model, tag
from riceleaf.scoring.assessment import answer
from riceleaf.scoring.calibration import (
    fit_prototypes,
    fit_temperature,
    fit_thresholds,
    state_limits,
)
from riceleaf.scoring.centres import fit_centres
from riceleaf.training.export import Deployed, check_export, to_onnx
from riceleaf.training.feeds import run_plain
from riceleaf.training.loop import Trainer

_PHOTOS_CHECKED = 8
_PHOTOS_SUMMARISED = 5000  # as prototypes and centres


@dataclass(frozen=True)
class Package:
    model: Model
    export_difference: float
    training_accuracy: float


def package(trainer: Trainer, dataset: Dataset, path: Path) -> Package:
    """Calibrate on the validation photos. Nothing here sees a test photo."""
    network, labels, val = trainer.network, trainer.labels, trainer.val
    logits = run_plain(trainer.feed, val, network.classify).numpy()
    prototypes = fit_prototypes(gists(trainer, trainer.train[:_PHOTOS_SUMMARISED]))
    deployed = Deployed(network, fit_temperature(logits, val, labels), prototypes)
    written = write_model(trainer, deployed, dataset, path)
    info = written.model.info
    info.thresholds = fit_thresholds([a.reading for a in answer(written.model, val)], val, labels)
    basis = (
        f"{len({s.group for s in val})} distinct validation photos from the training collections"
    )
    info.card.limits = state_limits(info, basis)
    return Package(describe(path, info, path), written.export_difference, written.training_accuracy)


def gists(trainer: Trainer, samples: Sequence[Sample]) -> Floats:
    def gist(grid: Tensor) -> Tensor:
        own = trainer.network.gist(grid)
        return trainer.network.neck(grid) if own is None else own

    return run_plain(trainer.feed, samples, gist).numpy()


def write_model(trainer: Trainer, deployed: Deployed, dataset: Dataset, path: Path) -> Package:
    """A file that has no thresholds yet."""
    recipe, network, labels, val = trainer.job.recipe, trainer.network, trainer.labels, trainer.val
    one_of_each = list({sample.label: sample for sample in trainer.train[::-1]}.values())
    first = trainer.train[:_PHOTOS_SUMMARISED]
    learned = first + [sample for sample in one_of_each if sample not in first]
    features = run_plain(trainer.feed, learned, network.neck)
    val_features = run_plain(trainer.feed, val, network.neck)
    centres = fit_centres((features.numpy(), learned), (val_features.numpy(), val), labels)
    top = network.cpu().logits(features).argmax(dim=1).tolist()
    accuracy = fmean(labels[k] == sample.label for k, sample in zip(top, learned, strict=True))
    proto = to_onnx(deployed, recipe.size, recipe.storage)
    info = ModelInfo(
        name=f"{recipe.arch.removeprefix('timm/').split('.')[0]}-{tag(proto)}",
        crop=dataset.crop,
        labels=labels,
        resize=Resize(size=recipe.size),
        card=Card(
            data={
                "collections": sorted({Path(s.collection).name for s in trainer.train}),
                "training_photos": dict(sorted(Counter(s.label for s in trainer.train).items())),
                "fingerprint": dataset.fingerprint,
            },
            recipe=recipe.model_dump(),
            parameters=network.count_parameters(),
        ),
    )
    entries = {SEEN_KEY: pack_seen([*trainer.train, *val]), CENTRES_KEY: centres.pack()}
    model = save_model(proto, info, path, entries)
    photos = [read_photo(s.path, recipe.size).pixels(recipe.size) for s in val[:_PHOTOS_CHECKED]]
    return Package(model, check_export(deployed, model, photos), accuracy)
