"""What clients may queue and hold, and in what order they are served."""

from contextlib import closing

import pytest
from gate import gate
from harness import eventually
from protocol import (
    CANCELLED,
    DENIED,
    EXPIRED,
    INVALID,
    NO_MEMORY,
    OVER_LIMIT,
    create,
    dispatch,
    fill,
    glsl,
    read,
    refused,
    span,
    words,
)
from wire import (
    CANCEL,
    INFO,
    JOB,
    KERNEL,
    OPEN,
    PEERS,
    PREPARE,
    PUBLISH,
    RELEASE,
    RUN,
    Wire,
)


def test_a_queued_job_expires_while_the_gpu_is_still_held(daemon):
    with gate(daemon) as held:
        wire = held.wire
        create(wire, 3, 4)
        wire.call(PREPARE, {"id": 4, "steps": [fill(3, value=8)]})
        running = held.hold()
        patient = wire.send(JOB, {"steps": [read(3)], "deadline": 600_000_000})
        hasty = wire.send(JOB, {"steps": [fill(3, value=7)], "deadline": 20_000})
        for tag in hasty, wire.send(RUN, [4, None, 1]):
            with refused(EXPIRED, naming="deadline"):
                wire.wait(tag)
        assert running not in wire.replies
        held.open()
        wire.wait(patient)
        assert wire.job(read(3)) == [words(0)]


def test_a_slow_job_of_another_client_expires_too(daemon, wire):
    create(wire, 1, 4)
    with gate(daemon) as held:
        held.hold()
        with refused(EXPIRED):
            wire.call(JOB, {"steps": [fill(1, value=7)], "timed": True, "deadline": 20_000})
    assert wire.job(read(1)) == [words(0)]


def test_cancelling_ends_only_the_named_jobs_that_have_not_started(daemon):
    with gate(daemon) as held:
        wire = held.wire
        create(wire, 3, 12)
        running = held.hold()
        tags = [wire.send(JOB, {"steps": [fill(3, 4 * i, 4, value=7)]}) for i in range(3)]
        wire.call(CANCEL, [tags[2], running, tags[0], 12345])
        for tag in tags[0], tags[2]:
            with refused(CANCELLED):
                wire.wait(tag)
        held.open()
        wire.wait(running)
        assert wire.job(read(3)) == [words(0, 7, 0)]


@pytest.mark.parametrize("tags", [["a"], {}, [1] * 4097])
def test_a_bad_cancel_is_refused(wire, tags):
    with refused(INVALID, OVER_LIMIT):
        wire.call(CANCEL, tags)


LOG = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Log { uint count; uint entries[]; } log;
layout(push_constant) uniform Push { uint who; };
void main() { log.entries[log.count++] = who; }
"""


def unfinished(wire):
    return sum(peer["unfinished_jobs"] for peer in wire.call(PEERS, {}))


def test_a_deep_queue_does_not_get_more_turns(start):
    daemon = start()
    with closing(Wire(daemon.socket)) as greedy, closing(Wire(daemon.socket)) as modest:
        create(greedy, 1, 4 * 44)
        greedy.call(PUBLISH, {"id": 1, "name": "log"})
        modest.call(OPEN, {"id": 1, "kind": "buffer", "name": "log"})
        for wire in greedy, modest:
            wire.call(KERNEL, glsl(2, LOG))
        with gate(daemon) as held:
            running = held.hold()
            for who, (wire, count) in enumerate([(greedy, 40), (modest, 3)]):
                for _ in range(count):
                    wire.send(JOB, {"steps": [dispatch(2, log=span(1), who=who)], "timed": True})
                wire.call(INFO, {})
            assert unfinished(modest) == 44
            held.open()
            held.wire.wait(running)
        assert greedy.job(read(1, 0, 32)) == [words(43, 0, 1, 0, 1, 0, 1, 0)]


def test_jobs_past_the_limit_wait_their_turn(start):
    daemon = start("--client-jobs", "3")
    with gate(daemon) as held, closing(Wire(daemon.socket)) as other:
        tags = [held.hold()] + [held.wire.send(JOB, {"steps": [read(1, 0, 4)]}) for _ in range(9)]
        eventually(lambda: unfinished(other) >= 3)
        assert unfinished(other) == 3
        held.open()
        for tag in tags:
            held.wire.wait(tag)


def test_the_object_limit_counts_every_kind(start):
    with closing(Wire(start("--client-objects", "3").socket)) as wire:
        create(wire, 1, 4)
        wire.call(KERNEL, glsl(2))
        wire.call(PREPARE, {"id": 3, "steps": [read(1)]})
        with refused(OVER_LIMIT, naming="--client-objects"):
            create(wire, 4, 4)
        wire.call(RELEASE, {"id": 2})
        create(wire, 4, 4)


def test_kernels_count_as_memory(start):
    with closing(Wire(start("--client-memory", "64K").socket)) as wire:
        with refused(NO_MEMORY):
            for number in range(1, 100):
                wire.call(KERNEL, glsl(number))
        for held in range(1, number):
            wire.call(RELEASE, {"id": held})
        assert [peer["memory"] for peer in wire.call(PEERS, {})][-1] == 0


def test_an_owner_has_only_so_many_connections(start):
    daemon = start("--owner-clients", "2")
    with closing(Wire(daemon.socket)) as first:
        eventually(lambda: first.call(INFO, {})["clients"] == 1)
        with closing(Wire(daemon.socket)), refused(DENIED, naming="--owner-clients"):
            Wire(daemon.socket)
        eventually(lambda: first.call(INFO, {})["clients"] == 1)
        Wire(daemon.socket).close()
