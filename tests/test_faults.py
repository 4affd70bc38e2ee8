"""Jobs that are killed, interrupted or out of disk: nothing passes for whole, and a rerun ends it.

RICELEAF_KILLS raises the number of random moments.
"""

import json
import os
import random
import re
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress

import pytest
from conftest import SMALL_BACKBONE, run_cli, start_cli
from leaves import draw_collection

import riceleaf
from riceleaf.core.errors import UsageError
from riceleaf.model import Model

KILLS = int(os.environ.get("RICELEAF_KILLS", 1))
LONG_JOBS = [pytest.param(name, marks=pytest.mark.long) for name in ("train", "compare")]
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and setrlimit")


@pytest.fixture(scope="module")
def commands(model_path, tmp_path_factory):
    data = draw_collection(tmp_path_factory.mktemp("data"), count=6, first_seed=300)
    recipe = tmp_path_factory.mktemp("recipe") / "quick.toml"
    recipe.write_text('arch = "custom-cnn"\nsize = 48\nepochs = 20\npatience = 0\n')
    many = tmp_path_factory.mktemp("many")
    for number in range(30):
        shutil.copytree(data, many / str(number))
    small = ("--out", "out", "--recipe", recipe)
    return {
        "train": ("train", data, *small),
        "adapt": ("adapt", data, "--out", "out", "--model", model_path),
        "compare": ("compare", data, *small, "--arch", "custom-cnn", "--repeats", 1),
        "diagnose": ("diagnose", many, "--model", model_path, "--output", "out.csv"),
        "measure": ("measure", many, "--output", "out.csv"),
        "survey": ("survey", data, "--out", "out", "--model", model_path),
    }


def untimed(fields):
    return {key: value for key, value in fields.items() if key not in ("ms_per_photo", "megabytes")}


def results(folder):
    """What a user sees, less what holds a timing. A model must open and a page must end."""
    found = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        if path.is_dir() or any(part.startswith(".") or part == "cache" for part in name.parts):
            continue
        if path.suffix == ".onnx":
            found[name] = Model(path).info.name
        elif path.stem in ("model", "models") and path.parent.name == "tables":
            found[name] = len(path.read_bytes().splitlines())
        elif path.suffix == ".html":
            found[name] = path.read_bytes().rstrip()[-7:]
        elif path.suffix == ".json":
            found[name] = json.loads(path.read_bytes(), object_hook=untimed)
        else:
            found[name] = path.read_bytes()
    return found


def own_cache(folder, **more):
    """So that a job in that folder has work to do, and resumes only its own."""
    return {"cwd": folder, "env": os.environ | {"RICELEAF_CACHE": f"{folder}-cache", **more}}


def begin(command, folder):
    """Returns once the job has touched the disk, which is after its imports."""

    def touched():
        with suppress(FileNotFoundError):
            return {
                path: path.stat().st_mtime_ns for path in (*folder.glob("*"), *folder.glob("*/.*"))
            }

    before, job = touched(), start_cli(*command, **own_cache(folder))
    while job.poll() is None and touched() == before:
        time.sleep(0.005)
    return job


def little_room():
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))


@posix
@pytest.mark.parametrize("name", ["adapt", "diagnose", "measure", "survey", *LONG_JOBS])
def test_a_rerun_ends_a_broken_job_with_the_results_of_an_unbroken_one(name, commands, tmp_path):
    command, dice = commands[name], random.Random(name)
    (unbroken := tmp_path / "unbroken").mkdir()
    job, start = begin(command, unbroken), time.monotonic()
    job.communicate()
    seconds, expected = time.monotonic() - start, results(unbroken)
    assert job.returncode == 0 and expected

    stopped = 0
    for attempt in range(KILLS):
        (folder := tmp_path / str(attempt)).mkdir()
        # With little room, Python 3.11 would leave half-written bytecode for later tests.
        options = own_cache(folder, PYTHONDONTWRITEBYTECODE="1")
        full = run_cli(*command, **options, preexec_fn=little_room)
        assert (full.returncode, "Traceback" in full.stderr) == (1, False)
        assert re.search("too large|disk", full.stderr) and not results(folder)
        for sent in dice.sample([signal.SIGKILL, signal.SIGINT], 2):
            job = begin(command, folder)
            time.sleep(dice.uniform(0, 0.45 * seconds))
            job.send_signal(sent)
            assert "Traceback" not in job.communicate()[1]
            assert all(expected[path] == found for path, found in results(folder).items())
            stopped += job.returncode in (-sent, 130)
        if results(folder) != expected:
            done = run_cli(*command, **own_cache(folder))
            assert done.returncode == 0, done.stderr
            assert results(folder) == expected
            assert not [
                *folder.glob(".*.unfinished*"),
                *folder.glob(".*.partial"),
                *folder.glob("out/.unfinished*"),
            ]
    assert stopped >= KILLS


@pytest.mark.parametrize("name", ["adapt", "audit", "evaluate", "compare", "tune"])
def test_results_in_the_folder_are_not_replaced_unasked(name, collection, tmp_path):
    for result in ("report.html", "recipe.toml"):
        (tmp_path / result).write_text("earlier")
    more = [["light-cnn"]] if name == "compare" else []
    with pytest.raises(UsageError, match="--overwrite"):
        getattr(riceleaf, name)(collection, tmp_path, *more)


@pytest.mark.slow
def test_with_no_network_a_missing_backbone_is_named_before_any_work(collection, tmp_path):
    with socket.socket() as dead:  # bound but not listening, so it refuses
        dead.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{dead.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "empty"),
            "no_proxy": "127.0.0.1",
        }
        command = ("train", collection, "--out", tmp_path / "run", "--arch", SMALL_BACKBONE)
        done = run_cli(*command, env=os.environ | hub)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "--weights" in line) == (1, True)
    assert not (tmp_path / "run").exists()
