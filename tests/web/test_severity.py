"""The app's severity: its port of the rule, its screens, and its way into a survey."""

import base64
import csv
import shutil

import httpx
import numpy as np
import pytest
from leaves import encode
from paper_leaves import SIGNS, draw_sheet
from PIL import Image, ImageOps
from playwright.sync_api import expect
from scenes import draw_scene, scene_model

import riceleaf
from riceleaf.core.tree import find_photos
from riceleaf.measuring import refusals
from riceleaf.measuring.network import leaf_map
from riceleaf.measuring.tracing import trace_in_scene
from riceleaf.web.api import create_app
from web.browsing import check, export, menu, press, stored_leaves, table, title
from web.hosts import running

pytestmark = pytest.mark.slow
REFUSALS = {
    refusals.NOT_ONE_BLADE: "no_leaf",
    refusals.TOO_NARROW: "too_narrow",
    refusals.NO_GREEN: "no_green",
    refusals.FADES: "fades",
}
PORT = """async ([file, map]) => {
    const image = m.pixelsOf(m.shrink(await createImageBitmap(new Blob([bytes(file)])), Infinity));
    const { proof, ...found } = m.measure(image, map);
    if (!proof) return found;
    const kinds = m.kindsOf(proof);
    const count = (least) => kinds.filter((kind) => kind >= least).length;
    return { ...found, drawn: (100 * count(m.LESION)) / count(m.LEAF) };
}"""


def by_python(pixels, seen):
    traces = trace_in_scene(pixels, seen)
    if refused := [REFUSALS[trace.reason] for trace in traces if trace.reason]:
        return refused
    if not traces:
        return ["no_leaf"]
    area, *parts = np.sum([trace.areas for trace in traces], axis=0)
    return 100 * np.array(parts) / area


def by_both(in_browser, photos, maps):
    """Pairs of Python's figures, or its refusals, and the port's answer to the same map."""
    modules = ["./measuring/tracing.js", "./measuring/proof.js", "./photos.js"]
    pairs = []
    for pixels, seen in zip(photos, maps, strict=True):
        file = base64.b64encode(encode(Image.fromarray(pixels), "PNG", compress_level=1)).decode()
        sent = {"data": seen.ravel().tolist(), "width": seen.shape[1], "height": len(seen)}
        pairs.append((by_python(pixels, seen), *in_browser(modules, PORT, [[file, sent]])))
    return pairs


def agree(ours, theirs):
    """The same refusal, or figures within half a point or a twentieth."""
    if isinstance(ours, list) or "refusal" in theirs:
        return isinstance(ours, list) and theirs.get("refusal") in ours
    return [theirs["severity"], theirs["yellowing"]] == pytest.approx(ours, abs=0.5, rel=0.05)


