"""A figure with its interval, which a table shows as one cell."""

from pydantic import BaseModel


class Estimate(BaseModel):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f}–{self.high:.2f})"
