"""One rank of test_ranks.py. It trains as usual, and saves what it saw and what it learned."""

import sys
from pathlib import Path

import torch

import riceleaf
from riceleaf.cli.app import app
from riceleaf.core.threads import RANK
from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.training import ranks
from riceleaf.training.engine import Engine
from riceleaf.training.job import Job, fit
from riceleaf.training.loaders import PLAIN, Views
from riceleaf.training.recipe import load_recipe

seen, load, fit_engine = [], Views.__getitem__, Engine.fit


def watched_load(views, view):
    if view.number != PLAIN:
        seen.append((view.example.digest, view.number))
    return load(views, view)


def watched_fit(engine, *arguments):
    fit_engine(engine, *arguments)
    torch.save({"weights": engine.network.state_dict(), "seen": seen}, f"{name}-{RANK}.pt")


Views.__getitem__, Engine.fit = watched_load, watched_fit
name, data = "normed", sys.argv[1]
with ranks.joined():
    app(["train", data, "--out", "run", "--recipe", "normed.toml"], standalone_mode=False)
    try:
        riceleaf.train(data, "run", recipe="normed.toml")
    except riceleaf.RiceleafError as error:
        Path(f"refusal-{RANK}").write_text(str(error))
    dataset = read_dataset(data)
    for name in ("plain", "frozen", "distilled"):
        recipe = load_recipe(f"{name}.toml")
        teacher = riceleaf.Model("run/model.onnx") if name == "distilled" else None
        fit(Job(recipe, teacher=teacher), split_dataset(dataset, recipe.split), Path("cache"))
