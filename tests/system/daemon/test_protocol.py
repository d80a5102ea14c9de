"""docs/protocol.md, statement by statement: frames, requests and shared memory."""

import fcntl
import mmap
import os
import socket
from contextlib import closing
from unittest.mock import ANY

import msgpack
import numpy as np
import pytest
from harness import eventually
from protocol import (
    INVALID,
    MALFORMED,
    MIB,
    NOT_FOUND,
    OK,
    OUT_OF_RANGE,
    OVER_LIMIT,
    SHARED_UNIT,
    SPARE,
    TOP,
    UNSUPPORTED,
    copy,
    create,
    dispatch,
    fill,
    frame,
    glsl,
    has_closed,
    memfd,
    next_frame,
    read,
    refused,
    run,
    span,
    status_of,
    words,
    write,
)
from protocol import bystander as bystander
from wire import (
    BUFFER,
    DATA,
    DONE,
    HEADER,
    HELLO,
    INFO,
    JOB,
    KERNEL,
    LIST,
    OPEN,
    PREPARE,
    PUBLISH,
    RELEASE,
    REMOVE,
    RUN,
    RefusedError,
    Wire,
)

# ---- Frames


def test_reads_come_numbered_before_one_done(wire):
    create(wire, 1, 8)
    job = msgpack.packb({"steps": [write(1), read(1, 4), read(1, 1, 2)]})
    wire.socket.sendall(frame(JOB, job, b"abcdefgh", tag=0xFFFFFFFF))
    assert next_frame(wire.incoming) == (DATA, 0xFFFFFFFF, [0], b"efgh")
    assert next_frame(wire.incoming) == (DATA, 0xFFFFFFFF, [1], b"bc")
    kind, tag, (status, _, times), bulk = next_frame(wire.incoming)
    assert (kind, tag, status, len(times), bulk) == (DONE, 0xFFFFFFFF, OK, 2, b"")
    assert status_of(wire, INFO, b"\x80") == OK  # so nothing more came in between


def test_a_frame_may_come_a_byte_at_a_time(wire, bystander):
    create(wire, 1, 5)
    for byte in frame(JOB, msgpack.packb({"steps": [write(1), read(1)]}), b"drips"):
        wire.socket.sendall(bytes([byte]))
        bystander.call(INFO, {})  # the daemon has seen the byte, and is not waiting for the next
    wire.wait(77)
    assert wire.reads[77] == [b"drips"]


def test_unknown_keys_and_items_are_skipped(wire):
    create(wire, 1, 4, colour={"deep": [1.5, b"\xff"]})
    step = {"op": b"read", "args": {"from": {"id": 1, "later": 2}}, "label": "x", 7: 7}
    wire.call(PREPARE, {"id": 2, "steps": [step], "timed": None, "priority": 3})
    assert run(wire, [2, None, None, "from a later version"]) == [bytes(4)]


@pytest.mark.parametrize("kind", [0, 100, DONE, DATA, 255])
def test_unknown_request_leaves_the_connection_open(wire, kind):
    with refused(UNSUPPORTED):
        wire.call(kind, {}, bytes(100_000))
    assert wire.call(INFO, {})["protocol"] == 1


@pytest.mark.parametrize(
    "packed",
    [b"", b"\xc1", b"\x80\x80", b"\x81\xa2id", b"\xa5ab", b"\xdd\xff\xff\xff\xff", b"\xdf\xff\xff"],
)
def test_bad_msgpack_leaves_the_connection_open(wire, packed):
    assert status_of(wire, INFO, packed) == MALFORMED
    assert status_of(wire, INFO, b"\x80") == OK


@pytest.mark.parametrize("kind", range(BUFFER, RUN + 1))
def test_messages_of_the_wrong_shape_are_refused(wire, kind):
    keys = ["id", "size", "name", "kind", "steps", "files", "language"]
    for message in [dict.fromkeys(keys, odd) for odd in (-1, 1.5, [[]], {"a": 1}, True)] + [["x"]]:
        if kind != JOB or isinstance(message, dict):
            with refused(INVALID):
                wire.call(kind, message)


@pytest.mark.parametrize(
    ("header", "status"),
    [
        (b"GET / HTTP/1.1\r\n", MALFORMED),
        (HEADER.pack(b"K", INFO, 2, 1, 0, 0), MALFORMED),
        (b"K\x02\x00\x01" + words(1, 0, 0), MALFORMED),
        (HEADER.pack(b"K", INFO, 0, 1, 16 * MIB + 1, 0), OVER_LIMIT),
        (HEADER.pack(b"K", JOB, 0, 1, 1, 256 * MIB + 1), OVER_LIMIT),
    ],
)
def test_bad_header_is_explained_and_ends_the_connection(wire, header, status):
    wire.socket.sendall(header)
    kind, tag, message, _ = next_frame(wire.incoming)
    assert (kind, tag, message[0], bool(message[1]), message[2]) == (DONE, 0, status, True, None)
    assert has_closed(wire)


