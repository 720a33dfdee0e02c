"""Evidence gathered over a whole reply: its verdicts on the options, or the only one that it names."""

import re
from itertools import pairwise

from medbench.readers.options.asked import NEGATION
from medbench.readers.options.outline import Citation, Finding, Outline

_VERDICT = re.compile(
    r"(?P<open>是否.{0,2}|不能排除|不排除|[需待]要?排除|正确的?(?:应|做法|说法是)|正确的?(?:答案|选项)[是为:])"
    r"|(?P<no>(?:不|并非|没有)[是太够大完全很能算]{0,3}(?:可能是)?(?:正确|对|准确|符|相符|支持|合适|适[合宜用]|恰当|合理|可能|成立|选|考虑|属于|首选"
    r"|最.|典型)|不是|错误|有误|错|排除(?![^\W§¤]{3})|无关|无效|干扰项|可能性(?:[较很最]?[小低]|不[大高])|[✗✘❌]|×(?!\d)"
    r"|\b(?:incorrect|wrong|false|unlikely|not|ruled out)\b)"
    r"|(?P<yes>正确|[故应当]选|是对的|^:?对(?![于\w])|相符|符合|最(?:有?可能|合适|佳|优)|[都均]有?可[能以]|[✓✔√✅]|\b(?:correct|true|right)\b)",
    re.IGNORECASE,
)
_REJECTS = re.compile(
    r"(?:(?<!不能)(?<![不需])排除了?|除外|不(?:应该?|能|会|太?可能)?(?:是|选择?|考虑|支持|符合|像)"
    r"|(?:不[应该能可以宜要]{1,2}|不建议|不推荐|避免|禁止?|忌)[使服应选]?用|不宜|误选"
    r"|(?:不需要?|无需|不必)(?:进行|[做行用])?|不是\w{1,4}的|非|无|没有|错误的(?:选项)?[是有为]"
    r"|\b(?:not|rule out|exclude|eliminate))[ :]?$",
    re.IGNORECASE,
)
_REFUSES = re.compile(
    r"(?:无法|不能|难以)(?:直接|准确)?(?:确定|判断|回答|给出|提供|做出)"
    r"|不确定|不知道|不清楚|cannot|can t|unable|not sure",
    re.I,
)
_PASSED_OVER = re.compile(r"(?:答案不是|不选择?|排除)$")
TAKEN_UP = re.compile(r"(?:分析|看看?|讨论|关于|对于)(?:一下)?$|(?:分析.{0,5}选项|选项.{0,4}分析(?:如下)?):$")
_NAMES_ANOTHER = re.compile(
    r"(?:最可能的.{0,4}|首选.{0,5}|诊断|答案)(?:应该)?[是为][^§¤\n]{2,20}[。,]|(?:^|[。\n])[^§¤。\n]{2,30}是首选"
)
_BESIDE_OTHERS = re.compile(r"(?:、|[比例诸]如|^如|其次[是为]?|不能?排除|排查)$")
_TO_TELL_APART = re.compile(r"[^,。]{0,8}鉴别")
_PASSING = re.compile(r"[、等]|(?:,\w{2,6}){1,6}等|[^,。]{0,20}之一|是指|是一[种类组]")
_SUPPOSED = re.compile(
    r"(?:如果|假如|若(?!干))(?!我?(?:只能|必须|一定|非得?|硬)?要?(?:我|从.{1,9}|在.{1,9})?选择?一)"
    r"|假设|倘|除非|否则|有人|有些人|以为|起初|一开始|原本|容易|误选|例如|示例|格式|是否"
    r"|\b(?:if|initially|at first|suppose|might think|e\.g)\b",
    re.IGNORECASE,
)
_TURNS_BACK = re.compile(r"但|最终|现在|实际|所以|因此|故|那么|\b(?:but|so|final)\b", re.IGNORECASE)
DOUBTED = re.compile(r"[吗么呢吧]?\?|吗|的话|还是|是(?:错|不对|不正确)")
_SENTENCE_END = re.compile(r"[。;\n]|$")


def walk_through(outline: Outline) -> list[tuple[int, int]]:
    """Where each item lies, if the reply goes through the options one after another."""
    text = outline.traced.text
    heads = [
        c
        for c in outline.citations
        if c.starts_line or (c.by_letter and c.before.removesuffix("对于")[-1] in "。;")
    ]
    heads = [c for c in heads if c.by_letter] or heads
    best: list[Citation] = []
    run: list[Citation] = []
    for head in heads:
        if run and head.letters == run[-1].letters and not head.starts_line:
            continue
        # A list under a heading of its own is not the next item of the list before.
        headed = len(head.letters) > 1 and head.before.endswith(":\n")
        run = [*run, head] if run and not headed and min(run[-1].letters) < min(head.letters) else [head]
        best = run if len(run) > len(best) else best
    # An answer given first is no item, though the next lines go on from its letter.
    if best and _is_set_apart(best):
        best = best[1:]
    if len(best) < 2:
        return []
    items = [(head.at, following.at) for head, following in pairwise(best)]
    last = best[-1].at
    end = text.find("\n", last + (3 if best[-1].after.lstrip("。:").startswith("\n") else 0))
    end = len(text) if end < 0 else end
    summary = re.compile(r"(?<=[。;.])(?:综上|综合|总之|因此|所以|故)").search(text, last, end)
    return [*items, (last, summary.start() if summary and not best[-1].starts_line else end)]


