"""The papers' networks, each under its own recipe, on the bundled model's split."""

from pathlib import Path

from left_out.photos import NEVER_SHIPPED, Photos
from riceleaf.model import Model, open_model
from riceleaf.training.comparison import compare_on
from riceleaf.training.recipe import load_recipe


def train_baselines(photos: Photos, out: Path) -> dict[str, Model]:
    recipes = {
        "custom-cnn": load_recipe("paper-1", balance=True),
        "light-cnn": load_recipe("paper-2", balance=True),
    }
    split = photos.without([NEVER_SHIPPED])
    comparison = compare_on(photos.rice, [split], recipes, out, "the bundled model's split")
    return {name: open_model(out / c.runs[0]) for name, c in comparison.contenders.items()}
