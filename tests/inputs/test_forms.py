"""The exports of KoboToolbox, ODK Central and Field Book, laid out as those tools write them.

Each tool exports one season twice. The second week's export holds the first week again.
"""

import csv
import io
import os
import re
import shutil
import uuid
import zipfile
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import pytest
from leaves import draw_leaf, encode
from openpyxl import Workbook

import riceleaf
from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.tree import open_file
from riceleaf.inputs.photo_list import PhotoList
from riceleaf.inputs.placing import place_photos
from riceleaf.inputs.sources import add_photos, list_photos, listing_of

STORED_MODEL = Path(__file__).parents[1] / "stored" / "format-1" / "run" / "model.onnx"
PLACES = {"P1": (14.1671, 121.2541), "P2": (14.1682, 121.2552)}


class Visit(NamedTuple):
    number: int
    plot: str
    day: int  # of August 2025
    photos: tuple[int, ...]  # the first is of the whole plot, and the others are in a repeat
    rejected: bool = False
    edits: int = 0

    @property
    def start(self):
        """So early that it is still the day before in UTC."""
        return datetime(2025, 8, self.day, 6, self.number)

    @property
    def sent(self):
        return datetime(2025, 8, self.day + 2, 1, self.number, 30)

    def uuid(self, edits=0):
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.number}/{edits}"))


WEEK_1 = [
    Visit(1, "P1", 3, (10, 11, 12)),
    Visit(2, "P1", 3, (20, 21, 22)),
    Visit(3, "P2", 3, (30, 31)),
]
LATER = [Visit(4, "P1", 10, (40, 41)), Visit(5, "P2", 10, (50, 51, 52))]
# A supervisor has moved a visit to its true plot, replaced two of its photos, and rejected another.
WEEK_2 = [
    WEEK_1[0],
    Visit(2, "P2", 3, (23, 22), edits=1),
    WEEK_1[2]._replace(rejected=True),
    *LATER,
]


def content(photo):
    return b"%d" % photo + b" " * photo


def as_csv(rows, **dialect):
    writer = csv.writer(text := io.StringIO(), **dialect)
    writer.writerows([[name for name, _ in rows[0]], *([cell for _, cell in row] for row in rows)])
    return text.getvalue().encode()


