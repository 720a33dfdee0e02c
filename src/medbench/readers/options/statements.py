"""Evidence in which a reply says outright what its answer is."""

import re

from medbench.readers.options.asked import NEGATION, Asked
from medbench.readers.options.outline import Citation, Finding, Outline
from medbench.readers.options.verdicts import (
    DOUBTED,
    TAKEN_UP,
    is_meant,
    is_rejected,
    verdict_on,
    walk_through,
)

_I = re.IGNORECASE
_HEDGE = r"(?:应该|应当|应|就|才|则|还|只能|很?可能|大概|仍然?|依然|确实|显然)"
_BE = rf"{_HEDGE}{{0,2}}(?:[是为选]|选择|包括|有|如下|改[为成选])?"
_ANSWER_IS = re.compile(
    rf"(?:(?:答案|回答|解答|(?<![问不])答|结论|(?:正确|最佳|最终|最合适|我)的?选[项择])"
    rf"(?:选项)?[】\]>]?,?{_BE}"
    r"|(?:answers?|(?:correct|best|final|my) (?:option|choice)s?)[>\]]?"
    r"(?: (?:is|are|(?:would|should|must) be))?"
    r"|\\boxed)[ :=\-—→\n]{0,3}\Z",
    _I,
)
# In A是正确答案,B是干扰项 the word ends its clause, and labels nothing that follows.
_ENDS_ON_ANSWER = re.compile(r"[是为][^,。:\n]{0,6}(?:答案|选[项择])[,\n]\Z")
_I_CHOOSE = re.compile(
    r"(?:(?<![首候备可误错入筛])选择?|改[为成]|更正为"
    r"|\b(?:choose|select|pick|go with)|^\W?(?:选项|option|choice):)[ :\n]{0,2}\Z",
    _I,
)
_IS_THE_ANSWER = re.compile(
    rf"(?:\([^()]{{0,30}}\))?(?:{_HEDGE}{{0,2}}(?:[是为](?:本题|此题|唯一)?的?(?:最?正确|最佳|最优|最合适)?的?答案"
    r"|是(?:正确|最佳|最优|最合适)的?选[项择]|当选|符合题意)"
    r"| ?is the (?:correct |best |right )?(?:answer|choice|option))",
    _I,
)
_ON_SECOND_THOUGHT = re.compile(
    r"(?:^|[。?!.\n,…—])(?:[哦啊]?不对?,|不对[。!]|等等|等一下|更正|纠正|重新|再想|仔细|不过|抱歉|对不起"
    r"|wait|actually|sorry)|答案不是",
    _I,
)
_IT_IS = re.compile(r"(?:(?:应该?|而|其实|还)[是为]|it s|it is|should be|but)[ :]?\Z", _I)
_ALSO_BEFORE = re.compile(r"(?:[还也另再][应要需可]?[该当以]?(?:选择?|包括|加上)|补充选?)[:\n]{0,2}\Z")
_ALSO_AFTER = re.compile(r"(?:也|同样)(?:[是应要可]|应该)?(?:正确|对的?$|符合|[入当]?选)")
_DENIED = re.compile(r"(?:[不勿别未没非]|错误的?|排除|干扰|无法|(?:not|t|wrong|incorrect) ).{0,3}$", _I)

