"""kilnd as a process: its flags, its start, its restarts and its stop."""

import os
import signal
import socket
import stat
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from harness import Daemon, eventually
from protocol import NO_MEMORY, NOT_RUN, TIMED_OUT, read
from service import refusal
from wire import BUFFER, INFO, JOB, KERNEL, PUBLISH, REMOVE, RefusedError, Wire
from workloads import KERNEL_ID, SLOW, load


def info(daemon):
    with closing(Wire(daemon.socket)) as wire:
        return wire.call(INFO, {})


@pytest.mark.parametrize(
    "flags",
    [["--jobs"], ["stray"], ["--listen"], ["--job-timeout", "0"], ["--client-memory", "12 cows"]],
)
def test_wrong_usage_is_named(flags):
    assert flags[0] in refusal(*flags, status=2)


def test_it_says_which_device_it_has(daemon):
    assert info(daemon)["device"]["name"] in daemon.log()
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600


def test_an_unknown_device_lists_the_known_ones(daemon, tmp_path, monkeypatch):
    device = info(daemon)["device"]
    # Lavapipe's name holds its vector width, which the first daemon may have chosen.
    monkeypatch.setenv("LP_NATIVE_VECTOR_WIDTH", str(32 * device["subgroup_size"]))
    flags = ["--listen", f"{daemon.address}2", "--state-dir", tmp_path, "--device", "abacus"]
    message = refusal(*flags)
    assert "abacus" in message
    assert device["name"] in message


def test_it_takes_nothing_that_is_anothers(daemon, tmp_path):
    assert "listening" in refusal("--listen", daemon.address, "--state-dir", tmp_path)
    assert "state" in refusal("--listen", f"{daemon.address}2", "--state-dir", daemon.state)
    assert "not a socket" in refusal("--listen", f"unix:{daemon.log_path}", "--state-dir", tmp_path)
    assert info(daemon)["clients"] >= 1


def test_it_starts_over_a_stale_socket_and_a_damaged_cache(start):
    first = start()
    info(first)
    first.stop()
    cache = first.state / "pipelines"
    assert cache.read_bytes()[:8] == b"KILN\x01\0\0\0"
    cache.write_bytes(cache.read_bytes()[:-1] + b"?")
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(first.socket))
    for damaged in True, False:
        again = Daemon(first.socket.parent)
        info(again)
        again.stop()
        assert ("damaged" in again.log()) == damaged


def test_sigterm_finishes_the_jobs_in_flight(start):
    daemon = start()
    with closing(Wire(daemon.socket)) as wire:
        wire.call(BUFFER, {"id": 1, "size": 64 << 20})
        fill = {"op": "fill", "args": {"to": {"id": 1}, "value": 0x07070707}}
        job = {"steps": [fill, read({"id": 1, "size": 4})]}
        tags = [wire.send(JOB, job) for _ in range(50)]
        wire.call(INFO, {})
        daemon.stop()
        for tag in tags:
            wire.wait(tag)
            assert wire.reads[tag] == [b"\7\7\7\7"]
    assert not daemon.socket.exists()


def test_a_killed_engine_is_replaced(start):
    daemon = start()
    before = info(daemon)
    os.kill(before["engine_pid"], signal.SIGKILL)
    eventually(lambda: "starting another" in daemon.log())
    assert info(daemon)["generation"] > before["generation"]


@pytest.mark.usefixtures("on_cpu")
def test_a_runaway_kernel_without_checks_costs_a_restart(start):
    limited = start("--device", "cpu", "--job-timeout", "2", "--loop-checks", "never")
    with closing(Wire(limited.socket)) as wire:
        load(wire, SLOW)
        wire.call(BUFFER, {"id": 1, "size": 256})
        wire.job(read({"id": 1}))
        args = {"@groups": [60000, 100], "values": {"id": 1}}
        runaway = wire.send(JOB, {"steps": [{"op": "dispatch", "kernel": KERNEL_ID, "args": args}]})
        behind = wire.send(JOB, {"steps": [read({"id": 1})]})
        for tag, status in (runaway, TIMED_OUT), (behind, NOT_RUN):
            with pytest.raises(RefusedError) as refused:
                wire.wait(tag)
            assert refused.value.status == status
    assert info(limited)["generation"] > wire.welcome["generation"]


