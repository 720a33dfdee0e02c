"""Applies a correction that changes a part of an answer and leaves the rest: an item, a value, a key."""

import re

from medbench.extraction.literals import as_text, parse_literal
from medbench.extraction.patterns import on_demand
from medbench.extraction.revisions import asks_for_corrections

# People also type ~~ in a range, and after a friendly phrase.
_STRUCK_OUT = on_demand(r"(?<![^\s：:，,、|是为选*\"'])~~[^~\n]{1,200}~~|<(del|s)>[^<]{1,200}</\1>")
_IN_BRACKETS = on_demand(r"[（(](?:更正|应改|correction)[为：: ]{1,3}+([^（）()\n]{1,40})[）)]", re.I)
_LAST_ITEM = on_demand(r"[^\n：:，,。、|#]{1,30}\Z")
_ITEM = r"[^\s：:，,。]{1,30}?"
_EDIT = on_demand(
    rf"[\s，,]*+(?:我?[遗还]?漏[了掉]了?(?P<added>{_ITEM})|应?该?(?:去掉|删除|删去)(?P<dropped>{_ITEM})"
    rf"|(?P<wrong>{_ITEM})(?:不对[，,])?应?该?(?:去掉|删除|删去|排除)"
    rf"|[把将]?(?P<old>{_ITEM})(?:应?该?改[为成]|应该?[为是]|(?P<is>[为是]))"
    r"(?P<new>(?![对错最首]|正确|没错)[^\n：:，,。]{1,40}))[。\s]*+"
)
_SEPARATOR = on_demand(r"##|[|、，,]")
_LONGEST_EDITED = 2_000


def without_slips(text: str, prompt: str) -> str:
    """Spaces in place of what is struck out, or corrected on the spot: 骨科（更正：眼科）."""
    spans = [found.span() for found in _STRUCK_OUT.finditer(text)] if "~~" in text or "</" in text else []
    for found in _IN_BRACKETS.finditer(text):
        slip = _LAST_ITEM.search(text, max(0, found.start() - 30), found.start())
        if slip and not asks_for_corrections(prompt):
            spans += [(slip.start(), found.start(1)), (found.end(1), found.end())]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def edited(earlier: str, correction: str) -> str | None:
    """The answer after 把B改为C, 去掉骨科, 漏了C or 体温应为38℃, or with some of its keys given anew."""
    earlier = earlier.strip()
    if not earlier or len(earlier) > _LONGEST_EDITED:
        return None
    if correction.lstrip().startswith("{"):
        before, after = parse_literal(earlier), parse_literal(correction.strip())
        if isinstance(before, dict) and isinstance(after, dict) and after and after.keys() < before.keys():
            return as_text(before | after)
    edit = _EDIT.fullmatch(correction)
    if not edit:
        return None
    if edit["added"]:
        separator = _SEPARATOR.search(earlier)
        answer = earlier.rstrip("。>")
        joined = f"{answer}{separator[0] if separator else '、'}{edit['added']}{earlier[len(answer) :]}"
        return None if "\n" in earlier else joined
    old, new = re.escape(edit["old"] or edit["dropped"] or edit["wrong"]), edit["new"] or ""
    if "答案" in old:
        return None
    as_label, as_item = rf"(?<!\w)({old}[：:]) ?.*", rf"(?<!\w)(){old}(?![\w：:])"
    # 体温是38℃ gives a value, but 眼科是首诊科室 only says something of an item.
    for place in [as_label] if edit["is"] else [as_label, as_item]:
        if len(found := list(re.finditer(place, earlier))) == 1:
            head, tail = earlier[: found[0].end(1)], earlier[found[0].end() :]
            return head + new + tail if new else _closed_up(head, tail)
    return None


def _closed_up(head: str, tail: str) -> str:
    after = _SEPARATOR.match(tail)
    return head + tail[after.end() :] if after else head.rstrip("#|、，, ") + tail
