"""Photos that show too little to learn from."""

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_gradient_magnitude

from riceleaf.diagnosis.quality import find_flaw
from riceleaf.photos import Photo

SIDE = 224  # what most networks see
_BLURRED = 0.77  # reached by a Gaussian blur of about 1.4 pixels at that size


def flaw_of(photo: Photo) -> str | None:
    """What `diagnose` would refuse, and what is too small or soft to show a lesion."""
    if photo.width * photo.height < (SIDE / 2) ** 2:
        return "tiny"
    flaw = find_flaw(photo, photo.pixels(SIDE))
    return flaw or ("blurred" if softness(photo.image) > _BLURRED else None)


def softness(image: Image.Image) -> float:
    """The share of the steepest edges' slope that survives a blur: near 1 if they were soft.

    The steepest alone count, so a sharp leaf before a soft field or blank paper is sharp.
    """
    grey = image.convert("F")
    grey.thumbnail((SIDE, SIDE))
    before, after = (
        np.quantile(gaussian_gradient_magnitude(np.asarray(grey), sigma), 0.998)
        for sigma in (0.7, 1.5)
    )
    return float(after / max(before, 1e-6))
