"""An audit in a few plain sentences: what is wrong and what to do, the gravest first."""

from collections.abc import Iterator

from riceleaf.auditing.findings import Findings
from riceleaf.core.progress import counted
from riceleaf.diseases.names import in_words

ENOUGH = 30  # distinct photos in a class


class Audit(Findings):
    """What `audit` returns."""

    def __repr__(self) -> str:
        return f"<Audit: {self.advice[0]}>"

    @property
    def advice(self) -> list[str]:
        """An opening sentence, then one for each thing to do."""
        files = counted(len(self.dataset.samples), "readable file")
        opening = f"{counted(self.distinct, 'distinct photo')} in {files}."
        sentences = [*_on_scores(self), *_on_classes(self), *_on_files(self)]
        return [opening, *(sentences or ["The audit found nothing to fix."])]


def _on_scores(found: Findings) -> Iterator[str]:
    if found.leaked:
        yield (
            f"Do not report scores on the given split: it leaks, with copies of "
            f"{counted(len(found.leaked), 'test or validation file')} on its other side. "
            "riceleaf train leaves those out."
        )
    if found.copies:
        repeats = len(found.dataset.samples) - found.distinct
        yield (
            f"Split by group, never by file, because of {counted(repeats, 'repeat')} "
            "(copies or bursts). riceleaf does so itself; for other tools, use groups.csv."
        )
    if serious := [shortcut for shortcut in found.shortcuts if shortcut.serious]:
        scores = " or ".join(
            f"the {s.clue} ({s.scores.balanced_accuracy.value:.0%})" for s in serious
        )
        yield (
            f"Photograph every class in the same settings, and test on another collector's "
            f"photos: the class can be guessed from nothing but {scores}, where chance is "
            f"{serious[0].chance:.0%}."
        )
    if found.across_collections:
        yield (
            "Do not take the collections for independent tests of each other: they share "
            f"{counted(len(found.across_collections), 'photo')}."
        )


def _on_classes(found: Findings) -> Iterator[str]:
    classes = found.classes
    if found.unlabelled:
        photos = counted(len(found.unlabelled), "distinct photo")
        yield f"Label some of the {photos} with no label: riceleaf label picks the most useful."
    if len(classes) == 1:
        yield "Add a second class: a model needs at least two."
    if few := [f"{in_words(name)} ({len(g)})" for name, g in classes.items() if len(g) < ENOUGH]:
        yield f"Add photos to {', '.join(few)}: a class needs about {ENOUGH} distinct ones."
    if found.conflicts:
        photos = counted(len(found.conflicts), "photo")
        yield f"Pick one label for {photos} filed under two classes."
    doubts = []
    if found.mixed_scenes:
        doubts.append(f"{counted(len(found.mixed_scenes), 'scene')} filed under two classes")
    if suspects := {suspect.sample.group for suspect in found.suspects}:
        doubts.append(f"{counted(len(suspects), 'photo')} with the look of another class")
    if doubts:
        yield f"Check the labels of {' and '.join(doubts)}."


def _on_files(found: Findings) -> Iterator[str]:
    flawed = {"unreadable": found.dataset.unreadable, **found.flawed}
    if counts := [counted(len(files), f"{flaw} file") for flaw, files in flawed.items() if files]:
        yield f"Look at, and replace or remove: {', '.join(counts)}."
