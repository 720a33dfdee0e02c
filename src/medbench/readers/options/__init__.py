"""Which options a question offers, and which of them a reply commits to."""

from medbench.question import Question
from medbench.readers.options.letters import LONGEST_EVIDENCE, bare_letters
from medbench.readers.options.offered import option_texts, options_of
from medbench.readers.reading import Items, Reading

__all__ = ["option_texts", "options_of", "read_options"]


def read_options(reply: str, question: Question) -> Reading[Items] | None:
    """The letters that the reply commits to, or None if it commits to none."""
    if letters := bare_letters(reply, question):
        return Reading(letters, reply.strip()[:LONGEST_EVIDENCE])
    # Its many patterns are slow to compile, and a model that keeps to the form never needs them.
    from medbench.readers.options.commitment import read_commitment

    return read_commitment(reply, question)
