import csv
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
from conftest import run_cli
from hypothesis import given
from hypothesis import strategies as st
from leaves import CLASSES, draw_collection, draw_leaf
from PIL import Image

import riceleaf
from riceleaf.adapting.card import calibrate, local_thresholds
from riceleaf.adapting.head import Head, fit_head
from riceleaf.adapting.signs import sign_mask
from riceleaf.adapting.validation import Fold, cross_validate, judged_apart
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.dataset.samples import Sample
from riceleaf.diagnosis.examine import judge_reading
from riceleaf.evaluation.assessment import Prediction, assess
from riceleaf.model import Model, Reading
from riceleaf.model.metadata import ModelInfo
from riceleaf.model.writing import save_model
from riceleaf.photos import read_photo


def streaked(seed):
    """A class that the model has not met."""
    pixels = np.array(draw_leaf("healthy", seed))
    for row in range(60 + seed % 7, 130, 12):
        pixels[row : row + 5, 30:220] = (250, 150, 10)
    return Image.fromarray(pixels)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    draw_collection(folder, {"Normal": "healthy", "Leaf Blast": "blast"}, 10, first_seed=200)
    (folder / "streak").mkdir()
    for seed in range(300, 310):
        streaked(seed).save(folder / "streak" / f"{seed}.jpg")
    return folder


@pytest.fixture(scope="module")
def adapted(local, model_path, tmp_path_factory):
    """Made by the command, in a process that cannot import PyTorch."""
    out = tmp_path_factory.mktemp("adapted")
    script = (
        "import sys, riceleaf.__main__\n"
        "class NoTorch:\n"
        "    def find_spec(name, *_): assert not name.startswith(('torch', 'timm')), name\n"
        "sys.meta_path.insert(0, NoTorch); riceleaf.__main__.main()"
    )
    command = [sys.executable, "-c", script, "adapt", local, "--out", out, "--model", model_path]
    subprocess.run(command, check=True)
    return out


def test_it_learns_a_new_class_and_keeps_one_with_no_photos(adapted):
    assert Model(adapted / "model.onnx").info.labels == [*CLASSES, "streak"]
    leaves = [*(draw_leaf(label, 400) for label in CLASSES), streaked(400)]
    assert [found.label for found in riceleaf.diagnose(leaves, adapted)] == [*CLASSES, "streak"]


def test_a_new_class_is_not_turned_away_as_unfamiliar(adapted, local):
    assert sum(bool(one.candidates) for one in riceleaf.diagnose(local / "streak", adapted)) >= 9


def test_it_reports_before_and_after(adapted):
    metrics = json.loads((adapted / "metrics.json").read_text())
    before, after = metrics["adaptation"]["before"], metrics["test"]
    assert before["photos"] == after["photos"] == 30
    assert before["per_class"]["streak"]["recall"]["value"] == 0
    assert after["balanced_accuracy"]["value"] > 0.9
    assert "Recall before" in (adapted / "report.html").read_text("utf-8")
    with (adapted / "split.csv").open() as table:
        assert {row["split"] for row in csv.DictReader(table)} == {"train"}


def test_photos_that_were_fitted_are_never_scored(adapted, local, collection, tmp_path):
    with pytest.raises(RiceleafError, match="No photo is left"):
        riceleaf.evaluate(local, tmp_path / "local", adapted)
    assert riceleaf.evaluate(collection, tmp_path / "old", adapted).left_out["trained_on"] > 60
    with pytest.raises(RiceleafError, match="already learned"):
        riceleaf.adapt(local, tmp_path / "again", adapted)


