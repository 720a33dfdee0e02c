"""The body of a request, and the changes to it that a server has asked for."""

import base64
import json
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

from medbench.errors import InputError
from medbench.models.base import Settings
from medbench.question import ImageLoader

Part: TypeAlias = dict[str, object]

_OWN_FLAGS = {
    "model": "--model",
    "messages": "--system",
    "stream": "--stream",
    "max_tokens": "--max-tokens",
    "max_completion_tokens": "--max-tokens",
    "temperature": "--temperature",
    "seed": "--seed",
}
_OPTIONAL = {
    "temperature": "The endpoint refused temperature, so its own default was used.",
    "seed": "The endpoint refused seed, so none was sent.",
    "stream_options": "The endpoint refused stream_options, so token counts may be missing.",
}
_UNSUPPORTED = re.compile(
    r"unsupported|not supported|not permitted|unrecognized|unknown|unexpected|use .?max_completion_tokens"
)
_ONLY_STREAMS = re.compile(
    r"only (?:\w+ ){0,3}stream|stream\w*.? (?:mode )?(?:only|is required|must be (?:set to )?true)"
    r"|non-?stream|[仅只]支持流式"
)


class Requests:
    """Shared by all rows. A change is never undone, so refusals may come in any order and still end."""

    def __init__(self, model: str, settings: Settings, *, stream: bool) -> None:
        for name in settings.extra_body:
            if name in _OWN_FLAGS:
                raise InputError(f"--extra-body cannot set {name}; use {_OWN_FLAGS[name]}")
        self._fields: dict[str, Any] = {"model": model, "temperature": settings.temperature}
        if settings.seed is not None:
            self._fields["seed"] = settings.seed
        self._fields.update(settings.extra_body)
        try:
            json.dumps(self._fields, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"--temperature or --extra-body cannot be sent as JSON: {error}") from None
        self._system = [{"role": "system", "content": settings.system}] if settings.system else []
        self._limit_field = "max_tokens"
        self._changes: dict[str, str] = {}
        if stream:
            self._start_streaming()

    @property
    def adjustments(self) -> list[str]:
        return list(self._changes.values())

    def body(self, prompt: str, limit: int, images: Sequence[Part] = ()) -> dict[str, Any]:
        content = [*images, {"type": "text", "text": prompt}] if images else prompt
        messages = [*self._system, {"role": "user", "content": content}]
        return {**self._fields, "messages": messages, self._limit_field: limit}

    def adjust(self, sent: dict[str, Any], complaint: str) -> bool:
        """Change what the server named in refusing `sent`. True if the next body will differ in that."""
        complaint = complaint.lower()
        if "stream" not in sent and _ONLY_STREAMS.search(complaint):
            self._start_streaming()
            self._changes["stream"] = "The model only streams, so its replies were streamed."
            return True
        if "max_tokens" in sent and names(complaint, "max_tokens") and _UNSUPPORTED.search(complaint):
            self._limit_field = "max_completion_tokens"
            self._changes["max_tokens"] = (
                "The endpoint refused max_tokens, so max_completion_tokens was sent."
            )
            return True
        for name, sentence in _OPTIONAL.items():
            if name in sent and names(complaint, name):
                self._fields.pop(name, None)
                self._changes[name] = sentence
                return True
        return False

    def _start_streaming(self) -> None:
        if "stream" not in self._fields:
            self._fields["stream"] = True
            self._fields.setdefault("stream_options", {"include_usage": True})


def image_parts(loaders: Sequence[ImageLoader]) -> list[Part]:
    """Reads the files, so it blocks."""
    images = (image for load in loaders for image in load())
    urls = (f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}" for image in images)
    return [{"type": "image_url", "image_url": {"url": url}} for url in urls]


def names(complaint: str, parameter: str) -> bool:
    """Whether the parameter is spoken of, rather than quoted as a key in an echo of the request."""
    return re.search(rf"""\b{parameter}\b(?!\\?["']: ?[\d{{])""", complaint, re.ASCII) is not None
