"""What to do about each fault: ask again, change the request, give up on the row, or stop the run."""

import asyncio
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

import msgspec

from medbench.errors import InputError, ModelError
from medbench.models.base import Model, Settings, secrets_in
from medbench.models.endpoint.address import Address
from medbench.models.endpoint.connection import Connection
from medbench.models.endpoint.faults import Cause, Fault
from medbench.models.endpoint.request import Part, Requests, image_parts
from medbench.models.endpoint.throttle import Throttle, back_off
from medbench.models.endpoint.token_limit import Room, TokenLimit
from medbench.models.threads import in_thread
from medbench.question import Question
from medbench.reply import Reply, Stop

_ATTEMPTS = 6
_DOUBTFUL_ATTEMPTS = 2
"""For a URL that has never been reached, and for the test prompt."""
_TEST_PROMPT = "Reply with the word OK."
_FAILURES_BEFORE_FIRST_ANSWER = 3

_ROW_STOPS = {
    Cause.FILTERED: Stop.FILTERED,
    Cause.CUT: Stop.CUT,
    Cause.PROMPT_TOO_LONG: Stop.TOO_LONG,
    Cause.NO_ROOM: Stop.TOO_LONG,
}
_RETRIED = (Cause.PASSING, Cause.UNREACHABLE, Cause.DEADLINE)
_SET_UP = (Cause.KEY, Cause.CREDIT, Cause.MODEL, Cause.PATH, Cause.PROXY, Cause.REDIRECT)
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
    Cause.PASSING: "requests keep failing; check the server, --base-url and --model",
    Cause.REJECTED: "requests keep being refused; check --model, --system and --extra-body",
}


class EndpointModel(Model):
    takes_images = True

    def __init__(
        self,
        name: str,
        settings: Settings,
        *,
        base_url: str,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        concurrency: int = 8,
        stream: bool = False,
        timeout: float = 600,
    ) -> None:
        if concurrency < 1 or settings.max_tokens < 1:
            raise InputError("--concurrency and --max-tokens must be at least 1")
        if not 0 < timeout < math.inf:
            raise InputError("--timeout must be a number of seconds above 0")
        self.name = name
        self.concurrency = concurrency
        self._address = Address(base_url, api_key, headers or {}, secrets_in(settings.extra_body))
        self.public_url = self._address.public_url
        """The base URL with no credentials or query."""
        self._timeout = timeout
        self._system = settings.system or ""
        self._requests = Requests(name, settings, stream=stream)
        self._room = Room(settings.max_tokens)
        self._connection: Connection | None = None

    @property
    def adjustments(self) -> Sequence[str]:
        return (*self._requests.adjustments, *self._room.adjustments)

    async def open(self) -> None:
        self._connection = Connection(self._address, self._timeout)
        self._throttle = Throttle(self.concurrency)
        self._testing = asyncio.Lock()
        self._failures_left = _FAILURES_BEFORE_FIRST_ANSWER
        self._stopped = ""

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()
            self._connection = None

    async def answer(self, questions: Sequence[Question]) -> list[Reply]:
        return [await self._answer(question) for question in questions]

    async def _answer(self, question: Question) -> Reply:
        images = await in_thread(lambda: image_parts(question.images)) if question.images else []
        outcome = await self._ask(question.prompt, _ATTEMPTS, images)
        if isinstance(outcome, Reply):
            return outcome
        self._failures_left -= 1
        # Servers word a wrong name in many ways, but nearly all of them quote it.
        quotes_name = any(f"{mark}{self.name}{mark}" in outcome.detail for mark in "'\"`")
        if self._failures_left <= 0 or quotes_name or outcome.cause is Cause.FORBIDDEN:
            await self._test_endpoint()
        hint = "; --timeout raises the limit" if outcome.cause is Cause.DEADLINE else ""
        return Reply(stop=Stop.FAILED, error=self._address.redact(outcome.detail) + hint)

    async def _test_endpoint(self) -> None:
        """Tell a broken set-up from bad rows, which a resume asks first and must be able to get past."""
        if self._testing.locked():
            async with self._testing:
                return
        async with self._testing:
            outcome = await self._ask(_TEST_PROMPT, _DOUBTFUL_ATTEMPTS)
            if isinstance(outcome, Fault):
                self._stop(outcome)

    async def _ask(self, prompt: str, attempts: int, images: Sequence[Part] = ()) -> Reply | Fault:
        """A reply that a resume would not ask for again, or the fault that the row ended on."""
        assert self._connection, "open() comes first"
        limit = TokenLimit(self._room, len(self._system) + len(prompt))
        times: Counter[str] = Counter()
        while True:
            async with self._throttle:
                if self._stopped:
                    raise ModelError(self._stopped)
                body = self._requests.body(prompt, limit.value, images)
                outcome = await self._connection.post(body)
            if isinstance(outcome, Reply):
                if not limit.raise_after(outcome):
                    return self._answered(outcome)
            elif self._mend(outcome, prompt, body, limit):
                continue
            elif outcome.cause in _ROW_STOPS:
                return self._answered(Reply(stop=_ROW_STOPS[outcome.cause], error=outcome.detail))
            elif not await self._wait_to_retry(outcome, times, attempts, reached=self._connection.reached):
                return outcome

    def _mend(self, fault: Fault, prompt: str, body: dict[str, Any], limit: TokenLimit) -> bool:
        """Change the request if the server said what is wrong with it."""
        # An echoed question about body temperature does not name a parameter.
        fault = replace(fault, detail=fault.detail.replace(prompt, "") if " " in prompt else fault.detail)
        if fault.cause is Cause.NO_ROOM:
            return limit.lower(fault)
        # A stream has already sent its 200 when it refuses.
        if fault.cause is Cause.REJECTED or (fault.cause is Cause.PASSING and fault.status == 200):
            return self._requests.adjust(body, fault.detail) or limit.lower(fault)
        return False

    async def _wait_to_retry(
        self, fault: Fault, times: Counter[str], attempts: int, *, reached: bool
    ) -> bool:
        if fault.cause in _SET_UP:
            self._stop(fault)
        if fault.cause in (Cause.THROTTLED, Cause.QUOTA):
            times["throttled"] += 1
            if not await self._throttle.wait_out(fault, times["throttled"]):
                self._stop(fault)
            return True
        times["failed"] += 1
        if fault.cause is Cause.UNREACHABLE and not reached and times["failed"] >= _DOUBTFUL_ATTEMPTS:
            self._stop(fault)
        if fault.cause not in _RETRIED or times["failed"] >= attempts:
            return False
        await back_off(fault, times["failed"])
        return True

    def _answered(self, reply: Reply) -> Reply:
        self._throttle.answered()
        # Several rounds of rows, so that a server's restart does not end the run.
        self._failures_left = max(10, 3 * self.concurrency)
        return (
            msgspec.structs.replace(reply, error=self._address.redact(reply.error)) if reply.error else reply
        )

    def _stop(self, fault: Fault) -> NoReturn:
        advice = _ADVICE[fault.cause]
        if fault.cause is Cause.KEY and not self._address.has_credentials:
            advice = "no key was sent; set OPENAI_API_KEY"
        wait = f" (retry after {fault.retry_after:.0f} s)" if fault.retry_after else ""
        detail = self._address.redact(fault.detail).rstrip(".")
        self._stopped = (
            self._stopped or f"cannot ask {self.name!r} at {self._address}: {detail}{wait}; {advice}"
        )
        raise ModelError(self._stopped)
