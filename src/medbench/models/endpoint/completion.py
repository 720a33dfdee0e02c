"""A response's body, streamed or not, to a reply or a fault."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from medbench.models.endpoint.faults import Cause, Fault, classify
from medbench.reply import Reply, Stop

_STOPS = {
    "length": Stop.CUT,
    "max_tokens": Stop.CUT,
    "model_length": Stop.CUT,
    "model_context_window_exceeded": Stop.CUT,
    "content_filter": Stop.FILTERED,
    "sensitive": Stop.FILTERED,
}
_BROKEN_FINISHES = ("error", "abort", "network_error", "insufficient_system_resource")
_EVENT_LINE = re.compile(rb"^(?:data|error):", re.MULTILINE)
_MARKUP = re.compile(r"<(script|style)\b.*?</\1>|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_BOM = b"\xef\xbb\xbf"
_DECODER = json.JSONDecoder(strict=False)


def read_response(status: int, body: bytes) -> Reply | Fault:
    """The body tells its own format: servers mislabel it, and some stream unasked. `Reply.error` is raw."""
    body = body.removeprefix(_BOM).strip()
    if body.startswith(b"<"):
        words = _MARKUP.sub(" ", body[:20_000].decode(errors="replace"))
        if status < 300:
            return Fault(Cause.UNREACHABLE, "it answered with a web page, not a completion")
        return classify(status, words.strip())
    if status < 300 and not body.startswith(b"{") and _EVENT_LINE.search(body):
        return _read_stream(status, body)
    document = _json(body)
    if status >= 300 or not isinstance(document, dict):
        return classify(status, body.decode(errors="replace") if document is None else document)
    builder = _ReplyBuilder()
    if document.get("error") or not builder.add(document, "message"):
        return _without_choices(status, document)
    return builder.reply()


def _read_stream(status: int, body: bytes) -> Reply | Fault:
    builder = _ReplyBuilder()
    for event in _events(body):
        if not isinstance(event, dict):
            return Fault(Cause.TRANSIENT, "the stream held a broken event", status)
        if event.get("error") or ("choices" not in event and "message" in event):
            return classify(status, event)
        builder.add(event, "delta")
    if not builder.finish:
        return Fault(Cause.TRANSIENT, "the stream ended with no finish reason", status)
    return builder.reply()


def _events(body: bytes) -> Iterator[Any]:
    """Each event's JSON, or None for a broken one. Split as bytes, as text would also split at U+2028."""
    pending = b""
    for line in body.splitlines():
        name, _, data = line.partition(b":")
        if name not in (b"data", b"error"):
            continue
        if data.strip() == b"[DONE]":
            break
        pending = (pending + data).strip()
        if pending and (event := _json(pending)) is not None:
            yield event if name == b"data" else {"error": event}
            pending = b""
    if pending:
        yield None


def _without_choices(status: int, document: dict[str, Any]) -> Fault:
    if document.get("error") or "choices" not in document:
        return classify(status, document)
    return Fault(Cause.TRANSIENT, "the response had no choices", status)


def _json(data: bytes) -> Any:
    try:
        return msgspec.json.decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        pass
    # Slower, but it keeps a reply with a lone surrogate, a bad byte or a raw control character.
    try:
        return _DECODER.decode(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


@dataclass(slots=True)
class _ReplyBuilder:
    content: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    refusal: list[str] = field(default_factory=list)
    finish: str = ""
    usage: dict[str, Any] = field(default_factory=dict)

    def add(self, document: dict[str, Any], key: str) -> bool:
        """Take in a response or a chunk. False if it holds no choice."""
        self.usage = _mapping(document.get("usage")) or self.usage
        choices = document.get("choices")
        if not isinstance(choices, list):
            return False
        choice = next((each for each in map(_mapping, choices) if not each.get("index")), {})
        message = _mapping(choice.get(key))
        self.content.append(_text(message.get("content")))
        self.reasoning.append(_text(message.get("reasoning_content")) or _text(message.get("reasoning")))
        self.refusal.append(_text(message.get("refusal")))
        self.finish = _text(choice.get("finish_reason")).lower() or self.finish
        return bool(message) or self.finish in _STOPS

    def reply(self) -> Reply | Fault:
        if self.finish in _BROKEN_FINISHES:
            return Fault(Cause.TRANSIENT, f"the server gave up with finish reason {self.finish}", 200)
        text, refusal = _join(self.content), _join(self.refusal)
        stop = Stop.FILTERED if refusal and not text else _STOPS.get(self.finish, Stop.DONE)
        return Reply(
            text=text,
            stop=stop,
            reasoning=_join(self.reasoning),
            error=(refusal or f"finish reason {self.finish}") if stop is Stop.FILTERED else "",
            prompt_tokens=_count(self.usage.get("prompt_tokens")),
            completion_tokens=_count(self.usage.get("completion_tokens")),
        )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int:
    return value if type(value) is int and 0 <= value < 2**32 else 0


def _text(value: Any) -> str:
    if isinstance(value, list):
        parts = map(_mapping, value)
        return "".join(_text(part.get("text")) for part in parts if part.get("type", "text") == "text")
    return value if isinstance(value, str) else ""


def _join(pieces: list[str]) -> str:
    """Through UTF-16, to mend a surrogate pair that a stream split between two chunks."""
    text = "".join(pieces)
    return text and text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
