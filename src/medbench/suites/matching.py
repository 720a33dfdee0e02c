"""Finds each answer's row: by question, id and nth occurrence, since neither of the first two is unique."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

Key: TypeAlias = tuple[str, str]
"""A prompt's digest and the row's id."""


@dataclass(frozen=True)
class Match:
    answer_of_row: Sequence[int | None]
    unmatched: list[int]
    """Answers to questions that the file does not have."""
    duplicates: list[int]
    """Further answers to rows that have one."""


def match(rows: Sequence[Key], answers: Sequence[Key]) -> Match:
    if rows == answers:
        return Match(range(len(rows)), [], [])
    answer_of_row: list[int | None] = [None] * len(rows)
    waiting: defaultdict[Key, deque[int]] = defaultdict(deque)
    for position, key in enumerate(rows):
        waiting[key].append(position)
    unplaced, duplicates = [], []
    for index, key in enumerate(answers):
        if key not in waiting:
            unplaced.append(index)
        elif waiting[key]:
            answer_of_row[waiting[key].popleft()] = index
        else:
            duplicates.append(index)

    # An answer that lost its id still answers its question.
    open_rows: defaultdict[str, deque[int]] = defaultdict(deque)
    for position, (digest, _) in enumerate(rows):
        if answer_of_row[position] is None:
            open_rows[digest].append(position)
    unmatched = []
    for index in unplaced:
        if queue := open_rows.get(answers[index][0]):
            answer_of_row[queue.popleft()] = index
        else:
            unmatched.append(index)
    return Match(answer_of_row, unmatched, duplicates)
