"""Catalogues: every word that the page shows in one language, so that a translation is one file."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from riceleaf.core.errors import UsageError
from riceleaf.core.files import StrPath
from riceleaf.core.progress import note
from riceleaf.diseases import languages
from riceleaf.diseases.guide import Entry, LookAlike, entry_key
from riceleaf.diseases.names import RICE, in_words
from riceleaf.diseases.signs import SIGNS
from riceleaf.model.metadata import ModelInfo

Catalogue = dict[str, Any]

ENGLISH = "en"
FOLDER = Path(__file__).parent / "languages"
SHIPPED = (ENGLISH, *sorted({path.stem for path in FOLDER.glob("*.json")} - {ENGLISH}))
PLACEHOLDER = re.compile(r"\{\w+\}")

_WORDED_PARTS = ("page", "reasons", "signs", "names", "guide", "key")
_ADDABLE: dict[str, type[Entry | LookAlike]] = {"entries": Entry, "look_alikes": LookAlike}
# Language, script, region and variant. Browsers refuse to format a number for any other tag.
_TAG = re.compile(r"[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?(-[a-z\d]{5,8})?", re.I | re.ASCII)
# What an editor leaves of the letters that its encoding lacks.
_LOST_LETTERS = re.compile(r"\?[?\w]|[\ufffd\ud800-\udfff]")
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}  # by Unicode's bidirectional class


def catalogues(info: ModelInfo, translation: StrPath | None = None) -> list[Catalogue]:
    """One catalogue for each language. The first is for phones that ask for none of the others.

    A user's `translation` comes first, and replaces its language if that is shipped. The guide
    entries that it adds show in every language.
    """
    first = _shipped(ENGLISH, info) if translation is None else _read(translation, info)
    others = [_shipped(tag, info) for tag in SHIPPED if tag != _language(first)]
    for catalogue in others:
        for key, entry in first["guide"]["entries"].items():
            catalogue["guide"]["entries"].setdefault(key, entry)
    return [first, *others]


def isolate_english(catalogue: Catalogue) -> Catalogue:
    """Mark the English that is left in a right-to-left catalogue, or browsers would reorder it."""

    def isolate(words: Any) -> Any:
        if isinstance(words, dict):
            return {key: isolate(value) for key, value in words.items()}
        if isinstance(words, list):
            return [isolate(text) for text in words]
        leave = not words or _is_address(words) or "rtl" in _directions(words)
        return words if leave else f"\N{LEFT-TO-RIGHT ISOLATE}{words}\N{POP DIRECTIONAL ISOLATE}"

    if catalogue["direction"] == "ltr":
        return catalogue
    return catalogue | {part: isolate(catalogue[part]) for part in _WORDED_PARTS}


def _shipped(tag: str, info: ModelInfo) -> Catalogue:
    unlisted = [label for label in info.labels if info.crop != RICE or not entry_key(label)]
    own = json.loads((FOLDER / f"{tag}.json").read_bytes())
    return {
        **own,
        "signs": own.get("signs", SIGNS),
        "names": {label: in_words(label) for label in unlisted},
        **languages.words(tag),
    }


def _read(path: StrPath, info: ModelInfo) -> Catalogue:
    """A user's translation, laid over the shipped words of its language or else over English."""
    try:
        given = json.loads(Path(path).read_bytes())
        if not isinstance(given, dict):
            raise ValueError("it must be an object.")
        language = _language(given)
        unused: list[str] = []
        base = _shipped(language if language in SHIPPED else ENGLISH, info)
        merged: Catalogue = _overlay(base, given, "", unused)
        merged["direction"] = _direction(merged, given.get("direction"))
    except UnicodeDecodeError as error:
        raise UsageError(f"The translation {path} is not UTF-8. Save it as UTF-8.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"The translation {path} cannot be used: {error}") from error
    if unused:
        note(f"The page does not use these keys of {path}: {', '.join(unused)}.")
    return merged


def _language(catalogue: Catalogue) -> str:
    """The tag without its script and region."""
    tag = catalogue.get("language") or ENGLISH
    if not (isinstance(tag, str) and _TAG.fullmatch(tag)):
        raise ValueError(f"language is “{tag}”, but must be a language tag, such as bn or ur-PK.")
    return tag.partition("-")[0].lower()


def _direction(catalogue: Catalogue, stated: object) -> str:
    # Plain Latin letters may be English that is not translated yet, so they have no say.
    text = re.sub("[A-Za-z]", "", json.dumps(catalogue, ensure_ascii=False))
    written = next((direction for direction, _ in Counter(_directions(text)).most_common(1)), None)
    if stated and stated not in ("ltr", "rtl"):
        raise ValueError(f"direction is “{stated}”, but must be ltr or rtl.")
    if stated and written and stated != written:
        raise ValueError(f"direction is {stated}, but its words are in a script written {written}.")
    return str(stated or written or "ltr")


def _directions(text: str) -> Iterator[str]:
    return filter(None, (_DIRECTIONS.get(unicodedata.bidirectional(letter)) for letter in text))


def _overlay(base: Any, given: Any, key: str, unused: list[str]) -> Any:
    """`given` in the shape of `base`, which fills in what is missing or empty."""
    if given is None or given == [] or (isinstance(given, str) and not given.strip()):
        return base
    if not isinstance(given, type(base)):
        kinds = {dict: "an object", list: "a list of texts", str: "text", bool: "true or false"}
        raise ValueError(f"{key} must be {kinds[type(base)]}.")
    if isinstance(given, dict):
        prefix = key and f"{key}."
        base = base | _additions(base, given, key)
        unused += [prefix + name for name in given if name not in base]
        return {k: _overlay(v, given.get(k), prefix + k, unused) for k, v in base.items()}
    if isinstance(given, list):
        pairs = zip(base + [""] * len(given), given, strict=False)
        return [text for pair in pairs if (text := _overlay(*pair, key, unused))]
    if isinstance(given, str):
        if set(PLACEHOLDER.findall(given)) != set(PLACEHOLDER.findall(base)):
            raise ValueError(f"{key} must have the same placeholders as “{base}”")
        if _LOST_LETTERS.search(given) and not _is_address(given):
            raise ValueError(
                f"{key} has question marks in place of letters, as saving in ANSI leaves. "
                "Type them again, and save the file as UTF-8."
            )
    return given


def _additions(base: dict[str, Any], given: dict[str, Any], key: str) -> dict[str, Any]:
    """The entries or look-alikes that a user adds to the guide, with their empty parts."""
    if not (shape := _ADDABLE.get(key.rpartition(".")[2])):
        return {}
    added = {}
    for name in (name for name in given if name not in base):
        try:
            added[name] = shape.model_validate(given[name]).model_dump()
        except ValidationError as error:
            parts = ", ".join(".".join(map(str, fault["loc"])) for fault in error.errors())
            raise ValueError(
                f"{key}.{name} is new, so it must be whole. Missing or wrong: {parts or 'all'}."
            ) from error
    return added


def _is_address(text: str) -> bool:
    return "://" in text
