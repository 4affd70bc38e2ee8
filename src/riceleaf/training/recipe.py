"""A recipe: every setting of a training run, read from a small TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath
from riceleaf.core.progress import note
from riceleaf.tables.text import read_text

_BUILT_IN = {path.stem: path for path in (Path(__file__).parent / "recipes").glob("*.toml")}

Strength = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Augment(BaseModel):
    """The largest random change of each kind. What a recipe's table leaves out is off."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    flip: bool = False
    quarter_turns: bool = False
    rotation_degrees: float = Field(default=0, ge=0, le=180)
    zoom: float = Field(default=0, ge=0, le=0.5)
    brightness: Strength = 0
    contrast: Strength = 0
    saturation: Strength = 0
    colour_cast: Strength = 0
    aspect: float = Field(default=0, ge=0, le=0.5)
    gamma: float = Field(default=1, ge=1, le=3)
    blur: Share = 0
    grain: Share = 0
    # The rest apply only where a table of signs gives boxes.
    close_up: float = Field(default=1, ge=1, le=4)
    new_background: Share = 0
    cut_out: Share = 0
    shadow: Share = 0
    drawn_lesions: Share = 0


class Recipe(BaseModel):
    """`recipes/default.toml` explains each setting."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    arch: str
    size: int = Field(ge=48, le=1024)
    pooling: Literal["mean", "salient"]
    fine_tune: bool
    blocks: int = Field(ge=0)
    trained_blocks: int = Field(ge=0)
    dropped_patches: Strength
    dropout: Strength
    seed: int = Field(ge=0, le=2**31)
    split: tuple[Positive, Positive, Positive]
    epochs: int = Field(ge=1)
    patience: int = Field(ge=0)
    keep: Literal["best", "last"]
    batch_size: int = Field(ge=2)
    learning_rate: Positive
    backbone_learning_rate: Positive
    layer_decay: float = Field(gt=0, le=1)
    warm_up: Strength
    decay: Literal["none", "cosine"]
    weight_decay: Strength
    clip: float = Field(ge=0, allow_inf_nan=False)
    ema: Strength
    label_smoothing: Strength
    balance: bool
    draws: int = Field(ge=0)
    teacher_share: Share
    frozen_views: int = Field(ge=1)
    most_views: int = Field(ge=1)
    storage: Literal["float32", "float16", "int8"]
    candidates_only: list[str]
    doubtful: list[str]
    augment: Augment


def load_recipe(recipe: Recipe | StrPath = "default", **changes: Any) -> Recipe:
    """A built-in recipe, a TOML file or a recipe, with those `changes` that are not None."""
    settings = recipe.model_dump() if isinstance(recipe, Recipe) else _read(recipe)
    settings |= _upgraded({name: value for name, value in changes.items() if value is not None})
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UsageError(f"The recipe cannot be used. {faults}.") from error


def names_recipe(name: str) -> bool:
    return name in _BUILT_IN or name.endswith(".toml")


def _read(recipe: StrPath, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's settings, on top of those of the recipe that it extends."""
    path = _BUILT_IN.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise UsageError(
            f"The recipe {recipe} is no file, nor one of {', '.join(sorted(_BUILT_IN))}."
        )
    if any(map(path.samefile, extended_by)):
        raise UsageError(f"The recipe {path} extends itself. Follow its `extends` lines.")
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"The recipe {path} is not valid TOML: {error}.") from error
    if settings.get("crop_size"):
        note(f"{path}: `crop_size` has no effect any more. You can delete that line.")
    if path == _BUILT_IN["default"]:
        return settings
    base = str(settings.pop("extends", "default"))
    inherited = _read(_BUILT_IN.get(base, path.parent / base), (*extended_by, path))
    return inherited | _upgraded(settings)


def _upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    """Runs and tuned recipes of 0.3.0 and 0.4.0 hold two settings that are gone."""
    settings.pop("crop_size", None)
    if share := {"photos": 0.5, "views": 0.8}.get(str(settings.get("teacher_sees"))):
        del settings["teacher_sees"]
        settings.setdefault("teacher_share", share)
    return settings
