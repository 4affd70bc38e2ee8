"""From a photo's probabilities and a person's answers to the next question, or to a cause.

web/page/engine/questions.js is the browser's port. docs/questions.md gives the method.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from riceleaf.core.errors import UsageError
from riceleaf.diagnosis.inquiry import Inquiry, NextQuestion
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.diseases.guide import entry_key
from riceleaf.diseases.key import CANNOT_TELL, OTHER, key, likelihoods
from riceleaf.diseases.names import HEALTHY, RICE, in_words, is_rice

SOFTENING = 0.5  # the power to which the photo's probabilities are raised
FLOOR = 0.05  # added to every problem's weight, so that answers can reach it
LOOK_ALIKE_WEIGHT = 0.5  # of a problem that the model lacks, against the class that it passes for
CLEAR = 0.8  # the probability at which one cause is named
MAX_QUESTIONS = 3
MAX_CANDIDATES = 3

Answers = Mapping[str, str]
_Record = TypeVar("_Record", bound=Diagnosis)
_Belief = dict[str, float]  # each problem's probability


def ask(diagnosis: _Record, answers: Answers | None = None, crop: str | None = None) -> _Record:
    """Go on from a diagnosis with answers about the plant, without running the model again.

    Only `inquiry` changes. It stays None where no question applies: to an unreadable photo, one
    that is not of rice, or a most likely class that the guide lacks.

    Args:
        diagnosis: What `diagnose` or `ask` returned.
        answers: The name of an answer for each question, as in `{"marks": "spots"}`. They are
            added to the diagnosis's earlier answers, and replace any that they contradict.
        crop: The model's crop. By default its class names decide whether it is rice.
    """
    answers = check_answers(answers or {})
    if earlier := diagnosis.inquiry:
        answers = _without_stale(earlier.answers | answers)
    rice = crop == RICE if crop else bool(earlier) or is_rice(diagnosis.probabilities)
    if not rice or diagnosis.verdict in ("not_rice", "unreadable"):
        return diagnosis
    probabilities = diagnosis.probabilities if diagnosis.candidates else {}
    inquiry = inquire(probabilities, answers, diagnosis.scene in (None, "leaf"))
    if inquiry and not inquiry.question and leaves_standing(inquiry, diagnosis):
        reason = "The answers do not change the photo's diagnosis."
        inquiry = inquiry.model_copy(update={"reason": reason})
    return diagnosis.model_copy(update={"inquiry": inquiry})


def leaves_standing(inquiry: Inquiry, diagnosis: Diagnosis) -> bool:
    """Whether a diagnosis stands: the answers name no cause, and raise no close rival to it."""
    if inquiry.conclusion or diagnosis.verdict != "diagnosed":
        return False
    (cause, first), (_, second), *_ = inquiry.probabilities.items()
    leads = cause in map(entry_key, diagnosis.candidates) and first >= CLEAR * (first + second)
    return leads or set(inquiry.answers.values()) <= {CANNOT_TELL}


def inquire(
    probabilities: Mapping[str, float], answers: Answers, is_leaf: bool = True
) -> Inquiry | None:
    """Weigh the answers so far. None if the key does not know the photo's most likely class.

    `probabilities` are of a rice model's classes, and empty if the photo tells nothing. The
    answers can clear a leaf, but not whole plants or a panicle.
    """
    answers = check_answers(answers)
    seen: _Belief = {}
    unknown: _Belief = {}
    for label, p in probabilities.items():
        if problem := entry_key(label):
            seen[problem] = seen.get(problem, 0) + p
        else:
            unknown[label] = p
    if unknown and max(unknown.values()) >= max(seen.values(), default=0):
        return None
    belief = _prior(seen)
    told = {name: answer for name, answer in answers.items() if answer != CANNOT_TELL}
    for name, answer in told.items():
        _, belief = _update(belief, name, answer)

    ranked = _rank(belief, unknown, is_leaf)
    first = next(iter(ranked))
    conclusion = first if first != OTHER and ranked[first] >= CLEAR else None
    question = None if conclusion else _next_question(belief, answers)
    candidates = _candidates(ranked)
    alone = conclusion is not None and conclusion not in seen
    return Inquiry(
        answers=answers,
        question=question,
        conclusion=conclusion,
        candidates=candidates,
        probabilities=ranked,
        rests_on=[name for name in told if conclusion and _favours(name, told[name], conclusion)],
        by_answers_alone=alone,
        reason=_reason(conclusion, alone, question, candidates),
    )


def parse_answers(pairs: Iterable[str], crop: str) -> dict[str, str]:
    """Checked answers from texts such as `marks=spots`."""
    answers: dict[str, str] = {}
    for pair in pairs:
        name, equals, answer = (
            re.sub(r"[\s-]+", "_", part.strip().lower()) for part in pair.partition("=")
        )
        if not equals:
            raise UsageError(f"An answer is QUESTION=ANSWER, such as marks=spots, not {pair!r}.")
        if answers.setdefault(name, answer) != answer:
            raise UsageError(f"The question {name!r} has two answers.")
    return check_answers(answers, crop)


def format_answers(answers: Answers) -> str:
    """The answers as one cell of a table."""
    return "; ".join(f"{name}={answer}" for name, answer in answers.items())


def check_answers(answers: Answers, crop: str = RICE) -> dict[str, str]:
    """The answers with those that they imply: to give the spots' shape says that there are spots.

    Raises:
        UsageError: The key lacks a question or an answer, or two answers exclude each other.
    """
    if not isinstance(answers, Mapping):
        raise UsageError('Answers are a dictionary, such as {"marks": "spots"}.')
    if answers and crop != RICE:
        raise UsageError(f"The questions are about rice, and this model is for {crop}.")
    questions = key().questions
    checked: dict[str, str] = {}
    for name, answer in answers.items():
        if name not in questions:
            raise UsageError(f"There is no question {name!r}. There are: {', '.join(questions)}.")
        if answer not in (choices := [*questions[name].answers, CANNOT_TELL]):
            raise UsageError(f"{answer!r} does not answer {name}. Choose: {', '.join(choices)}.")
        if after := questions[name].after:
            parent, needed = after
            if (given := checked.setdefault(parent, answers.get(parent, needed))) != needed:
                raise UsageError(f"{name} follows {parent}={needed}, not {parent}={given}.")
        checked[name] = answer
    return checked


def key_settings() -> dict[str, Any]:
    """The key's tables and this module's numbers, without words, for the browser's port."""
    return {
        "questions": {
            name: {"after": q.after, "unless": q.unless, "likelihoods": likelihoods()[name]}
            for name, q in key().questions.items()
        },
        "problems": list(key().problems),
        "passes_for": key().passes_for,
        "softening": SOFTENING,
        "floor": FLOOR,
        "look_alike_weight": LOOK_ALIKE_WEIGHT,
        "clear": CLEAR,
        "max_questions": MAX_QUESTIONS,
        "max_candidates": MAX_CANDIDATES,
    }


