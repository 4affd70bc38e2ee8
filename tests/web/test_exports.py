"""The table and the ZIP, read back by the programs that users open them with."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import zipfile
from pathlib import PurePosixPath

import pytest
from leaves import draw_leaf, encode
from PIL import Image
from playwright.sync_api import expect

from riceleaf.dataset.reader import read_dataset
from riceleaf.web.assets import PAGE
from web.browsing import answer_with, check, confirm, export, leaf, menu, press, table, title

pytestmark = pytest.mark.slow
UTF8 = os.environ | {"LC_ALL": "C.UTF-8"}
IN_DHAKA = {"latitude": 23.8103, "longitude": 90.4125, "accuracy": 12}


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.mark.phone(timezone_id="Asia/Dhaka")
def test_a_spreadsheet_takes_the_local_time_as_a_date(page, server, tmp_path):
    page.clock.set_fixed_time("2027-01-30T23:40:00Z")
    page.goto(server)
    check(page, leaf("blast"), plot="উত্তর; =1+1")
    menu(page, "History")
    [row] = table(page)
    assert (row["date"], row["time"], row["utc_offset"]) == (
        "2027-01-31",
        "2027-01-31T05:40:00",
        "6",
    )
    assert row["path"].startswith("unlabelled/2027-01-31-054000-")
    assert "latitude" not in row

    saved = shutil.copy(export(page, "Export a table"), tmp_path / "table.csv")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_utf8 = "--infilter=CSV:44,34,76"  # only the import dialog reads the byte-order mark
    command = [program("soffice"), profile, as_utf8, "--headless", "--convert-to", "fods", saved]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    sheet = (tmp_path / "table.fods").read_text(encoding="utf-8")
    assert 'office:date-value="2027-01-31T05:40:00"' in sheet
    assert 'office:value="6"' in sheet
    assert "<text:p>উত্তর; =1+1</text:p>" in sheet and "table:formula" not in sheet


def test_confirmed_photos_export_upright_in_class_folders_with_their_table(page, server, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (23.0, 48.0, 0.0)}
    page.goto(server)
    check(page, ("a.jpg", encode(draw_leaf("blast"), exif=exif)), leaf("blast", 1), plot="East")
    confirm(page, "Blast")
    check(page, leaf("brown_spot"))
    confirm(page, "Something else…", "../খোলপচা/")
    check(page, leaf("healthy"))  # the model's own guess is no label to learn from
    check(page, leaf("healthy", 1))
    press(page, "Delete this check")

    exported = export(page, "Export confirmed photos (3)")
    with zipfile.ZipFile(exported) as archive:
        assert archive.testzip() is None
        *names, table_name = archive.namelist()
        rows = list(csv.DictReader(io.StringIO(archive.read(table_name).decode("utf-8-sig"))))
    assert [str(PurePosixPath(name).parent) for name in names] == ["blast", "blast", "_._খোলপচা_"]
    assert [row["path"] for row in rows] == [*names, ""]
    assert rows == [row for row in table(page) if row["confirmed"] or row["deleted"] == "true"]

    subprocess.run([program("unzip"), "-q", exported, "-d", tmp_path], check=True, env=UTF8)
    assert all((tmp_path / name).is_file() for name in names)
    with Image.open(tmp_path / names[0]) as photo:
        assert (photo.size, dict(photo.getexif())) == ((192, 256), {})
    assert len(read_dataset(tmp_path).samples) == 3


def test_a_long_export_shows_its_progress_and_cannot_start_twice(page, server):
    page.goto(server)
    check(page, leaf("blast"), leaf("healthy"))
    menu(page, "History")
    page.evaluate(
        """() => {
            const read = Blob.prototype.arrayBuffer;
            const released = new Promise((resolve) => (window.release = resolve));
            Blob.prototype.arrayBuffer = function () {
                return released.then(() => read.call(this));
            };
        }"""
    )
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    press(page, "Export all photos")
    expect(page.get_by_role("dialog")).to_contain_text("Packing photo 1 of 2")
    page.get_by_text("Export all photos").dispatch_event("click")
    with page.expect_download():
        page.evaluate("release()")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(downloads) == 1


def test_a_zip_past_four_gigabytes_is_whole(tmp_path):
    """The two large members are holes in a sparse file, so no disk or time is spent on them."""
    shutil.copy(PAGE / "history/zip.js", tmp_path / "zip.mjs")
    script = """
        import { openSync, writeSync } from "node:fs";
        import { zipParts } from "./zip.mjs";
        const hole = { size: 3e9, arrayBuffer: () => [] };
        const blobs = { a: hole, b: hole, "ধান/last.txt": new Blob(["the end"]) };
        const files = Object.entries(blobs).map(([path, blob]) => ({ path, blob, time: 2e12 }));
        const file = openSync("large.zip", "w");
        let at = 0;
        for (const part of await zipParts(files)) {
            const bytes = new Uint8Array((await part.arrayBuffer?.()) ?? part);
            writeSync(file, bytes, 0, bytes.length, at);
            at += part.size ?? part.length;
        }"""
    subprocess.run(["node", "--input-type=module", "-e", script], cwd=tmp_path, check=True)
    large = tmp_path / "large.zip"
    with zipfile.ZipFile(large) as archive:
        assert archive.getinfo("ধান/last.txt").header_offset > 6e9
        assert archive.read("ধান/last.txt") == b"the end"
    assert subprocess.check_output([program("unzip"), "-p", large, "*.txt"], env=UTF8) == b"the end"
    large.unlink()


@pytest.mark.phone(geolocation=IN_DHAKA, permissions=["geolocation"])
def test_a_position_is_attached_only_once_the_user_turns_it_on(page, server, inspect):
    sent = []
    page.on("request", lambda request: sent.append(json.dumps([request.url, request.headers])))
    page.goto(server)
    check(page, leaf("blast"), plot="North")
    expect(page.get_by_role("button", name="Add my position")).to_be_visible()
    menu(page, "Check")
    page.get_by_label("Add my position").check()
    page.reload()
    check(page, leaf("blast", 1), leaf("healthy"), leaf("brown_spot"), plot="north ")
    expect(page.get_by_text("23.81030, 90.41250 (within 12 m)")).to_be_visible()
    page.get_by_role("link", name="brown_spot-0.jpg").click()
    expect(page.get_by_role("link", name="All photos of this check")).to_be_visible()
    confirm(page, "Tungro")

    menu(page, "History")
    expect(page.locator(".tally summary")).to_have_text("North3 of 4 photos diseased")
    expect(page.locator(".tally tr")).to_have_text(["Blast2", "Tungro1", "No listed disease1"])
    expect(page.get_by_text("only if the leaves were picked at random")).to_be_visible()
    expect(page.get_by_text("The table holds the positions")).to_be_visible()
    inspect("tally", "History")
    places = [(row["latitude"], row["longitude"]) for row in table(page)]
    assert places == [("", ""), *[("23.8103", "90.4125")] * 3]
    assert not [request for request in sent if "23.81" in request]

    page.get_by_role("link", name="3 photos").click()
    press(page, "Remove the position")
    page.context.clear_permissions()
    page.context.grant_permissions([])
    press(page, "Add my position")
    expect(page.get_by_text("not allowed to use location")).to_be_visible()
    menu(page, "History")
    assert not {"latitude", "accuracy"} & set(table(page)[0])


@pytest.mark.phone(geolocation=IN_DHAKA | {"accuracy": 2500}, permissions=["geolocation"])
def test_a_rough_slow_or_missing_position_is_plain_to_see(page, server, inspect):
    page.goto(server)
    page.get_by_label("Add my position").check()
    expect(page.get_by_text("may be 2,500 m off")).to_be_in_viewport()
    check(page, leaf("blast"))
    expect(page.get_by_text("may be 2,500 m off")).to_be_in_viewport(ratio=1)
    inspect("rough-position", "Blast")

    page.evaluate(
        "() => { navigator.geolocation.getCurrentPosition = (_, no) => (window.fail = no); }"
    )
    check(page, leaf("healthy"))
    expect(page.get_by_text("Finding your position")).to_be_in_viewport(ratio=1)
    page.evaluate("fail({ code: 3 })")
    expect(page.get_by_text("No position was found in time")).to_be_in_viewport(ratio=1)
    page.reload()
    expect(page.get_by_text("No position was found in time")).to_be_in_viewport(ratio=1)
    menu(page, "History")
    expect(page.locator(".row").first).to_contain_text("No position")
    assert [row["accuracy"] for row in table(page)] == ["2500", ""]

    page.locator(".row").first.click()
    page.evaluate("Object.defineProperty(window, 'isSecureContext', { value: false })")
    press(page, "Try again")
    expect(page.get_by_text("only to an https:// address")).to_be_in_viewport(ratio=1)
    press(page, "Go on without it")
    expect(page.get_by_role("button", name="Add my position")).to_be_visible()


def test_a_rows_time_of_change_rises_with_each_change_also_if_the_clock_goes_back(page, server):
    def changed():
        here = page.url
        menu(page, "History")
        times = [row["changed"] for row in table(page)]
        page.goto(here)
        return times

    page.route("**/v1/outline", lambda route: route.abort())  # a figure would be one more change
    page.clock.set_fixed_time("2027-01-02T17:00:00.123Z")
    page.goto(server)
    check(page, leaf("blast"), leaf("healthy"))
    assert changed() == changed() == ["2027-01-02T17:00:00.123Z"] * 2
    page.clock.set_fixed_time("2026-01-01T00:00:00Z")
    page.get_by_role("link", name="healthy-0.jpg").click()
    expect(page.get_by_role("link", name="All photos")).to_be_visible()
    confirm(page, "Tungro")
    assert changed() == ["2027-01-02T17:00:00.123Z", "2027-01-02T17:00:00.124Z"]
    page.get_by_label("Plot name").fill("South")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert changed() == ["2027-01-02T17:00:00.124Z", "2027-01-02T17:00:00.125Z"]
    press(page, "Delete this photo")
    expect(title(page)).to_have_text("Blast")
    assert changed() == ["2027-01-02T17:00:00.124Z", "2027-01-02T17:00:00.126Z"]


def test_a_plots_export_tells_of_deleted_and_moved_photos_under_a_new_name(page, server, inspect):
    names = []
    page.on("download", lambda download: names.append(download.suggested_filename))
    page.clock.set_fixed_time("2027-01-02T17:00:00Z")
    page.goto(server)
    for seed, plot in enumerate(["A/1", "A/1", "A/1", "B"]):
        check(page, leaf("blast", seed), plot=plot)
    menu(page, "History")
    first = {row["photo"]: row for row in table(page)}
    page.goto(f"{server}#/visit/{first['blast-0.jpg']['check']}")
    page.get_by_label("Plot name").fill("B")
    expect(page.get_by_text("Saved.")).to_be_visible()
    page.goto(f"{server}#/visit/{first['blast-1.jpg']['check']}")
    expect(page.get_by_text("blast-1.jpg")).to_be_visible()
    press(page, "Delete this check")

    page.get_by_label("Show", exact=True).select_option("A/1")
    expect(page.get_by_text("moved to another plot (1)")).to_be_visible()
    inspect("history-changes", "History")
    *kept, deleted = rows = table(page)
    assert {row["photo"]: row["plot"] for row in kept} == {"blast-0.jpg": "B", "blast-2.jpg": "A/1"}
    assert [name for name, cell in deleted.items() if cell] == ["id", "changed", "deleted"]
    assert (deleted["id"], deleted["deleted"]) == (first["blast-1.jpg"]["id"], "true")
    with zipfile.ZipFile(export(page, "Export all photos")) as archive:
        packed = archive.read("riceleaf-history.csv").decode("utf-8-sig")
    assert list(csv.DictReader(io.StringIO(packed))) == rows
    phone = names[0].split("-")[2]
    assert [re.sub(r"-2027-01-0\d-\d{4}", "", name) for name in names] == [
        f"riceleaf-history-{phone}00.csv",
        f"riceleaf-history-{phone}01-A_1.csv",
        f"riceleaf-photos-{phone}02-A_1.zip",
    ]


def test_a_repeated_photo_counts_once_and_what_is_not_rice_not_at_all(page, server, inspect):
    smaller = ("sent.jpg", encode(draw_leaf("blast").resize((200, 150)), quality=60))
    answer_with(page, changes := {})
    page.goto(server)
    check(page, leaf("blast"), leaf("blast", 1), smaller)
    check(page, leaf("blast"))
    changes |= {"verdict": "not_rice", "cause": "not_rice", "label": None, "diseased": None}
    check(page, leaf("healthy"))
    menu(page, "History")
    expect(page.locator(".tally summary")).to_contain_text("2 of 2 photos diseased")
    expect(page.locator(".tally p")).to_contain_text(["not counted again: 2", "not counted: 1"])
    inspect("tally-copies", "History")
    rows = table(page)
    assert [row["copy_of"] for row in rows] == ["", "", rows[0]["id"], rows[0]["id"], ""]
