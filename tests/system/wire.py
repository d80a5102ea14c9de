"""A whole Kiln client, written from docs/protocol.md with nothing but msgpack."""

import itertools
import socket
import struct
from pathlib import Path
from typing import Any

import msgpack

HEADER = struct.Struct("<cBBxIII")
HELLO, INFO, BUFFER, KERNEL, RELEASE, PUBLISH, OPEN, REMOVE, LIST, JOB, PREPARE, RUN = range(1, 13)
ENTRIES, STREAM, CREDIT, STOP, CANCEL, SHARE, PEERS, TOKEN, TOKENS, REVOKE = range(13, 23)
MAILBOXES, BUILTINS, RUN_RECORD, RINGS, STAGE, STAT, EXPORT, WATCH = range(23, 31)
DONE, DATA, TICK, DONE_RECORD = 128, 129, 130, 140


class RefusedError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


class Wire:
    def __init__(self, path: Path | str) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(600)
        self.incoming = self.socket.makefile("rb")
        self.tags = itertools.count(1)
        self.reads: dict[int, list[bytes]] = {}
        self.ticks: dict[int, list[tuple[int, list[bytes]]]] = {}
        self.replies: dict[int, list[Any]] = {}
        try:
            self.welcome = self.call(HELLO, {"version": 1})
        except ConnectionError:
            while 0 not in self.replies:  # the daemon's reason for closing, if it gave one
                self.receive()
            self.wait(0)

    def send(
        self,
        kind: int,
        message: object,
        bulk: bytes | memoryview = b"",
        descriptor: int | None = None,
    ) -> int:
        tag = next(self.tags)
        packed = message if kind == RUN_RECORD else msgpack.packb(message)
        assert isinstance(packed, bytes)
        header = HEADER.pack(b"K", kind, descriptor is not None, tag, len(packed), len(bulk))
        if descriptor is not None:
            header = header[socket.send_fds(self.socket, [header], [descriptor]) :]
        self.socket.sendall(header + packed + bulk)
        return tag

    def receive(self) -> None:
        """Takes one frame. A stream's tick is kept as (its number, its reads) in self.ticks."""
        if not (header := self.incoming.read(HEADER.size)):
            raise ConnectionResetError("the daemon closed the connection")
        _, kind, _, tag, size, bulk_size = HEADER.unpack(header)
        packed = self.incoming.read(size)
        if kind == DONE_RECORD:
            self.replies[tag] = [0, "", list(struct.unpack("<QQ", packed))]
            return
        message = msgpack.unpackb(packed, unicode_errors="replace")
        bulk = self.incoming.read(bulk_size)
        if kind == DATA:
            self.reads.setdefault(tag, []).append(bulk)
        elif kind == TICK:
            self.ticks.setdefault(tag, []).append((message[0], self.reads.pop(tag, [])))
        elif kind == DONE:
            self.replies[tag] = message

    def wait(self, tag: int) -> Any:
        """Returns a request's result, and leaves what a job read in self.reads[tag]."""
        while tag not in self.replies:
            self.receive()
        status, text, result = self.replies.pop(tag)[:3]
        if status:
            raise RefusedError(status, text)
        return result

    def call(self, *request: Any, **options: Any) -> Any:
        return self.wait(self.send(*request, **options))

    def job(self, *steps: object, bulk: bytes | memoryview = b"") -> list[bytes]:
        """Runs the steps, and returns the bytes of each read."""
        tag = self.send(JOB, {"steps": steps}, bulk)
        self.wait(tag)
        return self.reads.pop(tag, [])

    def close(self) -> None:
        self.incoming.close()
        self.socket.close()
