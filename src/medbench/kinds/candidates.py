"""Finds the names that a prompt offers, for a question that does not come with its candidates."""

import re
from collections.abc import Iterable
from functools import lru_cache

from medbench.extraction.folding import fold, unquote
from medbench.extraction.markup import split_outside_brackets, strip_marks

_HEADING_END = re.compile(r":|：|列表(?=\n)|选项(?=\n)")
_CLAUSE_END = re.compile(r"[\n。？！；:：]")
_OFFERS = re.compile(
    "候选|可选|选项|列表|预定义|[以如]下|下列|之一|candidate|option|list|following|from", re.I
)
_INTRODUCES_INPUT = re.compile("(?:文本|句子?|对话|患者|短语)的?(?:类别|类型|意图|科室|标准词)$")
_ASKS = re.compile("推荐|答|输出|示例|格式|answer|output", re.I)
_BRACKETED = re.compile(r"[\[{]([^{}][^{}\]]*+(?:\][^{}\]]*+)*?)[\]}][ \t。.]*+(?:\n|。|\Z)")
_SENTENCE = re.compile(r"[。？！?:：]")
_LONGEST_HEADING = 30


@lru_cache(maxsize=64)
def offered_names(prompt: str, noun: str, separators: str = "、,，|；;") -> tuple[str, ...]:
    """The list under the last heading that offers a `noun`: earlier ones belong to worked examples."""
    prompt = prompt.replace("\\n", "\n").replace("\r\n", "\n")
    others: list[tuple[str, int]] = []
    for end in reversed(list(_HEADING_END.finditer(prompt))):
        stop = end.start() if end[0] in ":：" else end.end()
        heading = _CLAUSE_END.split(prompt[max(0, stop - _LONGEST_HEADING) : stop])[-1]
        if not _may_head_names(heading, noun):
            continue
        others.append((heading, end.end()))
        if not _OFFERS.search(heading):
            continue
        names = _names_of(_list_at(prompt, end.end()), separators)
        if len(names) > (0 if "候选" in heading or "选项" in heading else 1):
            return names
    lists = (
        _names_of(_list_at(prompt, at), separators) for heading, at in others if not _ASKS.search(heading)
    )
    return max((names for names in lists if len(names) > 2), key=len, default=())


@lru_cache(maxsize=64)
def _may_head_names(heading: str, noun: str) -> bool:
    speaks_of_names = re.search(f"{noun}|选项|候选|options|candidates", heading, re.I)
    return bool(speaks_of_names) and not _INTRODUCES_INPUT.search(heading)


def _list_at(prompt: str, start: int) -> str:
    """The list that begins here: in brackets, as the rest of a sentence, or as lines."""
    rest = prompt[start : start + 20000].lstrip("* \t")
    if bracketed := _BRACKETED.match(rest.lstrip()):
        return bracketed[1].replace("\n", "")
    if not rest.startswith("\n"):
        return re.split("[。\n]", rest, maxsplit=1)[0]
    lines: list[str] = []
    for line in rest.lstrip().split("\n\n", 1)[0].split("\n"):
        line = strip_marks(line) if lines else strip_marks(line).removesuffix("。")
        if not line or _SENTENCE.search(line) or line.startswith("请"):
            break
        lines.append(line)
    return "\n".join(lines) + "\n"


@lru_cache(maxsize=64)
def _names_of(listed: str, separators: str) -> tuple[str, ...]:
    lines = listed.strip().split("\n")
    # A term on its own line may hold a comma, so for terms only a list within a sentence is split.
    marks = separators or ("" if listed.endswith("\n") else "、，")
    if not marks:
        return tuple(line for line in lines if line)
    mark = max(marks, key=lines[0].count)
    pieces = split_outside_brackets(lines[0], mark)
    names = [unquote(piece).rstrip(".") for piece in (pieces if len(pieces) > 2 or not lines[1:] else lines)]
    return tuple(dict.fromkeys(name for name in names if name and not _SENTENCE.search(name)))


def names_of(gold: object) -> list[str]:
    return [str(name) for name in gold] if isinstance(gold, list | dict) else [str(gold)]


def distinct(names: Iterable[str]) -> list[str]:
    """Sorted, so that the order of candidates tells nothing."""
    return sorted({fold(name): name for name in sorted(names) if name}.values())
