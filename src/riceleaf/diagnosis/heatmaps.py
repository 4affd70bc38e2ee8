"""A photo with the tissue outlined that the answer rests on."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageFilter, ImageOps

from riceleaf.core.files import replacing
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.model import Floats
from riceleaf.photos import Photo

_LONG_SIDE = 768
_OUTLINE_COLOUR = (255, 0, 200)  # found on no leaf
_OUTLINE_PIXELS = 3
_MAX_HOT_SHARE = 0.25


def draw_heatmap(photo: Photo, heatmap: Floats | None) -> Image.Image:
    """Draw a line just outside the hottest part. A tint would hide the signs themselves."""
    image = ImageOps.contain(photo.image, (_LONG_SIDE, _LONG_SIDE))
    if heatmap is None or (low := heatmap.min()) == (high := heatmap.max()):
        return image
    # The level follows the map, as some networks put most of a photo above any fixed one.
    level = max((low + high) / 2, np.quantile(heatmap, 1 - _MAX_HOT_SHARE))
    heat = Image.fromarray(heatmap).resize(image.size, Image.Resampling.BICUBIC)
    hot = Image.fromarray(np.asarray(heat) >= level - 1e-3 * (high - low)).convert("L")
    grown = hot.filter(ImageFilter.BoxBlur(_OUTLINE_PIXELS)).point(lambda share: 255 * (share > 0))
    image.paste(_OUTLINE_COLOUR, mask=ImageChops.subtract(grown, hot))
    return image


def heatmap_kind(diagnosis: Diagnosis) -> str:
    """The end of a heat map's name: its class, marked unless diagnosed, or else its verdict."""
    if not diagnosis.candidates:
        return f"{diagnosis.verdict}.heatmap"
    first = diagnosis.candidates[0]
    label = re.sub(r'[\x00-\x20"*./:<>?\\|]', "_", first).encode()[:50].decode(errors="ignore")
    return f"{'' if diagnosis.label else 'maybe-'}{label}.heatmap"


def save_heatmap(path: Path, photo: Photo, heatmap: Floats | None) -> None:
    """Write `draw_heatmap`'s picture as a JPEG."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draw_heatmap(photo, heatmap).save(draft, "JPEG", quality=88)
