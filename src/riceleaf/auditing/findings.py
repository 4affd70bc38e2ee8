"""All that an audit finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from riceleaf.auditing.labels import Suspect
from riceleaf.auditing.shortcuts import Shortcut
from riceleaf.dataset.reader import Dataset, by_group
from riceleaf.dataset.samples import Sample

Groups = list[list[Sample]]


@dataclass(frozen=True)
class Findings:
    dataset: Dataset
    conflicts: Groups  # one photo under two labels
    mixed_scenes: Groups  # one scene under two labels, perhaps with two leaves
    suspects: list[Suspect]
    flawed: dict[str, list[Sample]]  # by flaw
    shortcuts: list[Shortcut]  # empty if there are too few photos to tell

    @property
    def distinct(self) -> int:
        return len(by_group(self.dataset.samples))

    @property
    def classes(self) -> dict[str, Groups]:
        """Each class's distinct photos. An empty class folder has none."""
        return {
            label: by_group(s for s in self.dataset.samples if s.label == label)
            for label in sorted(set(self.dataset.spellings.values()))
        }

    @property
    def unlabelled(self) -> Groups:
        """The distinct photos that have no label, with their files."""
        groups = by_group(self.dataset.samples)
        return [group for group in groups if not any(sample.label for sample in group)]

    @property
    def copies(self) -> Groups:
        """The groups of more than one file, the largest first."""
        groups = [group for group in by_group(self.dataset.samples) if len(group) > 1]
        return sorted(groups, key=len, reverse=True)

    @property
    def across_split(self) -> Groups:
        parts = {"train", "val", "test"}
        return [group for group in self.copies if len({s.given for s in group} & parts) > 1]

    @property
    def leaked(self) -> list[Sample]:
        """Test photos with a copy in training or validation, and validation photos in training."""
        return [
            sample
            for group in self.across_split
            for sample in group
            if sample.given == "test"
            or (sample.given == "val" and any(s.given == "train" for s in group))
        ]

    @property
    def across_collections(self) -> Groups:
        return [group for group in self.copies if len({s.collection for s in group}) > 1]

    def rows(self) -> Iterator[tuple[Path, str, str, str]]:
        """Path, label, finding and detail, for every file that has a finding."""

        def row(sample: Sample, finding: str, detail: str) -> tuple[Path, str, str, str]:
            return sample.path, sample.label, finding, detail

        for path, cause in self.dataset.unreadable.items():
            yield path, "", "unreadable", cause
        for finding, groups in {
            "one photo under two labels": self.conflicts,
            "one scene under two labels": self.mixed_scenes,
            "crosses the split": self.across_split,
            "in two collections": self.across_collections,
        }.items():
            yield from (row(s, finding, f"group {s.group}") for group in groups for s in group)
        for suspect in self.suspects:
            yield row(suspect.sample, "likely wrong label", f"looks like {suspect.looks_like}")
        if self.dataset.labels:  # among labelled photos, a missing label may be an oversight
            yield from (row(s, "no label", "") for s in self.dataset.samples if not s.label)
        for flaw, samples in self.flawed.items():
            yield from (row(s, flaw, f"{s.width}x{s.height} pixels") for s in samples)
