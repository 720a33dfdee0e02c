"""An OpenAI-compatible endpoint on loopback that answers "A". It prints its base URL, and ends by itself."""

import argparse
import asyncio
import json
import re
import time
from collections import Counter

LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
CHOICE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "A"}}


def response(status, body, headers=""):
    data = json.dumps(body).encode()
    head = (
        f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\n{headers}Content-Length: {len(data)}\r\n\r\n"
    )
    return head.encode() + data


ANSWER = response("200 OK", {"choices": [CHOICE], "usage": {"prompt_tokens": 1, "completion_tokens": 1}})
REFUSAL = response("429 Too Many Requests", {"error": {"message": "Too many at once"}}, "Retry-After: 1\r\n")


async def serve(latency, capacity, lifetime):
    counts, busy = Counter(), []

    async def chat():
        counts["requests"] += 1
        busy[:] = busy or [time.monotonic()] * 2
        if capacity and counts["in_flight"] >= capacity:
            counts["429"] += 1
            return REFUSAL
        counts["in_flight"] += 1
        if latency:
            await asyncio.sleep(latency)
        counts.update(in_flight=-1, answered=1)
        busy[1] = time.monotonic()
        return ANSWER

    async def connection(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                if head.startswith(b"GET"):
                    writer.write(response("200 OK", {**counts, "busy_seconds": busy and busy[1] - busy[0]}))
                else:
                    json.loads(await reader.readexactly(int(LENGTH.search(head)[1])))
                    writer.write(await chat())
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(connection, "127.0.0.1", 0, backlog=2048)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await asyncio.sleep(lifetime)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0, help="seconds for an answer")
    parser.add_argument("--capacity", type=int, default=0, help="requests at once, above which it refuses")
    parser.add_argument("--lifetime", type=float, default=1800)
    asyncio.run(serve(**vars(parser.parse_args())))