@pytest.mark.parametrize("kept", [1, HEADER.size, HEADER.size + 5, -1])
def test_a_cut_frame_has_no_effect(wire, bystander, kept):
    create(wire, 1, 4096)
    wire.call(PUBLISH, {"id": 1, "name": "cut"})
    whole = frame(JOB, msgpack.packb({"steps": [write(1)]}), b"\xff" * 4096)
    wire.socket.sendall(whole[:kept])
    wire.close()
    eventually(lambda: bystander.call(INFO, {})["clients"] == 1)
    bystander.call(OPEN, {"id": 2, "kind": "buffer", "name": "cut"})
    assert bystander.job(read(2)) == [bytes(4096)]
    bystander.call(RELEASE, {"id": 2})


def test_damaged_messages_each_get_one_reply(wire):
    create(wire, 1, 64)
    steps = [fill(1, 0, 16, value=7), copy(span(1, 0, 16), span(1, 32)), read(1, 8, 8)]
    packed = np.frombuffer(msgpack.packb({"steps": steps}), np.uint8)
    random, refusals = np.random.default_rng(1), 0
    for tag in range(1000, 2000):
        damaged = packed.copy()
        damaged[random.integers(len(packed), size=2)] = random.integers(256, size=2)
        wire.socket.sendall(frame(JOB, damaged.tobytes(), tag=tag))
        try:
            wire.wait(tag)
        except RefusedError:
            refusals += 1
    assert 0 < refusals < 1000
    assert not wire.replies


# ---- Requests


def first_reply(daemon, kind, message):
    with socket.socket(socket.AF_UNIX) as fresh, fresh.makefile("rb") as incoming:
        fresh.settimeout(60)
        fresh.connect(str(daemon.socket))
        fresh.sendall(frame(kind, msgpack.packb(message)))
        return next_frame(incoming)[2]


def test_hello_comes_first_and_settles_the_version(daemon, wire):
    assert wire.welcome["generation"] == wire.call(INFO, {})["generation"]
    assert first_reply(daemon, HELLO, {"version": 99})[2]["version"] == 1
    assert first_reply(daemon, HELLO, {"version": 0})[0] == UNSUPPORTED
    assert first_reply(daemon, INFO, {})[0] != OK


def test_info_counts(wire):
    before = wire.call(INFO, {})
    assert {"version", "memory_limit", "compilations"} <= before.keys()
    assert {"name", "type", "driver", "memory", "largest_binding"} <= before["device"].keys()
    assert {"binding_alignment", "subgroup_size", "loop_limit"} <= before["device"].keys()
    create(wire, 1, MIB)
    wire.job(fill(1))
    after = wire.call(INFO, {})
    grown = [after[key] - before[key] for key in ("memory_used", "jobs", "batches")]
    assert (grown, after["clients"]) == ([MIB, 1, 1], 2)


def test_ids_are_one_space_from_1_to_65535(wire):
    create(wire, 65535, 4)
    for number in (0, 65535, 65536, TOP):
        with refused(INVALID, OVER_LIMIT):
            create(wire, number, 4)
    with refused(INVALID):
        wire.call(PREPARE, {"id": 65535, "steps": [read(65535)]})
    with refused(INVALID):
        wire.call(KERNEL, glsl(65535))
    with refused(INVALID, NOT_FOUND):
        run(wire, [65535])
    wire.call(RELEASE, {"id": 65535})
    create(wire, 65535, 8)
    assert wire.job(read(65535)) == [bytes(8)]


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (RELEASE, {"id": SPARE}),
        (PUBLISH, {"id": SPARE, "name": "a"}),
        (JOB, {"steps": [read(SPARE)]}),
        (JOB, {"steps": [dispatch(SPARE)]}),
        (RUN, [SPARE]),
        (OPEN, {"id": 1, "kind": "buffer", "name": str(SPARE)}),
        (REMOVE, {"kind": "buffer", "name": str(SPARE)}),
    ],
)
def test_unknown_ids_and_names(wire, kind, message):
    with refused(NOT_FOUND, naming=str(SPARE)):
        wire.call(kind, message)


def test_ids_belong_to_a_connection(wire):
    with refused(NOT_FOUND):
        wire.job(read(1))  # the bystander's


@pytest.mark.parametrize("size", [1, 4099, 3 * MIB])
def test_buffers_start_as_zeros_even_in_used_memory(wire, size):
    for _ in range(3):
        create(wire, 1, size)
        assert wire.job(read(1), write(1), bulk=b"\xff" * size) == [bytes(size)]
        wire.call(RELEASE, {"id": 1})


def test_released_objects_live_while_they_are_used(wire):
    create(wire, 1, 16)
    wire.call(KERNEL, glsl(2))
    wire.call(PREPARE, {"id": 3, "steps": [dispatch(2, values=span(1), amount=5), read(1)]})
    wire.call(RELEASE, {"id": 1})
    wire.call(RELEASE, {"id": 2})
    create(wire, 1, 16)
    tag = wire.send(RUN, [3])
    wire.call(RELEASE, {"id": 3})
    wire.wait(tag)
    assert wire.reads[tag] + wire.job(read(1)) == [words(5, 5, 5, 5), bytes(16)]


