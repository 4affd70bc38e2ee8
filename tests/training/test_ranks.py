"""Training on two CPU ranks, started by `torchrun`."""

import csv
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import torch
from conftest import SMALL_BACKBONE, run_cli

from riceleaf.dataset.reader import read_dataset
from riceleaf.dataset.splits import split_dataset
from riceleaf.training.job import Job, fit
from riceleaf.training.networks.architectures import build_network
from riceleaf.training.recipe import load_recipe

pytestmark = pytest.mark.slow

RECIPES = {
    "normed": 'arch = "light-cnn"\nsize = 48\nepochs = 2\nbatch_size = 9',
    "plain": 'arch = "custom-cnn"\nsize = 48\nepochs = 1\nbatch_size = 21\ndropout = 0',
    "frozen": f'arch = "{SMALL_BACKBONE}"\nsize = 48\nepochs = 2\nfrozen_views = 1',
    "distilled": 'arch = "lesion-lite"\nsize = 64\nepochs = 1\ndraws = 16\nema = 0.5',
}


@pytest.fixture(scope="module")
def folder(collection, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    for name, recipe in RECIPES.items():
        (folder / f"{name}.toml").write_text(recipe)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    local = [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    zipped = shutil.make_archive(folder / "photos", "zip", collection)
    command = [*launch, *local, Path(__file__).with_name("watched_rank.py"), zipped]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    (folder / "stdout").write_text(done.stdout)
    return folder


def ranks_of(folder, name):
    return [torch.load(folder / f"{name}-{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("name", RECIPES)
def test_the_ranks_end_with_the_same_weights(name, folder):
    first, second = (rank["weights"] for rank in ranks_of(folder, name))
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_each_photo_is_seen_once_an_epoch(folder):
    with (folder / "run" / "split.csv").open(encoding="utf-8") as table:
        photos = [row["digest"] for row in csv.DictReader(table) if row["split"] == "train"]
    first, second = (rank["seen"] for rank in ranks_of(folder, "normed"))
    assert first and second
    assert Counter(first + second) == Counter((p, epoch) for p in photos for epoch in (1, 2))


def test_they_write_one_run(folder):
    names = {"model.onnx", "metrics.json", "split.csv", "predictions.csv", "report.html"}
    assert {path.name for path in (folder / "run").iterdir()} == {
        *names,
        *("charts", "tables"),
        "weights.safetensors",
        *(".riceleaf", ".riceleaf-digests"),
    }
    assert json.loads((folder / "run" / "metrics.json").read_text())["training"]["ranks"] == 2
    assert (folder / "stdout").read_text().count("Report:") == 1


def test_a_refusal_reaches_every_rank(folder):
    assert all("already holds" in (folder / f"refusal-{rank}").read_text() for rank in range(2))


def test_two_ranks_learn_what_one_does(folder, collection, tmp_path):
    recipe = load_recipe(folder / "plain.toml")
    split = split_dataset(read_dataset(collection), recipe.split)
    torch.manual_seed(recipe.seed)
    start = build_network(recipe, split.labels).head.weight
    alone = fit(Job(recipe), split, tmp_path)
    [together, _] = ranks_of(folder, "plain")
    moved = (alone.network.head.weight - start).norm()
    assert (together["weights"]["head.weight"] - alone.network.head.weight).norm() < 0.15 * moved


def test_other_commands_refuse_several_ranks(collection, tmp_path):
    done = run_cli("tune", collection, "--out", tmp_path, env=os.environ | {"WORLD_SIZE": "2"})
    assert (done.returncode, "Only train" in done.stderr) == (2, True)
