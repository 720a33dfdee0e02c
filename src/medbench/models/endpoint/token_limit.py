"""Fits the token limit to a server with a small context or a low cap on output."""

import re
from dataclasses import dataclass

from medbench.models.endpoint.faults import Cause, Fault
from medbench.models.endpoint.request import names
from medbench.reply import Reply, Stop

_LIMIT_NAMES = ("max_tokens", "max_completion_tokens", "max_new_tokens")
_TEMPLATE_TOKENS = 64

# Each finds one figure. They only save requests: where none matches, the limit is lowered step by step.
_CONTEXT = re.compile(
    r"(?:context length|context window|model length|max_model_len|max_total_tokens|model token limit"
    r"|tokens \+ `max_new_tokens` must be <=)(?: is| of| only|[ (:=])*(\d+)"
)
_PROMPT = re.compile(
    r"(\d+) (?:in the messages|in your prompt|tokens from the input|`inputs` tokens)"
    r"|(?:request has|messages resulted in|the input \(|prompt \(length) ?(\d+)"
)
_CAP = re.compile(r"(?:\[1, ?|at most |less than or equal to `?|<= ?|\d > )(\d+)")


@dataclass(slots=True)
class Room:
    """What has been learnt of the server's limits, shared by all rows."""

    wanted: int
    cap: int | None = None
    context: int | None = None
    stepped_down: bool = False

    @property
    def most(self) -> int:
        return self.cap or self.wanted

    @property
    def adjustments(self) -> list[str]:
        lowered = f"max_tokens was lowered from {self.wanted}"
        sentences = (
            self.cap and f"{lowered} to {self.cap}, the most that the endpoint allows.",
            self.context and f"{lowered} to what each prompt leaves of a context of {self.context} tokens.",
            self.stepped_down and f"{lowered} in steps, for each prompt, until the endpoint accepted it.",
        )
        return [sentence for sentence in sentences if sentence]


class TokenLimit:
    """One row's limit. A long prompt never lowers that of another row."""

    def __init__(self, room: Room, prompt_characters: int) -> None:
        self._room = room
        self._likely_prompt = prompt_characters + _TEMPLATE_TOKENS
        self._context = room.context
        self._exact = False
        self.value = room.most
        if self._context and self._context > self._likely_prompt:
            self.value = min(self.value, self._context - self._likely_prompt)

    def lower(self, fault: Fault) -> bool:
        """After a refusal: True if it was about size and a lower limit is worth trying."""
        words = fault.detail.lower()
        named = any(names(words, name) for name in _LIMIT_NAMES)
        if not (named or fault.cause is Cause.NO_ROOM or "request too large" in words):
            return False
        context, cap = _figure(_CONTEXT, words), _figure(_CAP, words)
        if context:
            return self._fit(context, _figure(_PROMPT, words))
        if named and 0 < cap < self.value:
            self._room.cap = self.value = min(cap, self._room.most)
            return True
        return self._step_down()

    def raise_after(self, reply: Reply) -> bool:
        """After a reply: True if an estimated limit cut it short, and the context has room for more."""
        if self.value >= self._room.most:
            return False
        if not self._context:
            self._room.stepped_down = True
            return False
        self._room.context = self._context
        if reply.stop is not Stop.CUT or self._exact or not reply.prompt_tokens:
            return False
        self._exact = True
        before, self.value = self.value, min(self._room.most, _left(self._context, reply.prompt_tokens))
        return self.value > before

    def _fit(self, context: int, prompt: int) -> bool:
        if prompt >= context:
            return False
        self._context = context
        fitting = _left(context, prompt) if prompt else context - self._likely_prompt
        if not 0 < fitting < self.value:
            self.value = min(self.value, context)
            return self._step_down()
        self._exact = self._exact or bool(prompt)
        self.value = fitting
        return True

    def _step_down(self) -> bool:
        if self.value == 1:
            return False
        # Longer strides near the bottom, where the prompt is most likely too long whatever the limit.
        self.value = max(1, self.value // (2 if self.value > 512 else 8))
        return True


def _left(context: int, prompt: int) -> int:
    """One to spare, as SGLang refuses a total that equals the context."""
    return max(1, context - prompt - 1)


def _figure(pattern: re.Pattern[str], words: str) -> int:
    found = pattern.search(words)
    return int(found[found.lastindex or 0][:12]) if found else 0
