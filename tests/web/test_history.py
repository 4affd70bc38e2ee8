"""What the page keeps, and how a user corrects and deletes it."""

import pytest
from leaves import encode
from PIL import Image
from playwright.sync_api import expect

from web.browsing import (
    check,
    confirm,
    leaf,
    limit_storage,
    menu,
    pick,
    press,
    restore,
    stored_history,
    stored_leaves,
    table,
    title,
    wait_until,
)

DARK = ("night.jpg", encode(Image.new("RGB", (300, 200), (9, 12, 8))))
RELEASED = stored_history("0.2.0")
STORED = """() => new Promise((resolve) => {
    indexedDB.open("riceleaf /").onsuccess = ({ target: { result: database } }) => {
        const transaction = database.transaction(["visits", "photos"]);
        const counts = ["visits", "photos"].map((name) => transaction.objectStore(name).count());
        transaction.oncomplete = () => resolve(counts.map((count) => count.result));
        database.close();
    };
})"""


def test_corrections_outlive_a_reload_and_reach_the_table(page, server):
    plot = '=SUM(1) "<b>ধান</b>", east'
    page.goto(server)
    check(page, leaf("healthy"), plot="West")
    check(page, ("=cmd()<script>.jpg", leaf("blast")[1]), plot=plot)
    confirm(page, "Brown spot")
    page.reload()
    expect(page.get_by_label("What was it really?")).to_have_value("brown_spot")
    menu(page, "History")
    expect(page.get_by_role("link", name=plot)).to_contain_text("Confirmed: brown spot")

    oldest, newest = table(page)
    assert (newest["plot"], newest["photo"]) == (f"'{plot}", "'=cmd()<script>.jpg")
    assert (newest["label"], newest["confirmed"]) == ("blast", "brown_spot")
    assert (oldest["label"], oldest["confirmed"]) == ("healthy", "")


def test_the_filter_is_plain_to_see_and_ends_with_the_visit_to_the_history(page, server, inspect):
    restore(page, server, RELEASED)  # plots North, north and none
    expect(page.get_by_label("Show").get_by_role("option")).to_have_text(["All plots", "North"])
    page.get_by_label("Show").select_option("North")
    expect(page.get_by_text("Only North: 2 of 3 checks")).to_be_visible()
    expect(page.get_by_role("heading", name="Export only North")).to_be_visible()
    inspect("history-filtered", "History")
    assert [row["plot"] for row in table(page)] == ["North"] * 4
    check(page, leaf("blast"), plot="South")
    menu(page, "History")
    expect(page.locator(".row")).to_have_count(4)


def test_one_photo_a_check_or_everything_can_be_deleted(page, server):
    questions = []
    page.on("dialog", lambda question: questions.append(question.message))
    page.goto(server)
    check(page, leaf("blast"), plot="Secret")
    check(page, leaf("blast", 1), leaf("healthy"), leaf("brown_spot"))
    page.get_by_role("link", name="healthy-0.jpg").click()
    press(page, "Delete this photo")
    expect(title(page)).to_have_text("2 photos checked")
    assert page.evaluate(STORED) == [2, 3]
    press(page, "Delete this check")
    expect(title(page)).to_have_text("History")
    assert page.evaluate(STORED) == [1, 1]
    assert questions == [
        f"{question} Your next export takes it out of the survey too."
        for question in ("Delete this one photo?", "Delete this check and its 2 photos?")
    ]

    page.evaluate(
        "() => { IDBObjectStore.prototype.clear = function () { this.transaction.abort(); }; }"
    )
    press(page, "Erase all history")
    expect(page.get_by_text("Not deleted")).to_be_visible()
    assert page.evaluate(STORED) == [1, 1]

    other = page.context.new_page()
    other.on("dialog", lambda question: question.accept())
    other.goto(server + "#/history")
    press(other, "Erase all history")
    for tab in (other, page):
        expect(tab.get_by_text("Nothing here yet")).to_be_visible()
        expect(tab.get_by_role("button", name="Export a table")).to_have_count(0)
    assert "what you have sent still counts" in questions[-1]
    assert page.evaluate(STORED) == [0, 0]
    menu(page, "Check")
    expect(page.get_by_label("Plot name")).to_have_value("")
    expect(page.get_by_label("Plot name")).to_have_attribute("autocomplete", "off")


