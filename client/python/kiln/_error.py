"""How a call fails."""

from enum import Enum


class Status(str, Enum):
    """The values of kiln_status, in its order. Each equals its word, such as "not_found"."""

    OK = "ok"
    INVALID = "invalid"
    NOT_FOUND = "not_found"
    OUT_OF_RANGE = "out_of_range"
    OVER_LIMIT = "over_limit"
    NO_MEMORY = "no_memory"
    BAD_SHADER = "bad_shader"
    UNSUPPORTED = "unsupported"
    DENIED = "denied"
    MALFORMED = "malformed"
    NOT_RUN = "not_run"
    OUTCOME_UNKNOWN = "outcome_unknown"
    TIMED_OUT = "timed_out"
    SYSTEM = "system"
    NO_DAEMON = "no_daemon"
    UNREACHABLE = "unreachable"
    BUSY = "busy"
    FORBIDDEN = "forbidden"
    FAULTED = "faulted"
    QUARANTINED = "quarantined"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    LOST = "lost"
    STORAGE = "storage"
    FINDING = "finding"

    def __str__(self) -> str:
        return self.value


STATUSES = tuple(Status)


class Error(Exception):
    """Any failure. `status` is its kind, and the message names its cause."""

    __module__ = "kiln"

    def __init__(self, status: Status | str, message: str) -> None:
        super().__init__(status, message)
        self.status = Status(status)
        self.message = message

    def __str__(self) -> str:
        return self.message


class KernelWarning(UserWarning):
    """What the compiler or the daemon has to say about a kernel that did load or run."""


def invalid(message: str) -> Error:
    return Error(Status.INVALID, message)
