"""The app's exports of every release, combined: each photo counts once, in its latest state."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from listings import read, rows_of, save_rows, touch, zipped
from phones import RELEASES, Leaf, export, with_photos

import riceleaf
from riceleaf.inputs.sources import list_photos


def states(*sources):
    photos = read(*sources, utc_offset=6).photos
    return sorted((photo.clock.minute, photo.plot, photo.label) for photo in photos)


CHANGES = st.tuples(
    st.integers(0, 20),
    st.sampled_from(
        [{"confirmed": name} for name in ("tungro", "healthy", "সুস্থ")]
        + [{"plot": "South"}, {"plot": "East"}, {"deleted": True}]
    ),
)


@settings(max_examples=40)
@given(
    weeks=st.lists(st.lists(CHANGES, max_size=2), min_size=1, max_size=3),
    releases=st.lists(st.sampled_from(RELEASES), min_size=3, max_size=3),
    dice=st.randoms(),
)
def test_any_order_and_repetition_of_exports_gives_the_phones_last_state(
    weeks, releases, dice, tmp_path_factory
):
    folder, files = tmp_path_factory.mktemp("weeks"), []
    leaves = [Leaf(0, "North"), Leaf(1, "West")]  # these two never change
    releases.sort(key=RELEASES.index)
    for week, (changes, release) in enumerate(zip(weeks, releases, strict=False)):
        leaves += [Leaf(len(leaves)), Leaf(len(leaves) + 1)]
        for number, change in changes:
            at = 2 + number % (len(leaves) - 2)
            leaves[at] = replace(leaves[at], **change, changed=week + 1)
        leaves.append(Leaf(len(leaves)))
        # The files' own times say nothing, as after a download.
        files.append(export(folder / f"{dice.random()}-{week}.csv", leaves, release, -week))
    truth = [(leaf.number, leaf.plot, leaf.confirmed) for leaf in leaves if not leaf.deleted]
    for number, file in enumerate(dice.choices(files, k=2)):
        files.append(folder / f"again {number}.csv")
        files[-1].write_bytes(file.read_bytes())
    dice.shuffle(files)
    assert states(*files) == states(folder) == truth


def test_the_order_of_exports_changes_no_table(tmp_path):
    first = [Leaf(0, "Plot 7"), Leaf(1, "plot_7", "tungro")]
    files = [
        export(tmp_path / "a.csv", first, "0.4.0"),
        export(tmp_path / "b.csv", [*first, Leaf(2, "Plot7")]),
        export(tmp_path / "c.csv", [Leaf(10, "PLOT 07"), Leaf(11, "Plot 8")]),
    ]
    for name, order in (("one", files), ("other", files[::-1])):
        found = riceleaf.survey(order, tmp_path / name)
        assert [plot.latest.photos for plot in found.plots.values()] == [4, 1]
    for name in ("photos.csv", "plots.csv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "other" / name).read_bytes()


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_folder_of_tables_zips_and_unzipped_exports_is_one_survey(release, tmp_path):
    week_1 = [Leaf(0), Leaf(1, "South", "tungro")]
    week_2 = [*week_1, Leaf(2, "South")]
    (inbox := tmp_path / "inbox").mkdir()
    with_photos(inbox / "riceleaf-photos", week_1, release)
    zipped(with_photos(tmp_path / "week 2", week_2, release), inbox / "riceleaf-photos (1).zip")
    export(inbox / "riceleaf-history.csv", week_2, release)
    with_photos(inbox / "other phone", [Leaf(10, "north")], release)
    found = riceleaf.survey(inbox, tmp_path / "out", severity=False)
    assert {name: plot.latest.photos for name, plot in found.plots.items()} == {
        "North": 2,
        "South": 2,
    }
    # The phone saw the original photos, so its answers stand.
    assert found.total.causes == {"blast": 3, "tungro": 1} and not found.total.left_out
    assert len(riceleaf.diagnose(inbox, "lite")) == 4
    assert [photo.label for photo in list_photos(inbox, need_labels=True).photos] == ["tungro"]
    again = riceleaf.survey(inbox, tmp_path / "again", "lite", severity=False)
    assert again.total.photos == 4 and "blast" not in again.total.causes


def test_only_the_files_times_part_two_old_exports_with_the_same_photos(tmp_path):
    old = export(tmp_path / "b.csv", [Leaf(0), Leaf(1), Leaf(2)], "0.4.0", saved=0)
    new = export(tmp_path / "a.csv", [Leaf(0, "South"), Leaf(2)], "0.4.0", saved=1)
    assert states(old, new) == states(new, old) == [(0, "South", ""), (2, "North", "")]
    said = " ".join(read(old, new).notes)
    assert "not certain" in said and "b.csv, line 3" in said


def test_an_old_export_of_one_plot_or_of_confirmed_photos_deletes_nothing(tmp_path):
    leaves = [Leaf(0, "South"), Leaf(1), Leaf(2)]
    whole = export(tmp_path / "whole.csv", leaves, "0.4.0")
    north = export(tmp_path / "north.csv", [*leaves[1:], Leaf(3)], "0.4.0", 1)
    confirmed = export(tmp_path / "confirmed.csv", [Leaf(1, confirmed="hispa")], "0.4.0", 2)
    assert [label for *_, label in states(whole, north, confirmed)] == ["", "hispa", "", ""]


@pytest.mark.parametrize("release", RELEASES)
def test_a_class_typed_into_last_weeks_table_outlives_a_stale_copy(release, tmp_path):
    leaves = [Leaf(0), Leaf(1, confirmed="blast"), Leaf(2)]
    rows = rows_of(edited := export(tmp_path / "1.csv", leaves, release))
    save_rows(edited, [row | {"confirmed": "tungro"} for row in rows[:2]] + rows[2:])
    later = export(tmp_path / "2.csv", [*leaves, Leaf(3)], release, saved=10**6)
    assert [label for *_, label in states(edited, later)] == ["tungro", "tungro", "", ""]


def test_two_phones_plots_of_one_name_far_apart_are_two_plots(tmp_path):
    one = export(tmp_path / "a.csv", [Leaf(0, "Field 1"), Leaf(1, "Field 1", north=24.001)])
    other = export(tmp_path / "b.csv", [Leaf(10, "field 1", north=24.43)])
    assert [plot for _, plot, _ in states(one, other)] == [
        *["Field 1 (24.00, 90.40)"] * 2,
        "Field 1 (24.43, 90.40)",
    ]


def test_the_confirmed_zip_of_the_first_release_is_not_counted_beside_its_table(tmp_path):
    table = export(tmp_path / "in" / "t.csv", [Leaf(0, confirmed="blast"), Leaf(1)], "0.2.0")
    for week in "12":
        zipped(
            touch(tmp_path / week, rows_of(table)[0]["exported_as"]), table.with_name(f"{week}.zip")
        )
    assert states(table.parent) == [(0, "North", "blast"), (1, "North", "")]


def test_a_filtered_or_pasted_table_deletes_nothing(tmp_path):
    mine, other = [Leaf(n, "AB"[n % 2]) for n in range(4)], [Leaf(n) for n in range(10, 14)]
    pasted = export(tmp_path / "pasted.csv", mine + other, "0.4.0")
    later = export(tmp_path / "later.csv", [*mine, Leaf(20)], "0.4.0")
    filtered = export(tmp_path / "filtered.csv", mine[:2], "0.4.0", saved=9)
    assert len(states(pasted, later, filtered)) == 9
    assert "lacks 4 photos" in read(pasted, later).notes[-1]


def test_a_surveys_own_table_changes_nothing_beside_its_exports(tmp_path):
    one = export(tmp_path / "1.csv", [Leaf(0), Leaf(1), Leaf(2, "South")], "0.4.0")
    two = export(tmp_path / "2.csv", [Leaf(0), Leaf(2, "South"), Leaf(3)], "0.4.0")
    riceleaf.survey(one, tmp_path / "out")
    own = tmp_path / "out" / "photos.csv"
    assert states(own, one, two) == states(one, two, own) == states(one, two)


def test_a_second_table_adds_to_a_photo_and_never_counts_it_again(tmp_path):
    touch(tmp_path, "a.jpg", "b.jpg")
    (tmp_path / "book.csv").write_text("path,plot,date\na.jpg,A,2026-08-03\nb.jpg,B,2026-08-03")
    with_photos(tmp_path / "phone", [Leaf(0)])
    exported = f"phone/{Leaf(0).row('now')['path']}"
    (tmp_path / "all labels.csv").write_text(f"path,label\na.jpg,blast\n{exported},hispa")
    found = sorted((photo.plot, photo.label) for photo in read(tmp_path).photos)
    assert found == [("A", "blast"), ("B", ""), ("North", "hispa")]
    (tmp_path / "v2.csv").write_text("path,plot,date\na.jpg,B,2026-08-03")
    with pytest.raises(riceleaf.RiceleafError, match=r"book.csv, line 2 and .*v2.csv, line 2"):
        read(tmp_path)
