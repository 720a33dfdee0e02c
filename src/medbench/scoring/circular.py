"""Groups rows into questions."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from medbench.extraction.folding import fold
from medbench.kinds import KINDS
from medbench.kinds.options.offered import option_texts
from medbench.question import Question
from medbench.suites.rows import Row, prompt_bytes
from medbench.suites.suite import QuestionFile


def circle_of(row: Row, question: Question) -> bytes | None:
    """What the orders of one question share: in a one-option dataset, the id and the options' texts."""
    if not KINDS[question.kind].is_circular or not (id := row.id):
        return None
    texts = sorted(map(option_key, option_texts(question)))
    return hashlib.blake2b(prompt_bytes("\0".join([id, *texts])), digest_size=12).digest() if texts else None


def grouped_by_circle(circles: Iterable[bytes | None]) -> list[list[int]]:
    """Each question's row positions, from 0."""
    groups: defaultdict[bytes | int, list[int]] = defaultdict(list)
    for position, circle in enumerate(circles):
        groups[circle or position].append(position)
    return list(groups.values())


def questions_of(file: QuestionFile) -> list[list[int]]:
    return grouped_by_circle(circle_of(row, row.question(file.dataset)) for row in file.rows)


@lru_cache(maxsize=256)
def option_key(text: str) -> str:
    """The last option takes the sentence's full stop, whichever option is last."""
    return fold(text).rstrip("。.;,")
