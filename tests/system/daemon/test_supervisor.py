"""The supervisor: socket activation, notification, the watchdog, restarts and the log."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, nullcontext, suppress
from pathlib import Path

import pytest
from harness import KILND, eventually
from network import free_port
from protocol import QUARANTINED
from service import Notices, Service, fetch, info, scrape
from wire import BUFFER, INFO, JOB, KERNEL, RefusedError, Wire
from workloads import KERNEL_ID, SLOW, load


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def notices(folder):
    with closing(Notices(folder / "notify")) as listener:
        yield listener


@pytest.fixture
def serve(folder, notices):
    with ExitStack() as stack:

        def serve(*flags, **options):
            service = Service(folder, *flags, NOTIFY_SOCKET=notices.path, **options)
            stack.callback(service.stop)
            if "launcher" not in options:
                eventually(lambda: "READY=1" in notices.lines)
            return service

        yield serve


def activator(*sockets, names, options=()):
    """systemd's own launcher, which passes on only the variables that it is told to."""
    command = ["systemd-socket-activate", f"--fdname={names}", *options]
    command += [f"--setenv={name}" for name in {*os.environ, "XDG_RUNTIME_DIR", "NOTIFY_SOCKET"}]
    return command + [f"--listen={address}" for address in sockets]


def children(service):
    pid = service.process.pid
    return set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def test_activation_serves_every_inherited_socket(serve, folder, notices):
    metrics, tcp = free_port(), free_port()
    sockets = folder / "given", f"127.0.0.1:{metrics}", f"127.0.0.1:{tcp}"
    flags = ["--listen", f"unix:{folder}/own", "--listen", f"unix:{folder}/given"]
    service = serve(*flags, launcher=activator(*sockets, names="local:metrics:remote"))
    service.await_line("Listening on", times=3)
    assert "kilnd:" not in service.log()

    generation = info(folder / "given")["generation"]
    assert info(folder / "own")["generation"] == generation
    eventually(lambda: "READY=1" in notices.lines)
    with socket.create_connection(("127.0.0.1", tcp)) as stranger:
        stranger.sendall(bytes(256))
        eventually(lambda: scrape(metrics)["kiln_refused_handshakes_total"] == 1)
    service.stop()
    assert (folder / "given").exists()
    assert not (folder / "own").exists()


def test_an_inherited_socket_replaces_the_default_and_outlasts_an_engine(serve, folder):
    service = serve(launcher=activator(folder / "given", names="local"))
    service.await_line("Listening on")
    before = info(folder / "given")
    os.kill(before["engine_pid"], signal.SIGKILL)
    service.await_line("starting another")
    assert info(folder / "given")["generation"] > before["generation"]
    assert not (folder / "kiln.sock").exists()


def test_a_socket_of_the_wrong_kind_is_refused(serve, folder):
    service = serve(launcher=activator(folder / "given", names="local", options=["--datagram"]))
    service.await_line("Listening on")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as caller:
        caller.sendto(b"?", str(folder / "given"))
    assert service.process.wait(60) == 1
    assert "ListenStream=" in service.log()


def test_it_notifies_and_feeds_the_watchdog(serve, notices):
    service = serve(WATCHDOG_USEC="400000")
    assert "runs on" in service.log()
    fed = notices.lines.count("WATCHDOG=1")
    eventually(lambda: notices.lines.count("WATCHDOG=1") >= fed + 3)
    assert "STOPPING=1" not in notices.lines
    service.stop()
    eventually(lambda: "STOPPING=1" in notices.lines)


def test_a_daemon_that_cannot_start_is_never_ready(serve, notices):
    service = serve("--device", "abacus", launcher=())
    assert service.process.wait(60) == 1
    eventually(lambda: any(line.startswith("STATUS=the engine failed") for line in notices.lines))
    assert "READY=1" not in notices.lines


def test_a_hung_engine_is_replaced(serve, folder, notices):
    service = serve("--engine-timeout", "3")
    before = info(folder / "kiln.sock")
    os.kill(before["engine_pid"], signal.SIGSTOP)
    service.await_line("the engine failed (it hung)")
    assert info(folder / "kiln.sock")["generation"] > before["generation"]
    assert "STATUS=Restarting the engine (it hung)" in notices.lines
    assert "WATCHDOG=1" not in notices.lines  # nobody asked for it


@pytest.mark.parametrize(("number", "blamed"), [(signal.SIGSTOP, True), (signal.SIGKILL, False)])
@pytest.mark.usefixtures("on_cpu")
def test_a_hang_is_held_against_the_running_kernel_and_a_kill_is_not(serve, folder, number, blamed):
    service = serve("--device", "cpu", "--engine-timeout", "3")

    def dispatch(wire, groups):
        args = {"@groups": groups, "values": {"id": 1}}
        return wire.send(JOB, {"steps": [{"op": "dispatch", "kernel": KERNEL_ID, "args": args}]})

    def try_out(wire):
        load(wire, SLOW)
        wire.call(BUFFER, {"id": 1, "size": 256})
        wire.wait(dispatch(wire, 1))

    for count in 1, 2:
        with closing(Wire(folder / "kiln.sock")) as wire:
            try_out(wire)
            dispatch(wire, [60000, 100])
            os.kill(wire.call(INFO, {})["engine_pid"], number)
            service.await_line("starting another", times=count)
    outcome = pytest.raises(RefusedError) if blamed else nullcontext()
    with closing(Wire(folder / "kiln.sock")) as wire, outcome as refused:
        try_out(wire)
    assert not blamed or refused.value.status == QUARANTINED