def _without_stale(answers: Answers) -> dict[str, str]:
    """Drop the follow-ups to an answer that has been changed."""
    return {
        name: answer
        for name, answer in answers.items()
        if key().questions[name].after in (None, *answers.items())
    }


def _prior(seen: _Belief) -> _Belief:
    softened = {problem: p**SOFTENING for problem, p in seen.items()}
    weights = {}
    for problem in key().problems:
        alike = max((softened.get(k, 0) for k in key().passes_for.get(problem, ())), default=0)
        weights[problem] = FLOOR + softened.get(problem, LOOK_ALIKE_WEIGHT * alike)
    total = sum(weights.values())
    return {problem: weight / total for problem, weight in weights.items()}


def _update(belief: _Belief, question: str, answer: str) -> tuple[float, _Belief]:
    """Bayes' rule: how likely the answer was, and the belief after it."""
    joint = {k: p * likelihoods()[question][answer][k] for k, p in belief.items()}
    chance = sum(joint.values())
    return chance, {problem: p / chance for problem, p in joint.items()}


def _next_question(belief: _Belief, answers: Answers) -> NextQuestion | None:
    left = MAX_QUESTIONS - len(answers)
    if left <= 0:
        return None
    questions, given = key().questions, set(answers.items())
    askable = [
        name
        for name, q in questions.items()
        if name not in answers and (not q.after or q.after in given) and q.unless not in given
    ]
    # Rounding lets the key's order break ties, the same way in every runtime.
    name = min(askable, key=lambda name: round(_entropy_after(belief, name, left), 9))
    words = {**questions[name].answers, CANNOT_TELL: "Cannot tell"}
    return NextQuestion(name=name, text=questions[name].text, answers=words)


def _entropy_after(belief: _Belief, question: str, left: int) -> float:
    """The doubt expected to remain after a question and the best follow-up to each answer."""
    expected = 0.0
    for answer in key().questions[question].answers:
        chance, updated = _update(belief, question, answer)
        follow_ups = [
            _entropy_after(updated, name, left - 1)
            for name, q in key().questions.items()
            if left > 1 and q.after == (question, answer)
        ]
        entropy = -sum(p * math.log(p) for p in updated.values())
        expected += chance * min([entropy, *follow_ups])
    return expected


def _rank(belief: _Belief, unknown: _Belief, is_leaf: bool) -> _Belief:
    """A class that the key lacks keeps what the photo gave it, as no answer speaks of it."""
    known_share = 1 - sum(unknown.values())
    shares = {problem: known_share * p for problem, p in belief.items()}
    if not is_leaf:  # if its leaves are sound, any trouble lies outside the key
        shares[OTHER] += shares.pop(HEALTHY)
    for label, p in unknown.items():
        shares[label] = shares.get(label, 0) + p
    return dict(sorted(((k, round(p, 6)) for k, p in shares.items()), key=lambda pair: -pair[1]))


def _candidates(ranked: _Belief) -> list[str]:
    """The likeliest causes, but none that is less likely than something outside the key."""
    candidates, mass = [], 0.0
    for problem, p in list(ranked.items())[:MAX_CANDIDATES]:
        if mass >= CLEAR or problem == OTHER:
            break
        candidates.append(problem)
        mass += p
    return candidates


def _favours(question: str, answer: str, problem: str) -> bool:
    """Whether the problem gives this answer more often than problems do on average."""
    of_each = likelihoods()[question][answer]
    return of_each[problem] > sum(of_each.values()) / len(of_each)


def _reason(
    conclusion: str | None, alone: bool, question: NextQuestion | None, candidates: list[str]
) -> str:
    if question:
        return f"No one cause is clear yet. {question.text}"
    if not conclusion:
        fitting = " or ".join(map(in_words, candidates))
        could_be = fitting and f" It could be {fitting}."
        return f"The answers do not settle it.{could_be} Take a sample to a plant clinic."
    found = "a healthy leaf" if conclusion == HEALTHY else in_words(conclusion)
    if alone:
        return f"The answers alone point to {found}. The model could not name it from the photo."
    return f"The photo and the answers together point to {found}."
