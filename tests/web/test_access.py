"""Who may use the server: the token, other sites, host names, and the log."""

import os
import re

import httpx
import pytest
from conftest import start_cli

from riceleaf.core.errors import UsageError
from riceleaf.web.access import LocalOnly, parse_origin
from riceleaf.web.api import create_app
from riceleaf.web.server import serve
from web.browsing import leaf
from web.hosts import StaticHost, running

pytestmark = pytest.mark.slow  # the model is trained first

TOKEN = "s3cret:key"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PARTNER = "https://app.example.org"
client = httpx.Client(timeout=90, trust_env=False)


def post(url, headers=None, **more):
    files = {"photos": ("north-field.jpg", leaf("blast")[1])}
    return client.post(url + "v1/diagnose", files=files, headers=headers, **more)


@pytest.fixture(scope="module")
def guarded(model):
    app = create_app(model, token=TOKEN, allow_origins=[PARTNER + "/"])
    with running(LocalOnly(app, ["rice.example.org"], [PARTNER])) as url:
        yield url


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "Rice.example.org", "Origin": "https://rice.example.org"}, 200),
        ({"Origin": "http://rice.example.org"}, 200),  # a proxy that rewrites Host
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": PARTNER, "Sec-Fetch-Site": "cross-site"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "other.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": PARTNER + ".other.example"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_only_its_own_names_and_allowed_pages_reach_it(guarded, headers, status):
    response = client.get(guarded + "v1/model", headers=BEARER | headers)
    assert response.status_code == status
    assert status == 200 or "--allow-" in response.json()["detail"]


def test_the_api_needs_the_token_and_the_page_and_health_do_not(guarded):
    for offered in ("", "Bearer", "Bearer wrong", "Basic ???", TOKEN, b"Bearer \xff"):
        assert post(guarded, {"Authorization": offered}).status_code == 401
    assert post(guarded, BEARER).json()[0]["label"] == "blast"
    assert post(guarded, auth=("anyone", TOKEN)).status_code == 200
    for path, operations in client.get(guarded + "openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            refused = client.request(method, guarded + path[1:]).status_code == 401
            assert refused == ("security" in operation) == (path != "/v1/health")
    assert all(client.get(guarded + path).is_success for path in ("", "main.js", "docs", "health"))


def test_an_allowed_site_passes_preflight_and_can_read_a_refusal(guarded):
    asking = {"Access-Control-Request-Method": "POST"}
    asking |= {"Access-Control-Request-Headers": "authorization", "Origin": PARTNER}
    preflight = client.options(guarded + "v1/diagnose", headers=asking)
    refused = post(guarded, {"Origin": PARTNER})
    assert (preflight.status_code, refused.status_code) == (200, 401)
    assert {r.headers["access-control-allow-origin"] for r in (preflight, refused)} == {PARTNER}


def test_origins_are_read_as_browsers_send_them():
    assert parse_origin("HTTPS://App.example.org:443/") == PARTNER
    assert parse_origin("http://localhost:3000") == "http://localhost:3000"
    for wrong in ("app.example.org", PARTNER + "/path", "https://*.example.org", "http://a:b"):
        with pytest.raises(UsageError, match="--allow-origin"):
            parse_origin(wrong)


def test_an_empty_token_does_not_start_an_open_server(monkeypatch):
    monkeypatch.setenv("RICELEAF_TOKEN", " ")
    with pytest.raises(UsageError, match="is empty"):
        serve(port=0)


def test_the_command_guards_itself_and_logs_no_names(model_path):
    environment = os.environ | {"RICELEAF_TOKEN": TOKEN}
    with start_cli("serve", "--model", model_path, "--port", 0, env=environment) as server:
        try:
            url = server.stdout.readline().strip()
            post(url, BEARER), post(url), post(url, BEARER | {"Host": "other.example"})
            client.get(url + "v1/guide/north-field.jpg?token=s3cret", headers=BEARER)
            client.get(url + "north-field.jpg")
        finally:
            server.terminate()
        log = server.communicate()[1]
    assert re.findall(r"127\.0\.0\.1 (\w+ \S+ \d+) \d+ms", log) == [
        *(f"POST /v1/diagnose {status}" for status in (200, 401, 403)),
        "GET /v1/guide/{disease} 404",
        "GET - 404",
    ]
    assert "north" not in log and "s3cret" not in log


def test_a_browser_gives_the_token_when_asked_and_another_sites_page_is_refused(
    guarded, browser, tmp_path
):
    credentials = {"username": "", "password": TOKEN}
    with (
        browser.new_context(http_credentials=credentials) as context,
        StaticHost(tmp_path) as other,
    ):
        page = context.new_page()
        page.goto(guarded)
        name, content = leaf("blast")
        with page.expect_response(lambda r: "v1/diagnose" in r.url and r.ok) as answer:
            photo = {"name": name, "mimeType": "image/jpeg", "buffer": content}
            page.locator("input[type=file]").first.set_input_files(photo)
        assert answer.value.json()[0]["label"] == "blast"
        page.goto(other.url)
        with page.expect_response(guarded + "v1/diagnose") as refusal:
            call = "url => { fetch(url, { method: 'POST', mode: 'no-cors' }).catch(() => {}) }"
            page.evaluate(call, guarded + "v1/diagnose")
        assert refusal.value.status == 403


def test_the_docs_load_nothing_from_elsewhere(guarded, page):
    """The `page` fixture fails on a request to another origin."""
    page.goto(guarded + "docs")
    page.get_by_text("/v1/diagnose").first.wait_for()
    assert page.get_by_role("button", name="Authorize").first.is_visible()
