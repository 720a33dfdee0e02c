"""Finds what a reply copies from its prompt, so that a worked example is not taken for the answer.

A true answer shares much with its prompt: an option, the lines of a form or of a record, the example's own
answer. So an echo starts only at a sentence that no answer has, and runs as far as whole sentences match.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from medbench.extraction.literals import find_literals
from medbench.extraction.markup import blank_out, split_heading, without_html
from medbench.extraction.patterns import on_demand

SHARED_LINES = 512
"""How many lines of prompts are remembered: a dataset's rows share their instruction and examples."""
_LONGEST_SHARED = 2_000

EXAMPLE_HEADING = on_demand(
    r"(?:另?一个|再举一个?|更多|其他)?(?:任务)?(?:示例|例子|例题|举例|例如|例|example)[\d一二三四五]{0,2}(?:如下)?",
    re.I,
)
QUESTION_HEADING = on_demand(
    r"(?:新的?|下一[个道]?)?(?:问题|题目|问|question|q)\d{0,3}|下一题|第.{1,3}题|(?:类似|相关|练习|拓展|变式)题目?",
    re.I,
)
INPUT_HEADING = on_demand(
    r"(?:新的?|下一[个段位])?(?:输入.{0,14}|(?:医学)?(?:文本|短语)|文字|句子|(?:医疗)?报告|(?:门诊)?病历(?:片段)?|病例|记录"
    r"|(?:问诊|医患)?对话|(?:患者|病人|来诊者)(?:信息)?|input|text)\d?",
    re.I,
)
SPEAKERS = frozenset(["医生", "助手", "assistant"])
"""A prompt that ends on one of these is a dialogue to be continued."""
_INSTRUCTION_HEADING = on_demand("任务|要求|格式|表单|示例|角色|候选|可选|选项|列表")
_INSTRUCTION = on_demand(
    r"(?:\d[.、])?(?:请你?(?:根据|从|将|回答|给出|输出|判断|选|写|找|[抽提]取|识别|基于|完成)|(?:假设)?你是|回答[上下])"
)
_OPTION = on_demand(r"\s*[(（]?[A-Z][)）.．:：、 《]")
_SENTENCE = on_demand(r"[^。?]+[。?]*|[。?]+")
_PUNCTUATION = on_demand("[:?。,]")
_LAYOUT = on_demand(r"\\n|[\s*#`]")
_SQUEEZED = (*zip("：，；（）？", ":,;()?", strict=True), ("*", ""), ("#", ""), ("`", ""))
_GOES_ON = on_demand(r"[ \t*`]*+[^\s\\*`]")
_LEAD_IN = on_demand(r"^[ \t#*>-]*+(?:(?:问题|题目|问)\**+[:：][ *]*+)?\Z", re.MULTILINE)
_END_OF_BOLD = on_demand(r"\*\*(?=\s|\Z)")

_SEED = 5
_SHORTEST = 12
_SHORTEST_UNSURE = 20
"""For a copy that is cut short, or has no punctuation: a bare phrase may be its own answer."""
_MOST_REPEATS = 16


class _Role(Enum):
    PLAIN = auto()
    INSTRUCTION = auto()
    INPUT = auto()
    """Opens the case or record, as its answer may too. Only a copy of all of it is an echo."""
    OPTION = auto()


class Echo(NamedTuple):
    start: int
    end: int
    has_question: bool
    """It repeats the whole of the question itself."""
    has_example: bool = False
    """It repeats a worked example's question."""
    ends_question: bool = False
    """It runs to the question's end, which other questions may share: the options, the last sentence."""


def squeeze(text: str) -> str:
    """Without its layout, which an echo seldom keeps, and with narrow punctuation."""
    text = "".join(text.replace("\\n", "").split())
    for written, squeezed in _SQUEEZED:
        if written in text:
            text = text.replace(written, squeezed)
    return text


def places_in(text: str) -> list[int]:
    """Where each character of `squeeze(text)` stands in the text."""
    spaced = _LAYOUT.sub(lambda layout: " " * len(layout[0]), text)
    return [place for place, character in enumerate(spaced) if character != " "]


