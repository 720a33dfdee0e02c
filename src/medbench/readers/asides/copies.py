"""Blanks out what a reply copies from its prompt, so that a worked example is not taken for the answer."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain

from medbench.extraction.literals import find_literals
from medbench.extraction.markup import Line, plain_lines
from medbench.readers.asides.wording import (
    SHARED_LINES,
    places_in,
    squeeze,
    squeezed_line,
    squeezed_lines,
    written_lines,
)

_TELLING_LENGTH = 12
"""A shorter line may match the prompt by chance."""

_LONG_LINE = 40
"""A shorter line of a worked example, such as one key and its value, may be in a true answer too."""

_SHORTEST_PROMPT = 30
"""A shorter prompt may be a bare phrase that is its own answer."""


@lru_cache(maxsize=16)
def prompt_lines(prompt: str) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(_plain_texts, written_lines(prompt))))


@lru_cache(maxsize=SHARED_LINES)
def _plain_texts(written: str) -> list[str]:
    return [line.text for line in plain_lines(written)]


def blank_out(text: str, spans: list[tuple[int, int]]) -> str:
    """Replace ordered spans with line breaks. Every other character keeps its place, for the evidence."""
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], "\n" * (end - start)]
        position = end
    return "".join(pieces) + text[position:]


def without_whole_prompt(reply: str, prompt: str) -> str:
    """Blank out copies of the whole prompt, or of its beginning, however they are laid out."""
    if len(reply) < _TELLING_LENGTH:
        return reply
    said, asked = squeeze(reply), "".join(squeezed_lines(prompt))
    if len(said) < _TELLING_LENGTH or len(asked) < _SHORTEST_PROMPT:
        return reply
    if asked.startswith(said):
        return ""
    if asked not in said:
        return reply
    places = places_in(reply)
    spans, found = [], said.find(asked)
    while found >= 0:
        spans.append((places[found], places[found + len(asked) - 1] + 1))
        found = said.find(asked, found + len(asked))
    return blank_out(reply, spans)


def without_copied_lines(reply: str, prompt: str, could_answer: Callable[[str], bool]) -> str:
    """Blank out runs of the prompt's lines, unless an answer could hold every line of the run."""
    lines = plain_lines(reply)
    if all(could_answer(line.text) for line in lines):
        return reply
    runs = _copied_runs(lines, list(map(squeezed_line, prompt_lines(prompt))))
    echoes = [run for run in runs if not all(could_answer(line.text) for line in run)]
    return blank_out(reply, [(run[0].start, run[-1].end) for run in echoes])


def without_examples(reply: str, prompt: str) -> str:
    """Blank out the prompt's lines and literals, for a kind whose true answer is never one of them."""
    shown = [found.value for found in find_literals(prompt) if found.value]
    copies = [(found.start, found.end) for found in find_literals(reply) if found.value in shown]
    asked = {line for line in map(squeezed_line, prompt_lines(prompt)) if len(line) >= _LONG_LINE}
    reply = blank_out(reply, copies)
    return blank_out(
        reply, [(line.start, line.end) for line in plain_lines(reply) if squeeze(line.text) in asked]
    )


def _copied_runs(lines: list[Line], asked: list[str]) -> list[list[Line]]:
    """A run begins with one long line of the prompt, or with two in a row."""
    place_of = {(line, ""): place for place, line in enumerate(asked) if len(line) >= _TELLING_LENGTH}
    place_of |= {(asked[place], asked[place + 1]): place for place in range(len(asked) - 1)}
    said = [*(squeeze(line.text) for line in lines), ""]
    runs: list[list[Line]] = []
    expected = len(asked)
    for index, line in enumerate(lines):
        # The last line of an echo may be cut short.
        length = len(said[index]) if index == len(lines) - 1 else None
        if expected < len(asked) and said[index] == asked[expected][:length]:
            runs[-1].append(line)
            expected += 1
            continue
        place = place_of.get((said[index], said[index + 1]), place_of.get((said[index], "")))
        expected = len(asked) if place is None else place + 1
        if place is not None:
            runs.append([line])
    return runs
