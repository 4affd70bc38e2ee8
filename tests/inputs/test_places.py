"""How a survey reads plots, dates and positions. No photo is decoded."""

import time
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from listings import book, read, touch
from openpyxl import Workbook

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.inputs.dates import read_dates
from riceleaf.inputs.positions import read_position

DAYS = st.dates(date(1995, 1, 1), date(2026, 1, 1))


def days(*texts, order=None):
    found = read_dates(dict.fromkeys(texts, "book.csv, line 2"), order)
    return [found[text].date().isoformat() if text in found else None for text in texts]


@pytest.mark.parametrize(
    "text",
    [
        *("2025-08-03", "2025/8/3", "20250803", "2025:08:03 23:59:00", "2025-08-03T23:30+06:00"),
        *("3 Aug 2025", "03-Aug-25", "August 3, 2025", "Sun, 3 Aug 2025 5:40 PM", "২০২৫-০৮-০৩"),
    ],
)
def test_a_date_with_one_meaning_is_read(text):
    assert days(text) == ["2025-08-03"]


@pytest.mark.parametrize(
    "text", ["31/02/2025", "Aug 2025", "3 Aug", "45872", "week 2", "2205-08-03", "2025-13-05"]
)
def test_what_is_no_whole_date_is_not_made_one(text):
    assert days(text) == [None]


@given(
    st.lists(DAYS, min_size=1, max_size=4), st.sampled_from(["dmy", "mdy", "ymd"]), st.booleans()
)
def test_a_column_of_dates_is_read_rightly_or_refused(truth, order, short_year):
    truth = [day for day in truth if day.year >= 2000 or not short_year]
    pattern = "/".join("%Y" if part == "y" and not short_year else f"%{part}" for part in order)
    texts, expected = [f"{day:{pattern}}" for day in truth], [str(day) for day in truth]
    assert days(*texts, order=order) == expected
    try:
        assert days(*texts) == expected
    except UsageError as error:
        assert "--date-order" in str(error)


def test_one_date_settles_its_column_unless_another_disagrees():
    assert days("04/03/2025", "25/03/2025") == ["2025-03-04", "2025-03-25"]
    assert days("04/03/2025", "03/25/2025") == ["2025-04-03", "2025-03-25"]
    for others in ([], ["25/03/2025", "03/25/2025"]):
        with pytest.raises(UsageError, match=r"line 2.*4 March 2025 or 3 April 2025"):
            days("04/03/2025", *others)


@pytest.mark.parametrize(
    ("north", "east"),
    [("-7.25", "110.5"), ("-7,25", "+1,105E2"), ("7.25 S", "E110.5"), ("7°15'00\"S", "110° 30' e")],
)
def test_positions_as_people_write_them(north, east):
    assert read_position(north, east) == (-7.25, 110.5)


@pytest.mark.parametrize(
    ("north", "east"),
    [("110.5", "-7.25"), ("7.25", ""), ("7 E", "110 N"), ("7°75'", "1"), ("x", "1")],
)
def test_what_is_no_position_is_refused(north, east):
    with pytest.raises(ValueError, match="not a position"):
        read_position(north, east)


def test_the_plot_is_the_first_folder_that_is_no_date_or_camera(tmp_path):
    files = {
        "P1/a.jpg": ("P1", None, ""),
        "p_1/2025-08-03/DCIM/100CANON/a.jpg": ("P1", date(2025, 8, 3), ""),
        "2025-08-10/P2/row 3/a.jpg": ("P2", date(2025, 8, 10), ""),
        "10-2-12/Leaf Blast/a.jpg": ("10-2-12", None, "Leaf Blast"),
    }
    season = touch(tmp_path / "2025-12-31" / "unzipped" / "season", *files)
    for source in (season, season.parent):
        found = {
            one.path.relative_to(season).as_posix(): (one.plot, one.day, one.label)
            for one in read(source).photos
        }
        assert found == files
    plots = [one.plot for one in read(season / "P1", season / "2025-08-10").photos]
    assert plots == ["P1", "P2"]


