"""Small suites and answers, and the command line, for tests."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import medbench

SAMPLE = Path(medbench.__file__).parent / "sample" / "MedBench"
COMMAND = [sys.executable, "-m", "medbench"]
DISEASES = ("肺炎", "哮喘", "胃炎", "痛风")


def choice(stem, answer=None, texts=DISEASES, **other):
    options = [f"{letter}. {text}" for letter, text in zip("ABCDEFGHI", texts, strict=False)]
    return {"question": "\n".join([stem, *options]), "options": options, "answer": answer, "other": other}


def row(question, answer=None, **other):
    return {"question": question, "options": None, "answer": answer, "other": other}


def exam(count, answer="A"):
    return [choice(f"第{number}题", answer, id=number) for number in range(1, count + 1)]


def answered(rows, *answers):
    return [{**one, "answer": answer} for one, answer in zip(rows, answers, strict=True)]


def jsonl(rows):
    return "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in rows)


def write(folder, datasets):
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in datasets.items():
        (folder / f"{name}_test.jsonl").write_bytes(jsonl(rows).encode("utf-8", "backslashreplace"))
    return folder


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def read_zip(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        return {
            name: [json.loads(line) for line in archive.read(name).decode().splitlines()] for name in names
        }


def sample_rows(name):
    return read_jsonl(SAMPLE / name / f"{name}_test.jsonl")


def score_rows(folder, name, rows, *replies, **options):
    suite = write(folder / "suite", {name: rows})
    return medbench.score(suite, write(folder / "answers", {name: answered(rows, *replies)}), **options)


def cli(*arguments, env=None, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        encoding=options.pop("encoding", "utf-8"),
        env={**os.environ, **(env or {})},
        timeout=120,
        **options,
    )
