"""The words with which a reply denies an answer: beside one choice, or of all that it has said."""

import re

from medbench.extraction.markup import blank_out
from medbench.extraction.patterns import on_demand

DENIES_NEXT = (
    r"(?:(?<!不能)(?<![不需])排除了?|除外|除了)(?=\W*+$)|[而并]非|误选"
    r"|不(?:应该?|能|会|太|太?可能|再)?(?:是|选择?|考虑|支持|符合|像|属于?|算|归[为入于]?|对应|匹配|适合|涉及|构成|存在)"
    r"|(?:不[应该能可以宜要]{1,2}|不建议|不推荐|不需要?|不用|不必|无[需须]|没有?必要)"
    r"|\b(?:not|rule out|exclude|eliminate|rather than|instead of)\b|n[' ]t\b"
)
"""Before a choice: 不是A, 不建议去骨科."""
DENIES_LAST = (
    r"(?:不|并非)[是太够大完全很能算]{0,3}(?:可能是)?"
    r"(?:正确|对(?!称)|准确|符|相符|支持|合适|适[合宜用]|恰当|合理|可能|成立|选|考虑|属于|推荐|建议|匹配|相关|涉及)"
    r"|不是|[是选答]错[的了]|是错误的|有误|无关|[已可]排除|[✗✘❌]"
    r"|\b(?:incorrect|wrong|not|irrelevant|unrelated|ruled out)\b|n[' ]t\b"
)
"""After a choice: B不对, 骨科不合适."""

_WRONG = (
    r"(?:[这那该此]个?(?:答案|回答|选项|结果)?|以上|答案)?(?:显然|其实|肯定)?(?:是?(?:不对|不正确|错误?)的?了?|有误)"
    r"|(?<=[>＞])(?:显然|肯定)?不行"
    r"|(?:(?:this|that|which) )?(?:is )?(?:wrong|incorrect|not correct|not right)"
)
_CLOSES_WITH_IT = on_demand(
    rf"(?P<gap>[>＞)）\]}}”\"。.，,\n]| (?=[✗✘❌]))"
    rf"[\s—(（]*+(?:{_WRONG}|[✗✘❌])[)）]?[\s。.!！]*+\Z",
    re.I,
)
_VERDICT = on_demand(
    r"正确|不对|[。\n：:]错(?!别)|对的|correct|wrong|[✓✔√✅✗✘❌]|\A(?:否|不\w{0,2}|错|no)\Z", re.I
)
_ENCLOSED = on_demand(r"(?:答案?[是为]?[:：]? ?)?[<＜(（“\"][^<＜(（“\"]*+")
_NOT_THE_ANSWER = (
    r"\s*+(?:(?:答案|结果)(?:不是|并非|不应该?[是为])|不是(?=[:：\[{])|the answer is(?: not|n't)"
    r"|(?:我并?不(?:认为|觉得)|没有(?:证据|理由)\w\w)(?:正确)?答案[是为]"
    r"|i do(?: not|n['’]t) (?:think|believe) the answer is)"
)
_DENIED_PARAGRAPH = on_demand(rf"{_NOT_THE_ANSWER}[:：\n](?>(?:[^\n]|\n(?!\n))*)", re.I)
# A comma ends it, unless another label or key follows.
_DENIED_CLAUSE = on_demand(
    rf"{_NOT_THE_ANSWER}(?>(?:[^。，,；;\n]|[，,；;](?=[^。\n：:]{{1,8}}[：:]| ?['\"]))*)", re.I
)


def closing_denial(text: str) -> str:
    """What parts an answer from a closing "that is wrong", or "" if the text has none.

    Among several verdicts or sentences it may be about something else, unless it has a line of its own.
    """
    text = text.rstrip()
    denial = _CLOSES_WITH_IT.search(text, max(0, len(text) - 40))
    if not denial:
        return ""
    answer = text[: denial.start()].strip()
    if not answer or _VERDICT.search(answer):
        return ""
    if "\n" in denial[0].rstrip():
        # In a walk through the options, it is about the last of them.
        return "" if "选项" in denial[0] and "\n" in answer else "\n"
    # In 答案是C，A(缺铁)不对 the bracket closes a remark on another option.
    if denial["gap"] in '>＞)）”"' and not _ENCLOSED.fullmatch(answer):
        return ""
    is_one_statement = denial["gap"] in "]}" or (
        not re.search("[。？?]", answer)
        and ("\n" not in answer or all("：" in line for line in answer.split("\n")))
    )
    return denial["gap"] if is_one_statement else ""


def without_denied_answer(text: str, is_essay: bool = False) -> str:
    """Blank out an opening "the answer is not …". In an essay it may be a turn of phrase: 答案不是绝对的."""
    denied = _DENIED_PARAGRAPH.match(text) or (not is_essay and _DENIED_CLAUSE.match(text))
    return blank_out(text, [denied.span()]) if denied else text