def test_a_model_that_only_guesses_is_not_handed_over(model_path, tmp_path):
    for k, name in enumerate(("healthy", "one", "two")):
        draw_collection(tmp_path / "data", {name: "healthy"}, 10, first_seed=500 + 100 * k)
    done = run_cli("adapt", tmp_path / "data", "--out", tmp_path / "out", "--model", model_path)
    assert (done.returncode, "no better than guessing" in done.stderr) == (1, True)
    assert not (tmp_path / "out" / "model.onnx").exists()
    assert "No model was written" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_worse_model_is_not_handed_over(model_path, tmp_path, monkeypatch):
    """A layer that mistakes one class for another still beats guessing, but not the old model."""

    def mistaken(base, readings, samples, drop_others):
        first = next(sample for sample in samples if sample.label == "blast")
        wrong = [replace(s, label="healthy") if s.label == "blast" else s for s in samples]
        wrong[samples.index(first)] = first
        far = replace(readings[0], features=-readings[0].features)
        readings = [far if s is first else r for s, r in zip(samples, readings, strict=True)]
        return fit_head(base, readings, wrong, drop_others)

    monkeypatch.setattr("riceleaf.adapting.validation.fit_head", mistaken)
    data = draw_collection(tmp_path / "data", count=10, first_seed=500)
    metrics = riceleaf.adapt(data, tmp_path / "out", model_path)
    assert 1 / 3 < metrics.test.balanced_accuracy.low < metrics.adaptation.before.accuracy.value
    assert not metrics.adaptation.kept and not (tmp_path / "out" / "model.onnx").exists()


def test_an_adapted_model_adapts_again_and_can_drop_classes(adapted, tmp_path):
    data = tmp_path / "data"
    draw_collection(data / "train", ("blast", "healthy"), 5, first_seed=800)
    draw_collection(data / "test", ("blast", "healthy"), 2, first_seed=900)
    shutil.copy(data / "train/blast/800.jpg", data / "test/blast/leak.jpg")
    metrics = riceleaf.adapt(data, tmp_path / "out", adapted, drop_others=True)
    assert (metrics.test.photos, metrics.test.accuracy.value) == (4, 1)
    assert metrics.left_out["copies_across_the_split"] == 1
    [found] = riceleaf.diagnose(draw_leaf("blast", 1000), tmp_path / "out")
    assert list(found.probabilities) == ["blast", "healthy"]


def test_one_class_alone_is_learned_but_unlocks_no_diagnosis(local, model_path, tmp_path):
    shutil.copytree(local / "streak", tmp_path / "data" / "streak")
    riceleaf.adapt(tmp_path / "data", tmp_path / "out", model_path)
    thresholds = Model(tmp_path / "out" / "model.onnx").info.thresholds
    assert thresholds.diagnose == Model(model_path).info.thresholds.diagnose
    found = riceleaf.diagnose([streaked(400), draw_leaf("blast", 400)], tmp_path / "out")
    assert [next(iter(each.probabilities)) for each in found] == ["streak", "blast"]


@pytest.mark.parametrize("counts", [{"healthy": 10}, {"blast": 10, "brown_spot": 3, "healthy": 3}])
def test_a_class_with_few_photos_or_no_rival_is_still_diagnosed(counts, model_path, tmp_path):
    for label, count in counts.items():
        draw_collection(tmp_path / "data", (label,), count, first_seed=200)
    riceleaf.adapt(tmp_path / "data", tmp_path / "out", model_path)
    leaves = [draw_leaf(label, seed) for label in CLASSES for seed in range(400, 405)]
    before, after = (riceleaf.diagnose(leaves, model) for model in (model_path, tmp_path / "out"))
    assert {found.label for found in before} >= set(CLASSES)
    assert all(new.label == old.label for old, new in zip(before, after, strict=True) if old.label)


def test_the_model_being_adapted_is_never_replaced(local, run_folder):
    with pytest.raises(UsageError, match="holds the model to be adapted"):
        riceleaf.adapt(local, run_folder, run_folder, overwrite=True)


def test_too_few_photos_name_the_class(model_path, tmp_path):
    draw_collection(tmp_path / "data", ("blast",), 2, first_seed=200)
    with pytest.raises(RiceleafError, match="'blast' has 2 distinct photos"):
        riceleaf.adapt(tmp_path / "data", tmp_path / "out", model_path)


def sample(label, group):
    blank = {"collection": "", "digest": "", "width": 0, "height": 0}
    return Sample(None, label, group=group, **blank)


def made_up_info(labels, **fields):
    return ModelInfo(name="m", crop="rice", labels=labels, resize={"size": 8}, **fields)


