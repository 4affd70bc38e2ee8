"""Which visible signs an adapted model may name beside each class."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from riceleaf.diseases.guide import entry_key
from riceleaf.diseases.key import key
from riceleaf.diseases.names import RICE
from riceleaf.diseases.signs import SIGNS
from riceleaf.model.metadata import ModelInfo


def sign_mask(base: ModelInfo, labels: Sequence[str], local: Collection[str]) -> NDArray[np.bool_]:
    """Whether each sign may be named with each class, as (classes, signs).

    The signs are not refitted. Where local photos overrule the model's class, its sign may well be
    the wrong class's. So a local class keeps only the signs that the key gives it.
    """

    def allowed(label: str, sign: str) -> bool:
        if label not in local or sign not in SIGNS:
            return True
        return base.crop == RICE and _shows(entry_key(label), sign)

    return np.array([[allowed(label, sign) for sign in base.signs] for label in labels])


def _shows(problem: str | None, sign: str) -> bool:
    expected = key().problems.get(problem or "", {})
    return all(
        question in expected and answer in expected[question].usual + expected[question].sometimes
        for question, answer in key().signs[sign].items()
    )
