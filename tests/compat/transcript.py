"""Conversations with a daemon, written down and played again.

A transcript has three kinds of line:

    # A request, for people to read.
    > HEX [SIZE]    Its exact bytes, and the size of the memfd that goes with them. -1 stands
                    for one end of a socket pair, and equal sizes for the same memfd.
    < JSON          The next frame that has this tag.

In an expected frame, "<int>" and the like stand for any value of that type. A map may gain keys,
and a list that ends in "..." items. Bulk bytes are numbers of a NumPy type, or just a size.
"""

import fcntl
import json
import os
import socket
import struct
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from wire import DATA, DONE, DONE_RECORD, HEADER, TICK

FRAME_NAMES = {DONE: "done", DATA: "data", TICK: "tick"}
MORE = "..."
A_SOCKET = -1
TOLERANCE = 1e-5  # of floats: absolute, and relative as well


def placeholder(value: object) -> str:
    return f"<{type(value).__name__}>"


def matches(expected: Any, actual: Any) -> bool:
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            matches(value, actual.get(key)) for key, value in expected.items()
        )
    if isinstance(expected, list) and isinstance(actual, list):
        if expected[-1:] == [MORE]:
            expected, actual = expected[:-1], actual[: len(expected) - 1]
        return len(expected) == len(actual) and all(map(matches, expected, actual))
    return expected == placeholder(actual) or (type(expected), expected) == (type(actual), actual)


def bulk_matches(expected: dict[str, Any], bulk: bytes) -> bool:
    if len(bulk) != expected.get("size", 0):
        return False
    if "values" not in expected:
        return True
    values = np.frombuffer(bulk, expected["type"])
    tolerance = expected.get("tolerance", 0)
    return bool(np.allclose(values, expected["values"], rtol=tolerance, atol=tolerance))


