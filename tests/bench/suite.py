"""What a suite of benchmarks is given, and what it gives back."""

import json
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120

Report = dict[str, Any]


class MeasureError(Exception):
    """One figure could not be taken. The others still are."""


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]


@dataclass(frozen=True)
class Setup:
    build: Path
    address: str  # of the private daemon
    seconds: float  # for each measurement

    def kiln(self, *words: object) -> Report:
        """Runs a kiln command, and returns what it prints with --json."""
        command = [self.build / "bin" / "kiln", "--connect", self.address, *words, "--json"]
        try:
            done = subprocess.run(
                [str(word) for word in command],
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS + self.seconds,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise MeasureError(str(error)) from error
        if done.returncode:
            raise MeasureError(last_line(done.stderr) or f"kiln ended with {done.returncode}")
        report: Report = json.loads(done.stdout)
        return report


@dataclass
class Row:
    work: str
    unit: str
    figures: dict[str, float]  # by contender; one that has no figure is left out


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)  # any of these fails the run
    reports: dict[str, dict[str, Report]] = field(default_factory=dict)  # by work, then contender
