"""The classes of error. Vendors disagree on statuses, so the body is read first."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Cause(Enum):
    FILTERED = auto()
    CUT = auto()
    """The token limit ran out, and the server says so with an error."""
    PROMPT_TOO_LONG = auto()
    NO_ROOM = auto()
    """The prompt and the token limit do not fit together. The prompt alone may."""
    KEY = auto()
    CREDIT = auto()
    MODEL = auto()
    PATH = auto()
    PROXY = auto()
    REDIRECT = auto()
    FORBIDDEN = auto()
    """A key without rights, or a firewall that dislikes one prompt."""
    QUOTA = auto()
    """No credit at OpenAI, but a throttle of a minute at DashScope."""
    THROTTLED = auto()
    UNREACHABLE = auto()
    """No API was found there: a wrong URL, unless it has been reached before."""
    DEADLINE = auto()
    PASSING = auto()
    REJECTED = auto()


THROTTLES = (Cause.THROTTLED, Cause.QUOTA)
RETRIED = (Cause.PASSING, Cause.UNREACHABLE, Cause.DEADLINE)
SET_UP = (Cause.KEY, Cause.CREDIT, Cause.MODEL, Cause.PATH, Cause.PROXY, Cause.REDIRECT)


@dataclass(frozen=True, slots=True)
class Fault:
    cause: Cause
    detail: str
    """Mostly the server's words, which may echo a secret."""
    status: int = 0
    retry_after: float | None = None


_CODES = {"1301": Cause.FILTERED, "1261": Cause.PROMPT_TOO_LONG, "1113": Cause.CREDIT, "1211": Cause.MODEL}
_SIGNS = {
    Cause.FILTERED: (
        "content_filter",
        "data_inspection_failed",
        "datainspectionfailed",
        "content exists risk",
    ),
    Cause.CUT: ("max_tokens or model output limit was reached",),
    Cause.PROMPT_TOO_LONG: (
        "exceed_context_size_error",
        "exceeds the available context size",
        "range of input length",
        "`inputs` must have less than",
    ),
    Cause.NO_ROOM: (
        "context_length_exceeded",
        "context length",
        "context window",
        "context limit",
        "maximum model length",
        "max_model_len",
        "model token limit",
        "prompt is too long",
        "tokens + `max_new_tokens`",
    ),
    Cause.CREDIT: ("arrearage", "余额不足", "insufficient balance", "credit balance is too low"),
    Cause.QUOTA: ("insufficient_quota",),
    Cause.KEY: ("invalid_api_key", "invalidapikey", "api key not valid"),
    Cause.MODEL: (
        "model_not_found",
        "model not exist",
        "model not found",
        "model does not exist",
        "invalid model",
        "not a valid model",
        "模型不存在",
    ),
    # One request above the tokens allowed per minute: a lower limit helps, and waiting does not.
    Cause.REJECTED: ("request too large",),
}
_STATUSES = {
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.FORBIDDEN,
    404: Cause.PATH,
    405: Cause.PATH,
    407: Cause.PROXY,
    408: Cause.PASSING,
    409: Cause.PASSING,
    429: Cause.THROTTLED,
}
_TELLING_FIELDS = ("error", "code", "type", "error_type", "param", "loc", "message", "msg", "detail")


def classify(status: int, body: Any) -> Fault:
    """`body` is the decoded JSON, or the text if it was not JSON. An error can come with status 200."""
    words = " ".join(dict.fromkeys(_words(body))) or str(body or "")
    code = _code(body)
    detail = f"HTTP {status}: {words}" if words else f"HTTP {status}"
    if status < 300 and code.isdecimal() and len(code) == 3:
        status = int(code)
    return Fault(_CODES.get(code) or _by_words(words.lower()) or _by_status(status, words), detail, status)


def _by_words(words: str) -> Cause | None:
    return next((cause for cause, signs in _SIGNS.items() if any(sign in words for sign in signs)), None)


def _by_status(status: int, words: str) -> Cause:
    if status == 404 and "model" in words.lower():
        return Cause.MODEL
    return _STATUSES.get(status, Cause.REJECTED if 400 <= status < 500 else Cause.PASSING)


def _words(body: Any) -> list[str]:
    """Only the fields that describe the error: others may echo the request, and so name every parameter."""
    if isinstance(body, dict):
        return [word for field in _TELLING_FIELDS for word in _words(body.get(field))]
    if isinstance(body, list):
        return [word for item in body for word in _words(item)]
    return [body] if isinstance(body, str) and body else []


def _code(body: Any) -> str:
    if not isinstance(body, dict):
        return ""
    return _code(body.get("error")) or str(body.get("code") or "")
