import random

import numpy as np
import pytest
from leaves import CLASSES, draw_leaf, encode
from PIL import Image

from riceleaf.dataset.perceptual_hash import HASH_BYTES, perceptual_hash, recognised
from riceleaf.photos import read_photo


def hash_of(image, quality=92):
    return perceptual_hash(read_photo(encode(image, quality=quality), 128).image)


def test_the_stored_format_is_the_signs_of_the_waves():
    signs = np.random.default_rng(0).choice([-1, 1], (16, 16))
    signs[0, 0] = 1  # the mean
    waves = np.cos(np.pi * np.outer(np.arange(16), np.arange(64) + 0.5) / 64)
    image = Image.fromarray((128 + 2 * waves.T @ signs @ waves).round().astype(np.uint8))
    bits = "".join("1" if sign > 0 else "0" for sign in signs.ravel())
    assert perceptual_hash(image) == int(bits, 2).to_bytes(HASH_BYTES, "big")


def test_a_blank_photo_has_no_rounding_noise_in_its_hash():
    assert perceptual_hash(Image.new("RGB", (301, 77), "green")) == b"\x80" + bytes(HASH_BYTES - 1)


@pytest.mark.parametrize("pose", list(Image.Transpose))
@pytest.mark.parametrize("size", [(1024, 768), (224, 224), (100, 75)])
def test_a_flipped_resized_and_recompressed_copy_is_recognised(pose, size):
    leaf = draw_leaf()
    copy = hash_of(leaf.resize(size).transpose(pose), quality=60)
    assert recognised([copy, hash_of(draw_leaf(seed=1))], [hash_of(leaf)]) == [True, False]


def test_other_leaves_are_not_recognised():
    hashes = [hash_of(draw_leaf(label, seed)) for label in CLASSES for seed in range(40)]
    assert not any(recognised(hashes[::2], hashes[1::2]))


def test_long_lists_keep_their_order():
    dice = random.Random(0)
    hashes = [dice.randbytes(HASH_BYTES) for _ in range(2400)]
    assert recognised(hashes, hashes[::2]) == [True, False] * 1200


def test_empty_lists():
    one = hash_of(draw_leaf())
    assert recognised([], [one]) == []
    assert recognised([one], []) == [False]
