"""Who is told what when an engine fails, and which kernels are blamed."""

import ctypes
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from gate import GATE, gate
from harness import eventually
from protocol import (
    FAULTED,
    NOT_RUN,
    OUTCOME_UNKNOWN,
    QUARANTINED,
    TIMED_OUT,
    create,
    dispatch,
    glsl,
    read,
    refused,
    span,
    words,
)
from wire import INFO, JOB, KERNEL, Wire

INNOCENT = dispatch(4, values=span(3), amount=1)
pytestmark = pytest.mark.usefixtures("on_cpu")


def engine_of(daemon):
    with closing(Wire(daemon.socket)) as wire:
        return wire.call(INFO, {})["engine_pid"]


def crash_the_driver(engine):
    threads = Path(f"/proc/{engine}/task").iterdir()
    worker = next(path for path in threads if "llvmpipe" in (path / "comm").read_text())
    assert ctypes.CDLL(None).tgkill(engine, int(worker.name), signal.SIGSEGV) == 0


def run_away(daemon, source=GATE, with_innocent=False):
    with gate(daemon, source) as held, refused(TIMED_OUT, naming="time limit"):
        create(held.wire, 3, 16)
        held.wire.call(KERNEL, glsl(4))
        held.wire.wait(held.hold(*[INNOCENT] * with_innocent))


def test_a_kernel_is_refused_after_two_restarts_until_it_changes(start):
    daemon = start("--job-timeout", "1", "--loop-checks", "never")
    run_away(daemon)
    run_away(daemon)
    with closing(Wire(daemon.socket)) as wire:
        assert wire.call(INFO, {})["restarts"] == 2
        for name in "k.comp", "renamed.comp":
            with refused(QUARANTINED, naming=name):
                wire.call(KERNEL, glsl(1, files=[{"name": name, "text": GATE}]))
        wire.call(KERNEL, glsl(1, GATE.replace("i++", "i += 2")))


def test_of_two_kernels_in_a_job_only_the_guilty_one_is_refused(start):
    daemon = start("--job-timeout", "1", "--loop-checks", "never")
    for _ in range(3):  # the first time, neither ran alone
        run_away(daemon, with_innocent=True)
    with closing(Wire(daemon.socket)) as wire:
        with refused(QUARANTINED):
            wire.call(KERNEL, glsl(2, GATE))
        create(wire, 3, 16)
        wire.call(KERNEL, glsl(4))
        assert wire.job(INNOCENT, read(3)) == [words(1, 1, 1, 1)]


def test_the_job_that_crashes_the_driver_is_told_and_the_others_too(start):
    daemon = start()
    for _ in range(2):
        with closing(Wire(daemon.socket)) as other:
            engine = other.call(INFO, {})["engine_pid"]
            create(other, 1, 4)
            other.job(read(1))
            with gate(daemon) as held:
                running = held.hold()
                waiting = other.send(JOB, {"steps": [read(1)]})
                other.call(INFO, {})
                crash_the_driver(engine)
                with refused(FAULTED, naming="crashed"):
                    held.wire.wait(running)
            with refused(NOT_RUN, OUTCOME_UNKNOWN):
                other.wait(waiting)
    with closing(Wire(daemon.socket)) as wire, refused(QUARANTINED):
        wire.call(KERNEL, glsl(2, GATE))


def test_an_engine_that_is_killed_from_outside_blames_nobody(start):
    daemon = start()
    for _ in range(3):
        engine = engine_of(daemon)
        with gate(daemon) as held:
            running = held.hold()
            os.kill(engine, signal.SIGKILL)
            with pytest.raises(ConnectionResetError):
                held.wire.wait(running)
        eventually(lambda old=engine: not Path(f"/proc/{old}").exists())
    assert "blame" not in daemon.log()
