"""Adaptive concurrency, caps per minute and several servers, against scripted ones."""

import asyncio
import json
import os
import socket
import threading

import pytest
from builders import cli, exam, write
from scripted_endpoint import DROP, Response, ScriptedEndpoint, completion, error, in_turn

from medbench.asking.scheduler import run_to_end
from medbench.errors import InputError, ModelError
from medbench.models.base import Settings
from medbench.models.endpoint import EndpointModel, connection, fleet, rate_limits
from medbench.models.endpoint.concurrency import SlotQueue
from medbench.question import Question
from medbench.reply import Stop

ROWS = [f"q{number}" for number in range(60)]


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr(rate_limits, "sleep", lambda _: asyncio.sleep(0))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]

    async def sleep(seconds):
        now[0] += seconds
        await asyncio.sleep(0)

    monkeypatch.setattr(rate_limits, "sleep", sleep)
    monkeypatch.setattr(rate_limits, "monotonic", lambda: now[0])
    monkeypatch.setattr(rate_limits, "_FIRST_BACK_OFF", 0)  # So that the caps alone move the clock.
    return now


@pytest.fixture
def closed_url():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


def ask(urls, prompts=ROWS, **options):
    model = EndpointModel("m", Settings(), base_url=urls, **options)
    replies, rows = {}, enumerate(prompts)

    async def work():
        for index, prompt in rows:
            [replies[index]] = await model.answer([Question(prompt)])

    async def main():
        await model.open()
        workers = [asyncio.create_task(work()) for _ in range(model.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)
            await model.close()

    run_to_end(main())
    return [replies[index] for index in sorted(replies)]


def echo(request):
    return request.prompt


def texts(replies):
    return [reply.text for reply in replies]


@pytest.mark.parametrize("servers", [1, 3])
@pytest.mark.parametrize(
    ("response", "most"), [(error(401), 4), (error(404), 4), (Response("<html>"), 16), (error(400), 24)]
)
def test_a_wrong_set_up_costs_few_requests(response, most, servers):
    with ScriptedEndpoint(in_turn(response)) as wrong, pytest.raises(ModelError, match="cannot ask 'm'"):
        ask([f"{wrong.url}/{number}" for number in range(servers)], ROWS * 50)
    assert len(wrong.requests) <= most * servers


def test_more_than_the_first_few_are_sent_at_once():
    together = threading.Barrier(8, timeout=30)

    def script(request):
        if request.prompt in ROWS[4:12]:
            together.wait()
        return request.prompt

    with ScriptedEndpoint(script) as one:
        assert texts(ask(one.url)) == ROWS
    assert len(one.requests) == len(ROWS)


def test_a_refused_row_waits_alone(monkeypatch):
    """Its wait ends only when every other row has been asked."""
    refused, asked = threading.Event(), set()

    async def sleep(_):
        refused.set()
        while len(asked) < len(ROWS):
            await asyncio.sleep(0.001)

    def script(request):
        asked.add(request.prompt)
        if request.number == 1:
            return error(429, headers={"Retry-After": "1"})
        refused.wait(30)
        return request.prompt

    monkeypatch.setattr(rate_limits, "sleep", sleep)
    with ScriptedEndpoint(script) as one:
        assert texts(ask(one.url)) == ROWS
    assert len(one.requests) == len(ROWS) + 1


def test_a_server_that_refuses_everything_is_not_asked_for_every_row(monkeypatch):
    waited = []

    async def sleep(seconds):
        waited.append(seconds)
        await asyncio.sleep(0)

    monkeypatch.setattr(rate_limits, "sleep", sleep)
    monkeypatch.setattr(rate_limits, "monotonic", lambda: sum(waited))
    with ScriptedEndpoint(in_turn(error(429))) as one, pytest.raises(ModelError, match="keeps throttling"):
        ask(one.url, ROWS * 50)
    assert len(one.requests) < 60


@pytest.mark.parametrize(
    ("times", "ahead", "queued"),
    [((), 3, 0), ((15, 25), 3, 15), ((15, 25, 35, 45, 55), 3, 25), ((15, 25), 0, 0), (range(15, 99), 3, 0)],
)
def test_only_the_answers_ahead_of_a_request_count_as_its_queue(times, ahead, queued, monkeypatch):
    monkeypatch.setattr(fleet, "monotonic", lambda: 0)
    answers = fleet._AnswerTimes(kept=8)
    for time in times:
        answers.add(time)
    assert answers.queued(10, ahead) == queued


def test_time_in_a_queue_puts_off_the_deadline():
    async def main(queued):
        async with connection._Deadline(0, lambda: queued):
            for _ in range(10):
                await asyncio.sleep(0)

    asyncio.run(main(600))
    with pytest.raises(TimeoutError):
        asyncio.run(main(0))


def test_a_cancelled_waiter_loses_no_slot():
    async def main():
        free = ["slot"]
        slots = SlotQueue(lambda: free.pop() if free else None, free.append)
        slot = await slots.enter()
        early, late, last = (asyncio.create_task(slots.enter()) for _ in range(3))
        await asyncio.sleep(0)
        early.cancel()
        slots.leave(slot)
        late.cancel()
        assert await last == "slot"

    asyncio.run(main())


@pytest.mark.parametrize(
    ("caps", "seconds"), [({"rpm": 30}, 118), ({"tpm": 6000}, 295), ({"rpm": 6, "tpm": 6000}, 590)]
)
def test_caps_per_minute_hold_over_all_servers(caps, seconds, clock):
    script = in_turn(completion("A", usage=(100, 400)))
    with ScriptedEndpoint(script) as one, ScriptedEndpoint(script) as two:
        assert texts(ask([one.url, two.url], concurrency=1, **caps)) == ["A"] * 60
    assert clock[0] == pytest.approx(seconds, rel=0.06)


def test_a_request_with_no_reply_costs_no_tokens(clock):
    with ScriptedEndpoint(in_turn(*[error(500)] * 5, "A")) as one:
        assert texts(ask(one.url, ["q" * 1000], tpm=1000)) == ["A"]
    assert clock[0] == 0


@pytest.mark.parametrize("options", [{"rpm": 0}, {"tpm": -1}, {"base_url": []}])
def test_bad_options(options):
    with pytest.raises(InputError, match=r"--(rpm|tpm|base-url)"):
        EndpointModel("m", Settings(), **{"base_url": "http://127.0.0.1/v1", **options})


@pytest.mark.slow
@pytest.mark.parametrize("concurrency", [None, 4])
@pytest.mark.parametrize("fault", [error(500), DROP, error(401), error(403), error(404), Response("<html>")])
def test_a_server_that_dies_is_dropped_and_its_rows_go_to_the_other(fault, concurrency, capsys):
    with (
        ScriptedEndpoint(echo) as good,
        ScriptedEndpoint(lambda r: echo(r) if r.number < 3 else fault) as bad,
    ):
        assert texts(ask([bad.url, good.url], concurrency=concurrency)) == ROWS
    assert capsys.readouterr().err.count(f"Dropped {bad.url}: ") == 1


def test_a_moved_row_keeps_its_attempts(closed_url):
    with ScriptedEndpoint(in_turn(*[error(500)] * 5, "A")) as flaky:
        assert texts(ask([closed_url, flaky.url], ["q"])) == ["A"]


def test_a_bad_row_drops_no_server(capsys):
    def script(request):
        return error(500) if request.prompt == "bad" else "A"

    with ScriptedEndpoint(script) as one, ScriptedEndpoint(script) as two:
        assert [reply.stop for reply in ask([one.url, two.url], ["bad", "q"])] == [Stop.FAILED, Stop.DONE]
    assert [request.prompt for request in one.requests + two.requests].count("bad") == 6
    assert capsys.readouterr().err == ""


def test_a_dropped_server_is_used_again(monkeypatch, capsys):
    monkeypatch.setattr(fleet, "sleep", lambda _: asyncio.sleep(0))
    is_back = threading.Event()

    def restarting(request):
        if request.number < 4:
            return error(404)
        if request.prompt in ROWS:
            is_back.set()
        return request.prompt

    with ScriptedEndpoint(restarting) as one, ScriptedEndpoint(lambda r: is_back.wait(30) and echo(r)) as two:
        assert texts(ask([one.url, two.url], concurrency=1)) == ROWS
    assert f"{one.url} answers again" in capsys.readouterr().err


def test_the_run_stops_when_no_server_is_left(closed_url):
    with pytest.raises(ModelError, match="connection refused; check --base-url"):
        ask([closed_url, f"{closed_url}/other"])


def test_the_command_shares_rows_and_stores_no_secret(tmp_path, closed_url):
    suite, out = write(tmp_path / "suite", {"Med-Exam": exam(20, None)}), tmp_path / "run"
    with ScriptedEndpoint(in_turn("A")) as one, ScriptedEndpoint(in_turn("A")) as two:
        urls = [one.url, two.url, closed_url]
        flags = [word for url in urls for word in ("--base-url", f"{url}?key=opensesame")]
        done = cli("run", suite, "--model", "m", "--out", out, *flags, "--rpm", "60000", "--tpm", "99999999")
    assert done.returncode == 0 and f"Dropped {closed_url}: connection refused" in done.stderr
    assert one.requests and two.requests and len(one.requests + two.requests) == 20
    assert json.loads((out / "run.json").read_text())["base_url"] == ", ".join(sorted(urls))
    assert "opensesame" not in done.stderr + done.stdout
