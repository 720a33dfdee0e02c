"""Small suites and answers, and the command line, for tests."""

import contextlib
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import pytest

import medbench
from medbench.cli import main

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


def cli(*arguments, env=None, cwd=None, **options):
    """Calls `main` in this process, unless `options`, such as a console's `encoding`, need a real one."""
    arguments = [str(argument) for argument in arguments]
    if options:
        options = {"encoding": "utf-8", "env": os.environ | (env or {}), "cwd": cwd, **options}
        return subprocess.run([*COMMAND, *arguments], capture_output=True, timeout=120, **options)
    streams = {name: io.TextIOWrapper(io.BytesIO(), "utf-8") for name in ("stdout", "stderr")}
    with (
        mock.patch.dict(os.environ, env or {}),
        mock.patch.multiple(sys, argv=["medbench", *arguments], **streams),
        mock.patch("medbench.cli.collect_rarely"),
        contextlib.chdir(cwd or "."),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    for stream in streams.values():
        stream.seek(0)
    return subprocess.CompletedProcess(arguments, ended.value.code, *(one.read() for one in streams.values()))
