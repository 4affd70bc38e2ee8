"""Uses an installed riceleaf from outside the checkout: check_install.py base|data|train

Each command must work, or else name the extra that it needs.
"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import chdir
from pathlib import Path

import riceleaf

CHECKOUT = Path(__file__).resolve().parents[1]
LEVELS = ("base", "data", "train")
QUICK = "--recipe quick.toml --epochs 1"
COMMANDS = {
    "diagnose photos/blast/000.jpg": "base",
    "diagnose photos --model lite --output all.csv --heatmaps maps": "base",
    "guide blast": "base",
    "site public --model lite": "base",
    "audit photos --out audit": "data",
    "evaluate photos --out scores --model lite": "data",
    "adapt photos --out adapted --model lite": "data",
    f"train photos --out run {QUICK}": "train",
    f"compare photos --out comparison --arch custom-cnn --repeats 1 {QUICK}": "train",
    f"tune photos --out tuned --trials 1 {QUICK}": "train",
}


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def check_files() -> None:
    installed = Path(riceleaf.__file__).parent
    require(installed != CHECKOUT / "src" / "riceleaf", "This is the checkout, not an install.")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT / "src/riceleaf", text=True)
    missing = [name for name in tracked.splitlines() if not (installed / name).is_file()]
    require(tracked and not missing, f"The install lacks {missing}.")


def check_commands(level: int) -> None:
    for command, extra in COMMANDS.items():
        done = subprocess.run(["riceleaf", *command.split()], capture_output=True, text=True)
        if LEVELS.index(extra) <= level:
            require(done.returncode == 0, f"{command}: {done.stderr}")
        else:
            named = f"[{extra}]" in done.stderr and "Traceback" not in done.stderr
            require(done.returncode == 1 and named, f"{command}: {done.stderr}")


def check_server() -> None:
    command = ["riceleaf", "serve", "--port", "0", "--model", "lite"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            require(b"main.js" in urllib.request.urlopen(address).read(), "The page is missing.")
            require(json.load(urllib.request.urlopen(address + "v1/guide")), "No guide.")
        finally:
            server.terminate()


def main() -> None:
    level = LEVELS.index(sys.argv[1])
    require(level == 2 or not importlib.util.find_spec("torch"), "PyTorch is installed.")
    check_files()
    sys.path.append(str(CHECKOUT / "tests"))
    from leaves import draw_collection

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        draw_collection(Path("photos"), count=8)
        Path("quick.toml").write_text('arch = "custom-cnn"\nsize = 48\n')
        check_commands(level)
        check_server()
    print(f"The {sys.argv[1]} install works.")


if __name__ == "__main__":
    main()
