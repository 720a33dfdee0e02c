"""Evidence for questions whose options are yes and no: either, in other words."""

import re

from medbench.readers.options.outline import Finding, Outline

_PAIRS = (
    ("是", "否"),
    ("是", "不是"),
    ("可以", "不可以"),
    ("能", "不能"),
    ("对", "错"),
    ("正确", "错误"),
    ("yes", "no"),
)
_USE = r"(?:的?(?=[,。;!\n]|$)|[^,。;\n]{0,30}?(?:用|配伍|服|吃|混合|注射|滴注|给药))"
_WORDS = re.compile(
    r"(?P<open>(?:是否(?!定)|能否|可否|能不能|可不可以|无法|不能确定|不能判断|我不能|如果|除非|若)[^,。;\n]{0,40}|[^,。;\n]{0,4}慎)"
    r"|(?P<no>(?<![^\n,。:])(?:不是的?|不|否|no)(?=[,。.!\n]|$)|是否定的)"
    r"|(?P<yes>(?<![^\n,。:])(?:是的?|对的?|yes)(?=[,。.!\n]|$)|是肯定的)"
    r"|(?P<allowed>(?:无|没有|不存在|未见)[^,。;\n]{0,6}禁忌|不禁用)"
    rf"|(?P<barred>不(?:可以?|能够?|宜|应该?|建议|推荐|适合|得|要){_USE}|不行|禁用|忌用|禁止|禁服|(?:配伍|[有属是为])禁忌|避免{_USE})"
    rf"|(?P<permitted>(?:可以|(?<![可功性])能够?){_USE}|可(?:用|配伍|服用|使用))",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"因此|所以|综上|结论|答案")


def yes_or_no(outline: Outline) -> Finding | None:
    """可以, 不能, 禁用 and the like: in the conclusion if there is one, or else the first."""
    letters = {text.casefold(): letter for letter, text in outline.asked.options.items()}
    pair = next((pair for pair in _PAIRS if set(pair) == letters.keys()), None)
    if not pair:
        return None
    text = outline.traced.text
    conclusions = [found.end() for found in _CONCLUSION.finditer(text)]
    for start in (*conclusions[-1:], 0):
        for word in _WORDS.finditer(text, start):
            if word["open"] or re.match(r"[^,。;\n]{0,30}[吗?]", text[word.end() : word.end() + 31]):
                continue
            # 可以用于退热 tells what the drug is for, unless that is what was asked.
            purpose = text[word.end() : word.end() + 3]
            if word["permitted"] and purpose.startswith("于") and purpose[1:] not in outline.asked.stem:
                continue
            if word["yes"] or word["no"]:
                yes = bool(word["yes"])
            else:
                # To 孕妇禁用该药吗, the reply 禁用 means yes.
                yes = bool(word["barred"]) == outline.asked.negative
            return Finding(frozenset(letters[pair[not yes]]), *word.span())
    return None
