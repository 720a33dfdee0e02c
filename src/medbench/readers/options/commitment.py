"""The options that a reply commits to: the strongest kind of evidence that it holds decides."""

import re
from collections.abc import Callable, Sequence

from medbench.question import Question
from medbench.readers.folding import fold_width
from medbench.readers.options.asked import alphabet, asked_by
from medbench.readers.options.offered import options_of
from medbench.readers.options.outline import Finding, Outline, outline_of
from medbench.readers.options.own_words import own_ends, since_retraction, without_echo, without_loops
from medbench.readers.options.paraphrase import paraphrased
from medbench.readers.options.plain import plain
from medbench.readers.options.statements import concluded, declared, standing_alone
from medbench.readers.options.verdicts import judged, only_one_named
from medbench.readers.options.yes_no import yes_or_no
from medbench.readers.reading import Items, Reading

Evidence = Callable[[Outline], Finding | None]

_STATED: tuple[Evidence, ...] = (declared, standing_alone, concluded)
_IMPLIED: tuple[Evidence, ...] = (yes_or_no, judged, paraphrased, only_one_named)

_BARE = re.compile(r"[<(\[\s]*+([A-Za-z][A-Za-z,、;|/\s]*+)[>)\]。.\s]*+")
_LONGEST_EVIDENCE = 120


def read_options(reply: str, question: Question) -> Reading[Items] | None:
    """The letters that the reply commits to, or None if it commits to none."""
    if letters := _bare_letters(reply, question):
        return Reading(letters, reply.strip()[:_LONGEST_EVIDENCE])
    asked = asked_by(question)
    words = without_loops(without_echo(plain(reply), question.prompt))
    maybe_end, end = own_ends(words.text, asked)
    # What looks like a new question is one if an answer has been stated by then.
    early = _weigh(reply, outline_of(words[:maybe_end], asked), _STATED) if maybe_end < end else None
    return early or _weigh(reply, outline_of(since_retraction(words[:end]), asked), _STATED + _IMPLIED)


def _bare_letters(reply: str, question: Question) -> Items:
    """The whole reply is letters, in any case and order: the official forms."""
    found = _BARE.fullmatch(fold_width(reply))
    if not found:
        return frozenset()
    written, options = found[1].strip(), options_of(question)
    letters = re.findall("[A-Z]", written.upper())
    is_text = len(written) > 1 and written in options.values()
    is_word = written.isalpha() and not written.isupper() and letters != sorted(letters)
    possible = set(letters) <= set(alphabet(len(options))) and len(set(letters)) == len(letters)
    return frozenset(letters if possible and not is_text and not is_word else ())


def _weigh(reply: str, outline: Outline, kinds: Sequence[Evidence]) -> Reading[Items] | None:
    for kind in kinds:
        if finding := kind(outline):
            start, end = outline.traced.source(finding.start, finding.end)
            return Reading(frozenset(finding.letters), reply[start:end].strip()[:_LONGEST_EVIDENCE])
    return None
