"""What a suite of benchmarks is given, and what it gives back."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
PEER_PYTHON = os.environ.get("PYTHON") or sys.executable
PEERS = ("mps", "bare", "cuda", "cupy", "vulkan", "wgpu", "torch", "cub", "open3d")
ROUNDS, TRIAL_RUNS = 5, 4

# Sums and scans are of random whole numbers up to this, which float32 adds exactly in any order.
LARGEST_TERM = 63

Report = dict[str, Any]


class MeasureError(Exception):
    """One figure could not be taken. The others still are."""


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


def seconds_per_run(run_many: Callable[[int], None], seconds: float) -> float:
    """The median of several rounds of runs back to back, which take about `seconds` together."""

    def time_round(runs: int) -> float:
        start = time.perf_counter()
        run_many(runs)
        return (time.perf_counter() - start) / runs

    time_round(1)  # compiles and allocates
    settled = time.perf_counter() + seconds  # an idle GPU is slow to raise its clock
    while time.perf_counter() < settled:
        time_round(TRIAL_RUNS)
    runs = max(1, int(seconds / ROUNDS / time_round(TRIAL_RUNS)))
    return statistics.median(time_round(runs) for _ in range(ROUNDS))


@dataclass(frozen=True)
class Setup:
    build: Path
    address: str  # of the private daemon
    seconds: float  # for each measurement
    peers: tuple[str, ...] = PEERS  # those to time, where the machine has them
    brief: bool = False  # leaves out the figures that need many processes

    def kiln(self, *words: object) -> Report:
        """Runs a kiln command, and returns what it prints with --json."""
        return self.report(self.build / "bin" / "kiln", "--connect", self.address, *words, "--json")

    def report(self, *command: object) -> Report:
        """Runs a program, and returns the JSON that it prints."""
        try:
            done = subprocess.run(
                [str(word) for word in command],
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS + 4 * self.seconds,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise MeasureError(str(error)) from error
        if done.returncode:
            raise MeasureError(last_line(done.stderr) or f"it ended with {done.returncode}")
        report: Report = json.loads(done.stdout)
        return report


@contextmanager
def private_daemon(build: Path, seconds: float, *extra: str) -> Iterator[Setup]:
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(build, f"unix:{folder}/kiln.sock", seconds)
        flags = ["--listen", setup.address, "--state-dir", f"{folder}/state", *extra]
        with subprocess.Popen([str(build / "bin" / "kilnd"), *flags]) as daemon:
            try:
                wait_for(daemon, setup)
                yield setup
            finally:
                daemon.terminate()


def wait_for(daemon: subprocess.Popen[bytes], setup: Setup) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            setup.kiln("info")
            return
        except MeasureError as error:
            if daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"kilnd did not start: {error}")
            time.sleep(0.05)


@dataclass
class Row:
    work: str
    unit: str
    figures: dict[str, float]  # by contender; one that has no figure is left out
    ratios: dict[str, float] = field(default_factory=dict)  # Kiln's speed over each peer's


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # any of these fails the run
    reports: dict[str, dict[str, Report]] = field(default_factory=dict)  # by work, then contender
    curves: dict[str, dict[int, float]] = field(default_factory=dict)  # jobs/s, by clients

    def record(self, work: str, unit: str, contender: str, figure: float, remark: str = "") -> None:
        """Puts a figure in its row, and shows it at once, in case the run is cut off."""
        row = next((row for row in self.rows if (row.work, row.unit) == (work, unit)), None)
        if row is None:
            self.rows.append(row := Row(work, unit, {}))
        row.figures[contender] = figure
        remark = f" ({remark})" if remark else ""
        print(f"{contender}: {work}: {figure:,.1f} {unit}{remark}", file=sys.stderr)

    def fail(self, failure: str) -> None:
        self.failures.append(failure)
        print(f"FAILED {failure}", file=sys.stderr)

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Keeps one figure's failure from ending the run."""
        try:
            yield
        except MeasureError as error:
            self.fail(f"{what}: {error}")
