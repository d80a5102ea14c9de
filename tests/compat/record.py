"""Records a release in a new folder beside this file, which test_compat.py then keeps to."""

import argparse
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))

import abi
import conversations
import names
from secure_wire import Channel
from transcript import Connection, Recorder

TOKEN_NAME = "worthless-test-token"


@dataclass
class Daemon:
    socket: Path
    port: int
    metrics_port: int


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@contextmanager
def serve(programs: Path, state: Path) -> Iterator[Daemon]:
    daemon = Daemon(state.with_suffix(".sock"), free_port(), free_port())
    command = [str(programs / "kilnd"), "--state-dir", str(state), "--peer-timeout", "600"]
    command += ["--listen", f"tcp:127.0.0.1:{daemon.port}", "--listen", f"unix:{daemon.socket}"]
    with subprocess.Popen([*command, "--metrics", f"127.0.0.1:{daemon.metrics_port}"]) as process:
        try:
            while process.poll() is None and not daemon.socket.exists():
                time.sleep(0.02)
            kiln(programs, daemon, "info")
            yield daemon
        finally:
            process.terminate()


def kiln(programs: Path, daemon: Daemon, *words: str) -> str:
    command = [str(programs / "kiln"), "--connect", f"unix:{daemon.socket}", *words]
    return subprocess.check_output(command, text=True)


def converse(connection: Connection, conversation: Callable[[Recorder], None]) -> str:
    with closing(connection):
        talk = Recorder(connection)
        conversations.hello(talk)
        conversation(talk)
    return talk.text()


def remote(daemon: Daemon, token: str) -> Connection:
    channel = Channel(("127.0.0.1", daemon.port), token)
    channel.shake()
    return Connection(channel, channel)


def capture_call(programs: Path, token_file: Path) -> bytes:
    """Gives the bytes with which libkiln opens a handshake."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"tcp:127.0.0.1:{server.getsockname()[1]}"
        command = [str(programs / "kiln"), "--connect", address, "--token-file", str(token_file)]
        server.settimeout(60)
        with subprocess.Popen([*command, "info"], stderr=subprocess.DEVNULL):
            peer, _ = server.accept()
            with peer:
                return peer.recv(1024)


def record_interfaces(build: Path, scratch: Path, record: Path) -> None:
    (record / "abi.xml").write_text(abi.describe(build / "lib" / "libkiln.so"))
    (record / "exchanges").mkdir()
    with serve(build / "bin", scratch / "empty") as daemon:
        (record / "names.txt").write_text(names.describe(build / "bin", daemon.metrics_port))
        for conversation in conversations.LOCAL:
            transcript = converse(Connection.to(daemon.socket), conversation)
            (record / "exchanges" / f"{conversation.__name__}.txt").write_text(transcript)


def record_state(programs: Path, scratch: Path, record: Path) -> None:
    """A token owns the objects, since a user's number would differ from machine to machine."""
    state = scratch / "state"
    with serve(programs, state) as daemon:
        token = kiln(programs, daemon, "token", "new", TOKEN_NAME).strip()
        converse(remote(daemon, token), conversations.store)
    shutil.copytree(state, record / "state", ignore=shutil.ignore_patterns("pipelines"))
    (record / TOKEN_NAME).write_text(token + "\n")
    (record / "handshake.hex").write_text(capture_call(programs, record / TOKEN_NAME).hex() + "\n")
    with serve(programs, state) as daemon:
        transcript = converse(remote(daemon, token), conversations.stored_state)
    (record / "state.txt").write_text(transcript)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, with debugging information")
    build = parser.parse_args().build.resolve()
    release = subprocess.check_output([build / "bin" / "kiln", "--version"], text=True).split()[-1]
    target = Path(__file__).parent / release
    if target.exists():
        sys.exit(
            f"{target} exists, and a record never changes: raise the version in CMakeLists.txt"
        )
    with tempfile.TemporaryDirectory() as folder:
        scratch, record = Path(folder), Path(folder, "record")
        record.mkdir()
        record_interfaces(build, scratch, record)
        record_state(build / "bin", scratch, record)
        shutil.move(record, target)
    print(f"Recorded {target}")


if __name__ == "__main__":
    main()
