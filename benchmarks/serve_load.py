"""Hold `riceleaf serve` under load; fail on a crash, a wrong answer or growing memory.

    python benchmarks/serve_load.py PHOTOS [--model FILE]

Photos from the folder are enlarged to 12 megapixels, and one request in ten sends a broken file.
Every answer is compared with `riceleaf.diagnose` on the same bytes. Reads Linux's /proc.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx
import numpy as np
from common import phone_photo

import riceleaf
from riceleaf.core.tree import find_photos
from riceleaf.model import open_model

MAX_MEMORY_MB = 1000
MAX_GROWTH = 1.1  # of the last quarter's memory over the second's; the first is the warm-up


def memory_mb(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    if not found:
        sys.exit("The server crashed.")
    return int(found[1]) * 1024 / 1e6


def send_until(deadline: float, url: str, cases: list[tuple[bytes, dict]], seed: int) -> Counter:
    chance, outcomes = random.Random(seed), Counter()
    with httpx.Client(base_url=url, timeout=120) as client:
        while time.monotonic() < deadline:
            content, expected = chance.choice(cases)
            name = f"{seed}-{outcomes.total()}.jpg"  # shows an answer sent to the wrong client
            try:
                response = client.post("v1/diagnose", files={"photos": (name, content)})
            except httpx.TransportError as error:
                outcomes[type(error).__name__] += 1
                continue
            if response.status_code == 503:
                outcomes["busy"] += 1
                time.sleep(float(response.headers["Retry-After"]))
            elif response.status_code == 200 and response.json() == [expected | {"path": name}]:
                outcomes["unreadable" if expected["verdict"] == "unreadable" else "right"] += 1
            else:
                outcomes["wrong"] += 1
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    model = open_model(args.model)
    paths = random.Random(0).choices(list(find_photos(args.photos)), k=9)
    whole = [phone_photo(path) for path in paths]
    broken = [whole[0][: len(whole[0]) // 2], whole[1][100:], b""]
    files = 3 * whole + broken
    cases = [(file, riceleaf.diagnose(file, model)[0].model_dump()) for file in files]

    command = [sys.executable, "-m", "riceleaf", "serve", "--model", model.path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            httpx.get(url + "v1/health", timeout=60).raise_for_status()
            deadline = time.monotonic() + args.seconds
            with ThreadPoolExecutor(args.clients) as pool:
                jobs = [
                    pool.submit(send_until, deadline, url, cases, n) for n in range(args.clients)
                ]
                samples = []
                while wait(jobs, timeout=0.25).not_done:
                    samples.append(memory_mb(server.pid, "VmRSS"))
            health = httpx.get(url + "v1/health", timeout=60).json()
            peak = memory_mb(server.pid, "VmHWM")
        finally:
            server.terminate()

    outcomes = sum((job.result() for job in jobs), Counter())
    quarters = [statistics.median(part) for part in np.array_split(samples, 4)]
    faults = outcomes.total() - outcomes["right"] - outcomes["unreadable"] - outcomes["busy"]
    print(f"Model: {model.info.name}, {model.path.stat().st_size / 1e6:.0f} MB")
    print(f"Photos: {statistics.mean(map(len, whole)) / 1e6:.1f} MB on average")
    print(f"Right answers: {outcomes['right']} photos and {outcomes['unreadable']} broken files")
    print(f"Told to retry (503): {outcomes['busy']}")
    print(f"Wrong answers and failed connections: {faults} {dict(outcomes) if faults else ''}")
    print(f"Memory by quarter, MB: {', '.join(f'{q:.0f}' for q in quarters)}; peak {peak:.0f}")
    flat = peak < MAX_MEMORY_MB and quarters[3] <= MAX_GROWTH * quarters[1]
    if faults or health["queued"] or not outcomes["right"] or not flat:
        sys.exit("Failed.")


if __name__ == "__main__":
    main()