def test_two_sites_never_share_a_plot_but_two_visits_do(tmp_path):
    def plots(*sources):
        return [one.plot for one in read(*sources).photos]

    folders = [touch(tmp_path / name, "1/a.jpg") for name in ("n", "s", "2025-08-03", "2025-08-10")]
    assert plots(*folders[:2]) == ["n/1", "s/1"] and plots(*folders[2:]) == ["1", "1"]
    sites = book(
        tmp_path, "path,Site,Plot No.", "a.jpg,North,101", "b.jpg,South,101", "c.jpg,north,102"
    )
    assert plots(sites) == ["North/101", "South/101", "North/102"]


def test_a_workbook_and_a_table_of_plots(tmp_path):
    workbook = Workbook()
    for row in (
        ["Wet season"],
        ["Photo", "Plot", "Date (local)", "Time", "Lat", "Long"],
        ["a.jpg", 7, datetime(2025, 8, 3), datetime(2025, 1, 1, 5, 40).time(), 23.5, 90.25],
        ["b.jpg", 8, date(2025, 8, 4), None, 0, 0],
    ):
        workbook.active.append(row)
    workbook.save(touch(tmp_path, "a.jpg", "b.jpg") / "book.xlsx")
    (plots := tmp_path / "layout.csv").write_text("plot,Variety\n7,IR64\n9,BR11")
    found = read(tmp_path / "book.xlsx", plots=plots)
    rows = [
        (o.plot, str(o.day), str(o.clock), o.position, o.column("variety")) for o in found.photos
    ]
    assert rows == [
        ("7", "2025-08-03", "05:40:00", (23.5, 90.25), "IR64"),
        ("8", "2025-08-04", "None", None, None),
    ]
    assert found.notes[-1] == "layout.csv has no row for 8."


def test_a_bad_row_is_named_and_the_rest_go_on(tmp_path):
    found = read(
        book(
            tmp_path,
            "path,plot,date,lat,lon,split",
            "a.jpg,P1,2025-08-03,23.5,90.2,A",
            "b.jpg,P1,2025-02-31,235,90.2,A",
            "c.jpg,P1,2025-08-03,23,5,90,2,B",
            "d.jpg,,2025-08-03,,,B",
        )
    )
    good, bad, plotless = found.photos
    assert (good.note, bad.day, bad.position, plotless.plot) == ("", None, None, "(no plot)")
    assert "'2025-02-31' is not a date" in bad.note and "'235'" in bad.note
    assert len(found.faults) == 1 and "line 4" in found.faults[0]
    with pytest.raises(RiceleafError, match="line 2: '30 DAT' is not a date"):
        read(book(tmp_path, "path,plot,date", "a.jpg,P1,30 DAT", "b.jpg,P1,45 DAT"))


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a settable time zone")
def test_the_first_releases_export_has_every_row_in_local_time(tmp_path, monkeypatch):
    Path(table := tmp_path / "history.csv").write_text(
        "time,plot,check,photo,verdict,label,confidence,candidates,confirmed,exported_as,model\n"
        "2025-08-02T23:40:00.000Z,N,c1,image.jpg,unsure,,0.5,blast,blast,blast/1.jpg,m\n"
        "2025-08-02T23:41:00.000Z,N,c1,image.jpg,unsure,,0.5,blast,,,m\n"
        "2025-08-02T23:42:00.000Z,N,c1,image.jpg,unsure,,0.5,blast,,,m\n"
    )
    stated = read(table, utc_offset=6)
    assert [one.day for one in stated.photos] == [date(2025, 8, 3)] * 3
    assert str(stated.photos[0].clock) == "05:40:00+06:00" and "UTC" not in stated.notes[-1]
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "<+08>-8")
            time.tzset()
            own = read(table)
    finally:
        time.tzset()
    assert str(own.photos[0].clock) == "07:40:00+08:00" and "UTC+0800" in own.notes[-1]


@pytest.mark.parametrize(
    ("cell", "is_read"),
    [
        ("POINT (121.254{} 14.167)", True),
        ("(14.167, 121.254{})", True),
        ("geo:14.167,121.254{}", True),
        ("14,167 121,254{}", True),
        ("x=121.254{} y=14.167", False),
    ],
)
def test_a_position_in_any_notation_is_no_site(cell, is_read, tmp_path):
    rows = [f'{n}.jpg,A,"{cell.format(n)}"' for n in range(2)]
    first, second = read(book(tmp_path, "path,plot,location", *rows)).photos
    assert first.plot == second.plot == "A"
    assert first.position == ((14.167, 121.254) if is_read else None)
    assert ("not a position" in first.note) != is_read
