"""`export`: a model for another runtime, kept only if it answers as the ONNX file does."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath, replacing, write_json
from riceleaf.core.progress import note
from riceleaf.core.results import Results
from riceleaf.exporting.agreement import Agreement, check_agreement
from riceleaf.exporting.conversion import convert
from riceleaf.exporting.trials import Trials
from riceleaf.model import Model, open_model
from riceleaf.photos import Source

_NETWORK, _METADATA = "model.tflite", "model.json"


@dataclass(frozen=True)
class Exported:
    network: Path
    metadata: Path  # JSON: the labels, the resize rule, the thresholds and the card
    agreement: Agreement
    unreadable: int  # photos that were named, but left out of the check


def export(
    model: Model | StrPath,
    out: StrPath = "litert",
    *,
    format: str = "litert",
    photos: Source | Iterable[Source] | None = None,
    overwrite: bool = False,
) -> Exported:
    """Write `model.tflite`, with its metadata in `model.json`.

    Args:
        model: A model, its file, its run's folder or a bundled model's name.
        out: The folder for the two files.
        format: Only `litert`.
        photos: Those that both files must agree on, as `diagnose` takes them. Default: a few
            patterns of colour.
        overwrite: Replace the files that are already in `out`.

    Raises:
        RiceleafError: The model cannot be converted, or then answers differently.
    """
    if format != "litert":
        raise UsageError(f"The only format is litert, not {format}.")
    opened = open_model(model)
    trials = Trials(photos, opened.info.resize.size)
    with Results(out, [_METADATA, _NETWORK], overwrite) as results:
        note(f"Converting {opened.info.name}.")
        network = convert(opened.path)
        agreement = check_agreement(network, opened, trials)
        write_json(results.draft / _METADATA, opened.info.model_dump(mode="json"))
        with replacing(results.draft / _NETWORK) as draft:
            draft.write_bytes(network)
    return Exported(results.out / _NETWORK, results.out / _METADATA, agreement, trials.unreadable)
