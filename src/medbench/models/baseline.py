"""Seeded guessing from the question alone: the floor that a real score is read against."""

import json
import re
from collections.abc import Callable, Sequence
from random import Random

from medbench.catalog import Kind
from medbench.models.base import BASELINE, Model
from medbench.question import Question
from medbench.readers.departments import candidate_departments
from medbench.readers.entities import ENTITY_TYPES
from medbench.readers.faults import candidate_faults
from medbench.readers.fields import asked_fields
from medbench.readers.labels import candidate_labels
from medbench.readers.options import options_of
from medbench.readers.prognosis import OUTCOME, REASONS, candidate_outcomes
from medbench.readers.terms import candidate_terms
from medbench.readers.triples import RELATIONS
from medbench.reply import Reply

_WORDS = re.compile(r"\w+")
_CLOSING_CHARACTERS = 200


class BaselineModel(Model):
    name = BASELINE
    takes_images = True

    def __init__(self, seed: int | None) -> None:
        self._seed = seed or 0

    async def answer(self, questions: Sequence[Question]) -> list[Reply]:
        return [Reply(self._guess(question)) for question in questions]

    def _guess(self, question: Question) -> str:
        # Seeded by the prompt, so that a guess does not depend on the order of asking.
        random = Random(f"{self._seed}:{question.prompt}".encode("utf-8", "surrogatepass"))
        return _GUESSES[question.kind](question, random)


def _clause(question: Question, random: Random) -> str:
    """From the prompt's end, where the case is, rather than from its instructions."""
    clauses: list[str] = _WORDS.findall(question.prompt[-_CLOSING_CHARACTERS:])
    return random.choice(clauses or ["无"])


def _word(question: Question, random: Random) -> str:
    clause, length = _clause(question, random), random.randint(2, 4)
    start = random.randint(0, max(0, len(clause) - length))
    return clause[start : start + length]


def _text(question: Question, random: Random) -> str:
    return "，".join(_clause(question, random) for _ in range(3)) + "。"


def _letters(question: Question) -> list[str]:
    return list(options_of(question) or "ABCD")


def _several_options(question: Question, random: Random) -> str:
    letters = _letters(question)
    chosen = [letter for letter in letters if random.random() < 0.5] or [random.choice(letters)]
    return f"<{', '.join(chosen)}>"


def _one_of(candidates: Callable[[Question], list[str]]) -> Callable[[Question, Random], str]:
    return lambda question, random: random.choice(candidates(question) or [_word(question, random)])


def _triple(question: Question, random: Random) -> str:
    head, tail = _word(question, random), _word(question, random)
    return f"关系类型：{random.choice(RELATIONS)}，头实体：{head}，尾实体：{tail}。"


def _event(question: Question, random: Random) -> str:
    event = {"主体词": _word(question, random), "发生状态": "", "描述词": [], "解剖部位": []}
    return json.dumps([event], ensure_ascii=False)


def _fields(question: Question, random: Random) -> str:
    names = asked_fields(question) or [_word(question, random)]
    return json.dumps({name: _word(question, random) for name in names}, ensure_ascii=False)


def _prognosis(question: Question, random: Random) -> str:
    guess = {OUTCOME: random.choice(candidate_outcomes(question)), REASONS: _text(question, random)}
    return json.dumps(guess, ensure_ascii=False)


def _faults(question: Question, random: Random) -> str:
    return json.dumps(
        {random.choice(candidate_faults(question)): _text(question, random)}, ensure_ascii=False
    )


_GUESSES: dict[Kind, Callable[[Question, Random], str]] = {
    Kind.OPTION: lambda question, random: f"<{random.choice(_letters(question))}>",
    Kind.OPTIONS: _several_options,
    Kind.LABEL: _one_of(candidate_labels),
    Kind.DEPARTMENTS: _one_of(candidate_departments),
    Kind.TERMS: _one_of(candidate_terms),
    Kind.ENTITIES: lambda question, random: f"{random.choice(ENTITY_TYPES)}：{_word(question, random)}",
    Kind.TRIPLES: _triple,
    Kind.EVENTS: _event,
    Kind.FIELDS: _fields,
    Kind.SECTIONS: lambda question, random: "\n".join(
        f"{heading}：{_clause(question, random)}" for heading in question.sections
    ),
    Kind.TEXT: _text,
    Kind.PROGNOSIS: _prognosis,
    Kind.FAULTS: _faults,
}
