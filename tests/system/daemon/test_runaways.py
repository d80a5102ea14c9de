"""A kernel that runs too long ends alone: its job fails with its loop's line, and nothing restarts.

Every kernel here ends by itself in the end, so these tests are safe on a GPU too.
"""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from harness import launch
from protocol import LOST, TIMED_OUT, copy, fill, read, refused, run, span
from steps import Kernel, allocate, fetch, prepare
from wire import INFO, JOB, OPEN, PUBLISH, RUN, Wire

# Kernel adds a line, so BODY is on line 10.
SOURCE = """layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { float values[]; };
layout(push_constant) uniform Push { uint n; };
shared float ring[256];
float slow(float x) { return sin(x) + cos(sin(x) + cos(sin(x))); }
void main() {
    uint me = gl_LocalInvocationID.x, i = 0;
    float x = values[me];
    BODY
    values[me] = x;
}"""
BODIES = {
    "counted": "for (; i < n; i++) x = slow(x);",
    "uncounted": "do x = slow(x); while (++i < n);",
    "barriers in it": """for (; i < n; i++) {
        ring[me] = x; barrier(); x = slow(ring[255 - me]); barrier(); }""",
    "a barrier after it": """for (; i < n - me; i++) x = slow(x);
        ring[me] = x; barrier(); x = ring[0];""",
    "only a return leaves it": """while (true) {
        x = slow(x); if (++i == n) { values[me] = x; return; } }""",
    "around a short one": """for (; i < n / 4; i++)
        for (uint j = 0; j < 2 + n % 2; j++) x = slow(x);""",
}
PLACE = "test.glsl:10:"


class Device:
    def __init__(self, daemon, wire, loop_checks="auto"):
        self.daemon, self.wire = daemon, wire
        self.is_cpu = wire.welcome["device_type"] == "cpu"
        self.loop_limit = wire.call(INFO, {})["device"]["loop_limit"]
        self.checks_each_loop = loop_checks == "always" or not self.loop_limit
        self.values = allocate(wire, np.zeros(256, "f4"))

    def kernel(self, shape="counted"):
        return Kernel(self.wire, SOURCE.replace("BODY", BODIES[shape]))

    def too_long(self):
        """Threads and turns that take many times the limit: on a GPU, some seconds."""
        return (256 * 1000, 16000) if self.is_cpu else (256 * 8, 20_000_000)


@pytest.fixture(scope="module", params=["auto", "always"])
def limited(request):
    with ExitStack() as stack:
        flags = "--job-timeout", "0.5", "--loop-checks", request.param, "--bundling", "always"
        daemon = launch(stack, *flags)
        device = Device(daemon, stack.enter_context(closing(Wire(daemon.socket))), request.param)
        if request.param == "always" and not device.loop_limit:
            pytest.skip("this device always has those checks")
        yield device
        assert device.wire.call(INFO, {})["restarts"] == 0


@pytest.fixture
def cutting(daemon, wire):
    device = Device(daemon, wire)
    if not device.loop_limit:
        pytest.skip("this driver cuts no loops")
    return device


@pytest.mark.parametrize("shape", BODIES)
def test_a_loop_is_stopped_at_the_time_limit(limited, shape):
    if not limited.checks_each_loop and shape not in ("counted", "barriers in it"):
        pytest.skip("only the start of each group has a check")
    threads, turns = limited.too_long()
    with refused(TIMED_OUT, naming=[PLACE, "time limit of 0.5 s"]):
        limited.wire.job(limited.kernel(shape)(threads, values=limited.values, n=turns))


def test_the_threads_of_a_group_leave_a_loop_with_barriers_together(limited):
    if not limited.checks_each_loop:
        pytest.skip("only the start of each group has a check")
    threads, turns = limited.too_long()
    body = BODIES["barriers in it"] + "values[256 + gl_GlobalInvocationID.x] = i;"
    kernel = Kernel(limited.wire, SOURCE.replace("BODY", body))
    for _ in range(5):  # the request may come just as the running groups end anyway
        values = allocate(limited.wire, size=4 * (256 + threads))
        with refused(TIMED_OUT, naming=PLACE):
            limited.wire.job(kernel(threads, values=values, n=turns))
        taken = fetch(limited.wire, values, "f4").reshape(-1, 256)[1:]
        assert (taken == taken[:, :1]).all()
        if ((taken > 0) & (taken < turns)).any():
            return
    pytest.fail("no group left its loop early")


def test_many_short_groups_are_stopped(limited):
    groups = (256 * 1000, 10) if limited.is_cpu else (256 * 60000, 300)
    with refused(TIMED_OUT, naming=[PLACE[:-1], "time limit"]):
        limited.wire.job(limited.kernel()(*groups, values=limited.values, n=300))


def test_a_stopped_job_sends_no_later_read_and_runs_no_later_step(limited):
    threads, turns = limited.too_long()
    wire, mark = limited.wire, allocate(limited.wire, size=4)
    runaway = limited.kernel()(threads, values=limited.values, n=turns)
    later = [read(limited.values), fill(mark, value=1), read(mark)] * 8 + [fill(mark, value=2)]
    tag = wire.send(JOB, {"steps": [runaway, *later]})
    with refused(TIMED_OUT):
        wire.wait(tag)
    assert tag not in wire.reads
    assert fetch(wire, mark, "u4") != 2


