"""Reads the departments to which a patient is sent."""

from functools import lru_cache

from medbench.extraction.folding import fold
from medbench.question import Question
from medbench.readers.names import Vocabulary, read_names
from medbench.readers.names.candidates import offered_names
from medbench.readers.reading import Items, Reading

_NOUN = "科室|科别|departments?"
_SUFFIX = "(?<![专本学该个])科(?![室学普])|医学科|中心"
_SHAPE = "(?!.*(?:相关|相应|哪|什么|专科$))[\u4e00-\u9fffA-Z]{1,20}(?:科|中心|门诊)|急诊|[A-Z]{2,5}"


def candidate_departments(question: Question) -> list[str]:
    return list(offered_names(question.prompt, _NOUN))


def read_departments(answer: object, question: Question) -> Reading[Items] | None:
    return read_names(answer, question.prompt, _vocabulary(offered_names(question.prompt, _NOUN)))


@lru_cache(maxsize=64)
def _vocabulary(offered: tuple[str, ...]) -> Vocabulary:
    return Vocabulary({name: fold(name) for name in offered}, _NOUN, _SHAPE, _SUFFIX)
