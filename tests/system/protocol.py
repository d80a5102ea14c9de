"""What the tests of docs/protocol.md share."""

import fcntl
import os
import struct
from contextlib import closing, contextmanager, suppress

import msgpack
import pytest
from harness import eventually
from wire import (
    BUFFER,
    DONE,
    HEADER,
    INFO,
    LIST,
    REMOVE,
    RUN,
    RefusedError,
    Wire,
)

OK, INVALID, NOT_FOUND, OUT_OF_RANGE, OVER_LIMIT, NO_MEMORY, BAD_SHADER, UNSUPPORTED = range(8)
DENIED, MALFORMED, NOT_RUN, OUTCOME_UNKNOWN, TIMED_OUT = range(8, 13)
FORBIDDEN, FAULTED, QUARANTINED, CANCELLED, EXPIRED, LOST, STORAGE = range(17, 24)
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


def span(where, offset=None, size=None):
    """Makes a range of the object with this id. A range stays as it is."""
    return where if isinstance(where, dict) else {"id": where, "offset": offset, "size": size}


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
    """`naming` is what the message must hold: some text, or a list of such."""
    with pytest.raises(RefusedError) as caught:
        yield
    assert caught.value.status in statuses, caught.value
    assert str(caught.value)
    for text in [naming] if isinstance(naming, str) else naming:
        assert text in str(caught.value)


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
