"""Drives the processes of a peer, which stay alive between measurements to save their start-up.

A worker reads a request as one line, sets up, warms up and prints `ready`. It starts its clock at
the next line, and answers with one line of JSON. It exits when its input ends.
"""

import json
import select
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from suite import PATIENCE_SECONDS, MeasureError, Report, last_line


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

    def receive(self) -> str:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]:
            raise MeasureError(f"no answer within {PATIENCE_SECONDS} s")
        if line := self.process.stdout.readline():
            return line.decode(errors="replace").strip()
        status = self.process.wait()
        self.log.seek(0)
        raise MeasureError(last_line(self.log.read()) or f"it ended with status {status}")

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.log.close()


class Workers:
    def __init__(self, *command: str) -> None:
        self.command = command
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
        return [worker.receive() for worker in self.running[:count]]

    def close(self) -> None:
        while self.running:
            self.running.pop().close()
