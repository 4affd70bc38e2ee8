"""The field guide: what each problem looks like, how to tell it from others, and what to do."""

import functools
import tomllib
from pathlib import Path
from typing import overload

from pydantic import BaseModel, ConfigDict, Field

from riceleaf.core.errors import UsageError
from riceleaf.diseases.names import rice_problem


class _Text(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class LookAlike(_Text):
    name: str
    check: str = Field(default="", description="Tells the two apart. Empty if no source gives one.")


class Entry(_Text):
    name: str
    cause: str
    signs: list[str] = Field(description="The most telling first.")
    favoured_by: str = ""
    look_alikes: dict[str, LookAlike] = {}
    actions: list[str]
    sources: list[str] = []


class Guide(_Text):
    notice: str
    entries: dict[str, Entry] = Field(description="By class name.")
    unknown: dict[str, str] = Field(description="What the bundled model does not know.")
    clinic: list[str] = Field(description="When to take a sample to a plant clinic.")


@overload
def guide(disease: None = None) -> Guide: ...
@overload
def guide(disease: str) -> Entry: ...
def guide(disease: str | None = None) -> Guide | Entry:
    """The whole guide, or the entry for one disease, however its name is spelled."""
    if disease is None:
        return _read()
    if key := entry_key(disease):
        return _read().entries[key]
    raise UsageError(f"The guide has no entry for {disease}. It has: {', '.join(_read().entries)}.")


def entry_key(name: str) -> str | None:
    """Where a class of a rice model stands in the guide, if it does."""
    return problem if (problem := rice_problem(name)) in _read().entries else None


@functools.cache
def _read() -> Guide:
    return Guide(**tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))
