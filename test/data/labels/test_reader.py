import logging
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from action_understanding.data.labels import Label, read_labels
from action_understanding.errors import LabelError

from ...recordings import pictures, write_video

HEADER = "source,action,start,end,release,contact,x1,y1,x2,y2,group"
FIRST = "clips/a.mkv,high_five,1.5,62.5,3.25,2,10,20,110,220,anna"
SECOND = "clips/b.mkv,none,,,,,,,,,"
CLEAN = f"{HEADER}\n{FIRST}\n{SECOND}\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Two videos of 100 seconds."""
    folder = tmp_path_factory.mktemp("labels")
    (folder / "clips").mkdir()
    for name in ("clips/a.mkv", "clips/b.mkv", "#2.mkv", "caf\u00e9.mkv"):
        write_video(folder / name, pictures(2), [0, 99.96])
    return folder


def read(folder, text):
    (folder / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_labels(folder / "labels.csv")


def expected(folder, first=2, second=3):
    events, region = {"contact": 2, "release": 3.25}, (10, 20, 110, 220)
    return [
        Label(first, folder / "clips/a.mkv", "high_five", 1.5, 62.5, events, region, "anna"),
        Label(second, folder / "clips/b.mkv", "none", 0, math.inf, {}, None, "clips/b.mkv"),
    ]


def test_a_clean_table_gives_its_labels_with_events_in_time_order(folder):
    labels = read(folder, CLEAN)
    assert labels == expected(folder)
    assert list(labels[0].events) == ["contact", "release"]


FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";")
    .replace(".5", ",5")
    .replace(".2", ",2"),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"'),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "capitals and spaces": CLEAN.replace(HEADER, HEADER.upper()).replace("high_five", "High  Five"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "minutes": CLEAN.replace("62.5", "1:02.5").replace("1.5", "00:00:01.500"),
    "units": CLEAN.replace("start", "Start (s)").replace("62.5", "62.5 s"),
    "backslashes": CLEAN.replace("/", "\\"),
    "dashes for nothing": CLEAN.replace("none,,,,", "none,-,-,N/A,"),
    "zeros for no times": CLEAN.replace("none,,", "none,0,0"),
    "short rows": CLEAN.replace(SECOND, "clips/b.mkv,None"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "notes": f'{HEADER},notes,take,# tries\n{FIRST},"late, 2 s",second,3\n{SECOND},5,first,4\n',
    "row numbers": f"#,{HEADER}\n#1,{FIRST}\n#2,{SECOND}\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_as_people_save_it_reads_like_a_clean_one(folder, form):
    assert read(folder, FORMS[form]) == expected(folder)


def test_titles_gaps_and_comments_are_skipped_and_rows_keep_their_numbers(folder):
    text = f"Monday; room 2\n\n{HEADER}\n{FIRST}\n,,,\n# redo\n{HEADER}\n{SECOND}\n\n"
    assert read(folder, text) == expected(folder, 4, 8)


def test_a_file_whose_name_starts_with_a_hash_is_no_comment(folder):
    assert read(folder, f"{HEADER}\n#2.mkv,none\n")[0].source == folder / "#2.mkv"


def test_an_accent_may_be_stored_apart_from_its_letter(folder):
    [label] = read(folder, f"{HEADER}\ncafe\u0301.mkv,Touche\u0301,1,2\n")
    assert (label.source.name, label.action) == ("caf\u00e9.mkv", "touch\u00e9")


def test_two_spellings_of_a_source_share_a_group(folder):
    labels = read(folder, f"{HEADER}\n./clips/a.mkv,none\n{folder}/clips/a.mkv,none\n")
    assert [label.group for label in labels] == ["clips/a.mkv"] * 2


def test_an_ignored_column_is_named(folder, caplog):
    caplog.set_level(logging.INFO)
    read(folder, CLEAN.replace("3.25", "soon"))
    assert "column release does not hold times" in caplog.text


@given(milliseconds=st.integers(1, 99_000), mark=st.sampled_from(".,"), clock=st.booleans())
def test_any_time_reads_back_in_any_notation(folder, milliseconds, mark, clock):
    minutes, rest = divmod(milliseconds, 60_000)
    text = f"{minutes}:{rest / 1000:06.3f}" if clock else f"{milliseconds / 1000:.3f}"
    [label] = read(folder, f"source;action;start;end\nclips/a.mkv;wave;0;{text.replace('.', mark)}")
    assert label.end == milliseconds / 1000


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("clips/a.mkv", "clips/c.mkv", "source: 'clips/c.mkv' does not exist"),
        ("clips/a.mkv", "", "source: it is empty"),
        ("high_five", "", "action: it is empty"),
        ("1.5", "", "start: it is empty"),
        ("1.5", "early", "start: 'early' is not a time"),
        ("1.5", "inf", "start: 'inf' is not a time"),
        ("1.5", "-1", "start: -1 is out of range"),
        ("1.5", "1700000001.5", "start: .* give seconds from the first frame"),
        ("62.5", "1", "end: 1 s is not after start"),
        ("62.5", "1:75", "end: '1:75' is not a time"),
        ("62.5", "01:02:00", r"end: 01:02:00 is past the end of a.mkv, at 100.00 s"),
        ("62.5", '"1,250"', "end: 1,250 could be thousands or a decimal"),
        ("3.25", "70", "release: 70 s is outside the action"),
        ("3.25", "/button", "release: a.mkv has no topics"),
        ("110", "", "x2: '' is not a number"),
        ("220", "5", "y2: the region is empty"),
        ("10,20,110,220", "0.1,0.1,0.5,0.9", "x2: .* not fractions"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(folder, old, new, words):
    with pytest.raises(LabelError, match=f"labels.csv, row 2, column {words}"):
        read(folder, CLEAN.replace(old, new))


def test_a_typo_among_event_times_is_reported(folder):
    with pytest.raises(LabelError, match=r"row 4, column release: '3\.2\.5' is not a time"):
        read(folder, CLEAN + FIRST.replace("3.25", "3.2.5"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no column source, action, start, end"),
        (CLEAN.replace("end", "stop"), "no column end"),
        (CLEAN.replace("release", "Contact"), "two columns contact"),
        (HEADER, "no rows"),
        (CLEAN.replace("1.5", "1,5"), "row 2 has more cells than the header"),
        (CLEAN.replace("anna", '"anna'), "row 2: .* check its quotes"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_a_bad_table_names_its_cause(folder, text, words):
    with pytest.raises(LabelError, match=words):
        read(folder, text)


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(LabelError, match=r"cannot read .*gone\.csv"):
        read_labels(tmp_path / "gone.csv")


def test_groups_that_share_a_source_are_one_group(folder):
    rows = [
        "clips/a.mkv,ana",
        "clips/a.mkv,ben",
        "clips/b.mkv,ben",
        "clips/b.mkv,",
        "clips/b.mkv,cy",
    ]
    rows += ["caf\u00e9.mkv,", "caf\u00e9.mkv,dan"]
    text = "".join(f"{row},wave,{start},{start + 1}\n" for start, row in enumerate(rows))
    labels = read(folder, f"source,group,action,start,end\n{text}")
    assert [label.group for label in labels] == ["ana+ben+cy"] * 5 + ["dan"] * 2
