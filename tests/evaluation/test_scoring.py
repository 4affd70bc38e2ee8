from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from riceleaf.dataset.samples import Sample
from riceleaf.evaluation.calibration import Standard, fit_temperature, fit_thresholds
from riceleaf.evaluation.scores import score, share
from riceleaf.model import Reading

LABELS = ["a", "b"]


def samples(labels, groups=None):
    return [
        Sample(Path(), label, collection="", digest="", width=1, height=1, group=group)
        for label, group in zip(labels, groups or range(len(labels)), strict=True)
    ]


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from("abcd"), st.integers(0, 9)), min_size=1
    )
)
def test_scores_equal_scikit_learns(rows):
    truth, predicted, groups = zip(*rows, strict=True)
    found, present = score(truth, predicted, groups), sorted(set(truth))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=present, zero_division=0
    )
    assert found.accuracy.value == pytest.approx(metrics.accuracy_score(truth, predicted))
    assert found.balanced_accuracy.value == pytest.approx(recall.mean())
    assert recall.mean() == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
    assert found.macro_f1.value == pytest.approx(f1.mean())
    assert [
        c.precision.value if c.precision else 0 for c in found.per_class.values()
    ] == pytest.approx(precision)
    assert 0 <= found.macro_f1.low <= found.macro_f1.value <= found.macro_f1.high <= 1


def test_copies_do_not_narrow_an_interval():
    hits = [True] * 15 + [False] * 5
    once = share(hits, range(20))
    assert share(hits * 10, [*range(20)] * 10) == once
    assert share(hits * 10, range(200)).low > once.low + 0.1


def test_a_perfect_score_on_few_photos_is_no_certainty():
    assert share([True] * 6, range(6)).low == pytest.approx(0.61, abs=0.01)


def test_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), random.integers(1, 8, 30))
    estimates = [share((random.random(30) < 0.85)[groups], groups) for _ in range(60)]
    assert sum(e.low <= 0.85 <= e.high for e in estimates) >= 54


def test_temperature_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits = random.normal(0, 1.5, (3000, 2))
    labels = [LABELS[int(random.random() > p)] for p in softmax(logits, axis=1)[:, 0]]
    assert fit_temperature(3 * logits, samples(labels), LABELS) == pytest.approx(3, rel=0.1)


def test_four_right_of_four_does_not_calibrate_to_certainty():
    logits = np.array([[9.0, 0], [9, 0], [0, 9], [0, 9]])
    temperature = fit_temperature(logits, samples("aabb"), LABELS)
    assert softmax(logits / temperature, axis=1).max() == pytest.approx(5 / 6, abs=0.01)


def test_a_class_is_diagnosed_only_where_validation_bears_it_out():
    of_a = [0.82, 0.84, 0.9, 0.95, 0.99, 0.01, 0.01, 0.01]
    readings = [Reading(np.array([p, 1 - p]), np.zeros(1), 0.9) for p in of_a]
    copies_of_one_b = [0, 1, 2, 3, 4, 5, 5, 5]
    assert fit_thresholds(
        readings, samples("bbaaabbb", copies_of_one_b), LABELS, Standard()
    ).diagnose == {"a": 0.9}
    assert fit_thresholds(readings, samples("aaaaabbb"), LABELS, Standard()).diagnose == {
        "a": 0.8,
        "b": 0.8,
    }
