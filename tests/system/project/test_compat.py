"""This build keeps to the record of every release, in tests/compat."""

import re
import shutil
import socket
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import wire
from harness import BUILD, ROOT, Daemon
from network import free_port
from secure_wire import Channel

RECORDS = ROOT / "tests" / "compat"
sys.path.append(str(RECORDS))

import abi  # noqa: E402
import conversations  # noqa: E402
import names  # noqa: E402
from record import converse  # noqa: E402
from transcript import Connection, replay  # noqa: E402

RELEASES = sorted(path.parent.name for path in RECORDS.glob("*/abi.xml"))
EXCHANGES = sorted(str(path.relative_to(RECORDS)) for path in RECORDS.glob("*/exchanges/*"))
FIRST = RECORDS / "0.1.0"


@pytest.fixture(scope="module")
def present_abi():
    return abi.describe(BUILD / "lib" / "libkiln.so")


@pytest.mark.parametrize("release", RELEASES)
def test_abi(present_abi, release):
    report = abi.breaks((RECORDS / release / "abi.xml").read_text(), present_abi)
    assert not report, report


@pytest.mark.parametrize(
    ("now", "before"),
    [
        ("kiln_job_time", "kiln_job_gone"),
        ("'KILN_BUSY' value='16'", "'KILN_BUSY' value='99'"),
        ("name='connect_timeout_ms'", "name='another_field'"),
    ],
)
def test_a_broken_abi_is_noticed(present_abi, now, before):
    assert abi.breaks((FIRST / "abi.xml").read_text().replace(now, before), present_abi)


@pytest.mark.parametrize("release", RELEASES)
def test_names(start, release):
    port = free_port()
    daemon = start("--metrics", f"127.0.0.1:{port}")
    wire.Wire(daemon.socket).close()  # the engine serves the metrics, once it is up
    present = names.describe(BUILD / "bin", port)
    assert names.missing((RECORDS / release / "names.txt").read_text(), present) == []
    assert names.missing("kiln info: --json --gone", present) == ["kiln info --gone"]


def play(transcript, daemon):
    with closing(Connection.to(daemon.socket)) as connection:
        replay(transcript, connection)


@pytest.mark.parametrize("name", EXCHANGES)
def test_exchange(daemon, name):
    play((RECORDS / name).read_text(), daemon)


@pytest.mark.parametrize(
    ("now", "before"),
    [('"done": [7,', '"done": [1,'), ("[0, 0, 0, 0]", "[0, 0, 1, 0]"), ('"generation"', '"gone"')],
)
def test_a_changed_reply_is_noticed(daemon, now, before):
    with pytest.raises(AssertionError, match="line"):
        play((FIRST / "exchanges" / "refusals.txt").read_text().replace(now, before), daemon)


def test_the_next_record_has_every_request_and_step(daemon):
    transcripts = [converse(Connection.to(daemon.socket), each) for each in conversations.LOCAL]
    for transcript in transcripts:
        play(transcript, daemon)
    text = "".join(transcripts)
    requests = re.findall(r"FRAME_\w+ = (\d+)", (ROOT / "proto" / "frame.h").read_text())
    recorded = set(re.findall(r"^# type (\d+)", text, re.MULTILINE))
    assert {number for number in requests if int(number) < wire.DONE} <= recorded
    steps = re.findall(r"&builtin_(\w+)", (ROOT / "server" / "ops" / "table.c").read_text())
    assert steps
    assert [step for step in steps if f'"op": "{step}"' not in text] == []


@contextmanager
def daemon_with(state):
    """Gives its TCP address."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(state, Path(folder) / "state")
        port = free_port()
        daemon = Daemon(folder, "--listen", f"tcp:127.0.0.1:{port}", "--peer-timeout", "600")
        try:
            wire.Wire(daemon.socket).close()
            yield ("127.0.0.1", port)
        finally:
            daemon.stop()


@pytest.mark.parametrize("release", RELEASES)
def test_state_and_handshake(release):
    record = RECORDS / release
    with daemon_with(record / "state") as address:
        with closing(Channel(address, (record / "worthless-test-token").read_text())) as channel:
            channel.shake()
            replay((record / "state.txt").read_text(), Connection(channel, channel))

        # Only a call that decrypts is answered with a key, a payload and a tag.
        with socket.create_connection(address, 600) as peer, peer.makefile("rb") as incoming:
            peer.sendall(bytes.fromhex((record / "handshake.hex").read_text()))
            size = int.from_bytes(incoming.read(2), "big")
            assert 32 + 16 < size == len(incoming.read(size))
