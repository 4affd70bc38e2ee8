"""What a model file says about itself. docs/model-format.md is the specification."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from riceleaf.photos import Pixels, Source, read_photo

FORMAT_VERSION = 1
INFO_KEY = "riceleaf"  # metadata entries of the ONNX file
SEEN_KEY = "riceleaf.seen"
WIDEN_KEY = "riceleaf.widen_in_each_run"


class Resize(BaseModel):
    """Stretch the whole upright photo to a square with an antialiasing bilinear filter."""

    rule: Literal["stretch-bilinear"] = "stretch-bilinear"
    size: int = Field(gt=0, le=2048)
    closer_look: int | None = Field(
        default=None,
        gt=0,
        le=2048,
        description="The size at which the file itself looks at the photo, and then at a part.",
    )

    @property
    def view_size(self) -> int:
        """What a network sees at once. A photo is decoded finely enough for this size."""
        return self.closer_look or self.size

    def pixels(self, source: Source) -> Pixels:
        return read_photo(source, self.view_size).pixels(self.size)


class Thresholds(BaseModel):
    diagnose: dict[str, float] = Field(
        default={}, description="Least confidence for each class. Others are never diagnosed."
    )
    familiar: float = Field(default=-1.0, description="Below this familiarity, no class fits.")
    rice: float = Field(default=-1.0, description="Below this familiarity, it is not rice.")
    diseased: float | None = Field(
        default=None,
        description="Least probability of all but the healthy classes at which a leaf is diseased.",
    )
    sign: float = Field(default=0.5, description="Least probability at which a sign is named.")
    candidate_mass: float = Field(
        default=0.9, description="Up to three candidates are listed, until they sum to this."
    )
    panicle: float | None = Field(
        default=None, description="Least probability at which the scene is a panicle."
    )
    plants: float | None = Field(
        default=None, description="Least probability at which the scene is whole plants."
    )


class Card(BaseModel):
    """What the model learned from, how it was measured, and its limits."""

    data: dict[str, Any] = {}
    recipe: dict[str, Any] = {}
    results: dict[str, Any] = {}
    temperature: float = Field(default=1, description="The file divides the logits by it.")
    parameters: int = 0
    limits: list[str] = []


class ModelInfo(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    crop: Annotated[str, Field(description="Rice advice applies only where this is `rice`.")]
    labels: list[str] = Field(min_length=2)
    signs: list[str] = Field(default=[], description="The columns of the `signs` output, if any.")
    scenes: list[str] = Field(default=[], description="The columns of the `scenes` output, if any.")
    resize: Resize
    thresholds: Thresholds = Thresholds()
    card: Card = Card()
