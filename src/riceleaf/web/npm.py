"""Read files from a pinned npm package. Nothing is installed, and none of its scripts run."""

import base64
import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from riceleaf.core.errors import RiceleafError
from riceleaf.core.progress import note

_OPTIONS = ("--prefer-offline", "--ignore-scripts", "--loglevel=error")
_TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Package:
    spec: str  # name@version
    integrity: str  # what `npm view SPEC dist.integrity` prints

    def shipped_in(self, python: Path) -> Path:
        """Where an install that must work offline holds the package, below Python's folder."""
        return python / "share" / "riceleaf" / f"{self.spec}.tgz"


def fetch(package: Package, paths: Collection[str]) -> dict[str, bytes]:
    shipped = package.shipped_in(Path(sys.prefix))
    archive = shipped.read_bytes() if shipped.is_file() else download(package)
    if f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}" != package.integrity:
        raise RiceleafError(f"This copy of {package.spec} has the wrong checksum.")
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {
            path: file.read()
            for member in tar
            if (path := member.name.removeprefix("package/")) in paths
            and (file := tar.extractfile(member))
        }


def download(package: Package) -> bytes:
    """npm keeps what it has fetched, so only the first call needs the network."""
    npm = shutil.which("npm")
    if npm is None:
        raise RiceleafError(
            f"Node.js is missing: its `npm` command is needed to fetch {package.spec}. "
            "Install Node.js from https://nodejs.org and try again."
        )
    note(f"Fetching {package.spec} with npm.")
    command = [npm, "pack", package.spec, *_OPTIONS]
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(
                command, cwd=folder, capture_output=True, check=True, timeout=_TIMEOUT_SECONDS
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            said = (error.stderr or b"").decode(errors="replace").strip()
            raise RiceleafError(
                f"npm could not fetch {package.spec}. Is the network up?\n{said}"
            ) from error
        [archive] = Path(folder).glob("*.tgz")
        return archive.read_bytes()
