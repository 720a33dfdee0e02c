"""The classes of error, and the advice for each. Vendors disagree on statuses, so the body is read first."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from medbench.models.endpoint.address import Address


class Cause(Enum):
    FILTERED = auto()
    CUT = auto()
    """The token limit ran out, and the server says so with an error."""
    PROMPT_TOO_LONG = auto()
    CONTEXT_EXCEEDED = auto()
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
    TRANSIENT = auto()
    REJECTED = auto()


THROTTLES = (Cause.THROTTLED, Cause.QUOTA)
RETRIED = (Cause.TRANSIENT, Cause.UNREACHABLE, Cause.DEADLINE)
MISCONFIGURED = (Cause.KEY, Cause.CREDIT, Cause.MODEL, Cause.PATH, Cause.PROXY, Cause.REDIRECT)


@dataclass(frozen=True, slots=True)
class Fault:
    cause: Cause
    detail: str
    """Mostly the server's words, which may echo a secret."""
    status: int = 0
    retry_after: float | None = None


_CODES = {"1301": Cause.FILTERED, "1261": Cause.PROMPT_TOO_LONG, "1113": Cause.CREDIT, "1211": Cause.MODEL}
_PHRASES = {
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
    Cause.CONTEXT_EXCEEDED: (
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
    408: Cause.TRANSIENT,
    409: Cause.TRANSIENT,
    429: Cause.THROTTLED,
}
_ERROR_FIELDS = ("error", "code", "type", "error_type", "param", "loc", "message", "msg", "detail")


def classify(status: int, body: Any) -> Fault:
    """`body` is the decoded JSON, or the text if it was not JSON. An error can come with status 200."""
    words = " ".join(dict.fromkeys(_words(body))) or str(body or "")
    code = _code(body)
    detail = f"HTTP {status}: {words}" if words else f"HTTP {status}"
    if status < 300 and code.isdecimal() and len(code) == 3:
        status = int(code)
    return Fault(_CODES.get(code) or _by_words(words.lower()) or _by_status(status, words), detail, status)


def _by_words(words: str) -> Cause | None:
    return next(
        (cause for cause, phrases in _PHRASES.items() if any(phrase in words for phrase in phrases)), None
    )


def _by_status(status: int, words: str) -> Cause:
    if status == 404 and "model" in words.lower():
        return Cause.MODEL
    return _STATUSES.get(status, Cause.REJECTED if 400 <= status < 500 else Cause.TRANSIENT)


def _words(body: Any) -> list[str]:
    """Only the fields that describe the error: others may echo the request, and so name every parameter."""
    if isinstance(body, dict):
        return [word for field in _ERROR_FIELDS for word in _words(body.get(field))]
    if isinstance(body, list):
        return [word for item in body for word in _words(item)]
    return [body] if isinstance(body, str) and body else []


def _code(body: Any) -> str:
    if not isinstance(body, dict):
        return ""
    return _code(body.get("error")) or str(body.get("code") or "")


_ADVICE = {
    Cause.KEY: "check the key in OPENAI_API_KEY",
    Cause.CREDIT: "the account has no credit; top it up",
    Cause.QUOTA: "the account is out of quota; check its credit and limits",
    Cause.MODEL: "check the name given to --model",
    Cause.PATH: "check --model and --base-url, which often ends in /v1 and gets /chat/completions added",
    Cause.PROXY: "check the proxy's user and password, or add the host to NO_PROXY",
    Cause.REDIRECT: "redirects are not followed; give the final address as --base-url",
    Cause.FORBIDDEN: "check OPENAI_API_KEY, and that it may use this model",
    Cause.THROTTLED: "the endpoint keeps throttling; check the account's rate limits, or try later",
    Cause.UNREACHABLE: "check --base-url, and that the server is running",
    Cause.DEADLINE: "check the server, or raise --timeout",
    Cause.TRANSIENT: "requests keep failing; check the server, --base-url and --model",
    Cause.REJECTED: "requests keep being refused; check --model, --system and --extra-body",
}


def explain(model: str, address: Address, fault: Fault) -> str:
    advice = _ADVICE[fault.cause]
    if fault.cause is Cause.KEY and not address.has_credentials:
        advice = "no key was sent; set OPENAI_API_KEY"
    wait = f" (retry after {fault.retry_after:.0f} s)" if fault.retry_after else ""
    return f"cannot ask {model!r} at {address}: {address.redact(fault.detail).rstrip('.')}{wait}; {advice}"
