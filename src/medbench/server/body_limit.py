"""Caps a request's body while it streams in, whatever length it declares."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from medbench.suites.limits import MB

FORM_BYTES = 64_000
_UPLOAD_PATHS = ("/submissions", "/upload")


class BodyLimit:
    def __init__(self, app: ASGIApp, upload_bytes: int) -> None:
        self._app = app
        self._upload_bytes = upload_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        file_bytes = self._upload_bytes if scope["path"].endswith(_UPLOAD_PATHS) else 0
        declared = Headers(scope=scope).get("content-length", "")
        received = 0

        def ensure_fits(size: int) -> None:
            if size > file_bytes + FORM_BYTES:
                # FastAPI turns any other error in reading a body into a 400.
                raise HTTPException(413, f"over the limit of {(file_bytes or FORM_BYTES) / MB:,g} MB")

        async def counted() -> Message:
            nonlocal received
            ensure_fits(int(declared) if declared.isdecimal() else 0)
            message = await receive()
            received += len(message.get("body", b""))
            ensure_fits(received)
            return message

        await self._app(scope, counted, send)