def verdict_on(comment: str) -> bool | None:
    """Whether a comment calls its option right: by its first words, or else by its last judgement."""
    words = [word for word in _VERDICT.finditer(comment) if not word["open"]]
    return bool(words[0 if words[0].start() < 5 else -1]["yes"]) if words else None


def is_meant(citation: Citation) -> bool:
    """False for what is only supposed, quoted or wondered."""
    since_turning = _TURNS_BACK.split(citation.sentence_before)[-1]
    supposed = _SUPPOSED.search(since_turning) and not (citation.starts_line and ":" not in since_turning)
    return not supposed and not DOUBTED.match(citation.after)


def is_rejected(citation: Citation, ahead_only: bool = False) -> bool:
    if not ahead_only and _REJECTS.search(citation.lead_in):
        return True
    return verdict_on(re.split("[§¤]", citation.follow_on)[0]) is False


def judged(outline: Outline) -> Finding | None:
    """The options that the reply calls right, or wrong where the question asks for the wrong one."""
    asked, items = outline.asked, dict(walk_through(outline))
    verdicts: dict[str, tuple[bool, Citation]] = {}
    item_end = 0
    for citation in outline.citations:
        verdict = None
        if citation.at in items:
            item_end = items[citation.at]
            comment = outline.traced.text[citation.at + 1 : item_end]
            verdict = verdict_on(comment)
            if verdict is None and asked.shares_superlative(comment) and not NEGATION.search(comment):
                verdict = True
        elif citation.at >= item_end and not (asked.negative and _PASSED_OVER.search(citation.lead_in)):
            verdict = False if is_rejected(citation) else _approved(citation)
        if verdict is not None:
            verdicts |= dict.fromkeys(citation.letters, (verdict, citation))
    if asked.several and _is_shortlist(outline, items):
        verdicts = {letter: (not asked.negative, c) for c in outline.heads for letter in c.letters} | verdicts
    right, wrong = ({k for k, (verdict, _) in verdicts.items() if verdict is side} for side in (True, False))
    # Asked for the false one, a reply may still call the option that it chooses "right".
    odd_one_is_right = len(right) == 1 and len(wrong) != 1 and not asked.several and not (items and not wrong)
    chosen = wrong if asked.negative and not odd_one_is_right else right
    if not chosen:
        return None
    first = min((verdicts[letter][1] for letter in chosen), key=lambda citation: citation.at)
    shown = Finding.of(first)
    return Finding(
        frozenset(chosen), *((first.at, items[first.at]) if first.at in items else (shown.start, shown.end))
    )


def only_one_named(outline: Outline) -> Finding | None:
    """The reply puts forward one option and no other, other than to reject it."""
    asked = outline.asked
    rejected = {letter for c in outline.citations if is_rejected(c) for letter in c.letters}
    left = [c for c in outline.citations if not c.letters <= rejected and not _TO_TELL_APART.match(c.after)]
    reply = outline.traced.text
    # Asked for the odd one out, a reply can put all the others together and speak of that one apart.
    others = [c for c in left if asked.negative and len(c.letters) == len(asked.options) - 1 > 2]
    apart = [c for c in left if c.letters != others[0].letters] if others and not asked.several else []
    if apart and all(c.letters == asked.options.keys() - others[0].letters for c in apart):
        return Finding.of(apart[0]) if apart[0].lead_in.endswith(("而", "但", "只有")) else None
    if len({c.letters for c in left}) != 1 or _REFUSES.search(reply) or _NAMES_ANOTHER.search(reply):
        return None
    # A walk through the options that breaks off has only reached this one.
    if TAKEN_UP.search(left[0].lead_in) or left[0].at in dict(walk_through(outline)):
        return None
    for citation in left:
        clause = citation.lead_in + citation.follow_on
        # Asked for the false one, a reply that only affirms an option has not chosen it.
        if asked.negative and len(clause) > 3 and not NEGATION.search(clause):
            continue
        in_stem = any(
            len(text := asked.options.get(k, "")) > 1 and text in asked.stem for k in citation.letters
        )
        in_passing = _PASSING.match(citation.after) or _BESIDE_OTHERS.search(citation.lead_in)
        doubted = "?" in _SENTENCE_END.split(citation.after)[0] or not is_meant(citation)
        if citation.by_letter:
            is_choice = citation.by_text or citation.starts_line or not citation.follow_on
        else:
            is_choice = not in_stem and (asked.several or len(citation.letters) == 1)
        if is_choice and not in_passing and not doubted:
            return Finding.of(citation)
    return None


def _is_set_apart(heads: list[Citation]) -> bool:
    first, ending = heads[0], heads[0].after[:1]
    lists_texts = first.by_text and (len(first.letters) > 1 or first.after.startswith("\n§"))
    return ending in ("\n", "。", ",") and not lists_texts and all(c.after[:1] != ending for c in heads[1:])


def _approved(citation: Citation) -> bool | None:
    if citation.lead_in.endswith("符合") and not NEGATION.search(citation.lead_in):
        return True
    comment = re.split("[§¤]", citation.follow_on)[0]
    return verdict_on(comment) if citation.by_letter or len(comment) < 12 else None


def _is_shortlist(outline: Outline, items: dict[int, int]) -> bool:
    """Whether the reply explains only the options that it takes, rather than going through all."""
    listed = {letter for head in outline.heads if head.at in items for letter in head.letters}
    cut_short = outline.traced.text[-1:] not in "。.)"
    from_the_top = listed == set(list(outline.asked.options)[: len(listed)])
    return bool(listed) and listed < outline.asked.options.keys() and not (from_the_top and cut_short)
