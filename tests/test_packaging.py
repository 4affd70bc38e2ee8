"""What is shipped: the public names, the licences and the Dockerfile.

No container engine is needed. The Dockerfile's steps run in a folder and a virtual environment,
which shows that they work together, but not that the image builds.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from conftest import run_cli
from leaves import draw_leaf, encode
from typer.testing import CliRunner

import riceleaf
from riceleaf.cli.app import app
from riceleaf.cli.wildcards import expand_for_windows
from riceleaf.model import BUNDLED, LITE, open_model

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def test_the_version_is_the_projects():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"riceleaf {PROJECT['version']}\n"


def test_the_licences_page_names_every_dependency():
    extras = {k: v for k, v in PROJECT["optional-dependencies"].items() if k != "dev"}
    needed = [*PROJECT["dependencies"], *(line for extra in extras.values() for line in extra)]
    named = re.findall(r"[\w-]+", (ROOT / "docs" / "licences.md").read_text("utf-8").lower())
    assert {re.match(r"[\w-]+", line)[0].lower() for line in needed} - set(named) == set()


@pytest.mark.parametrize("opener", [riceleaf.Model, open_model])
def test_a_model_opens_by_name_and_a_users_own_run_comes_first(opener, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lite").mkdir()  # some other folder
    assert (opener("lite").path, opener("default").path) == (LITE, BUNDLED)
    Path("default").mkdir()
    own = shutil.copy(LITE, Path("default", "model.onnx"))
    assert opener("default").path == own


def test_a_missing_visual_cpp_runtime_is_a_plain_message(tmp_path):
    said = "DLL load failed while importing onnxruntime_pybind11_state: not found."
    (tmp_path / "onnxruntime.py").write_text(f"raise ImportError({said!r})")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    photo = ROOT / "examples" / "drawn-leaf.jpg"
    done = run_cli("diagnose", photo, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "Visual C++" in done.stderr and said in done.stderr


@pytest.mark.parametrize(
    ("typed", "expanded"),
    [
        ("diagnose *.jpg", "diagnose a1.jpg a[1].jpg"),
        ("diagnose --together a?.jpg --model lite", "diagnose --together a1.jpg --model lite"),
        ("diagnose a[1].jpg *.png", None),
        ("serve --allow-origin * --allow-host *", None),
        ("serve --allow-origin=*", None),
        ("--version", None),
        ("", None),
    ],
)
def test_on_windows_only_paths_are_expanded(typed, expanded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a1.jpg", "a[1].jpg"):
        Path(name).touch()
    assert expand_for_windows(app, typed.split()) == (expanded or typed).split()


@pytest.mark.skipif(sys.platform != "linux", reason="sets the affinity")
def test_threads_keep_to_the_cores_that_the_process_may_use():
    script = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); import riceleaf;"
        "from riceleaf.core.threads import THREADS; from riceleaf.model import open_model;"
        "threads = lambda: len(os.listdir('/proc/self/task')); before = threads();"
        "open_model('lite'); print(THREADS, threads() - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1", "0"]


def python_for(user):
    """The tests' own interpreter may lie in a home folder that is closed to other users."""
    for python in (sys.executable, "/usr/bin/python3"):
        with suppress(OSError):
            recent = [python, "-c", "import tomllib, venv"]
            if subprocess.run(recent, capture_output=True, **user).returncode == 0:
                return python
    pytest.skip("no other user can run a Python 3.11 here")


@pytest.fixture
def image():
    """A folder that another user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="runs the steps of a Linux image")
def test_the_dockerfiles_steps_give_a_healthy_server_that_is_not_root(image):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    text = (ROOT / "Dockerfile").read_text().replace("8000", port).replace("0.0.0.0", "127.0.0.1")
    steps = [line.split(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    sent = (ROOT / ".dockerignore").read_text().split()
    last = dict(steps)
    user, group = map(int, last["USER"].split(":"))
    assert user != 0
    as_user = {"user": user, "group": group} if os.getuid() == 0 else {}
    subprocess.run([python_for(as_user), "-m", "venv", "--without-pip", image / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", image / "venv/bin/python"]
    subprocess.run([*pip, "install", "--no-compile", "pip"], check=True)
    (workdir := image / "app").mkdir()
    path = f"{image}/venv/bin:/usr/bin:/bin"
    for kind, argument in steps:
        if kind == "COPY":
            *sources, target = argument.split()
            for source in sources:
                assert f"!{source}" in sent
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, workdir / target)
        elif kind == "RUN":
            building = os.environ | {"PATH": path, "PYTHONPATH": "", "PIP_COMPILE": "0"}
            subprocess.run(argument, shell=True, check=True, cwd=workdir, env=building)
    assert list(image.glob("venv/**/riceleaf-*.dist-info/licenses/licenses/Apache-2.0.txt"))

    inside = {"cwd": workdir, "env": {"PATH": path, "HOME": "/", "RICELEAF_TOKEN": "secret"}}
    inside |= as_user
    health = json.loads(last["HEALTHCHECK"].partition("CMD")[2])
    assert subprocess.run(health, capture_output=True, **inside).returncode == 1
    command = [*json.loads(last["ENTRYPOINT"]), "--model", "lite"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **inside) as server:
        try:
            url = server.stdout.readline().strip() + "v1/diagnose"
            assert subprocess.run(health, **inside).returncode == 0
            photo = {"photos": encode(draw_leaf())}
            answer = httpx.post(url, files=photo, auth=("", "secret"), timeout=90)
            assert answer.json()[0]["probabilities"]
        finally:
            server.terminate()
