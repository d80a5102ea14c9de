"""kiln bench counts what ran, and notices results that are wrong."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import msgpack
import pytest
from harness import BUILD, KILN, ROOT, Command, eventually
from wire import HEADER, PREPARE, RUN_RECORD


def bench(kiln, *flags):
    return json.loads(kiln("bench", "--seconds", 0.2, "--json", *flags))


@pytest.mark.parametrize(
    ("clients", "in_flight", "size"),
    [(1, 1, "32x32"), (3, 8, "32x32"), (1, 2, "1x1"), (2, 3, "257x131"), (1, 1024, "5x3")],
)
def test_report_agrees_with_the_daemon(either_daemon, tmp_path, clients, in_flight, size):
    kiln = Command(either_daemon, tmp_path)
    before = kiln.info()["jobs"]
    report = bench(kiln, "--clients", clients, "--in-flight", in_flight, "--size", size)
    assert report["wrong"] == 0
    served = kiln.info()["jobs"] - before
    assert clients <= report["verified_whole"] <= report["verified"] < served
    assert report["jobs_per_second"] * report["seconds"] == pytest.approx(report["verified"], 1e-3)
    assert 0 < report["p50_us"] <= report["p99_us"] <= report["seconds"] * 1.01e6
    assert 0 < report["least_share"] <= 1
    assert 1 <= report["jobs_per_batch"] <= served
    eventually(lambda: kiln.info()["memory_used"] == 0)


def test_many_clients(kiln):
    report = bench(kiln, "--clients", 256)
    assert report["wrong"] == 0
    assert report["verified"] >= 256


@pytest.mark.parametrize("size", ["32x32", "1x1", "257x131"])
@pytest.mark.parametrize("kernel", ["--hlsl", "--scattered"])
def test_a_users_kernel_carries_the_same_load(start, tmp_path, size, kernel):
    kiln = Command(start(), tmp_path)
    report = bench(kiln, kernel, "--clients", 3, "--in-flight", 4, "--size", size)
    assert (report["hlsl"], report["wrong"]) == (True, 0)
    assert report["verified_whole"] >= 3
    assert kiln.info()["compilations"] == 1


def test_report_as_text(kiln):
    text = kiln("bench", "--seconds", 0.1)
    assert "jobs/s" in text
    assert "; 0 wrong" in text


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--clients", 0),
        ("--clients", 4001),
        ("--in-flight", 1025),
        ("--size", "32"),
        ("--size", "65536x65536"),
        ("--seconds", 0),
        ("--seconds", 1e30),
    ],
)
def test_wrong_usage(kiln, flag, value):
    assert flag in kiln.refuses("bench", flag, value, status=2)


def test_a_client_that_is_refused_calls_the_run_off(start, tmp_path):
    kiln = Command(start("--client-memory", "1M"), tmp_path)
    assert "client 1" in kiln.refuses("bench", "--clients", 3, "--size", "512x512")


def children_of(parent):
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == parent:
                children.append(int(stat.parent.name))
    return children


def test_a_client_that_dies_is_reported(daemon):
    command = [KILN, "--connect", daemon.address, "bench", "--seconds", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        eventually(lambda: children_of(process.pid))
        os.kill(children_of(process.pid)[0], signal.SIGKILL)
        output, complaint = process.communicate(timeout=60)
    assert (process.returncode, output) == (1, b"")
    assert b"signal 9" in complaint


def relay_requests(client, upstream, spoil):
    with suppress(OSError):
        while True:
            header, descriptors, *_ = socket.recv_fds(client, HEADER.size, 1, socket.MSG_WAITALL)
            if not header:
                break
            magic, kind, count, tag, size, bulk_size = HEADER.unpack(header)
            packed = bytearray(client.recv(size, socket.MSG_WAITALL))
            bulk = client.recv(bulk_size, socket.MSG_WAITALL) if bulk_size else b""
            message = packed if kind == RUN_RECORD else msgpack.unpackb(packed)
            spoil(kind, message)
            packed = message if kind == RUN_RECORD else msgpack.packb(message)
            header = HEADER.pack(magic, kind, count, tag, len(packed), bulk_size)
            socket.send_fds(upstream, [header], descriptors)
            upstream.sendall(packed + bulk)
            for descriptor in descriptors:
                os.close(descriptor)
    upstream.shutdown(socket.SHUT_RDWR)


def relay_replies(client, upstream):
    with suppress(OSError):
        while data := upstream.recv(65536):
            client.sendall(data)


@contextmanager
def faulty(daemon, spoil):
    """Stands between clients and the test's daemon, and lets `spoil` change their requests."""
    path = daemon.socket.with_name("faulty.sock")

    def serve():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.socket(socket.AF_UNIX)
                ends[1].connect(str(daemon.socket))
                threading.Thread(target=relay_requests, args=(*ends, spoil), daemon=True).start()
                threading.Thread(target=relay_replies, args=ends, daemon=True).start()

    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield SimpleNamespace(address=f"unix:{path}")
        listener.shutdown(socket.SHUT_RDWR)
    path.unlink()


