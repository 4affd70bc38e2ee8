"""The app joins repeated photos and bursts, and never different leaves."""

import base64

import numpy as np
import pytest
from leaves import draw_leaf, encode
from PIL import Image

from web.browsing import check, menu, table


def shaken(photo, random):
    """Another shot, with the camera turned by up to 2 degrees and moved by up to 2%."""
    left, top = 0.07 + random.uniform(-0.02, 0.02, 2)
    box = np.array([left, top, left + 0.86, top + 0.86]) * (photo.size * 2)
    return encode(photo.rotate(random.uniform(-2, 2), Image.BILINEAR).crop(tuple(box)))


@pytest.fixture
def joined(in_browser):
    """The pairs of photos that are copies, and those of neighbours that are a burst."""
    script = """async (files) => {
        const [shots, copies, bursts] = [[], [], []];
        for (const [i, file] of files.entries()) {
            const thumbnail = await m.thumbnail(new Blob([bytes(file)]));
            const shot = { thumbnail, fingerprint: await m.fingerprint(thumbnail) };
            for (const [j, { fingerprint }] of shots.entries())
                if (m.isCopy(fingerprint, shot.fingerprint)) copies.push([j, i]);
            if (i && (await m.isBurst(shot, shots[i - 1]))) bursts.push([i - 1, i]);
            shots.push(shot);
        }
        return [copies, bursts];
    }"""

    def run(files):
        encoded = [base64.b64encode(file).decode() for file in files]
        return in_browser(["./engine/fingerprint.js", "./photos.js"], script, [encoded])[0]

    return run


def test_a_burst_in_the_field_shares_a_key(page, server):
    def canopy(seed):
        light = np.random.default_rng(seed).uniform(0.4, 1.2, (18, 24, 1))
        return Image.fromarray((light * (90, 170, 50)).astype(np.uint8)).resize((480, 360))

    random = np.random.default_rng(0)
    scenes = [canopy(0), canopy(0), canopy(0), canopy(1), draw_leaf("blast"), draw_leaf("healthy")]
    page.goto(server)
    check(page, *((f"{n}.jpg", shaken(scene, random)) for n, scene in enumerate(scenes)))
    menu(page, "History")
    rows = table(page)
    assert [row["copy_of"] for row in rows] == ["", rows[0]["id"], rows[0]["id"], "", "", ""]


@pytest.mark.long
def test_real_leaves_on_white_paper_are_joined_only_with_their_own_copies(joined, real_data):
    """Some are also sent again, smaller and recompressed, as a messaging app does."""
    paths = [p for name in ("uci", "sulawesi") for p in sorted(real_data.glob(f"rice/{name}/*/*"))]
    resent = range(0, len(paths), 6)
    paths += sorted(real_data.glob("rice/huy-do/*/IMG_*"))
    files = [path.read_bytes() for path in paths]
    for photo in (Image.open(paths[at]) for at in resent):
        smaller = photo.resize((photo.width * 3 // 4, photo.height * 3 // 4))
        files.append(encode(smaller, quality=70))
    copies, bursts = joined(files)
    print(f"Found {len(copies)} of {len(resent)} copies among {len(paths)} photos.")
    assert (copies, bursts) == ([[at, len(paths) + n] for n, at in enumerate(resent)], [])


@pytest.mark.long
def test_real_field_photos_are_joined_only_with_their_own_bursts(joined, real_data):
    random = np.random.default_rng(0)
    paths = sorted(real_data.glob("rice/iot-field/*/*"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    _, bursts = joined([shaken(photo, random) for photo in photos for _ in range(2)])
    assert [pair for pair in bursts if pair[0] % 2] == []
    print(f"Found {len(bursts)} of {len(photos)} bursts.")
    assert len(bursts) > 0.6 * len(photos)
