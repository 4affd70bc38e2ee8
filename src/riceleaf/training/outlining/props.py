"""What lies under and beside a leaf that is laid out to be measured. None of it is leaf."""

import cv2
import numpy as np
from numpy.random import Generator

from riceleaf.photos import Pixels
from riceleaf.training.examples import Mask

_WOODS = [(190, 150, 100), (140, 95, 55), (85, 55, 35), (150, 145, 140), (215, 190, 145)]
_NOTES = [(250, 235, 110), (170, 225, 110), (250, 170, 190), (250, 175, 70), (245, 245, 240)]
_NOTES += [(60, 150, 80), (205, 170, 110), (150, 150, 155)]


def bench(side: int, random: Generator) -> Pixels:
    """Planks with a grain, or woven cloth of any colour."""
    wood = random.random() < 0.65
    colour = _WOODS[random.integers(len(_WOODS))] if wood else random.uniform(15, 220, 3)
    cells = (side // random.integers(1, 4), random.integers(1, 12)) if wood else (side, side)
    grain = random.normal(1, random.uniform(0.03, 0.22), cells).astype(np.float32)
    for _ in range(random.integers(5)):  # gaps, or stripes
        row = random.integers(len(grain))
        grain[row : row + random.integers(1, 4 if wood else side // 5)] *= random.uniform(0.3, 0.9)
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), _degrees(random), random.uniform(1, 3))
    full = cv2.resize(grain, (side, side))
    turned = cv2.warpAffine(full, turn, (side, side), borderMode=cv2.BORDER_WRAP)
    return np.asarray(cv2.convertScaleAbs(turned[..., None] * random.normal(colour, 8).astype("f")))


def with_sheet(scene: Pixels, paper: Pixels, random: Generator) -> Pixels:
    """The scene around a sheet of paper."""
    side = len(scene)
    middle, extent = side * random.uniform(0.4, 0.6, 2), side * random.uniform(0.5, 1.2, 2)
    box = middle.tolist(), extent.tolist(), _degrees(random)
    sheet = cv2.fillPoly(np.zeros((side, side), np.uint8), [cv2.boxPoints(box).astype("i")], (1,))
    return np.asarray(cv2.copyTo(paper, sheet, scene.copy()))


def with_props(scene: Pixels, random: Generator) -> Pixels:
    """The scene under a few cards, sticky notes, rulers and coins."""
    side, scene = len(scene), scene.copy()
    for kind in random.choice(
        ["card", "ruler", "coin"], random.integers(1, 4), p=(0.45, 0.35, 0.2)
    ):
        known = random.normal(_NOTES[random.integers(len(_NOTES))], 12)
        colour = (known if random.random() < 0.7 else random.uniform(0, 255, 3)).tolist()
        middle, ink = side * random.random(2), [random.uniform(0, 90)] * 3
        if kind == "coin":
            radius = round(side * random.uniform(0.03, 0.1))
            cv2.circle(scene, middle.astype(int).tolist(), radius, colour, -1, cv2.LINE_AA)
            continue
        least, most = ((0.12, 0.1), (0.4, 0.3)) if kind == "card" else ((0.5, 0.05), (1.4, 0.16))
        long, short = (side * random.uniform(least, most)).astype(int).tolist()
        prop = np.full((short, long, 3), np.clip(colour, 0, 255), np.uint8)
        if kind == "ruler":
            step = random.integers(2, 7)
            prop[: short // 4, ::step] = prop[: short // 2, :: 5 * step] = ink
        if random.random() < 0.6:
            words = " ".join(map(str, random.integers(99, size=20)))
            cv2.putText(prop, words, (2, short * 4 // 5), 0, short / 90, ink, 1, cv2.LINE_AA)
        move = cv2.getRotationMatrix2D((long / 2, short / 2), _degrees(random), 1)
        move[:, 2] += middle - (long / 2, short / 2)
        cv2.warpAffine(prop, move, (side, side), scene, borderMode=cv2.BORDER_TRANSPARENT)
    return scene


def with_shadow(scene: Pixels, leaf: Mask, random: Generator) -> Pixels:
    """The scene under a shadow that hugs the leaf. Light that came through the leaf tints it."""
    side = len(scene)
    move = np.column_stack([np.eye(2), random.normal(0, side * random.uniform(0.005, 0.07), 2)])
    shadow = cv2.warpAffine(leaf, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    shadow = cv2.blur(shadow, [1 + int(side / 14 * random.random() ** 2)] * 2)
    tint = np.array([random.uniform(-0.06, 0.06), 0, random.uniform(-0.18, 0.22)])
    loss = (random.uniform(0.15, 0.82) * (1 + tint)).astype(np.float32)
    light = cv2.merge([1 - shadow * part for part in loss])
    return np.asarray(cv2.multiply(scene, light, dtype=cv2.CV_8U))


def _degrees(random: Generator) -> float:
    """People lay most things square."""
    return float(90 * random.integers(4) + random.normal(0, 3 if random.random() < 0.6 else 40))