def test_neither_idleness_nor_a_freeze_of_everything_is_a_hang(serve, folder):
    service = serve("--engine-timeout", "3")
    engine = info(folder / "kiln.sock")["engine_pid"]
    for number in signal.SIGSTOP, signal.SIGCONT:
        os.kill(service.process.pid, number)
        os.kill(engine, number)
        time.sleep(4.5)
    assert info(folder / "kiln.sock")["engine_pid"] == engine


def test_an_idle_daemon_sleeps(serve, folder):
    port = free_port()
    service = serve("--metrics", f"127.0.0.1:{port}")
    processes = service.process.pid, info(folder / "kiln.sock")["engine_pid"]
    eventually(lambda: fetch(port, "/healthz")[0] == 200)

    def ticks():
        records = [Path(f"/proc/{pid}/stat").read_text().split() for pid in processes]
        return sum(int(fields[13]) + int(fields[14]) for fields in records)

    before = ticks()
    time.sleep(4)
    assert ticks() - before < 0.2 * os.sysconf("SC_CLK_TCK")


def test_every_end_of_an_engine_is_told_and_counted(serve, folder):
    port = free_port()
    service = serve("--metrics", f"127.0.0.1:{port}")
    ends = {
        signal.SIGKILL: "was ended (Killed)",
        signal.SIGTERM: "was ended (it was sent SIGTERM)",
        signal.SIGABRT: "failed (",
    }
    for count, (number, report) in enumerate(ends.items(), 1):
        os.kill(info(folder / "kiln.sock")["engine_pid"], number)
        service.await_line(f"the engine {report}")
        assert scrape(port)["kiln_engine_restarts_total"] == count


def test_engines_killed_while_starting_do_not_wear_it_out(serve, folder):
    service = serve()
    for count in range(1, 13):
        eventually(lambda: children(service))
        os.kill(children(service).pop(), signal.SIGKILL)
        service.await_line("starting another", times=count)
    assert {info(folder / "kiln.sock")["engine_pid"]} == children(service)


def test_sighup_is_logged_and_changes_nothing(serve, folder):
    service = serve()
    engine = info(folder / "kiln.sock")["engine_pid"]
    os.kill(engine, signal.SIGHUP)
    service.process.send_signal(signal.SIGHUP)
    service.await_line("ignoring SIGHUP")
    assert info(folder / "kiln.sock")["engine_pid"] == engine


def seccomp_filters(pid):
    fields = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return int(fields.get("Seccomp_filters", fields["Seccomp"]))


def test_a_compiler_is_sandboxed_and_shares_no_memory_and_no_descriptor(serve, folder):
    service = serve()
    doublings = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(22))
    endless = SLOW.replace(
        "void main() {", f"#define M0 values[0]++;\n{doublings}void main(){{M22 "
    )
    before = children(service)
    with closing(Wire(folder / "kiln.sock")) as wire:
        files = [{"name": "heavy.comp", "text": endless}]
        tag = wire.send(KERNEL, {"id": 1, "language": "glsl", "files": files})
        eventually(lambda: children(service) - before)
        (compiler,) = children(service) - before
        eventually(lambda: seccomp_filters(compiler) > seccomp_filters(service.process.pid))
        assert set(os.listdir(f"/proc/{compiler}/fd")) == {"2", "3"}
        assert " rw-s " in Path(f"/proc/{service.process.pid}/maps").read_text()
        assert " rw-s " not in Path(f"/proc/{compiler}/maps").read_text()
        os.kill(compiler, signal.SIGKILL)
        with suppress(RefusedError):
            wire.wait(tag)


def test_only_the_journal_gets_priorities(serve, folder):
    (folder / "kilnd.log").touch()
    file = (folder / "kilnd.log").stat()
    journal = f"{file.st_dev}:{file.st_ino}"
    service = serve(JOURNAL_STREAM=journal)
    service.process.send_signal(signal.SIGHUP)
    service.await_line("\n<4>ignoring SIGHUP")
    assert service.log().startswith("<6>listening on")

    command, environment = [KILND, "--forged\n<0>line"], {**os.environ, "JOURNAL_STREAM": journal}
    with service.log_path.open("a") as log:
        subprocess.run(command, env=environment, stderr=log, check=False)
    assert "\n<3>--forged <0>line is not an option" in service.log()
    elsewhere = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert elsewhere.stderr.startswith(b"kilnd: --forged")
