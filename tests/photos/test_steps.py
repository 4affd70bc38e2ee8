"""A job decodes each photo once, and a repeated job decodes none."""

from collections import Counter

import pytest
from leaves import draw_collection, draw_leaf
from paper_leaves import draw_sheet

import riceleaf
from riceleaf.core.errors import RiceleafError, UnreadablePhotoError
from riceleaf.photos import PhotoSteps, read_photo, steps

pytestmark = pytest.mark.usefixtures("empty_cache")

JOBS = {
    "diagnose": lambda data, out: riceleaf.diagnose(data, "lite", embeddings=True),
    "measure": lambda data, out: riceleaf.measure(data, overlays=out.parent / "overlays"),
    "survey": lambda data, out: riceleaf.survey(data, out, "lite"),
    "label": lambda data, out: riceleaf.label(data, out, "lite", suggest=2),
    "adapt": lambda data, out: riceleaf.adapt(data, out, "lite"),
    "audit": lambda data, out: riceleaf.audit(data, out, model="lite", unlabelled=True),
    "evaluate": lambda data, out: riceleaf.evaluate(data, out, "lite"),
}


@pytest.mark.parametrize("job", [pytest.param(j, marks=pytest.mark.slow) for j in JOBS])
def test_a_job_decodes_each_photo_once(job, tmp_path, monkeypatch):
    data, decoded, read_sizes = (
        draw_collection(tmp_path / "data", count=3),
        Counter(),
        steps.read_sizes,
    )
    draw_sheet(0).image.save(data / "blast" / "on paper.png")
    monkeypatch.setattr(steps, "read_sizes", lambda *a: decoded.update(a[:1]) or read_sizes(*a))
    JOBS[job](data, tmp_path / "first")
    assert list(decoded.values()) == [1] * 10
    JOBS[job](data, tmp_path / "second")
    assert decoded.total() == 10


@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_a_size_does_not_depend_on_the_sizes_before_it(ending, tmp_path):
    draw_leaf(size=(1600, 1400)).save(file := tmp_path / f"a.{ending}")
    photo = PhotoSteps(file, larger=[800])
    assert all(photo.decoded(size) == read_photo(file, size) for size in (224, 800))


def test_nothing_is_kept_of_a_file_that_changes_while_it_is_read(tmp_path):
    (file := tmp_path / "a.jpg").write_bytes(b"half")
    with pytest.raises(UnreadablePhotoError, match="changed"):
        PhotoSteps(file).json(("step",), lambda: file.write_bytes(b"the whole"))
    file.write_bytes(b"half")
    assert PhotoSteps(file).json(("step",), lambda: "anew") == "anew"


def test_a_photo_that_vanishes_during_a_job_is_named(tmp_path):
    class Deleting(riceleaf.Model):
        def read(self, pixels):
            (tmp_path / "data" / "healthy" / "000.jpg").unlink(missing_ok=True)
            return super().read(pixels)

    data, model = draw_collection(tmp_path / "data", count=3), Deleting("lite")
    found = riceleaf.survey(data, tmp_path / "out", model, severity=False)
    assert found.unreadable == 1 and "000.jpg" in found.notes[-1]
    with pytest.raises(RiceleafError, match=r"000\.jpg: The file cannot be opened"):
        read_photo(data / "healthy" / "000.jpg", 224)
