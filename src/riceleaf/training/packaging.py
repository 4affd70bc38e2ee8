"""From a trained network to `model.onnx`: calibrated, checked and described."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import onnx

from riceleaf.dataset.reader import Dataset
from riceleaf.dataset.seen import pack_seen
from riceleaf.diagnosis.verdicts import NO_HEALTHY_CLASS
from riceleaf.diseases.names import in_words, is_healthy
from riceleaf.files import replacing
from riceleaf.model import INFO_KEY, SEEN_KEY, Card, Model, ModelInfo, Resize
from riceleaf.photos import read_photo
from riceleaf.scoring.assessment import answer
from riceleaf.scoring.calibration import (
    MIN_CONFIDENCE,
    TARGET_PRECISION,
    fit_prototypes,
    fit_temperature,
    fit_thresholds,
)
from riceleaf.training.export import Deployed, check_export, to_onnx
from riceleaf.training.feeds import run_plain
from riceleaf.training.loop import Trainer

_PHOTOS_CHECKED = 8
_PHOTOS_FOR_PROTOTYPES = 5000


@dataclass(frozen=True)
class Package:
    model: Model
    export_difference: float
    training_accuracy: float


def package(trainer: Trainer, dataset: Dataset, path: Path) -> Package:
    """Nothing here sees a test photo."""
    recipe, network, labels, val = trainer.job.recipe, trainer.network, trainer.labels, trainer.val
    logits = run_plain(trainer.feed, val, network.classify).numpy()
    learned = trainer.train[:_PHOTOS_FOR_PROTOTYPES]
    features = run_plain(trainer.feed, learned, network.neck)
    prototypes = fit_prototypes(features.numpy())
    deployed = Deployed(network, fit_temperature(logits, val, labels), prototypes)
    top = network.logits(features).argmax(dim=1).tolist()
    accuracy = fmean(labels[k] == sample.label for k, sample in zip(top, learned, strict=True))
    proto = to_onnx(deployed, recipe.size, recipe.storage)
    tag = hashlib.sha256(proto.graph.SerializeToString()).hexdigest()[:8]
    info = ModelInfo(
        name=f"{recipe.arch.removeprefix('timm/').split('.')[0]}-{tag}",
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
    onnx.helper.set_model_props(proto, {SEEN_KEY: pack_seen([*trainer.train, *val])})
    model = _save(proto, info, path)
    photos = [read_photo(s.path, recipe.size).pixels(recipe.size) for s in val[:_PHOTOS_CHECKED]]
    difference = check_export(deployed, model, photos)
    info.thresholds = fit_thresholds([a.reading for a in answer(model, val)], val, labels)
    info.card.limits = _limits(info, len({sample.group for sample in val}))
    return Package(_save(proto, info, path), difference, accuracy)


def describe(source: Path, info: ModelInfo, path: Path) -> Model:
    """The same network under new metadata."""
    return _save(onnx.load(source), info, path)


def _save(proto: onnx.ModelProto, info: ModelInfo, path: Path) -> Model:
    entries = {entry.key: entry.value for entry in proto.metadata_props}
    onnx.helper.set_model_props(proto, entries | {INFO_KEY: info.model_dump_json()})
    with replacing(path) as draft:
        draft.write_bytes(proto.SerializeToString())
    return Model(path)


def _limits(info: ModelInfo, validation_photos: int) -> list[str]:
    limits = [
        f"Verdicts rest on {validation_photos} distinct validation photos from the training "
        f"collections. A class is diagnosed at a confidence of {MIN_CONFIDENCE} or more, where at "
        f"least {TARGET_PRECISION:.0%} of such answers on those photos were right. That does not "
        "carry over to other collectors' photos."
    ]
    if unproven := [in_words(k) for k in info.labels if k not in info.thresholds.diagnose]:
        limits.append(
            f"Never diagnosed, for want of right validation answers: {', '.join(unproven)}."
        )
    if not any(map(is_healthy, info.labels)):
        limits.append(NO_HEALTHY_CLASS)
    return limits
