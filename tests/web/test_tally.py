"""Whatever a user does in the app, its tally equals the survey of its exports."""

from base64 import b64decode, b64encode
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from leaves import draw_leaf, encode

import riceleaf
from riceleaf.diseases.names import class_key, plot_key, rice_problem
from riceleaf.inputs.plots import NO_PLOT

SCRIPT = Path(__file__).with_name("actions.js").read_text(encoding="utf-8").rstrip(";\n")
KINDS = ["check", "check", "check", "add", "add", "confirm", "confirm", "answer", "answer"]
KINDS += ["export", "export", "together", "move", "place", "delete", "clock"]
PLOTS = ["Plot 7", "plot_07", "উত্তর", "=1-2", ""]
# Earlier releases stored whatever was typed.
NAMES = ["", "blast", "ব্লাস্ট", "সুস্থ", "none", "blast?", "not blast", "3", "diseased", "not_rice"]
NAMES += ["Leaf Folder", "sâu cuốn lá", "Rat damage", "rat_damage"]


def counted(healthy, undecided, unsure, causes):
    named = {rice_problem(cause) or class_key(cause): count for cause, count in causes.items()}
    return Counter({"healthy": healthy, "undecided": undecided, "unsure": unsure, **named})


@pytest.mark.parametrize("seed", range(4))
def test_the_tally_is_the_survey_of_the_exports(page, server, model, tmp_path, seed):
    random = np.random.default_rng(seed)
    actions = [[str(random.choice(KINDS)), *random.random(4).tolist()] for _ in range(90)]
    photos = [b64encode(encode(draw_leaf("blast", n, (96, 72)), quality=40)) for n in range(9)]
    given = {"actions": actions, "plots": PLOTS, "names": NAMES}
    page.goto(server)
    done = page.evaluate(SCRIPT, given | {"photos": [photo.decode() for photo in photos]})
    in_app = {
        plot_key(plot or NO_PLOT): counted(t["healthy"], t["undecided"], t["unsure"], t["causes"])
        for plot, t in done["tallies"]
        if t["photos"]
    }
    assert sum(counts.total() for counts in in_app.values()) > 5

    (sent := tmp_path / "sent").mkdir()
    for name, content in done["files"]:
        (sent / name).write_bytes(b64decode(content))
    *earlier, table, archive = files = [sent / name for name, _ in done["files"]]
    assert len(set(files)) == len(files)
    for number, exports in enumerate([table, archive, sent, [table, *reversed(earlier)]]):
        found = riceleaf.survey(exports, tmp_path / str(number), model, severity=False)
        surveyed = {}
        for name, plot in found.plots.items():
            for t in (t for t in plot.visits.values() if t.photos):
                counts = counted(t.healthy, t.undecided, t.cause_unsure, t.causes)
                surveyed.setdefault(plot_key(name), Counter()).update(counts)
        assert surveyed == in_app, exports
