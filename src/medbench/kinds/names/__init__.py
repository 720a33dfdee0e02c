"""An answer that is a choice of names. Labels, departments and terms differ mainly in their vocabulary."""

from functools import lru_cache
from typing import ClassVar

from medbench.kinds.base import Items, Reading, SetKind
from medbench.kinds.candidates import offered_names
from medbench.kinds.names.statements import names_in, names_in_value
from medbench.kinds.names.vocabulary import Vocabulary
from medbench.question import Question


class Names(SetKind):
    takes_candidates = True
    noun: ClassVar[str]
    """A pattern for what a name is called: 科室, 类别."""
    separators: ClassVar[str] = "、,，|；;"
    """Between the candidates in a prompt."""

    def vocabulary(self, candidates: tuple[str, ...]) -> Vocabulary:
        raise NotImplementedError

    def candidates(self, question: Question) -> list[str]:
        return list(question.candidates or offered_names(question.prompt, self.noun, self.separators))

    def parse(self, text: str, question: Question) -> Reading[Items] | None:
        return names_in(text, _vocabulary(self, tuple(self.candidates(question))))

    def parse_value(self, value: object, question: Question) -> Reading[Items] | None:
        return names_in_value(value, _vocabulary(self, tuple(self.candidates(question))))

    def is_offered(self, gold: object, question: Question) -> bool:
        names = [part for name in question.candidates for part in name.split("##")]
        if not names or (isinstance(gold, list) and all(name in names for name in gold)):
            return True
        wanted, offered = self.read_gold(gold, question), self.read_gold(names, question)
        return bool(wanted and offered and wanted.value <= offered.value)


@lru_cache(maxsize=32)
def _vocabulary(kind: Names, candidates: tuple[str, ...]) -> Vocabulary:
    return kind.vocabulary(candidates)
