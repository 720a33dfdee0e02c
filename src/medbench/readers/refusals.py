"""Whether an open answer is only a refusal."""

from medbench.extraction.patterns import on_demand

_CLAUSE_END = on_demand(r"[，。,.!！;；\n]+")
_DECLINES = on_demand(
    r"(?:我|助手|模型|^)(?:目前|暂时)?(?:无法|不能|不便|没有能力|没办法)(?:为[你您])?(?:回答|提供|给出|解答)"
    r"|\bi (?:cannot|can't|am unable to|am not able to) (?:answer|provide|give|help)"
)
_COURTESY = on_demand(
    r"抱歉|对不起|[你您]好$|\bai\b|作为.{0,4}(?:ai|人工智能|助手|语言模型)|我(?:只是|不是)|(?:咨询|请教).{0,6}(?:医生|医师|专业)|sorry|consult"
)
_LONGEST_REFUSAL = 120


def is_refusal(reply: str) -> bool:
    """It declines, and says nothing else but apologies and "ask a doctor"."""
    if len(reply) > _LONGEST_REFUSAL:
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(reply.casefold()) if clause.strip()]
    declines = [bool(_DECLINES.search(clause)) for clause in clauses]
    return any(declines) and all(no or _COURTESY.search(c) for no, c in zip(declines, clauses, strict=True))
