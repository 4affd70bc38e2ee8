"""Random views of a training photo, with its lesion mask carried along.

Every choice comes from the generator that is passed in, so threads cannot disturb the seed.
"""

import io
import math
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from torchvision.transforms.v2 import functional as colours

from riceleaf.photos import Pixels
from riceleaf.training.backgrounds import shaded
from riceleaf.training.examples import Mask
from riceleaf.training.recipe import Augment

_LEAST_LESION_PIXELS = 13  # with the margin of its box
_MOST_LESION_VIEWS = 2.2  # a lesion may be this many views long

Affine = NDArray[np.float64]  # (2, 3), from the photo's unit square to the view's pixels


def whole_view(photo: Pixels, settings: Augment, side: int, random: Generator) -> Pixels:
    """The whole photo, stretched to a square as a model sees it, and changed a little."""
    zoom = _around_one(settings.zoom, random)
    move = place(settings, np.full(2, side * zoom), np.full(2, 0.5), np.full(2, side / 2), random)
    return relight(warp(photo, move, side), settings, random)


def close_view(
    photo: Pixels,
    leaf: Mask | None,
    lesions: Mask | None,
    settings: Augment,
    side: int,
    background: Callable[[], Pixels],
    random: Generator,
    is_crop: bool = True,
) -> tuple[Pixels, Mask]:
    """A part of the photo that shows a lesion, perhaps in another scene, and its mask.

    `leaf` says where the leaf is, if it lies on paper. Without `lesions`, any part will do.
    """
    # A model sees photos stretched to a square. Views range from that to the true shape.
    unstretch = (photo.shape[1] / photo.shape[0]) ** (random.uniform() / 2)
    scale = side * np.array([unstretch, 1 / unstretch])
    least, most = 1 - settings.zoom, max(settings.close_up, 1 + settings.zoom)
    if lesions is not None:
        extent = scale * cv2.boundingRect(_core(lesions))[2:] / lesions.shape[::-1]
        least = min(max(least, _LEAST_LESION_PIXELS / extent.min()), most)
        most = max(min(most, _MOST_LESION_VIEWS * side / extent.max()), least)
    scale *= math.exp(random.uniform(math.log(least), math.log(most)))
    focus = _focus(leaf if lesions is None else lesions, random)
    spot = side * random.uniform(0.22, 0.78, 2)
    move = place(settings, scale, focus, spot, random)
    view = warp(photo, move, side)
    mask = np.zeros((side, side), np.float32) if lesions is None else warp(lesions, move, side)
    if not is_crop and random.random() < settings.cut_out:
        kept = _broad_leaf(side, random)
    elif leaf is not None and random.random() < settings.new_background:
        kept = warp(leaf, move, side)
    elif is_crop and leaf is None and random.random() < settings.cut_out:
        kept = _surroundings(mask, spot, random)
    else:
        return relight(view, settings, random), mask
    scene = background()
    if settings.shadow and random.random() < settings.shadow:
        scene = shaded(scene, kept, random)
    view = np.asarray(cv2.blendLinear(view, scene, kept, 1 - kept))
    return relight(view, settings, random), mask * kept


def _around_one(strength: float, random: Generator) -> float:
    return random.uniform(1 - strength, 1 + strength)


def _core(mask: Mask) -> NDArray[np.uint8]:
    return np.asarray(mask >= mask.max() / 2, np.uint8)


