"""Finds where a model, having answered, goes on to invent another turn, question or example."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from medbench.extraction.echoes import (
    EXAMPLE_HEADING,
    INPUT_HEADING,
    QUESTION_HEADING,
    Prompt,
    prompt_of,
    squeeze,
)
from medbench.extraction.markup import Line, plain_lines, split_heading
from medbench.extraction.patterns import on_demand

_USER = on_demand(r"human|user|instruction|用户|人类", re.I)
_SPEAKERS = frozenset(["医生", "助手", "assistant"])
_ANSWER_HEADING = on_demand(r"(?:正确|参考)?答案?|回答|解答|输出|answer|a|assistant|response", re.I)
_MAY_OPEN_A_TURN = on_demand(r"[:：题例【]|\nA|example|instruction", re.I)
_OPTION = on_demand(r"[(（]?([A-C])[.．:：、)） ] ?([^。]{1,40})")
_COMMENT = on_demand(r"正确|错误|不对|符合|排除|选项|^项")
_COURTESY = on_demand(r"好的|当然|[你您]好|收到|以下|下面|如下|^根据.{0,20}$|\b(?:sure|okay|here)\b", re.I)
_LONGEST_PREAMBLE = 60
_MOST_TURNS = 8


class Certainty(IntEnum):
    POSSIBLE = auto()
    """An essay has such headings too. It is a new turn if an answer has been stated by then."""
    LIKELY = auto()
    """A new question with its own answer. It is a new turn if anything has been said by then."""
    SURE = auto()


class Turn(NamedTuple):
    start: int
    certainty: Certainty
    is_example: bool = False


def turns_in(reply: str, prompt: str, asked_again: int) -> list[Turn]:
    """Where each part begins that may belong to another question than the prompt's, or may return to it.

    `asked_again` is where an echo of the question ends, or 0. Nothing follows a turn that is sure.
    """
    if "\n" not in reply or not _MAY_OPEN_A_TURN.search(reply):
        return []
    turns = []
    for turn in _turns(reply, plain_lines(reply), prompt_of(prompt)):
        # Another question, straight after this one, is not this one in other words.
        is_next = 0 < asked_again <= turn.start and not reply[asked_again : turn.start].strip()
        turns.append(Turn(turn.start, Certainty.SURE) if is_next else turn)
        if turns[-1].certainty is Certainty.SURE or len(turns) == _MOST_TURNS:
            break
    return turns


def _turns(reply: str, lines: list[Line], asked: Prompt) -> Iterator[Turn]:
    labels = [split_heading(line.text)[0] for line in lines]
    answers = [
        at for at, label in enumerate(labels) if label == asked.cue or _ANSWER_HEADING.fullmatch(label)
    ]
    last_answer = max(answers, default=-1)
    in_example = has_asked = False
    for at, (line, label) in enumerate(zip(lines, labels, strict=True)):
        # Under a heading or in a list, questions and dialogue are part of an essay.
        is_set_in = not at or line.listed or lines[at - 1].heading or lines[at - 1].text.endswith((":", "："))
        is_user = bool(_USER.fullmatch(label)) and (label != line.text or line.heading)
        if EXAMPLE_HEADING.fullmatch(label):
            in_example = True
            yield Turn(line.start, Certainty.POSSIBLE, is_example=True)
        elif is_user or QUESTION_HEADING.fullmatch(label) or _is_input(label, line, asked):
            wording = squeeze(
                split_heading(line.text)[1] or "".join(one.text for one in lines[at + 1 : at + 2])
            )
            may_be_turn = not (is_set_in or has_asked)
            has_asked = True
            if wording in asked.text and not is_user:
                if in_example and wording and asked.text.rfind(label) < asked.text.rfind(wording):
                    in_example = False
                    yield Turn(line.start, Certainty.POSSIBLE)
            elif (is_user and may_be_turn) or (at and _lists_other_options(lines[at + 1 : at + 5], asked)):
                yield Turn(line.start, Certainty.SURE)
            else:
                is_answered = at < last_answer or asked.cue.casefold() in _SPEAKERS
                is_likely = (
                    may_be_turn and is_answered and _follows_an_answer(reply[: line.start], wording, asked)
                )
                yield Turn(line.start, Certainty.LIKELY if is_likely else Certainty.POSSIBLE, in_example)
        elif in_example and line.after_gap and label != line.text and label not in asked.labels:
            in_example = False
            yield Turn(line.start, Certainty.POSSIBLE)
        elif at and _lists_other_options(lines[at + 1 : at + 4], asked, must_lead=True):
            yield Turn(line.start, Certainty.POSSIBLE)


def _is_input(label: str, line: Line, asked: Prompt) -> bool:
    """Whether the line opens a case as the prompt opens its own."""
    is_as_prompted = label in asked.labels or label.startswith(("新", "下一", "医学", "输入"))
    return (
        label != line.text and label != asked.cue and is_as_prompted and bool(INPUT_HEADING.fullmatch(label))
    )


def _follows_an_answer(before: str, question: str, asked: Prompt) -> bool:
    """Not if it only follows a greeting, or is the prompt's question in other words."""
    if len(before) < _LONGEST_PREAMBLE and _COURTESY.search(before.strip()):
        return False
    pairs = [question[at : at + 2] for at in range(len(question) - 1)]
    return sum(pair in asked.text for pair in pairs) < 0.7 * len(pairs)


def _lists_other_options(lines: list[Line], asked: Prompt, must_lead: bool = False) -> bool:
    if not asked.has_options or (must_lead and not (lines and lines[0].text[0] in "A(（")):
        return False
    options = [option for line in lines if (option := _OPTION.fullmatch(line.text))]
    if [option[1] for option in options[:2]] != ["A", "B"]:
        return False
    texts = [squeeze(option[2]) for option in options]
    ours = [line.text[2:] for line in asked.lines if line.is_option and line.text[2:]]
    is_ours = any(text in own or own in text for text in texts for own in ours)
    return not is_ours and not any(map(_COMMENT.search, texts))
