"""What each photo teaches: its class, its visible signs, where they lie, or that it is no crop."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from riceleaf.core.errors import RiceleafError
from riceleaf.dataset.samples import Sample
from riceleaf.diseases.key import sign_likelihoods
from riceleaf.diseases.names import is_healthy
from riceleaf.diseases.signs import NO_SIGN, UNCLEAR
from riceleaf.model import Floats
from riceleaf.training.recipe import Recipe
from riceleaf.training.sign_table import SIGN_NAMES, Sighting, SignTable

Mask = NDArray[np.float32]  # (rows, columns) in 0-1, stretched over the photo

_OTHERS_SHARE = 0.12  # of the draws
_USUAL_SIGN = 0.15  # a class that shows a sign this often is trusted on a photo with that sign
_UNCLEAR_TRUST = 0.3
_MASK_SIDE = 64
_BOX_MARGIN = 0.015  # of the photo's side


@dataclass(frozen=True)
class Example:
    """Targets sum to how far they are trusted: zeros teach nothing."""

    path: Path
    digest: str
    classes: Floats
    signs: Floats = field(default_factory=lambda: np.zeros(len(SIGN_NAMES), np.float32))
    lesions: Mask | None = None
    is_crop: bool = True
    is_sound: bool = False  # it shows no damage anywhere
    weight: float = 1  # in the loss or, where photos are drawn at random, in the draw

    @property
    def is_located(self) -> bool:
        """Whether we know which parts of the photo still show its targets."""
        return self.lesions is not None or self.is_sound or not self.is_crop


def labelled(samples: Sequence[Sample], labels: Sequence[str], balance: bool) -> list[Example]:
    """Each photo with its class alone. With `balance`, every class has the same total weight."""
    counts, one_hot = Counter(s.label for s in samples), np.eye(len(labels), dtype=np.float32)
    return [
        Example(
            s.path,
            s.digest,
            one_hot[labels.index(s.label)],
            is_sound=is_healthy(s.label),
            weight=len(samples) / len(counts) / counts[s.label] if balance else 1,
        )
        for s in samples
    ]


def with_signs(samples: Sequence[Sample], labels: Sequence[str], table: SignTable) -> list[Example]:
    """Each photo with its class and its signs. A copy with no row in the table is left out."""
    looked_at = {(s.group, s.label) for s in samples if table.of(s.path)}
    if not looked_at:
        raise RiceleafError(f"No path in {table.path} is the ending of a training photo's path.")
    kept = [s for s in samples if table.of(s.path) or (s.group, s.label) not in looked_at]
    likelihoods = np.array(sign_likelihoods(SIGN_NAMES, labels))
    pairs = [
        (sample, example)
        for sample, plain in zip(kept, labelled(kept, labels, False), strict=True)
        if (example := _add_signs(plain, sample.label, table.of(sample.path), likelihoods))
    ]
    # Rare signs and small collections get more than their share, but not an equal one.
    kinds = [int(e.signs.argmax()) if e.signs.any() else s.label for s, e in pairs]
    cells = [(kind, s.collection) for kind, (s, _) in zip(kinds, pairs, strict=True)]
    in_kind, in_cell = Counter(kinds), Counter(cells)
    roots = {kind: sum(n**0.5 for (k, _), n in in_cell.items() if k == kind) for kind in in_kind}
    weights = np.array([(in_kind[c[0]] / in_cell[c]) ** 0.5 / roots[c[0]] for c in cells])
    weights *= [example.weight for _, example in pairs]
    weights /= weights.mean()
    return [replace(e, weight=float(w)) for (_, e), w in zip(pairs, weights, strict=True)]


def _add_signs(
    example: Example, label: str, sightings: Sequence[Sighting], likelihoods: NDArray[np.float64]
) -> Example | None:
    """None for a sick leaf on which nothing was seen: it would teach the scene."""
    if not sightings:
        return example
    seen = np.zeros(len(SIGN_NAMES))
    for one in sightings:
        settled = NO_SIGN if one.sign == UNCLEAR and is_healthy(label) else one.sign
        seen[SIGN_NAMES.index(settled)] += one.weight
    trust = np.minimum(likelihoods @ example.classes / _USUAL_SIGN, 1) ** 2
    trust[SIGN_NAMES.index(UNCLEAR)] = _UNCLEAR_TRUST
    # If the table gives two signs, the one that fits the photo's class weighs more.
    signs = seen * (0.5 + trust) / (seen @ (0.5 + trust))
    sign = SIGN_NAMES[signs.argmax()]
    if sign == NO_SIGN and not is_healthy(label):
        return None
    boxes = [] if sign in (NO_SIGN, UNCLEAR) else [one.box for one in sightings if one.box]
    return replace(
        example,
        classes=example.classes * np.float32(signs @ trust),
        signs=signs.astype(np.float32),
        lesions=_mask(boxes) if boxes else None,
        is_sound=sign == NO_SIGN and signs.max() > 0.7,
        weight=min(seen.sum(), 1),
    )


def _mask(boxes: Sequence[Sequence[float]]) -> Mask:
    mask = np.zeros((_MASK_SIDE, _MASK_SIDE), np.float32)
    for box in boxes:
        left, top = np.floor((np.array(box[:2]) - _BOX_MARGIN).clip(0) * _MASK_SIDE).astype(int)
        right, bottom = np.ceil((np.array(box[2:]) + _BOX_MARGIN) * _MASK_SIDE).astype(int)
        mask[top:bottom, left:right] = 1
    return mask


def with_others(
    examples: Sequence[Example], others: Sequence[Sample], recipe: Recipe
) -> list[Example]:
    """The examples, and photos of other things with a fixed share of the weight."""
    weight = _OTHERS_SHARE / (1 - _OTHERS_SHARE) * len(examples) / max(len(others), 1)
    weight = weight if recipe.draws else min(weight, 1)
    nothing = np.zeros_like(examples[0].classes)
    return [
        *examples,
        *(Example(s.path, s.digest, nothing, is_crop=False, weight=weight) for s in others),
    ]