_THEREFORE = re.compile(
    r"因此|所以|综上|综合|总之|故|可见|由此|我认为|我更?倾向|结论|最终"
    r"|therefore|thus|hence|\bso\b|in conclusion",
    _I,
)
_BEST = re.compile(
    r"最为?(?:有?可能|吻合|合适|适[合宜]|佳|恰当|符合|准确|合理|优|接近|宜|应)|首选|首先(?:应该?)?考虑|(?<!鉴别)诊断(?:应该?)?[为是:]|考虑为"
    r"|^诊断$|确诊为|倾向于"
    r"|可能性[最较更很]?[大高]|更为?(?:合适|符合)|most (?:likely|appropriate|probable)|\bbest\b|diagnosis is",
    _I,
)
_LINKS = re.compile(
    r"(?:[是为于由:]|考虑|提示|符合|首选|选[用择]?|[使采应宜]用|应[做行]|给予|进行|患有|包括|有| is| are| be)"
    r"(?:一种|使用|采用|进行)?[ :\n]{0,2}\Z|^诊断\Z"
)
# In brackets, the option glosses the reply's own word for it: 是钙离子(Ca2+).
_LINKS_TO_OWN_WORD = re.compile(r"[是为]\w{2,10}\Z")
_ONE_OF_MANY = re.compile(r"[、等]|(?:,\w{2,6}){1,6}等|[^,。\n]*之一|是一种(?![^,。\n]*最)")
_IS = re.compile(rf"(?:\([^()]{{0,30}}\))?(?:{_HEDGE}{{0,2}}(?:是|为|属于|最|更|并?不)| ?is )")


def declared(outline: Outline) -> Finding | None:
    """答案是B, 故选B, <B>, \\boxed{B}, "answer": "B". The last one revises the others."""
    added = [c for c in outline.citations if _adds(c, outline.asked)]
    skipped = _list_openers(outline) | {c.at for c in added}
    found = [
        c for c in outline.citations if c.at not in skipped and _declares(c, outline.asked) and is_meant(c)
    ]
    if not found:
        return None
    # After a labelled answer, another counts only as a change of mind or a conclusion, not as an aside.
    last = next((c for c in reversed(found) if _is_labelled(c) or _is_final(c)), found[-1])
    # Where several are right, a walk through the options may choose them one at a time.
    in_an_item = any(start <= last.at < end for start, end in walk_through(outline))
    if outline.asked.several and in_an_item and not _is_labelled(last):
        return None
    parts = [Finding.of(c) for c in (last, *added) if c.at >= last.at]
    return Finding(frozenset().union(*(part.letters for part in parts)), parts[0].start, parts[-1].end)


def standing_alone(outline: Outline) -> Finding | None:
    """The reply opens with the option, or ends with it on a line of its own."""
    if not outline.citations:
        return None
    text, first, last = outline.traced.text, outline.citations[0], outline.citations[-1]
    items = walk_through(outline)
    walked = {start for start, _ in items}
    if last.starts_line and last.at not in walked and not text[last.at + 1 :].strip("。.\n"):
        announced = (
            last.lead_in.endswith(":") and NEGATION.search(last.lead_in) and not outline.asked.negative
        )
        if not announced:
            return Finding(last.letters, last.at, last.at + 1)
    if any(map(str.isalnum, text[: first.at])) or first.at in walked or DOUBTED.match(first.after):
        return None
    set_off = re.match(r"[\n。.,;!]|$|[:、(]" if first.by_letter else r"[\n。]|$|,(?:因为|理由)", first.after)
    rejected = verdict_on(re.split("[。\n]", first.after[:8])[0]) is False and not outline.asked.negative
    return Finding.of(first) if set_off and not rejected else None


def concluded(outline: Outline) -> Finding | None:
    """A sentence that answers the question in its own terms: 因此,最可能的诊断是风疹."""
    items = walk_through(outline)
    ranked = []
    for citation in outline.citations:
        if any(start <= citation.at < end for start, end in items) or not is_meant(citation):
            continue
        claim = _claim(citation, outline.asked)
        closing = bool(_THEREFORE.search(citation.sentence_before))
        answers = answers_the_question(claim, outline.asked)
        if answers or (claim == citation.lead_in != "" and (closing or citation.by_letter)):
            # A closing sentence revises what came before; otherwise what follows an answer explains it.
            ranked.append(((answers, closing, citation.by_letter, citation.at * (closing or -1)), citation))
    return Finding.of(max(ranked, key=lambda pair: pair[0])[1]) if ranked else None


