"""The second process. It gets a `Plan` and lists of `Answered`, and gives a `Check`, a size and the zip."""

import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

from medbench.catalog import find_dataset
from medbench.checking.answers import inspect
from medbench.checking.dataset import answer_problems, count_up
from medbench.checking.results import Check, DatasetCheck, errors_first
from medbench.garbage import collect_rarely
from medbench.running.alongside.messages import Answered, Plan
from medbench.suites.answers import Answer
from medbench.suites.problems import Problem
from medbench.suites.row_store import plain_row
from medbench.suites.rows import Row
from medbench.suites.submission import answered_line, entry_name, write_zip


def pack_and_check(plan: Plan, rows: Iterator[Answered], target: BinaryIO) -> Check:
    """Each answer is inspected as it reads back from the line that goes into the zip."""
    problems: list[Problem] = []
    counts: dict[str, DatasetCheck] = {}

    def lines_of(name: str) -> Iterator[bytes]:
        dataset, inspections = find_dataset(name), []
        for number, (row, answer) in enumerate(islice(rows, plan.rows[name]), 1):
            line = answered_line(row, answer)
            if (fields := plain_row(line)) is None:
                raise ValueError(f"{name}: row {number} needs the check that reads the whole zip")
            inspections.append(inspect(dataset, number, row, Answer(Row(number, line, fields))))
            yield line
        counts[name] = count_up(inspections)
        where = f"{plan.zip_path}/{entry_name(plan.layout, name)}"
        places = ((where, line) for line in range(1, len(inspections) + 1))
        problems.extend(answer_problems(name, dataset, where, counts[name], inspections, places))

    write_zip(target, plan.layout, plan.rows, lines_of)
    return Check(errors_first(problems), counts)


def _serve(given: BinaryIO, result: BinaryIO) -> None:
    """If the run dies, the pipe ends early, and so does this process. It leaves no file."""
    plan = pickle.load(given)
    rows = chain.from_iterable(iter(lambda: pickle.load(given), None))
    with tempfile.TemporaryFile() as packed:
        check = pack_and_check(plan, rows, packed)
        pickle.dump((check, packed.tell()), result)
        packed.seek(0)
        shutil.copyfileobj(packed, result)


if __name__ == "__main__":
    collect_rarely()
    # Under PYTHONUNBUFFERED, Python's own stdout drops the rest of a write that a signal interrupts.
    with os.fdopen(sys.stdout.fileno(), "wb") as stdout:
        _serve(sys.stdin.buffer, stdout)
    # The run is waiting, and need not wait for Python to tidy up.
    os._exit(0)
