"""Evidence in which a reply's answering sentence gives an option in nearly its words."""

import re

from medbench.readers.options.asked import NEGATION
from medbench.readers.options.outline import Finding, Outline
from medbench.readers.options.plain import LETTERED, NAMED
from medbench.readers.options.statements import answers_the_question

_STATEMENT = re.compile(
    rf"(?<![^,。;\n])(?P<claim>[^,。;\n{LETTERED}{NAMED}]{{2,40}}?(?:[是为]|提示|考虑)):?\n?"
    rf"(?P<answer>[^,。;?\n{LETTERED}{NAMED}]{{3,40}})(?![^,。;\n])"
)
# Options often differ in nothing else, so these must agree exactly.
_DECISIVE = re.compile(r"[a-z]+|\d+(?:\.\d+)?|[不非无未高低增减升降左右上下前后内外急慢阴阳大小甲乙丙<>+]")
_LEAST_SHARE = 0.7
_LEAST_LEAD = 0.2


def paraphrased(outline: Outline) -> Finding | None:
    """最可能的诊断是左心衰, where one option is 左心衰竭 and no other comes close."""
    asked = outline.asked
    if asked.several or len(asked.options) < 2:
        return None
    for statement in reversed(list(_STATEMENT.finditer(outline.traced.text))):
        claim = statement["claim"]
        answers = bool(NEGATION.search(claim)) == asked.negative and answers_the_question(claim, asked)
        if answers or claim.endswith(("答案是", "答案为")):
            shares = {letter: _share(text, statement["answer"]) for letter, text in asked.options.items()}
            best, second = sorted(shares, key=shares.__getitem__, reverse=True)[:2]
            agrees = _decisive(asked.options[best]) == _decisive(statement["answer"])
            if agrees and shares[best] >= _LEAST_SHARE and shares[best] - shares[second] >= _LEAST_LEAD:
                return Finding(frozenset(best), *statement.span())
    return None


def _share(option: str, answer: str) -> float:
    """Dice's coefficient over characters, which lets the words come in another order."""
    ours, theirs = (set(filter(str.isalnum, text.casefold())) - set("的性") for text in (option, answer))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def _decisive(text: str) -> set[str]:
    return set(_DECISIVE.findall(text.casefold()))