def _declares(citation: Citation, asked: Asked) -> bool:
    before = citation.before
    cue = _ANSWER_IS.search(before[-30:]) or (citation.by_letter and _I_CHOOSE.search(citation.lead_in))
    if cue and not _ENDS_ON_ANSWER.search(before[-14:]):
        denied = _DENIED.search(re.split("[,。;\\n]", cue.string[: cue.start()])[-1])
        denied = None if asked.negative and cue.re is _ANSWER_IS else denied
        # In 答:缺铁性贫血多见于…, the option is only the subject of a sentence.
        discussed = (not citation.by_letter and len(citation.follow_on) > 4) or is_rejected(
            citation, ahead_only=True
        )
        # Asked for the one false option, 正确的选项是 may list all the rest.
        the_rest = (
            asked.negative and not asked.several and len(citation.letters) == len(asked.options) - 1 > 1
        )
        return not denied and not the_rest and not (discussed and not asked.negative)
    revised = citation.by_letter and _IT_IS.search(before) and _ON_SECOND_THOUGHT.search(before)
    singled_out = not asked.several and _IS_THE_ANSWER.match(citation.after)
    boxed = citation.boxed and (
        citation.starts_line or not (is_rejected(citation) or _DENIED.search(citation.lead_in))
    )
    return bool(boxed or revised or singled_out)


def _adds(citation: Citation, asked: Asked) -> bool:
    """An afterthought to a list: 此外H也正确, 还应选H. Asked for the false ones, 也正确 adds nothing."""
    if not asked.several:
        return False
    also = _ALSO_AFTER.match(citation.follow_on)
    approved = also and (not asked.negative or "选" in also[0])
    return bool(approved or _ALSO_BEFORE.search(citation.lead_in)) and is_meant(citation)


def _is_labelled(citation: Citation) -> bool:
    return bool(_ANSWER_IS.search(citation.before[-30:])) or (citation.boxed and not citation.follow_on)


def _is_final(citation: Citation) -> bool:
    sentence = citation.sentence_before
    return bool(_THEREFORE.search(sentence) or _ON_SECOND_THOUGHT.search(citation.before) or "改" in sentence)


def _list_openers(outline: Outline) -> set[int]:
    """In 答案:, then a line on A and a line on B, the label is for the whole list."""
    walked = {start for start, _ in walk_through(outline)}
    return {head.at for head in outline.heads if head.at in walked and head.follow_on and not head.boxed}


def _claim(citation: Citation, asked: Asked) -> str:
    """What the citation's clause says that it is, if that is the kind of thing asked for."""
    lead_in, follow_on = citation.lead_in, citation.follow_on
    lists_all = not asked.several and len(citation.letters) == len(asked.options)
    if lists_all or _ONE_OF_MANY.match(citation.after) or lead_in.endswith(("、", "答案不是")):
        return ""
    if TAKEN_UP.search(lead_in):
        return ""
    if follow_on.startswith("的可能性"):
        claim, clause = follow_on, lead_in + follow_on
    elif _LINKS.search(lead_in) or (citation.bracketed and _LINKS_TO_OWN_WORD.search(lead_in)):
        claim, clause = lead_in, lead_in + follow_on
    elif not asked.several and _IS.match(citation.after):
        claim, clause = follow_on, lead_in[-4:] + follow_on
    else:
        return ""
    negated = any(word[0] not in asked.ask or asked.negative for word in NEGATION.finditer(clause))
    # 应是C can answer a question of either kind, where C属于… and 正确的是C take a side.
    takes_a_side = negated or "正确" in claim or (claim != lead_in and not _BEST.search(claim))
    neutral = citation.by_letter and len(citation.letters) == 1 and not takes_a_side
    return claim if negated == asked.negative or neutral else ""


def answers_the_question(claim: str, asked: Asked) -> bool:
    """Whether the words pick out a best option, or repeat much of what the question asks."""
    ask = re.sub("下列|以下|哪[一]?[项个种些]?|什么|[的是为]", "", asked.ask)
    said = re.sub("[的是为]", "", claim)
    pairs = {ask[at : at + 2] for at in range(len(ask) - 1)}
    shared = sum(pair in said for pair in pairs)
    return (
        bool(_BEST.search(claim))
        or asked.shares_superlative(claim)
        or shared >= min(max(len(pairs) / 2, 1), 5)
    )