def test_a_new_photo_joins_the_check_and_the_corrected_plot(page, server):
    page.goto(server)
    check(page, DARK, plot="Nroth")
    page.get_by_label("Plot name").fill("North")
    pick(page, "Take another photo", leaf("blast"))
    expect(title(page)).to_have_text("Blast")
    page.get_by_role("link", name="All photos").click()
    expect(page.get_by_text("This rests on 1 of the 2 photos")).to_be_visible()
    expect(page.get_by_role("link", name="night.jpg")).to_contain_text("Not part of this answer")

    check(page, leaf("healthy"), ("empty.jpg", b""))
    page.get_by_role("link", name="empty.jpg").click()
    pick(page, "Take another photo", leaf("brown_spot"))
    expect(title(page)).to_have_text("Brown spot")
    menu(page, "History")
    expect(page.get_by_role("link", name="2 of 3 photos checked")).to_be_visible()
    rows = table(page)
    assert [row["plot"] for row in rows] == ["North"] * 5
    assert [row["check"] for row in rows] == [rows[0]["check"]] * 2 + [rows[2]["check"]] * 3


def test_confirming_one_photo_or_a_batch(page, server):
    page.goto(server)
    check(page, leaf("blast"), leaf("blast", 1), leaf("blast", 2))
    page.get_by_role("link", name="blast-1.jpg").click()
    page.get_by_label("What was it really?").select_option(label="Something else…")
    expect(page.get_by_text("Not confirmed until you type its name")).to_be_visible()
    confirm(page, "Something else…", "BROWN  spot")
    assert [one["confirmed"] for one in stored_leaves(page)] == ["", "brown_spot", ""]
    expect(page.get_by_label("Plot name, for all 3 photos of this check")).to_be_visible()
    page.get_by_label("Its name").fill("Sheath rot")
    menu(page, "History")
    page.get_by_role("link", name="Confirmed: Sheath rot (1 of 3)").click()
    expect(page.locator("#confirm option:checked")).to_have_text("Not the same for all")
    page.get_by_label("This confirms all 3 photos").select_option(label="Sheath rot")
    expect(page.get_by_role("link", name="Confirmed: Sheath rot")).to_have_count(3)


def test_a_stopped_check_names_the_photos_that_it_did_not_reach(page, server, inspect):
    page.goto(server)
    passed = []
    page.route(
        "**/v1/diagnose*", lambda route: passed.append(1) or len(passed) == 3 or route.continue_()
    )
    pick(page, "Choose photos", *(leaf("blast", seed) for seed in range(4)))
    expect(page.get_by_role("dialog")).to_contain_text("photo 3 of 4")
    wait_until(page, lambda: len(passed) == 3)
    press(page, "Stop")
    page.get_by_text("Photos not checked: 2").click()
    expect(page.get_by_text("blast-3.jpg")).to_be_visible()
    inspect("stopped", "2 photos checked")
    press(page, "Check them now")
    expect(title(page)).to_have_text("4 photos checked")
    expect(page.get_by_text("not checked")).to_have_count(0)


def test_two_tabs_lose_none_of_each_others_edits(page, server):
    page.goto(server)
    check(page, leaf("blast"))
    other = page.context.new_page()
    other.goto(page.url)
    confirm(other, "Healthy")
    page.get_by_label("Plot name").fill("South")
    expect(page.get_by_text("Saved.")).to_be_visible()
    menu(page, "History")
    expect(page.get_by_role("link", name="South")).to_contain_text("Confirmed: healthy")


def test_an_edit_to_a_check_that_another_tab_deleted_says_so(page, server):
    page.goto(server)
    check(page, leaf("blast"))
    other = page.context.new_page()
    other.goto(page.url)
    expect(title(other)).to_have_text("Blast")
    press(page, "Delete this check")
    expect(title(page)).to_have_text("History")
    other.get_by_label("What was it really?").select_option(label="Blast")
    other.get_by_label("Plot name").fill("South")
    expect(other.get_by_text("deleted in another tab")).to_have_count(2)
    assert page.evaluate(STORED) == [0, 0]


