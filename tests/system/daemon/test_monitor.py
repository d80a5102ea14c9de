"""/metrics, /healthz and the HTTP server behind them."""

import os
import select
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from harness import ROOT, eventually
from network import free_port
from protocol import read
from service import fetch, refusal, scrape
from wire import BUFFER, INFO, JOB, RefusedError, Wire
from workloads import KERNEL_ID, SLOW, load

PROMTOOL = shutil.which("promtool") or shutil.which(ROOT / "build/promtool/usr/bin/promtool")
OK = 'kiln_jobs_total{status="ok"}'


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def watched(start, port):
    def watched(*flags):
        daemon = start("--metrics", f"127.0.0.1:{port}", *flags)
        Wire(daemon.socket).close()
        return daemon

    return watched


def exchange(port, *parts):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        for part in parts:
            connection.sendall(part)
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile("rb") as incoming:
            return incoming.read()


def work(wire):
    wire.call(BUFFER, {"id": 1, "size": 256})
    for _ in range(5):
        write = {"op": "write", "args": {"to": {"id": 1}}}
        wire.job(write, read({"id": 1, "size": 16}), bulk=bytes(256))
    with pytest.raises(RefusedError):
        wire.job(read({"id": 1, "offset": 512, "size": 4}))


def test_metrics_count_what_happened_and_outlast_an_engine(watched, port):
    daemon = watched()
    with closing(Wire(daemon.socket)) as wire:
        work(wire)
        load(wire)
        described = wire.call(INFO, {})
        metrics = scrape(port)
    assert metrics["kiln_clients"] == metrics["kiln_compilations_total"] == 1
    assert metrics["kiln_memory_used_bytes"] == 256
    assert any(described["device"]["name"] in name for name in metrics)
    lasting = {
        OK: 5,
        'kiln_jobs_total{status="out_of_range"}': 1,
        "kiln_written_bytes_total": 5 * 256,
        "kiln_read_bytes_total": 5 * 16,
        "kiln_job_queue_seconds_count": 5,
        'kiln_job_gpu_seconds_bucket{le="+Inf"}': 5,
    }
    assert {name: metrics[name] for name in lasting} == lasting

    os.kill(described["engine_pid"], signal.SIGKILL)
    eventually(lambda: "starting another" in daemon.log())
    metrics = scrape(port)
    assert {name: metrics[name] for name in lasting} == lasting
    assert metrics["kiln_memory_used_bytes"] == 0


def test_a_histogram_brackets_its_one_job(watched, port):
    with closing(Wire(watched().socket)) as wire:
        wire.call(BUFFER, {"id": 1, "size": 256})
        wire.job(read({"id": 1}))
    metrics = scrape(port)
    seconds = metrics["kiln_job_queue_seconds_sum"]
    buckets = {name: n for name, n in metrics.items() if "queue_seconds_bucket" in name}
    assert len(buckets) > 20
    for name, count in buckets.items():
        assert count == (seconds < float(name.split('"')[1]))


@pytest.mark.skipif(not PROMTOOL, reason="there is no promtool; ./dev test fetches it")
def test_promtool_accepts_the_page(watched, port):
    with closing(Wire(watched().socket)) as wire:
        work(wire)
    page = fetch(port, "/metrics")[1]
    command = [PROMTOOL, "check", "metrics"]
    done = subprocess.run(command, input=page, capture_output=True, text=True, check=False)
    assert OK in page
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_probes_are_nobodys_jobs(watched, port):
    daemon = watched()
    eventually(lambda: fetch(port, "/healthz") == (200, "ok\n"))
    with ThreadPoolExecutor(16) as pool:
        answers = set(pool.map(lambda _: fetch(port, "/healthz"), range(200)))
    assert answers == {(200, "ok\n")}
    counted = ("kiln_job", "kiln_clients", "kiln_memory", "kiln_read", "kiln_written")
    assert not [name for name, n in scrape(port).items() if n and name.startswith(counted)]
    daemon.stop()


@pytest.mark.usefixtures("on_cpu")
def test_health_tells_of_a_stuck_gpu_and_of_stopping(watched, port):
    daemon = watched("--device", "cpu")
    eventually(lambda: fetch(port, "/healthz")[0] == 200)
    with closing(Wire(daemon.socket)) as wire:
        load(wire, SLOW)
        wire.call(BUFFER, {"id": 1, "size": 256})
        args = {"@groups": [60000, 100], "values": {"id": 1}}
        wire.send(JOB, {"steps": [{"op": "dispatch", "kernel": KERNEL_ID, "args": args}]})
        eventually(lambda: fetch(port, "/healthz")[0] == 503)
        assert "has not completed" in fetch(port, "/healthz")[1]
        assert fetch(port, "/metrics")[0] == 200

        # Only the engine stops, so that another comes after it.
        engine = wire.call(INFO, {})["engine_pid"]
        os.kill(engine, signal.SIGTERM)
        eventually(lambda: fetch(port, "/healthz") == (503, "the daemon is stopping\n"))
        os.kill(engine, signal.SIGKILL)  # it would wait for the job
        eventually(lambda: "starting another" in daemon.log())
    eventually(lambda: fetch(port, "/healthz")[0] == 200)


def test_http_answers_what_it_should(watched, port):
    watched()
    statuses = {
        b"GET /metrics?a=b HTTP/1.0\n\n": 200,
        b"GET / HTTP/1.1\r\n\r\n": 404,
        b"GET /metrics/ HTTP/1.1\r\n\r\n": 404,
        b"POST /metrics HTTP/1.1\r\nContent-Length: 20000\r\n\r\n" + bytes(20000): 405,
        b"GET /metrics\r\n\r\n": 400,
        b"\r\n\r\n": 400,
        b"GET /\0 HTTP/1.1\r\n\r\n": 400,
        b"GET /metrics HTTP/1.1\r\nCookie: " + b"a" * 20000: 431,
    }
    for request, status in statuses.items():
        assert exchange(port, request).startswith(b"HTTP/1.1 %d " % status), request[:40]
    assert exchange(port, b"GET /met") == b""
    head = exchange(port, *(bytes([letter]) for letter in b"HEAD /metrics HTTP/1.1\r\n\r\n"))
    assert head.startswith(b"HTTP/1.1 200 ")
    assert head.endswith(b"\r\n\r\n")
    assert b"Content-Length: 0" not in head


def test_silent_connections_give_way_and_expire(watched, port):
    daemon = watched()
    with ExitStack() as stack:

        def connect():
            return stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))

        idlers = [connect() for _ in range(100)]
        assert fetch(port, "/metrics")[0] == 200
        assert idlers[0] in select.select(idlers, [], [], 0)[0]
        assert all(idler.recv(1) == b"" for idler in idlers)
        connect()  # still open at the stop, which checks for leaks
        assert fetch(port, "/metrics")[0] == 200
        daemon.stop()


def test_a_port_that_is_taken_is_named(tmp_path, daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        flags = ["--listen", f"{daemon.address}2", "--state-dir", tmp_path, "--metrics", address]
        assert address in refusal(*flags)
