import pytest

from medbench.extraction.markup import (
    is_none,
    is_unknown,
    plain_lines,
    split_label,
    split_outside_brackets,
    strip_marks,
    table_cells,
)


@pytest.mark.parametrize(
    "line",
    [
        "- 发热",
        "-发热",
        "* **发热**",
        "1. 发热",
        "2、发热",
        "（3）发热",
        "①发热",
        "二、发热",
        "### 1. `发热`",
        "```发热```",
    ],
)
def test_marks_are_stripped(line):
    assert strip_marks(line) == "发热"


@pytest.mark.parametrize(
    "line", ["1.5cm", "1,25-二羟维生素D", "5-羟色胺", "-2", "-", "2*3*4cm", "1、2型", "10**9"]
)
def test_values_are_not_marks(line):
    assert strip_marks(line) == line


def test_lines_keep_their_place_and_layout():
    text = "```text\r\n**药物**\r\n\r\n  - 布洛芬\r\n---\r\n```"
    assert [
        (line.text, text[line.start : line.end], line.heading, line.listed, line.indent, line.after_gap)
        for line in plain_lines(text)
    ] == [("药物", "**药物**", True, False, 0, False), ("布洛芬", "  - 布洛芬", False, True, 2, True)]


def test_written_line_breaks_break_lines_outside_tables():
    lines = plain_lines("甲\\n乙<br>丙 \\neq 丁\n| a<br>b | c |\n|:--|--|")
    assert [line.text for line in lines] == ["甲", "乙", "丙 \\neq 丁", "| a<br>b | c |"]


@pytest.mark.parametrize(
    ("line", "pair"),
    [
        ("检查：CT：正常", ("检查", "CT：正常")),
        ("皮质醇(8:00): 13", ("皮质醇(8:00)", "13")),
        ("【主诉】头痛", ("主诉", "头痛")),
        ("药物：", ("药物", "")),
        ("没有标签", None),
    ],
)
def test_split_label(line, pair):
    assert split_label(line) == pair


@pytest.mark.parametrize(
    ("line", "cells"), [("| a | | b\\|c |", ["a", "", "b|c"]), ("a | b<br>c", ["a", "b\nc"]), ("a|b", None)]
)
def test_table_cells(line, cells):
    assert table_cells(line) == cells


@pytest.mark.parametrize(
    ("text", "pieces"),
    [("a（b，c)，d", ["a（b，c)", "d"]), ("“a，b”，c", ["“a，b”", "c"]), ("a（b，c", ["a（b", "c"])],
)
def test_only_closed_brackets_shield_separators(text, pieces):
    assert split_outside_brackets(text, "，") == pieces


@pytest.mark.parametrize(
    ("word", "unknown", "none"),
    [
        ("", True, True),
        ("“未提及”。", True, True),
        ("N/A", True, True),
        ("（无）", False, True),
        ("-", False, True),
        ("(-)", False, False),
        ("否", False, False),
        ("无力", False, False),
        ("0", False, False),
    ],
)
def test_words_for_unknown_and_none(word, unknown, none):
    assert (is_unknown(word), is_none(word)) == (unknown, none)
