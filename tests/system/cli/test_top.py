"""kiln top, as a snapshot and on a terminal."""

import json
import os
import pty
import select
import signal
import subprocess
import termios
from contextlib import contextmanager

import pytest
from harness import KILN, eventually


@contextmanager
def running(kiln, *words, **options):
    with subprocess.Popen([KILN, "--connect", kiln.daemon.address, *words], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_snapshot_shows_the_busy_client_first(kiln):
    def is_busy():
        snapshot.update(json.loads(kiln("top", "--json", "--interval", 0.2)))
        return snapshot["peers"][0]["jobs_per_second"] > 0

    snapshot = {}
    with running(kiln, "bench", "--seconds", "600"):
        eventually(is_busy)
        text = kiln("top", "--interval", "0.01")
    busiest = snapshot["peers"][0]
    assert 0 < busiest["gpu_share"] <= 1
    assert min(busiest["memory"], snapshot["memory_used"]) > 0
    assert busiest["owner"] == f"user:{os.geteuid()}"
    assert snapshot["jobs_per_second"] > 0
    assert busiest["origin"] in text
    assert busiest["program"] == "kiln"
    assert "\x1b" not in text


@pytest.mark.parametrize("ending", ["key", "signal"])
def test_live_view_outlives_the_engine_and_restores_the_terminal(start, kiln, ending):
    kiln.daemon = start()
    master, terminal = pty.openpty()
    mode = termios.tcgetattr(terminal)
    seen = bytearray()

    def shows(text):
        while select.select([master], [], [], 0)[0]:
            seen.extend(os.read(master, 65536))
        return text in seen

    with running(kiln, "top", "--interval", "0.05", stdin=terminal, stdout=terminal) as top:
        eventually(lambda: shows(b"Restarts: 0"))
        os.kill(kiln.info()["engine_pid"], signal.SIGKILL)
        eventually(lambda: shows(b"Restarts: 1"))
        if ending == "key":
            os.write(master, b"q")
        else:
            top.send_signal(signal.SIGINT)
        eventually(lambda: shows(b"\x1b[?1049l"))
        assert top.wait(60) == 0
    assert termios.tcgetattr(terminal) == mode
    os.close(master)
    os.close(terminal)
