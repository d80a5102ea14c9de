"""Streams, held to their section of docs/protocol.md."""

import time
from contextlib import closing

import numpy as np
import pytest
from harness import eventually
from protocol import INVALID, NOT_FOUND, OVER_LIMIT, copy, read, refused, write
from steps import Kernel, allocate, fetch, prepare
from wire import CREDIT, INFO, RELEASE, STOP, STREAM, Wire

STEP = """layout(binding = 0) buffer State { uint total; uint last_frame; float last_time; };
layout(push_constant) uniform P { uint amount; uint frame; float time; };
void main() { total += amount; last_frame = frame; last_time = time; }"""
AMOUNT, FRAME, TIME = 1, 2, 3  # the places of these among the step's arguments
STATE = np.dtype([("total", "u4"), ("frame", "u4"), ("time", "f4")])


class Counting:
    """A prepared job that adds one to a total, and reads it."""

    def __init__(self, wire):
        self.wire, self.state = wire, allocate(wire, size=STATE.itemsize)
        step = Kernel(wire, STEP)(State=self.state, amount=1, frame=0, time=0)
        self.job = prepare(wire, step, read(self.state))

    def start(self, **request):
        return self.wire.send(STREAM, {"runs": [[self.job]], **request})

    def total(self):
        return int(fetch(self.wire, self.state, STATE)["total"][0])

    def delivered(self, tag, at_least=0, field="total"):
        """Waits for so many frames, and gives the number and the value of all that have come."""
        while len(self.wire.ticks.get(tag, [])) < at_least:
            assert tag not in self.wire.replies, self.wire.replies[tag]
            self.wire.receive()
        ticks = self.wire.ticks.get(tag, [])
        return [(number, np.frombuffer(data, STATE)[field].item()) for number, (data,) in ticks]

    def finish(self, tag, field="total"):
        self.wire.wait(tag)
        return self.delivered(tag, field=field)


@pytest.fixture
def counting(wire):
    return Counting(wire)


def in_order(frames):
    return [(number, number + 1) for number in range(frames)]


@pytest.mark.parametrize("frames", [1, 300])
def test_every_frame_comes_in_order(either_daemon, frames):
    with closing(Wire(either_daemon.socket)) as wire:
        counting = Counting(wire)
        assert counting.finish(counting.start(credit=1000, frames=frames)) == in_order(frames)
        assert counting.total() == frames


def test_a_frame_has_all_its_reads_or_none(wire):
    first, second = allocate(wire, np.arange(5, dtype="u1")), allocate(wire, size=3)
    runs = [[prepare(wire, read(first), read(second))], [prepare(wire, copy(second, first))]]
    tag = wire.send(STREAM, {"runs": runs, "credit": 3, "frames": 3})
    wire.wait(tag)
    before, after = bytes(range(5)), bytes([0, 0, 0, 3, 4])
    assert wire.ticks[tag] == [(0, [before, bytes(3)]), (1, []), (2, [after, bytes(3)])]


@pytest.mark.parametrize("credit", [0, 3])
def test_a_stream_waits_for_credit(wire, counting, credit):
    tag = counting.start(credit=credit, frames=10)
    counting.delivered(tag, credit)
    for _ in range(20):
        assert counting.total() == credit
    assert counting.delivered(tag) == in_order(credit)
    for given in range(credit + 1, 11):
        wire.call(CREDIT, [tag, 1])
        assert counting.delivered(tag, given) == in_order(given)
    assert counting.finish(tag) == in_order(10)


def test_newest_runs_on_and_delivers_the_latest(wire, counting):
    tag = counting.start(credit=1, newest=True)
    eventually(lambda: counting.total() > 100)
    assert len(counting.delivered(tag)) == 1
    wire.call(CREDIT, [tag, 1])
    number, total = counting.delivered(tag, 2)[1]
    assert total == number + 1 >= 100
    wire.call(STOP, [tag])
    wire.wait(tag)


def test_newest_always_delivers_its_last_frame(wire, counting):
    tag = counting.start(credit=0, frames=50, newest=True)
    eventually(lambda: counting.total() == 50)
    wire.call(CREDIT, [tag, 1])
    assert counting.finish(tag) == [(49, 50)]


def test_newest_frames_are_whole_and_rise(wire, counting):
    tag = counting.start(credit=1, frames=400, newest=True)
    frames = counting.delivered(tag, 1)
    while frames[-1][0] < 399:
        wire.call(CREDIT, [tag, 1])
        frames = counting.delivered(tag, len(frames) + 1)
    assert counting.finish(tag) == sorted(set(frames))
    assert all(total == number + 1 for number, total in frames)


def test_no_frame_starts_before_its_time(counting):
    began = time.monotonic()
    tag = counting.start(credit=100, frames=8, rate=20)
    for number in range(8):
        counting.delivered(tag, number + 1)
        assert time.monotonic() - began >= number / 20
    assert counting.finish(tag) == in_order(8)


def test_clocks(counting):
    runs = [[counting.job, None, [0, FRAME, "frame", 0, TIME, "time"]]]
    tag = counting.start(runs=runs, credit=40, frames=40, timestep=0.25)
    assert counting.finish(tag, "frame") == [(n, n) for n in range(40)]
    assert counting.delivered(tag, field="time") == [(n, n / 4) for n in range(40)]


