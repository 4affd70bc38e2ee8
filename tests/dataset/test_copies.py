import csv
import random
from collections import defaultdict

import numpy as np
import pytest
from leaves import CLASSES, draw_leaf
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from riceleaf.core.tree import find_photos
from riceleaf.dataset.duplicates import candidates
from riceleaf.dataset.duplicates.search import group_copies

BICUBIC = Image.Resampling.BICUBIC
CHANGES = {
    "exact": lambda image: image,
    "resized": lambda image: image.resize((120, 90)),
    "stretched": lambda image: image.resize((224, 224)),
    "cropped": lambda image: image.crop((50, 20, 230, 170)),
    "zoomed out": lambda image: ImageOps.expand(image, 40),
    "turned": lambda image: image.rotate(37, BICUBIC),
    "flipped and turned": lambda image: ImageOps.mirror(image).rotate(200, BICUBIC),
    "darkened": lambda image: ImageEnhance.Brightness(image).enhance(0.6),
    "grey": lambda image: image.convert("L"),
    "stretched and turned": lambda image: image.resize((224, 224)).rotate(20, BICUBIC),
}


@pytest.fixture
def group(tmp_path, tmp_path_factory, monkeypatch):
    def save_and_group(images, quality=90, **options):
        monkeypatch.setenv("RICELEAF_CACHE", str(tmp_path_factory.mktemp("cache")))
        paths = [tmp_path / f"{number}.jpg" for number in range(len(images))]
        for image, path in zip(images, paths, strict=True):
            image.save(path, quality=quality)
        return group_copies(paths, **options)

    return save_and_group


def blade(seed, ground=None):
    """A straight blade, always in one place, with a few faint spots of its own."""
    dice = random.Random(seed)
    image = ground.copy() if ground else Image.new("RGB", (256, 192), (235, 235, 240))
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 76, 256, 116), fill=(80, 130, 40))
    for _ in range(14):
        pen.circle((dice.uniform(5, 250), dice.uniform(80, 112)), dice.uniform(2, 4), (90, 70, 25))
    return image


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("draw", [lambda seed: draw_leaf(seed=seed), blade], ids=["field", "paper"])
def test_a_copy_joins_its_parent_alone(group, draw, change):
    parents = [draw(seed) for seed in range(3)]
    assert group([*parents, *map(CHANGES[change], parents)]) == [0, 1, 2, 0, 1, 2]


def test_distinct_leaves_stay_apart(group):
    leaves = [draw_leaf(label, seed) for label in CLASSES for seed in range(20)]
    assert group(leaves) == list(range(60))


def test_leaves_with_one_outline_do_not_chain(group):
    assert group([blade(seed) for seed in range(30)]) == list(range(30))


def test_leaves_laid_on_one_patterned_table_stay_apart(group):
    grain = np.random.default_rng(0).integers(60, 220, (24, 32), np.uint8)
    table = Image.fromarray(grain).resize((256, 192), BICUBIC).convert("RGB")
    assert group([blade(seed, table) for seed in range(8)]) == list(range(8))


def test_two_leaves_over_one_patch_of_field_are_a_burst_but_no_copies(group):
    grain = np.random.default_rng(0).integers(0, 255, (24, 32), np.uint8)
    field = ImageOps.colorize(Image.fromarray(grain).resize((256, 192), BICUBIC), "#040", "#9e4")
    one, other = blade(0, field), blade(1, field.rotate(90)).rotate(-90)
    photos = [one, other, one.rotate(15, BICUBIC)]
    assert group(photos) == [0, 0, 0]
    assert group(photos, bursts=False) == [0, 1, 0]


def test_a_long_photo_joins_its_squared_and_turned_copy(group):
    long = draw_leaf(size=(700, 200))
    assert group([long, draw_leaf(seed=1), long.resize((224, 224)).rotate(25, BICUBIC)]) == [
        0,
        1,
        0,
    ]


def test_a_featureless_photo_joins_in_every_pose_and_size(group):
    y, x = np.mgrid[:90, :120]
    slope = Image.fromarray(np.dstack([x, 60 + y, 0 * x + 40]).astype(np.uint8))
    poses = [slope.transpose(pose).resize((70, 50)) for pose in Image.Transpose]
    assert group([slope, *poses, ImageOps.invert(slope)]) == [0] * 8 + [1]


def test_blank_and_tiny_photos_group_by_colour(group):
    sizes = [(1, 1), (3, 900), (300, 200)]
    blanks = [Image.new("RGB", size, colour) for colour in ("black", "green") for size in sizes]
    assert group([*blanks, draw_leaf()]) == [0, 0, 0, 1, 1, 1, 2]


@pytest.mark.parametrize("count", [0, 1, 2])
def test_very_few_photos(group, count):
    assert group([draw_leaf(seed=seed) for seed in range(count)]) == list(range(count))


def test_two_crowds_of_one_photo_find_each_other(group):
    leaf = draw_leaf()
    crowds = [leaf] * 20 + [leaf.rotate(30, BICUBIC)] * 20
    assert group([*crowds, draw_leaf(seed=1)]) == [0] * 40 + [1]


def test_an_augmented_set_falls_back_into_its_parents_every_time(group):
    dice = random.Random(0)
    parents = [draw_leaf(label) for label in CLASSES]
    copies = [parent.rotate(dice.uniform(0, 360), BICUBIC) for parent in parents * 25]
    assert group(copies, quality=60) == group(copies, quality=60) == [0, 1, 2] * 25


def test_real_copies_join_and_real_leaves_on_paper_do_not(real_data):
    pictures = defaultdict(list)
    with (real_data / "tables/sethy-pictures.csv").open() as table:
        for row in csv.DictReader(table):
            pictures[row["picture"]].append(real_data / "rice" / row["path"])
    some = list(pictures.values())[::10]
    paper = list(find_photos(real_data / "rice/sulawesi"))[::3]
    paths = paper + [path for picture in some for path in picture]
    groups = dict(zip(paths, group_copies(paths), strict=True))
    assert all(len({groups[path] for path in picture}) == 1 for picture in some)
    assert len({groups[path] for path in paper}) >= len(paper) - 1


def test_copies_still_join_when_the_keypoints_are_searched_region_by_region(group, monkeypatch):
    monkeypatch.setattr(candidates, "_REGION_KEYPOINTS", 1500)  # eight regions
    parents = [draw_leaf(label, seed) for label in CLASSES for seed in range(10)]
    copies = [CHANGES["flipped and turned"](parent) for parent in parents]
    assert group(parents + copies) == 2 * list(range(30))
