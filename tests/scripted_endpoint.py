"""An OpenAI-compatible server on loopback that answers as a test tells it to.

with ScriptedEndpoint(lambda request: "A") as endpoint:
    ...  # ask endpoint.url, then look at endpoint.requests
"""

import json
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: Message
    body: dict
    number: int
    """From 1, in order of arrival."""

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class Response:
    body: dict | list | str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    pieces: Iterable[bytes] | None = None
    """Sent one by one in place of `body`."""


DROP = object()
"""Close the connection without a word."""


def completion(content, finish="stop", usage=(3, 2), **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **fields}}
    return Response({"choices": [{**choice, "finish_reason": finish}], "usage": _usage(usage)})


def streamed(*contents, finish="stop", usage=(3, 2)):
    chunks = [{"choices": [{"index": 0, "delta": {"content": content}}]} for content in contents]
    chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    chunks.append({"choices": [], "usage": _usage(usage)})
    events = [*map(json.dumps, chunks), "[DONE]"]
    pieces = [f"data: {event}\n\n".encode() for event in events]
    return Response(headers={"Content-Type": "text/event-stream"}, pieces=pieces)


def error(status, message="", code=None, headers=None):
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


def in_turn(*responses):
    """A script that gives these responses in order, and the last one from then on."""
    return lambda request: responses[min(request.number, len(responses)) - 1]


def _usage(counts):
    return {"prompt_tokens": counts[0], "completion_tokens": counts[1]}


class ScriptedEndpoint:
    """`script` takes a `Request`, in the connection's thread, to a `Response`, `DROP` or a reply's text."""

    def __init__(self, script, port=0):
        self.script = script
        self.requests = []
        self.closing = threading.Event()
        """Set on exit. A script that should hang waits for it."""
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.endpoint = self
        self._server.connections = []
        self.port = self._server.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in self._server.connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def respond(self, path, headers, body):
        with self._lock:
            request = Request(path, headers, body, len(self.requests) + 1)
            self.requests.append(request)
        response = self.script(request)
        if isinstance(response, str):
            return streamed(response) if body.get("stream") else completion(response)
        return response


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(size)
        response = DROP
        if len(data) == size:  # Less comes from a client that was killed.
            response = self.server.endpoint.respond(self.path, self.headers, json.loads(data or b"{}"))
        if response is DROP:
            self.close_connection = True
            return
        self.send_response_only(response.status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        if response.pieces is None:
            self._send_whole(response.body)
        else:
            self._send_pieces(response.pieces)

    do_CONNECT = do_POST

    def _send_whole(self, body):
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _send_pieces(self, pieces):
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            if piece is DROP:
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