def test_the_memory_limit_holds(start):
    with closing(Wire(start("--client-memory", "1M").socket)) as wire:
        wire.call(BUFFER, {"id": 1, "size": 1 << 20})
        with pytest.raises(RefusedError, match="memory limit") as refused:
            wire.call(BUFFER, {"id": 2, "size": 1})
        assert refused.value.status == NO_MEMORY


def test_an_idle_daemon_leaves_only_when_it_holds_nothing(start):
    daemon = start("--idle-exit", "3")
    with closing(Wire(daemon.socket)) as wire:
        wire.call(BUFFER, {"id": 1, "size": 4})
        wire.call(PUBLISH, {"id": 1, "name": "kept"})
    with pytest.raises(subprocess.TimeoutExpired):
        daemon.process.wait(4)
    with closing(Wire(daemon.socket)) as wire:
        wire.call(REMOVE, {"kind": "buffer", "name": "kept"})
    assert daemon.process.wait(60) == 0


@pytest.mark.usefixtures("on_cpu")
def test_compiling_at_the_first_dispatch_is_not_the_jobs_time(start):
    # The driver is slow to compile this array's zeroing. The pid defeats its disk cache.
    source = SLOW.split("void main")[0] + (
        "void main() { float local[256]; local[int(values[1])] = "
        f"{os.getpid()}; values[0] = local[int(values[2])]; }}"
    )
    with closing(Wire(start("--job-timeout", "0.5").socket)) as wire:
        load(wire, source)
        wire.call(BUFFER, {"id": 1, "size": 256})
        args = {"@groups": 1, "values": {"id": 1}}
        step = {"op": "dispatch", "kernel": KERNEL_ID, "args": args}
        assert wire.job(step, read({"id": 1, "size": 4})) == [struct.pack("f", os.getpid())]


def cpu_ticks(stat):
    return sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13]))


@pytest.mark.usefixtures("on_cpu")
def test_the_cpu_drivers_compiling_holds_nobody_else(start, tmp_path, monkeypatch):
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path))
    source = SLOW.split("void main")[0] + (
        "layout(binding = 1) uniform sampler2D picture; void main() { float local[256];"
        "local[int(values[1])] = 7; values[0] = local[int(texture(picture, vec2(0)).x)]; }"
    )
    daemon = start()
    engine = Path(f"/proc/{info(daemon)['engine_pid']}")
    with closing(Wire(daemon.socket)) as wire:
        load(wire, source)
        wire.call(BUFFER, {"id": 1, "size": 256})
        wire.call(BUFFER, {"id": 2, "texture": "2d", "format": "rgba8", "extent": [5, 3]})
        args = {"@groups": 1, "values": {"id": 1}, "picture": {"id": 2}}
        step = {"op": "dispatch", "kernel": KERNEL_ID, "args": args}
        threads = list(engine.glob("task/*/stat"))  # the queue's is among them
        before = cpu_ticks(engine / "stat"), sum(map(cpu_ticks, threads))
        assert wire.job(step, read({"id": 1, "size": 4})) == [struct.pack("f", 7)]
        after = cpu_ticks(engine / "stat"), sum(map(cpu_ticks, threads))
    assert after[1] - before[1] < (after[0] - before[0]) / 2


def test_a_stalled_or_crashing_compiler_harms_nobody_else(start):
    daemon = start()
    supervisor = daemon.process.pid
    children = Path(f"/proc/{supervisor}/task/{supervisor}/children")
    doublings = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(22))
    endless = SLOW.replace(
        "void main() {", f"#define M0 values[0]++;\n{doublings}void main() {{ M22"
    )
    with closing(Wire(daemon.socket)) as victim, closing(Wire(daemon.socket)) as other:
        engine = other.call(INFO, {})["engine_pid"]
        files = [{"name": "heavy.comp", "text": endless}]
        tag = victim.send(KERNEL, {"id": 1, "language": "glsl", "files": files})
        eventually(lambda: len(children.read_text().split()) == 2)
        (compiler,) = set(map(int, children.read_text().split())) - {engine}
        os.kill(compiler, signal.SIGSTOP)
        load(other)
        other.call(BUFFER, {"id": 1, "size": 4})
        assert other.job(read({"id": 1})) == [bytes(4)]
        os.kill(compiler, signal.SIGKILL)
        with pytest.raises(RefusedError, match=r"heavy\.comp: the compiler crashed"):
            victim.wait(tag)
        assert victim.call(INFO, {})["engine_pid"] == engine
