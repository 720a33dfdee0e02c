"""Finds the part of a reply that is its answer: not an echo, a draft, an explanation or a new example."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise

from medbench.readers.folding import fold_width
from medbench.readers.markup import Line, is_none, plain_lines
from medbench.readers.reading import Items, Reading

_Span = tuple[int, int]

_EXAMPLE = re.compile(
    r"(?:另?一个|再举一个?|更多|其他)?(?:任务)?(?:示例|例子|举例|例如|例)[\d一二三四五]{0,2}(?:如下)?"
    r"|(?:新的?|下一[个段])?(?:医学文本|医疗报告|门诊病历|输入(?:报告|文本|病历.{0,12})?)\d?"
)
_FINAL = re.compile(r".{0,12}(?:最终|[修更]正后?)的?(?:识别|抽取|结构化)?(?:答案|结果|输出)(?:如下|为|是)?")
_CUE = re.compile(
    r"(?:(?:实体|关系|事件)?(?:识别|抽取|提取)的?(?:结果)?|输出(?:事件|结果)?|结构化结果|答案?)(?:如下|为|是)?"
)
_ASIDE = re.compile(r".{0,4}(?:解释|说明|分析|解析|思路|步骤)(?:过程|如下)?|注意?")
_INSTRUCTION = re.compile("格式|表单|示例")
_COLON = re.compile("[:：]")
_NOTHING_FOUND = re.compile(
    r"(?:未|没有|无|不存在|不包?含|不涉及)[^，,。；]{0,20}(?:实体|关系|三元组|事件|临床发现|问题|错误)"
)
_REFUSAL = re.compile("无法|不能|抱歉|对不起|请|如果|若")
_LONGEST_NONE = 120
_MOST_REPEATS = 16


def read_answer(
    answer: object,
    prompt: str,
    from_value: Callable[[object], Items | None],
    from_text: Callable[[str], Reading[Items] | None],
) -> Reading[Items] | None:
    """Read a JSON value whole, and a text from the likeliest of its passages that holds an answer."""
    if not isinstance(answer, str):
        items = frozenset() if answer in ([], {}) else from_value(answer)
        return None if items is None else Reading(items, _as_json(answer))
    for start, end in _outside_echoes(answer, prompt):
        for passage in _by_strength(answer[start:end]):
            if reading := from_text(passage) or _says_none(passage):
                return reading
    return None


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return ""


def _squeeze(text: str) -> str:
    return "".join(fold_width(text).replace("\\n", "").split())


def _heading(line: Line) -> tuple[str, str]:
    """What stands before and after the line's first colon."""
    label, *rest = _COLON.split(line.text, maxsplit=1)
    return label.strip("【】[] ").replace(" ", ""), "".join(rest).strip()


def _outside_echoes(reply: str, prompt: str) -> list[_Span]:
    """The stretches between echoes of the prompt and the headings of examples, likeliest first."""
    if _squeeze(prompt).startswith(_squeeze(reply)):
        return []
    lines = plain_lines(reply)
    said = [_squeeze(line.text) for line in lines]
    echoes = _Echoes(prompt)
    after_question: list[_Span] = []
    others: list[_Span] = []
    stretches, start, index = others, 0, 0
    while index < len(lines):
        length, has_question = echoes.run_at(said, index)
        if length or _EXAMPLE.fullmatch(_heading(lines[index])[0]):
            stretches.append((start, lines[index].start))
            stretches = after_question if has_question else others
            start = lines[index + length - 1].end if length else lines[index].start
        index += length or 1
    stretches.append((start, len(reply)))
    # Once the question itself was repeated, what lies between other echoes is a worked example.
    return [*after_question, others[0]] if after_question else others


class _Echoes:
    """Runs of a reply's lines that repeat the prompt's.

    A run starts only at a line that no answer has (the first, an instruction, an example's heading),
    because a true answer may well share lines with the worked example.
    """

    def __init__(self, prompt: str) -> None:
        lines = plain_lines(prompt)
        self.lines = [_squeeze(line.text) for line in lines]
        self.question_end = len(lines) - (len(lines) > 1 and self.lines[-1].endswith(":"))
        self.starts: dict[str, list[int]] = defaultdict(list)
        for index, line in enumerate(lines):
            label = _heading(line)[0]
            if index == 0 or _INSTRUCTION.search(label) or _EXAMPLE.fullmatch(label):
                self.starts[self.lines[index]].append(index)

    def run_at(self, said: list[str], index: int) -> tuple[int, bool]:
        """The number of lines echoed from here, and whether they reach the end of the question."""
        starts = self.starts.get(said[index], [])[-_MOST_REPEATS:]
        length, start = max(((self._length(said, index, start), start) for start in starts), default=(0, 0))
        return length, length > 0 and start + length >= self.question_end

    def _length(self, said: list[str], index: int, start: int) -> int:
        most = min(len(said) - index, len(self.lines) - start)
        for length in range(most):
            if said[index + length] != self.lines[start + length]:
                is_last = index + length == len(said) - 1
                is_cut = is_last and self.lines[start + length].startswith(said[-1])
                return length + is_cut
        return most


def _by_strength(text: str) -> Iterator[str]:
    """The last passage called final, those headed as the answer, the opening, and then explanations."""
    final, cued, opening, asides = range(4)
    headings = [(opening, 0, 0)]
    for line in plain_lines(text):
        label, rest = _heading(line)
        if _FINAL.fullmatch(label):
            headings.append((final, line.start, _after_heading(text, line)))
        elif _CUE.fullmatch(label):
            headings.append((cued, line.start, _after_heading(text, line)))
        elif not rest and _ASIDE.fullmatch(label):
            headings.append((asides, line.start, line.end))
    headings.append((asides, len(text), len(text)))
    passages = [(rank, start, end) for (rank, _, start), (_, end, _) in pairwise(headings)]
    passages.sort(key=lambda passage: (passage[0], -passage[1] if passage[0] == final else passage[1]))
    return (text[start:end] for _, start, end in passages if text[start:end].strip())


def _after_heading(text: str, line: Line) -> int:
    colon = _COLON.search(text, line.start, line.end)
    if not colon:
        return line.end
    closes_bold = text.count("**", line.start, colon.end()) % 2 and text.startswith("**", colon.end())
    return colon.end() + (2 if closes_bold else 0)


def _says_none(passage: str) -> Reading[Items] | None:
    """A word for "none" or an empty literal, alone or announced, or a short "nothing was found"."""
    lines = plain_lines(passage)
    for index, line in enumerate(lines):
        is_announced = index == 0 or lines[index - 1].text.endswith((":", "：")) or line.after_gap
        word = _heading(line)[1] or line.text
        if word.replace(" ", "") in ("[]", "{}", "[{}]") or (is_announced and _is_none_word(line.text)):
            return Reading(frozenset(), passage[line.start : line.end].strip())
    if len(passage) <= _LONGEST_NONE and _NOTHING_FOUND.search(passage) and not _REFUSAL.search(passage):
        return Reading(frozenset(), passage.strip())
    return None


def _is_none_word(text: str) -> bool:
    return any(character.isalpha() for character in text) and is_none(text)
