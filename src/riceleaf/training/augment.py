"""Random changes to a training photo, drawn from a generator so that threads keep them seeded."""

import math

import numpy as np
from PIL import Image
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as transforms

from riceleaf.photos import Pixels
from riceleaf.training.recipe import Augment


def augment(pixels: Pixels, settings: Augment, random: np.random.Generator) -> Pixels:
    def around_one(strength: float) -> float:
        return random.uniform(1 - strength, 1 + strength)

    if settings.flip:
        pixels = pixels[:: random.choice((1, -1)), :: random.choice((1, -1))]
    if settings.quarter_turns:
        pixels = np.rot90(pixels, int(random.integers(4)))
    image = Image.fromarray(pixels)
    if settings.rotation_degrees or settings.zoom:
        degrees = random.uniform(-settings.rotation_degrees, settings.rotation_degrees)
        image = _turn_and_zoom(image, degrees, around_one(settings.zoom))
    for adjust, strength in (
        (transforms.adjust_brightness, settings.brightness),
        (transforms.adjust_contrast, settings.contrast),
        (transforms.adjust_saturation, settings.saturation),
    ):
        if strength:
            image = adjust(image, around_one(strength))
    if settings.colour_cast:
        red, blue = around_one(settings.colour_cast), around_one(settings.colour_cast)
        image = image.convert("RGB", (red, 0, 0, 0, 0, 1, 0, 0, 0, 0, blue, 0))
    return np.asarray(image)


def _turn_and_zoom(image: Image.Image, degrees: float, zoom: float) -> Image.Image:
    """Corners are filled by reflection: a flat fill would appear in training photos only."""
    angle, side = math.radians(degrees), image.width
    reach = (abs(math.cos(angle)) + abs(math.sin(angle))) / zoom
    padded = transforms.pad(
        image, [max(0, math.ceil(side * (reach - 1) / 2))], padding_mode="reflect"
    )
    turned = transforms.affine(padded, degrees, [0, 0], zoom, [0, 0], InterpolationMode.BILINEAR)
    cropped: Image.Image = transforms.center_crop(turned, [side])
    return cropped
