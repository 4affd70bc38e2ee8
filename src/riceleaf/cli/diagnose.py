import json
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, TextIO

from rich.console import Console
from rich.table import Column, Table
from typer import Argument, Exit, Option

import riceleaf
from riceleaf.cli.guide import advice
from riceleaf.cli.options import ModelFile
from riceleaf.console import printable
from riceleaf.diagnosis import diagnose_each
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.diseases.names import RICE, in_words
from riceleaf.errors import UsageError
from riceleaf.files import PHOTO_SUFFIXES, replacing, write_rows
from riceleaf.model import ModelInfo, open_model


class Format(StrEnum):
    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"


def diagnose(
    paths: Annotated[list[Path], Argument(help="Photos, or folders of photos.")],
    model: ModelFile = None,
    format: Annotated[
        Format | None, Option(help="Default: a table, or what the name of --output ends in.")
    ] = None,
    output: Annotated[Path | None, Option(help="Write the results to this file.")] = None,
    together: Annotated[
        bool, Option("--together", help="One diagnosis for several leaves of a plant or plot.")
    ] = False,
    heatmaps: Annotated[
        Path | None, Option(help="A folder for pictures of what each answer rests on.")
    ] = None,
) -> None:
    """Tell which disease each photo shows.

    Example: riceleaf diagnose plot7/ --output plot7.csv
    """
    if output and output.suffix.lower() in {*PHOTO_SUFFIXES, ".onnx"}:
        raise UsageError(f"--output takes a file for the results; {output} would be overwritten.")
    if output and (output.is_dir() or not output.parent.is_dir()):
        raise UsageError(f"--output takes a file in a folder that exists, not {output}.")
    opened = open_model(model)
    format = format or Format.__members__.get(output.suffix[1:].lower() if output else "")
    verdicts: set[str] = set()

    def noting(results: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
        for result in results:
            verdicts.add(result.verdict)
            yield result

    results = noting(
        riceleaf.diagnose(paths, opened, together=True, heatmaps=heatmaps)
        if together
        else diagnose_each(paths, opened, heatmaps)
    )
    if output:
        # Excel takes a CSV file for UTF-8 only after a byte-order mark.
        encoding = "utf-8-sig" if format is Format.csv else "utf-8"
        with replacing(output) as draft, draft.open("w", encoding=encoding, newline="") as stream:
            _write(results, format, opened.info, stream)
    else:
        _write(results, format, opened.info, sys.stdout)
    if "unreadable" in verdicts:
        raise Exit(1)


def _write(
    results: Iterable[Diagnosis], format: Format | None, info: ModelInfo, stream: TextIO
) -> None:
    if format is Format.json:
        print(_json([result.model_dump() for result in results], indent=1), file=stream)
    elif format is Format.jsonl:
        for result in results:
            print(_json(result.model_dump()), file=stream, flush=True)
    elif format is Format.csv:
        fields = ["path", "verdict", "label", "confidence", "candidates", "reason", "model"]
        rows = (
            [*({**r.model_dump(), "candidates": "; ".join(r.candidates)}[f] for f in fields)]
            + [r.probabilities.get(label) for label in info.labels]
            for r in results
        )
        write_rows(stream, chain([fields + [f"p_{label}" for label in info.labels]], rows))
    else:
        listed = list(results)
        _write_table(listed, stream)
        if len(listed) == 1 and info.crop == RICE:
            stream.write(advice(listed[0]))


def _json(value: object, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _write_table(results: list[Diagnosis], stream: TextIO) -> None:
    table = Table(
        Column("Photo", overflow="fold"),
        Column("Verdict", no_wrap=True),
        Column("Candidates", overflow="fold", min_width=18),
        Column("Why", overflow="fold"),
        show_lines=True,
    )
    for r in results:
        ranked = "\n".join(
            f"{in_words(c)} {min(r.probabilities[c], 0.99):.0%}" for c in r.candidates
        )
        table.add_row(*map(printable, (r.path or "", in_words(r.verdict), ranked, r.reason)))
    Console(file=stream, markup=False, emoji=False, highlight=False).print(table)
