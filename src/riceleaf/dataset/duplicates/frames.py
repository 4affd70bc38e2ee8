"""A frame is a small grey version of a photo. Its keypoints survive crops and turns."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 176  # a frame has the area of a square of this side
KEYPOINTS = 128
_LONG = 1.4  # keypoints no longer match once a photo is squeezed by more than this

# A SIFT descriptor is 4×4 cells of 8 directions. This order gives that of the mirrored patch.
_MIRROR = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()
_HAND = np.tile([0, 1, 1, 1, 0, -1, -1, -1], 16)  # changes sign in a mirror


@dataclass(frozen=True)
class Frame:
    grey: NDArray[np.uint8]  # (height, width)
    plant: NDArray[np.uint8]  # a coarse map, 255 where the photo is green or yellow


@dataclass(frozen=True)
class Keypoints:
    points: NDArray[np.complex64]  # (keypoints,) x + iy
    axes: NDArray[np.complex64]  # (keypoints,) size and direction
    mirrored: NDArray[np.bool_]  # (keypoints,) whether the descriptor is of the mirrored patch
    descriptors: NDArray[np.uint8]  # (keypoints, 128)


def frames_of(image: Image.Image) -> list[Frame]:
    """The photo as it is and, if it is long, as the square to which people stretch it."""
    stretch = math.sqrt(min(max(image.width / image.height, 1 / 16), 16))
    sizes = [(round(SIDE * stretch), round(SIDE / stretch))]
    if max(image.size) > _LONG * min(image.size):
        sizes.append((SIDE, SIDE))
    resized = [image.resize(size, Image.Resampling.BICUBIC) for size in sizes]
    return [Frame(_without_black_fill(np.array(one.convert("L"))), _plant(one)) for one in resized]


def keypoints_of(frame: Frame) -> Keypoints:
    """A frame's SIFT keypoints."""
    # SIFT's usual limits would drop faint points and those on edges: all that a plain leaf has.
    sift = cv2.SIFT.create(KEYPOINTS, 3, 0.004, 200, 1.6, True)
    keypoints, found = sift.detectAndCompute(frame.grey, None)
    raw = found if keypoints else np.zeros((0, 128), np.float32)
    # Square roots compare better (RootSIFT). Each patch is kept in one handedness only, so that
    # a flipped photo has the same descriptors.
    roots = np.sqrt(raw / (raw.sum(axis=1, keepdims=True) + 1e-6))
    mirrored = roots @ _HAND < 0
    roots[mirrored] = roots[mirrored][:, _MIRROR]
    return Keypoints(
        np.array([complex(*point.pt) for point in keypoints], np.complex64),
        np.array([k.size * np.exp(1j * math.radians(k.angle)) for k in keypoints], np.complex64),
        mirrored,
        (roots * 512).clip(0, 255).round().astype(np.uint8),
    )


def _without_black_fill(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Paint over the corners that turning leaves, whose hard edges would draw every keypoint."""
    black = cv2.morphologyEx((grey < 3).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5)))
    fill = cv2.dilate(black, np.ones((5, 5))) > 0
    if 0 < fill.mean() < 0.6:  # more is a leaf on black, whose outline we need
        grey[fill] = np.median(grey[~fill])
    return grey


def _plant(image: Image.Image) -> NDArray[np.uint8]:
    red, green, blue = np.moveaxis(np.asarray(image, np.float32), 2, 0)
    plant = (green > 1.2 * blue + 4) & (green > 0.85 * red)
    return np.asarray(Image.fromarray(plant).convert("L").reduce(4))
