"""Rules that hold for all photos, on the small bundled model."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from leaves import CLASSES, draw_leaf, encode

import riceleaf
from riceleaf.model import INPUT, LITE, open_model

FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF")
FILES = [encode(draw_leaf(size=(48, 32)), format) for format in FORMATS]
CROWD = [*(encode(draw_leaf(label, seed)) for label in CLASSES for seed in range(2)), b"", b"text"]


@pytest.fixture(scope="module")
def alone():
    return [riceleaf.diagnose(photo, "lite")[0] for photo in CROWD]


@given(order=st.lists(st.integers(0, len(CROWD) - 1), max_size=12))
def test_an_answer_depends_on_neither_order_nor_neighbours(order, alone):
    assert riceleaf.diagnose([CROWD[n] for n in order], "lite") == [alone[n] for n in order]


@pytest.fixture(scope="module")
def session():
    return onnxruntime.InferenceSession(LITE)


@settings(max_examples=10)
@given(seeds=st.lists(st.integers(0, 99), min_size=2, max_size=9))
def test_no_output_of_the_file_depends_on_the_size_of_the_batch(seeds, session):
    size = open_model("lite").info.resize.size
    batch = np.stack([draw_leaf(seed=seed, size=(size, size)) for seed in seeds])
    together, last = session.run(None, {INPUT: batch}), session.run(None, {INPUT: batch[-1:]})
    assert all(np.allclose(a[-1], b[0], atol=1e-4) for a, b in zip(together, last, strict=True))


@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40), st.just(3))))
def test_the_probabilities_of_any_pixels_sum_to_one(pixels):
    [found] = riceleaf.diagnose(pixels, "lite")
    assert list(found.probabilities.values()) == sorted(found.probabilities.values(), reverse=True)
    assert sum(found.probabilities.values()) == pytest.approx(1, abs=1e-4)


@settings(max_examples=300, deadline=20_000)
@given(
    st.sampled_from(FILES),
    st.lists(st.tuples(st.floats(0, 0.999), st.binary(max_size=4), st.integers(0, 4)), max_size=4),
    st.just(1) | st.floats(0, 1),
)
def test_damaged_bytes_give_unreadable_or_an_answer(content, damage, kept):
    damaged = bytearray(content)
    for place, new, length in damage:
        at = int(place**3 * len(damaged))  # mostly in the header
        damaged[at : at + length] = new
    [found] = riceleaf.diagnose(bytes(damaged[: round(kept * len(damaged))]), "lite")
    total = sum(found.probabilities.values())
    assert total == pytest.approx(float(found.verdict != "unreadable"), abs=1e-4)