@pytest.fixture(scope="module")
def seeing_round_spots(model_path, tmp_path_factory):
    """The test model, with a `signs` output that sees round spots in every photo."""
    proto, info = onnx.load(model_path), Model(model_path).info
    signs = onnx.parser.parse_graph(
        """g (float[N, ?] probabilities) => (float[N, 3] signs)
        <int64[1] over = {1}, float[1, 3] seen = {0.9, 0.06, 0.04}>
        { total = ReduceSum(probabilities, over)  signs = Mul(total, seen) }"""
    )
    for part in ("node", "initializer", "output"):
        getattr(proto.graph, part).extend(getattr(signs, part))
    info.signs = ["round_spots", "scrapes", "unclear"]
    return save_model(proto, info, tmp_path_factory.mktemp("signs") / "model.onnx")


def test_the_file_computes_what_was_validated_and_names_only_signs_that_fit(
    seeing_round_spots, local, tmp_path
):
    base = seeing_round_spots
    riceleaf.adapt(local, tmp_path, base)
    model, paths = Model(tmp_path / "model.onnx"), sorted(local.rglob("*.jpg"))
    pixels = [read_photo(path, 128).pixels(128) for path in paths]
    readings = [base.read(each) for each in pixels]
    names = {"Normal": "healthy", "Leaf Blast": "blast", "streak": "streak"}
    samples = [sample(names[path.parent.name], n) for n, path in enumerate(paths)]
    before = [
        Prediction(one, judge_reading(None, reading, None, base.info), reading)
        for one, reading in zip(samples, readings, strict=True)
    ]
    validated = [one for fold in cross_validate(before, base.info, False) for one in fold.answers]
    head, _ = calibrate(base.info, fit_head(base.info, readings, samples), validated)
    expected = head.apply(readings)
    for each, reading in zip(pixels, expected, strict=True):
        found = model.read(each)
        assert np.allclose(found.probabilities, reading.probabilities, atol=1e-3)
        assert np.allclose(found.signs, reading.signs)
    leaves = [draw_leaf("brown_spot", 400), streaked(400)]
    assert riceleaf.diagnose(leaves, base)[0].sign == "round_spots"
    found = riceleaf.diagnose(leaves, model)
    assert [(f.candidates[0], f.sign) for f in found] == [
        ("brown_spot", "round_spots"),
        ("streak", None),
    ]


def test_a_local_class_keeps_the_signs_that_the_key_gives_it():
    info = made_up_info(["tungro", "hispa"], signs=["round_spots", "scrapes", "unclear"])
    labels = ["tungro", "hispa", "brown_spot", "Leaf folder", "rat damage"]
    assert sign_mask(info, labels, labels[1:]).tolist() == [
        *([1, 1, 1], [0, 1, 1], [1, 0, 1], [0, 1, 1], [0, 0, 1])
    ]


def answers(info, rows):
    """Predictions from pairs of a label and the probabilities."""
    readings = [Reading(np.array(row, "f"), np.zeros(1, "f"), 0.5) for _, row in rows]
    return [
        Prediction(sample(label, n), judge_reading(None, reading, None, info), reading)
        for n, ((label, _), reading) in enumerate(zip(rows, readings, strict=True))
    ]


class Unchanging(Head):
    def apply(self, readings):
        return list(readings)

    def holding_back(self, proven):
        return self


def test_the_share_of_right_diagnoses_comes_from_answers_that_set_no_threshold():
    """Set on all the answers, the threshold steps over the one mistake, and 100% are right."""
    info = made_up_info(["blast", "tungro"])
    right = [("blast", [p, 1 - p]) for p in (0.8, 0.85, 0.9, 0.95)]
    validated = answers(info, [*right, ("tungro", [0.7, 0.3]), ("tungro", [0.4, 0.6])])
    head = Unchanging(info.labels, {}, None)
    folds = [Fold(info, head, [one]) for one in validated]
    thresholds = local_thresholds(info, head, validated)
    assert thresholds.diagnose == {"blast": pytest.approx(0.8)}
    assert assess(judged_apart(folds)).right_when_diagnosed.value == 3 / 4


