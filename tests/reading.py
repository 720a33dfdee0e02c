"""Reads a reply as the scorer does: cleaned, and then parsed by its kind."""

from medbench.extraction.cleaning import clean
from medbench.kinds import KINDS


def read_reply(reply, question, kind=None):
    if reply is None:
        return None
    return KINDS[kind or question.kind].read(clean(reply, question.prompt), question)


def reader(kind):
    return lambda reply, question: read_reply(reply, question, kind)


def check_any_text(noise, question, kind, answer):
    """Noise is read from its own words or not at all, and does not hide an answer that takes it back."""
    reading = read_reply(noise, question, kind)
    assert reading is None or (reading.evidence and reading.evidence in clean(noise, question.prompt).visible)
    expected = read_reply(answer, question, kind)
    assert expected.value
    assert read_reply(f"{noise}\n\n刚才的回答有误。\n{answer}", question, kind).value == expected.value
    return reading
