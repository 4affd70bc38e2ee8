"""The words of the guide and the key, in English and in each language of translations/."""

import tomllib
from typing import Any

from riceleaf.diseases.guide import guide
from riceleaf.diseases.key import key
from riceleaf.diseases.names import TRANSLATIONS


def words(language: str = "en") -> dict[str, Any]:
    """The guide, and the key's questions and answers. Sources stay as they are.

    A translation is keyed by the English text. So a text that changes shows in English until it
    is translated again, and never as outdated advice. An unknown language gets English.
    """
    questions = key().questions
    english = {
        "guide": guide().model_dump(),
        "key": {name: q.model_dump(include={"text", "answers"}) for name, q in questions.items()},
    }
    file = TRANSLATIONS / f"{language}.toml"
    translated = tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    return {part: _translate(texts, translated) for part, texts in english.items()}


def _translate(english: Any, translated: dict[str, str]) -> Any:
    if isinstance(english, dict):
        return {name: _translate(value, translated) for name, value in english.items()}
    if isinstance(english, list):
        return [_translate(text, translated) for text in english]
    return translated.get(english, english)
