"""Whole surveys, with a real model whose answers on the drawn leaves are known."""

import html
import json
import os
import re
import shutil
import subprocess
from datetime import date
from pathlib import Path

import pytest
from conftest import with_metadata
from leaves import draw_leaf
from listings import rows_of, save_rows
from PIL import ExifTags, Image, ImageDraw
from scipy.stats import binomtest
from typer.testing import CliRunner

import riceleaf
from riceleaf.cli.app import app
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.model import Model
from riceleaf.surveying import copies

STORED_MODEL = Path(__file__).parents[1] / "stored" / "format-1" / "run" / "model.onnx"
PAGE_HEADER = "path,date,time,utc_offset,plot,check,verdict,label,diseased,conclusion,confirmed"
NORTH = "=উত্তর &b$x$" if os.name == "nt" else "=উত্তর <b>$x$"
ESCAPED = html.escape(NORTH).split()[1]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It names blast and healthy. Brown spot is diseased, with the cause unsure."""
    thresholds = {"diagnose": {"blast": 0.8, "healthy": 0.5}, "diseased": 0.7}
    file = tmp_path_factory.mktemp("model") / "model.onnx"
    return Model(with_metadata(STORED_MODEL, file, thresholds=thresholds))


def save(path, image, taken=None, position=None):
    exif = Image.Exif()
    if taken:
        tags = {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.OffsetTimeOriginal: "+06:00"}
        exif[ExifTags.IFD.Exif] = tags
    if position:
        exif[ExifTags.IFD.GPSInfo] = {
            1: "N",
            2: (position[0], 0, 0),
            3: "E",
            4: (position[1], 0, 0),
        }
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=92, exif=exif)


def picked(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def page_table(folder, *visits):
    """The page's export without photos, from (plot, day, diseased, healthy, undecided)."""
    answers = ("diagnosed,blast,true", "diagnosed,healthy,false", "unsure,,")
    rows = [
        f"{plot}-{day}-{kind}-{n}.jpg,,2025-08-{day:02}T05:40:00,6,{plot},c,{answers[kind]},,"
        for plot, day, *counts in visits
        for kind, count in enumerate(counts)
        for n in range(count)
    ]
    (folder / "history.csv").write_text("\n".join([PAGE_HEADER, *rows]), "utf-8-sig")
    return folder / "history.csv"


