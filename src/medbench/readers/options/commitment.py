"""The options that a reply commits to: the strongest kind of evidence that it holds decides."""

from collections.abc import Callable, Sequence

from medbench.question import Question
from medbench.readers.options.asked import asked_by
from medbench.readers.options.letters import LONGEST_EVIDENCE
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


def read_commitment(reply: str, question: Question) -> Reading[Items] | None:
    asked = asked_by(question)
    words = without_loops(without_echo(plain(reply), question.prompt))
    maybe_end, end = own_ends(words.text, asked)
    # What looks like a new question is one if an answer has been stated by then.
    early = _weigh(reply, outline_of(words[:maybe_end], asked), _STATED) if maybe_end < end else None
    return early or _weigh(reply, outline_of(since_retraction(words[:end]), asked), _STATED + _IMPLIED)


def _weigh(reply: str, outline: Outline, kinds: Sequence[Evidence]) -> Reading[Items] | None:
    for kind in kinds:
        if finding := kind(outline):
            start, end = outline.traced.source(finding.start, finding.end)
            return Reading(frozenset(finding.letters), reply[start:end].strip()[:LONGEST_EVIDENCE])
    return None
