"""What reading a reply needs to know of its question."""

import re
from dataclasses import dataclass

from medbench.catalog import Kind
from medbench.question import Question
from medbench.readers.options.offered import layout_of, options_of
from medbench.readers.options.plain import plain_text

NEGATION = re.compile(
    r"不(?!再|良|同|全|足|齐|适(?![合宜用当])|明|稳|张|孕|育|仅|伤害)|错|无关|无效|无需|没有|除外|除了|例外|并非|而非|禁|排除"
    r"|少见|避免|\b(?:not|except|incorrect|false|wrong|least|unlikely)\b|n t\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,.。?;:()]")
_INSTRUCTION = re.compile(r"单选|多选|选择题|单项|输出|解释和|理由|^候?选项[为是如]?下?$")
# A condition that sets the scene, or a diagnosis yet to rule out, does not ask for the odd one out.
_NOT_THE_ASK = re.compile(r"^.*时(?=.{4})|[需要步应先]排除|不能排除|能不能|可不可以|是不是")


@dataclass(frozen=True, slots=True)
class Asked:
    options: dict[str, str]
    """Plain text by letter."""
    stem: str
    """The line that poses the question, plain."""
    ask: str
    """The stem's last clause, such as 最可能的诊断是."""
    several: bool

    @property
    def negative(self) -> bool:
        """Whether the option wanted is the one that is false or does not belong."""
        return bool(NEGATION.search(_NOT_THE_ASK.sub("", self.ask)))

    def shares_superlative(self, words: str) -> bool:
        """Whether the words say that something is the 最主要 or 最常见 that the question asks for."""
        return any(word in self.ask for word in re.findall(r"[是为][^,。;\n最]{0,12}(最..)", words))


def asked_by(question: Question) -> Asked:
    lines = plain_text(layout_of(question.prompt).before[-400:]).split("\n")
    clauses = ((line, clause) for line in lines[::-1] for clause in _CLAUSE_BREAK.split(line)[::-1])
    asks = ((line, clause) for line, clause in clauses if len(clause) > 1 and not _INSTRUCTION.search(clause))
    stem, ask = next(asks, ("", ""))
    options = {letter: plain_text(text) for letter, text in options_of(question).items()}
    return Asked(options, stem, ask, question.kind is Kind.OPTIONS)
