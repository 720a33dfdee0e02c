"""Groups rows into questions."""

from collections import defaultdict

from medbench.catalog import Kind
from medbench.readers.folding import fold
from medbench.readers.options import options_of
from medbench.suites.suite import QuestionFile


def questions_of(file: QuestionFile) -> list[list[int]]:
    """Each question's row positions, from 0.

    In a one-option dataset, rows with the same id and option texts are one question in several orders.
    """
    dataset = file.dataset
    if dataset is None or dataset.kind is not Kind.OPTION:
        return [[position] for position in range(len(file.rows))]
    groups: defaultdict[object, list[int]] = defaultdict(list)
    for position, row in enumerate(file.rows):
        texts = sorted(map(option_key, options_of(row.question(dataset)).values()))
        groups[(row.id, *texts) if row.id and texts else position].append(position)
    return list(groups.values())


def option_key(text: str) -> str:
    """The last option takes the sentence's full stop, whichever option is last."""
    return fold(text).rstrip("。.;,")
