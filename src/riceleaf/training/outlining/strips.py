"""Real leaves laid straight, and drawn again in any shape and colour, with an exact mask."""

import cv2
import numpy as np
from numpy.random import Generator

from riceleaf.photos import Pixels
from riceleaf.training.examples import Mask

_ROWS = 96  # of a strip, from one edge of the leaf to the other
_LIVING = [(70, 120, 45), (130, 160, 60), (105, 150, 130), (35, 60, 35), (150, 155, 60)]
_DEAD = [(205, 175, 115), (200, 185, 55), (210, 140, 55), (115, 70, 40), (165, 155, 145)]
_DEAD += [(225, 218, 190), (185, 150, 135), (65, 45, 30), (80, 50, 28)]


def straightened(photo: Pixels, leaf: Mask) -> Pixels | None:
    """The leaf's wide part as a (across, along, 3) strip, if enough of it shows both edges."""
    points = np.argwhere(leaf > 0.5)[:, ::-1]
    across, along = np.linalg.eigh(np.cov(points[::7].T))[1].T
    u, v = points @ along, points @ across
    columns = ((u - u.min()) / 2).astype(int)
    low, high = np.full(columns.max() + 1, 1e4), np.full(columns.max() + 1, -1e4)
    np.minimum.at(low, columns, v)
    np.maximum.at(high, columns, v)
    whole = high - low > 0.6 * (high - low).max()
    whole[columns[((points < 2) | (points > np.array(leaf.shape[::-1]) - 3)).any(axis=1)]] = False
    kept = max(np.split(np.arange(len(whole)), np.flatnonzero(~whole)), key=len)[2:-2]
    width = np.median((high - low)[kept]) if len(kept) else 0
    if width < 10 or 2 * len(kept) < width:
        return None
    at = np.linspace(kept[0], kept[-1], round(2 * len(kept) * _ROWS / width))
    edges = [np.interp(at, kept, cv2.blur(edge[kept], (1, 5)).ravel()) for edge in (low, high)]
    rows = np.linspace(edges[0] + 1.5, edges[1] - 1.5, _ROWS)  # clear of the background's colour
    places = rows[..., None] * across + (u.min() + 2 * at + 1)[:, None] * along
    x, y = cv2.split(places.astype(np.float32))
    return np.asarray(cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def recoloured(strip: Pixels, random: Generator) -> Pixels:
    """A part of the strip: perhaps greener, dead all over, or dead from one edge or end."""
    start = random.integers(max(strip.shape[1] - 6 * _ROWS, 0) + 1)
    leaf = strip[:, start : start + 6 * _ROWS].astype(np.float32)
    if (choice := random.random()) < 0.5:
        colours = _LIVING if choice < 0.2 else _DEAD
        wanted = random.normal(colours[random.integers(len(colours))], 9).clip(15, 250)
        mean = np.array(cv2.mean(leaf)[:3]) + 8
        grey = np.outer(wanted, 1 / mean / 3)
        changed = cv2.transform(leaf, np.diag(wanted / mean) if choice < 0.2 else grey)
        if choice > 0.33:
            cells = random.normal(size=random.integers((1, 1), (4, 5))).astype(np.float32)
            cover = cv2.resize(cells, leaf.shape[1::-1], interpolation=cv2.INTER_CUBIC)
            cover = (cover * random.uniform(1, 12) + 0.5).clip(0, 1)
            changed = cv2.blendLinear(changed, leaf, cover, 1 - cover)
        leaf = np.asarray(changed)
    if choice > 0.96:  # as in a drawing, or a photo that is far out of focus
        leaf[:] = cv2.mean(leaf)[:3]
    elif random.random() < 0.5:  # small photos have lost their veins
        leaf *= random.normal(1, random.uniform(0.02, 0.13), (_ROWS, 1, 1)).astype(np.float32)
    if random.random() < 0.35:
        _add_spots(leaf, random)
    return np.asarray(cv2.convertScaleAbs(leaf), np.uint8)


def _add_spots(leaf: Mask, random: Generator) -> None:
    """Dark ones, also across the edge, where they could pass for a shadow or a gap."""
    colour = (np.array([105, 55, 30]) * random.uniform(0.3, 1.3)).tolist()
    for _ in range(random.integers(1, 12)):
        middle, reach = random.integers(leaf.shape[1::-1]).tolist(), random.uniform(3, 20)
        axes = round(reach * random.uniform(1, 3)), round(reach)
        cv2.ellipse(leaf, middle, axes, 0, 0, 360, colour, -1)


def bent(
    strip: Pixels,
    side: int,
    middle: tuple[float, float],
    angle: float,
    width: float,
    length: float,
    random: Generator,
) -> tuple[Pixels, Mask]:
    """The strip as a leaf in a square of `side` pixels, and its mask. Sizes are shares of that."""
    steps = (np.arange(side, dtype=np.float32) + 0.5) / side
    x, y = steps - np.float32(middle[0]), (steps - np.float32(middle[1]))[:, None]
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    along, across = x * cos + y * sin, y * cos - x * sin
    # The leaf's width and bend are worked out along it, and then looked up for each pixel.
    at = np.linspace(-1.5, 1.5, 768)
    half = width / 2 * (1 + random.normal(0, 0.2) * at - random.uniform(0, 0.3) * at**2)
    half *= 1 + np.interp(at, at[::12], random.normal(0, random.uniform(0, 0.025), 64))
    for way in (-1, 1):  # each end is cut or pointed
        tip = length * random.uniform(0.1, 0.6) if random.random() < 0.5 else 1e-3
        half *= ((length / 2 - way * at) / tip).clip(0, 1) ** 0.65
    bend = random.normal(0, 0.25) * random.random() * at**2
    index = ((along + 1.5) * 256).astype(np.int32).clip(0, 767)
    across -= bend.astype(np.float32)[index]
    reach = half.astype(np.float32)[index]
    mask = ((reach - np.abs(across)) * side + 0.5).clip(0, 1) * (reach > 1e-4)
    scale = min(1.3 * width * side / _ROWS, 1)  # shrink first, as the warp would skip pixels
    size = [max(round(extent * scale), 2) for extent in strip.shape[1::-1]]
    small = cv2.resize(strip, size, interpolation=cv2.INTER_AREA)
    rows = (across / np.maximum(reach, 1e-3)).clip(-1, 1) * (size[1] - 1) / 2 + (size[1] - 1) / 2
    columns = along * (size[1] / width * random.uniform(0.4, 1.1)) + size[0] * random.random()
    leaf = cv2.remap(small, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(leaf), np.asarray(mask, np.float32)