# How long it runs depends on data, so that it is still taken for a quick kernel when it is not.
TURNS_FROM_DATA = """layout(local_size_x = 256) in;
layout(binding = 0) buffer Values { uint turns; uint results[]; } values;
void main() {
    float x = gl_GlobalInvocationID.x;
    uint i = 0;
    for (; i < values.turns; i++) x = sin(x) + cos(sin(x) + cos(sin(x)));
    values.results[gl_GlobalInvocationID.x] = x < 9 ? i : 0;
}"""


def test_the_other_jobs_of_its_batch_finish_and_it_can_be_run_again(limited):
    threads, turns = (256 * 256, 30000) if limited.is_cpu else limited.too_long()
    with closing(Wire(limited.daemon.socket)) as wire:
        kernel = Kernel(wire, TURNS_FROM_DATA)
        buffers = [allocate(wire, size=4 + 4 * threads) for _ in range(5)]
        jobs = [prepare(wire, kernel(threads, values=each)) for each in buffers]

        def run_all(counts):
            for buffer, count in zip(buffers, counts, strict=True):
                wire.job(fill(buffer, value=99), fill({**buffer, "size": 4}, value=count))
            return [wire.send(RUN, [job]) for job in jobs]

        for _ in range(20):  # which also earns it a batched variant
            for tag in run_all([0] * 5):
                wire.wait(tag)
        for counts in [1, 2, turns, 3, 4], [5, 6, 7, 8, 9]:
            for tag, buffer, count in zip(run_all(counts), buffers, counts, strict=True):
                if count == turns:
                    with refused(TIMED_OUT, naming="test.glsl:7:"):
                        wire.wait(tag)
                else:
                    wire.wait(tag)
                    assert (fetch(wire, buffer, "u4") == count).all()


def test_a_half_written_name_is_not_read_until_it_is_written_again(limited):
    threads, turns = limited.too_long()
    wire, frame, copied = limited.wire, *(allocate(limited.wire, size=1024) for _ in range(2))
    wire.call(PUBLISH, {**frame, "name": "frame"})
    wire.call(PUBLISH, {**copied, "name": "copied"})
    with closing(Wire(limited.daemon.socket)) as reader:
        for number, name in enumerate(["frame", "copied"], 1):
            reader.call(OPEN, {"id": number, "kind": "buffer", "name": name})
        with refused(TIMED_OUT):
            wire.job(limited.kernel()(threads, values=frame, n=turns))
        with refused(LOST, naming="frame' is half written"):
            reader.job(copy(span(1), span(2)))
        with refused(LOST, naming="copied' is half written"):
            reader.job(read(2))
        wire.job(fill(frame, value=7))
        assert (fetch(reader, span(2), "u4", copy(span(1), span(2))) == 7).all()


def test_a_durable_buffer_keeps_what_it_had(limited):
    threads, turns = limited.too_long()
    wire, values = limited.wire, np.arange(256, dtype="f4")
    kept = allocate(wire, values)
    wire.call(PUBLISH, {**kept, "name": "kept", "durable": True})
    with refused(TIMED_OUT, naming=[PLACE, "stay as they were"]):
        wire.job(limited.kernel()(threads, values=kept, n=turns))
    with refused(LOST):
        wire.job(read(kept))
    wire.call(OPEN, {"id": 60000, "kind": "buffer", "name": "kept"})
    np.testing.assert_array_equal(fetch(wire, {"id": 60000}, "f4"), values)


@pytest.mark.parametrize("shape", BODIES)
def test_the_drivers_cut_is_an_error(cutting, shape):
    step = cutting.kernel(shape)(256, values=cutting.values, n=2 * cutting.loop_limit)
    with refused(TIMED_OUT, naming=[PLACE, f"after {cutting.loop_limit} turns"]):
        cutting.wire.job(step, read(cutting.values))


def test_a_loop_near_the_drivers_limit_is_right_or_an_error(cutting):
    wire, limit = cutting.wire, cutting.loop_limit
    buffer = allocate(wire, size=4 + 4 * 256)
    job = prepare(wire, Kernel(wire, TURNS_FROM_DATA)(1, values=buffer), read(buffer))
    for turns in limit + 1, limit - 10, 3 * limit, 5:
        wire.job(fill({**buffer, "size": 4}, value=turns))
        if turns > limit:
            with refused(TIMED_OUT, naming="test.glsl:7:"):
                run(wire, [job])
        else:
            assert (np.frombuffer(run(wire, [job])[0], "u4") == turns).all()


def test_short_loops_that_add_up_to_the_drivers_limit_are_an_error(cutting):
    loops = "".join(f"for (int k = 0; k < 10000; k++) x += {i};" for i in range(7))
    kernel = Kernel(cutting.wire, SOURCE.replace("BODY", loops))
    with refused(TIMED_OUT, naming=PLACE):
        cutting.wire.job(kernel(1, values=cutting.values))
