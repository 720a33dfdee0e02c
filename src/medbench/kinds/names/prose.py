"""Finds the names that a sentence chooses, as against those it denies, asks about or only mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from medbench.extraction.denials import DENIES_NEXT
from medbench.extraction.folding import fold_width
from medbench.extraction.patterns import on_demand
from medbench.kinds.names.vocabulary import REJECTION, Vocabulary

_NAME = "\0"
"""Takes the place of a name, so that the words inside names are not read as the sentence's own."""

_CLAUSE_BREAK = on_demand(r"[,;]|(?=而[不非是应]|但|rather than|instead of|\bbut\b|\bbecause\b)", re.I)
_UNDECIDED = on_demand(
    r"\?|是否|还是\W?\0.*(?:呢|吗)|(?:无法|难以|不能|很难|不好)(?:确定|判断|给出|推荐|回答|分类)|不确定|示例|例子"
    r"|cannot (?:determine|decide|tell)|not sure|unsure",
    re.I,
)
_CHOOSES = on_demand(
    r"(?:建议|推荐|选择?|应该?|考虑|前往|[去到挂看至]|就诊于?|咨询|属于?|归[为入于]|(?:[归分]类|[归标][一准]化|判[断定]|标注|改)[为成]"
    r"|(?:答案|结果|科室|类别|类型|名称|标签|意图|术语|词|更正|修正|的|而|应该?)[是为:]|对应|匹配|映射|相当于|等同于?|即)(?<!候选科室[是为:])[\u4e00-\u9fff]{0,6}?\W*+$"
    r"|(?:(?<!候选)(?<!可选)(?<!所有)(?:科室|类[别型]|标准词|术语)(?:主要|可能)?(?:包[括含]|有)|(?:相关|就[诊医])的?科室(?:主要|可能)?涉及|[是为]一[种类个条项]|(?:[这它]|此条)[是为])\W*+$"
    r"|(?:answer|category|label|recommend|choose|belongs?|falls?|classif\w+|categori\w+|see|visit"
    r"|matches|maps|corresponds|(?<!candidate )departments include)"
    r"(?>(?:\W++(?:is|be|as|to|under|into|the|an?|it|this|would|should|category|of|for|text))*)\W*+$",
    re.I,
)
_CHOSEN = on_demand(
    r"\W*+(?:就诊|就医|即可|均可|都可以|[是为]?(?:[最更]|比较)[为加]?(?:合适|适合|符合|匹配|贴切|恰当|准确)|[是为]首选"
    r"|(?:[与和](?:输入|原词|该?短语))?的?(?:意思|含义)?最?为?(?:相?(?:匹配|对应|吻合)|相符|一致|接近|相近|相同|同义)(?![的于])"
    r"|is the (?:best|most|correct|right))",
    re.I,
)
_DENIES = on_demand(
    rf"{DENIES_NEXT}|不再?[去挂]|(?:不|无法)(?:对应|匹配|映射|相当|等同)|(?:已经?[在去到]|曾[在去到]|[去看]过)\W*+$",
    re.I,
)
_COMPARISON = on_demand(r"比(\W?\0\W?)(更为?[合适符匹贴恰准].)")
_JOINS = on_demand(r"(?>(?:\([^()]*+\)|\W|或者?|以及|[和及与是]|还有|其次|and|or)*)", re.I)
_CONDITION = on_demand(r"如果|假如|若|如(?:出现|有|无|症状|病情)|(?:^|:)如(?![下上何])|必要时|\bif\b", re.I)
_ALSO = on_demand(r"也|或|其次|同时|还可|另外|此外|\balso\b", re.I)

# Chinese has no spaces: these words are what may stand next to a name without being part of it.
_WORD_BEFORE = on_demand(
    r"前往|选择|推荐|建议|就诊|咨询|考虑|医院|或者|还有|其次|归入|[类化]成|对应|匹配|排除|除了|包括|有|一[种类个条项]|进行|[去看]过|需要|如果"
    r"|患[者儿]|孩子|宝宝|附近|当地|专业|尽[快早]|及时|立即|直接|同时|然后|可以|应[该当]|转诊|预约|挂号|看看|所以|因此"
    r"|[^\u4e00-\u9fff]|[去到挂看至于为是和或及与在的即如若选非做先再您你请找转往但而比]|包含"
)
_WORD_AFTER = on_demand(
    r"[^\u4e00-\u9fff]|[和或及与作最更是为等类这不无均都而即比相]|匹配|对应|意思|含义|一致|同义|以及|标签|意图|\Z"
)
_QUOTED = r'["“「<]([^"“”「」<>]{1,80})["”」>]'
_REACH = 40