def test_named_buffers(daemon, wire):
    label = {"size": 8, "stride": 4, "type": "<u4", "shape": [1, 2]}
    with closing(Wire(daemon.socket)) as maker:
        for number, name in enumerate(["b", "a", "b"], 1):
            create(maker, number, **label)
            maker.send(JOB, {"steps": [fill(number, value=number)]})
            maker.call(PUBLISH, {"id": number, "name": name})
    entry = {"owner": wire.call(INFO, {})["owner"], "durable": False, "grants": {}, "buffer": label}
    entry |= {"changed": ANY, "replaced": False, "mappable": False}
    entries = [{"name": "a", "version": 1, **entry}, {"name": "b", "version": 2, **entry}]
    assert wire.call(LIST, {"kind": "buffer"}) == entries
    assert wire.call(OPEN, {"id": 1, "kind": "buffer", "name": "b"}) == label
    wire.call(REMOVE, {"kind": "buffer", "name": "b"})
    assert wire.job(read(1)) == [words(3, 3)]
    assert len(wire.call(LIST, {"kind": "buffer"})) == 1
    with refused(INVALID, UNSUPPORTED):
        wire.call(LIST, {"kind": "teapot"})


# ---- Shared memory


@pytest.fixture
def sharing(wire):
    if "shared_memory" not in wire.welcome["features"]:
        pytest.skip("this device cannot import memory")
    return wire


def test_a_shared_buffer_is_the_memory_as_it_stands(sharing):
    with memfd(SHARED_UNIT) as descriptor, mmap.mmap(descriptor, SHARED_UNIT) as memory:
        memory[:12] = b"already here"
        sharing.call(BUFFER, {"id": 1, "size": 12}, descriptor=descriptor)
        assert sharing.job(read(1), fill(1, 4, 4, value=0x2D2D2D2D)) == [b"already here"]
        assert memory[:13] == b"alre----here\0"
        with refused(OUT_OF_RANGE):
            sharing.job(read(1, 0, 13))


def test_each_descriptor_goes_with_its_own_frame(sharing):
    tags = []
    for number in range(1, 20):
        with memfd(SHARED_UNIT) as descriptor:
            os.write(descriptor, words(number))
            tags.append(sharing.send(INFO, {}))
            tags.append(sharing.send(BUFFER, {"id": number, "size": 4}, descriptor=descriptor))
    for tag in tags:
        sharing.wait(tag)
    assert b"".join(sharing.job(*map(read, range(1, 20)))) == words(*range(1, 20))


@pytest.mark.parametrize(
    ("length", "seals"),
    [
        (2 * SHARED_UNIT, 0),
        (2 * SHARED_UNIT, fcntl.F_SEAL_GROW),
        (2 * SHARED_UNIT, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_WRITE),
        (2 * SHARED_UNIT - 1, fcntl.F_SEAL_SHRINK),
        (0, fcntl.F_SEAL_SHRINK),
    ],
)
def test_unsafe_memfds_are_refused(sharing, length, seals):
    with memfd(length, seals) as descriptor, refused(INVALID):
        sharing.call(BUFFER, {"id": 1, "size": SHARED_UNIT + 1}, descriptor=descriptor)
    create(sharing, 1, 4)


def test_a_file_is_no_memfd(sharing, tmp_path):
    with (tmp_path / "file").open("w+b") as file, refused(INVALID):
        file.truncate(SHARED_UNIT)
        sharing.call(BUFFER, {"id": 1, "size": 4}, descriptor=file.fileno())


@pytest.mark.parametrize("kind", [INFO, BUFFER, 100])
@pytest.mark.parametrize(("declared", "sent"), [(0, 1), (1, 1), (1, 2)])
def test_unwanted_descriptors_are_closed(wire, kind, declared, sent):
    kept, given = socket.socketpair()
    with kept, given:
        request = frame(kind, msgpack.packb({"id": 1, "size": 4}), descriptors=declared)
        socket.send_fds(wire.socket, [request], [given.fileno()] * sent)
        assert next_frame(wire.incoming)[0] == DONE
        wire.close()
        given.close()
        kept.settimeout(60)
        assert kept.recv(1) == b""


def test_a_promised_descriptor_must_come(wire):
    wire.socket.sendall(frame(BUFFER, msgpack.packb({"id": 1, "size": 4}), descriptors=1))
    assert next_frame(wire.incoming)[2][0] in (INVALID, MALFORMED)


def test_sharing_can_be_switched_off(start):
    with closing(Wire(start("--no-shared-memory").socket)) as wire, memfd(SHARED_UNIT) as memory:
        assert "shared_memory" not in wire.welcome["features"]
        with refused(UNSUPPORTED):
            wire.call(BUFFER, {"id": 1, "size": 4}, descriptor=memory)
