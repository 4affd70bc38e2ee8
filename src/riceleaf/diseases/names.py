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


def name_key(name: str) -> str:
    """What is left of a name without its case, spaces, underscores and hyphens."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\s_]|(?<!\d)-(?!\d)", "", folded)


_CLASS_OF = {name_key(a): label for label, more in _ALIASES.items() for a in (label, *more)}


def rice_class(name: str) -> str | None:
    """The known rice class that a name stands for, if any."""
    return _CLASS_OF.get(re.sub(r"^\d+[.-]?|disease$", "", _RICE_WORD.sub("", name_key(name))))


def is_rice(names: Collection[str]) -> bool:
    """Whether class names are those of rice. Soybeans too get brown spot, and most crops blight."""
    if any(re.search(r"(?<![a-z])(rice|paddy)", name.casefold()) for name in names):
        return True
    problems = {name_key(name) for name in names if rice_class(name) != HEALTHY}
    known = {k for k in problems if rice_class(k) or k in map(name_key, _OTHER_RICE_PROBLEMS)}
    if known <= set(map(name_key, _ON_MANY_CROPS)):
        return known == problems and "brown_spot" in map(rice_class, known)
    return 2 * len(known) >= len(problems)


def match_names(names: Iterable[str], rice: bool, prefer: Iterable[str] = ()) -> dict[str, str]:
    """Map each spelling to its class. Classes outside the rice list keep the user's own name."""
    spelling = {name_key(name): name for name in prefer}
    return {
        name: (rice and rice_class(name))
        or spelling.setdefault(name_key(name), unicodedata.normalize("NFC", name.strip()))
        for name in sorted(set(names))
    }


def is_healthy(label: str) -> bool:
    return rice_class(label) == HEALTHY or HEALTHY in re.split(r"[\W_]+", label.casefold())


def in_words(label: str) -> str:
    return label.replace("_", " ")
