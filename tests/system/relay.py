"""A TCP relay on loopback that can stall or slow down, as a bad network does."""

import contextlib
import socket
import threading
import time
from typing import Self

CHUNK_BYTES = 16384


class Relay:
    """Carries connections from `port` to `target_port`, at `rate` bytes a second each way if set.

    While it is stalled nothing gets through, not even a hang-up.
    """

    def __init__(self, target_port: int, rate: float | None = None) -> None:
        self.rate = rate
        self._target = ("127.0.0.1", target_port)
        self._flowing = threading.Event()
        self._flowing.set()
        self._listener = self._socket()
        self._listener.bind(("127.0.0.1", 0))
        self._listener.listen()
        self._sockets: list[socket.socket] = []
        self._carriers: list[threading.Thread] = []
        self.port: int = self._listener.getsockname()[1]
        self.address = f"tcp:127.0.0.1:{self.port}"
        self._server = threading.Thread(target=self._serve, daemon=True)
        self._server.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def stall(self) -> None:
        self._flowing.clear()

    def resume(self) -> None:
        self._flowing.set()

    def cut(self) -> None:
        """Breaks the connections that it carries now, and goes on accepting."""
        for each in list(self._sockets):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._server.join()
        self.cut()
        self.resume()
        for carrier in self._carriers:
            carrier.join()
        for each in (self._listener, *self._sockets):
            each.close()

    @staticmethod
    def _socket() -> socket.socket:
        # A small buffer lets the sender feel a stall or a low rate soon.
        made = socket.socket()
        made.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * CHUNK_BYTES)
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return made

    def _serve(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], self._socket()
                self._sockets += [near, far]
                if far.connect_ex(self._target):
                    near.close()
                    continue
                for ends in ((near, far), (far, near)):
                    carrier = threading.Thread(target=self._carry, args=ends, daemon=True)
                    self._carriers.append(carrier)
                    carrier.start()

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while chunk := source.recv(CHUNK_BYTES):
                self._flowing.wait()
                sink.sendall(chunk)
                if self.rate:
                    time.sleep(len(chunk) / self.rate)
        self._flowing.wait()
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
