"""Cuts a reply at its echoes of the prompt and at the examples that a model goes on to invent."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from medbench.extraction.markup import plain_lines, split_heading
from medbench.readers.asides.wording import SHARED_LINES, places_in, squeeze, squeezed_lines

_EXAMPLE = re.compile(
    r"(?:另?一个|再举一个?|更多|其他)?(?:任务)?(?:示例|例子|举例|例如|例)[\d一二三四五]{0,2}(?:如下)?"
    r"|(?:新的?|下一[个段])?(?:医学文本|医疗报告|门诊病历|输入(?:报告|文本|病历.{0,12})?)\d?"
)
_IN_EVERY_EXAMPLE = re.compile("[例本告历]")
_INSTRUCTION = re.compile("格式|表单|示例")
_END_OF_BOLD = re.compile(r"\A\*\*\s")
_SEED = 6
_SHORTEST_ECHO = 20
_MOST_REPEATS = 16


def outside_echoes(reply: str, prompt: str) -> list[str]:
    """The stretches of the reply that may hold its answer, likeliest first."""
    said, asked = squeeze(reply), _prompt(prompt)
    if asked.text.startswith(said) or (len(said) >= _SHORTEST_ECHO and asked.text.endswith(said)):
        return []
    echoes = list(asked.echoes_in(said))
    if not echoes:
        return _between_examples(reply)
    # A blank form is in the prompt too, but it echoes none of the prompt's own lines.
    if said in asked.text:
        return []
    places = places_in(reply)
    opening = _between_examples(reply[: places[echoes[0].start]])
    ends = [places[echo.start] for echo in echoes[1:]] + [len(reply)]
    after = [
        (echo, _END_OF_BOLD.sub("", reply[places[echo.end - 1] + 1 : end]))
        for echo, end in zip(echoes, ends, strict=True)
    ]
    # Once the question itself was repeated, what follows any other echo is an example.
    if answers := [_between_examples(text)[0] for echo, text in after if echo.has_question]:
        return [*answers, opening[0]]
    return opening + [stretch for _, text in after for stretch in _between_examples(text)]


def _between_examples(text: str) -> list[str]:
    if not _IN_EVERY_EXAMPLE.search(text):
        return [text]
    starts = [line.start for line in plain_lines(text) if _EXAMPLE.fullmatch(split_heading(line.text)[0])]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)])]


@dataclass(frozen=True, slots=True)
class _Echo:
    start: int
    end: int
    has_question: bool


class _Prompt:
    """A prompt without its layout.

    An echo starts only at a line that no answer has (the first, an instruction, an example's heading),
    because a true answer may well share lines with the worked example.
    """

    def __init__(self, prompt: str) -> None:
        lines = squeezed_lines(prompt)
        self.text = "".join(lines)
        self.edges = [0, *accumulate(map(len, lines))]
        ends_in_a_cue = len(lines) > 1 and lines[-1].endswith(":")
        self.question_end = self.edges[-2 if ends_in_a_cue else -1]
        self.question_line = -1
        self.seeds: dict[str, list[int]] = defaultdict(list)
        for index, (may_open_echo, heads_example) in enumerate(map(_role, lines)):
            if index == 0 or may_open_echo:
                self.seeds[lines[index][:_SEED]].append(index)
            if heads_example:
                self.question_line = index

    def echoes_in(self, said: str) -> Iterator[_Echo]:
        seeds = [seed for seed in self.seeds if len(seed) > 2 and seed in said]
        if not seeds:
            return
        pattern = re.compile("|".join(map(re.escape, sorted(seeds, key=len, reverse=True))))
        position = 0
        while seed := pattern.search(said, position):
            start = seed.start()
            lines = self.seeds[seed[0]][-_MOST_REPEATS:]
            shared, line = max((self._shared(said, start, self.edges[line]), line) for line in lines)
            reach = self.edges[line] + shared
            has_question = reach >= self.question_end
            is_cut = start + shared == len(said)
            if not is_cut:
                # Only whole lines count, for an answer's line often begins as the example's does.
                reach = self.edges[bisect_right(self.edges, reach) - 1]
            length = reach - self.edges[line]
            # A few shared words are chance, and an answer may begin as the question's own record does.
            if (
                is_cut
                or (length and has_question)
                or (length >= _SHORTEST_ECHO and line != self.question_line)
            ):
                yield _Echo(start, start + length, has_question)
            position = start + shared

    def _shared(self, said: str, start: int, place: int) -> int:
        most = min(len(said) - start, len(self.text) - place)
        return next((step for step in range(most) if said[start + step] != self.text[place + step]), most)


# The gold and the reply are read against the same prompt.
_prompt = lru_cache(maxsize=2)(_Prompt)


@lru_cache(maxsize=SHARED_LINES)
def _role(line: str) -> tuple[bool, bool]:
    """Whether an echo may start at a line of the prompt, and whether it heads an example."""
    label = split_heading(line)[0]
    heads_example = bool(_EXAMPLE.fullmatch(label))
    return heads_example or bool(_INSTRUCTION.search(label)), heads_example
