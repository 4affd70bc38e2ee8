import json
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import made_once, with_metadata
from leaves import CLASSES
from playwright.sync_api import expect, sync_playwright

import riceleaf
from riceleaf.model import Model
from riceleaf.web import npm
from riceleaf.web.api import create_app
from web.browsing import CHROMIUM, DESKTOP, PHONE, title
from web.hosts import StaticHost, running

PATIENCE_MS = 90_000
AXE = npm.Package(
    "axe-core@4.14.1",
    "sha512-FHfa+lmNjQZfJz1q8wKqIDwC6DExcHt/pkjNQb09a3NPjCKg2rhu5qb2S4r76ASyFNNtuFooJpZe37OgudVGtQ==",
)


@pytest.fixture(scope="session")
def model(model_path):
    return Model(model_path)


@pytest.fixture(scope="session")
def variant(model_path, tmp_path_factory):
    """Makes a copy of the model with other metadata."""
    return lambda **changes: with_metadata(
        model_path, tmp_path_factory.mktemp("variant") / "model.onnx", **changes
    )


@pytest.fixture(scope="package")
def server(model):
    with running(create_app(model)) as url:
        yield url


@pytest.fixture(scope="package")
def unsure_server(variant):
    """Its model never diagnoses, and is sure only that a spotted leaf is diseased."""
    thresholds = {"diagnose": dict.fromkeys(CLASSES, 1.1), "candidate_mass": 1.1, "diseased": 0.5}
    with running(create_app(variant(thresholds=thresholds))) as url:
        yield url


@pytest.fixture(scope="package")
def built_site(model, tmp_path_factory):
    return made_once(tmp_path_factory, "site", lambda folder: riceleaf.site(folder, model))


@pytest.fixture
def hosted(built_site, tmp_path):
    """The site under a sub-path of a plain file server: its host, folder and address."""
    folder = shutil.copytree(built_site, tmp_path / "www" / "apps" / "rice leaf")
    with StaticHost(tmp_path / "www") as host:
        yield host, folder, host.url + "apps/rice%20leaf/"


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**CHROMIUM)


@pytest.fixture
def page(browser, request):
    """A new phone, with the options of a `phone` mark.

    Every test also fails on a script error or a request to another origin.
    """
    mark = request.node.get_closest_marker("phone")
    context = browser.new_context(viewport=PHONE, has_touch=True, **mark.kwargs if mark else {})
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    faults = []

    def on_request(request):
        here, there = urlsplit(page.url), urlsplit(request.url)
        if there.netloc and there.netloc != here.netloc and not request.is_navigation_request():
            faults.append(request.url)

    page.on("request", on_request)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("filechooser", lambda _: None)  # a later listener could miss a quick key press
    page.on("dialog", lambda question: question.accept())
    yield page
    context.close()
    assert faults == []


@pytest.fixture(scope="session")
def axe_source():
    return npm.fetch(AXE, ["axe.min.js"])["axe.min.js"].decode()


@pytest.fixture
def inspect(page, axe_source):
    """Checks a state at both sizes. RICELEAF_SCREENSHOTS names a folder for its pictures."""

    def inspect(state, heading):
        expect(title(page)).to_have_text(heading)
        if not page.evaluate("'axe' in window"):
            page.evaluate(axe_source)
        ids = page.evaluate("[...document.querySelectorAll('[id]')].map(({ id }) => id)")
        assert len(set(ids)) == len(ids)
        findings = page.evaluate("axe.run({ preload: false }).then((found) => found.violations)")
        assert [(f["id"], [node["html"] for node in f["nodes"]]) for f in findings] == []
        for name, size in {"desktop": DESKTOP, "phone": PHONE}.items():
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            if folder := os.environ.get("RICELEAF_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{state}.png"), full_page=True)

    return inspect


@pytest.fixture
def in_browser(page, server):
    """Maps a JavaScript function over cases. They travel as JSON text, which is far quicker."""
    page.goto(server)

    def run(imports, function, cases):
        script = f"""async (text) => {{
            const modules = await Promise.all({json.dumps(imports)}.map((path) => import(path)));
            const m = Object.assign({{}}, ...modules);
            const {{ rules }} = (await import("./settings.js")).settings;
            const bytes = (encoded) => Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0));
            return JSON.stringify(await Promise.all(JSON.parse(text).map({function})));
        }}"""
        return json.loads(page.evaluate(script, json.dumps(cases)))

    return run
