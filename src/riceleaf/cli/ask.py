"""`diagnose --ask` and `--answer`. Questions go to standard error, so results can be piped."""

import sys
from collections.abc import Iterable, Iterator

from riceleaf.core.progress import note
from riceleaf.diagnosis.inquiry import NextQuestion
from riceleaf.diagnosis.questions import Answers, ask
from riceleaf.diagnosis.verdicts import Diagnosis
from riceleaf.diseases.names import name_key

_BACK = "b"


def with_answers(
    diagnoses: Iterable[Diagnosis], given: Answers, interactive: bool, crop: str
) -> Iterator[Diagnosis]:
    """Each diagnosis, with what the answers add to it."""
    # The progress bar must be gone before the first question.
    for diagnosis in list(diagnoses) if interactive else diagnoses:
        answered = ask(diagnosis, given, crop)
        yield _interview(answered) if interactive else answered


def _interview(diagnosis: Diagnosis) -> Diagnosis:
    """Ask until no question is left, or the input ends."""
    note(f"\n{diagnosis.path}: {diagnosis.reason}")
    if not diagnosis.inquiry:
        note("No question applies to this photo.")
    steps = [diagnosis]
    while (inquiry := steps[-1].inquiry) and (question := inquiry.question):
        answer = _prompt(question, can_go_back=len(steps) > 1)
        if answer is None:
            break
        if answer == _BACK:
            steps.pop()
        else:
            steps.append(ask(steps[-1], {question.name: answer}))
    note("")
    return steps[-1]


def _prompt(question: NextQuestion, can_go_back: bool) -> str | None:
    """An answer, chosen by its number or its name. None if the input has ended."""
    note(f"\n{question.text}")
    choices = {_BACK: _BACK} if can_go_back else {}
    for number, (answer, text) in enumerate(question.answers.items(), 1):
        note(f"  {number}  {text}")
        choices |= {str(number): answer, name_key(answer): answer}
    back = f", or {_BACK} to go back" if can_go_back else ""
    while True:
        print(f"Choose 1-{len(question.answers)}{back}: ", end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return None
        if answer := choices.get(name_key(line), ""):
            return answer
