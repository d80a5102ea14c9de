"""Which daemon a worker uses, the connections that it keeps, and what it does when one ends."""

import os
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from distributed import Client, Worker, WorkerPlugin, get_worker

import kiln
from kiln import Status

Result = TypeVar("Result")

PLUGIN = "kiln"

# Seconds before each further attempt. They can be short, since a daemon holds new connections
# while it restarts its engine. They are few, since a daemon that is down stalls its worker's tasks.
PAUSES = (0.05, 0.25, 1.0)

# What becomes of a job, through no fault of its own, when the engine or the connection dies.
PASSING = (Status.NOT_RUN, Status.OUTCOME_UNKNOWN, Status.UNREACHABLE, Status.LOST)


@dataclass(frozen=True)
class Daemon:
    """A daemon as a worker finds it. `token_file` is a path on that worker."""

    address: str | None = None
    token_file: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if str(self.token_file).strip().startswith("kiln1_"):
            raise kiln.Error(Status.INVALID, "token_file takes a path on the worker, not a token")


Choice = Daemon | str | None
Choices = Choice | Mapping[Hashable, Choice] | Callable[[Worker], Choice]


class Assignment(WorkerPlugin):  # type: ignore[misc]
    """The scheduler gives this to every worker before its first task."""

    def __init__(self, choices: Choices) -> None:
        self.choices = choices

    def daemon_of(self, worker: Worker) -> Daemon:
        choice = self.choices
        if isinstance(choice, Mapping):
            if worker.name not in choice:
                raise kiln.Error(
                    Status.NO_DAEMON,
                    f"the worker {worker.name!r} has no daemon: assign() named only {[*choice]}",
                )
            choice = choice[worker.name]
        elif callable(choice):
            choice = choice(worker)
        return choice if isinstance(choice, Daemon) else Daemon(choice)

    def teardown(self, worker: Worker) -> None:
        for pool in list(idle.values()):
            with suppress(IndexError):
                while True:
                    pool.pop().close()


def assign(client: Client, daemons: Choices) -> None:
    """Chooses the daemon of each of the cluster's workers, now and in future.

    `daemons` is one daemon for all, a mapping from workers' names, or a function of the worker.
    None stands for the daemon that `kiln.connect()` finds on that worker.
    """
    register: Any = getattr(client, "register_plugin", None) or client.register_worker_plugin
    register(Assignment(daemons), name=PLUGIN)


def own_daemon() -> Daemon:
    try:
        worker = get_worker()
    except ValueError:  # one of Dask's local schedulers runs this task
        return Daemon()
    assignment: Assignment | None = worker.plugins.get(PLUGIN)
    return assignment.daemon_of(worker) if assignment else Daemon()


# Connections that no task is using. Each use of these is one atomic call, so there is no lock that
# a forked child could inherit shut.
idle: dict[Daemon, list[kiln.Connection]] = {}


def borrow(daemon: Daemon) -> kiln.Connection:
    """Takes an idle connection that still answers, which none does after a restart or a fork."""
    while True:
        try:
            gpu = idle.setdefault(daemon, []).pop()
        except IndexError:
            return kiln.connect(daemon.address, token_file=daemon.token_file)
        try:
            gpu.info()
        except kiln.Error:
            gpu.close()
        else:
            return gpu


@contextmanager
def connection() -> Iterator[kiln.Connection]:
    """Lends a task a connection to its worker's daemon, for itself alone. Nothing is retried."""
    daemon = own_daemon()
    gpu = borrow(daemon)
    try:
        yield gpu
    finally:
        idle[daemon].append(gpu)


def run_pure(work: Callable[[kiln.Connection], Result]) -> Result:
    """Runs work that changes nothing, and so may run again if the engine dies under it."""
    for pause in PAUSES:
        try:
            with connection() as gpu:
                return work(gpu)
        except kiln.Error as error:
            if error.status not in PASSING:
                raise
        time.sleep(pause)
    with connection() as gpu:
        return work(gpu)
