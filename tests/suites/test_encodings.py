"""Tables and suites in each encoding: the text is right, and a guess is told."""

import subprocess
import sys

import pytest
from builders import jsonl, row

import medbench
from medbench.building.drafts import Skip
from medbench.building.sources import read_source
from medbench.catalog import DATASETS
from medbench.suites.suite import load_suite

SIMPLIFIED = "分泌胰岛素的是哪一种细胞？"
TRADITIONAL = "分泌胰島素的是哪一種細胞？"
WESTERN = "Is 400 µg a day enough in Sjögren’s syndrome?"
SAVED = [
    (SIMPLIFIED, "utf-8", None),
    (SIMPLIFIED, "utf-8-sig", None),
    (SIMPLIFIED, "utf-16", None),
    (SIMPLIFIED, "utf-16-le", None),
    (SIMPLIFIED, "utf-16-be", None),
    (SIMPLIFIED, "utf-32", None),
    (SIMPLIFIED, "gbk", "GB18030 (GBK)"),
    (SIMPLIFIED + "𠮷", "gb18030", "GB18030 (GBK)"),
    (TRADITIONAL, "gbk", "GB18030 (GBK)"),
    (TRADITIONAL, "big5", "Big5"),
    (WESTERN, "utf-8", None),
    (WESTERN, "cp1252", "Windows-1252"),
    ("What causes gout?", "ascii", None),
]


def table(*questions):
    return "question,A,B,answer\r\n" + "".join(f"{one},yes,no,A\r\n" for one in questions)


def imported(tmp_path, data):
    (tmp_path / "table.csv").write_bytes(data)
    return read_source(tmp_path / "table.csv", DATASETS["Med-Exam"])


def suite_file(tmp_path, data):
    (tmp_path / "MedHC_test.jsonl").write_bytes(data)
    return tmp_path / "MedHC_test.jsonl"


@pytest.mark.parametrize(("question", "encoding", "told"), SAVED)
def test_a_table_of_one_row(tmp_path, question, encoding, told):
    source = imported(tmp_path, table(question).encode(encoding))
    assert [draft.text for draft in source.entries] == [question]
    guesses = [note.split(";")[0] for note in source.notes if "read as" in note]
    assert guesses == ([f"not UTF-8, so read as {told}"] if told else [])


@pytest.mark.parametrize("ascii_rows", [0, 2_000])
@pytest.mark.parametrize(("question", "encoding"), [one[:2] for one in SAVED if one[1] != "cp1252"])
def test_a_suite_however_late_its_first_other_character(tmp_path, question, encoding, ascii_rows):
    rows = [row("What causes gout?")] * ascii_rows + [row(question)]
    suite = load_suite(suite_file(tmp_path, jsonl(rows).encode(encoding)))
    assert [one.fields for one in suite.files["MedHC"].rows] == rows


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize(("question", "encoding"), [(SIMPLIFIED, "utf-8"), (SIMPLIFIED, "gbk")])
def test_a_sample_that_ends_inside_a_character(tmp_path, question, encoding, shift):
    text = "x" * shift + question * 200
    assert imported(tmp_path, table(text).encode(encoding)).entries[0].text == text


@pytest.mark.parametrize(
    ("question", "encoding", "before"),
    [(SIMPLIFIED, "utf-8", 0), (WESTERN, "utf-8", 100), (SIMPLIFIED, "gbk", 100), (TRADITIONAL, "big5", 100)],
)
def test_a_bad_byte_spoils_only_its_row(tmp_path, question, encoding, before):
    data = table(*[question] * before, "bad@", question).encode(encoding).replace(b"bad@", b"\xff")
    *earlier, bad, last = imported(tmp_path, data).entries
    assert bad == Skip(before + 2, "holds bytes that are not text; save the file as UTF-8")
    assert {draft.text for draft in [*earlier, last]} == {question}


def test_damaged_chinese_is_never_imported_as_windows_1252(tmp_path):
    data = table(SIMPLIFIED + "@", SIMPLIFIED).encode("gbk").replace(b"@", b"\xff")
    reasons = {one.reason for one in imported(tmp_path, data).entries}
    assert reasons == {"holds bytes that are not text; save the file as UTF-8"}


@pytest.mark.parametrize(("question", "encoding"), [(WESTERN, "utf-8"), (SIMPLIFIED, "gbk")])
def test_a_small_suite_with_a_bad_byte_is_refused(tmp_path, question, encoding):
    data = jsonl([row(question + "@"), row(question)]).encode(encoding).replace(b"@", b"\xff")
    with pytest.raises(medbench.InputError, match="line 1: holds bytes that are not text"):
        load_suite(suite_file(tmp_path, data))


@pytest.mark.parametrize(("encoding", "is_told"), [("big5", True), ("utf-8", False)])
def test_a_run_says_which_encoding_it_guessed(tmp_path, capsys, encoding, is_told):
    path = suite_file(tmp_path, jsonl([row(TRADITIONAL)]).encode(encoding))
    medbench.run(path, "baseline", tmp_path / "run")
    assert (f"warning: {path}: not UTF-8, so read as Big5" in capsys.readouterr().err) == is_told


def test_answers_in_ascii_are_plain_utf_8(tmp_path):
    path = suite_file(tmp_path, jsonl([row("What causes gout?", "Urate crystals")]).encode())
    assert medbench.check(path, path).problems == []


def test_help_does_not_wait_for_chardet():
    command = [sys.executable, "-X", "importtime", "-m", "medbench", "--help"]
    assert "chardet" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
