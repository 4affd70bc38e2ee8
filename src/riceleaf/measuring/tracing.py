"""From a photo's pixels to each leaf's outline and lesions."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from riceleaf.measuring import refusals
from riceleaf.measuring.background import Background, find_objects, fit_background
from riceleaf.measuring.blades import Blade, find_blades
from riceleaf.measuring.lesions import find_lesions
from riceleaf.measuring.masks import Mask, odd
from riceleaf.measuring.outlines import check_ends, check_shape, settle_outline, tapers
from riceleaf.measuring.refusals import Refusal
from riceleaf.measuring.tissue import NoGreen, Tissue, read_tissue
from riceleaf.photos import Pixels

_SEARCH_PIXELS = 1_000_000  # leaves are sought on a copy of at most this size
_GOOD_WIDTH = 20  # in that copy's pixels; a narrower leaf is sought again on a larger one
_LEAST_WIDTH = 10


@dataclass(frozen=True)
class Trace:
    """One leaf. Its masks are in the shape of the blade."""

    blade: Blade
    leaf: Mask
    lesions: Mask | None  # None if refused
    yellowed: Mask | None = None  # outside the lesions
    reason: str = ""

    @property
    def areas(self) -> list[float]:
        """Of the leaf, its lesions and its yellowed tissue, in the photo's pixels."""
        masks = self.leaf, self.lesions, self.yellowed
        return [0 if m is None else cv2.countNonZero(m) * self.blade.step**2 for m in masks]


def trace_leaves(pixels: Pixels) -> list[Trace]:
    """The leaves of a photo, from the top down, or from the left if they stand upright.

    Raises `Refusal` if it shows no leaf on a plain background.
    """
    background = fit_background(pixels)
    shrink = math.ceil(math.sqrt(pixels[..., 0].size / _SEARCH_PIXELS))
    found = _find_leaves(pixels, background, shrink)
    if shrink > 1 and any(blade.width < _GOOD_WIDTH * blade.grain for blade, _ in found):
        found = _find_leaves(pixels, background, shrink // 2)
    if not found:
        raise Refusal(refusals.NO_LEAF)
    if len(found) > 1 and any(blade.cut.mean() > 0.5 for blade, _ in found):
        raise Refusal(refusals.NOT_PLAIN)  # plants show around a hand or a sheet of paper
    right, down = np.abs(found[0][0].down)
    found.sort(key=lambda each: each[0].middle[int(down > right)])
    return [_trace(blade, tissue, background, pixels) for blade, tissue in found]


def _find_leaves(
    pixels: Pixels, background: Background, shrink: int
) -> list[tuple[Blade, Tissue | NoGreen]]:
    """Leave out labels, coins, rulers, crumbs and the table beyond the paper."""
    size = [max(1, side // shrink) for side in pixels.shape[1::-1]]
    small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    blades = find_blades(pixels, find_objects(small, background))
    found = [(blade, read_tissue(blade)) for blade in blades]
    found = [(blade, tissue) for blade, tissue in found if _may_be_leaf(blade, tissue)]
    largest = max((blade.area for blade, _ in found), default=0)
    return [
        (blade, tissue)
        for blade, tissue in found
        if blade.area > largest * (0.02 if blade.slenderness > 4 else 0.15)
    ]


def _may_be_leaf(blade: Blade, tissue: Tissue | NoGreen) -> bool:
    """A card is stubby. A ruler has neither the colour of a leaf nor its tip."""
    if isinstance(tissue, Tissue):
        return blade.slenderness > 2.5 or bool(blade.cut.any())
    slender = blade.slenderness > 4 and bool(blade.cut.mean() < 0.5)
    return slender and (tissue.leaf_coloured or tapers(blade))


def _trace(blade: Blade, tissue: Tissue | NoGreen, background: Background, pixels: Pixels) -> Trace:
    try:
        if blade.width < _LEAST_WIDTH * blade.grain:
            raise Refusal(refusals.TOO_NARROW)
        if isinstance(tissue, NoGreen):
            check_shape(blade)
            # Under warm light a green leaf looks brown, and white paper looks like straw.
            if not tissue.dead_coloured or background.like_straw or not tapers(blade):
                raise Refusal(refusals.NO_GREEN)
            return Trace(blade, blade.found, blade.found)
        leaf = settle_outline(blade, tissue, background)
        check_ends(blade, leaf, pixels, background)
        lesions = find_lesions(blade, leaf, tissue)
        if _is_scenery(blade, leaf, lesions, tissue):
            raise Refusal(refusals.NOT_PLAIN)
        return Trace(blade, leaf, lesions, (leaf - lesions) & tissue.yellow)
    except Refusal as refusal:
        return Trace(blade, blade.found, None, reason=str(refusal))


def _is_scenery(blade: Blade, leaf: Mask, lesions: Mask, tissue: Tissue) -> bool:
    """Whether it only has a leaf's outline, like a field under the sky or grass beside a sleeve.

    A leaf's green is even along its veins. A wide piece must also be largely green, and evenly lit.
    """
    healthy = ((leaf > lesions) & (tissue.greenness > 0.3)).view(np.uint8)
    lightness = cv2.blur(tissue.lightness, (3, 3))
    smoothed = cv2.blur(lightness, (odd(blade.width / 4), 1))
    mottle = cv2.mean(cv2.absdiff(lightness, smoothed), healthy)[0]
    if blade.slenderness > 4:
        return mottle > 0.1
    spread = cv2.meanStdDev(lightness, mask=healthy)[1].item()
    return mottle > 0.07 or spread > 0.3 or bool(healthy.sum() < 0.4 * leaf.sum())