def test_back_from_an_old_check_keeps_the_place(page, server):
    visits = [RELEASED["visits"][0] | {"id": f"v{n}", "time": n} for n in range(25)]
    restore(page, server, RELEASED | {"visits": visits})
    press(page, "Show older")
    old = page.locator(".row").nth(20)
    old.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    old.click()
    expect(page.get_by_role("heading", name="Your record")).to_be_visible()
    assert page.evaluate("scrollY") == 0
    page.go_back()
    expect(old).to_be_focused()
    assert page.evaluate("scrollY") == place > 1000


def test_a_full_store_still_shows_the_answer_and_says_that_it_is_not_kept(page, server):
    page.goto(server + "icon.svg")
    limit_storage(page, 1)
    page.goto(server)
    check(page, leaf("blast"))
    expect(title(page)).to_have_text("Blast")
    expect(page.get_by_role("alert")).to_contain_text("This is not saved")
    limit_storage(page, None)
    confirm(page, "Blast")
    assert page.evaluate(STORED) == [1, 1]


def test_a_history_in_a_newer_format_is_left_alone_and_answers_still_show(page, server, inspect):
    page.goto(server)
    check(page, leaf("healthy"))
    page.evaluate(
        """() => new Promise((resolve) => {
            indexedDB.open("riceleaf /", 99).onsuccess = (e) => resolve(e.target.result.close());
        })"""
    )
    check(page, leaf("blast"))
    inspect("not-saved", "Blast")
    expect(page.get_by_role("alert")).to_contain_text("This is not saved")
    assert [one["name"] for one in stored_leaves(page)] == ["blast-0.jpg"]
    assert page.evaluate(STORED) == [1, 1]


def test_a_check_can_be_deleted_from_a_full_store(page, server):
    restore(page, server, RELEASED, lambda: limit_storage(page, 1))
    page.get_by_role("link", name="take the photo again").click()
    press(page, "Delete this check")
    expect(page.locator(".row")).to_have_count(2)
    assert table(page)[-1]["deleted"] == "true"


@pytest.mark.parametrize(
    "loss",
    [
        "this.close(); return open.apply(this, given);",
        "const lost = open.apply(this, given); queueMicrotask(() => lost.abort()); return lost;",
    ],
)
def test_a_dropped_connection_to_the_store_is_opened_again(page, server, loss):
    """iOS drops it while the camera is open, and may send no event to say so."""
    page.goto(server)
    check(page, leaf("healthy"))
    page.evaluate(
        f"""() => {{
            const open = IDBDatabase.prototype.transaction;
            let dead;
            IDBDatabase.prototype.transaction = function (...given) {{
                if (given[1] === "readwrite") dead ??= this;
                if (this !== dead) return open.apply(this, given);
                {loss}
            }};
        }}"""
    )
    check(page, leaf("blast"))
    expect(title(page)).to_have_text("Blast")
    assert page.evaluate(STORED) == [2, 2]
    expect(page.get_by_text("This is not saved")).to_have_count(0)


def test_a_typed_name_is_read_as_survey_reads_it(page, server):
    page.goto(server)
    check(page, leaf("brown_spot"))
    page.locator("#confirm").select_option(label="Something else…")
    for typed, stored, heading in [
        ("সুস্থ", "healthy", "No listed disease on this leaf"),
        ("blast?", "", "Brown spot"),
        ("ব্লাস্ট", "blast", "Blast"),
        ("none", "healthy", "No listed disease on this leaf"),
        ("sâu cuốn lá", "leaf_folder", "Leaf folder"),
        ("unknown", "", "Brown spot"),
    ]:
        page.get_by_label("Its name").fill(typed)
        expect(title(page)).to_have_text(heading)
        expect(page.get_by_text("does not say what it is")).to_have_count(int(not stored))
        expect(page.get_by_label("Its name")).to_be_focused()
        assert stored_leaves(page)[0]["confirmed"] == stored
