"""The options that a question offers."""

import re
from string import ascii_uppercase

from medbench.question import Question

_MARK = r"[(（]?([A-Z])(?:[)）][.．:：、]?|[.．:：、]|(?=《))"
_INLINE = re.compile(_MARK)
_LEADING = re.compile(rf"^[ \t\u3000]*(?:{_MARK}|([A-Z])[ \t\u3000])", re.MULTILINE)


def options_of(question: Question) -> dict[str, str]:
    """Each option's text by its letter; empty if the question shows none."""
    if question.options:
        texts = [o[m.end() :] if (m := _LEADING.match(o)) else o for o in question.options]
    else:
        prompt = question.prompt
        runs = [_last_run(list(style.finditer(prompt))) for style in (_LEADING, _INLINE)]
        run = max(runs, key=lambda marks: marks[-1].end() if marks else 0)
        ends = [mark.start() for mark in run[1:]] + [len(prompt)]
        texts = [prompt[m.end() : end].split("\n")[0] for m, end in zip(run, ends, strict=False)]
    return {letter: text.strip() for letter, text in zip(ascii_uppercase, texts, strict=False)}


def _last_run(marks: list[re.Match[str]]) -> list[re.Match[str]]:
    last: list[re.Match[str]] = []
    run: list[re.Match[str]] = []
    for mark in marks:
        place = ascii_uppercase.index(mark[1] or mark[2])
        if place == 0:
            run = [mark]
        elif place == len(run):
            run.append(mark)
            last = run
    return last