def _focus(mask: Mask | None, random: Generator) -> NDArray[np.float64]:
    """A random point of the unit square, likelier deep inside the mask."""
    if mask is None:
        return random.uniform(0.3, 0.7, 2)
    depth = cv2.distanceTransform(np.pad(_core(mask), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    chances = depth.ravel().astype(np.float64) ** 3
    row, column = divmod(random.choice(mask.size, p=chances / chances.sum()), mask.shape[1])
    return np.array([(column + 0.5) / mask.shape[1], (row + 0.5) / mask.shape[0]])


def place(
    settings: Augment,
    scale: NDArray[np.float64],
    focus: NDArray[np.float64],
    spot: NDArray[np.float64],
    random: Generator,
) -> Affine:
    """Scale, flip and turn the photo so that its `focus` lands on the view's `spot`."""
    stretch = _around_one(settings.aspect, random) ** 0.5
    flips = random.choice((1, -1), 2) if settings.flip else 1
    degrees = random.uniform(-settings.rotation_degrees, settings.rotation_degrees)
    angle = math.radians(degrees + 90 * random.integers(4) * settings.quarter_turns)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    linear = turn * scale * flips * (stretch, 1 / stretch)
    return np.column_stack([linear, spot - linear @ focus])


def warp(image: NDArray[np.generic], move: Affine, side: int) -> NDArray:  # type: ignore[type-arg]
    """Corners are filled by reflection: a flat fill would appear in training photos only."""
    needed = np.linalg.norm(move[:, :2], axis=0).round().astype(int).clip(min=1)
    shape = np.minimum(needed, image.shape[1::-1])
    # Shrink first, as the warp itself would skip pixels.
    small = np.asarray(Image.fromarray(image).resize(shape.tolist(), Image.Resampling.BILINEAR))
    linear = move[:, :2] / shape
    between_centres = np.column_stack([linear, move[:, 2] + linear.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(small, between_centres, (side, side), borderMode=cv2.BORDER_REFLECT)


def _surroundings(mask: Mask, spot: NDArray[np.float64], random: Generator) -> Mask:
    """The mask and a leaf-like oval around the spot, with an edge from sharp to soft."""
    side, kept = len(mask), (mask > mask.max() / 2).astype(np.float32)
    axes = (side * random.uniform((0.4, 0.06), (0.9, 0.18))).astype(int).tolist()
    cv2.ellipse(kept, spot.astype(int).tolist(), axes, random.uniform(0, 180), 0, 360, (1,), -1)
    return np.asarray(cv2.GaussianBlur(kept, (0, 0), random.uniform(0.6, 5)))


def _broad_leaf(side: int, random: Generator) -> Mask:
    """An outline that no grass has: round, pointed or lobed."""
    angles = np.linspace(0, 2 * np.pi, 90)
    lobes = random.uniform(0, 0.35) * np.abs(np.sin(random.integers(2, 8) * angles / 2))
    outline = (1 - lobes) * (np.cos(angles) + 1j * random.uniform(0.4, 1) * np.sin(angles))
    outline *= random.uniform(0.18, 0.6) * np.exp(2j * np.pi * random.random())
    points = side * (np.column_stack([outline.real, outline.imag]) + random.uniform(0.4, 0.6, 2))
    kept = cv2.fillPoly(np.zeros((side, side), np.float32), [points.astype(np.int32)], (1,))
    return np.asarray(cv2.GaussianBlur(kept, (0, 0), 0.7))


def relight(pixels: Pixels, settings: Augment, random: Generator) -> Pixels:
    image = Image.fromarray(pixels)
    for adjust, strength in (
        (colours.adjust_brightness, settings.brightness),
        (colours.adjust_contrast, settings.contrast),
        (colours.adjust_saturation, settings.saturation),
    ):
        if strength:
            image = adjust(image, _around_one(strength, random))
    if settings.colour_cast:
        red, blue = (_around_one(settings.colour_cast, random) for _ in range(2))
        image = image.convert("RGB", (red, 0, 0, 0, 0, 1, 0, 0, 0, 0, blue, 0))
    if settings.gamma > 1:  # against white paper, a camera darkens the leaf and not the paper
        curve = np.linspace(0, 1, 256) ** settings.gamma ** random.uniform(-0.7, 1)
        image = image.point((255 * curve).round().astype(int).tolist() * 3)
    if random.random() < settings.blur:
        smaller = round(image.width * random.uniform(0.55, 0.9))
        image = image.resize((smaller, smaller)).resize(image.size)
    if settings.grain and random.random() < settings.grain:
        return _grainy(np.asarray(image), random)
    return np.asarray(image)


def _grainy(pixels: Pixels, random: Generator) -> Pixels:
    """As a phone or a messenger leaves a small photo: sharpened, and saved as a JPEG."""
    amount = random.uniform(0, 1.5)
    sharp = cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (5, 5), 1), -amount, 0)
    file = io.BytesIO()
    Image.fromarray(sharp).save(file, "JPEG", quality=int(random.integers(50, 96)))
    return np.asarray(Image.open(file))
