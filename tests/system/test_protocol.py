"""Holds the daemon to docs/protocol.md, section by section, through the plain Python client."""

import fcntl
import mmap
import os
import socket
import struct
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgpack
import numpy as np
import pytest
from harness import eventually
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

OK, INVALID, NOT_FOUND, OUT_OF_RANGE, OVER_LIMIT, NO_MEMORY, BAD_SHADER, UNSUPPORTED = range(8)
MALFORMED = 9
MIB, SHARED_UNIT, TOP = 1 << 20, 65536, (1 << 64) - 1
SPARE = 900  # an id that is never in use

ADD = """#version 450
layout(local_size_x = 4) in;
layout(constant_id = 3) const uint GAIN = 1;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Idle { uint idle[]; };
layout(push_constant) uniform Push { uint amount; };
void main() { values[gl_GlobalInvocationID.x] += amount * GAIN; }
"""


def span(number, offset=None, size=None):
    return {"id": number, "offset": offset, "size": size}


def write(*where):
    return {"op": "write", "args": {"to": span(*where)}}


def read(*where):
    return {"op": "read", "args": {"from": span(*where)}}


def fill(*where, value=None):
    return {"op": "fill", "args": {"to": span(*where), "value": value}}


def copy(source, target):
    return {"op": "copy", "args": {"from": source, "to": target}}


def dispatch(kernel, **args):
    return {"op": "dispatch", "kernel": kernel, "args": {"@groups": [1], **args}}


def words(*values):
    return struct.pack(f"<{len(values)}I", *values)


def create(wire, number, size, **fields):
    return wire.call(BUFFER, {"id": number, "size": size, **fields})


def glsl(number, text=ADD, **fields):
    return {"id": number, "language": "glsl", "files": [{"name": "k.comp", "text": text}], **fields}


def run(wire, message, bulk=b""):
    tag = wire.send(RUN, message, bulk)
    wire.wait(tag)
    return wire.reads.pop(tag, [])


@contextmanager
def refused(*statuses, naming=""):
    with pytest.raises(RefusedError) as caught:
        yield
    assert caught.value.status in statuses, caught.value
    assert str(caught.value)
    assert naming in str(caught.value)


@contextmanager
def memfd(size, seals=fcntl.F_SEAL_SHRINK):
    descriptor = os.memfd_create("test", os.MFD_ALLOW_SEALING)
    try:
        os.ftruncate(descriptor, size)
        fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, seals)
        yield descriptor
    finally:
        os.close(descriptor)


def frame(kind, packed, bulk=b"", tag=77, descriptors=0):
    return HEADER.pack(b"K", kind, descriptors, tag, len(packed), len(bulk)) + packed + bulk


def next_frame(incoming):
    magic, kind, descriptors, tag, size, bulk_size = HEADER.unpack(incoming.read(HEADER.size))
    assert (magic, descriptors) == (b"K", 0)
    message = msgpack.unpackb(incoming.read(size), unicode_errors="replace")
    return kind, tag, message, incoming.read(bulk_size)


def status_of(wire, kind, packed):
    wire.socket.sendall(frame(kind, packed))
    kind, tag, (status, text, *_), _ = next_frame(wire.incoming)
    assert (kind, tag, bool(text)) == (DONE, 77, bool(status))
    return status


def has_closed(wire):
    with suppress(ConnectionResetError):
        return wire.incoming.read(1) == b""
    return True


@pytest.fixture(autouse=True)
def bystander(daemon):
    """Another client, whose data, memory and engine must be the same after every test."""
    with closing(Wire(daemon.socket)) as other:
        secret = os.urandom(256)
        eventually(lambda: other.call(INFO, {})["clients"] == 1)
        eventually(lambda: other.call(INFO, {})["memory_used"] == 0)
        create(other, 1, len(secret))
        other.job(write(1), bulk=secret)
        before = other.call(INFO, {})
        yield other
        assert other.job(read(1)) == [secret]
        assert other.call(INFO, {})["engine_pid"] == before["engine_pid"]
        for named in other.call(LIST, {"kind": "buffer"}):
            other.call(REMOVE, {"kind": "buffer", "name": named["name"]})
        eventually(lambda: other.call(INFO, {})["memory_used"] == before["memory_used"])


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
    assert run(wire, [2, None, "from a later version"]) == [bytes(4)]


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
    assert wire.call(LIST, {"kind": "buffer"}) == [{"name": name, **label} for name in "ab"]
    assert wire.call(OPEN, {"id": 1, "kind": "buffer", "name": "b"}) == {"name": "b", **label}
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


# ---- Kernels


