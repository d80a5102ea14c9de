"""Runs that come as fixed records, and the plans that let them skip checking and expanding."""

import struct
from contextlib import ExitStack

import numpy as np
import pytest
from harness import eventually, launch
from protocol import (
    INVALID,
    NOT_FOUND,
    OUT_OF_RANGE,
    create,
    dispatch,
    frame,
    glsl,
    read,
    refused,
    span,
    words,
    write,
)
from wire import INFO, KERNEL, PREPARE, PUBLISH, RELEASE, RUN_RECORD

UINT, INT, DOUBLE, BOOL, BUFFER = range(5)
SLOT = 256
VALUES, ADDED, FACTORS = range(3)  # the step's arguments

ADD = """#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Out { int values[]; };
layout(binding = 1) uniform Block { int added; };
layout(push_constant) uniform Push { ivec2 factors; };
void main() {
    uint i = gl_LocalInvocationID.x;
    values[i] = values[i] * factors[i] + added;
}
"""


@pytest.fixture(scope="module")
def daemon():
    with ExitStack() as stack:
        yield launch(stack, "--bundling", "always", "--overlap", "always")


def change(argument, *values, kind=INT, step=0):
    kinds = [kind] + [UINT if kind == BUFFER else kind] * (len(values) - 1)
    return b"".join(
        struct.pack("<IHBBq", step, argument, kinds[i], len(values) - 1 - i, value)
        for i, value in enumerate(values)
    )


def send(wire, *changes, job=3):
    return wire.send(RUN_RECORD, struct.pack("<II", job, 0) + b"".join(changes))


def run(wire, *changes, job=3):
    return wire.wait(send(wire, *changes, job=job))


def prepare(wire, slots=4):
    wire.call(KERNEL, glsl(1, ADD))
    create(wire, 2, slots * SLOT)
    step = dispatch(1, values=span(2, 0, 8), added=1, factors=[1, 1])
    step["args"] = {key: step["args"][key] for key in ("values", "added", "factors")} | step["args"]
    wire.call(PREPARE, {"id": 3, "steps": [step]})


def values(wire, buffer=2):
    return np.frombuffer(wire.job(read(buffer))[0], "i4").reshape(-1, SLOT // 4)[:, :2]


def counter(wire, name):
    return wire.call(INFO, {})[name]


def test_a_plan_is_patched_and_a_change_holds_for_one_run(wire):
    prepare(wire)
    before = counter(wire, "planned")
    for added, factors in (5, (1, 1)), (-2, (2, 3)), (7, (-1, 10)):
        run(wire, change(ADDED, added), change(FACTORS, *factors))
    assert counter(wire, "planned") == before + 2
    run(wire)
    assert values(wire)[0].tolist() == [-(5 * 2 - 2) + 7 + 1, (5 * 3 - 2) * 10 + 7 + 1]


def test_runs_in_flight_and_in_bundles_keep_their_own_values(wire):
    slots, random = 40, np.random.default_rng(1)
    prepare(wire, slots)
    want = np.zeros((slots, 2), "i4")
    before = counter(wire, "bundled"), counter(wire, "planned")

    def burst():
        frames = []
        for slot in random.integers(0, slots, 100):
            added, factors = int(random.integers(-9, 9)), random.integers(-2, 3, 2).astype("i4")
            want[slot] = want[slot] * factors + added
            changes = change(VALUES, slot * SLOT, kind=UINT) + change(ADDED, added)
            message = struct.pack("<II", 3, 0) + changes + change(FACTORS, *factors.tolist())
            frames.append(frame(RUN_RECORD, message, b"", 1 << 30 | len(frames)))
        wire.socket.sendall(b"".join(frames))
        for tag in range(len(frames)):
            wire.wait(1 << 30 | tag)
        np.testing.assert_array_equal(values(wire), want)
        return min(np.subtract((counter(wire, "bundled"), counter(wire, "planned")), before)) > 500

    eventually(burst)


def test_a_plan_does_not_outlive_the_meaning_of_an_id(wire):
    prepare(wire)
    for _ in range(2):
        create(wire, 4, SLOT)
        for _ in range(3):
            run(wire, change(VALUES, 4, 0, 8, kind=BUFFER))
        assert values(wire, 4).tolist() == [[3, 3]]
        wire.call(RELEASE, {"id": 4})
    with refused(NOT_FOUND):
        run(wire, change(VALUES, 4, 0, 8, kind=BUFFER))


def test_a_plan_ends_when_its_buffer_gets_a_name(wire):
    prepare(wire)
    run(wire)
    wire.call(PUBLISH, {"id": 2, "name": "planned"})
    before = counter(wire, "planned")
    run(wire)
    run(wire)
    assert counter(wire, "planned") == before
    assert values(wire)[0].tolist() == [3, 3]


def test_a_bad_value_spoils_only_its_own_run(wire):
    prepare(wire)
    run(wire, change(ADDED, 1))
    with refused(INVALID, OUT_OF_RANGE):
        run(wire, change(ADDED, 1 << 40))
    with refused(OUT_OF_RANGE):
        run(wire, change(VALUES, 4 * SLOT, kind=UINT))
    run(wire, change(ADDED, 2))
    assert values(wire)[0].tolist() == [3, 3]


@pytest.mark.parametrize(
    "changes",
    [
        b"x",
        change(FACTORS, 1, 2)[:16],
        change(FACTORS, 1, 2)[:16] + change(ADDED, 1),
        change(ADDED, 1, kind=9),
        change(ADDED, 1, step=1),
        change(9, 1),
        change(VALUES, 2, 0, kind=BUFFER),
        change(ADDED, 1) * 256,
    ],
    ids=["odd size", "cut", "mixed", "kind", "step", "argument", "short buffer", "too many"],
)
def test_bad_records_are_refused(wire, changes):
    prepare(wire)
    with refused(INVALID, NOT_FOUND):
        run(wire, changes)
    assert not values(wire).any()


def test_overlapping_transfers_keep_their_order(wire):
    size, random = 2 << 20, np.random.default_rng(2)
    for buffer in 1, 2:
        create(wire, buffer, size)
    data = [random.bytes(size) for _ in range(4)]
    copy = {"op": "copy", "args": {"from": span(1), "to": span(2)}}
    steps = [read(2), write(1), copy] * 2
    assert wire.job(*steps, *steps, read(2), bulk=b"".join(data)) == [words(0) * (size // 4), *data]
