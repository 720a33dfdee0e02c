"""Tells a section that says nothing (无特殊, 对话中未提及) from one that denies something (无发热)."""

from medbench.extraction.folding import fold
from medbench.extraction.markup import is_none
from medbench.extraction.patterns import on_demand

_SOURCE = "患者|患儿|病人|家长|家属|医生|对话|文本|记录|资料|根据|对于|关于|[在中的]|目前|暂时?|[尚均也并]"
_FILLER = (
    "特殊|特别|明显|明确|具体|详细|相关|有关|其[他它余]|任何|既往|过往|个人|婚育|家族|现病|疾病|病史|[病史]|信息|内容|情况"
    "|描述|记载|说明|辅助|检查|项目|结果|诊断|建议|主诉|此项|方面"
)
_UNSAID = "(?:未|没有?|无)(?:明确|具体|详细)?(?:提及|提到|提供|涉及|说明|描述|给出|告知)"
_NOTHING = f"{_UNSAID}|不适用|不详|不明|未知|未(?:进行|明确|记录|记载|[做查行])|没有|否认|提及|[无缺空略]"

_ONLY_FILLER = on_demand(f"(?:{_SOURCE}|{_FILLER})*+(?:{_NOTHING})(?:{_NOTHING}|{_SOURCE}|{_FILLER})*+")
_NOT_TOLD = on_demand(f"(?:{_SOURCE}|{_FILLER})*+{_UNSAID}[^但]*+")
# What is said not to be mentioned is a topic. A number or a verb before it would be a finding.
_TOPIC_NOT_TOLD = on_demand(f"(?:(?!已|出现|患有|[伴但因余\\d]).){{0,80}}?{_UNSAID}")
_TOPIC = on_demand(f"(?:对于|关于).{{1,20}}|(?:{_SOURCE})++")
_ASIDE = on_demand(r"\(([^()但]*+)\)")
_CLAUSE_BREAK = on_demand(r"[,;。!\n]")
_MARKS = " \"'“”.*-:"


def is_unfilled(text: str) -> bool:
    """Whether a section's text only says, in however many clauses, that there is nothing to report."""
    if is_none(text):
        return True
    folded = fold(text.replace("\n", "。"))
    # In 无（患者为儿童） the aside gives the reason, while in （未提及） it is all there is.
    said = _ASIDE.sub("", folded).strip(_MARKS + "。") or _ASIDE.sub(r"\1", folded)
    clauses = [clause for piece in _CLAUSE_BREAK.split(said) if (clause := piece.strip(_MARKS))]
    if len(clauses) == 2 and clauses[1].endswith("不适用") and _says_nothing(clauses[1]):
        return True
    return all(_says_nothing(clause) or _TOPIC.fullmatch(clause) for clause in clauses[:-1]) and all(
        map(_says_nothing, clauses[-1:])
    )


def _says_nothing(clause: str) -> bool:
    return any(form.fullmatch(clause) for form in (_ONLY_FILLER, _NOT_TOLD, _TOPIC_NOT_TOLD)) or is_none(
        clause
    )
