"""From outlines to figures, in pixels and at a stated scale."""

import math
import re
from dataclasses import dataclass

import cv2
import numpy as np

from riceleaf.core.errors import UsageError
from riceleaf.measuring.ratings import RatingScale
from riceleaf.measuring.records import Leaf, Measurement
from riceleaf.measuring.tracing import Trace
from riceleaf.photos import Photo

_SCALE = re.compile(r"\s*(\d*\.?\d+)\s*(dpi|px/mm|mm|cm)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Scale:
    """How large the photos show things, as the user states it."""

    amount: float
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """Read `text`, such as 300dpi, 11.8px/mm, or 297mm for the photo's long side."""
        match = _SCALE.fullmatch(str(text))
        if not match or not 0.01 <= float(match[1]) <= 1e6:
            raise UsageError(
                f"A scale is a scan's resolution (300dpi), pixels to the millimetre (11.8px/mm), "
                f"or the length that the photo's long side shows (297mm), not {text!r}."
            )
        return cls(float(match[1]), match[2].lower())

    def mm_per_pixel(self, photo: Photo) -> float:
        """The size of one pixel of the original of `photo`."""
        share = self.amount / max(photo.width, photo.height)
        sizes = {"dpi": 25.4 / self.amount, "px/mm": 1 / self.amount, "mm": share, "cm": 10 * share}
        return sizes[self.unit]


def summarise(
    traces: list[Trace],
    photo: Photo,
    scale: Scale | None,
    rating: RatingScale | None,
) -> Measurement:
    """The figures of each leaf, and of all together. `scale` adds millimetres, `rating` grades."""
    leaves = [_leaf(n, trace, photo, scale, rating) for n, trace in enumerate(traces, 1)]
    if refused := [leaf for leaf in leaves if leaf.reason]:
        # A mean over the other leaves would leave out the worst ones.
        which = f"Leaf {refused[0].number}: " if len(leaves) > 1 else ""
        return Measurement(reason=which + refused[0].reason, leaves=leaves)
    area, diseased, yellowed = np.sum([trace.areas for trace in traces], axis=0)
    severity = _percent(diseased, area)
    return Measurement(
        severity=severity,
        rating=rating.grade(severity) if rating else None,
        lesions=sum(leaf.lesions or 0 for leaf in leaves),
        lesion_share_of_photo=round(diseased / math.prod(photo.image.size), 7),
        yellowing=_percent(yellowed, area),
        leaves=leaves,
    )


def _leaf(
    number: int, trace: Trace, photo: Photo, scale: Scale | None, rating: RatingScale | None
) -> Leaf:
    if trace.lesions is None:
        return Leaf(number=number, reason=trace.reason)
    enlarged = photo.width / photo.image.width
    pixel_area, distances = (trace.blade.step * enlarged) ** 2, trace.blade.distances * enlarged
    starts, _, spans, _, counts = cv2.connectedComponentsWithStats(trace.lesions)[2][1:].T
    areas = np.sort(counts)[::-1] * pixel_area
    longest = float((distances[starts + spans] - distances[starts]).max(initial=0))
    length, area = float(distances[-1]), float(trace.leaf.sum() * pixel_area)
    severity = _percent(areas.sum(), area)
    mm = scale.mm_per_pixel(photo) if scale else None
    return Leaf(
        number=number,
        severity=severity,
        rating=rating.grade(severity) if rating else None,
        lesions=len(areas),
        lesion_share_of_photo=round(areas.sum() / (photo.width * photo.height), 7),
        longest_lesion_share=round(longest / length, 4),
        whole=not trace.blade.cut.any(),
        length_px=round(length),
        area_px=round(area),
        longest_lesion_px=round(longest),
        lesion_areas_px=areas.round().tolist(),
        length_mm=round(length * mm, 1) if mm else None,
        area_mm2=round(area * mm**2, 1) if mm else None,
        longest_lesion_mm=round(longest * mm, 1) if mm else None,
        lesion_areas_mm2=(areas * mm**2).round(2).tolist() if mm else None,
        yellowing=_percent(trace.areas[2], trace.areas[0]),
    )


def _percent(part: float, whole: float) -> float:
    """To two decimals, but never 0 for a leaf with a lesion: scales give 0 a grade of its own."""
    return max(round(float(100 * part / whole), 2), 0.01) if part else 0.0
