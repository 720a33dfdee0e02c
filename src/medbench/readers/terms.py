"""Reads the standard terms to which a diagnosis is mapped."""

from functools import lru_cache

from medbench.extraction.folding import fold, unquote
from medbench.question import Question
from medbench.readers.names import Vocabulary, read_names
from medbench.readers.names.candidates import offered_names
from medbench.readers.reading import Items, Reading

_NOUN = "标准词|术语|标准化?实体|归一化|标准诊断|terms?|normali[sz]ed"
_SHAPE = "(?!患者|[即指为与])[^，]{1,40}"


def candidate_terms(question: Question) -> list[str]:
    """Each is a whole answer as the prompt writes it, so it may join several terms with ##."""
    return list(offered_names(question.prompt, _NOUN, separators=""))


def read_terms(answer: object, question: Question) -> Reading[Items] | None:
    return read_names(answer, question.prompt, _vocabulary(tuple(candidate_terms(question))))


@lru_cache(maxsize=2)
def _vocabulary(candidates: tuple[str, ...]) -> Vocabulary:
    terms = [term for candidate in candidates for term in unquote(candidate).split("##")]
    return Vocabulary({term: fold(term) for term in terms}, _NOUN, _SHAPE, punctuated=True)
