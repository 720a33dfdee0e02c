"""Runs the application on a port."""

import os
import socket

import uvicorn
from yarl import URL

from medbench.errors import InputError
from medbench.server.app import create_app
from medbench.server.context import Context

_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    # asyncio leaves this unset on a socket that it did not make, which delays every reply by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return str(URL.build(scheme="http", host=host, port=port))


def serve(context: Context, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(context),
        log_level="warning",
        # Invitations and password resets travel in URLs.
        access_log=False,
        server_header=False,
        lifespan="on",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    uvicorn.Server(config).run([listener])