def test_kernel_interface(wire):
    interface = wire.call(KERNEL, glsl(1))
    assert (interface["name"], interface["group_size"]) == ("main", [4, 1, 1])
    (resource,), (parameter,) = interface["resources"], interface["parameters"]
    assert {"values", "Values"} <= {resource["name"], *resource["aliases"]}
    layout = [resource[key] for key in ("kind", "writable", "header", "stride")]
    assert layout == ["buffer", True, 0, 4]
    layout = [parameter[key] for key in ("name", "type", "count", "rows", "columns", "offset")]
    assert (layout, parameter.get("block")) == (["amount", "uint32", 1, 1, 1, 0], None)
    assert [constant["name"] for constant in interface["constants"]] == ["GAIN"]
    assert "idle" in interface["unused"]


@pytest.mark.parametrize("constant", ["GAIN", "3"])
def test_requests_need_not_wait_for_a_kernel(wire, constant):
    text = ADD.replace("void main", '#include "twice.h"\nvoid main').replace("* GAIN", "* TWICE")
    files = [
        {"name": "k.comp", "text": text, "includes": {"twice.h": 1}},
        {"name": "elsewhere.h", "text": "#define TWICE (TWO * GAIN)\n"},
    ]
    wire.send(KERNEL, glsl(1, files=files, defines={"TWO": "2"}, constants={constant: 10}))
    wire.send(BUFFER, {"id": 2, "size": 48})
    step = {"op": "dispatch", "kernel": 1, "args": {"@threads": [5], "Values": span(2)}}
    unset = dispatch(1, values=span(2), idle=span(2))
    step["args"]["amount"] = 3
    assert wire.job(step, unset, read(2)) == [words(*[60] * 8, *[0] * 4)]


def test_a_bad_shader_leaves_its_id_free(wire):
    with refused(BAD_SHADER, naming="k.comp:7"):
        wire.call(KERNEL, glsl(1, ADD.replace("+= amount", "+= mystery")))
    with refused(BAD_SHADER, INVALID):
        wire.call(KERNEL, glsl(1, b"\x03\x02\x23\x07" + bytes(16), language="spirv"))
    with refused(INVALID, UNSUPPORTED, naming="cobol"):
        wire.call(KERNEL, glsl(1, language="cobol"))
    create(wire, 1, 4)


def test_dispatch_mistakes_are_named(wire):
    wire.call(KERNEL, glsl(1))
    create(wire, 2, 1024)
    create(wire, 3, 1024, stride=16)
    for args, naming in [
        ({}, "alues"),
        ({"values": span(2), "amuont": 1}, "amuont"),
        ({"values": span(2), "amount": -1}, "amount"),
        ({"values": span(2), "amount": [1, 2]}, "amount"),
        ({"values": span(2), "amount": span(2)}, "amount"),
        ({"values": span(2, 1)}, "alues"),
        ({"values": span(3)}, "16"),
        ({"values": span(2), "@groups": [1, 1, 1, 1]}, ""),
        ({"values": span(2), "@groups": [1, 1 << 31]}, ""),
        ({"values": span(2), "@threads": [1]}, ""),
    ]:
        with refused(INVALID, NOT_FOUND, OVER_LIMIT, naming=naming):
            wire.job(dispatch(1, **args))


# ---- Jobs


def test_steps_and_jobs_take_effect_in_order(wire):
    """Random transfers, all sent before any reply is read, against the same on a bytearray."""
    random, model, expected = np.random.default_rng(2), bytearray(512), {}
    create(wire, 1, len(model))
    for _ in range(100):
        steps, bulk, reads = [], b"", []
        for op in random.integers(4, size=6):
            low, high, size = (int(random.integers(*r)) for r in [(0, 192), (256, 448), (1, 64)])
            here, there = (low, high) if random.integers(2) else (high, low)
            if op == 0:
                steps.append(write(1, here, size))
                model[here : here + size] = data = random.bytes(size)
                bulk += data
            elif op == 1:
                here, count = here & ~3, size // 4 + 1
                steps.append(fill(1, here, 4 * count, value=there))
                model[here : here + 4 * count] = words(there) * count
            elif op == 2:
                steps.append(copy(span(1, here, size), span(1, there)))
                model[there : there + size] = model[here : here + size]
            else:
                steps.append(read(1, here, size))
                reads.append(bytes(model[here : here + size]))
        expected[wire.send(JOB, {"steps": steps}, bulk)] = reads
    for tag, reads in expected.items():
        wire.wait(tag)
        assert wire.reads.get(tag, []) == reads
    assert wire.job(read(1)) == [model]