class Prompt:
    """A prompt without its layout, in sentences."""

    def __init__(self, prompt: str) -> None:
        written = without_html(prompt).replace("\\n", "\n").split("\n")
        lines = (_shared_line(one) if len(one) < _LONGEST_SHARED else _line(one) for one in written)
        self.lines = [line for line in lines if line.text]
        self.text = "".join([line.text for line in self.lines])
        last = self.lines[-1].text if len(self.lines) > 1 else ""
        self.cue = last[:-1] if last.endswith(":") and len(last) < _SHORTEST else ""
        """The label that the prompt ends on, for the answer to follow."""
        self.question_end = len(self.text) - (len(last) if self.cue else 0)

    @cached_property
    def labels(self) -> set[str]:
        return {line.label for line in self.lines}

    @cached_property
    def example_cues(self) -> list[tuple[int, int]]:
        """The lines on which worked examples are answered, under the same label as the question."""
        if not self.cue or self.cue.casefold() in SPEAKERS:
            return []
        spans = pairwise([0, *accumulate(len(line.text) for line in self.lines[:-1])])
        return [span for span, line in zip(spans, self.lines, strict=False) if line.label == self.cue]

    @cached_property
    def without_examples(self) -> str:
        return self.text[self.example_cues[-1][1] :] if self.example_cues else self.text

    def may_be_echoed_in(self, said: str) -> bool:
        """Quick, and false for nearly every reply."""
        lines = self.lines
        stems = [line for line, below in pairwise(lines) if below.is_option and not line.is_option]
        seeds = [seed for line in lines for seed in line.seeds]
        seeds += [text[:_SEED] for line in (lines[0], *stems, *lines[-2:]) for text, _ in line.sentences]
        return any(seed in said for seed in seeds if len(seed) > 2)

    @cached_property
    def sentences(self) -> "_Sentences":
        return _Sentences(self)


prompt_of = lru_cache(maxsize=2)(Prompt)


class _Line(NamedTuple):
    text: str
    label: str
    is_option: bool
    sentences: tuple[tuple[str, _Role], ...]
    seeds: tuple[str, ...]


def _line(written: str) -> _Line:
    text = squeeze(written)
    if _OPTION.match(written):
        return _Line(text, "", True, ((text, _Role.OPTION),), (text[:_SEED],) * ("A" in text[:2]))
    label, role = split_heading(text)[0], _Role.PLAIN
    if EXAMPLE_HEADING.fullmatch(label) or (label != text and _INSTRUCTION_HEADING.search(label[-30:])):
        role = _Role.INSTRUCTION
    elif INPUT_HEADING.fullmatch(label) or QUESTION_HEADING.fullmatch(label):
        role = _Role.INPUT
    sentences = tuple(
        [
            (one, _Role.INSTRUCTION if _INSTRUCTION.match(one) else _Role.PLAIN if place else role)
            for place, one in enumerate(_SENTENCE.findall(text))
        ]
    )
    seeds = tuple([one[:_SEED] for one, own_role in sentences if own_role is not _Role.PLAIN])
    return _Line(text, label, False, sentences, seeds)


_shared_line = lru_cache(maxsize=SHARED_LINES)(_line)