class Connection:
    """Sends bytes, and sorts the frames that come back by their tag."""

    def __init__(self, outgoing: Any, incoming: Any) -> None:
        self.outgoing, self.incoming = outgoing, incoming
        self.frames: dict[int, deque[tuple[int, Any, bytes]]] = defaultdict(deque)
        self.memfds: dict[int, int] = {}
        self.sockets: list[socket.socket] = []

    @classmethod
    def to(cls, path: Path) -> "Connection":
        peer = socket.socket(socket.AF_UNIX)
        peer.connect(str(path))
        peer.settimeout(600)
        return cls(peer, peer.makefile("rb"))

    def memfd(self, size: int) -> int:
        if size not in self.memfds:
            memfd = self.memfds[size] = os.memfd_create("transcript", os.MFD_ALLOW_SEALING)
            os.ftruncate(memfd, size)
            os.fchmod(memfd, 0o444)  # as a named buffer needs
            fcntl.fcntl(memfd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        return self.memfds[size]

    def send(self, frame: bytes, memfd_size: int = 0) -> None:
        if memfd_size == A_SOCKET:
            self.sockets += socket.socketpair()
            frame = frame[socket.send_fds(self.outgoing, [frame], [self.sockets[-1].fileno()]) :]
        elif memfd_size:
            frame = frame[socket.send_fds(self.outgoing, [frame], [self.memfd(memfd_size)]) :]
        if frame:
            self.outgoing.sendall(frame)

    def receive(self, wanted: int) -> tuple[int, Any, bytes]:
        while not self.frames[wanted]:
            _, kind, _, tag, size, bulk_size = HEADER.unpack(self.incoming.read(HEADER.size))
            packed = self.incoming.read(size)
            if kind == DONE_RECORD:
                kind, message = DONE, [0, "", list(struct.unpack("<QQ", packed))]
            else:
                message = msgpack.unpackb(packed, unicode_errors="replace")
            bulk = self.incoming.read(bulk_size)
            if kind in FRAME_NAMES:
                self.frames[tag].append((kind, message, bulk))
        return self.frames[wanted].popleft()

    def close(self) -> None:
        for end in self.incoming, self.outgoing, *self.sockets:
            end.close()
        for memfd in self.memfds.values():
            os.close(memfd)


def replay(transcript: str, connection: Connection) -> None:
    """Raises an AssertionError at the first frame that is not as it was."""
    for number, line in enumerate(transcript.splitlines(), 1):
        if line.startswith(">"):
            _, digits, *memfd_size = line.split()
            connection.send(bytes.fromhex(digits), *map(int, memfd_size))
        elif line.startswith("<"):
            expected = json.loads(line[1:])
            kind, message, bulk = connection.receive(expected["tag"])
            is_same = matches(expected.get(FRAME_NAMES[kind], []), message)
            if not is_same or not bulk_matches(expected.get("bulk", {}), bulk):
                raise AssertionError(f"line {number}: {line}\ngot {kind} {message} {bulk.hex()}")


def loosen(value: Any, varying: Iterable[str]) -> Any:
    """Replaces the values of the keys that are named."""
    if isinstance(value, dict):
        return {
            key: placeholder(item) if key in varying else loosen(item, varying)
            for key, item in value.items()
        }
    return [loosen(item, varying) for item in value] if isinstance(value, list) else value


def describe_bulk(bulk: bytes, kind: str | None, tolerance: float) -> dict[str, Any]:
    if kind is None:
        return {"size": len(bulk)}
    values = np.frombuffer(bulk, kind)
    if values.dtype.kind != "f":
        return {"size": len(bulk), "type": kind, "values": values.tolist()}
    rounded = [float(f"{value:.7g}") for value in values]
    return {"size": len(bulk), "type": kind, "tolerance": tolerance, "values": rounded}


class Recorder:
    """Holds a conversation, and writes it down."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.lines: list[str] = []
        self.tag = 0

    def send_raw(self, remark: str, frame: bytes, memfd_size: int = 0) -> None:
        self.lines += ["", f"# {remark}", f"> {frame.hex()} {memfd_size or ''}".strip()]
        self.connection.send(frame, memfd_size)

    def send(self, kind: int, message: object, bulk: bytes = b"", memfd_size: int = 0) -> int:
        self.tag += 1
        packed = message if isinstance(message, bytes) else msgpack.packb(message)
        header = HEADER.pack(b"K", kind, bool(memfd_size), self.tag, len(packed), len(bulk))
        remark = f"type {kind}, tag {self.tag}: {json.dumps(message, default=placeholder)}"
        self.send_raw(remark, header + packed + bulk, memfd_size)
        return self.tag

    def expect(
        self,
        tag: int,
        status: int = 0,
        reads: Sequence[str | None] = (),
        tolerance: float = TOLERANCE,
        varying: Sequence[str] = (),
        result: object = None,
    ) -> Any:
        """Notes frames up to a tick or a done. `reads` has each read's type, or None for any bytes.

        The result is noted as it came, but for its `varying` keys, unless `result` is given.
        """
        kind, message, bulk = self.connection.receive(tag)
        while kind == DATA:
            described = describe_bulk(bulk, reads[message[0]], tolerance)
            self.note(tag, kind, message, bulk=described)
            kind, message, bulk = self.connection.receive(tag)
        if kind == TICK:
            self.note(tag, kind, [message[0], *map(placeholder, message[1:])])
            return None
        pattern = [status, "<str>", result or loosen(message[2], varying)]
        if not matches(pattern, message):
            raise AssertionError(f"wanted {pattern}, got {message}, after {self.lines[-2]}")
        self.note(tag, kind, pattern)
        return message[2]

    def note(self, tag: int, kind: int, message: list[Any], **rest: object) -> None:
        self.lines.append(
            "< " + json.dumps({"tag": tag, FRAME_NAMES[kind]: [*message, MORE], **rest})
        )

    def ask(self, kind: int, message: object, **expectation: Any) -> Any:
        return self.expect(self.send(kind, message), **expectation)

    def text(self) -> str:
        return "\n".join(self.lines).strip() + "\n"
