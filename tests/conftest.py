import os
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from filelock import FileLock
from hypothesis import settings
from leaves import CLASSES, draw_collection, draw_leaf

import riceleaf
from riceleaf.model import Model
from riceleaf.model.metadata import INFO_KEY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SMALL_BACKBONE = "mobilenetv3_small_100.lamb_in1k"
SLOW_FIXTURES = {"run_folder", "browser", "real_data"}  # a test that needs one is marked `slow`


def pytest_configure(config):
    if config.getoption("numprocesses", None):  # each worker, and all that it starts, gets a core
        for library in ("OMP", "OPENBLAS", "MKL"):
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or item.get_closest_marker("long"):
            item.add_marker(pytest.mark.slow)


def made_once(tmp_path_factory, name, make):
    """A folder that `make(folder)` fills once for all of xdist's workers. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    done = folder.with_name(f"{name}.done")
    with FileLock(folder.with_name(f"{name}.lock")):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return folder


def _command(args):
    return [sys.executable, "-m", "riceleaf", *map(str, args)]


def run_cli(*args, **options):
    return subprocess.run(_command(args), capture_output=True, encoding="utf-8", **options)


def start_cli(*args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(_command(args), encoding="utf-8", **pipes | options)


def quick_recipe(**changes):
    from riceleaf.training.recipe import load_recipe

    quick = {"arch": "light-cnn", "size": 48, "epochs": 2, "batch_size": 8}
    return load_recipe("default", **quick | changes)


def with_metadata(source, target, **changes):
    """Copy a model file, with fields of its `ModelInfo` changed."""
    info = Model(source).info
    changed = info.model_validate(info.model_dump() | changes)
    proto = onnx.load(source)
    next(e for e in proto.metadata_props if e.key == INFO_KEY).value = changed.model_dump_json()
    onnx.save(proto, target)
    return target


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Tests and the commands that they start never touch the user's cache or desks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RICELEAF_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("RICELEAF_DESKS", str(tmp_path_factory.mktemp("desks")))
        yield


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RICELEAF_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def collection(tmp_path_factory):
    return made_once(tmp_path_factory, "leaves", lambda folder: draw_collection(folder, count=30))


@pytest.fixture(scope="session")
def run_folder(collection, tmp_path_factory):
    """A finished run: a small pretrained backbone, frozen, on the drawn leaves."""
    if earlier := os.environ.get("RICELEAF_TEST_RUN"):  # for an install that cannot train
        return Path(earlier)

    def train(folder):
        recipe = quick_recipe(
            arch=SMALL_BACKBONE, size=128, epochs=15, frozen_views=200, split=(50, 30, 20)
        )
        riceleaf.train(collection, folder, recipe=recipe)

    return made_once(tmp_path_factory, "run", train)


@pytest.fixture(scope="session")
def model_path(run_folder):
    return run_folder / "model.onnx"


@pytest.fixture(scope="session")
def real_data():
    if "RICELEAF_DATA" not in os.environ:
        pytest.skip("RICELEAF_DATA does not name the folder of real photos")
    return Path(os.environ["RICELEAF_DATA"])


@pytest.fixture(scope="session")
def pile_folder(tmp_path_factory):
    """Unsorted photos, named for their classes: 36 distinct ones, two copies and a broken file."""
    folder = tmp_path_factory.mktemp("unsorted") / "pile"
    for seed in range(2000, 2012):
        (day := folder / f"day {seed % 2}").mkdir(parents=True, exist_ok=True)
        for label in CLASSES:
            draw_leaf(label, seed).save(day / f"{label}-{seed}.jpg", quality=92)
    draw_leaf("blast", 2000).save(folder / "blast-copy.png")
    draw_leaf("blast", 2000).rotate(180).save(folder / "blast-turned.jpg")
    (folder / "broken.jpg").write_text("no photo")
    return folder