@pytest.fixture(scope="module")
def season(tmp_path_factory, model):
    """A folder per plot, dated and placed by EXIF, and the command's results."""
    home = tmp_path_factory.mktemp("season")
    north, south, first = home / "photos" / NORTH, home / "photos" / "south", "2025:08:03 05:40:00"
    for n, label in enumerate(["blast", "blast", "brown_spot", "healthy"]):
        save(north / f"{n}.jpg", draw_leaf(label, 100 + n * 2), first, (24.5, 90.25 + n // 3))
    original = draw_leaf("blast", 100)
    shutil.copy(north / "0.jpg", north / "0 (copy).jpg")
    save(north / "burst.jpg", original.rotate(3).crop((12, 9, 248, 186)), first, (0, 0))
    save(north / "forwarded.jpg", original.resize((200, 150)))
    save(north / "dark.jpg", Image.new("RGB", (256, 192)), first)
    (north / "broken.jpg").write_bytes(b"no photo")
    save(north / "same leaf later.jpg", original, "2025:08:13 23:50:00")
    save(south / "0.jpg", draw_leaf("healthy", 100), first, (0, 0))
    arguments = [home / "photos", "--model", model.path, "--out", home / "out", "--no-severity"]
    return home, CliRunner().invoke(app, ["survey", *map(str, arguments)], catch_exceptions=False)


def test_each_plot_and_day_counts_copies_once_and_goes_on_past_a_bad_photo(season):
    home, done = season
    assert done.exit_code == 1 and "broken.jpg" in done.stderr and "at random" in done.stdout
    rows = rows_of(home / "out" / "plots.csv")
    counts = ("photos", "diseased", "cause_blast", "cause_unsure", "healthy", "undecided", "copies")
    assert picked(rows, "plot", "date", *counts, "left_out") == [
        (f"'{NORTH}", "", "0", "0", "0", "0", "0", "0", "0", "2"),
        (f"'{NORTH}", "2025-08-03", "5", "3", "2", "1", "1", "1", "2", "0"),
        (f"'{NORTH}", "2025-08-13", "1", "1", "1", "0", "0", "0", "0", "0"),
        ("south", "2025-08-03", "1", "0", "0", "0", "1", "0", "0", "0"),
    ]
    low, high = (binomtest(k, 5).proportion_ci(method="wilson") for k in (3, 4))
    interval = [float(rows[1][f"diseased_{end}"]) for end in ("low", "share", "high")]
    assert interval == pytest.approx([low.low, 0.6, high.high], abs=1e-4)


def test_each_photo_has_a_row_with_the_answer_of_diagnose(season, model):
    out = season[0] / "out"
    rows = rows_of(out / "photos.csv")
    answers = riceleaf.diagnose([out / row["path"] for row in rows], model)
    assert len(rows) == 11 and not any(Path(row["path"]).is_absolute() for row in rows)
    expected = [(d.verdict, d.label or "", str(d.confidence or "")) for d in answers]
    assert picked(rows, "verdict", "label", "confidence") == expected
    assert sum(row["counted"] == "True" for row in rows) == 7
    burst = next(row for row in rows if "burst" in row["path"])
    assert picked([burst], "time", "utc_offset", "latitude") == [("05:40:00", "6.0", "")]


def test_the_geojson_has_the_placed_plots_at_their_median(season):
    file = season[0] / "out" / "plots.geojson"
    features = json.loads(file.read_bytes())["features"]
    assert {(f["properties"]["plot"], *f["geometry"]["coordinates"]) for f in features} == {
        (NORTH, 90.25, 24.5)
    }
    if not shutil.which("ogrinfo"):
        pytest.skip("needs GDAL")
    described = subprocess.check_output(["ogrinfo", "-al", file], encoding="utf-8")
    for line in ("POINT (90.25 24.5)", "date (Date) = 2025/08/03", "photos (Integer) = 5", NORTH):
        assert line in described


def test_the_report_fetches_nothing_and_keeps_names_as_text(season):
    report = (season[0] / "out" / "report.html").read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^"]*)', report)
    assert len(sources) == 3 and all(source.startswith("data:image/svg") for source in sources)
    assert NORTH not in report and ESCAPED in report and "picked at random" in report
    assert ESCAPED in (season[0] / "out" / "charts" / "map.svg").read_text("utf-8")
    assert str(season[0]) not in report


def test_a_stopped_survey_resumes_with_the_same_result(season, model, tmp_path, empty_cache):
    class Stopping(Model):
        left = 4

        def read(self, pixels):
            self.left -= 1
            if self.left < 0:
                raise KeyboardInterrupt
            return super().read(pixels)

    stopping = Stopping(model.path)
    with pytest.raises(KeyboardInterrupt):
        riceleaf.survey(season[0] / "photos", tmp_path, stopping, severity=False)
    assert not list(tmp_path.glob("*.csv"))
    stopping.left = 7  # fewer than the ten that can be read
    riceleaf.survey(season[0] / "photos", tmp_path, stopping, severity=False)
    assert (tmp_path / "plots.csv").read_bytes() == (season[0] / "out" / "plots.csv").read_bytes()


def test_a_burst_across_two_blocks_still_counts_once(season, model, tmp_path, monkeypatch):
    monkeypatch.setattr(copies, "_BLOCK", 3)
    found = riceleaf.survey(season[0] / "photos" / NORTH, tmp_path, model, severity=False)
    assert found.plots[NORTH].visits[date(2025, 8, 3)].photos == 5


def test_the_table_outranks_exif_and_a_confirmed_class_the_model(season, model, tmp_path):
    shutil.copytree(season[0] / "photos" / NORTH, tmp_path / "p")
    (tmp_path / "book.csv").write_text(
        "path;Plot;Date;Disease;Variety;Severity;Lat;Lon\n"
        "p/0.jpg;A;01/09/2025;;IR64;3;-7,25;110,5\n"
        "p/burst.jpg;a;01/09/2025;Brown Spot;IR64;;;\n"
        "p/1.jpg;A;01/09/2025;none;IR64;;;\n"
        "p/2.jpg;A;01/09/2025;5;IR64;;;\n"
        "p/lost.jpg;A;01/09/2025;false smut;IR64;;;\n"
        "p/gone.jpg;A;01/09/2025;;IR64;;;\n"
        "Total;;;;;3;;\n"
    )
    with pytest.raises(UsageError, match=r"line 2.*01/09/2025.*--date-order"):
        riceleaf.survey(tmp_path / "book.csv", tmp_path / "out", model)
    found = riceleaf.survey(
        tmp_path / "book.csv", tmp_path / "out", model, date_order="dmy", severity=False
    )
    assert list(found.plots) == ["A"] and found.unreadable == 3
    visit = found.plots["A"].visits[date(2025, 9, 1)]
    assert visit.causes == {"brown_spot": 1, "false smut": 1}
    assert (visit.photos, visit.healthy, visit.cause_unsure, visit.confirmed) == (4, 1, 1, 3)
    assert found.plots["A"].columns["Variety"] == "IR64" and "'5'" in " ".join(found.notes)
    rows = rows_of(tmp_path / "out" / "photos.csv")
    assert picked(rows[:1], "latitude", "Severity (yours)", "severity") == [("-7.25", "3", "")]

    # Its own table of photos comes back with one more class confirmed.
    edited = (sheet := tmp_path / "out" / "photos.csv").read_text("utf-8-sig")
    sheet.write_text(edited.replace(",5,", ",healthy,"), "utf-8-sig")
    with pytest.raises(UsageError, match="would replace"):
        riceleaf.survey(sheet, tmp_path / "out", model, overwrite=True)
    again = riceleaf.survey(sheet, tmp_path / "again", model, severity=False)
    assert (again.total.photos, again.total.healthy, again.total.causes) == (4, 2, visit.causes)
    assert list(rows_of(tmp_path / "again" / "photos.csv")[0]) == list(rows[0])


def test_the_pages_table_needs_no_photos(model, tmp_path):
    rows = [
        "a.jpg,3/8/2025,2025-08-03T05:40:00,6,N,c1,diagnosed,blast,true,,",
        "b.jpg,3/8/2025,2025-08-03T05:40:00,6,N,c1,diagnosed,blast,true,tungro,healthy",
        "c.jpg,3/8/2025,2025-08-03T05:41:00,6,N,c2,unsure,,true,nitrogen_shortage,",
        "d.jpg,3/8/2025,2025-08-03T05:42:00,6,N,c3,unsure,,TRUE,,",
        "e.jpg,3/8/2025,2025-08-03T05:43:00,6,N,c4,unsure,,,,",
        "f.jpg,3/8/2025,2025-08-03T05:44:00,6,N,c5,not_rice,,,,",
    ]
    (tmp_path / "history.csv").write_text("\n".join([PAGE_HEADER, *rows]), "utf-8-sig")
    found = riceleaf.survey(tmp_path / "history.csv", tmp_path / "out", model)
    total = found.total
    assert total.causes == {"blast": 1, "nitrogen_shortage": 1} and not found.unreadable
    assert (total.cause_unsure, total.healthy, total.undecided, total.left_out) == (1, 1, 1, 1)
    assert json.loads((tmp_path / "out" / "plots.geojson").read_bytes())["features"] == []
    first = rows_of(tmp_path / "out" / "photos.csv")[0]
    assert picked([first], "date", "time", "utc_offset") == [("2025-08-03", "05:40:00", "6.0")]
    assert len(repr(found)) < 80 and "<td>N</td>" in found._repr_html_()


def test_areas_under_the_curves_of_plots_and_groups(model, tmp_path):
    history = page_table(
        tmp_path,
        *[("1", 1, 0, 10, 0), ("1", 11, 5, 5, 0), ("1", 31, 10, 0, 0)],
        *[("2", 1, 0, 10, 0), ("2", 11, 1, 9, 0), ("2", 31, 2, 8, 0)],
        *[("10", 1, 0, 0, 4), ("10", 11, 2, 2, 0)],
    )
    (tmp_path / "layout.csv").write_text("plot,variety,rep\n1,IR64,I\n2,ir64,II\n10,BR11,I")
    found = riceleaf.survey(
        history, tmp_path / "out", model, by=["variety", "rep"], plots=tmp_path / "layout.csv"
    )
    areas = rows_of(tmp_path / "out" / "areas.csv")
    assert picked(areas, "by", "name", "days", "audpc", "rep")[:3] == [
        ("plot", "1", "30", str(25.0 * 10 + 75 * 20), "I"),
        ("plot", "2", "30", str(5.0 * 10 + 15 * 20), "II"),
        ("variety", "IR64", "30", str(15.0 * 10 + 45 * 20), ""),
    ]
    assert all(float(a["audpc_low"]) < float(a["audpc"]) < float(a["audpc_high"]) for a in areas)
    assert list(found.plots) == ["1", "2", "10"] and list(found.by) == ["variety", "rep"]
    # With nothing decided there is no share, rather than a share of 0.
    assert found.plots["10"].visits[date(2025, 8, 1)].diseased_share is None
    # Two plots that differ so much say less than twenty independent leaves would.
    share = found.by["variety"]["IR64"].latest.diseased_share
    assert (share.low, share.value, share.high) == (0, 0.6, 1)
    assert len(rows_of(tmp_path / "out" / "groups.csv")) == 3 + 2 + 3 + 3
    assert len(list((tmp_path / "out").glob("charts/by-column/*progress.svg"))) == 2


def test_a_round_of_visits_may_take_several_days(model, tmp_path):
    history = page_table(
        tmp_path,
        *[("1", 1, 4, 0, 0), ("2", 2, 0, 4, 0), ("3", 3, 0, 4, 0)],
        *[("1", 5, 4, 0, 0), ("2", 6, 4, 0, 0), ("3", 7, 0, 4, 0), ("4", 20, 1, 3, 0)],
    )
    overall = riceleaf.survey(history, tmp_path / "out", model).overall
    shares = {day.day: share.value for day, share in overall.shares.items()}
    assert shares == {2: 1 / 3, 6: 2 / 3, 20: 1 / 4}
    assert (overall.latest.diseased, overall.latest.photos) == (9, 16)


def test_severity_is_the_mean_over_the_photos_that_were_measured(model, tmp_path):
    for seed, day in ((1, "03"), (2, "03"), (3, "13")):
        pen = ImageDraw.Draw(sheet := Image.new("RGB", (480, 360), (235, 235, 230)))
        pen.ellipse((30, 60 * seed, 450, 60 * seed + 40 + 10 * seed), fill=(70, 140, 45))
        for x in range(140, 340, 80 // seed):
            pen.circle((x, 60 * seed + 25), 7, fill=(115, 45, 15))
        save(tmp_path / "A" / f"{seed}.jpg", sheet, f"2025:08:{day} 10:00:00")
    save(tmp_path / "A" / "dark.jpg", Image.new("RGB", (256, 192)), "2025:08:03 10:00:00")
    one, two, three = (m.severity for m in riceleaf.measure(sorted(tmp_path.glob("A/?.jpg"))))
    plot = riceleaf.survey(tmp_path / "A", tmp_path / "out", model).plots["A"]
    first = plot.visits[date(2025, 8, 3)]
    assert (first.photos, first.measured) == (3, 2)
    assert 0 < one != two and first.mean_severity == pytest.approx((one + two) / 2)
    assert plot.areas["severity"].audpc == pytest.approx(10 * (first.mean_severity + three) / 2)


def test_a_survey_with_no_readable_photo_is_an_error(model, tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"")
    with pytest.raises(RiceleafError, match=r"No photo can be read.*empty"):
        riceleaf.survey(tmp_path, tmp_path / "out", model)


def test_typed_classes_and_severities_outrank_the_models_and_outlive_a_new_survey(model, tmp_path):
    for seed in (100, 102, 104):
        save(tmp_path / "A" / f"{seed}.jpg", draw_leaf("blast", seed))
    out, sheet = tmp_path / "out", tmp_path / "out" / "photos.csv"
    riceleaf.survey(tmp_path / "A", out, model)
    first, second, third = rows_of(sheet)
    save_rows(sheet, [first | {"confirmed": "সুস্থ"}, second | {"severity": "12,5"}, third])
    edited = sheet.read_bytes()
    elsewhere = riceleaf.survey(sheet, tmp_path / "elsewhere", model).total
    assert (elsewhere.healthy, elsewhere.confirmed) == (1, 1)
    assert rows_of(tmp_path / "elsewhere" / "photos.csv")[1]["severity"] == "12.5"
    for week in (1, 2):
        save(tmp_path / "A" / f"new {week}.jpg", draw_leaf("blast", 110 + week))
        total = riceleaf.survey(tmp_path / "A", out, model, overwrite=True).total
        assert (total.photos, total.healthy, total.confirmed) == (3 + week, 1, 1)
        assert rows_of(sheet)[1]["severity"] == "12.5"
    assert [kept.read_bytes() for kept in out.glob("riceleaf-originals/*")] == [edited]
    # They wait while their photos are left out, follow a renamed one, and pass to no other.
    save(tmp_path / "B" / "100.jpg", draw_leaf("blast", 120))
    assert not riceleaf.survey(tmp_path / "B", out, model, overwrite=True).total.confirmed
    moved = (tmp_path / "A").rename(tmp_path / "moved")
    assert riceleaf.survey(moved, out, model, overwrite=True).total.healthy == 1
    save_rows(sheet, [row | {"confirmed": ""} for row in rows_of(sheet)])
    assert not riceleaf.survey(moved, out, model, overwrite=True).total.confirmed


def test_a_typed_value_outranks_the_field_books(model, tmp_path):
    save(tmp_path / "a.jpg", draw_leaf("blast", 100))
    (book := tmp_path / "book.csv").write_text("path,plot,split,disease,sev\na.jpg,A,N1,blast,10")
    out, options = tmp_path / "out", {"columns": {"severity": "sev"}, "overwrite": True}
    assert riceleaf.survey(book, out, model, **options).total.mean_severity == 10
    [row] = rows_of(out / "photos.csv")
    save_rows(out / "photos.csv", [row | {"confirmed": "tungro", "severity": 55}])
    both = riceleaf.survey([book, out / "photos.csv"], tmp_path / "both", model).total
    for total in (both, riceleaf.survey(book, out, model, **options).total):
        assert (total.photos, total.causes, total.mean_severity) == (1, {"tungro": 1}, 55)


def test_a_class_that_changes_in_the_field_book_replaces_the_earlier_one(model, tmp_path):
    save(tmp_path / "a.jpg", draw_leaf("blast", 100))
    for name in ("tungro", "hispa"):
        (tmp_path / "book.csv").write_text(f"path,plot,disease\na.jpg,A,{name}")
        found = riceleaf.survey(tmp_path / "book.csv", tmp_path / "out", model, overwrite=True)
        assert found.total.causes == {name: 1}


def test_an_unknown_word_is_no_disease_until_a_person_says_so(model, tmp_path):
    save(tmp_path / "a.jpg", draw_leaf("blast", 100))
    save(tmp_path / "b.jpg", draw_leaf("blast", 102))
    book = tmp_path / "book.csv"
    book.write_text("path,plot,disease\na.jpg,A,negative\nb.jpg,A,R1-P102")

    def total(**columns):
        return riceleaf.survey(book, tmp_path / "out", model, columns=columns, overwrite=True).total

    with pytest.raises(UsageError, match=r"line 3.*'R1-P102'.*--column label="):
        total()
    assert (total(label="disease").healthy, total(label="disease").causes) == (1, {"R1-P102": 1})
    assert total(label="").causes == {"blast": 2}


def test_no_area_spans_two_seasons(model, tmp_path):
    history = page_table(tmp_path, ("1", 1, 1, 0, 0), ("1", 11, 1, 0, 0), ("1", 21, 1, 0, 0))
    history.write_text(history.read_text("utf-8-sig").replace("2025-08-01", "2015-01-01"))
    found = riceleaf.survey(history, tmp_path / "out")
    assert found.plots["1"].areas["diseased"].days == 10 and "2015-01-01 to" in found.notes[-1]


def test_a_folder_that_cannot_be_listed_is_in_the_report(season, model, tmp_path, monkeypatch):
    def locked(folder, iterdir=Path.iterdir):  # permissions do not stop root
        if folder.name == NORTH:
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", locked)
    assert riceleaf.survey(season[0] / "photos", tmp_path, model, severity=False).bad_rows
    assert "cannot be listed" in (tmp_path / "report.html").read_text("utf-8")


def test_by_names_the_columns_that_it_takes(tmp_path):
    history = page_table(tmp_path, ("1", 1, 1, 0, 0))
    with pytest.raises(UsageError, match=r"column 'treatment'.*--by takes.*plot.*--plots"):
        riceleaf.survey(history, tmp_path / "out", by="treatment")


def test_the_map_names_plots_that_lie_close_together_and_the_title_stays_short(tmp_path):
    files = []
    for n, east in enumerate([90.4, 90.4004, 90.4008, 90.4012, 90.45]):
        row = f"{n}.jpg,,2025-08-03T05:40:00,6,Field {n},c{n},diagnosed,blast,true,,,24,{east}"
        files.append(tmp_path / f"phone {n}.csv")
        files[-1].write_text(f"{PAGE_HEADER},latitude,longitude\n{row}")
    riceleaf.survey(files, out := tmp_path / "out")
    names = re.findall(r'y="([\d.]+)"[^>]*>Field [0-3]<', (out / "charts" / "map.svg").read_text())
    assert len(set(names)) == 4
    assert "<title>Disease survey</title>" in (out / "report.html").read_text("utf-8")
