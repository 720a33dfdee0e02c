"""Knows an error message that a script saved in place of the model's reply."""

import re

from medbench.extraction.literals import parse_literal

_LONGEST = 4000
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


def is_error_message(answer: object) -> bool:
    """Whether the whole answer is one: an error object, a traceback, or a line that reports a failure."""
    if not isinstance(answer, str):
        return _is_error_object(answer)
    text = answer.strip()
    if text.startswith("Traceback (most recent call last)"):
        return True
    if len(text) > _LONGEST:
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
