"""Reads a reply as the scorer does: cleaned, and then parsed by its kind."""

from medbench.extraction.cleaning import clean
from medbench.kinds import KINDS


def read_reply(reply, question, kind=None):
    if reply is None:
        return None
    return KINDS[kind or question.kind].read(clean(reply, question.prompt), question)


def reader(kind):
    return lambda reply, question: read_reply(reply, question, kind)
