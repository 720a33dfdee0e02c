"""The limit against model servers, on a simulated clock."""

import heapq
import itertools
import random
from collections import deque
from dataclasses import dataclass

import pytest

from medbench.models.endpoint.concurrency import CEILING, ConcurrencyLimit


def alike(dice, row):
    return 50


def varied(dice, row):
    return 5 + dice.lognormvariate(4, 1)


def by_dataset(dice, row):
    return (2, 400, 30)[row // 300 % 3] * dice.lognormvariate(0, 0.5)


@dataclass
class Outcome:
    used: float
    """The share of the server's capacity."""
    refused: float
    limits: list
    """At each answer."""


def simulate(capacities, rows, *, queues, lengths=alike, stray=0.0, seed=0):
    """The server has each of `capacities` for an equal share of the rows, and writes a token a second."""
    dice, limit, order = random.Random(seed), ConcurrencyLimit(CEILING, is_fixed=False), itertools.count()
    running, waiting, limits = [], deque(), []
    now = busy = offered = 0.0
    sent = refused = 0
    while len(limits) < rows:
        capacity = capacities[len(limits) * len(capacities) // rows]
        while (in_flight := len(running) + len(waiting)) < limit.value:
            if (in_flight >= capacity and not queues) or dice.random() < stray:
                refused += 1
                limit.refused()
            else:
                sent += 1
                waiting.append((limit.ticket(in_flight + 1), now, lengths(dice, sent)))
        while waiting and len(running) < capacity:
            request = waiting.popleft()
            heapq.heappush(running, (now + request[2], next(order), request))
        working = min(capacity, len(running))
        end, _, (ticket, began, tokens) = heapq.heappop(running)
        busy, offered, now = busy + working * (end - now), offered + capacity * (end - now), end
        limit.answered(ticket, (now - began) * dice.uniform(0.95, 1.05), tokens)
        limits.append(limit.value)
    return Outcome(busy / offered, refused / (refused + sent), limits)


def rows_for(capacity):
    return max(2000, 60 * capacity)


@pytest.mark.parametrize("lengths", [alike, varied, by_dataset])
@pytest.mark.parametrize("capacity", [1, 3, 8, 48, 300])
def test_a_server_that_refuses_is_kept_full_and_seldom_refuses(capacity, lengths):
    outcome = simulate([capacity], rows_for(capacity), queues=False, lengths=lengths)
    assert outcome.used > 0.85
    assert outcome.refused < 0.04


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("lengths", [alike, varied, by_dataset])
@pytest.mark.parametrize("capacity", [1, 3, 8, 48, 300])
def test_a_server_that_queues_is_kept_full_with_a_short_queue(capacity, lengths, seed):
    outcome = simulate([capacity], rows_for(capacity), queues=True, lengths=lengths, seed=seed)
    assert outcome.used > 0.8
    assert sorted(outcome.limits)[len(outcome.limits) // 2] <= 4 * capacity


@pytest.mark.parametrize("queues", [False, True])
@pytest.mark.parametrize("capacities", [(48, 8), (8, 48), (100, 1, 100), (600, 8)])
def test_a_change_of_capacity_is_followed(capacities, queues):
    outcome = simulate(capacities, 50 * max(*capacities, 120), queues=queues, lengths=varied)
    last = sorted(outcome.limits[-1000:])[500]
    assert 0.9 * capacities[-1] <= last <= 4 * capacities[-1]
    assert outcome.refused < 0.06


@pytest.mark.parametrize("lengths", [alike, varied, by_dataset])
def test_room_to_spare_is_found_by_doubling_up_to_the_ceiling(lengths):
    limits = simulate([10_000], 3000, queues=True, lengths=lengths).limits
    assert [value for value, _ in itertools.groupby(limits)] == [4, 8, 16, 32, 64, 128, 256, 512]


def test_one_stall_does_not_end_the_climb():
    limit = ConcurrencyLimit(CEILING, is_fixed=False)
    for answer in range(60):
        limit.answered(limit.ticket(limit.value), 9 if 2 <= answer < 10 else 1, 1)
    assert limit.value == 64


def test_stray_refusals_do_not_close_every_slot():
    assert simulate([8], 3000, queues=False, lengths=varied, stray=0.05).used > 0.7


def test_a_fixed_limit_falls_and_recovers():
    limit, values = ConcurrencyLimit(8, is_fixed=True), []
    for _ in range(6):
        limit.refused()
    for _ in range(50):
        limit.answered(limit.ticket(1), 1, 1)
    assert limit.value == 2, "slots that nobody waits for stay closed"
    for _ in range(90):
        values.append(limit.value)
        limit.answered(limit.ticket(limit.value), limit.value, 1)
    assert (max(values[:4]), max(values), values[-1]) == (2, 8, 8)


@pytest.mark.parametrize(("is_fixed", "failures", "value"), [(False, 2, 4), (False, 4, 2), (True, 50, 8)])
def test_a_round_of_failures_halves_an_adaptive_limit_once(is_fixed, failures, value):
    limit = ConcurrencyLimit(8, is_fixed=is_fixed)
    ticket = limit.ticket(limit.value)
    for _ in range(failures):
        limit.failed(ticket)
    assert limit.value == value
