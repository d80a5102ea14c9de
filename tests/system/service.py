"""What the tests of kilnd as a service share: its surroundings under systemd, and a scraper."""

import http.client
import os
import socket
import subprocess
import threading
from contextlib import closing

from harness import COMPLAINT, KILND, eventually
from wire import INFO, Wire


def fetch(port, path, method="GET"):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def scrape(port):
    status, page = fetch(port, "/metrics")
    assert status == 200
    samples = (line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}


def info(path):
    with closing(Wire(path)) as wire:
        return wire.call(INFO, {})


def refusal(*flags, status=1):
    """Runs a kilnd that must not start, and gives its reason."""
    done = subprocess.run([KILND, *flags], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == status, done.stderr
    return done.stderr


class Notices:
    """The manager's end of NOTIFY_SOCKET."""

    def __init__(self, path):
        self.path, self.lines = str(path), []
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(self.path)
        self.thread = threading.Thread(target=self.listen)
        self.thread.start()

    def listen(self):
        while notice := self.socket.recv(4096):
            self.lines += notice.decode().splitlines()

    def close(self):
        self.socket.sendto(b"", self.path)
        self.thread.join()
        self.socket.close()


class Service:
    """A kilnd with no flag but those given and its state folder, perhaps behind a launcher."""

    def __init__(self, folder, *flags, launcher=(), **environment):
        self.log_path = folder / "kilnd.log"
        command = [*launcher, KILND, "--state-dir", folder / "state", *flags]
        environment = {**os.environ, "XDG_RUNTIME_DIR": str(folder), **environment}
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(command, stderr=log, env=environment)

    def log(self):
        return self.log_path.read_text(errors="replace")

    def await_line(self, text, times=1):
        eventually(lambda: self.log().count(text) >= times or self.process.poll() is not None)
        assert self.log().count(text) >= times, self.log()

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(120) == 0, self.log()
        assert not COMPLAINT.search(self.log()), self.log()