class _Sentences:
    """Where in a prompt an echo can start and stop."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        texts: list[str] = []
        roles, openings = [], []
        for line, below in zip(prompt.lines, [*prompt.lines[1:], None], strict=True):
            is_stem = below is not None and below.is_option and not line.is_option
            if is_stem or (line.sentences[0][1] is _Role.INPUT and not (prompt.cue and below is None)):
                openings.append(len(texts))
            for text, role in line.sentences:
                texts.append(text)
                roles.append(_Role.INSTRUCTION if is_stem else role)
        edges = [0, *accumulate(map(len, texts))]
        if roles[0] is _Role.PLAIN:
            is_record = 1 < texts[0].find(":") < min(8, len(texts[0]) - 1)
            roles[0] = _Role.INPUT if is_record else _Role.INSTRUCTION
        # Other questions may end in the same words, so only a copy from here on is this one.
        self.question_start = max([0, *(edges[at] for at in openings)])
        self.starts: dict[str, list[tuple[int, _Role]]] = defaultdict(list)
        self.stops = [0]
        self.list_ends: set[int] = set()
        self.answer_ends: set[int] = set()
        """The stem followed by option A, as a letter or in full, is an answer and not an echo cut short."""
        for place, (text, role) in enumerate(zip(texts, roles, strict=True)):
            start, end = edges[place], edges[place + 1]
            is_later_option = role is _Role.OPTION and place and roles[place - 1] is _Role.OPTION
            if role is _Role.OPTION and not is_later_option:
                self.answer_ends |= {start + 1, end}
            if end == prompt.question_end and text.endswith("?") and role is _Role.PLAIN:
                role = _Role.INSTRUCTION
            if role is not _Role.PLAIN and not is_later_option:
                self.starts[prompt.text[start : start + _SEED]].append((start, role))
            # A list of options is copied whole or not at all, and a reply may complete the stem's last words.
            if roles[place + 1 : place + 2] != [_Role.OPTION] or (
                role is not _Role.OPTION and text[-1] in "。?"
            ):
                self.stops.append(end)
                self.list_ends |= {end} if role is _Role.OPTION else set()

    def copies_in(self, reply: str, said: str) -> Iterator[Echo]:
        seeds = [re.escape(seed) for seed in self.starts if len(seed) == _SEED and seed in said]
        if not seeds:
            return
        pattern, places, position = re.compile("|".join(seeds)), places_in(reply), 0
        last_end = 0
        while seed := pattern.search(said, position):
            at = seed.start()
            length, start = max(
                (self._copied(reply, said, places, at, start, role), start)
                for start, role in self.starts[seed[0]][-_MOST_REPEATS:]
            )
            first, end = places[at], places[at + length - 1] + 1
            if length and not _is_quotation(reply, first, end):
                lead_in = _LEAD_IN.search(reply, max(0, first - _SHORTEST_UNSURE), first)
                first = max(lead_in.start() if lead_in else first, last_end)
                last_end = end + 2 * bool(_END_OF_BOLD.match(reply, end))
                ends_question = self.prompt.question_end <= start + length
                has_question = ends_question and start <= self.question_start < self.prompt.question_end
                has_example = any(start < cue <= start + length for cue, _ in self.prompt.example_cues)
                yield Echo(first, last_end, has_question, has_example, ends_question)
            position = at + (length or 1)

    def _copied(self, reply: str, said: str, places: list[int], at: int, start: int, role: _Role) -> int:
        """The length of the echo that starts here, or 0."""
        asked = self.prompt.text
        end = start + Prefix.similarity(said[at : at + len(asked) - start], asked[start:])
        is_cut = at + end - start == len(said) and role is not _Role.OPTION and end not in self.answer_ends
        stop = bisect_right(self.stops, end) - 1
        if not is_cut:
            end = self.stops[stop]
            # An answer's line often begins as one of the prompt's does.
            is_closed = asked[end - 1] in "。?" or (end == len(asked) and end - start >= _SHORTEST_UNSURE)
            is_closed |= (end == len(asked) and bool(self.prompt.cue)) or end in self.list_ends
            if end > start and not is_closed and _GOES_ON.match(reply, places[at + end - start - 1] + 1):
                end = self.stops[stop - 1]
        length, has_question = end - start, end >= self.prompt.question_end
        if role is _Role.INPUT and not has_question and not (is_cut and length >= 3 * _SHORTEST_UNSURE):
            return 0
        if not _PUNCTUATION.search(asked, start, end) or (start and end != self.stops[stop] and is_cut):
            shortest = _SHORTEST_UNSURE
        else:
            shortest = _SEED if has_question or not start else _SHORTEST
        return length if length >= shortest else 0


def _is_quotation(reply: str, start: int, end: int) -> bool:
    """Within a sentence of the reply's own: 关于“…？”，我的看法是"""
    return (
        reply[start - 1 : start] in ("“", "「")
        and reply[end : end + 1] in ("”", "」")
        and reply[end + 1 : end + 2] not in "\n"
    )


def echoes_in(reply: str, prompt: str) -> list[Echo]:
    """In order and without overlap."""
    said = squeeze(reply)
    if (
        len(said) < (_SEED if _PUNCTUATION.search(said) else _SHORTEST_UNSURE)
        or not (asked := prompt_of(prompt)).text
    ):
        return []
    if asked.cue and len(said) >= _SHORTEST_UNSURE and asked.text.endswith(said):
        return [Echo(0, len(reply), True)]
    echoes = list(asked.sentences.copies_in(reply, said)) if asked.may_be_echoed_in(said) else []
    # With an echo in it, any stretch of the prompt is one, wherever it starts.
    return [Echo(0, len(reply), False)] if echoes and echoes[0].start and said in asked.text else echoes


def without_example_answers(reply: str, prompt: str) -> str:
    """Blank out the prompt's literals, for a kind whose true answer is never the worked example's."""
    shown = [found.value for found in find_literals(prompt) if found.value]
    copies = [(found.start, found.end) for found in find_literals(reply) if found.value in shown]
    return blank_out(reply, copies)