@pytest.mark.parametrize(
    ("offset", "size"), [(0, 68), (64, 4), (68, None), (TOP - 3, 8), (8, TOP - 7), (1 << 32, 4)]
)
def test_ranges_stay_inside_their_buffer(wire, offset, size):
    create(wire, 1, 64)
    create(wire, 2, 1024)
    wire.call(KERNEL, glsl(3))
    outside = span(1, offset, size)
    for step in [
        read(1, offset, size),
        fill(1, offset, size),
        copy(outside, span(2)),
        copy(span(2, 0, 4), outside),
        dispatch(3, values=outside),
    ]:
        with refused(OUT_OF_RANGE):
            wire.job(step)


@pytest.mark.parametrize(
    ("step", "bulk"),
    [
        (write(1, 0, 8), bytes(7)),
        (write(1, 0, 8), bytes(9)),
        (read(1), b"stray"),
        (fill(1, 2, 4), b""),
        (fill(1, 0, 6), b""),
        (fill(1, value=1 << 32), b""),
        (copy(span(1, 0, 8), span(1, 4)), b""),
        (copy(span(1, 0, 8), span(1, 8, 4)), b""),
        (read(SPARE), b""),
        ({"op": "levitate", "args": {}}, b""),
        ({"op": "read", "args": {}}, b""),
        ({"op": "read", "args": {"from": 1}}, b""),
        ("read", b""),
    ],
)
def test_a_refused_job_changes_nothing_and_stops_nothing(wire, step, bulk):
    create(wire, 1, 16)
    first = wire.send(JOB, {"steps": [fill(1, value=1)]})
    bad = wire.send(JOB, {"steps": [fill(1, value=2), read(1), step]}, bulk)
    assert wire.job(fill(1, 12, value=3), read(1)) == [words(1, 1, 1, 3)]
    wire.wait(first)
    with refused(INVALID, NOT_FOUND, OUT_OF_RANGE, OVER_LIMIT, UNSUPPORTED):
        wire.wait(bad)
    assert bad not in wire.reads


@pytest.mark.parametrize("timed", [False, True])
def test_times_fit_within_the_call(wire, timed):
    create(wire, 1, 16 * MIB)
    began = time.monotonic_ns()
    queue_ns, gpu_ns = wire.call(JOB, {"steps": [fill(1, value=1)], "timed": timed})[:2]
    assert 0 <= queue_ns < queue_ns + gpu_ns <= time.monotonic_ns() - began


def test_changes_hold_for_one_run(wire):
    create(wire, 1, 512)
    wire.call(KERNEL, glsl(2))
    add = dispatch(2, values=span(1, 0, 16), amount=1)
    wire.call(PREPARE, {"id": 3, "steps": [write(1, 0, 4), add, read(1, 0, 8)]})
    moved = [0, 0, 256, 1, 1, 256, 1, 2, 7, 2, 0, 256]
    assert run(wire, [3], words(10)) == [words(11, 1)]
    assert run(wire, [3, moved], words(20)) == [words(27, 7)]
    assert run(wire, [3, []], words(30)) == [words(31, 2)]
    assert run(wire, [3, [2, 0, span(1, 260, 4)]], words(0)) == [words(7)]


@pytest.mark.parametrize(
    "changes",
    [[0], [0, 0], [2, 0, 0], [0, 2, 0], [0, 0, 12], [0, 0, TOP - 3], [0, 0, -4], [0, 1, "x"], 5],
)
def test_bad_changes_do_not_stick(wire, changes):
    create(wire, 1, 16)
    wire.call(PREPARE, {"id": 2, "steps": [fill(1, 0, 8, value=1), read(1)]})
    with refused(INVALID, NOT_FOUND, OUT_OF_RANGE, OVER_LIMIT):
        run(wire, [2, [0, 1, 9, *changes] if isinstance(changes, list) else changes])
    assert run(wire, [2]) == [words(1, 1, 0, 0)]


def test_a_client_may_vanish_in_mid_job(wire, bystander):
    create(wire, 1, 16 * MIB)
    wire.socket.sendall(frame(JOB, msgpack.packb({"steps": [fill(1, value=1), read(1)]})) * 50)
    wire.close()
    eventually(lambda: bystander.call(INFO, {})["clients"] == 1)


# ---- Flow control


def resident_bytes(process):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * mmap.PAGESIZE


