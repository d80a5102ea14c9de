"""libkiln over TCP on loopback: its tokens, its heartbeats and its timeouts."""

import os
import subprocess
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest
from harness import BUILD, Command
from network import free_port
from programs import SQUARES, attempt, run
from relay import Relay
from wire import REVOKE, TOKEN, Wire

FIRST = BUILD / "examples" / "first"


@pytest.fixture
def serve(start, tmp_path):
    """Starts a daemon that listens on TCP too, and makes a token."""

    def launch(*flags):
        port = free_port()
        address = f"tcp:127.0.0.1:{port}"
        kiln = Command(start("--listen", address, *flags), tmp_path)
        with closing(Wire(kiln.daemon.socket)) as wire:
            token = wire.call(TOKEN, {"name": "test"})
        file = tmp_path / kiln.put("token", token)
        variables = {"KILN_ADDR": address, "KILN_TOKEN_FILE": str(file)}
        return SimpleNamespace(kiln=kiln, port=port, token=token, file=file, variables=variables)

    return launch


def run_behind(relay, site, test):
    """Runs one test of remote.c, and stalls or resumes the relay when that asks."""
    addresses = {"KILN_ADDR": relay.address, "DIRECT_ADDR": site.variables["KILN_ADDR"]}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command, output = [BUILD / "tests" / "library_remote", test], ""
    environment = {**os.environ, **site.variables, **addresses}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        watchdog = threading.Timer(180, process.kill)
        watchdog.start()
        for line in process.stdout:
            output += line
            if line.startswith("relay: "):
                getattr(relay, line.split()[1])()
                print(file=process.stdin, flush=True)
        watchdog.cancel()
    assert process.returncode == 0, output
    assert f"OK ] {test}" in output


@pytest.mark.parametrize(
    "topic", ["deadlines", "jobs", "kernels", "recovery", "streams", "textures"]
)
def test_calls(serve, tmp_path, topic):
    run(BUILD / "tests" / f"library_{topic}", cwd=tmp_path, **serve().variables)


def test_examples_at_a_host_name(serve):
    site = serve()
    variables = {**site.variables, "KILN_ADDR": f"tcp:localhost:{site.port}"}
    assert run(FIRST, **variables).split() == SQUARES
    assert "200 of 200" in run(BUILD / "examples" / "frame_loop", **variables)


@pytest.mark.parametrize(
    "test",
    [
        "connecting_times_out",
        "reading_times_out",
        "steady_requests_do_not_hide_the_silence",
        "heartbeats_cover_a_long_wait",
        "an_event_loop_misses_nothing",
    ],
)
def test_through_a_relay(serve, test):
    site = serve()
    with Relay(site.port) as relay:
        run_behind(relay, site, test)


def test_a_client_that_is_busy_elsewhere_stays_connected(serve):
    site = serve("--peer-timeout", "2")
    with Relay(site.port) as relay:
        run_behind(relay, site, "a_client_that_is_busy_elsewhere_stays_connected")


def test_a_newest_stream_stays_fresh_through_a_slow_relay(serve):
    site = serve()
    with Relay(site.port, rate=1e6) as relay:
        run_behind(relay, site, "a_newest_stream_stays_fresh")


def test_token_files_as_people_save_them(serve):
    site = serve()
    for text in (f"{site.token}\n", f"\ufeff{site.token}\r\n", f"\n  {site.token} \n\n"):
        site.file.write_bytes(text.encode())
        site.file.chmod(0o644)
        assert run(FIRST, **site.variables).split() == SQUARES


def test_refusals_name_the_cause_and_never_the_token(serve):
    site = serve()
    kiln, token = site.kiln, site.token
    wrong = token[:-1] + ("1" if token[-1] == "0" else "0")
    causes = {
        "": "needs a token",
        "absent": "No such file",
        ".": "directory",
        token: "looks like a token",
        kiln.put("empty", ""): "not a token",
        kiln.put("cut", token[:-1]): "not a token",
        kiln.put("twice", f"{token}\n{token}\n"): "not a token",
        kiln.put("wide", token.encode("utf-16")): "UTF-16",
        kiln.put("huge", token * 1000): "over 4096 bytes",
        kiln.put("wrong", wrong): "not let in",
        "token": "revoked",
    }
    with closing(Wire(kiln.daemon.socket)) as wire:
        wire.call(REVOKE, {"name": "test"})
    for file, cause in causes.items():
        done = attempt(FIRST, cwd=kiln.folder, **{**site.variables, "KILN_TOKEN_FILE": file})
        assert done.returncode == 1
        assert cause in done.stderr
        assert token[-40:-8] not in done.stderr
