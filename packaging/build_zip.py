"""Builds the portable ZIP for Windows, on Debian or Ubuntu: python packaging/build_zip.py

It needs micromamba, uv and npm, and riceleaf installed from this checkout.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from importlib.metadata import distributions
from pathlib import Path

from riceleaf.web import npm
from riceleaf.web.site import RUNTIME

HERE = Path(__file__).resolve().parent
PYTHON = "3.12"
MAX_BYTES = 300_000_000
# Windows stops at 260 characters. This leaves 120 for the folder that the ZIP is extracted to.
MAX_PATH = 140

# From conda-forge, whose Python brings the Visual C++ runtime.
PYTHON_FILES = re.compile(r"python\.exe|(Library/bin/)?[^/]+\.dll|(DLLs|Lib)/.+")
UNUSED_PYTHON = re.compile(
    r"Lib/(ensurepip|idlelib|lib2to3|site-packages|test|tkinter|turtledemo|venv)/.+"
    r"|DLLs/_(test|tkinter).+|.+\.pyc"
)
UNUSED_IN_WHEELS = (
    "bin",  # these scripts name the Python that built the ZIP
    "*.dist-info/direct_url.json",  # and this names its folder
    "**/tests",
    "onnx/backend/test",
    "onnxruntime/tools",
    "onnxruntime/transformers",
    "cv2/opencv_videoio_ffmpeg*.dll",
)
LICENCE = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
# pillow-heif's wheel holds libraries under these licences, but not their texts.
GNU_LICENCES = [Path("/usr/share/common-licenses", name) for name in ("GPL-2", "GPL-3", "LGPL-3")]
# With this file, Python ignores any other Python on the computer, and that one's settings.
SEARCH_PATH = "Lib\nDLLs\nLib/site-packages\nimport site\n"


def run(*command: str | Path) -> None:
    if not shutil.which(command[0]):
        sys.exit(f"Install {command[0]}, which the build needs.")
    subprocess.run(command, check=True)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def add_licences(top: Path, part: str, files: Iterable[Path]) -> None:
    """In one flat folder for each part, since their own paths are long."""
    taken = set()  # in lower case, as Windows sees them
    for number, file in enumerate(files, 1):
        name = f"{number}-{file.name}" if file.name.lower() in taken else file.name
        taken.add(name.lower())
        copy(file, top / "licences" / part / name)
    if not taken and not part.startswith("libsqlite-"):  # it is in the public domain
        sys.exit(f"{part} comes with no licence.")


def add_python(top: Path, scratch: Path) -> None:
    prefix, program = scratch / "conda", top / "program"
    options = ["--yes", "--quiet", "--platform=win-64", "--override-channels", "-c", "conda-forge"]
    run("micromamba", "create", *options, "--prefix", prefix, f"python={PYTHON}")
    for record in sorted(prefix.glob("conda-meta/*.json")):
        part = json.loads(record.read_bytes())
        names = [n for n in part["files"] if PYTHON_FILES.fullmatch(n)]
        names = [n for n in names if not UNUSED_PYTHON.fullmatch(n)]
        if names and part["name"] != "tk":
            for name in names:  # Windows finds a DLL that lies beside python.exe
                copy(prefix / name, program / name.removeprefix("Library/bin/"))
            texts = Path(part["extracted_package_dir"]).glob("info/licenses/**/*")
            add_licences(top, f"{part['name']}-{part['version']}", filter(Path.is_file, texts))
    (program / f"python{PYTHON.replace('.', '')}._pth").write_text(SEARCH_PATH)


def add_riceleaf(top: Path, scratch: Path) -> None:
    packages = top / "program" / "Lib" / "site-packages"
    run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, HERE.parent)
    [wheel] = scratch.glob("*.whl")
    windows = ["--python-platform=x86_64-pc-windows-msvc", f"--python-version={PYTHON}"]
    options = ["--quiet", "--only-binary=:all:", "--link-mode=copy", "--target", packages]
    run("uv", "pip", "install", *windows, *options, f"{wheel}[data]")
    for part in distributions(path=[str(packages)]):
        texts = [
            packages / file
            for file in part.files or ()
            if (LICENCE.search(file.name) or "licenses" in file.parts) and file.suffix != ".py"
        ]
        texts += GNU_LICENCES if part.name.replace("_", "-") == "pillow-heif" else []
        add_licences(top, f"{part.name}-{part.version}", texts)
    for pattern in UNUSED_IN_WHEELS:
        for path in list(packages.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def add_app_runtime(top: Path) -> None:
    shipped = RUNTIME.shipped_in(top / "program")
    shipped.parent.mkdir(parents=True)
    shipped.write_bytes(npm.download(RUNTIME))


def add_launchers(top: Path) -> None:
    """With Windows' line ends."""
    for file in filter(Path.is_file, (HERE / "portable").rglob("*")):
        target = top / file.relative_to(HERE / "portable")
        target.write_text(file.read_text("ascii"), "ascii", newline="\r\n")


def pack(top: Path, archive: Path) -> None:
    """With no folder at the top: "Extract All" makes one."""
    files = {f.relative_to(top).as_posix(): f for f in sorted(top.rglob("*")) if f.is_file()}
    if len(longest := max(files, key=len)) > MAX_PATH:
        sys.exit(f"This path is over {MAX_PATH} characters long: {longest}")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, file in files.items():
            packed.write(file, name)
    if (size := archive.stat().st_size) > MAX_BYTES:
        sys.exit(f"The ZIP takes {size:,} bytes, and the limit is {MAX_BYTES:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("dist"), help="the ZIP's folder")
    out = parser.parse_args().out
    with tempfile.TemporaryDirectory() as folder:
        scratch, top = Path(folder), Path(folder, "top")
        add_python(top, scratch)
        add_riceleaf(top, scratch)
        add_app_runtime(top)
        add_launchers(top)
        [riceleaf] = top.glob("licences/riceleaf-*")
        pack(top, archive := scratch / f"{riceleaf.name}-windows.zip")
        copy(archive, out / archive.name)
    print(out / archive.name)


if __name__ == "__main__":
    main()
