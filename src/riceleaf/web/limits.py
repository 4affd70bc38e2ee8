"""The server's limits. Together they bound its memory."""

from pydantic import BaseModel, ConfigDict, Field

MB = 1_000_000


class Limits(BaseModel):
    """The most that the server accepts."""

    model_config = ConfigDict(frozen=True)

    photos: int = Field(default=20, description="In one request.")
    photo_bytes: int = 32 * MB
    photo_pixels: int = 65_000_000  # above the 64-megapixel phones
    photo_seconds: float = Field(default=120, description="For each photo to arrive.")
    request_bytes: int = 200 * MB
    queue: int = Field(default=16, description="Requests being read or diagnosed at once.")


LIMITS = Limits()
