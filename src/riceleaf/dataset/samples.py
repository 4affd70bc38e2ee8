"""What a data set is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from riceleaf.diseases.names import name_key

Part = Literal["train", "val", "test", "excluded"]

_PART_NAMES: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
    "excluded": "excluded",
}


def part_named(name: str) -> Part | None:
    key = name_key(name).removesuffix("images").removesuffix("set").removesuffix("data")
    return _PART_NAMES.get(key)


@dataclass(frozen=True)
class Entry:
    """A photo as its folder or table lists it."""

    path: Path
    label: str
    given: Part | None = None  # its place in a ready-made split
    columns: Mapping[str, str] = field(default_factory=dict)  # the table's row, by `name_key`


@dataclass(frozen=True, kw_only=True)
class Sample(Entry):
    """A readable photo, with its class matched and its copies found."""

    collection: str
    digest: str  # SHA-256 of the file
    mark: bytes  # by which a model knows the photo again
    width: int
    height: int
    group: int = 0  # shared by the copies of one photo

    def column(self, name: str) -> str | None:
        """A table's value for this photo. Every photo also has a `collection`."""
        return {"collection": self.collection, **self.columns}.get(name_key(name))
