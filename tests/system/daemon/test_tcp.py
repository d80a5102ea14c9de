"""The secure channel and its handshake, against an independent implementation of Noise."""

import fcntl
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import msgpack
import pytest
from harness import KILND, eventually
from network import Site, free_port, hangs_up
from protocol import (
    DENIED,
    MALFORMED,
    MIB,
    UNSUPPORTED,
    create,
    frame,
    next_frame,
    read,
    refused,
    write,
)
from relay import Relay
from wire import HELLO, INFO, JOB, OPEN, PUBLISH

GREETING = frame(HELLO, msgpack.packb({"version": 1}))
UNFINISHED_HANDSHAKES = 512


@pytest.fixture
def open_site(start):
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(Site(start, *flags))


@pytest.fixture
def site(open_site):
    return open_site()


def stop_sending(channel):
    with suppress(OSError):  # the daemon may have reset the connection already
        channel.socket.shutdown(socket.SHUT_WR)


def flipped(data, index):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


def test_data_of_any_size_comes_back_whole(site):
    wire = site.wire()
    assert "shared_memory" not in wire.welcome["features"]
    for number, size in enumerate([1, 1025, 4096, 65519, 65520, 262148, 5 * MIB + 3], 1):
        data = os.urandom(size)
        create(wire, number, size)
        assert wire.job(write(number), read(number), read(number), bulk=data) == [data, data]


def test_many_requests_in_one_record_and_one_request_in_many(site):
    wire = site.wire()
    tags = range(1000, 4000)
    wire.socket.sendall(b"".join(frame(INFO, b"\x80", tag=tag) for tag in tags))
    assert all(wire.wait(tag)["clients"] == 2 for tag in tags)
    for byte in frame(INFO, b"\x80", tag=5000):
        wire.socket.sendall(bytes([byte]))
        wire.socket.sendall(b"")
    assert wire.wait(5000)["clients"] == 2


def test_a_handshake_may_come_a_byte_at_a_time(site):
    channel = site.channel()
    for byte in channel.call[:-1]:
        channel.socket.sendall(bytes([byte]))
        time.sleep(0.001)
    channel.call = channel.call[-1:]
    assert channel.shake() == {"patience": 30000}
    channel.sendall(b"")
    eventually(lambda: site.info("clients") == 2)


def test_ipv6_and_names(open_site):
    try:
        port = free_port("::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    named = free_port()
    site = open_site("--listen", f"tcp:[::1]:{port}", "--listen", f"tcp:localhost:{named}")
    for address in ("::1", port), ("localhost", named):
        assert site.wire(address=address).call(INFO, {})["owner"] == "token:first"


def test_a_replayed_session_gets_no_further_than_the_answer(site):
    original = site.channel()
    original.shake()
    first_record = original.seal(GREETING)
    original.socket.sendall(first_record)
    assert original.read(1) == b"K"

    replay = site.channel()
    replay.socket.sendall(original.call)
    assert len(replay.next_record()) > 48
    assert site.info("clients") == 2
    replay.socket.sendall(first_record)
    assert hangs_up(replay.socket) == b""
    assert (site.info("clients"), site.refusals()) == (2, 1)


def test_every_byte_of_a_call_counts(site):
    for index in range(len(site.channel().call)):
        channel = site.channel()
        channel.socket.sendall(flipped(channel.call, index))
        stop_sending(channel)
        assert len(hangs_up(channel.socket)) <= 3, index
    assert site.refusals() == len(channel.call)
    assert site.daemon.log().count("refused 127.0.0.1:") == 10


def test_refusals_tell_a_wrong_token_from_a_wrong_version(site):
    other = site.new_token("other")
    wrong_secret, unknown_id = site.token[:22] + other[22:], "kiln1_" + "0" * 16 + other[22:]
    for token in wrong_secret, unknown_id:
        with refused(DENIED):
            site.wire(token)
    with refused(UNSUPPORTED):
        site.wire(version=2)
    plain = site.channel()
    plain.socket.sendall(GREETING)
    assert hangs_up(plain.socket) in (b"", bytes([0, 1, MALFORMED]))
    assert site.info("clients") == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda first, second: first + flipped(second, 5),
        lambda first, second: first + flipped(second, -1),
        lambda first, second: first + first + second,
        lambda first, second: second + first,
        lambda first, second: first + b"\0\0" + second,
        lambda first, second: first + second[:-1],
    ],
    ids=["body", "tag", "repeated", "swapped", "empty", "truncated"],
)
def test_a_spoilt_record_has_no_effect_and_ends_the_connection(site, spoil):
    wire = site.wire(site.new_token("mine", owner=f"user:{os.geteuid()}"))
    create(wire, 1, 4)
    wire.call(PUBLISH, {"id": 1, "name": "target"})
    request = frame(JOB, msgpack.packb({"steps": [write(1)]}), b"evil")
    channel = wire.channel
    with channel.turn:
        channel.socket.sendall(spoil(channel.seal(b""), channel.seal(request)))
        stop_sending(channel)
    with pytest.raises(ConnectionResetError):
        wire.wait(77)
    eventually(lambda: site.info("clients") == 1)
    site.admin.call(OPEN, {"id": 1, "kind": "buffer", "name": "target"})
    assert site.admin.job(read(1)) == [bytes(4)]


