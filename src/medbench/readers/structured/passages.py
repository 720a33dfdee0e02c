"""Finds the part of a reply that is its answer: not an echo, a draft, an explanation or a new example."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

from medbench.extraction.markup import Line, is_none, plain_lines, split_heading
from medbench.readers.asides.echoes import outside_echoes
from medbench.readers.asides.error_messages import is_error_message
from medbench.readers.asides.remarks import is_remark_label
from medbench.readers.reading import Items, Reading

_FINAL = re.compile(r".{0,12}(?:最终|[修更]正后?)的?.{0,3}(?:答案|结果|输出)(?:如下|为|是)?")
_CUE = re.compile(
    r"(?:(?:实体|关系|事件)?(?:识别|抽取|提取)的?(?:结果)?|输出(?:事件|结果)?|结构化结果|答案?)(?:如下|为|是)?"
)
_ASIDE = re.compile(r".{0,4}(?:解释|说明|分析|解析|思路|步骤)(?:过程|如下)?|注意?")
_ADVICE = "注意事项"
_COLON = re.compile("[:：]")
_NOTHING_FOUND = re.compile(
    r"(?:未|没有|无|不存在|不包?含|不涉及)[^，,。；]{0,20}(?:实体|关系|三元组|事件|临床发现|问题|错误)"
)
_REFUSAL = re.compile("无法|不能|抱歉|对不起|请|如果|若")
_LONGEST_NONE = 120


def read_answer(
    answer: object,
    prompt: str,
    from_value: Callable[[object], Items | None],
    from_text: Callable[[str], Reading[Items] | None],
) -> Reading[Items] | None:
    """Read a JSON value whole, and a text from the likeliest of its passages that holds an answer."""
    if is_error_message(answer):
        return None
    if not isinstance(answer, str):
        items = frozenset() if answer in ([], {}) else from_value(answer)
        return None if items is None else Reading(items, _as_json(answer))
    for stretch in outside_echoes(answer, prompt):
        for passage in _by_strength(stretch, prompt):
            if reading := from_text(passage) or _says_none(passage):
                return reading
    return None


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except RecursionError:
        return ""


def _by_strength(text: str, prompt: str) -> Iterator[str]:
    """The last passage called final, those headed as the answer, the opening, and then explanations."""
    final, cued, opening, asides = range(4)
    headings = [(opening, 0, 0)]
    for line in plain_lines(text):
        label, rest = split_heading(line.text)
        if not _may_head_a_passage(label):
            continue
        if _FINAL.fullmatch(label):
            headings.append((final, line.start, _after_heading(text, line)))
        elif _CUE.fullmatch(label):
            headings.append((cued, line.start, _after_heading(text, line)))
        elif _heads_an_aside(label, rest, prompt):
            headings.append((asides, line.start, line.end))
    headings.append((asides, len(text), len(text)))
    passages = [(rank, start, end) for (rank, _, start), (_, end, _) in pairwise(headings)]
    passages.sort(key=lambda passage: (passage[0], -passage[1] if passage[0] == final else passage[1]))
    return (text[start:end] for _, start, end in passages if text[start:end].strip())


@lru_cache(maxsize=256)
def _may_head_a_passage(label: str) -> bool:
    """Most labels are the form's own, on row after row."""
    is_remark = is_remark_label(label) or label == _ADVICE
    return is_remark or any(heading.fullmatch(label) for heading in (_FINAL, _CUE, _ASIDE))


def _heads_an_aside(label: str, rest: str, prompt: str) -> bool:
    if rest:
        return is_remark_label(label) and rest.endswith((":", "："))
    # A 备注 that the prompt speaks of may be a field left blank.
    is_remark = is_remark_label(label) or label == _ADVICE
    return bool(_ASIDE.fullmatch(label)) or (is_remark and label not in prompt)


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
        word = split_heading(line.text)[1] or line.text
        if word.replace(" ", "") in ("[]", "{}", "[{}]") or (is_announced and _is_none_word(line.text)):
            return Reading(frozenset(), passage[line.start : line.end].strip())
    if len(passage) <= _LONGEST_NONE and _NOTHING_FOUND.search(passage) and not _REFUSAL.search(passage):
        return Reading(frozenset(), passage.strip())
    return None


def _is_none_word(text: str) -> bool:
    return any(character.isalpha() for character in text) and is_none(text)
