"""How a photo counts in a tally. The app has the same rule, under a parity test."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from riceleaf.diseases.names import class_key, in_english, is_healthy, means_no_label

Status = Literal["diseased", "healthy", "undecided", "not_rice", "unreadable"]
# Who says so, the most trusted first: a person, the app's questions, or a model.
Source = Literal["confirmed", "questions", "model"]

# What people write in place of a class.
PLAIN_WORDS: dict[str, Status] = {
    **dict.fromkeys(("none", "nil", "no", "nothing", "absent", "ok", "negative"), "healthy"),
    **dict.fromkeys(("nodisease", "nosymptom", "nosymptoms", "nodamage", "noproblem"), "healthy"),
    **dict.fromkeys(("notdiseased", "notsick", "notinfected", "uninfected", "clean"), "healthy"),
    **dict.fromkeys(("nondiseased", "diseasefree", "nolisteddisease", "false"), "healthy"),
    **dict.fromkeys(("n", "symptomless", "asymptomatic"), "healthy"),
    **dict.fromkeys(("y", "yes", "diseased", "disease", "sick", "present", "other"), "diseased"),
    **dict.fromkeys(("positive", "infected", "unhealthy", "nothealthy", "true"), "diseased"),
    **dict.fromkeys(("notrice", "notaleaf", "notariceleaf"), "not_rice"),
}
# A denial or a doubt names no class: `not blast`, `maybe blast`, `blast or brown spot`.
HEDGE = re.compile(
    r"^(not?|non|maybe|perhaps|possibl[ey]|probabl[ey]|likely|suspect(ed)?)[ _-]|[ _]or[ _]"
)


class Finding(NamedTuple):
    status: Status
    cause: str = ""  # of a diseased leaf; empty if the cause is unsure
    source: Source = "model"


def find(
    claims: Sequence[str], verdict: str, diseased: bool | None, classes: Collection[str] = ()
) -> Finding:
    """What one photo shows.

    `claims` holds the class that each `Source` names, in that order, as `match_names` spells it.
    The model's `verdict` and `diseased` decide if none names a class. `classes` are the model's.
    """
    for name, source in zip(claims, get_args(Source), strict=True):
        if meant := meaning(name, classes):
            return Finding(*meant, source)
    if verdict == "unreadable":
        return Finding("unreadable")
    if verdict == "not_rice":
        return Finding("not_rice")
    return Finding("diseased" if diseased else "undecided")


def meaning(name: str, classes: Collection[str] = ()) -> tuple[Status, str] | None:
    """The status and the cause that a name stands for, or None if it says nothing.

    A bare number is a score on some scale. It names a class only if it is one of `classes`.
    """
    english = in_english(name)
    if status := PLAIN_WORDS.get(class_key(english)):
        return status, ""
    vague = means_no_label(name) or HEDGE.search(english.lower()) or not any(map(str.isalpha, name))
    if vague and name not in classes:
        return None
    return ("healthy", "") if is_healthy(name) else ("diseased", name)


def joint_finding(copies: Collection[Finding]) -> Finding:
    """One finding for the copies of a photo, from the most trusted source that decides any."""
    for source in get_args(Source):
        found = {finding for finding in copies if finding.source == source}
        statuses = {finding.status for finding in found} - {"undecided"}
        if len(statuses) > 1:
            return Finding("undecided", source=source)
        if statuses:
            causes = {finding.cause for finding in found} - {""}
            return Finding(statuses.pop(), causes.pop() if len(causes) == 1 else "", source)
    return Finding("undecided")
