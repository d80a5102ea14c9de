"""docs/protocol.md, statement by statement: kernels and jobs."""

import time

import msgpack
import numpy as np
import pytest
from harness import eventually
from protocol import (
    ADD,
    BAD_SHADER,
    INVALID,
    MIB,
    NOT_FOUND,
    OUT_OF_RANGE,
    OVER_LIMIT,
    SPARE,
    TOP,
    UNSUPPORTED,
    copy,
    create,
    dispatch,
    fill,
    frame,
    glsl,
    read,
    refused,
    run,
    span,
    words,
    write,
)
from protocol import bystander as bystander
from wire import (
    BUFFER,
    INFO,
    JOB,
    KERNEL,
    PREPARE,
)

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
