"""The daemon's side of the short cut through shared memory. tests/unit has the races."""

import json
import mmap
import os
import struct
from contextlib import ExitStack, closing

import msgpack
import pytest
from harness import eventually, launch
from protocol import INVALID, create, frame, memfd, read, refused, words, write
from wire import DATA, DONE, HEADER, INFO, JOB, MAILBOXES, Wire

SIZE, REPLIES = 16384, 8192
CLOSED, OPEN, FILLED = range(3)
STATE = struct.Struct("<Q")


@pytest.fixture(scope="module")
def daemon():
    with ExitStack() as stack:
        yield launch(stack, "--polling", "always")


class Counted:
    """A socket that counts the bytes received, which a client needs to open its mailbox."""

    def __init__(self, incoming, count):
        self.incoming, self.count, self.close = incoming, count, incoming.close

    def read(self, size):
        self.count += size
        return self.incoming.read(size)


def share(wire):
    with memfd(SIZE) as descriptor:
        wire.call(MAILBOXES, {}, descriptor=descriptor)
        return mmap.mmap(descriptor, SIZE)


def test_only_a_daemon_that_polls_offers_them(start, wire):
    assert "hatches" in wire.welcome["features"]
    with closing(Wire(start("--polling", "never").socket)) as other:
        assert "hatches" not in other.welcome["features"]


def test_a_reply_takes_the_mailbox_only_if_nothing_is_ahead_of_it(wire):
    hello = msgpack.packb([0, "", wire.welcome])
    wire.incoming = Counted(wire.incoming, HEADER.size + len(hello))
    memory = share(wire)
    create(wire, 1, 4)
    STATE.pack_into(memory, REPLIES, (wire.incoming.count - 1) * 4 + OPEN)
    assert wire.job(write(1), read(1), bulk=words(7)) == [words(7)]

    STATE.pack_into(memory, REPLIES, wire.incoming.count * 4 + OPEN)
    tag = wire.send(JOB, {"steps": [read(1)]})
    eventually(lambda: memory[REPLIES] % 4 == FILLED)
    data = frame(DATA, msgpack.packb([0]), words(7), tag)
    assert memory[REPLIES + 8 :][: len(data)] == data
    assert memory[REPLIES + 8 + len(data) + 1] == DONE


def test_garbage_in_a_mailbox_costs_only_its_own_connection(daemon, wire):
    with closing(Wire(daemon.socket)) as vandal, pytest.raises(ConnectionError):
        memory = share(vandal)
        create(vandal, 1, 4)
        memory[8:REPLIES] = os.urandom(REPLIES - 8).replace(b"K", b"k")
        for _ in range(100_000):  # until it catches the mailbox open
            vandal.send(JOB, {"steps": [read(1)]})
            vandal.receive()
            STATE.pack_into(memory, 0, (1 << 64) - 4 + FILLED)
    assert wire.call(INFO, {})["restarts"] == 0


def test_bad_offers_are_refused(wire):
    with refused(INVALID):
        wire.call(MAILBOXES, {})
    for size, seals in [(SIZE - 1, {}), (SIZE, {"seals": 0})]:
        with memfd(size, **seals) as descriptor, refused(INVALID):
            wire.call(MAILBOXES, {}, descriptor=descriptor)
    share(wire)
    with refused(INVALID, naming="already"):
        share(wire)


@pytest.mark.parametrize("in_flight", [1, 8])
def test_the_library_gets_right_results(kiln, in_flight):
    flags = "--clients", 2, "--in-flight", in_flight, "--size", "2x2", "--seconds", 0.5, "--json"
    report = json.loads(kiln("bench", *flags))
    assert report["verified"] > 0
    assert report["wrong"] == 0
