"""Files as people really save them."""

import json
import zipfile

import pytest
from builders import answered, cli, exam, jsonl, read_zip, row, write

import medbench
from medbench import InputError
from medbench.suites import limits

GOLD = answered(exam(4), "A", "B", "C", "D")
REPLIES = answered(exam(4), "肺炎", "答案是B", "痛风", "𠮷")
NAME = "Med-Exam_test.jsonl"


def pretty(rows, indent=2):
    return "\n".join(json.dumps(one, ensure_ascii=False, indent=indent) for one in rows)


FORMS = {
    "bom": lambda rows: jsonl(rows).encode("utf-8-sig"),
    "gb18030": lambda rows: jsonl(rows).encode("gb18030"),
    "utf-16": lambda rows: jsonl(rows).encode("utf-16"),
    "utf-16-le": lambda rows: jsonl(rows).encode("utf-16-le"),
    "utf-16-be": lambda rows: jsonl(rows).encode("utf-16-be"),
    "utf-32": lambda rows: jsonl(rows).encode("utf-32"),
    "escaped": lambda rows: "\n".join(map(json.dumps, rows)).encode(),
    "crlf": lambda rows: jsonl(rows).replace("\n", "\r\n").encode(),
    "cr": lambda rows: jsonl(rows).replace("\n", "\r").encode(),
    "blank lines": lambda rows: ("\n" + jsonl(rows).replace("\n", " \n\t\n")).encode(),
    "joined files": lambda rows: b"".join(jsonl([one]).strip().encode("utf-8-sig") for one in rows),
    "array": lambda rows: json.dumps(rows).encode(),
    "pretty array": lambda rows: json.dumps(rows, indent=4).encode(),
    "pretty objects": lambda rows: pretty(rows).encode(),
    "pasted": lambda rows: f"```json\n// rows\n{jsonl(rows)}```".encode(),
    "last commas": lambda rows: jsonl(rows).replace("}}", ",},}").encode(),
    "reversed": lambda rows: jsonl(rows[::-1]).encode(),
}


@pytest.fixture
def suite(tmp_path):
    return write(tmp_path / "suite", {"Med-Exam": GOLD})


@pytest.fixture
def expected(suite, tmp_path):
    scores = medbench.score(suite, write(tmp_path / "plain", {"Med-Exam": REPLIES}))
    assert scores.datasets["Med-Exam"].outcomes == {"right": 2, "unreadable": 1, "wrong": 1}
    return scores.to_dict()


def saved(tmp_path, data, name=NAME):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_result(suite, expected, tmp_path, form):
    assert medbench.score(suite, saved(tmp_path, FORMS[form](REPLIES))).to_dict() == expected
    assert medbench.score(saved(tmp_path, FORMS[form](GOLD)), tmp_path / "plain").to_dict() == expected


@pytest.mark.parametrize(
    "name", ["MED-EXAM_TEST.JSONL", "med-exam.json", "Med-Exam_test (1).jsonl", "结果.txt"]
)
def test_a_lone_file_of_answers_may_have_any_name(suite, expected, tmp_path, name):
    assert medbench.score(suite, saved(tmp_path, jsonl(REPLIES).encode(), name)).to_dict() == expected


def test_a_zip_made_on_windows_or_macos(suite, expected, tmp_path):
    path = tmp_path / "upload.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"FFFF\\MedBench\\{NAME}", jsonl(REPLIES))
        archive.writestr("FFFF/MedBench/EEEEEEEEEEEE.jsonl", jsonl(GOLD))
        archive.writestr(f"__MACOSX/MedBench/._{NAME}", b"\0\5\26\7")
    # zipfile would mark a name that is not ASCII as UTF-8, which Windows does not.
    gbk = (
        path.read_bytes()
        .replace(b"FFFF", "结果".encode("gbk"))
        .replace(b"E" * 12, "提交结果示例".encode("gbk"))
    )
    assert medbench.score(suite, saved(tmp_path, gbk, path.name)).to_dict() == expected


def with_line_2(line):
    lines = jsonl(GOLD).encode().splitlines()
    return b"\n".join([lines[0], line(lines[1]), *lines[2:]])