@dataclass(frozen=True, slots=True)
class Choice:
    chosen: tuple[str, ...]
    denied: tuple[str, ...]
    conditional: bool
    """It holds only "if" something happens."""
    additional: bool
    """It adds to an earlier choice: 也可以…"""


@lru_cache(maxsize=256)
def choice_in(sentence: str, vocabulary: Vocabulary) -> Choice:
    masked, items = _mask(fold_width(sentence).replace(_NAME, " "), vocabulary)
    chosen: list[str] = []
    denied: list[str] = []
    # 甲比乙更合适 says what 甲更合适，不是乙 does.
    verdicts = _verdicts(_COMPARISON.sub(r"\2,不是\1", masked))
    for item, verdict in zip(items, verdicts, strict=True):
        if verdict is not None:
            (chosen if verdict else denied).append(item)
    if _UNDECIDED.search(masked[-4 * _REACH :]) or "示例" in masked:
        chosen = []
    opening = masked.partition(_NAME)[0]
    return Choice(tuple(chosen), tuple(denied), bool(_CONDITION.search(opening)), bool(_ALSO.search(opening)))


def _verdicts(masked: str) -> Iterator[bool | None]:
    """For each name in turn: chosen, denied, or None when it is only mentioned."""
    previous: bool | None = None
    has_chosen = only_if = False
    for clause in _CLAUSE_BREAK.split(masked):
        words = clause.split(_NAME)
        # Advice for a case that may never arise does not add to a choice already made.
        only_if |= has_chosen and _CONDITION.search(words[0]) is not None
        # Names joined by 和 or 、 share the words before the first and after the last.
        first = 0
        for last in range(1, len(words)):
            if last == len(words) - 1 or not _JOINS.fullmatch(words[last]):
                before, after = words[first][-_REACH:], words[last][:_REACH]
                inherits = bool(previous) and first == 0 and _JOINS.fullmatch(before + after) is not None
                if previous is False and first == 0 and before.startswith("是"):
                    before = f"而{before}"
                previous = True if inherits else _verdict(before, after, last == len(words) - 1)
                has_chosen |= bool(previous)
                yield from [None if only_if else previous] * (last - first)
                first = last
        if len(words) == 1:
            previous = None


def _verdict(before: str, after: str, ends_clause: bool) -> bool | None:
    if _DENIES.search(before) or (ends_clause and REJECTION.search(after[:10])):
        return False
    return True if _CHOOSES.search(before) or _CHOSEN.match(after) else None


def _mask(text: str, vocabulary: Vocabulary) -> tuple[str, list[str]]:
    """The text with a placeholder for each name, and the names."""
    words, items, position = [], [], 0
    for start, end, item in _mentions(text, vocabulary):
        if start >= position:
            words.append(text[position:start])
            items.append(item)
            position = end
    return _NAME.join([*words, text[position:]]), items


def _mentions(text: str, vocabulary: Vocabulary) -> list[tuple[int, int, str]]:
    found = []
    for match in vocabulary.mention_in(text).finditer(text):
        start, end = _word_start(text, match.start()), match.end()
        if match[0].isascii():
            found.append((match.start(), end, vocabulary.item(match[0])))
        elif vocabulary.suffix:
            name = text[start:end]
            is_test = text.endswith(("做", "进行"), 0, start)
            if not is_test and (vocabulary.lookup(name) or vocabulary.looks_like_name(name)):
                found.append((start, end, vocabulary.item(name)))
        elif start == match.start() and _WORD_AFTER.match(text, end):
            found.append((start, end, vocabulary.item(match[0])))
    for quoted in re.finditer(_QUOTED, text):
        name = quoted[1]
        if not vocabulary.mention_in(name).search(name) and vocabulary.looks_like_name(name):
            found.append((quoted.start(1), quoted.end(1), vocabulary.item(name)))
    return sorted(found)


def _word_start(text: str, position: int) -> int:
    """Where the word that holds this position begins: 骨科 in 去小儿骨科 begins at 小."""
    earliest = max(0, position - _REACH)
    return max((word.end() for word in _WORD_BEFORE.finditer(text, earliest, position)), default=earliest)
