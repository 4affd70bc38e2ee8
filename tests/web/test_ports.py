"""The browser's ports equal Python's rules, over seeded random inputs."""

import base64
from collections import Counter
from typing import get_args

import numpy as np
import pytest
from leaves import encode
from PIL import Image

from riceleaf.diagnosis.quality import Flaw, find_flaw
from riceleaf.diagnosis.verdicts import REASONS, Scene, judge, judge_together, unreadable
from riceleaf.diseases import counting, names
from riceleaf.diseases.signs import NO_SIGN, SIGNS, UNCLEAR
from riceleaf.model.metadata import ModelInfo
from riceleaf.photos import Photo, read_photo
from riceleaf.web.assets import RULES, describe

LABELS = ("blast", "brown_spot", "tungro", "healthy", "Healthy maize", "2", "1", "__proto__", "ধসা")


def random_model(random):
    labels = random.permutation(LABELS)[: random.integers(2, 7)].tolist()
    thresholds = {
        "diagnose": {k: random.integers(8, 17) / 16 for k in labels if random.random() < 0.8},
        "familiar": 2 / 16,
        "rice": 1 / 16,
        "diseased": random.choice([None, 0.5, 0.75, 1.0]),
        "sign": random.choice([0.25, 0.5]),
        "candidate_mass": random.choice([0.5, 0.75, 0.9, 1.0]),
        "panicle": random.choice([None, 0.5, 0.75]),
        "plants": random.choice([None, 0.25, 0.5]),
    }
    signs = random.permutation([*SIGNS, NO_SIGN, UNCLEAR, "new"])[: random.choice([0, 4, 12])]
    return ModelInfo(
        name="m",
        crop="rice",
        labels=labels,
        signs=signs.tolist(),
        scenes=random.permutation(["leaf", "plants", "panicle"])[: random.choice([0, 3])].tolist(),
        resize={"size": 8},
        thresholds=thresholds,
    )


def random_reading(random, info):
    classes, signs = len(info.labels), len(info.signs)
    probabilities = random.dirichlet([random.choice([0.1, 0.5, 3])] * classes).astype(np.float32)
    if random.random() < 0.4:  # sixteenths make ties, and land right on the thresholds
        probabilities = random.multinomial(16, probabilities.astype(float) * 0.999) / 16
    flaw = random.choice(get_args(Flaw)).item() if random.random() < 0.1 else None
    seen = (random.multinomial(8, [1 / signs] * signs) / 8).tolist() if signs else []
    scenes = (random.multinomial(4, [1 / 3] * 3) / 4).tolist() if info.scenes else []
    return probabilities.tolist(), random.integers(16) / 16, flaw, seen, scenes


def test_verdicts(in_browser):
    random = np.random.default_rng(0)
    cases, expected = [], []
    for _ in range(1500):
        info = random_model(random)
        readings = [random_reading(random, info) for _ in range(random.integers(1, 6))]
        leaves = [
            judge(None, *reading, info, signs, scenes) for *reading, signs, scenes in readings
        ]
        joint = judge_together(None, [unreadable(None, "", info), *leaves], info)
        cases.append({"model": describe(info), "readings": readings})
        expected += [*leaves, joint]
    assert {diagnosis.cause for diagnosis in expected} == set(REASONS)
    assert {diagnosis.sign for diagnosis in expected} == {None, *SIGNS}
    assert {diagnosis.scene for diagnosis in expected} == {None, *get_args(Scene)}
    assert not any(d.diseased is False for d in expected if d.scene in ("plants", "panicle"))
    assert {d.diseased for d in expected if d.verdict == "unsure"} == {None, True}

    found = in_browser(
        ["./engine/verdicts.js"],
        """({ model, readings }) => {
            const leaves = readings.map(([probabilities, familiarity, flaw, ...seen]) =>
                m.judge(probabilities, familiarity, flaw, model, rules, ...seen));
            const broken = { verdict: "unreadable", candidates: [] };
            return [...leaves, m.judgeTogether([broken, ...leaves], model, rules)];
        }""",
        cases,
    )
    for ours, theirs in zip(expected, (one for case in found for one in case), strict=True):
        # The two round an exact half in opposite directions.
        assert theirs.pop("probabilities") == pytest.approx(ours.probabilities, abs=1.5e-6)
        assert theirs.pop("confidence") == pytest.approx(ours.confidence, abs=1.5e-6)
        keys = ("verdict", "label", "candidates", "cause", "diseased", "sign", "scene")
        assert theirs == {key: getattr(ours, key) for key in keys}


