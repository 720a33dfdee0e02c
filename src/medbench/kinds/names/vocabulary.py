"""What counts as a name in one question, and the list of names with which a text begins."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from medbench.extraction.denials import DENIES_LAST
from medbench.extraction.folding import fold, fold_width
from medbench.extraction.markup import is_none, split_outside_brackets

_SENTENCE_MARK = re.compile(r"[。！？!?:：；;<>{}]|\.\s|\.\.|…")
_SENTENCE_WORD = re.compile(
    r"(?<!自)我|[您你这该请是吗呢了]|抱歉|对不起|谢谢|好的|无法|无需|难以|根据|因[此为]|所以|但|如果|应[该当归选去]|[归分]类?为|归一化|一种|建议|推荐"
    r"|需要|可以|可能|属于|考虑|选择(?!性)|[首次]选|候选|答案|以[上下]|如下|上述|仅供|信息不|最[合适符匹贴]|均可|都"
    r"|不(?:能|知道|清楚|确定|够|太|合适|适[合用]|符|匹配|相关|对(?!称))|无关|没有"
    r"|[而并]非|更为?[合适符贴]|映射|匹配|对应|相当于|等同|意思|含义|同义|一致|相符|[接相]近|标准化|即(?!刻)"
    r"|此[条句]|科室(?:主要|可能)?(?:涉及|包[括含]|有)"
    r"|^(?:解释|说明|分析|原因)$|(?:理由|依据)$|^祝"
    r"|\b(?:i|it|this|is|are|be|not|no|cannot|sorry|unable|please|because|should|sure|belongs?|includes?|matches|maps)\b",
    re.I,
)
_LONGEST_NAME = 80
_ANSWER = "答案|回答|^答$|^a$|输出|结果|结论|answer|output|result|conclusion"
_CHOICE = "推荐|建议|[首次备]选|选择|最终|更正|修正|recommend"
_DISMISSAL = re.compile(
    r"^(?:候选|可选|所有|全部|可能的类|其[他它余])|不|排除|无关|示例|格式|\bnot\b|exclu|candidate|other"
    r"|(?:理由|原因|解释|分析|说明|依据|过程|列表|选项|思路|描述|含义|定义)(?:如下?|为|是)?$|reason|explan|analysis",
    re.I,
)

_WRAPPERS = " \t\u3000\"'“”‘’「」『』<>＜＞《》【】*`$。."
_LATEX = re.compile(r"\\(?:boxed|text|textbf|mathrm)\{|\\[\[\]()]")
_OFFICIAL_SEPARATOR = re.compile(r"(?>(?:\\?[#＃]){2,})|[|｜;；]|\\n")
_NUMBERING = re.compile(r"(?:^|(?<=[\s，,、]))\d{1,2}[.、)）](?!\d)|[①-⑳]|】\s*+【|>\s*+<")
_REMARK = re.compile(r"(?:理由|解释|原因|说明|分析)[:：]|[。！：:]|\.\s|\s[-–—]++\s|——|而(?:非|不是)")
_CONJUNCTION = re.compile(r"或者?|以及|[和及与/+&]|\s(?:and|or)\s")
_AFTERWORD = re.compile(r"(?:等|门诊|类别?|标签)$")
_ICD_CODE = re.compile(r"^[A-Z]\d\d[.\dx]*+\s")
_GLOSS = re.compile(r"(.+?)\s*+[(（]([^()（）]*+)[)）]")
_TERM_GLOSS = re.compile(r"(?:ICD|编码).*|[A-Z]\d\d[.\dx]*|.*(?:匹配|对应|候选|首选|因为|推荐).*")
_NO_MATCH = re.compile(
    r"(?:候选.{0,6}中)?(?:没有|无|未找到)(?:找到)?(?:对应|合适|匹配|符合|相应)的?(?-i:[\u4e00-\u9fff]{0,6})"
    r"|非上述.{0,3}|(?:以上|上述)?[都均皆]不(?:是|符合|匹配|合适)|none of the above",
    re.I,
)
REJECTION = re.compile(
    rf"{DENIES_LAST}|(?:无需|不需要|不用)(?:就诊|考虑|[挂去看选]|\W*$)|未涉及|未提[及到]|^\W*(?:排除|错误?)\W*$",
    re.I,
)
_CONTRAST = re.compile(
    r"(?:[而但]?并?(?:非|不(?:是|选|属于|考虑|建议|推荐|需要?|用))[去挂看]?"
    r"|(?:and |but )?not|rather than|instead of) ?",
    re.I,
)
_MOST_PIECES_IN_A_NAME = 6


@dataclass(frozen=True, eq=False)
class Vocabulary:
    known: dict[str, str]
    """The item that each known spelling stands for. Spellings are as written."""
    noun: str
    """A pattern for what a name is called: 科室, 类别."""
    shape: str
    """A pattern that tells an unlisted name from other words."""
    suffix: str = ""
    """A pattern for how every name ends, where there is one. It finds unlisted names in prose."""
    punctuated: bool = False
    """Whether names themselves hold commas and brackets."""
    takes_one: bool = False
    """Whether the answer is a single name."""

    def lookup(self, name: str) -> str | None:
        return self._items.get(fold(name)) if len(name) <= 2 * _LONGEST_NAME else None

    def item(self, name: str) -> str:
        return self.lookup(name) or fold(name)

    def could_be_name(self, text: str) -> bool:
        """Whether a text that is not known reads as a name rather than as a sentence."""
        if len(text) > _LONGEST_NAME or _SENTENCE_MARK.search(text) or _SENTENCE_WORD.search(text):
            return False
        return any(map(str.isalnum, text)) and not re.fullmatch(f"(?:{self.noun})(?:名称)?", text, re.I)

    def looks_like_name(self, text: str) -> bool:
        return self.could_be_name(text) and re.fullmatch(self.shape, text) is not None

    def is_name(self, text: str) -> bool:
        return bool(self.lookup(text) or (self.suffix and self.looks_like_name(text)))

    def announces(self, label: str) -> bool:
        """Whether what follows this label is the answer, as after 推荐科室 or 答案."""
        return _speaks_of(label, f"{self.noun}|{_ANSWER}")

    def recommends(self, label: str) -> bool:
        """As `announces`, but also for a label that may be followed by other advice, such as 建议."""
        return _speaks_of(label, f"{self.noun}|{_ANSWER}|{_CHOICE}")

    @staticmethod
    def dismisses(label: str) -> bool:
        """Whether names after this label are only listed, explained or ruled out."""
        return _DISMISSAL.search(_clause(label)) is not None

    def mention_in(self, text: str) -> re.Pattern[str]:
        """A pattern that finds the known names, longest first, in this text, whose width is folded."""
        # Terms differ from row to row, and compiling them is slow.
        if "_mention" not in vars(self) and not any(_could_be_in(text, name) for name in self._spellings):
            return re.compile(self.suffix or "(?!)", re.I)
        return self._mention

    @cached_property
    def _spellings(self) -> list[str]:
        return sorted({"".join(fold_width(name).split()) for name in self.known}, key=len, reverse=True)

    @cached_property
    def _mention(self) -> re.Pattern[str]:
        patterns = [" ?".join(map(re.escape, spelling)) for spelling in self._spellings if spelling]
        known = f"(?<![a-z])(?:{'|'.join(patterns)})(?![a-z])" if patterns else "(?!)"
        return re.compile(f"{known}|{self.suffix or '(?!)'}", re.I)

    @cached_property
    def _items(self) -> dict[str, str]:
        return {fold(spelling): item for spelling, item in self.known.items()}


@lru_cache(maxsize=256)
def _speaks_of(label: str, words: str) -> bool:
    return bool(re.search(words, _clause(label), re.I)) and not Vocabulary.dismisses(label)


def _could_be_in(text: str, name: str) -> bool:
    return len(name) <= len(text) and all(part in text for part in name if "一" <= part <= "鿿")


def _clause(label: str) -> str:
    return re.split("[，,。]", label[-60:].strip(" \"'“”"))[-1].strip()


@dataclass(frozen=True, slots=True)
class NameList:
    items: tuple[str, ...]
    recognised: bool
    """At least one of the names is known."""
    remark: str = ""
    """What follows the names."""

    @property
    def are_alone(self) -> bool:
        return self.recognised and not self.remark


def says_none(text: str) -> bool:
    bare = text.strip(_WRAPPERS)
    return bool(bare) and (is_none(bare) or _NO_MATCH.fullmatch(bare) is not None)


def denies_another(remark: str, vocabulary: Vocabulary) -> bool:
    """Whether what follows a name rules out some other name, as in 眼科，而不是骨科."""
    contrast = _CONTRAST.match(remark)
    rest = remark[contrast.end() :] if contrast else ""
    return any(vocabulary.is_name(_unwrap(name)) for name in (rest, re.split("、|或| or ", rest)[0]))


@lru_cache(maxsize=256)
def leading_names(text: str, vocabulary: Vocabulary) -> NameList | None:
    """The names that open a text, if any do. A word for "none" is a list of no names."""
    if item := vocabulary.lookup(text):
        return NameList((item,), True)
    if _LATEX.search(text):
        text = _LATEX.sub("", text).replace("}", "")
    text = _unwrap(_NUMBERING.sub("|", text.strip()))
    if not vocabulary.lookup(text) and says_none(text):
        return NameList((), False)
    listed, remark = _before_remark(text)
    pieces = _pieces(listed, vocabulary)
    names: list[str] = []
    for index, (piece, after_comma) in enumerate(pieces):
        found = _names_in_piece(piece, after_comma, vocabulary)
        if found is None:
            remark = "，".join(piece for piece, _ in pieces[index:]) + remark
            break
        names += found
    if not names:
        return None
    recognised = any(vocabulary.lookup(name) for name in names)
    return NameList(tuple(map(vocabulary.item, names)), recognised, remark)


def _unwrap(text: str) -> str:
    text = text.strip(_WRAPPERS)
    if text[:1] + text[-1:] in ("[]", "()", "（）", "{}") and text[-1] not in text[1:-1]:
        return text[1:-1].strip(_WRAPPERS)
    return text


def _before_remark(text: str) -> tuple[str, str]:
    for mark in _REMARK.finditer(text):
        before = text[max(0, mark.start() - 40) : mark.start()]
        if before.count("（") + before.count("(") <= before.count("）") + before.count(")"):
            return text[: mark.start()], text[mark.start() :]
    return text, ""


def _pieces(text: str, vocabulary: Vocabulary) -> list[tuple[str, bool]]:
    """The pieces between separators, each with whether a comma, which also ends a clause, came before."""
    parts = [_unwrap(part) for part in _OFFICIAL_SEPARATOR.split(text)]
    pieces = []
    for part in filter(None, parts):
        split = _split_at_commas(part, vocabulary)
        known = [vocabulary.lookup(piece) is not None for piece, _ in split]
        # Standard terms are written with a narrow comma, and a reply that uses ## has marked its borders.
        split_needs = all if len(parts) > 1 or re.search(r",\S", part) else any
        pieces += [(part, False)] if vocabulary.punctuated and not split_needs(known) else split
    return [(piece, after_comma) for piece, after_comma in pieces if piece]


def _split_at_commas(text: str, vocabulary: Vocabulary) -> list[tuple[str, bool]]:
    """Split at commas and 、, except within a known name."""
    starts = [0]
    for piece in split_outside_brackets(text, "、，,"):
        starts.append(starts[-1] + len(piece) + 1)
    pieces, first = [], 0
    while first < len(starts) - 1:
        longer = range(min(first + _MOST_PIECES_IN_A_NAME, len(starts) - 1), first + 1, -1)
        spans = ((end, _unwrap(text[starts[first] : starts[end] - 1])) for end in longer)
        alone = (first + 1, _unwrap(text[starts[first] : starts[first + 1] - 1]))
        end, piece = next((span for span in spans if vocabulary.lookup(span[1])), alone)
        pieces.append((piece, first > 0 and text[starts[first] - 1] != "、"))
        first = end
    return pieces


def _names_in_piece(piece: str, after_comma: bool, vocabulary: Vocabulary) -> list[str] | None:
    if vocabulary.lookup(piece):
        return [piece]
    if vocabulary.lookup(name := _unwrap(_AFTERWORD.sub("", _ICD_CODE.sub("", piece)))):
        return [name]
    gloss = _GLOSS.fullmatch(piece) if len(piece) < 200 else None
    if gloss and vocabulary.is_name(name := _unwrap(gloss[1])):
        if denies_another(gloss[2], vocabulary):
            return [name]
        if REJECTION.search(gloss[2]):
            return []
        if not vocabulary.punctuated or _TERM_GLOSS.fullmatch(gloss[2]):
            return [name]
    for parts in (_CONJUNCTION.split(piece), piece.split()):
        names = [name for part in parts if (name := _unwrap(part))]
        if names and names != [piece] and all(map(vocabulary.is_name, names)):
            return names
    folded = fold_width(piece)
    mention = vocabulary.mention_in(folded)
    joined = mention.findall(folded)
    between = _CONJUNCTION.sub("", mention.sub(" ", folded))
    if joined and not between.strip() and all(map(vocabulary.lookup, joined)):
        return joined
    plausible = vocabulary.looks_like_name if after_comma else vocabulary.could_be_name
    # 非 opens many terms, but after a department it only denies.
    is_denial = after_comma and not vocabulary.punctuated and denies_another(piece, vocabulary)
    return [piece] if plausible(piece) and not is_denial and not _is_prose(piece, vocabulary) else None


def _is_prose(piece: str, vocabulary: Vocabulary) -> bool:
    """Whether words surround a name, as in 去骨科 and 骨科就诊, or a clause has ended."""
    if vocabulary.suffix and re.search("[去到挂看比归]|就诊|前往|负责|优于", piece):
        return True
    return (
        re.search(r"[\"“”「」]|，.*，|(?:类别?|标签)$" if not vocabulary.punctuated else "[“”]", piece)
        is not None
    )