def test_runs_alternate_with_their_own_changes(counting):
    runs = [[counting.job, [0, AMOUNT, 100]], [counting.job], [counting.job, [0, AMOUNT, 10]]]
    frames = counting.finish(counting.start(runs=runs, credit=7, frames=7))
    assert [total for _, total in frames] == [100, 101, 111, 211, 212, 222, 322]


def test_two_runs_swap_a_pair_of_textures(wire):
    kernel = Kernel(
        wire,
        """layout(binding = 0) uniform usampler2D old;
        layout(binding = 1, r32ui) uniform uimage2D new;
        void main() { imageStore(new, ivec2(0), texelFetch(old, ivec2(0), 0) * 2 + 1); }""",
    )
    shape = {"texture": "2d", "format": "r32ui", "extent": [1, 1, 1]}
    pair = allocate(wire, **shape), allocate(wire, **shape)
    runs = [[prepare(wire, kernel(old=a, new=b), read(b))] for a, b in (pair, pair[::-1])]
    tag = wire.send(STREAM, {"runs": runs, "credit": 20, "frames": 20})
    wire.wait(tag)
    got = [int.from_bytes(data, "little") for _, (data,) in wire.ticks[tag]]
    assert got == [2**n - 1 for n in range(1, 21)]


@pytest.mark.parametrize(
    "pace", [{"credit": 2}, {"credit": 1 << 20}, {"credit": 1, "newest": True}, {"rate": 0.001}]
)
def test_stop(wire, counting, pace):
    tag = counting.start(**{"credit": 5, **pace})
    counting.delivered(tag, 1)
    wire.call(STOP, [tag])
    frames = counting.finish(tag)
    total = counting.total()
    assert wire.call(STOP, [tag]) is None
    assert wire.call(CREDIT, [tag, 5]) is None
    assert counting.total() == total
    assert counting.delivered(tag) == frames


def test_a_stream_keeps_what_it_uses(wire, counting):
    tag = counting.start(credit=0, frames=5)
    wire.call(RELEASE, {"id": counting.job})
    wire.call(RELEASE, counting.state)
    wire.call(CREDIT, [tag, 5])
    assert counting.finish(tag) == in_order(5)


@pytest.mark.parametrize(
    "pace", [{"credit": 0}, {"credit": 1 << 20}, {"credit": 0, "newest": True}, {"rate": 0.001}]
)
def test_a_stream_goes_with_its_client(start, pace):
    daemon = start()
    with closing(Wire(daemon.socket)) as watcher:
        with closing(Wire(daemon.socket)) as wire:
            counting = Counting(wire)
            counting.start(**{"credit": 5, **pace})
            counting.total()

        def is_idle():
            before = watcher.call(INFO, {})
            time.sleep(0.1)
            return before["clients"] == 1 and watcher.call(INFO, {})["jobs"] == before["jobs"]

        eventually(is_idle)
        counting = Counting(watcher)
        assert counting.finish(counting.start(credit=3, frames=3)) == in_order(3)


def test_a_client_that_reads_nothing_holds_up_only_its_own_stream(daemon, counting):
    with closing(Wire(daemon.socket)) as deaf:
        job = prepare(deaf, read(allocate(deaf, size=1 << 20)))
        first = deaf.call(INFO, {})["jobs"]
        deaf.send(STREAM, {"runs": [[job]], "credit": 2000, "frames": 2000})
        assert counting.finish(counting.start(credit=200, frames=200)) == in_order(200)

        def jobs_stop():
            before = counting.wire.call(INFO, {})["jobs"]
            time.sleep(0.2)
            return counting.wire.call(INFO, {})["jobs"] == before

        eventually(jobs_stop)
        assert counting.wire.call(INFO, {})["jobs"] - first < 200 + 500


def test_limits(wire, counting):
    with refused(OVER_LIMIT, naming="64"):
        wire.wait(counting.start(runs=[[counting.job]] * 65, credit=1, frames=1))
    tags = [counting.start(runs=[[counting.job]] * 64, credit=0, frames=2) for _ in range(16)]
    with refused(OVER_LIMIT, naming="16"):
        wire.wait(counting.start(credit=1, frames=1))
    for tag in tags:
        wire.call(CREDIT, [tag, 2])
    assert [len(counting.finish(tag)) for tag in tags] == [2] * 16
    assert counting.finish(counting.start(credit=1, frames=1)) == [(0, 33)]


def test_bad_streams_run_nothing(wire, counting):
    job = counting.job
    for status, change in [
        (INVALID, {"runs": []}),
        (NOT_FOUND, {"runs": [[job], [65535]]}),
        (INVALID, {"runs": [[job], [prepare(wire, write(counting.state))]]}),
        (NOT_FOUND, {"runs": [[job], [job, [0, 99, 1]]]}),
        (INVALID, {"runs": [[job, None, [0, FRAME, "moon"]]]}),
        (INVALID, {"runs": [[job, None, [0, FRAME]]]}),
        (INVALID, {"runs": [[job], [job, None, [7, FRAME, "frame"]]]}),
        (INVALID, {"rate": -1}),
        (INVALID, {"rate": float("nan")}),
        (INVALID, {"credit": None}),
    ]:
        with refused(status):
            wire.wait(counting.start(**{"credit": 9, "frames": 4, **change}))
        assert counting.total() == 0, change
