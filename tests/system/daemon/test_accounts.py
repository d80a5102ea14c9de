"""What connections and owners may hold, the daemon's reserves, and changing the limits."""

import os
import resource
import signal
import subprocess
import time
from contextlib import ExitStack, closing

import pytest
from gate import gate
from harness import KILND, eventually
from network import free_port
from protocol import (
    DENIED,
    EXPIRED,
    MIB,
    NO_MEMORY,
    OVER_LIMIT,
    SHARED_UNIT,
    create,
    fill,
    memfd,
    read,
    refused,
    words,
)
from service import scrape
from wire import BUFFER, INFO, JOB, PEERS, PREPARE, PUBLISH, RELEASE, STREAM, RefusedError, Wire

OWNER = f"user:{os.geteuid()}"


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda daemon: stack.enter_context(closing(Wire(daemon.socket)))


def held(wire):
    return sum(peer["memory"] for peer in wire.call(PEERS, {}))


def test_an_owners_limit_spans_its_connections_and_names(start, connect):
    daemon = start("--owner-memory", "4M")
    first, second = connect(daemon), connect(daemon)
    assert first.call(INFO, {})["memory_limit"] == 4 * MIB
    create(first, 1, 3 * MIB)
    with refused(NO_MEMORY, naming="--owner-memory"):
        create(second, 1, 2 * MIB)
    first.call(PUBLISH, {"id": 1, "name": "kept"})
    first.close()
    with refused(NO_MEMORY, naming="--owner-memory"):
        create(second, 1, 2 * MIB)
    create(second, 1, MIB)
    assert second.job(read(1)) == [bytes(MIB)]
    assert second.call(INFO, {})["named_memory"] == 3 * MIB


def test_a_tiny_texture_is_charged_its_allocation(start, connect):
    wire = connect(start("--client-memory", "128K"))
    texture = {"texture": "2d", "format": "r32f", "extent": [1, 1]}
    for number in 1, 2:
        wire.call(BUFFER, {"id": number, **texture})
    with refused(NO_MEMORY):
        wire.call(BUFFER, {"id": 3, **texture})
    wire.call(RELEASE, {"id": 1})
    assert held(wire) == 65536


def test_a_full_client_can_still_read_but_its_streams_cannot_hoard(start, connect):
    wire = connect(start("--client-memory", "13M"))
    create(wire, 1, 12 * MIB)
    for tag in [wire.send(JOB, {"steps": [read(1)]}) for _ in range(4)]:
        wire.wait(tag)
        assert len(wire.reads.pop(tag)[0]) == 12 * MIB
    wire.call(PREPARE, {"id": 2, "steps": [read(1)]})
    hoard = {"runs": [[2]], "credit": 0, "newest": True}
    wire.send(STREAM, hoard)
    eventually(lambda: held(wire) > 24 * MIB)
    with refused(NO_MEMORY, naming="--client-memory"):
        wire.call(STREAM, hoard)
    assert held(wire) < 29 * MIB


def test_near_the_limit_of_open_files_only_the_newcomer_is_refused(start, connect):
    daemon = start()
    neighbour = connect(daemon)
    engine = neighbour.call(INFO, {})["engine_pid"]
    resource.prlimit(engine, resource.RLIMIT_NOFILE, (160, 160))
    with refused(DENIED, naming="open files"):
        for _ in range(160):
            connect(daemon)
    with memfd(SHARED_UNIT) as descriptor:
        neighbour.call(BUFFER, {"id": 1, "size": 4}, descriptor=descriptor)
        for most in 100, 60:  # into the reserve, and with no descriptor free at all
            resource.prlimit(engine, resource.RLIMIT_NOFILE, (most, 160))
            with refused(OVER_LIMIT, naming="open files"):
                neighbour.call(BUFFER, {"id": 2, "size": 4}, descriptor=descriptor)
    resource.prlimit(engine, resource.RLIMIT_NOFILE, (160, 160))
    assert neighbour.job(fill(1, value=7), read(1)) == [words(7)]


@pytest.mark.parametrize("polling", ["never", "always"])
def test_a_deadline_counts_the_wait_in_a_paused_socket(start, connect, polling):
    daemon = start("--client-jobs", "1", "--polling", polling)
    with gate(daemon) as gated:
        wire, other = gated.wire, connect(daemon)
        create(wire, 3, 4)
        gated.hold()
        wire.send(JOB, {"steps": [fill(3, value=1)]})
        other.call(INFO, {})
        late = wire.send(JOB, {"steps": [fill(3, value=2)], "deadline": 50_000})
        for _ in range(10):  # each answer shows that the loop has had a turn
            time.sleep(0.02)
            other.call(INFO, {})
        patient = wire.send(JOB, {"steps": [read(3)], "deadline": 600_000_000})
        gated.open()
        with refused(EXPIRED):
            wire.wait(late)
        wire.wait(patient)
        assert wire.reads[patient] == [words(1)]


def test_sighup_applies_limits_and_a_bad_file_changes_nothing(start, connect, tmp_path):
    config = tmp_path / "kilnd.conf"
    config.write_text("client-memory = 1M\n")
    daemon = start("--config", config, "--client-objects", "2")
    wire = connect(daemon)

    def reload(text, logged):
        config.write_text(text)
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: logged in daemon.log())

    reload("client-memory = 4M\nclient-objects = 9\npolling = never\n", "polling has changed")
    eventually(lambda: wire.call(INFO, {})["memory_limit"] == 4 * MIB)
    create(wire, 1, 3 * MIB)
    reload("client-memory = 8M\nclient-jobs = many\n", "kilnd.conf:2")
    create(wire, 2, 4)
    with refused(OVER_LIMIT, naming="--client-objects"):
        create(wire, 3, 4)
    os.kill(wire.call(INFO, {})["engine_pid"], signal.SIGKILL)
    with pytest.raises((ConnectionError, RefusedError)):
        wire.receive()
    assert connect(daemon).call(INFO, {})["memory_limit"] == 4 * MIB


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("owner-weight = user:root=3\nowner-weight = token:a.b = 100\nowner-weight = user:7=1", ""),
        ("owner-weight = user:root=3\nowner-weight = user:0=2", "conf:2: owner-weight takes one"),
        ("owner-weight = root=3", "conf:1"),
        ("owner-weight = token:a=101", "conf:1"),
        ("owner-weight = token:a", "conf:1"),
        ("owner-memory = lots", "conf:1"),
    ],
)
def test_settings_are_checked_without_starting(tmp_path, line, complaint):
    (tmp_path / "conf").write_text(line)
    command = [KILND, "--config", "conf", "--check-config", "--state-dir", "state"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == bool(complaint)
    assert complaint in done.stderr
    assert not (tmp_path / "state").exists()


def test_each_owner_has_metrics(start, connect):
    port = free_port()
    wire = connect(start("--metrics", f"127.0.0.1:{port}"))
    create(wire, 1, 1000)
    create(wire, 2, 24)
    wire.call(PUBLISH, {"id": 2, "name": "small"})
    wire.job(fill(1))
    figures = scrape(port)
    names = "memory_bytes", "named_memory_bytes", "jobs_total", "gpu_seconds_total"
    *counts, seconds = (figures[f'kiln_owner_{name}{{owner="{OWNER}"}}'] for name in names)
    assert counts == [1024, 24, 1]
    assert seconds > 0
