"""What a run has to say besides its results."""

import sys
import warnings
from dataclasses import dataclass
from typing import Any

from .._error import Error, KernelWarning, Status


@dataclass(frozen=True)
class Finding:
    """A mistake that the sanitizer has found. `thread` is the lowest dispatch id that met it."""

    kind: str
    file: str
    line: int
    kernel: str
    step: int
    thread: tuple[int, ...]
    count: int
    message: str

    def __str__(self) -> str:
        thread = ",".join(map(str, self.thread))
        count = "once" if self.count == 1 else f"{self.count} times"
        place = f"{self.file}:{self.line}: {self.kind}"
        return f"{place}: {self.message} (kernel {self.kernel}, thread {thread}, {count})"


@dataclass(frozen=True)
class Report:
    """`notes` say what the sanitizer could not check. `step_seconds` is for a profiled job."""

    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    printed: str = ""
    dropped_prints: int = 0
    step_seconds: tuple[float, ...] = ()

    def _print(self) -> None:
        if self.printed and sys.stderr:
            sys.stderr.write(self.printed)

    def _check(self) -> None:
        if self.findings:
            raise SanitizerError(self)
        for note in self.notes:
            warnings.warn(note, KernelWarning, stacklevel=2)
        if self.dropped_prints:
            overflow = f"printf's buffer overflowed, and {self.dropped_prints} calls were dropped"
            warnings.warn(overflow, KernelWarning, stacklevel=2)


class SanitizerError(Error):
    """The job ran whole, and the sanitizer found mistakes. The message has a line for each."""

    __module__ = "kiln"

    def __init__(self, report: Report) -> None:
        super().__init__(Status.FINDING, "\n".join([*map(str, report.findings), *report.notes]))
        self.report = report
        self.findings = report.findings

    def __reduce__(self) -> tuple[Any, ...]:
        return SanitizerError, (self.report,)
