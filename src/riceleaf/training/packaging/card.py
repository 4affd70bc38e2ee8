"""What only a model's author knows, read from the TOML file of `--card`."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from riceleaf.core.errors import UsageError
from riceleaf.model.metadata import ModelInfo
from riceleaf.tables.text import read_text


class AuthorsCard(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = ""  # goes before the model's own
    limits: list[str] = []
    credits: dict[str, str] = {}

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise UsageError(f"There is no card at {path}.")
        try:
            return cls.model_validate(tomllib.loads(read_text(path)))
        except (tomllib.TOMLDecodeError, ValidationError) as error:
            raise UsageError(
                f"{path} must be TOML with `name`, `limits` or `[credits]`: {error}"
            ) from error

    def add_to(self, info: ModelInfo) -> None:
        info.name = "-".join(filter(None, (self.name, info.name)))
        info.card.limits += self.limits
        if self.credits:
            info.card.data["credits"] = self.credits