def test_diseased_is_settled_only_beside_a_healthy_class_and_no_lower_than_before():
    base = made_up_info(["blast", "healthy", "tungro"], thresholds={"diseased": 0.8})

    def threshold(labels, rows, **others):
        validated = answers(made_up_info(labels), rows)
        return local_thresholds(base, Head(labels, others, None), validated).diseased

    assert threshold(["blast", "tungro"], 3 * [("blast", [1, 0]), ("tungro", [0, 1])]) is None
    assert threshold(base.labels, 3 * [("blast", [1, 0, 0])], healthy=0.1) == pytest.approx(0.9)
    assert threshold(base.labels, 3 * [("blast", [1, 0, 0])], healthy=0.3) is None
    assert threshold(base.labels, 5 * [("healthy", [0, 1, 0])]) == 0.9
    assert threshold(base.labels, 5 * [("healthy", [0.9, 0.1, 0])]) > 0.9


def test_with_no_healthy_photos_a_diagnosis_needs_more_confidence():
    info = made_up_info(["blast", "healthy", "tungro"])
    validated = answers(info, 3 * [("blast", [0.6, 0.4, 0]), ("tungro", [0, 0.1, 0.9])])
    head = Head(info.labels, {"healthy": 0}, None)
    assert local_thresholds(info, head, validated).diagnose == {"tungro": 0.8}


@given(st.integers(0, 10_000), st.sets(st.sampled_from("abcde"), min_size=1), st.integers(1, 4))
def test_classes_with_no_photos_never_gain_and_lose_only_near_the_local_photos(seed, local, each):
    random = np.random.default_rng(seed)

    def readings(count, shift):
        rows = zip(
            random.dirichlet([0.5] * 4, count), random.normal(shift, 1, (count, 6)), strict=True
        )
        return [Reading(row.astype("f"), features.astype("f"), 0) for row, features in rows]

    samples = [sample(label, n) for n, label in enumerate(each * sorted(local))]
    head = fit_head(made_up_info(list("abcd")), readings(len(samples), 0), samples)
    others = [k for k, name in enumerate("abcd") if name not in local]
    for shift, most_lost in ((0, 1), (30, 1e-3)):
        photos = readings(20, shift)
        before, after = (
            np.stack([r.probabilities for r in rs]) for rs in (photos, head.apply(photos))
        )
        assert np.allclose(after.sum(axis=1), 1, atol=1e-5) and after.min() >= 0
        lost = before[:, others] - after[:, others]
        assert ((lost >= 0) & (lost <= most_lost)).all()
        assert (lost <= np.array(list(head.others.values())) + 1e-6).all()


@given(st.integers(0, 10_000), st.sets(st.sampled_from(["blast", "healthy", "new"]), min_size=1))
def test_old_diagnoses_stand_and_an_unproven_layer_adds_none(seed, local):
    """The local photos lie far off, and the base model diagnoses none, so they object to none."""
    random, labels = np.random.default_rng(seed), ["blast", "healthy", "tungro"]
    base = made_up_info(labels, thresholds={"diagnose": {"blast": 0.6, "healthy": 0.8}})
    samples = [sample(label, n) for n, label in enumerate(3 * sorted(local))]
    unsure = [
        Reading(np.full(3, 1 / 3, "f"), random.normal(0, 1, 6).astype("f"), 0) for _ in samples
    ]
    fitted = fit_head(base, unsure, samples)
    head, info = calibrate(base, fitted, [])
    rows = zip(random.dirichlet([0.4] * 3, 40), random.normal(30, 9, (40, 6)), strict=True)
    photos = [Reading(row.astype("f"), features.astype("f"), 0) for row, features in rows]
    for old, free, new in zip(photos, fitted.apply(photos), head.apply(photos), strict=True):
        before, after = judge_reading(None, old, None, base), judge_reading(None, new, None, info)
        assert after.label == before.label
        assert new.probabilities.argmax() == free.probabilities.argmax()
        assert new.probabilities.sum() == pytest.approx(1, abs=1e-5)


def test_a_diagnosis_that_the_local_photos_show_wrong_gives_way():
    base = made_up_info(["blast", "tungro"], thresholds={"diagnose": {"blast": 0.6}})
    samples = [sample(label, n) for n, label in enumerate(5 * ["blast", "tungro"])]
    features = np.random.default_rng(0).normal(0, 0.1, (10, 2)) + np.tile(np.eye(2), (5, 1))
    readings = [Reading(np.array([0.9, 0.1], "f"), row.astype("f"), 0) for row in features]
    after = fit_head(base, readings, samples).apply(readings)
    assert [reading.probabilities.argmax() for reading in after] == 5 * [0, 1]
