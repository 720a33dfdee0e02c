"""Bodies to replies and to classes of error, with no server."""

import json

import pytest

from medbench.models.endpoint.address import Redactor
from medbench.models.endpoint.completion import read_response
from medbench.models.endpoint.faults import Cause
from medbench.models.endpoint.rate_limits import retry_after
from medbench.reply import Reply, Stop


def whole(message, finish="stop"):
    return json.dumps({"choices": [{"message": message, "finish_reason": finish}]}).encode()


def event(delta, finish=None):
    return b"data: %b\n\n" % json.dumps({"choices": [{"delta": delta, "finish_reason": finish}]}).encode()


END = event({}, "stop")


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        (b"\n\n\n" + whole({"content": " A\n"}), Reply(" A\n")),
        (whole({"content": "A"}, None), Reply("A")),
        (whole({"content": None, "reasoning": "r"}, "length"), Reply("", Stop.CUT, "r")),
        (whole({"content": "A", "reasoning": "r", "reasoning_content": "r"}), Reply("A", reasoning="r")),
        (whole({"content": "<think>r</think>A"}), Reply("<think>r</think>A")),
        (whole({"content": [{"type": "thinking", "text": "r"}, {"type": "text", "text": "A"}]}), Reply("A")),
        (whole({"content": None, "refusal": "No."}), Reply(stop=Stop.FILTERED, error="No.")),
        (whole(None, "content_filter"), Reply(stop=Stop.FILTERED, error="finish reason content_filter")),
        (whole({"content": "the context length is 4"}), Reply("the context length is 4")),
        (
            b": ping\n\n" + event({"reasoning": "r"}) + event({"content": "A"}) + END,
            Reply("A", reasoning="r"),
        ),
        (event({"content": "A"}, "length").replace(b"\n", b"\r\n"), Reply("A", Stop.CUT)),
        (event({"content": "\ud83d"}) + event({"content": "\ude00\ud800"}) + END, Reply("😀\ud800")),
        ('data:{"choices":[{"delta":{"content":"甲\u2028乙"}}]}\n'.encode() + END, Reply("甲\u2028乙")),
        (b'data: {"choices":\ndata: [{"delta":{"content":"A"}}]}\n\n' + END, Reply("A")),
        (END + b'data: {"choices":[],"usage":{"prompt_tokens":7}}\n\ndata: [DONE]', Reply(prompt_tokens=7)),
    ],
)
def test_replies(body, reply):
    assert read_response(200, body) == reply


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (400, {"error": {"code": "content_filter"}}, Cause.FILTERED),
        (400, {"error": {"code": "data_inspection_failed"}}, Cause.FILTERED),
        (400, {"code": "DataInspectionFailed"}, Cause.FILTERED),
        (400, {"error": {"code": "1301"}}, Cause.FILTERED),
        (500, {"code": 1301}, Cause.FILTERED),
        (400, b"Content Exists Risk", Cause.FILTERED),
        (400, {"error": {"message": "request 1301 is bad", "code": None}}, Cause.REJECTED),
        (400, {"error": {"code": "context_length_exceeded"}}, Cause.CONTEXT_EXCEEDED),
        (400, {"message": "The input is longer than the context length"}, Cause.CONTEXT_EXCEEDED),
        (500, {"error": {"type": "exceed_context_size_error", "code": 400}}, Cause.PROMPT_TOO_LONG),
        (400, {"error": "max_tokens or model output limit was reached"}, Cause.CUT),
        (401, b"", Cause.KEY),
        (402, {}, Cause.CREDIT),
        (400, {"error": {"code": "Arrearage"}}, Cause.CREDIT),
        (429, {"error": {"message": "余额不足或无可用资源包"}}, Cause.CREDIT),
        (404, {"detail": "Not Found"}, Cause.PATH),
        (404, {"message": "The model `x` does not exist."}, Cause.MODEL),
        (400, {"error": {"message": "Model Not Exist"}}, Cause.MODEL),
        (429, {"error": {"code": "insufficient_quota"}}, Cause.QUOTA),
        (429, b"slow down", Cause.THROTTLED),
        (200, {"error": {"code": 429, "message": "upstream"}}, Cause.THROTTLED),
        (408, b"", Cause.TRANSIENT),
        (409, [], Cause.TRANSIENT),
        (502, b"<html>Bad Gateway</html>", Cause.TRANSIENT),
        (200, b"<!doctype html><p>Sign in", Cause.UNREACHABLE),
        (200, b"", Cause.TRANSIENT),
        (200, b'{"choices": [{"mess', Cause.TRANSIENT),
        (200, {"choices": []}, Cause.TRANSIENT),
        (200, {"choices": [None]}, Cause.TRANSIENT),
        (200, whole({"content": "A"}, "insufficient_system_resource"), Cause.TRANSIENT),
        (200, event({"content": "A"}) + b"data: [DONE]\n\n", Cause.TRANSIENT),
        (200, b'data: {"choi\n\n' + END, Cause.TRANSIENT),
        (200, event({"content": "A"}) + b'data: {"error":{"code":"data_inspection_failed"}}', Cause.FILTERED),
    ],
)
def test_faults(status, body, cause):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    assert read_response(status, data).cause is cause


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"Retry-After": "2.5"}, 2.5),
        ({"Retry-After": "9", "retry-after-ms": "500"}, 0.5),
        ({"Retry-After": "-1"}, 0),
        ({"Retry-After": "nan"}, None),
        ({"Retry-After": "soon"}, None),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:30 GMT", "Date": "Wed, 21 Oct 2015 07:28:00 GMT"}, 30),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("bad key sk-abc/defghijkl.", "bad key ***."),
        ("bad key sk-abc/def...", "bad key ***..."),
        ("bad key sk-abc%2Fdefghijkl", "bad key ***"),
        ("tenant 7 of 177", "tenant *** of 177"),
        ("two\nlines\u2028\x1b[0m\ud800", "two lines [0m"),
        ("x" * 395 + "sk-abc/defghijkl" + "y" * 9, "x" * 395 + "***yy..."),
    ],
)
def test_redaction(text, line):
    assert Redactor(["sk-abc/defghijkl", "7", ""])(text) == line
