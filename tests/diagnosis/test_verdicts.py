import pytest
from hypothesis import given
from hypothesis import strategies as st

from riceleaf.diagnosis.verdicts import judge, judge_together
from riceleaf.model.metadata import ModelInfo

INFO = ModelInfo(
    name="test",
    crop="rice",
    labels=["blast", "brown_spot", "healthy", "tungro"],
    resize={"size": 64},
    thresholds={
        "diagnose": {"blast": 0.8, "brown_spot": 0.95, "healthy": 0.8},
        "familiar": 0.5,
        "rice": 0.2,
    },
)


def leaf(*probabilities, familiarity=0.9, info=INFO):
    return judge("a.jpg", probabilities, familiarity, None, info)


@pytest.mark.parametrize(
    ("found", "verdict", "candidates", "words"),
    [
        (leaf(0.85, 0.1, 0.05, 0), "diagnosed", ["blast"], "blast"),
        (leaf(0, 0.1, 0.9, 0), "diagnosed", ["healthy"], "No listed disease on this leaf"),
        (leaf(0.52, 0.41, 0.07, 0), "unsure", ["blast", "brown_spot"], "Most likely blast"),
        (leaf(0.08, 0.92, 0, 0), "unsure", ["brown_spot"], "not surely enough"),
        (leaf(0, 0, 0, 1), "unsure", ["tungro"], "not tested"),
        (leaf(0.3, 0.26, 0.24, 0.2), "unsure", ["blast", "brown_spot", "healthy"], "could be"),
        (leaf(1, 0, 0, 0, familiarity=0.4), "unsure", [], "No class fits"),
        (leaf(1, 0, 0, 0, familiarity=0.1), "not_rice", [], "not look like a rice leaf"),
    ],
)
def test_verdicts(found, verdict, candidates, words):
    assert (found.verdict, found.candidates) == (verdict, candidates)
    assert found.label == (candidates[0] if verdict == "diagnosed" else None)
    assert words in found.reason


def test_a_leaf_that_is_surely_diseased_could_not_also_be_healthy():
    levels = INFO.thresholds.model_copy(update={"diseased": 0.9, "candidate_mass": 0.99})
    info = INFO.model_copy(update={"thresholds": levels})
    sure, unsure = leaf(0.7, 0.25, 0.05, 0, info=info), leaf(0.6, 0.25, 0.15, 0, info=info)
    assert (sure.diseased, sure.candidates) == (True, ["blast", "brown_spot"])
    assert (unsure.diseased, unsure.candidates) == (None, ["blast", "brown_spot", "healthy"])


def test_a_model_without_a_healthy_class_says_so():
    info = INFO.model_copy(update={"labels": ["blast", "brown_spot"]})
    assert "cannot tell a healthy leaf" in leaf(0.9, 0.1, info=info).reason
    assert "cannot tell" not in leaf(0.9, 0.1, 0, 0).reason


def test_leaves_with_different_diseases_are_not_averaged_into_one():
    found = judge_together(None, [leaf(1, 0, 0, 0)] * 9 + [leaf(0, 1, 0, 0)], INFO)
    assert (found.verdict, found.candidates) == ("unsure", ["blast", "brown_spot"])
    assert "differ" in found.reason


def test_unsure_leaves_differ_only_if_each_speaks_against_the_other():
    blast, spot = leaf(0.5, 0.1, 0.2, 0.2), leaf(0.1, 0.5, 0.2, 0.2)
    assert judge_together(None, [blast, spot], INFO).cause == "mixed"
    assert judge_together(None, [blast, leaf(0.3, 0.5, 0.1, 0.1)], INFO).cause == "close_call"


leaves = st.lists(st.floats(0.001, 1), min_size=4, max_size=4).map(
    lambda raw: leaf(*(p**6 / sum(q**6 for q in raw) for p in raw))
)


@given(st.lists(leaves, min_size=1, max_size=6))
def test_a_plant_is_healthy_only_if_every_leaf_leans_that_way(plant):
    found = judge_together(None, plant, INFO)
    assert found.label != "healthy" or all(one.candidates[0] == "healthy" for one in plant)
    assert found.label == judge_together(None, plant[::-1], INFO).label
    assert sum(found.probabilities.values()) == pytest.approx(1, abs=1e-4)


def test_a_photo_that_was_sent_back_has_no_vote():
    info = INFO.model_copy(update={"signs": ["unclear", "none"]})
    far = judge(None, [0.7, 0.2, 0.05, 0.05], 0.9, None, info, [0.9, 0.1])
    dark = judge(None, [1, 0, 0, 0], 0.9, "dark", info)
    assert (far.cause, far.candidates[0]) == ("too_far", "blast")
    assert judge_together(None, [far, dark, leaf(0, 0, 1, 0)], info).label == "healthy"
    assert judge_together(None, [dark, far, far], info).cause == "too_far"


def test_several_healthy_leaves_are_not_called_this_leaf():
    assert "these leaves" in judge_together(None, [leaf(0, 0, 1, 0)] * 2, INFO).reason
