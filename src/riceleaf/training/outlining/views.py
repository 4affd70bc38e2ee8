"""Random views that teach the outline: real photos, leaves drawn into scenes, and no leaf."""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from riceleaf.photos import Pixels
from riceleaf.training import backgrounds
from riceleaf.training.examples import Mask
from riceleaf.training.outlining import props
from riceleaf.training.outlining.strips import bent, recoloured, straightened
from riceleaf.training.recipe import Augment
from riceleaf.training.transforms import place, relight, warp

T = TypeVar("T")
View = tuple[Pixels, Mask]


class Photos(NamedTuple):
    """Leaves with their masks, and photos in which nothing is to be outlined."""

    in_field: Sequence[View]
    on_paper: Sequence[View]
    canopies: Sequence[Pixels]
    things: Sequence[Pixels]


class OutlineViews:
    def __init__(self, photos: Photos, settings: Augment) -> None:
        self._photos, self._settings = photos, settings
        strips = (straightened(*leaf) for leaf in (*photos.in_field, *photos.on_paper))
        self._strips = [strip for strip in strips if strip is not None]
        self._grounds, self._papers = _beside(photos.in_field), _beside(photos.on_paper)

    def draw(self, side: int, random: Generator) -> View:
        shares = {
            self.in_field: 0.32,
            self.on_paper: 0.07,
            self.held_up: 0.24,
            self.laid_out: 0.22,
            self.filling: 0.03,
            self.empty: 0.12,
        }
        make = list(shares)[random.choice(len(shares), p=list(shares.values()))]
        view, leaf = make(side, random)
        return relight(view, self._settings, random), leaf

    def in_field(self, side: int, random: Generator) -> View:
        view, leaf = self._moved(*_one(self._photos.in_field, random), side, random)
        if leaf.mean() > 0.1 and random.random() < 0.3:
            behind = self._field(side, random)
            behind = self._with_neighbours(behind, self._strip(random), float(leaf.mean()), random)
            view = _over(behind, view, leaf)
        return view, leaf

    def on_paper(self, side: int, random: Generator) -> View:
        view, leaf = self._moved(*_one(self._photos.on_paper, random), side, random)
        if (choice := random.random()) < 0.5:
            under = self._surface(side, random) if choice < 0.3 else view
            view = _over(props.with_shadow(under, leaf, random), view, leaf)
        return view, leaf

    def held_up(self, side: int, random: Generator) -> View:
        """One leaf before a field."""
        scene = self._field(side, random)
        width = (
            _spread(0.09, 0.55, random) if random.random() < 0.7 else _spread(0.025, 0.1, random)
        )
        strip = self._strip(random)
        if width > 0.09 and random.random() < 0.6:
            scene = self._with_neighbours(scene, strip, width, random)
        if random.random() < 0.15:
            scene = backgrounds.with_fingers(scene, random)
        elif random.random() < 0.08:
            scene = props.with_props(scene, random)
        length = 4 if random.random() < 0.6 else random.uniform(0.7, 2)
        view, leaf = bent(strip, side, _point(0.2, random), _angle(random), width, length, random)
        return _over(scene, _unevenly_lit(view, random), leaf), leaf

    def laid_out(self, side: int, random: Generator) -> View:
        """One leaf or several side by side, on paper, a bench, cloth or a hand."""
        scene, leaves = self._surface(side, random), np.zeros((side, side), np.float32)
        count = 1 if random.random() < 0.6 else int(random.integers(2, 8))
        angle, width = _angle(random), _spread(0.015, 0.45 / count, random)
        x, y = _point(0.25 / count, random)
        for n in range(count):
            offset = (n + random.normal(0.5, 0.1)) / count * 0.85 - 0.425
            middle = x - offset * math.sin(angle), y + offset * math.cos(angle)
            pose = middle, angle + random.normal(0, 0.05), width * random.uniform(0.75, 1.25)
            length = 4 if random.random() < 0.3 else max(random.uniform(0.35, 1.2), 2.5 * width)
            view, leaf = bent(self._strip(random), side, *pose, length, random)
            if random.random() < self._settings.shadow:
                scene = props.with_shadow(scene, leaf, random)
            scene, leaves = _over(scene, view, leaf), np.maximum(leaves, leaf)
        return _unevenly_lit(scene, random), leaves

    def filling(self, side: int, random: Generator) -> View:
        """A leaf so near that it fills most of the photo, or all of it."""
        scene = (self._surface if random.random() < 0.5 else self._field)(side, random)
        pose = _point(0.2, random), _angle(random), random.uniform(0.6, 1.6)
        view, leaf = bent(_one(self._strips, random), side, *pose, 6, random)
        return _over(scene, view, leaf), leaf

    def empty(self, side: int, random: Generator) -> View:
        if (choice := random.random()) < 0.75:
            photos = self._photos.canopies if choice < 0.5 else self._photos.things
            view = self._part(_one(photos, random), side, 1.5, random)
        else:
            view = (self._surface if choice < 0.92 else self._field)(side, random)
        return view, np.zeros((side, side), np.float32)

    def _with_neighbours(
        self, scene: Pixels, strip: Pixels, width: float, random: Generator
    ) -> Pixels:
        """Add leaves that lie further back than one of this width: narrower, and less sharp."""
        for _ in range(random.integers(1, 6)):
            other = strip if random.random() < 0.5 else self._strip(random)
            pose = _point(0.5, random), random.uniform(0, np.pi), width * _spread(0.18, 0.8, random)
            view, leaf = bent(other, len(scene), *pose, random.uniform(0.6, 3), random)
            scene = _over(scene, _faded(view, random) if random.random() < 0.5 else view, leaf)
        blur = _spread(0.45, 2, random) * (len(scene) / 160) ** 0.5
        return np.asarray(cv2.GaussianBlur(scene, (0, 0), blur))

    def _strip(self, random: Generator) -> Pixels:
        return recoloured(_one(self._strips, random), random)

    def _field(self, side: int, random: Generator) -> Pixels:
        if (choice := random.random()) < 0.25:
            return self._part(_one(self._grounds, random), side, 1, random)
        photos = self._photos.canopies if choice < 0.93 else self._photos.things
        view = backgrounds.photographed(self._part(_one(photos, random), side, 3, random), random)
        return _faded(view, random)

    def _surface(self, side: int, random: Generator) -> Pixels:
        scene = backgrounds.drawn(side, random)
        if random.random() < 0.25:
            scene = self._part(_one(self._papers, random), side, 1, random)
        if (choice := random.random()) < 0.25:
            scene = props.bench(side, random)
        elif choice < 0.55:
            around = props.bench if choice < 0.42 else self._field
            scene = props.with_sheet(around(side, random), scene, random)
        if random.random() < 0.12:
            scene = backgrounds.cluttered(scene, random)
        if random.random() < 0.12:
            scene = backgrounds.with_fingers(scene, random)
        return props.with_props(scene, random) if random.random() < 0.55 else scene

    def _part(self, photo: Pixels, side: int, closest: float, random: Generator) -> Pixels:
        zoom = _spread(1, closest, random)
        focus = np.array(_point(0.5 - 0.5 / zoom, random))
        move = place(self._settings, np.full(2, side * zoom), focus, np.full(2, side / 2), random)
        return warp(photo, move, side)

    def _moved(self, photo: Pixels, leaf: Mask, side: int, random: Generator) -> View:
        """Closer views move towards the leaf, so that it stays in sight."""
        zoom = 1.1 * self._settings.close_up ** (random.random() ** 2)  # little is mirrored
        inside = random.choice(np.argwhere(leaf[::8, ::8] >= leaf[::8, ::8].max()))
        focus = (8 * inside / leaf.shape)[::-1].clip(0.55 / zoom, 1 - 0.55 / zoom)
        move = place(self._settings, np.full(2, side * zoom), focus, np.full(2, side / 2), random)
        return warp(photo, move, side), warp(leaf, move, side)


