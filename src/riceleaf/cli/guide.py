"""`riceleaf guide`, and the advice that `diagnose` prints for one photo."""

import shutil
import textwrap
from collections.abc import Iterable
from typing import Annotated

from typer import Argument

import riceleaf
from riceleaf.diagnosis.inquiry import Inquiry
from riceleaf.diagnosis.questions import ask, leaves_standing
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.diseases.guide import Entry, Guide, entry_key
from riceleaf.diseases.key import CANNOT_TELL, key, separating_question, usual_answers
from riceleaf.diseases.names import RICE

_BY_ANSWERS_ALONE = "The bundled models have no photos of it. Only diagnose --ask can reach it."


def guide(
    disease: Annotated[str | None, Argument(help="Leave it out to list them all.")] = None,
) -> None:
    """Show a disease's signs, its look-alikes and what to do.

    Example: riceleaf guide blast
    """
    whole = riceleaf.guide()
    body = _contents(whole) if disease is None else _in_full(riceleaf.guide(disease))
    if disease and entry_key(disease) in key().passes_for:
        body += f"\n{_wrap(_BY_ANSWERS_ALONE)}\n"
    print(body + _section("Take a sample to a plant clinic when", whole.clinic))
    print(_wrap(whole.notice))


def advice(diagnosis: Diagnosis) -> str:
    """What to do about a named cause, or else how to check the likeliest one in the field.

    For a rice model only. A person's answers to the questions count before the photo's verdict.
    """
    whole, inquiry = riceleaf.guide(), diagnosis.inquiry
    named, candidates = diagnosis.label, diagnosis.candidates
    told = inquiry and set(inquiry.answers.values()) - {CANNOT_TELL}
    if inquiry and told and not leaves_standing(inquiry, diagnosis):
        named, candidates = inquiry.conclusion, inquiry.candidates
    problems = list(dict.fromkeys(filter(None, map(entry_key, candidates))))
    text = _answers(inquiry) if inquiry else ""
    for problem in problems:
        entry = whole.entries[problem]
        text += _section(f"Signs: {entry.name}", entry.signs[:2])
    if problems and named:
        entry = whole.entries[problems[0]]
        text += _section("Look-alikes", _look_alikes(entry))
        text += _section("What to do", entry.actions)
    elif problems and entry_key(candidates[0]):
        text += _section("Check in the field", _field_checks(problems, inquiry or diagnosis))
    text += _next_step(diagnosis)
    if problems:
        text += f"\nMore: riceleaf guide {problems[0]}\n{_wrap(whole.notice)}\n"
    return text


def _answers(inquiry: Inquiry) -> str:
    questions, answers = key().questions, inquiry.answers
    told = [f"{questions[q].text} {questions[q].answers[answers[q]]}." for q in inquiry.rests_on]
    return _section("It rests on these answers", told)


def _field_checks(problems: list[str], result: Diagnosis | Inquiry) -> list[str]:
    """How to tell the first candidate from the others. If it is alone, from the next class."""
    first, *rivals = problems
    runners_up = [k for k in map(entry_key, result.probabilities) if k and k != first]
    return [_field_check(first, rival) for rival in rivals or runners_up[:1]]


def _field_check(one: str, other: str) -> str:
    """The guide's check for this pair. If it has none, the question that separates them."""
    entries = riceleaf.guide().entries
    choice = f"{entries[one].name.capitalize()} or {entries[other].name}?"
    if look_alike := entries[one].look_alikes.get(other):
        return f"{choice} {look_alike.check}"
    name = separating_question(one, other)
    question = key().questions[name]
    expected = (
        f"“{question.answers[usual_answers(name, problem)[0]]}” fits {entries[problem].name}."
        for problem in (one, other)
    )
    return " ".join([choice, question.text, *expected])


def _next_step(diagnosis: Diagnosis) -> str:
    if not diagnosis.inquiry:
        if diagnosis.cause == "mixed" or not ask(diagnosis, crop=RICE).inquiry:
            return ""
        aim = "check" if diagnosis.label else "settle"
        return f"\nTo {aim} it with up to three questions, add --ask.\n"
    if not (question := diagnosis.inquiry.question):
        return ""
    choices = [f"--answer {question.name}={a}: {text}" for a, text in question.answers.items()]
    return _section(_wrap(f"Next: {question.text}"), choices)


def _contents(whole: Guide) -> str:
    questions = [f"{name}={'|'.join(q.answers)}: {q.text}" for name, q in key().questions.items()]
    return (
        "For one entry in full: riceleaf guide NAME\n"
        + _section("Entries", [f"{name}: {e.signs[0]}" for name, e in whole.entries.items()])
        + _section("The bundled model does not know", whole.unknown.values())
        + _section("Questions, for diagnose --answer", questions)
    )


def _in_full(entry: Entry) -> str:
    return (
        f"{entry.name.capitalize()}\n{_wrap(entry.cause)}\n"
        + _section("Signs", entry.signs)
        + _section("Favoured by", [entry.favoured_by])
        + _section("Look-alikes", _look_alikes(entry))
        + _section("What to do", entry.actions)
        + _section("Sources", entry.sources)
    )


def _look_alikes(entry: Entry) -> list[str]:
    return [
        f"{other.name.capitalize()}. {other.check or 'This guide has no field check for it.'}"
        for other in entry.look_alikes.values()
    ]


def _section(title: str, points: Iterable[str]) -> str:
    lines = "".join(_wrap(point, "  - ") + "\n" for point in points if point)
    return lines and f"\n{title}\n{lines}"


def _wrap(text: str, bullet: str = "") -> str:
    return textwrap.fill(
        text,
        min(shutil.get_terminal_size().columns, 100),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,  # addresses stay whole, to be clicked
        break_on_hyphens=False,
    )
