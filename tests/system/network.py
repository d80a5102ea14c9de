"""What the tests of docs/tcp.md share."""

import socket
import urllib.request
from contextlib import ExitStack, closing, suppress

from secure_wire import Channel, SecureWire
from wire import INFO, TOKEN, Wire


def free_port(host="127.0.0.1"):
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, 0), family=family) as server:
        return server.getsockname()[1]


def hangs_up(connection):
    """Reads a socket to its end, and gives what came."""
    data = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(65536):
            data += chunk
    return data


class Site:
    """A daemon that listens on loopback, with its administrator's connection and one token."""

    def __init__(self, start, *flags):
        self.stack, self.metrics_port = ExitStack(), free_port()
        self.address = ("127.0.0.1", free_port())
        listen = ("--listen", f"tcp:127.0.0.1:{self.address[1]}")
        self.daemon = start(*listen, "--metrics", f"127.0.0.1:{self.metrics_port}", *flags)
        self.admin = self.keep(Wire(self.daemon.socket))
        self.token = self.new_token("first")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stack.close()

    def keep(self, connection):
        return self.stack.enter_context(closing(connection))

    def new_token(self, name, **fields):
        return self.admin.call(TOKEN, {"name": name, **fields})

    def wire(self, token=None, address=None, **options):
        return self.keep(SecureWire(address or self.address, token or self.token, **options))

    def channel(self, token=None, **options):
        return self.keep(Channel(self.address, token or self.token, **options))

    def info(self, key):
        return self.admin.call(INFO, {})[key]

    def refusals(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.metrics_port}/metrics") as page:
            lines = page.read().decode().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("kiln_refused_hand"))