def random_name(random):
    known = [*names.PROBLEMS.values(), *names.translated_names(), *counting.PLAIN_WORDS, *LABELS]
    odd = ["", "N/A", "unknown", "don't know", "3", "\u09e9", "1.5", "—", "Straße", "ΣΟΦΌΣ", "Plot"]
    before = [" ", "Rice ", "2. ", "not ", "No_", "maybe ", "“", "Tomato___", "blast or ", "1-"]
    after = [
        "?",
        " (?)",
        ".",
        "।",
        " disease",
        "-2",
        " 07",
        "_\u0968",
        "\u200b",
        "\uff11",
        "e\u0301",
    ]
    names_of = odd if random.random() < 0.3 else known
    name = "".join(
        str(random.choice(parts)) if random.random() < chance else ""
        for parts, chance in [(before, 0.2), (names_of, 1), (after, 0.3)]
    )
    return [str, str.upper, str.title, lambda text: text.replace("_", " ")][random.integers(4)](
        name
    )


def test_names_and_counting(in_browser):
    random = np.random.default_rng(0)
    cases, expected = [], []
    for _ in range(400):
        rice, labels = bool(random.random() < 0.8), random_model(random).labels
        photos = [
            (
                [random_name(random) if random.random() < 0.5 else "" for _ in range(3)],
                str(random.choice(["unsure", "not_rice", "unreadable"], p=[0.8, 0.1, 0.1])),
                [None, True, False][random.integers(3)],
            )
            for _ in range(random.integers(1, 5))
        ]
        typed = [name for claims, *_ in photos for name in claims]
        classes = names.match_names(typed, rice, labels)
        found = [counting.find([classes[n] for n in c], *rest, labels) for c, *rest in photos]
        cases.append([rice, labels, photos])
        findings = [one._asdict() for one in (*found, counting.joint_finding(found))]
        expected.append([[[classes[name], names.plot_key(name)] for name in typed], findings])
    met = {(one["status"], one["source"]) for _, findings in expected for one in findings}
    assert {status for status, _ in met} == set(get_args(counting.Status))
    assert ("undecided", "confirmed") in met

    port = """([rice, labels, photos]) => {
        const typed = photos.flatMap(([claims]) => claims);
        const classes = m.matchNames(typed, rice, labels);
        const found = photos.map(([claims, ...rest]) =>
            m.find(claims.map((name) => classes.get(name)), ...rest, labels));
        const keys = typed.map((name) => [classes.get(name), m.plotKey(name)]);
        return [keys, [...found, m.jointFinding(found)]];
    }"""
    for ours, theirs in zip(expected, in_browser(["./engine/names.js"], port, cases), strict=True):
        assert theirs == ours


def test_flaws(in_browser):
    """Nearly flat photos with a few odd pixels, so that every rule is met near its edge."""
    random = np.random.default_rng(0)
    cases, expected = [], []
    for _ in range(1000):
        level = random.choice([RULES["dark_level"] - 14, RULES["dark_level"], 128])
        pixels = np.full((32 * 32, 3), level) + random.integers(-6, 7, 3) * random.integers(2)
        odd = random.integers(1, 7)
        pixels[:odd] += random.integers(8, 20) + random.integers(-6, 7, (odd, 3))
        pixels = pixels.astype(np.uint8).reshape(32, 32, 3)
        width, height = (RULES["min_side_pixels"] + random.integers(-1, 12, 2)).tolist()
        cases.append([{"width": width, "height": height}, base64.b64encode(pixels).decode()])
        expected.append(find_flaw(Photo(Image.fromarray(pixels), width, height), pixels))
    assert min(Counter(expected)[flaw] for flaw in (*get_args(Flaw), None)) >= 20
    port = "([sides, pixels]) => m.findFlaw(sides, bytes(pixels), rules)"
    assert in_browser(["./engine/quality.js"], port, cases) == expected


def test_resize(in_browser):
    """Noise is the worst case: any other filter, or a shift of half a pixel, is far off."""
    random = np.random.default_rng(0)
    shapes = [*random.integers(1, 300, (16, 2)).tolist(), (40, 40), (1, 1), (1100, 1000)]
    photos = []
    for index, (height, width) in enumerate(shapes):
        exif = Image.Exif()
        exif[0x0112] = index % 8 + 1
        noise = Image.fromarray(random.integers(0, 256, (height, width, 3), np.uint8))
        photos.append(encode(noise, "JPEG", exif=exif, subsampling=0))
    photos.append(encode(Image.fromarray(random.integers(0, 256, (90, 70, 4), np.uint8)), "PNG"))
    found = in_browser(
        ["./engine/resize.js", "./photos.js"],
        """async (file) => {
            const bitmap = await m.openPhoto(new Blob([bytes(file)]));
            return [...m.resize(m.pixelsOf(m.shrink(bitmap, m.KEPT_PIXELS)), 40)];
        }""",
        [base64.b64encode(photo).decode() for photo in photos],
    )
    for photo, pixels in zip(photos, found, strict=True):
        expected = read_photo(photo, size=2048).pixels(40)  # decoded at full size
        assert np.abs(np.reshape(pixels, expected.shape) - expected).max() <= 1
