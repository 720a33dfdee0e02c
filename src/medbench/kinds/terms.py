"""The standard terms to which a diagnosis is mapped."""

import re
from collections.abc import Sequence
from typing import ClassVar

from rapidfuzz import fuzz, process

from medbench.extraction.folding import fold, unquote
from medbench.kinds.candidates import distinct, names_of
from medbench.kinds.names import Names
from medbench.kinds.names.vocabulary import Vocabulary
from medbench.kinds.sheet import ANSWER, CANDIDATES, QUESTION
from medbench.question import Question

_SHAPE = "(?!患者|[即指为与])[^，]{1,40}"
_OFFERED = 6


class StandardTerms(Names):
    id = "terms"
    noun = "标准词|术语|标准化?实体|归一化|标准诊断|terms?|normali[sz]ed"
    separators = ""
    wordings = (
        "医生写下的诊断常带简称或俗称。请在候选中找出与它意思一致的标准名称，照抄作答；含多个名称时用##连接。",
        "把这条诊断换成候选中对应的标准说法。只回复标准名称，几个名称之间加##。",
        "候选中哪一项是这条诊断的规范写法？原样写出即可，多个名称以##相连，不作解释。",
    )
    template = "诊断：{text}\n\n候选标准词：\n{lines}\n\n标准名称："
    example = "标准名称一##标准名称二"
    headers: ClassVar = {
        QUESTION: "| 原词 诊断原词 原始诊断 原始词 临床诊断 诊断 诊断名称 diagnosis mention term",
        ANSWER: "| 标准词 标准术语 标准名称 标准诊断 归一化结果 normalizedresult standardterm standardterms",
        CANDIDATES: "| 选项 options choices",
    }

    def vocabulary(self, candidates: tuple[str, ...]) -> Vocabulary:
        """A candidate is a whole answer, so it may join several terms with ##."""
        terms = [term for candidate in candidates for term in unquote(candidate).split("##")]
        return Vocabulary({term: fold(term) for term in terms}, self.noun, _SHAPE, punctuated=True)

    def missed_form(self, answer: str, question: Question) -> str | None:
        return "terms alone, joined by ##" if re.search(r"[\n：:。*]", answer) else None

    def offers(self, texts: Sequence[str], golds: Sequence[object]) -> list[tuple[str, ...]]:
        pool = distinct("##".join(names_of(gold)) for gold in golds)
        return [_offer(text, names_of(gold), pool) for text, gold in zip(texts, golds, strict=True)]


def _offer(text: str, terms: list[str], pool: list[str]) -> tuple[str, ...]:
    """The gold among other rows' answers that look like this diagnosis.

    Like the diagnosis and not like the gold, or the gold would be the candidate most like the others.
    """
    gold = {fold(name) for name in terms}
    offered = {frozenset(gold): "##".join(terms)}
    nearest = [found[0] for found in process.extract(text, pool, scorer=fuzz.ratio, limit=20 * _OFFERED)]
    # Of as many terms as the gold first, or its length would give it away.
    for candidate in sorted(nearest, key=lambda one: abs(one.count("##") + 1 - len(gold))):
        folded = frozenset(map(fold, candidate.split("##")))
        if len(offered) < _OFFERED and not folded & gold:
            offered.setdefault(folded, candidate)
    return tuple(sorted(name for name in offered.values() if name))