def as_zip(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def kobo(visits, *, workbook=True, labels=False, groups=False, more=(), content=content):
    """A workbook has a sheet for each of two nested repeats. A CSV file has no repeats."""
    title, hills = (
        "Rice leaves: weekly round of the north trial",
        "hills_along_the_diagonal_of_plot",
    )
    group = ("Visit/" if labels else "visit/") * groups
    plot, place, overview, leaf = (
        ("Plot number", "Location", "The whole plot", "One leaf")
        if labels
        else ("plot", "location", "overview", "photo")
    )
    sheets, media = {title: [], hills: [], "leaves": []}, {}

    def attach(visit, question, photo):
        """Names come again in each submission, and the server drops signs from them."""
        folder = f"ana/attachments/{uuid.UUID(int=7).hex}/{visit.uuid()}"
        media[f"{folder}/my_leaf_{photo % 10}.jpg"] = content(photo)
        name = f"my leaf ({photo % 10}).jpg"
        log = {"event": "question", "node": question, "start": 1, "end": 2, "new-value": name}
        media[f"{folder}/audit.csv"] = as_csv([log.items()])
        return [(question, name), (f"{question}_URL", f"https://kobo.invalid/{photo}.jpg")]

    def geopoint(name, group, north, east):
        parts = {"latitude": north, "longitude": east, "altitude": 21.0, "precision": 4.8}
        whole = " ".join(map(str, parts.values()))
        return [(name, whole), *((f"{group}_{name}_{part}", n) for part, n in parts.items())]

    for index, visit in enumerate(visits, 1):
        status = ("Not Approved" if labels else "validation_status_not_approved") * visit.rejected
        own = [
            ("_id", 9000 + visit.number),
            ("_uuid", visit.uuid(visit.edits)),
            ("_submission_time", visit.sent if workbook else visit.sent.isoformat()),
            ("_validation_status", status),
            ("_status", "submitted_via_web"),
            ("__version__", "v1"),
            ("meta/rootUuid", f"uuid:{visit.uuid()}"),
        ]
        copied = [(f"_submission_{name}", cell) for name, cell in own]
        sheets[title].append(
            [
                ("start", visit.start if workbook else f"{visit.start.isoformat()}.000+08:00"),
                *geopoint("start-geopoint", "", 14.5, 121.5),
                (group + plot, visit.plot),
                *geopoint(place, group, *PLACES[visit.plot]),
                *((name, cells[index - 1]) for name, cells in more),
                *attach(visit, overview, visit.photos[0]),
                *own,
                ("_index", index),
            ]
        )
        for photo in visit.photos[1:] if workbook else ():
            at = len(sheets[hills]) + 1
            for sheet, cells, parent, parent_index in (
                (hills, [("tillers", 12)], title, index),
                ("leaves", attach(visit, leaf, photo), hills, at),
            ):
                links = [("_parent_table_name", parent), ("_parent_index", parent_index)]
                sheets[sheet].append([*cells, ("_index", at), *links, *copied])
    if not workbook:
        table = as_csv(sheets[title], delimiter=";", quoting=csv.QUOTE_ALL)
        return {"round.csv": table, "media.zip": as_zip(media)}
    book = Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(f"{name[:28]}...".replace(":", "_") if name[31:] else name)
        for row in ([name for name, _ in rows[0]], *([cell for _, cell in row] for row in rows)):
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return {"round.xlsx": stream.getvalue(), "media.zip": as_zip(media)}


def odk(visits, *, groups=True, form="rice-round", content=content):
    main, hills, leaves, log, media = [], [], [], [], {}

    def attach(photo):
        """The server drops the signs that Windows forbids from a file's name."""
        name = f"175420{photo}{':00' * (photo == 11)}.jpg"
        media[f"media/{name.replace(':', '')}"] = content(photo)
        log.append(
            {"event": "question", "node": "/data", "start": 1, "end": 2, "new-value": name}.items()
        )
        return name

    for visit in reversed(visits):
        key, group = f"uuid:{visit.uuid()}", "visit-" * groups
        parts = ("Latitude", "Longitude", "Altitude", "Accuracy"), (*PLACES[visit.plot], 21.0, 4.8)
        row = {
            "SubmissionDate": f"{visit.sent.isoformat()}.000Z",
            "start": f"{visit.start.isoformat()}.000+08:00",
            "time": "06:30:00.000+08:00",
            "key": "a question's own name",
            f"{group}plot": visit.plot,
            **{f"{group}location-{part}": n for part, n in zip(*parts, strict=True)},
            "advice": "treatment" * (visit.number % 2),
            "advice/treatment": visit.number % 2,
            "overview": attach(visit.photos[0]),
            "meta-" * groups + "instanceID": f"uuid:{visit.uuid(visit.edits)}",
            "KEY": key,
            "SubmitterName": "ana",
            "Status": "",
            "ReviewState": "rejected" if visit.rejected else "edited" * visit.edits,
            "Edits": visit.edits,
        }
        main.append(row.items())
        for at, photo in enumerate(visit.photos[1:], 1):
            hill = f"{key}/hills[{at}]"
            hills.append({"tillers": 12, "PARENT_KEY": key, "KEY": hill}.items())
            leaf = {"photo": attach(photo), "PARENT_KEY": hill, "KEY": f"{hill}/leaves[1]"}
            leaves.append(leaf.items())
    tables = {"": main, "-hills": hills, "-leaves": leaves, " - audit": log}
    return {f"{form}{end}.csv": as_csv(rows) for end, rows in tables.items() if rows} | media


def field_book(visits, *, formats=("database",), uris=False, place="{};{}", content=content):
    """Each field numbers its plots from 1, and the unique id's header is the user's choice."""
    database, table, media = [], {}, {}
    for visit in visits:
        entry = [("plot", 1), ("location", "Los Baños"), ("unit", visit.plot), ("variety", "IR64")]
        for number, photo in enumerate(visit.photos, 1):
            time = f"{visit.start.replace(second=photo)}.123+08:00"
            name = f"{visit.plot}_flag_leaf_{time.replace(':', '_')}.jpg"
            media[f"Output/north/flag_leaf/{name}"] = content(photo)
            if uris:
                path = quote(f"primary:fieldBook/plot_data/north/flag_leaf/{name}", safe="")
                name = f"content://com.android.externalstorage.documents/tree/a/document/{path}"
            table[visit.plot] = [*entry, ("height", 90), ("flag_leaf", name)]
            # The third photo is attached to a note.
            for trait, value, attached in (
                ("height", 90, ""),
                ("notes", "wet\nand lodged", name) if number == 3 else ("flag_leaf", name, ""),
            ):
                own = {"trait": trait, "value": value, "timestamp": time, "person": " "}
                own |= {"location": place.format(*PLACES[visit.plot]), "number": number}
                database.append([*entry, *own.items(), ("attached_photo", attached)])
    rows = {"database": database, "table": list(table.values())}
    return {
        f"Output/north_{name}.csv": as_csv(rows[name], quoting=csv.QUOTE_ALL) for name in formats
    } | media


def read(*sources, **columns):
    with listing_of(sources, "places", columns) as listing:
        add_photos(listing, class_folders=False)
        place_photos(listing, None)
    return listing


def number_in(path):
    with open_file(Path(path)) as file:
        return int(file.read())


def facts(listing):
    return sorted((number_in(p.path), p.plot, p.day, p.position) for p in listing.photos)


def truth(visits, repeats=True, placed=True):
    return sorted(
        (photo, visit.plot, visit.start.date(), PLACES[visit.plot] if placed else None)
        for visit in visits
        for photo in visit.photos[: None if repeats else 1]
        if not visit.rejected
    )


GEOJSON = '{{"type":"Point","coordinates":[{1},{0}]}}'
# The tool, its options, and what its export holds of the truth.
LAYOUTS = {
    "kobo": (kobo, {}, {}),
    "kobo labels and groups": (kobo, {"labels": True, "groups": True}, {}),
    "kobo csv": (kobo, {"workbook": False, "groups": True}, {"repeats": False}),
    "odk": (odk, {}, {}),
    "odk without groups": (odk, {"groups": False}, {}),
    "field book": (field_book, {}, {}),
    "field book uris": (field_book, {"uris": True}, {}),
    "field book geojson": (field_book, {"place": GEOJSON}, {}),
    "field book no fix": (field_book, {"place": "0.0;0.0"}, {"placed": False}),
    "field book both formats": (field_book, {"formats": ("database", "table")}, {}),
}
each_layout = pytest.mark.parametrize(("tool", "options", "holds"), LAYOUTS.values(), ids=LAYOUTS)


@each_layout
def test_a_table_its_folder_and_its_zip_are_read_alike(tmp_path, tool, options, holds):
    files, expected = tool(WEEK_1, **options), truth(WEEK_1, **holds)
    folder = write(tmp_path / "unzipped", files)
    if tool is kobo:  # its media are a download of their own
        shutil.unpack_archive(folder / "media.zip", tmp_path / "media")
        files = {name: data for name, data in files.items() if name != "media.zip"}
        files |= {
            str(p.relative_to(tmp_path)): p.read_bytes() for p in tmp_path.glob("media/*/*/*/*/*")
        }
    archive = write(tmp_path / "zipped", {"export.zip": as_zip(files)}) / "export.zip"
    for source in (folder / next(iter(files)), folder, archive):
        found = read(source)
        assert facts(found) == expected
        assert not found.faults and not any(photo.note for photo in found.photos)
        assert tool is field_book or not re.search("Merged|Left out", str(found.notes))
        for paths in (PhotoList(source), [photo.path for photo in list_photos(source).photos]):
            assert sorted(map(number_in, paths)) == [photo for photo, *_ in expected]


@each_layout
def test_two_weekly_exports_give_the_later_state_in_any_order(tmp_path, tool, options, holds):
    week_2 = [*WEEK_1, *LATER] if tool is field_book else WEEK_2
    # The later export is the older file, as after copying.
    second = write(tmp_path / "a", tool(week_2, **options))
    first = write(tmp_path / "b", tool(WEEK_1, **options))
    expected = truth(week_2, **holds)
    for sources in ([first, second], [second, first], [tmp_path]):
        assert facts(read(*sources)) == expected
        assert sorted(map(number_in, PhotoList(sources))) == [photo for photo, *_ in expected]


@pytest.mark.parametrize("tool", [kobo, odk, field_book])
def test_a_survey_and_a_diagnosis_of_drawn_leaves(tmp_path, tool):
    def drawn(photo):
        return encode(draw_leaf("blast", photo))

    weeks = [
        write(tmp_path / name, tool(visits, content=drawn))
        for name, visits in (("first", WEEK_1), ("second", [*WEEK_1, *LATER]))
    ]
    riceleaf.survey(weeks, tmp_path / "out", STORED_MODEL, severity=False)
    with (tmp_path / "out" / "photos.csv").open(encoding="utf-8-sig") as file:
        rows = [(r["plot"], r["date"], float(r["latitude"])) for r in csv.DictReader(file)]
    expected = [(plot, str(day), at[0]) for _, plot, day, at in truth([*WEEK_1, *LATER])]
    assert sorted(rows) == sorted(expected)
    assert len(list(riceleaf.diagnose(weeks, STORED_MODEL))) == len(expected)


def test_kobos_exports_are_one_season_whatever_their_options(tmp_path):
    first = write(tmp_path / "a", kobo(WEEK_1, labels=True))
    assert facts(read(first, write(tmp_path / "b", kobo(WEEK_2)))) == truth(WEEK_2)
    # A CSV file has no repeats, and so does not show that their photos were removed.
    second = write(tmp_path / "c", kobo([*WEEK_1, *LATER], workbook=False))
    assert facts(read(first, second)) == truth(WEEK_1) + truth(LATER, repeats=False)


def test_with_no_new_submission_the_file_saved_last_holds_the_review(tmp_path):
    reviewed = WEEK_2[:3]
    first, second = write(tmp_path / "b", odk(WEEK_1)), write(tmp_path / "a", odk(reviewed))
    os.utime(first / "rice-round.csv", (1e9, 1e9))
    found = read(second, first)
    assert facts(found) == truth(reviewed) and any("not certain" in n for n in found.notes)


def test_kobos_table_and_media_may_lie_apart_and_differ_in_age(tmp_path):
    table = write(tmp_path / "a", {"round.xlsx": kobo(WEEK_1[:2])["round.xlsx"]}) / "round.xlsx"
    media = write(tmp_path / "b", {"media.zip": kobo(WEEK_1[1:])["media.zip"]}) / "media.zip"
    found = read(table, media).photos
    present = [(number_in(p.path), p.plot) for p in found if media in p.path.parents]
    assert sorted(present) == [(20, "P1"), (21, "P1"), (22, "P1")] + [
        (photo, "(no plot)") for photo in (30, 31)
    ]
    # The first visit's photos are missing. They must not take those of their namesakes.
    assert len(found) == len(present) + 3
    with pytest.raises(RiceleafError, match="Put the photos, or their ZIP, in the table's folder"):
        read(table)


def test_a_forms_choices_and_second_position_take_no_role(tmp_path):
    more = [("advice", ["treatment", "", ""]), ("advice/treatment", [1, 0, 0]), ("id", "xxx")]
    folder = write(tmp_path, kobo(WEEK_1, more=more))
    assert facts(read(folder)) == truth(WEEK_1)
    assert facts(read(folder, position="")) == truth(WEEK_1, placed=False)


def test_two_ticked_diseases_are_no_class(tmp_path):
    more = [
        ("disease", ["blast brown_spot", "blast", ""]),
        ("disease/blast", [1, 1, ""]),
        ("disease/brown_spot", [1, 0, ""]),
    ]
    found = list_photos(write(tmp_path, kobo(WEEK_1, more=more)))
    labels = {number_in(photo.path): photo.label for photo in found.photos if photo.label}
    assert labels == dict.fromkeys((20, 21, 22), "blast")
    assert any("with several classes" in note for note in found.notes)


def test_a_form_whose_plot_or_photos_are_not_found_says_what_to_do(tmp_path, capsys):
    (tmp_path / "a.jpg").write_bytes(content(1))
    table = tmp_path / "round.csv"
    table.write_text("Which plot?;Photo;_id;_uuid;_submission_time\nP1;a.jpg;1;u;2025-08-03")
    with pytest.raises(UsageError, match="--column plot=HEADER"):
        read(table)
    assert facts(read(table, plot="Which plot?")) == [(1, "P1", None, None)]
    table.write_text("plot;_id;_uuid;_submission_time\nP1;1;u;2025-08-03")
    with pytest.raises(UsageError, match="no photos"):
        read(table)
    assert "export it as XLS" in " ".join(capsys.readouterr().err.split())


def test_odk_forms_with_like_names_share_a_folder(tmp_path):
    write(tmp_path, odk(WEEK_1, form="rice") | odk(LATER, form="rice-2"))
    assert facts(read(tmp_path / "rice.csv")) == truth(WEEK_1)
    assert facts(read(tmp_path / "rice-2-leaves.csv")) == truth(LATER)
    assert facts(read(tmp_path)) == truth([*WEEK_1, *LATER])
    (tmp_path / "rice.csv").unlink()
    with pytest.raises(RiceleafError, match="main table is missing"):
        read(tmp_path / "rice-leaves.csv")


def test_odks_missing_and_shared_files_are_named(tmp_path):
    files = odk([*WEEK_1, Visit(4, "P2", 10, (30,))])
    del files["media/17542021.jpg"]
    found = read(write(tmp_path, files))
    assert len(found.faults) == 2 and all("17542030.jpg" in fault for fault in found.faults)
    plots = {photo.path.name: photo.plot for photo in found.photos}
    assert (plots["17542021.jpg"], plots["17542030.jpg"], len(plots)) == ("P1", "(no plot)", 8)


@pytest.mark.parametrize("uris", [False, True])
def test_field_books_names_place_the_photos_that_its_table_format_leaves_out(tmp_path, uris):
    season = [*WEEK_1, *LATER]
    weeks = [
        write(tmp_path / name, field_book(visits, formats=["table"], uris=uris))
        for name, visits in (("a", WEEK_1), ("b", season))
    ]
    for sources in (weeks, weeks[::-1], [weeks[1] / "Output" / "north"]):
        assert facts(read(*sources)) == truth(season, placed=False)
    assert {photo.column("variety") for photo in read(*weeks).photos} == {"IR64"}
    assert {photo.plot for photo in read(*weeks, plot="plot").photos} == {"1"}
    alone = read(weeks[1] / "Output" / "north_table.csv")
    assert [fact[:3] for fact in facts(alone)] == [
        (41, "P1", date(2025, 8, 10)),
        (52, "P2", date(2025, 8, 10)),
    ]
    assert any("only one photo of each plot" in note for note in alone.notes)
