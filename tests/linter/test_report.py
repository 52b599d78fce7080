import json
from pathlib import Path

import pytest

from wflint.findings import Finding, Location, Related
from wflint.report import FORMATS, Report, render
from wflint.rules import all_rules


def span(name, line, column, length):
    return Location(Path.cwd() / name, line, column, line, column + length)


def report(finding, lines, **options):
    return Report([finding], 2, lambda path: lines, **options)


OVERLAP = Finding(
    span("flow.py", 10, 6, 7),
    "AWF101",
    "it overlaps",
    "runs 3 at once",
    (Related(span("steps.py", 1, 6, 9), "asks here"),),
    ("path: a/b",),
)
LINES = ["step(asks=True)", *[""] * 8, "    .foreach(body)"]


def test_a_frame_shows_both_ends():
    assert render("full", report(OVERLAP, LINES)).splitlines() == [
        "error[AWF101]: it overlaps",
        "  --> flow.py:10:6",
        "   |",
        "10 |     .foreach(body)",
        "   |      ^^^^^^^ runs 3 at once",
        "   |",
        "  ::: steps.py:1:6",
        "   |",
        " 1 | step(asks=True)",
        "   |      --------- asks here",
        "   = path: a/b",
        f"   = help: {all_rules()['AWF101'].help}",
        "",
        "Checked 2 files: 1 error.",
    ]


def test_concise_is_one_line():
    assert render("concise", report(OVERLAP, LINES)) == "flow.py:10:6: AWF101 it overlaps\n"


def test_json_has_the_documented_fields():
    related = {"path": "steps.py", "line": 1, "column": 6, "end_line": 1, "end_column": 15}
    assert json.loads(render("json", report(OVERLAP, LINES))) == [
        {
            "code": "AWF101",
            "name": "asks-in-overlap",
            "severity": "error",
            "message": "it overlaps",
            "path": "flow.py",
            "line": 10,
            "column": 6,
            "end_line": 10,
            "end_column": 13,
            "related": [{"message": "asks here", **related}],
        }
    ]


@pytest.mark.parametrize(
    ("before", "encoding", "shown", "indent"),
    [
        ("\t\t", "utf-8", " " * 8, 8),
        ("審査🙂", "utf-8", "審査🙂", 6),
        ("e\u0301", "utf-8", "e\u0301", 1),
        ("\x1b\f", "utf-8", r"\x1b\x0c", 8),
        ("審", "ascii", r"\u5be9", 6),
    ],
)
def test_carets_line_up(before, encoding, shown, indent):
    finding = Finding(span("a.py", 1, len(before) + 1, 4), "AWF101", "fault")
    lines = render("full", report(finding, [f"{before}here"], encoding=encoding)).splitlines()
    assert lines[3:5] == [f"1 | {shown}here", f"  | {' ' * indent}^^^^"]


def test_a_long_line_is_cut_around_the_span():
    finding = Finding(span("a.py", 1, 5001, 4), "AWF101", "fault")
    line = "x" * 5000 + "here" + "y" * 5000
    source, carets = render("full", report(finding, [line])).splitlines()[3:5]
    assert len(source) < 140
    assert source.startswith("1 | ...x") and source.endswith("y...")
    assert source.index("here") == carets.index("^^^^")


def test_a_span_of_several_lines_is_marked_to_the_end_of_the_first():
    finding = Finding(Location(Path.cwd() / "a.py", 1, 3, 2, 2), "AWF101", "fault")
    assert render("full", report(finding, ["f(key=(", "))"])).splitlines()[4] == "  |   ^^^^^"


def test_an_undecodable_file_has_no_excerpt():
    finding = Finding(span("a.py", 1, 1, 0), "AWF001", "not UTF-8")
    lines = render("full", report(finding, [])).splitlines()
    assert lines[1] == " --> a.py:1:1"
    assert lines[2].startswith("  = help: ")


@pytest.mark.parametrize("format_name", FORMATS)
def test_control_characters_never_come_out_raw(format_name):
    text = "\x1b[2J\r\x07\x7f\x9b\u202e\u2028\udcff\nforged"
    place = span(text, 1, 1, 2)
    finding = Finding(place, "AWF101", text, text, (Related(place, text),), (text,))
    output = render(format_name, report(finding, [text]))
    assert output.replace("\n", "").isprintable()
    assert "\nforged" not in output
