"""The Python client with a daemon that it starts, and with one that describes no built-ins."""

import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import kiln
import numpy as np
import pytest
from harness import BUILD, eventually
from wire import BUILTINS

HEADER_BYTES = 16
UNKNOWN_REQUEST = 127
STARTER = """
import os, kiln
try:
    kiln.connect()
except kiln.Error as error:
    print(error.status.value)
with kiln.connect(start=True) as gpu:
    print(gpu.info().engine_pid, gpu.sum([1, 2]))
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("childless")
"""


def test_connect_starts_a_daemon_only_when_asked():
    if Path("/run/kiln").exists():
        pytest.skip("this machine has a system daemon")
    with tempfile.TemporaryDirectory() as folder:
        variables = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"], folder)
        variables |= {"KILN_ADDR": "", "PATH": str(BUILD / "bin")}
        variables["PYTHONPATH"] = str(Path(kiln.__file__).parents[1])
        command = [sys.executable, "-c", STARTER]
        words = subprocess.check_output(command, env=os.environ | variables, text=True).split()
        supervisor = Path(f"/proc/{words[1]}/stat").read_text().rpartition(")")[2].split()[1]
        os.kill(int(supervisor), signal.SIGTERM)
        eventually(lambda: not Path(folder, "kiln.sock").exists())
    assert [words[0], *words[2:]] == ["no_daemon", "3", "childless"]


@contextmanager
def proxy(daemon, *, hides_builtins=False):
    """Gives a connection, and a list of the sizes of what it has received."""
    received = []

    def answer(near, far):
        with suppress(OSError):
            while chunk := far.recv(65536):
                received.append(len(chunk))
                near.sendall(chunk)

    def serve(listener):
        with listener.accept()[0] as near, socket.socket(socket.AF_UNIX) as far:
            far.connect(str(daemon.socket))
            answering = threading.Thread(target=answer, args=(near, far))
            answering.start()
            with suppress(OSError), near.makefile("rb") as frames:
                while header := bytearray(frames.read(HEADER_BYTES)):
                    if hides_builtins and header[1] == BUILTINS:
                        header[1] = UNKNOWN_REQUEST
                    far.sendall(header + frames.read(sum(struct.unpack("<II", header[8:]))))
            far.shutdown(socket.SHUT_RDWR)
            answering.join()

    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/proxy")
        listener.listen()
        server = threading.Thread(target=serve, args=(listener,))
        server.start()
        with kiln.connect(f"unix:{folder}/proxy") as gpu:
            yield gpu, received
        server.join()


@pytest.mark.parametrize("is_old", [False, True])
def test_built_ins_with_and_without_a_description(start, is_old):
    with proxy(start("--no-shared-memory"), hides_builtins=is_old) as (gpu, received):
        assert gpu.sum([2**31 - 1, 2**31 - 1]) == 2**32 - 2
        rows = np.arange(4, dtype="f4")
        kept = gpu.builtin("compact", input=rows, output=kiln.Out(4, "u4"), count=kiln.Out(1))
        assert kept["count"].tolist() == [3]
        assert kept["output"].view("f4").tolist() == [1, 2, 3, 0]
        pairs = {"input": np.array([2, -1]), "values": np.array([7, 8], "i4")}
        moved = gpu.builtin("sort", **pairs, output=kiln.Out(2), output_values=kiln.Out(2, "u4"))
        assert [moved["output"].tolist(), moved["output_values"].tolist()] == [[-1, 2], [8, 7]]
        with pytest.raises(kiln.Error, match="'positions' takes float32"):
            gpu.job().builtin("wave", positions=gpu.zeros(3, "i4"), resolution=1)

        ones, totals = gpu.shared(2**18), gpu.shared(64)
        ones[:], totals[:] = 1, 5
        job = gpu.job()
        job.builtin("sum", input=ones, result=totals)
        received.clear()
        job.run()
        assert totals.tolist() == [2**18] + [5] * 63
        assert (sum(received) > ones.nbytes) == is_old  # an input is not downloaded
