"""Drives the processes of a peer, which stay alive between measurements to save their start-up.

A worker reads a request as one line, sets up, warms up and prints `ready`. It starts its clock at
the next line, and answers with one line of JSON. It exits when its input ends.
"""

import json
import select
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress

from suite import PATIENCE_SECONDS, MeasureError, Report, last_line

LEAVING_SECONDS = 5


class Worker:
    def __init__(self, command: Sequence[str]) -> None:
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115 - until close
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, bufsize=0
        )

    def send(self, line: str) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # receive says why it has gone
            self.process.stdin.write(f"{line}\n".encode())

    def receive(self, patience: float) -> str:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], patience)[0]:
            raise MeasureError(f"no answer within {patience:.0f} s")
        if line := self.process.stdout.readline():
            return line.decode(errors="replace").strip()
        status = self.process.wait()
        self.log.seek(0)
        raise MeasureError(last_line(self.log.read()) or f"it ended with status {status}")

    def dismiss(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def close(self, deadline: float) -> None:
        """Killing is the last resort, since an MPS client that is killed can harm the others."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(0, deadline - time.monotonic()))
        with self.process, self.log:
            self.process.kill()


class Workers:
    def __init__(self, *command: str, patience: float = PATIENCE_SECONDS) -> None:
        self.command, self.patience = command, patience
        self.running: list[Worker] = []

    def measure(self, count: int, request: str) -> list[Report]:
        """Has `count` processes run the request at the same time."""
        try:
            while len(self.running) < count:
                self.running.append(Worker(self.command))
            self.ask(count, request)
            return [json.loads(answer) for answer in self.ask(count, "go")]
        except (MeasureError, OSError, ValueError) as error:
            self.close()  # the next measurement starts afresh
            raise MeasureError(str(error)) from error

    def ask(self, count: int, line: str) -> list[str]:
        for worker in self.running[:count]:
            worker.send(line)
        return [worker.receive(self.patience) for worker in self.running[:count]]

    def close(self) -> None:
        for worker in self.running:
            worker.dismiss()
        deadline = time.monotonic() + LEAVING_SECONDS
        while self.running:
            self.running.pop().close(deadline)
