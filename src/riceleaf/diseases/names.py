"""One name for a class, however folders and tables spell it."""

import re
import unicodedata
from collections.abc import Collection, Iterable

RICE = "rice"
HEALTHY = "healthy"

# Whole names only: `sheath blight` is not `blight`, nor `neck blast` `blast`.
_ALIASES = {
    "bacterial_leaf_blight": ("bacterial blight", "blight", "leaf blight", "blb"),
    "blast": ("leaf blast",),
    "brown_spot": ("brown leaf spot", "brown spots"),
    "healthy": ("normal", "healthy leaf", "healthy leaves", "healthy plant"),
    "hispa": (),
    "leaf_scald": ("scald",),
    "leaf_smut": (),
    "narrow_brown_spot": ("narrow brown leaf spot",),
    "sheath_blight": (),
    "tungro": ("tungro virus",),
}
RICE_CLASSES = tuple(_ALIASES)

_OTHER_RICE_PROBLEMS = (
    *("bacterial leaf streak", "bacterial panicle blight", "bakanae", "dead heart", "false smut"),
    *("grassy stunt", "leaf folder", "neck blast", "ragged stunt", "sheath rot", "stem borer"),
)
_ON_MANY_CROPS = ("blight", "leaf blight", "bacterial blight", "brown spot", "brown leaf spot")
_RICE_WORD = re.compile("rice|paddy")
# Not `none`, which may well stand for "no disease".
_NO_LABEL = re.compile(
    r"|n/?a|n\.a|nan|null|<na>|#n/a|#(name|null|num|ref|value|div/0)|[–—]+|.*\?|tbd|todo"
    r"|unlabell?ed|notlabell?ed|nolabel|tolabel|unsorted|unknown|unsure|notsure"
)


def name_key(name: str) -> str:
    """What is left of a name without its case, spaces, underscores and hyphens.

    Args:
        name: A name as a user wrote it.
    """
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_\u200b\ufeff]|(?<!\d)-(?!\d)", "", folded)


def plot_key(name: str) -> str:
    """`Plot 7`, `plot_7` and `Plot07` are one plot. `1-2`, `1.2` and `12` are three."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    pieces = re.findall(r"\d+|[^\d\s_\-\u200b\ufeff]+", folded)
    return "".join(f"<{int(piece)}>" if piece.isdecimal() else piece for piece in pieces)


def class_key(name: str) -> str:
    """A class name's key, which also ignores the punctuation of a sentence around it.

    Args:
        name: A name as a user wrote it.
    """
    return name_key(_unpunctuated(name))


def _unpunctuated(name: str) -> str:
    return re.sub(r"""^[\s"'‘“]+|[\s"'’”.,;:!।。]+$""", "", name)  # noqa: RUF001


def means_no_label(name: str) -> bool:
    """Whether a name marks the lack of a label, as `NA`, `Unlabeled` or a doubtful `blast?` do.

    Args:
        name: A name as a user wrote it.
    """
    return bool(_NO_LABEL.fullmatch(class_key(name)))


_CLASS_OF = {name_key(a): label for label, more in _ALIASES.items() for a in (label, *more)}


def rice_class(name: str) -> str | None:
    """The known rice class that a name stands for, if any.

    Args:
        name: A name as a user wrote it.
    """
    return _CLASS_OF.get(re.sub(r"^\d+[.-]?|disease$", "", _RICE_WORD.sub("", class_key(name))))


def rice_problem(name: str) -> str | None:
    """Like `rice_class`, but it also knows the rice problems that the bundled models lack.

    Args:
        name: A name as a user wrote it.
    """
    others = {name_key(problem): problem for problem in _OTHER_RICE_PROBLEMS}
    return rice_class(name) or others.get(class_key(name))


def is_rice(names: Collection[str]) -> bool:
    """Whether class names are those of rice. Soybeans too get brown spot, and most crops blight.

    Args:
        names: Class names as users wrote them.
    """
    if any(re.search(r"(?<![a-z])(rice|paddy)", name.casefold()) for name in names):
        return True
    problems = {class_key(name) for name in names if rice_class(name) != HEALTHY}
    known = set(filter(rice_problem, problems))
    if known <= set(map(name_key, _ON_MANY_CROPS)):
        return known == problems and "brown_spot" in map(rice_class, known)
    return 2 * len(known) >= len(problems)


def match_names(names: Iterable[str], rice: bool, prefer: Iterable[str] = ()) -> dict[str, str]:
    """Map each spelling to its class. Classes outside the rice list keep the user's own name.

    Args:
        names: Class names as folders and tables spell them.
        rice: Whether common names of rice diseases become the standard ones.
        prefer: Spellings to use where one matches, such as a model's labels.
    """
    spelling = {class_key(name): name for name in prefer}
    return {
        name: (rice and rice_class(name))
        or spelling.setdefault(class_key(name), unicodedata.normalize("NFC", _unpunctuated(name)))
        for name in sorted(set(names))
    }


def is_healthy(label: str) -> bool:
    """Whether a class stands for a healthy plant.

    Args:
        label: A class name.
    """
    return rice_class(label) == HEALTHY or HEALTHY in re.split(r"[\W_]+", label.casefold())


def in_words(label: str) -> str:
    """A class name as it reads in a sentence.

    Args:
        label: A class name.
    """
    return label.replace("_", " ")
