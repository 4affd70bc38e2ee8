"""Hold `riceleaf serve` under load; fail on a crash, a wrong answer or growing memory.

Photos from the folder are enlarged to 12 megapixels, and one request in ten sends a broken file.
Every answer is compared with `riceleaf.diagnose` on the same bytes. Needs Linux.
"""

import random
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import httpx
import numpy as np
from harness.photos import phone_photo, some_photos
from harness.running import arguments, memory_mb, serving

import riceleaf
from riceleaf.model import open_model

MAX_MEMORY_MB = 1000
MAX_GROWTH = 1.1  # of the last quarter's memory over the second's; the first is the warm-up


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
    parser = arguments(__doc__, data=False)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()

    model = open_model(args.model)
    whole = [phone_photo(path) for path in some_photos(args.photos, 9)]
    broken = [whole[0][: len(whole[0]) // 2], whole[1][100:], b""]
    files = 3 * whole + broken
    cases = [(file, riceleaf.diagnose(file, model)[0].model_dump()) for file in files]

    with serving("serve", "--model", model.path) as (url, pid):
        httpx.get(url + "v1/health", timeout=60).raise_for_status()
        deadline, samples = time.monotonic() + args.seconds, []
        with ThreadPoolExecutor(args.clients) as pool:
            jobs = [pool.submit(send_until, deadline, url, cases, n) for n in range(args.clients)]
            while wait(jobs, timeout=0.25).not_done:
                samples.append(memory_mb(pid, "VmRSS"))
        health, peak = httpx.get(url + "v1/health", timeout=60).json(), memory_mb(pid)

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
