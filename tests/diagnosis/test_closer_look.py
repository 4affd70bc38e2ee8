"""The bundled files glance at the whole photo, and then look closer at its damage."""

import numpy as np
import onnxruntime
import pytest
from leaves import CLASSES, draw_leaf

import riceleaf
from riceleaf.model import open_model


@pytest.fixture(params=["default", "lite"])
def bundled(request):
    return open_model(request.param)


def test_it_sees_finer_detail_at_the_damage_and_only_there(bundled):
    plain = bundled.info.resize.pixels(draw_leaf("blast", 3)).clip(20, 235)
    before = bundled.read(plain)
    # This pattern cancels out when the photo is halved for the glance.
    grain = np.tile([[20, -20], [-20, 20]], (32, 32))[..., None]

    def change(top, left):
        pixels = plain.astype(int)
        pixels[top : top + 64, left : left + 64] += grain
        after = bundled.read(pixels.astype(np.uint8))
        np.testing.assert_array_equal(after.heatmap, before.heatmap)
        return np.abs(after.features - before.features).max()

    changes = np.array([[change(top, left) for left in range(0, 448, 64)] for top in (0, 192, 384)])
    assert changes[1].max() > 0.01
    assert not changes[[0, 2]].any()


def test_each_photo_of_a_batch_gets_its_own_window(bundled):
    photos = np.stack([bundled.info.resize.pixels(draw_leaf(label, 5)) for label in CLASSES])
    [batch] = onnxruntime.InferenceSession(bundled.path).run(["features"], {"pixels": photos})
    np.testing.assert_allclose(batch, [bundled.read(one).features for one in photos], atol=1e-3)


def test_a_leaf_on_paper_is_one_leaf(bundled, real_data):
    found = riceleaf.diagnose(sorted(real_data.glob("rice/sulawesi/*/*"))[::20], bundled)
    assert {one.scene for one in found} == {"leaf"}


def test_animals_are_not_rice(bundled, real_data):
    things = real_data / "not-rice" / "things"
    photos = [p for kind in ("dalm", "wild_cat", "Leop") for p in things.glob(f"{kind}*")]
    found = riceleaf.diagnose(sorted(photos)[::4], bundled)
    assert {(one.verdict, one.scene, one.diseased) for one in found} == {
        ("not_rice", "other", None)
    }


def test_whole_plants_are_never_healthy(bundled, real_data):
    rice = real_data / "rice"
    photos = [*rice.glob("rahman/hispa/*"), *sorted(rice.glob("paddy-doctor/normal/*"))[::20]]
    found = riceleaf.diagnose(photos, bundled)
    assert all(one.diseased is not False for one in found)
    assert sum(one.scene == "plants" for one in found) > 0.8 * len(found)


def test_a_panicle_is_named_and_gets_no_leaf_class(bundled, real_data):
    photos = sorted((real_data / "unknown-problems" / "false_smut").iterdir())[::2]
    named = [one for one in riceleaf.diagnose(photos, bundled) if one.scene == "panicle"]
    assert len(named) >= len(photos) / 3
    assert {(one.verdict, *one.candidates) for one in named} == {("unsure",)}
