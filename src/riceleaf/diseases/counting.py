"""How a photo counts in a tally. The app has the same rule, under a parity test."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from riceleaf.diseases.names import class_key, is_healthy, means_no_label

Status = Literal["diseased", "healthy", "undecided", "not_rice", "unreadable"]
# Who says so, the most trusted first: a person, the app's questions, or a model.
Source = Literal["confirmed", "questions", "model"]

# What people write in place of a class.
_PLAIN_WORDS: dict[str, Status] = {
    **dict.fromkeys(("none", "nil", "no", "nodisease", "nosymptoms", "absent", "ok"), "healthy"),
    **dict.fromkeys(("negative", "notdiseased"), "healthy"),
    **dict.fromkeys(("yes", "diseased", "disease", "sick", "present", "other"), "diseased"),
    **dict.fromkeys(("positive", "unhealthy", "nothealthy"), "diseased"),
    **dict.fromkeys(("notrice", "notaleaf"), "not_rice"),
}


class Finding(NamedTuple):
    status: Status
    cause: str = ""  # of a diseased leaf; empty if the cause is unsure
    source: Source = "model"


def find(claims: Sequence[str], verdict: str, diseased: bool | None) -> Finding:
    """What one photo shows.

    `claims` holds the class that each `Source` names, in that order, as `match_names` spells it.
    The model's `verdict` and `diseased` decide if none names a class.
    """
    for name, source in zip(claims, get_args(Source), strict=True):
        if meant := meaning(name):
            return Finding(*meant, source)
    if verdict == "unreadable":
        return Finding("unreadable")
    if verdict == "not_rice":
        return Finding("not_rice")
    return Finding("diseased" if diseased else "undecided")


def meaning(name: str) -> tuple[Status, str] | None:
    """The status and the cause that a name stands for, or None if it says nothing."""
    if means_no_label(name):
        return None
    if status := _PLAIN_WORDS.get(class_key(name)):
        return status, ""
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
