"""What counts as a name in one question, and how an answer announces one."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from medbench.extraction.folding import fold, fold_width

_SENTENCE_MARK = re.compile(r"[。！？!?:：；;<>{}]|\.\s|\.\.|…")
_SENTENCE_WORD = re.compile(
    r"(?<!自)我|[您你这该请是吗呢了]|抱歉|对不起|谢谢|好的|无法|无需|难以|根据|因[此为]|所以|但|如果|应[该当归选去]|[归分]类?为|归一化|一种|建议|推荐"
    r"|需要|可以|可能|属于|考虑|选择(?!性)|[首次]选|候选|答案|以[上下]|如下|上述|仅供|信息不|最[合适符匹贴]|均可|都"
    r"|不(?:能|知道|清楚|确定|够|太|合适|适[合用]|符|匹配|相关|对(?!称))|无关|没有"
    r"|^(?:解释|说明|分析|原因)$|(?:理由|依据)$|^祝"
    r"|\b(?:i|it|this|is|are|be|not|no|cannot|sorry|unable|please|because|should|sure|belongs?)\b",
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
