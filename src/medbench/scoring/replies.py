"""What of an answer is there to be read."""

from medbench.extraction.reasoning import without_reasoning
from medbench.readers.residue import without_residue
from medbench.reply import Stop
from medbench.suites.answers import Answer
from medbench.suites.rows import is_blank


def visible_reply(answer: Answer | None) -> tuple[object, bool]:
    """What there is to read, or None; and whether the reply was cut."""
    if answer is None or answer.stop not in (Stop.DONE, Stop.CUT):
        return None, False
    value, is_cut = answer.value, answer.stop is Stop.CUT
    if isinstance(value, str):
        value, ends_in_reasoning, _ = without_reasoning(value)
        value, is_cut = without_residue(value), is_cut or ends_in_reasoning
    return None if is_blank(value) else value, is_cut