def test_a_client_that_does_not_read_is_paused_and_loses_nothing(wire, bystander):
    count, size = 10_000, 128 * 1024
    create(wire, 1, size)
    wire.call(PREPARE, {"id": 2, "steps": [read(1)]})
    before = bystander.call(INFO, {})
    resident = resident_bytes(before["engine_pid"])
    requests = b"".join(frame(RUN, msgpack.packb([2]), tag=tag + 1) for tag in range(count))
    sender = threading.Thread(target=wire.socket.sendall, args=(requests,))
    sender.start()

    finished = [before["jobs"]]

    def has_stalled():
        time.sleep(0.3)
        finished.append(bystander.call(INFO, {})["jobs"])
        return finished[0] < finished[-1] == finished[-2]

    eventually(has_stalled)
    assert finished[-1] - finished[0] < count / 4
    assert resident_bytes(before["engine_pid"]) - resident < count * size / 4
    assert len(bystander.job(read(1))) == 1

    received, done = 0, set()
    while len(done) < count:
        kind, tag, message, bulk = next_frame(wire.incoming)
        received += len(bulk)
        if kind == DONE:
            assert message[0] == OK
            done.add(tag)
    sender.join()
    assert received == count * size


# ---- Limits


@pytest.mark.parametrize("extra", [0, 1])
def test_message_limits(wire, extra):
    expected = OVER_LIMIT if extra else OK
    # The map and its key are two of the values, and the map is the first level.
    assert status_of(wire, INFO, b"\x81\xa1x" + b"\x91" * (14 + extra) + b"\0") == expected
    assert status_of(wire, INFO, msgpack.packb({"x": [0] * (MIB - 3 + extra)})) == expected


def test_the_longest_message(wire):
    packed = msgpack.packb({"x": bytes(16 * MIB - 8)})
    assert (len(packed), status_of(wire, INFO, packed)) == (16 * MIB, OK)


def test_bulk_limit(wire):
    data = np.random.default_rng(3).bytes(MIB) * 256
    create(wire, 1, len(data))
    intact = wire.job(write(1), read(1), bulk=data) == [data]
    assert intact
    with refused(OVER_LIMIT):
        wire.job(read(1), read(1, 0, 1))


def test_step_limit(wire):
    count = 16384
    create(wire, 1, 4 * count)
    steps = [fill(1, 4 * i, 4, value=i) for i in range(count)]
    with refused(OVER_LIMIT, naming=str(count)):
        wire.job(*steps, read(1))
    wire.job(*steps)
    assert wire.job(read(1)) == [words(*range(count))]


def test_kernel_limits(wire):
    def with_resources(count):
        blocks = (f"layout(binding = {i}) buffer B{i} {{ uint b{i}; }};\n" for i in range(count))
        body = "".join(f"b{i} = 1;" for i in range(count))
        return f"#version 450\n{''.join(blocks)}void main() {{ {body} }}\n"

    def with_files(count):
        return [{"name": f"{i}.comp", "text": ADD} for i in range(count)]

    assert len(wire.call(KERNEL, glsl(1, with_resources(32)))["resources"]) == 32
    wire.call(KERNEL, glsl(2, files=with_files(256)))
    with refused(OVER_LIMIT, naming="32"):
        wire.call(KERNEL, glsl(3, with_resources(33)))
    with refused(OVER_LIMIT, naming="256"):
        wire.call(KERNEL, glsl(3, files=with_files(257)))


def test_name_limits(wire):
    create(wire, 1, 4)
    wire.call(PUBLISH, {"id": 1, "name": "aZ09_-.x" * 16})
    for name in ["", "x" * 129, "a/b", "a b", "a\0b", "a\n", "é", b"\xff"]:
        with refused(INVALID, OVER_LIMIT):
            wire.call(PUBLISH, {"id": 1, "name": name})


def test_named_object_limit(wire):
    for number in range(1, 2050):
        create(wire, number, 4)
    for number in range(1, 2049):
        wire.call(PUBLISH, {"id": number, "name": f"n{number}"})
    with refused(OVER_LIMIT, naming="2048"):
        wire.call(PUBLISH, {"id": 2049, "name": "one-more"})
    wire.call(PUBLISH, {"id": 2049, "name": "n1"})  # a replacement is not one more


def test_label_limits(wire):
    create(wire, 1, 4, type="x" * 4096, shape=[1] * 8)
    for label in [{"type": "x" * 4097}, {"shape": [1] * 9}]:
        with refused(OVER_LIMIT):
            create(wire, 2, 4, **label)


def test_memory_limit(start):
    with closing(Wire(start("--client-memory", "8M").socket)) as wire:
        assert wire.call(INFO, {})["memory_limit"] == 8 * MIB
        create(wire, 1, 6 * MIB)
        for size in (3 * MIB, 1 << 63, TOP):
            with refused(NO_MEMORY, OVER_LIMIT):
                create(wire, 2, size)
        if "shared_memory" in wire.welcome["features"]:
            with memfd(3 * MIB) as descriptor, refused(NO_MEMORY):
                wire.call(BUFFER, {"id": 2, "size": 3 * MIB}, descriptor=descriptor)
        wire.job(fill(1))
        wire.call(RELEASE, {"id": 1})
        create(wire, 2, 3 * MIB)
