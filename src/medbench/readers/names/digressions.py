"""Blanks out the parts of a reply that answer another question: a worked example, or one it made up."""

import re

from medbench.extraction.markup import Line, plain_lines, split_label
from medbench.readers.asides.copies import blank_out, prompt_lines
from medbench.readers.asides.wording import squeeze
from medbench.readers.names.lists import leading_names
from medbench.readers.names.vocabulary import Vocabulary

_EXAMPLE = re.compile(r"(?:任务)?(?:示例|例子?|example) ?[\d一二三]?\s*+(?:[:：]|$)", re.I)


def without_other_questions(reply: str, prompt: str, vocabulary: Vocabulary) -> str:
    if "\n" not in reply.strip():
        return reply
    lines = plain_lines(reply)
    examples, own = _inputs(prompt, vocabulary)
    asked_labels = {labelled[0] for line in prompt_lines(prompt) if (labelled := split_label(line))}
    foreign: list[Line] = []
    answered = elsewhere = answered_elsewhere = False
    for index, line in enumerate(lines):
        label, value = split_label(line.text) or ("", line.text)
        if _EXAMPLE.match(line.text):
            elsewhere, answered_elsewhere = True, False
        elif label in own:
            given = squeeze(value or (lines[index + 1].text if index + 1 < len(lines) else ""))
            elsewhere = given not in own[label] and (answered or given in examples[label])
            answered_elsewhere = False
        elif answered_elsewhere and line.after_gap and label and label not in asked_labels:
            elsewhere = False
        names = leading_names(value, vocabulary) if not label or vocabulary.announces(label) else None
        answers = names is not None and names.recognised
        if elsewhere:
            foreign.append(line)
            answered_elsewhere |= answers
        else:
            answered |= answers
    return blank_out(reply, [(line.start, line.end) for line in foreign])


def _inputs(prompt: str, vocabulary: Vocabulary) -> tuple[dict[str, str], dict[str, str]]:
    """By label, such as 医学文本: the text that the prompt gives under it earlier, and the last time."""
    lines = prompt_lines(prompt)
    examples: dict[str, str] = {}
    own: dict[str, str] = {}
    for index, line in enumerate(lines):
        label, value = split_label(line) or ("", "")
        if label and not vocabulary.recommends(label):
            examples[label] = examples.get(label, "") + own.get(label, "")
            own[label] = squeeze(value or "".join(lines[index + 1 : index + 2]))
    return examples, own