def test_an_unfinished_handshake_is_closed_in_time(open_site):
    site = open_site("--peer-timeout", "1")
    silent, partial, unproved = site.channel(), site.channel(), site.channel()
    partial.socket.sendall(partial.call[:30])
    unproved.shake()
    assert [hangs_up(each.socket) for each in (silent, partial, unproved)] == [b""] * 3
    assert site.refusals() == 3


def test_a_crowd_from_one_source_pushes_out_only_its_own(site):
    lone = site.channel(source="127.0.0.2")
    crowd = [site.keep(socket.create_connection(site.address)) for _ in range(600)]
    excess = len(crowd) + 1 - UNFINISHED_HANDSHAKES
    eventually(lambda: site.refusals() >= excess)
    assert all(hangs_up(each) == b"" for each in crowd[:excess])
    lone.shake()
    lone.sendall(GREETING)
    assert lone.read(1) == b"K"
    assert site.wire().call(INFO, {})["clients"] == 3


def test_the_daemon_beats_for_an_impatient_client(open_site):
    channel = open_site("--peer-timeout", "100000").channel(patience=100)
    channel.shake()
    channel.sendall(b"")
    assert [channel.open() for _ in range(5)] == [b""] * 5


def clog(wire):
    """Asks for more than the sockets and the credit hold, so that the daemon stops reading."""
    create(wire, 1, 4 * MIB)
    return [wire.send(JOB, {"steps": [read(1)]}) for _ in range(24)]


@pytest.mark.parametrize("state", ["idle", "clogged", "clogged both ways"])
def test_a_stalled_peer_is_dropped_and_its_memory_freed(open_site, state):
    site = open_site("--peer-timeout", "2")
    with Relay(site.address[1]) as relay:
        wire = site.wire(address=("127.0.0.1", relay.port))
        create(wire, 2, MIB)
        if state != "idle":
            clog(wire)
        if state == "clogged both ways":
            wire.send(JOB, {"steps": [write(2, 0, 400000)]}, bytes(400000))
        time.sleep(0.5)
        assert site.info("memory_used") >= MIB
        relay.stall()
        eventually(lambda: (site.info("clients"), site.info("memory_used")) == (1, 0))
    assert "no sign of life" in site.daemon.log()


def test_a_live_peer_stays_though_idle_paused_or_slow(open_site):
    site = open_site("--peer-timeout", "2")
    idle, paused = site.wire(), site.wire()
    tags = clog(paused)
    with Relay(site.address[1], rate=16000) as relay:
        slow, data = site.wire(address=("127.0.0.1", relay.port)), os.urandom(65000)
        create(slow, 1, len(data))
        slow.job(write(1), bulk=data)  # one record, which takes twice the daemon's patience
        relay.rate = None
        assert slow.job(read(1)) == [data]
    assert idle.call(INFO, {})["owner"] == "token:first"
    for tag in tags:
        paused.wait(tag)
        assert paused.reads.pop(tag) == [bytes(4 * MIB)]


def test_a_peer_that_cannot_send_stays_while_it_reads(open_site):
    site = open_site("--peer-timeout", "2")
    wire, data = site.wire(), os.urandom(16 * MIB)
    create(wire, 2, len(data))
    tags = clog(wire)
    with ThreadPoolExecutor(1) as pool:
        upload = pool.submit(wire.send, JOB, {"steps": [write(2), read(2)]}, data)
        for _ in range(20):
            wire.channel.plain += b"".join(wire.channel.open() for _ in range(8))
            time.sleep(0.25)
        for tag in tags:
            wire.wait(tag)
            del wire.reads[tag]
    wire.wait(upload.result())
    assert wire.reads[upload.result()] == [data]


def test_a_connection_too_many_is_told_so_through_the_channel(open_site):
    site = open_site("--owner-clients", "3")
    wires, second = [site.wire() for _ in range(3)], site.channel()
    second.shake()
    second.sendall(GREETING)
    _, tag, (status, text, _), _ = next_frame(second)
    assert (tag, status) == (0, DENIED)
    assert "--owner-clients" in text
    with pytest.raises(ConnectionResetError):
        second.read(1)
    assert all(wire.call(INFO, {})["owner"] == "token:first" for wire in wires)


def refusal(*flags):
    done = subprocess.run([KILND, *flags], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode != 0
    return done.stderr


def test_a_port_or_a_socket_that_is_being_taken_is_left_alone(site, tmp_path):
    assert "in use" in refusal(
        "--listen", f"tcp:127.0.0.1:{site.address[1]}", "--state-dir", tmp_path
    )

    # Another daemon has got as far as its lock, and does not listen yet.
    path = site.daemon.socket.with_name("raced.sock")
    with open(f"{path}.lock", "w") as lock, socket.socket(socket.AF_UNIX) as bound:
        fcntl.flock(lock, fcntl.LOCK_EX)
        bound.bind(str(path))
        before = path.stat()
        assert "another program" in refusal("--listen", f"unix:{path}", "--state-dir", tmp_path)
        assert path.stat() == before
