"""Tests of shaders: a private daemon, and pytest's fixtures for it.

Installing the package registers the fixtures `kiln_daemon` and `kiln_gpu`. Without that, run pytest
with `-p kiln.testing.plugin`.
"""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import kiln

START_SECONDS = 120
STOP_SECONDS = 60
POLL_SECONDS = 0.02
# If the tests are killed, the daemon leaves by itself after this long.
IDLE_SECONDS = 600


@contextmanager
def private_daemon(*options: str, program: str | os.PathLike[str] = "kilnd") -> Iterator[str]:
    """Runs a daemon with its own socket and state folder, and gives its address.

    `options` are kilnd's, such as "--device", "cpu".
    """
    if not (found := shutil.which(program)):
        raise kiln.Error(kiln.Status.NO_DAEMON, f"cannot find {program}: install it, or set PATH")
    with tempfile.TemporaryDirectory(prefix="kiln-") as folder:
        address, log = f"unix:{folder}/kiln.sock", Path(folder, "kilnd.log")
        command = [found, "--listen", address, "--state-dir", f"{folder}/state"]
        if not any(option.startswith("--idle-exit") for option in options):
            command += ["--idle-exit", str(IDLE_SECONDS)]
        with log.open("w") as stream:
            process = subprocess.Popen([*command, *options], stdout=stream, stderr=stream)
        try:
            with _await_daemon(process, address, log):  # a client, so that it is never idle
                yield address
        finally:
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _await_daemon(process: "subprocess.Popen[bytes]", address: str, log: Path) -> kiln.Connection:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return kiln.connect(address, connect_timeout=START_SECONDS)
        except kiln.Error:
            time.sleep(POLL_SECONDS)
    said = log.read_text(errors="replace").strip()
    raise kiln.Error(kiln.Status.NO_DAEMON, f"the private daemon did not start: {said}")
