"""Replies that say nothing: a bare refusal, or an error message that a script saved in the reply's place."""

import re

from medbench.extraction.literals import parse_literal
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

_LONGEST_ERROR = 4000
_MESSAGE_KEYS = frozenset(["error", "message", "msg", "detail", "errmsg", "error_msg"])
_OTHER_KEYS = frozenset(["code", "errcode", "error_code", "status", "type", "object", "param", "request_id"])
_HEADED = re.compile(
    r"\W*+(?:api |http )?[a-z.]*(?:error|exception)(?: code)?(?: ?[:：\]>]| \(?\d{3}\b|\W*+$)", re.I
)
# Each names the machinery first: 肺静脉连接异常 and "refractive error" are diagnoses.
_ENGLISH = re.compile(
    r"\W*+(?:http )?(?:\d{3}\W++)?(?:(?:the |an? )?(?:internal |unknown |unexpected )?"
    r"(?:api|server|connection|network|request|read|gateway|service)\b[a-z ]{0,20}"
    r"(?:error|failed|timed out|timeout|unavailable|refused|reset)"
    r"|an error occurred|rate limit|too many requests|bad (?:gateway|request)|content filter"
    r"|invalid api key|timeout\W*+$)",
    re.I,
)
_CHINESE = re.compile(
    r"\W*+(?:(?:错误|异常)\W++)?"
    r"(?:(?:api|请求|调用|接口|服务器|网络|模型) ?\w{0,4}(?:失败|超时|错误|出错|异常|繁忙)"
    r"|(?:连接|响应|生成|系统|服务)(?:失败|超时|繁忙)|内容审核(?:未|不)通过)",
    re.I,
)


def is_refusal(reply: str) -> bool:
    """It declines, and says nothing else but apologies and "ask a doctor"."""
    if len(reply) > _LONGEST_REFUSAL:
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(reply.casefold()) if clause.strip()]
    declines = [bool(_DECLINES.search(clause)) for clause in clauses]
    return any(declines) and all(no or _COURTESY.search(c) for no, c in zip(declines, clauses, strict=True))


def is_error_message(answer: object) -> bool:
    """Whether the whole answer is one: an error object, a traceback, or a line that reports a failure."""
    if not isinstance(answer, str):
        return _is_error_object(answer)
    text = answer.strip()
    if text.startswith("Traceback (most recent call last)"):
        return True
    if len(text) > _LONGEST_ERROR:
        return False
    message, brace, body = text.partition("{")
    is_object = bool(brace) and _is_error_object(parse_literal(brace + body))
    if not message:
        return is_object
    is_one_line = "\n" not in (message.strip() if is_object else text)
    return is_one_line and bool(_HEADED.match(message) or _ENGLISH.match(message) or _CHINESE.match(message))


def _is_error_object(value: object) -> bool:
    if not isinstance(value, dict) or not value.keys() <= _MESSAGE_KEYS | _OTHER_KEYS:
        return False
    # A message alone may be a wrapper around the answer.
    has_code = any("code" in key for key in value) or "error" in value.values()
    return bool(value.get("error") or (has_code and value.keys() & _MESSAGE_KEYS))