def drawn_cases():
    """Photos with their true outlines as coarse maps, so that no network decides what is tried."""
    for n in range(12):
        sheet = draw_sheet(n, sign=SIGNS[n % 4], leaves=1 + n // 10)
        pixels, found = (np.rot90(np.asarray(a), n % 2) for a in (sheet.image, sheet.leaves > 0))
        yield pixels, found
    sheet = draw_sheet(0, sign="spots", paper="white", harsh=False, turn=0)
    pixels, found = np.asarray(sheet.image), sheet.leaves > 0
    middle = found[:, 300].nonzero()[0].mean().astype(int)
    macro = np.s_[middle - 12 : middle + 12, 280:320]
    yield pixels[macro].repeat(8, 0).repeat(8, 1), found[macro].repeat(8, 0).repeat(8, 1)  # no edge
    yield pixels[..., [1, 2, 2]], found  # no green
    yield pixels[::8, ::8], found[::8, ::8]  # too narrow
    forked = found.copy()
    forked[50:middle, 300:350] = True
    yield pixels, forked
    yield pixels, np.zeros_like(found)


def test_the_port_on_drawn_leaves(in_browser):
    photos, outlines = zip(*drawn_cases(), strict=True)
    images = [Image.fromarray(one.astype(np.float32)) for one in outlines]
    maps = [np.asarray(one.reduce(4 if one.width > 400 else 1)) for one in images]
    pairs = by_both(in_browser, list(map(np.ascontiguousarray, photos)), maps)
    assert [pair for pair in pairs if not agree(*pair)] == []
    refused = [theirs.get("refusal") for _, theirs in pairs]
    assert refused == [None] * 12 + ["no_leaf", "no_green", "too_narrow", "no_leaf", "no_leaf"]
    for _, theirs in pairs[:12]:
        assert theirs["drawn"] == pytest.approx(theirs["severity"], abs=1)


def test_the_port_on_real_field_photos(in_browser, real_data):
    images = map(Image.open, list(find_photos(real_data / "rice" / "iot-field"))[::7])
    photos = [np.asarray(ImageOps.contain(image.convert("RGB"), (800, 800))) for image in images]
    pairs = by_both(in_browser, photos, list(map(leaf_map, photos)))
    agreeing, measured = sum(agree(*pair) for pair in pairs), sum("drawn" in p[1] for p in pairs)
    print(f"Of {len(pairs)} photos, the app measures {measured}, and {agreeing} agree.")
    assert agreeing >= 0.9 * len(pairs) and measured >= len(pairs) / 2


@pytest.fixture
def sheet():
    return draw_sheet(1, sign="spindles", paper="white", harsh=False)


def assert_measured(page, sheet):
    expect(page.get_by_role("img", name="the leaf and its diseased parts")).to_be_visible()
    percent = stored_leaves(page)[-1]["measurement"]["severity"]
    assert percent == pytest.approx(sheet.severity, abs=1, rel=0.15)
    expect(
        page.get_by_text(f"cover {round(percent, None if percent >= 10 else 1):g}%")
    ).to_be_visible()
    return percent


@pytest.fixture
def accepting(variant):
    """A model that takes any photo for rice."""
    return variant(thresholds={"diagnose": {"blast": 0, "brown_spot": 0, "healthy": 0}})


def test_a_served_figure_follows_the_diagnosis_and_reaches_a_survey(
    page, accepting, sheet, inspect, tmp_path
):
    with running(create_app(accepting)) as url:
        page.route("**/v1/outline", lambda route: route.abort())
        page.goto(url)
        check(page, ("leaf.jpg", encode(sheet.image)), plot="North")
        expect(page.get_by_text("Not measured yet. The server cannot be reached")).to_be_visible()
        inspect("not-measured", heading := title(page).inner_text())
        menu(page, "History")
        [before] = table(page)
        page.locator(".row").click()
        expect(page.get_by_text("Not measured yet")).to_be_visible()
        page.unroute_all()
        press(page, "Measure it now")
        percent = assert_measured(page, sheet)
        inspect("measured", heading)
        menu(page, "History")
        expect(page.locator(".row")).to_contain_text("Diseased area:")
        [after] = table(page)
        exported = shutil.copy(export(page, "Export a table"), tmp_path / "history.csv")
        assert (
            httpx.post(
                url + "v1/outline", files={"photos": b"no photo"}, trust_env=False
            ).status_code
            == 422
        )
    assert (before["measured_severity"], float(after["measured_severity"])) == ("", percent)
    assert after["changed"] > before["changed"]

    assert riceleaf.survey(exported, tmp_path / "first").total.mean_severity == percent
    again = riceleaf.survey(tmp_path / "first/photos.csv", tmp_path / "second")
    assert again.total.mean_severity == percent
    with (tmp_path / "second/photos.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert row["severity_in_input"] == ""  # it never passes for a person's figure


def test_the_offline_app_measures_with_no_signal(page, hosted, sheet):
    page.goto(hosted[2])
    expect(page.get_by_text("Works with no signal")).to_be_visible()
    page.context.set_offline(True)
    page.reload()
    sound = draw_sheet(1, sign="healthy", paper="white", harsh=False)
    check(page, ("sound.jpg", encode(sound.image)), ("sick.jpg", encode(sheet.image)))
    menu(page, "History")
    figures = [float(row["measured_severity"]) for row in table(page)]  # it waits for them
    page.locator(".row").click()
    page.get_by_role("link", name="sick.jpg").click()
    assert figures == [pytest.approx(0, abs=0.5), assert_measured(page, sheet)]


def test_it_says_why_there_is_no_figure(page, tmp_path):
    reasons = {
        ("plants", "blast"): "the photo shows whole plants",
        ("panicle", "blast"): "only a leaf is measured, not a panicle",
        ("leaf", None): "only a rice leaf is measured",
    }
    with running(create_app(scene_model(tmp_path))) as url:
        page.goto(url)
        for drawn, words in reasons.items():
            check(page, ("scene.jpg", encode(draw_scene(*drawn))))
            expect(page.get_by_text(f"No figure: {words}")).to_be_visible()
        menu(page, "History")
        assert [row["measured_severity"] for row in table(page)] == [""] * 3
