"""docs/protocol.md, statement by statement: flow control and limits."""

import mmap
import threading
import time
from contextlib import closing
from pathlib import Path

import msgpack
import numpy as np
import pytest
from harness import eventually
from protocol import (
    ADD,
    INVALID,
    MIB,
    NO_MEMORY,
    OK,
    OVER_LIMIT,
    TOP,
    create,
    fill,
    frame,
    glsl,
    memfd,
    next_frame,
    read,
    refused,
    status_of,
    words,
    write,
)
from protocol import bystander as bystander
from wire import (
    BUFFER,
    DONE,
    INFO,
    KERNEL,
    PREPARE,
    PUBLISH,
    RELEASE,
    RUN,
    Wire,
)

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
