"""The options that `train`, `compare` and `tune` share. The command line is built from these."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated


@dataclass(frozen=True, kw_only=True)
class Options:
    """In Python, a path may also be text, a list may be one path, and `recipe` a `Recipe`."""

    recipe: Annotated[
        str | None,
        "default, fine-tune, pruned, teacher, bundled, lite, paper-1, paper-2, or a TOML file. "
        "Default: default.",
    ] = None
    epochs: Annotated[int | None, "Most epochs: passes over the photos, or rounds of `draws`."] = (
        None
    )
    fine_tune: Annotated[bool | None, "Train a pretrained backbone too, or not."] = None
    hold_out: Annotated[str | None, "Test on a whole collection, or on COLUMN=VALUE."] = None
    crop: Annotated[
        str | None, "The crop, where class names leave it unclear. Rice gets rice advice."
    ] = None
    others: Annotated[
        list[Path] | None, "A folder of photos of other things, to learn `not_rice`. Repeatable."
    ] = None
    signs: Annotated[Path | None, "A table of what is visible on the photos, and where."] = None
    teacher: Annotated[Path | None, "A model to learn from, beside the labels."] = None
    weights: Annotated[
        Path | None, "A folder with pretrained weights, in place of the Hugging Face hub."
    ] = None
    seed: Annotated[int | None, "The same seed gives the same result. Default: 0."] = None
    overwrite: Annotated[bool, "Replace results already in --out."] = False
