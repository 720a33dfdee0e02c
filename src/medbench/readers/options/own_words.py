"""Sets aside what is not the reply's own answer: echoes of the prompt, loops and invented questions."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from medbench.readers.options.asked import Asked
from medbench.readers.options.offered import layout_of
from medbench.readers.options.plain import Traced, plain_text

_ANCHOR = 8
"""How many characters a copy must share with the start of a sentence."""
_PLACES_TRIED = 4
_SENTENCE = re.compile(r"[^\n。?]+[。?]?")
# A reply may well start as the worked example's option or answer does.
_COULD_BE_AN_ANSWER = re.compile(r"(?:[^A-Z]{0,5}|(?i:answer)\W{0,3})[A-Z](?![a-z])")
_NEXT_TURN = re.compile(r"<\|[a-z ]{1,24}\|>|^(?:human|user|用户):", re.IGNORECASE | re.MULTILINE)
_HEADING = re.compile(
    r"^[【\[]?(?:(?:问题|题目|问|question|q) ?\d{0,3}[:】\]]"
    r"|下一[题道个]|第.{1,3}题|(?:类似|相关|练习|拓展|变式)题)",
    re.IGNORECASE | re.MULTILINE,
)
_LISTING = re.compile(
    r"\(?A[.:、) ]?([^\n。]{1,40})\n\(?B[.:、) ]?([^\n。]{1,40})"
    r"(?:\n\(?C[.:、) ]?([^\n。]{1,40}))?$",
    re.M,
)
_COMMENT = re.compile(r"正确|错误|不对|符合|排除|选项|^项")
_RETRACTION = re.compile(r"(?:之前|刚才|前面|先前)的?(?:回答|答案|选择)?(?:有误|是?错误?的|[说答选]?错了)")
_LOOP = re.compile(r"(.{1,40}?)\1{3}(?P<middle>\1{8,})\1{4}", re.DOTALL)
_FEWEST_TURNS = 16
"""That `_LOOP` matches."""


def without_echo(reply: Traced, prompt: str) -> Traced:
    """Drop whole sentences copied from the prompt. Its last clause stays, as a reply may complete it."""
    return reply.replace((start, end, "\n") for start, end in _echoes(reply.text, prompt))


def without_loops(reply: Traced) -> Traced:
    """A phrase said many times over says no more than its first and last few turns, and is slow to weigh."""
    if len(reply.text) - len(set(reply.text)) < _FEWEST_TURNS - 1:
        return reply
    return reply.replace((*loop.span("middle"), "") for loop in _LOOP.finditer(reply.text))


def since_retraction(reply: Traced) -> Traced:
    """What follows 刚才的回答有误, which takes back all that came before."""
    return reply[max((found.end() for found in _RETRACTION.finditer(reply.text)), default=0) :]


def own_ends(text: str, asked: Asked) -> tuple[int, int]:
    """Where another question may begin, and where one surely does."""
    started = len(text) - len(text.lstrip("\n")) + 1
    turn = _NEXT_TURN.search(text, started)
    sure = turn.start() if turn else len(text)
    headings = [heading.start() for heading in _HEADING.finditer(text, started, sure)]
    for listing in _LISTING.finditer(text, started, sure):
        if _is_foreign(listing, asked):
            stem = text.rfind("\n", 0, max(listing.start() - 1, 0)) + 1 or listing.start()
            headed = [start for start in headings if stem - 8 <= start <= stem]
            return min([stem, *headings]), headed[0] if headed else sure
    return min([sure, *headings]), sure


def _is_foreign(listing: re.Match[str], asked: Asked) -> bool:
    lines = [line for line in listing.groups() if line]
    ours = any(text in line or line in text for line in lines for text in asked.options.values())
    return bool(asked.options) and not ours and not any(map(_COMMENT.search, lines))


def _echoes(text: str, prompt: str) -> Iterator[tuple[int, int]]:
    solid = text.replace(" ", "").replace("\n", "")
    if len(solid) < _ANCHOR:
        return
    source = _Source(prompt, solid)
    if not source.starts:
        return
    places = [at for at, character in enumerate(text) if character not in " \n"]
    at = 0
    while at < len(solid):
        length = source.copied_length(solid, at)
        if length:
            yield places[at], places[at + length - 1] + 1
        at += length or 1


class _Source:
    """A prompt without its spaces, and where an echo of it in one reply can start and stop."""

    def __init__(self, prompt: str, reply: str) -> None:
        layout = layout_of(prompt)
        before = _SENTENCE.findall(plain_text(layout.before).replace(" ", ""))
        pieces = [
            *before,
            _solid(layout.listing),
            *_SENTENCE.findall(plain_text(layout.after).replace(" ", "")),
        ]
        self.text = "".join(pieces)
        self.stops = [0, *accumulate(map(len, pieces))]
        self.stem_end = self.stops[len(before)]
        self.starts: dict[str, list[int]] = defaultdict(list)
        for start, piece in zip(self.stops, pieces, strict=False):
            anchor = self.text[start : start + _ANCHOR]
            if anchor not in reply or len(anchor) < _ANCHOR:
                continue
            if start in (0, self.stem_end) or not _COULD_BE_AN_ANSWER.match(piece):
                self.starts[anchor].append(start)
        # The stem followed by option A, as a letter or in full, is an answer and not an echo cut short.
        first = _solid(layout.texts[0]) if layout.texts else ""
        self.answer_ends = {self.stem_end + 1, self.text.find(first, self.stem_end) + len(first)}
        if layout.listing and before and before[-1][-1] not in "。?":
            del self.stops[len(before)]

    def copied_length(self, reply: str, at: int) -> int:
        longest = 0
        for start in self.starts.get(reply[at : at + _ANCHOR], ())[:_PLACES_TRIED]:
            end = start + _shared_length(reply, at, self.text, start)
            cut_short = (
                at + end - start == len(reply) and start != self.stem_end and end not in self.answer_ends
            )
            longest = max(
                longest, (end if cut_short else self.stops[bisect_right(self.stops, end) - 1]) - start
            )
        return longest


def _solid(text: str) -> str:
    return "".join(plain_text(text).split())


def _shared_length(text: str, at: int, source: str, start: int) -> int:
    length, most = 0, min(len(text) - at, len(source) - start)
    while length < most and text[at + length] == source[start + length]:
        length += 1
    return length