def depth_arguments(kind, message):
    steps = message["steps"] if kind == PREPARE else []
    return next((step["args"] for step in steps if step["op"] == "depth"), {})


def wrong_offset(kind, message):
    depth_arguments(kind, message)["offset"] = 11


def last_row_missing(kind, message):
    depth_arguments(kind, message)["height"] = 31


def always_the_first_slot(kind, message):
    if kind == RUN_RECORD:
        del message[8:]


@pytest.mark.parametrize("spoil", [wrong_offset, last_row_missing, always_the_first_slot])
def test_wrong_results_fail_the_run(daemon, tmp_path, spoil):
    with faulty(daemon, spoil) as stand_in:
        done = Command(stand_in, tmp_path).attempt("bench", "--seconds", 0.2, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["wrong"] > 0
    assert "differ" in done.stderr


def setting(name, value):
    """Gives every step that has the argument another value for it."""

    def spoil(kind, message):
        for step in message.get("steps", []) if isinstance(message, dict) else []:
            if name in step.get("args", {}):
                step["args"][name] = value

    return spoil


def test_wrong_results_of_a_users_kernel_fail_the_run(daemon, tmp_path):
    with faulty(daemon, setting("count", 1023)) as stand_in:
        done = Command(stand_in, tmp_path).attempt("bench", "--hlsl", "--seconds", 0.1, "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["wrong"] > 0


def scene(program, daemon, *words):
    command = [BUILD / "tests" / program, daemon.address, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=180, check=False)


@pytest.mark.parametrize("neighbour", ["none", "copies", "socket", "short-groups"])
def test_small_jobs_are_timed_beside_a_neighbour(daemon, neighbour):
    done = scene("bench_sharing", daemon, 0.05, neighbour, 2000)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert 0 < report["paced"]["jobs"] <= 100
    for loop in report["paced"], report["closed"]:
        assert 0 < loop["p50_us"] <= loop["p99_us"] <= loop["max_us"]
        assert 0 <= loop["late_share"] <= 1
        assert (loop["neighbour_seconds"] > 0) == (neighbour != "none")


@pytest.mark.parametrize(
    ("neighbour", "argument", "complaint"),
    [("none", "offset", "small job's"), ("short-groups", "turns", "long kernel's")],
)
def test_wrong_results_fail_a_scene(daemon, neighbour, argument, complaint):
    with faulty(daemon, setting(argument, 11)) as stand_in:
        done = scene("bench_sharing", stand_in, 0.05, neighbour, 2000)
    assert done.returncode == 1
    assert f"{complaint} result is wrong" in done.stderr


def test_a_new_process_checks_its_result(start, tmp_path):
    daemon = start()
    Command(daemon, tmp_path)(
        "kernel", "add", "scale", ROOT / "tests" / "bench/programs/scale.comp"
    )
    assert scene("bench_start", daemon).returncode == 0
    with faulty(daemon, setting("gain", 11)) as stand_in:
        assert "result is wrong" in scene("bench_start", stand_in).stderr


@pytest.mark.parametrize(
    "kind", ["clients", "small-buffers", "large-buffers", "chained-steps", "reads", "names"]
)
def test_growth_is_timed_at_both_sizes(start, kind):
    done = scene("bench_growth", start(), kind, 2)
    assert done.returncode == 0, done.stderr
    phases = json.loads(done.stdout)["phases"]
    usual, grown = ([each["phase"] for each in phases if each["count"] == n] for n in (2, 20))
    assert usual == grown != []
    assert all(phase["seconds"] > 0 for phase in phases)


@pytest.mark.parametrize("kind", ["clients", "independent-steps", "chained-steps"])
def test_wrong_results_fail_the_growth_suite(daemon, kind):
    with faulty(daemon, setting("term", 11)) as stand_in:
        assert "result is wrong" in scene("bench_growth", stand_in, kind, 2).stderr


def test_vulkan_peer_checks_out():
    done = subprocess.run(
        [BUILD / "tests" / "bench_vulkan"],
        input="64 32 3 0.1\ngo\n",
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},  # drivers leak when unloaded
        capture_output=True,
        text=True,
        check=True,
    )
    report = json.loads(done.stdout.removeprefix("ready"))
    assert report["jobs"] >= 3
    assert report["wrong"] == 0


def test_bare_loop_checks_out():
    done = subprocess.run(
        [BUILD / "tests" / "bench_bare"],
        input="64 32 30 0.05 2\ngo\n",
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"},
        capture_output=True,
        text=True,
        check=True,
    )
    report = json.loads(done.stdout.splitlines()[-1])
    assert report["jobs"] >= 60
    assert report["wrong"] == 0


def test_the_resident_suite_tells_wrong_results(daemon):
    def wrong(address):
        command = [BUILD / "tests" / "bench_chain", address]
        output = subprocess.check_output(command, input="2 3 0.05\ngo\n", text=True)
        return json.loads(output.splitlines()[-1])["wrong"]

    assert wrong(daemon.address) == 0
    with faulty(daemon, setting("Multiplier", 11)) as stand_in:
        assert wrong(stand_in.address) > 0