def _beside(leaves: Sequence[View]) -> list[Pixels]:
    """The large parts of these photos that show no leaf."""
    small = (
        (photo, np.asarray(cv2.resize(leaf, (224, 224)), np.float32)) for photo, leaf in leaves
    )
    parts = (backgrounds.bare_paper(*each) for each in small)
    return [part for part in parts if min(part.shape[:2]) > 70]


def _faded(view: Pixels, random: Generator) -> Pixels:
    """Darker and greyer, as what lies behind a leaf often is."""
    grey = 0.6 * random.random() ** 2
    mix = random.uniform(0.5, 1.05) * ((1 - grey) * np.eye(3) + grey / 3)
    return np.asarray(cv2.transform(view, mix))


def _over(scene: Pixels, view: Pixels, leaf: Mask) -> Pixels:
    cover = cv2.GaussianBlur(leaf, (3, 3), 0.5)
    return np.asarray(cv2.blendLinear(view, scene, cover, 1 - cover))


def _unevenly_lit(view: Pixels, random: Generator) -> Pixels:
    """Under soft light, or with the edge of a shadow across it."""
    cells = random.normal(size=random.integers(2, 5, 2)).astype(np.float32)
    waves = cv2.resize(cells, view.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    light = 1 + (waves * _spread(0.3, 10, random)).clip(-1, 0.5) * (0.5 * random.random() ** 2)
    return np.asarray(cv2.multiply(view, cv2.merge([light] * 3), dtype=cv2.CV_8U))


def _one(items: Sequence[T], random: Generator) -> T:
    return items[int(random.integers(len(items)))]


def _spread(least: float, most: float, random: Generator) -> float:
    """Evenly on a scale of logarithms."""
    return float(least * (most / least) ** random.random())


def _point(reach: float, random: Generator) -> tuple[float, float]:
    return 0.5 + random.uniform(-reach, reach), 0.5 + random.uniform(-reach, reach)


def _angle(random: Generator) -> float:
    square = random.integers(4) * np.pi / 2 + random.normal(0, 0.12)
    return float(square if random.random() < 0.5 else random.uniform(0, 2 * np.pi))
