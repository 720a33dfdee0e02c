"""Published tables, against their own labels as the standard library and openpyxl read them."""

import csv
import json
import re

import openpyxl
import pytest

from medbench.building.drafts import Draft, Skip
from medbench.building.labelling import label
from medbench.building.tables import read_table
from medbench.catalog import DATASETS
from medbench.errors import InputError


def native_rows(path):
    """By place, with lower-case keys."""
    if path.suffix == ".xlsx":
        header, *values = openpyxl.load_workbook(path, read_only=True).active.values
        rows, first = [dict(zip(header, row, strict=False)) for row in values], 2
    elif path.suffix == ".csv":
        with path.open(encoding="gb18030" if "gb18030" in path.name else "utf-8-sig", newline="") as file:
            rows, first = list(csv.DictReader(file)), 2
    else:
        text = path.read_text("utf-8")
        rows, first = json.loads(text) if path.suffix == ".json" else map(json.loads, text.splitlines()), 1
    return {place: {key.lower(): one for key, one in row.items()} for place, row in enumerate(rows, first)}


def imported(path, name):
    source = read_table(path.read_bytes(), path.name, DATASETS[name], {}, None)
    native = native_rows(path)
    assert [entry.place for entry in source.entries] == list(native)
    labelled = label([one for one in source.entries if isinstance(one, Draft)], DATASETS[name])
    kept = [(native[one[0].place], *one) for one in labelled if not isinstance(one, Skip)]
    assert len(kept) >= 0.99 * len(native)
    return kept


def words(text):
    return "".join(re.findall(r"\w", text.replace("\\n", "")))


@pytest.mark.parametrize(
    "file",
    [
        "exams/val.xlsx",
        "exams/test_zh.json",
        "exams/Medical_Ethics.json",
        "exams/clinical_knowledge.csv",
        "exams/cmexam_test_01_clinical_depart.csv",
        "exams/medical_ethics_knowledge.csv",
        "MTCMB/TCM-SE-B.jsonl",
    ],
)
def test_exams_keep_their_stems_options_and_letters(real_data, file):
    for native, draft, row in imported(real_data / "public" / file, "Med-Exam"):
        assert re.findall("[A-Z]", row["answer"]) == sorted(re.findall("[A-Z]", native["answer"]))
        assert words(draft.text) == words(native["question"])
        cells = native.get("option") or {letter: native.get(letter.lower()) for letter in "ABCD"}
        listing = native.get("options") or "".join(letter + text for letter, text in cells.items())
        unused_letters = words(listing).removeprefix(words("".join(row["options"])))
        assert unused_letters in ("", "E")


def test_points_without_an_answer(real_data):
    for native, _, row in imported(real_data / "public/MTCMB/TCM-FT.jsonl", "MedSpeQA"):
        assert row["answer"] == "\n".join(row["points"])
        assert len(row["points"]) == len([line for line in native["points"].split("\n") if line.strip()])
        assert all(point in native["points"] and not point.startswith("- ") for point in row["points"])


def test_consultations_in_gb18030(real_data):
    for native, draft, row in imported(real_data / "public/other/consultations_gb18030.csv", "MedHC"):
        assert (draft.text, row["answer"]) == (native["ask"].strip(), native["answer"].strip())
        assert draft.other["department"] == native["department"]


def test_a_list_of_labels_is_not_questions(real_data):
    data = (real_data / "public/CBLUE/category.xlsx").read_bytes()
    with pytest.raises(InputError, match=r"no question column .* among Topic Group"):
        read_table(data, "category.xlsx", DATASETS["CHIP-CTC"], {}, None)