DAMAGE = {
    "the row is cut short": with_line_2(lambda line: line[: line.index(b'"other"') + 8]),
    "holds bytes that are not text": with_line_2(lambda line: line[:15] + line[16:]),
    "broken JSON at column 1": with_line_2(lambda line: b"Traceback (most recent call last):"),
    "not a JSON object": with_line_2(lambda line: b'"A"'),
    'the row has no "question"': with_line_2(lambda line: b'{"answer": "B"}'),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_row_is_empty_in_answers_and_an_error_in_a_suite(suite, tmp_path, cause):
    path = saved(tmp_path, DAMAGE[cause])
    scores = medbench.score(suite, path)
    assert [verdict.outcome for verdict in scores.verdicts] == ["right", "empty", "right", "right"]
    assert scores.warnings[0].startswith(f"{path}: line 2: ") and cause in scores.warnings[0]
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        medbench.score(path, suite)


@pytest.mark.parametrize("form", ["array", "pretty array", "pretty objects"])
def test_a_damaged_object_spares_its_neighbours(suite, tmp_path, form):
    path = saved(tmp_path, FORMS[form](GOLD).replace(b'"answer": "B"', b'"answer": B'))
    assert [verdict.outcome for verdict in medbench.score(suite, path).verdicts] == [
        "right",
        "empty",
        "right",
        "right",
    ]


def test_an_array_cut_between_rows_is_not_a_smaller_suite(suite, tmp_path):
    with pytest.raises(InputError, match="cut short"):
        medbench.score(saved(tmp_path, json.dumps(GOLD[:2]).encode()[:-1]), suite)


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("upload.zip", b"Rar!\x1a\x07\x01\x00", "this is a RAR archive"),
        ("upload.zip", b"PK\3\4 and no more", "not a readable zip"),
        (
            NAME,
            b'\n<<<<<<< HEAD\n{"question": "a"}\n=======\n>>>>>>> other\n',
            "line 2: a merge-conflict marker",
        ),
        (NAME, b'{"question": "a", "answer": ' + b"[" * 70 + b"]" * 70 + b"}", "line 1: nested deeper"),
        (NAME, b'{"question": "a", "answer": ' + b"[" * 100_000, "line 1: nested deeper"),
        (NAME, b"{oops}\n" * 1001, "more than 1,000 damaged rows"),
    ],
    ids=range(6),
)
def test_refused_by_name(suite, tmp_path, name, data, told):
    with pytest.raises(InputError, match=told):
        medbench.score(suite, saved(tmp_path, data, name))


def test_two_files_for_one_dataset_are_refused(suite):
    (suite / "med-exam_test - 副本.jsonl").write_bytes((suite / NAME).read_bytes())
    with pytest.raises(InputError, match=r"two files for Med-Exam: .*Med-Exam_test.jsonl and .*副本"):
        medbench.score(suite, suite)


@pytest.mark.parametrize("limit", ["ROW_CHARACTERS", "FILE_BYTES", "UNPACKED_ZIP_BYTES", "ZIP_MEMBERS"])
def test_past_a_limit(suite, tmp_path, monkeypatch, limit):
    submission = medbench.run(suite, "baseline", tmp_path / "run").submission
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match="over the limit of"):
        medbench.score(submission, submission)


def test_odd_characters_survive_a_run_and_its_zip(tmp_path):
    odd = "甲\u2028乙\x85丙\ud800丁\udc80"
    suite = write(tmp_path / "suite", {"MedHC": [row(odd, odd)]})
    result = medbench.run(suite, lambda prompt: prompt, tmp_path / "run")
    assert read_zip(result.submission) == {"MedBench/MedHC_test.jsonl": [row(odd, odd)]}
    assert medbench.score(suite, result.submission).overall.score == result.scores.overall.score == 100


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "encoding"),
    [
        ({"PYTHONIOENCODING": "gbk"}, "gbk"),
        ({"LANG": "C", "LC_ALL": "C"}, "utf-8"),
        ({"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, "ascii"),
    ],
)
def test_any_console(tmp_path, env, encoding):
    out = tmp_path / "结果😀"
    assert (
        cli("run", "sample", "--model", "baseline", "--out", out, env=env, encoding=encoding).returncode == 0
    )
    done = cli("score", "sample", out, "--json", "--details", out / "rows.jsonl", env=env, encoding=encoding)
    assert json.loads(done.stdout) == medbench.score("sample", out).to_dict()
