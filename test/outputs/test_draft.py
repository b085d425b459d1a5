import csv
import math

import pytest

from action_understanding.data.labels import Label, read_labels
from action_understanding.outputs.draft import DraftLabels


def draft(source, results, folder=None):
    source.touch()
    table = DraftLabels(source)
    for result in results:
        table.add(result)
    path = (folder or source.parent) / "draft.csv"
    path.parent.mkdir(exist_ok=True)
    path.write_text(table.text(path.parent))
    return path


def test_events_become_labels_timed_from_the_first_frame(tmp_path, result):
    source = tmp_path / "run.mcap"
    results = [
        result(100.0),
        result(101.0, ["start"], box=(10, 20, 30, 40)),
        result(101.5, ["contact"]),
        result(103.25, ["release", "end"]),
        result(104.0, ["start"], "hug", action_id=8),
        result(105.0, ["aborted"], "hug", action_id=8),
        result(106.0, ["start"], "point", action_id=9),
        result(107.0),
    ]
    path = draft(source, results, tmp_path / "tables")
    box, events = (88, 40, 190, 300), {"contact": 1.5, "release": 3.25}
    assert read_labels(path) == [
        Label(2, source, "handshake", 1, 3.25, events, (10, 20, 30, 40), "../run.mcap"),
        Label(3, source, "hug", 4, 5, {}, box, "../run.mcap"),
        Label(4, source, "point", 6, 7, {}, box, "../run.mcap"),
    ]
    notes = [row["notes"] for row in csv.DictReader(path.read_text().splitlines())]
    assert notes == ["", "aborted", "unfinished"]


def test_a_source_without_a_lasting_action_gives_a_none_row(tmp_path, result):
    [label] = read_labels(draft(tmp_path / "a.mcap", [result(1.0), result(2.0, ["start"])]))
    assert (label.action, label.start, label.end) == ("none", 0, math.inf)


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "#a"])
def test_names_stay_text_in_a_spreadsheet_and_read_back(tmp_path, result, name):
    source = tmp_path / f"{name}.mcap"
    path = draft(source, [result(0.0, ["start"], name), result(1.0, [f"={name}", "end"], name)])
    cells = [cell for row in csv.reader(path.read_text().splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    [label] = read_labels(path)
    assert (label.source, label.action, label.events) == (source, name, {f"={name}": 1})
