"""`diagnose` on many photos: streaming, resuming and the counts for each folder."""

import csv
import itertools
import json
import os
import re
import sys
from contextlib import suppress

import pytest
from conftest import run_cli, start_cli, with_metadata
from leaves import draw_leaf, encode

import riceleaf
from riceleaf.core.guard import OutputFile


@pytest.fixture
def plots(tmp_path):
    layout = {"north": ["blast", "blast", "healthy"], "south/=east": ["brown_spot"]}
    for plot, labels in layout.items():
        (tmp_path / plot).mkdir(parents=True)
        for number, label in enumerate(labels):
            draw_leaf(label, 100 + number).save(tmp_path / plot / f"{number}.bmp")
    draw_leaf("blast").convert("L").save(tmp_path / "north" / "grey.bmp")
    (tmp_path / "north" / "empty.jpg").touch()
    return tmp_path


def test_it_ends_with_counts_for_each_folder(plots, model_path):
    done = run_cli("diagnose", ".", "--model", model_path, "--counts", "counts.csv", cwd=plots)
    with (plots / "counts.csv").open(encoding="utf-8-sig", newline="") as table:
        assert [" ".join(row) for row in csv.reader(table)] == [
            "folder photos blast brown_spot healthy unsure not_rice unreadable diseased",
            "north 5 2 0 1 1 0 1 2",
            f"south{os.sep}=east 1 0 1 0 0 0 0 1",
        ]
    assert done.stdout.splitlines()[-2].split() == ["north", *"52011012"]
    assert not re.search("incidence|severity", done.stdout + done.stderr, re.IGNORECASE)


def test_the_counts_stay_out_of_results_that_a_program_reads(plots, model_path):
    done = run_cli("diagnose", plots, "--model", model_path, "--format", "json")
    assert len(json.loads(done.stdout)) == 6
    assert "Counts of photos" in done.stderr


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "csv"])
def test_answers_come_out_before_the_last_photo_is_read(format, model_path, tmp_path):
    """The full pipe holds the job back, so a photo that goes missing late is found missing."""
    content = encode(draw_leaf(size=(64, 48)))
    for number in range(700):
        (tmp_path / f"leaf-{number:03}.jpg").write_bytes(content)
    with start_cli("diagnose", tmp_path, "--model", model_path, "--format", format) as job:
        assert job.stdout.read(500)
        (tmp_path / "leaf-699.jpg").unlink()
        job.communicate()
    assert job.returncode == 1


class Counting(riceleaf.Model):
    runs = 0

    def read(self, pixels):
        self.runs += 1
        return super().read(pixels)


def test_a_resumed_job_repeats_no_photo_but_those_that_changed(plots, model_path, empty_cache):
    photos, model = sorted(plots.glob("north/?.bmp")), Counting(model_path)
    riceleaf.diagnose(photos[:2], model)
    before = photos[1].stat()
    draw_leaf("brown_spot", 100).save(photos[1])
    os.utime(photos[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    labels = [found.label for found in riceleaf.diagnose(photos, model)]
    assert (labels, model.runs) == (["blast", "brown_spot", "healthy"], 2 + 2)


def test_another_models_answers_are_not_taken_up(plots, model_path, empty_cache):
    other = with_metadata(model_path, plots / "other.onnx", name="other")
    riceleaf.diagnose(sorted(plots.glob("north/?.bmp"))[:2], model_path)
    for model, resumed in ((model_path, True), (other, False)):
        done = run_cli(
            "diagnose", plots / "north", "--model", model, "--output", plots / "out.jsonl"
        )
        names = {json.loads(line)["model"] for line in (plots / "out.jsonl").open(encoding="utf-8")}
        assert (names, "Resumed: 2" in done.stderr) == ({riceleaf.Model(model).info.name}, resumed)


def test_two_jobs_cannot_write_one_file(plots, model_path):
    with OutputFile("--output", plots / "out.csv", False).replacing() as draft:
        draft.write_text("first")
        done = run_cli("diagnose", plots, "--model", model_path, "--output", plots / "out.csv")
    assert (done.returncode, "Another job" in done.stderr) == (2, True)
    assert (plots / "out.csv").read_text() == "first"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_results_stay_clean(plots, model_path):
    ours, theirs = os.openpty()
    arguments = ("diagnose", plots, "--model", model_path, "--format", "jsonl")
    with start_cli(*arguments, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as job:
        printed, _ = job.communicate()
    shown = os.read(ours, 100_000).decode(errors="replace")
    os.close(ours), os.close(theirs)
    assert "Diagnosing" in shown and "0/6" in shown
    assert len([json.loads(line) for line in printed.splitlines()]) == 6


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_rows_show_above_the_bar_and_cannot_steer_the_terminal(plots, model_path):
    draw_leaf().save(plots / "north" / "\x1b[2J.png")
    ours, theirs = os.openpty()
    arguments = ("diagnose", "north", "--model", model_path, "--format", "csv")
    terminal = {"stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm"}}
    shown = b""
    with start_cli(*arguments, cwd=plots, **terminal), suppress(OSError):
        os.close(theirs)
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert shown.count(b"north/") == 6 and b"\x1b[2J" not in shown


def test_heat_maps_are_never_taken_for_photos_and_lost_ones_are_made_again(plots, model_path):
    maps = plots / "north" / "maps"
    first = riceleaf.diagnose(plots, model_path, heatmaps=maps)
    (lost := next(maps.rglob("*.jpg"))).unlink()
    assert riceleaf.diagnose(plots, model_path, heatmaps=maps) == first and lost.exists()


def test_an_endless_source_is_answered_as_it_comes(model_path):
    answers = riceleaf.diagnose_each(itertools.repeat(draw_leaf("blast", 100)), model_path)
    assert next(answers).label == "blast"


def test_files_keep_names_whole_under_any_locale_and_for_excel(model_path, tmp_path):
    (tmp_path / "ধান").mkdir()
    draw_leaf().save(tmp_path / "ধান" / "leaf.jpg")
    files, locale = ("--output", "a.csv", "--counts", "b.csv"), {"LC_ALL": "C", "PYTHONUTF8": "0"}
    run_cli("diagnose", ".", "--model", model_path, *files, cwd=tmp_path, env=os.environ | locale)
    for name in files[1::2]:
        assert re.match("\ufeff.*\nধান", (tmp_path / name).read_text("utf-8"))
