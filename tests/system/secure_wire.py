"""Kiln's secure channel, written from docs/tcp.md on dissononce, which shares no code with Kiln."""

import contextlib
import itertools
import socket
import struct
import threading
from typing import Any

import msgpack
from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory
from wire import HELLO, RefusedError, Wire

PROTOCOL = "Noise_NNpsk0_25519_ChaChaPoly_SHA256"
PLAIN_BYTES = 65535 - 16


def record(message: bytes | bytearray) -> bytes:
    return struct.pack(">H", len(message)) + message


class Channel:
    """Connects and works out its `call`, but sends nothing before `shake`."""

    def __init__(
        self,
        address: tuple[str, int],
        token: str,
        patience: int = 0,
        version: int = 1,
        source: str | None = None,
    ) -> None:
        parts = bytes.fromhex(token.removeprefix("kiln1_"))
        preamble = b"kiln" + struct.pack(">I", version) + parts[:8]
        protocol = NoiseProtocolFactory().get_noise_protocol(PROTOCOL)
        self.handshake = protocol.create_handshakestate()
        self.handshake.initialize(protocol.pattern, True, preamble, psks=(parts[8:],))
        message = bytearray()
        self.handshake.write_message(msgpack.packb({"patience": patience, "new": 1}), message)
        self.call = preamble + record(message)
        self.socket = socket.create_connection(address, 600, (source, 0) if source else None)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming = self.socket.makefile("rb")
        self.plain = bytearray()
        self.turn = threading.Lock()
        self.closed = threading.Event()

    def next_record(self) -> bytes:
        if not (header := self.incoming.read(2)):
            raise ConnectionResetError("the daemon closed the connection")
        return self.incoming.read(int.from_bytes(header, "big"))

    def shake(self) -> Any:
        """Returns the daemon's payload."""
        self.socket.sendall(self.call)
        answer, payload = self.next_record(), bytearray()
        if len(answer) == 1:
            raise RefusedError(answer[0], "not let in")
        self.sending, self.receiving = self.handshake.read_message(answer, payload)
        return msgpack.unpackb(payload)

    def seal(self, plain: bytes) -> bytes:
        return record(self.sending.encrypt_with_ad(b"", plain))

    def open(self) -> bytes:
        return bytes(self.receiving.decrypt_with_ad(b"", self.next_record()))

    def sendall(self, data: bytes) -> None:
        with self.turn:
            for start in range(0, len(data) or 1, PLAIN_BYTES):
                self.socket.sendall(self.seal(data[start : start + PLAIN_BYTES]))

    def read(self, size: int) -> bytes:
        while len(self.plain) < size:
            self.plain += self.open()
        data = bytes(self.plain[:size])
        del self.plain[:size]
        return data

    def beat(self, period: float) -> None:
        with contextlib.suppress(OSError):
            while not self.closed.wait(period):
                self.sendall(b"")

    def close(self) -> None:
        self.closed.set()
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.incoming.close()
        self.socket.close()


class SecureWire(Wire):
    """A Wire over a Channel, with a thread for its heartbeats."""

    def __init__(self, address: tuple[str, int], token: str, **options: Any) -> None:
        self.channel = Channel(address, token, **options)
        stream: Any = self.channel
        self.socket = self.incoming = stream
        self.tags = itertools.count(1)
        self.reads, self.ticks, self.replies = {}, {}, {}
        try:
            period = self.channel.shake()["patience"] / 4000
            threading.Thread(target=self.channel.beat, args=(period,), daemon=True).start()
            self.welcome = self.call(HELLO, {"version": 1})
        except BaseException:
            self.channel.close()
            raise
