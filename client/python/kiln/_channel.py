"""One kiln_client, shared by threads and event loops.

A lock guards every call into libkiln, and nobody sleeps on a job while holding it. Whoever
dispatches runs everyone's callbacks, and then wakes the watchers whose wait that has ended.
"""

import functools
import math
import os
import select
import socket
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from ctypes import POINTER, addressof, byref, c_void_p, cast
from typing import Any, NoReturn, Protocol

from ._error import STATUSES, Error, Status, invalid
from ._native import Builtin, ConnectDesc, Outcome, Raised, decode, finalizer, glue_raise, library

# A lone waiter first stays this long in libkiln, which polls, and so answers sooner than a sleep.
SPIN_MS = 1
# Only a dispatch notices the read timeout, so a sleeper makes one at least this often.
TICK_SECONDS = 0.25
# When too much is pending, the longest wait before another try.
RETRY_SECONDS = 0.002

BUSY = STATUSES.index(Status.BUSY)

Condition = Callable[[], bool]


class Watcher(Protocol):
    def review(self, events: int) -> None:
        """Called with the lock held, when requests may have ended or kiln_events changed."""


class Sleeper:
    """A thread that waits on the socket without the lock."""

    def __init__(self, is_met: Condition) -> None:
        self.is_met = is_met
        self.events = 0
        self.wakeup = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)

    def review(self, events: int) -> None:
        if events & ~self.events or self.is_met():
            os.eventfd_write(self.wakeup, 1)

    def sleep(self, descriptor: int, seconds: float) -> None:
        poller = select.poll()
        poller.register(descriptor, self.events)
        poller.register(self.wakeup, select.POLLIN)
        poller.poll(seconds * 1000)
        with suppress(BlockingIOError):
            os.eventfd_read(self.wakeup)


class Channel:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.client = c_void_p()
        self.refusal: str | None = None  # why it may not be used any more
        self.inherited = False
        self.blocked = False  # in a blocking call, under which only a signal handler can run
        self.raised = Raised()
        self.pending: deque[Outcome] = deque()
        self.lasting: list[Outcome] = []  # of streams, which would hold up that queue
        self.watchers: dict[object, Watcher] = {}
        self.signatures: dict[str, Any] = {}  # of built-ins, cached by _signature.py
        self.handles: dict[object, Callable[[], None]] = {}  # how to destroy each
        self.garbage: deque[object] = deque()  # the keys of those that have been dropped
        self.imports: dict[object, Callable[[], None]] = {}  # how to wait for CUDA's work on each
        CHANNELS.add(weakref.ref(self, CHANNELS.discard))

    @finalizer
    def __del__(self, close: Callable[[c_void_p], None] = library.kiln_close) -> None:
        client, self.client = self.client, c_void_p()
        if not self.inherited:
            close(client)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Kiln connection and its objects cannot be pickled: connect there anew")

    def connect(self, desc: ConnectDesc) -> None:
        desc.interrupted = cast(library.glue_interrupted, c_void_p)
        desc.user = addressof(self.raised)
        self.block(library.kiln_connect, byref(desc), byref(self.client))
        self.get_builtins()

    def reconnect(self) -> None:
        with self.lock:
            self.block(library.kiln_reconnect, self.client)
            self.signatures.clear()
            self.get_builtins()

    def get_builtins(self) -> Any:
        """Only a connection's first call waits. Connecting makes it, so no `submit` has to."""
        builtins = POINTER(POINTER(Builtin))()
        self.block(library.kiln_get_builtins, self.client, byref(builtins))
        return builtins

    def close(self) -> None:
        """Ends the connection now. libkiln's memory stays until the last handle has gone."""
        with self.lock:
            if self.refusal:
                return
            self.refusal = "the connection is closed"
            if (descriptor := library.kiln_fd(self.client)) >= 0:
                with suppress(OSError), socket.socket(fileno=os.dup(descriptor)) as duplicate:
                    duplicate.shutdown(socket.SHUT_RDWR)
            if not self.blocked:
                self.pump()

    def disown(self) -> None:
        """In a forked child, where another thread may have been halfway through a call."""
        self.lock = threading.RLock()
        self.watchers = {}
        self.inherited = True
        self.refusal = "this connection belongs to the parent process: connect again after fork"

    def check_open(self) -> None:
        if self.refusal:
            raise Error(Status.UNREACHABLE, self.refusal)
        if self.blocked:
            raise invalid("a signal handler cannot use the connection that it has interrupted")

    def check(self, status: int) -> None:
        if status:
            raise Error(STATUSES[status], decode(library.kiln_message(self.client)))

    def block(self, function: Callable[..., int], *arguments: object) -> None:
        """Makes one of libkiln's blocking calls. Ctrl-C during it ends the connection."""
        with self.lock:
            self.check_open()
            try:
                self.blocked = True
                status = function(*arguments)
            finally:
                self.blocked = False
            try:
                if self.raised.type:
                    glue_raise(byref(self.raised))
                self.check(status)
            finally:
                self.settle()

    def ask(self, function: Callable[..., int], *arguments: object) -> None:
        """The same for a call that may queue behind earlier requests, so first waits for those."""
        self.wait_for_importers()
        self.wait_for_pending()
        self.block(function, *arguments)

    def queue(
        self,
        outcome: Outcome,
        function: Callable[..., int],
        *arguments: object,
        lasting: bool = False,
    ) -> None:
        """Makes a request through the glue, waiting for room if too much is pending."""
        if self.imports:
            self.wait_for_importers()
        while True:
            with self.lock:
                self.check_open()
                try:
                    status = function(*arguments, byref(outcome))
                finally:  # even after Ctrl-C, libkiln will write to it
                    (self.lasting if lasting else self.pending).append(outcome)
                if status != BUSY:
                    self.check(status)
                    return
            self.wait(lambda: False, RETRY_SECONDS)

    def wait_for_importers(self) -> None:
        """So that Kiln's next job finds what CUDA was asked to write to this client's buffers."""
        for synchronize in set(self.imports.copy().values()):
            synchronize()

    def wait_for_pending(self) -> None:
        with self.lock:
            self.check_open()
            earlier = list(self.pending)
        for outcome in earlier:
            self.wait(outcome.is_over)

    def flush(self) -> None:
        with self.lock:
            if not self.refusal and library.kiln_flush(self.client):
                self.pump()  # the connection has ended, and this ends its requests
            else:
                self.settle()

    def pump(self, timeout_ms: int = 0) -> None:
        """Dispatches, with the lock held. A failure shows in the outcomes that it ends."""
        if self.inherited or self.blocked:
            self.check_open()
        library.kiln_dispatch(self.client, timeout_ms)
        self.settle()

    def settle(self) -> None:
        if self.inherited or self.blocked:
            return
        while self.pending and not self.pending[0].pending:
            if (outcome := self.pending.popleft()).report:
                outcome.take_report()
        if self.lasting:
            self.lasting = [outcome for outcome in self.lasting if outcome.pending]
        if self.garbage or self.refusal:
            self.collect()
        if self.watchers:
            events = library.kiln_events(self.client)
            for watcher in list(self.watchers.values()):
                watcher.review(events)

    def collect(self) -> None:
        while self.garbage and self.client:
            if destroy := self.handles.pop(self.garbage.popleft(), None):
                destroy()
        if not self.refusal:
            library.kiln_flush(self.client)
        elif not self.handles:
            client, self.client = self.client, c_void_p()
            library.kiln_close(client)

    def discard(self, key: object) -> None:
        """For finalizers, which run on any thread at any time, and so must not wait."""
        self.garbage.append(key)
        acquired: list[bool] = []
        try:
            acquired.extend(map(self.lock.acquire, [False]))  # one call, which Ctrl-C cannot split
            if acquired == [True]:
                self.settle()
        finally:
            if acquired == [True]:
                self.lock.release()

    def wait(self, is_met: Condition, timeout: float | None = None) -> bool:
        """Dispatches until the condition is met, or for `timeout` seconds. Returns which."""
        with self.lock:
            if is_met():
                return True
            self.pump(0 if self.watchers or timeout == 0 else SPIN_MS)
            if is_met():
                return True
        return timeout != 0 and self.sleep(is_met, math.inf if timeout is None else timeout)

    def sleep(self, is_met: Condition, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        sleeper = Sleeper(is_met)
        try:
            while True:
                with self.lock:
                    self.watchers[sleeper] = sleeper
                    self.pump()
                    left = deadline - time.monotonic()
                    if is_met() or left <= 0:
                        return is_met()
                    descriptor = library.kiln_fd(self.client)
                    sleeper.events = library.kiln_events(self.client)
                if descriptor < 0:
                    raise Error(Status.UNREACHABLE, self.refusal or "the connection has ended")
                sleeper.sleep(descriptor, min(left, TICK_SECONDS))
        finally:
            with self.lock:
                self.watchers.pop(sleeper, None)
                os.close(sleeper.wakeup)


class Handle:
    """Owns one of libkiln's objects, from when `pointer` is filled until the last reference."""

    key: object = None  # until the channel knows of it
    is_named = False  # a buffer that other clients may be using
    imported: Any = None  # a buffer's memory in CUDA

    def __init__(self, channel: Channel, destroy: Callable[[c_void_p], None]) -> None:
        self.channel = channel
        self.pointer = c_void_p()
        self.key = object()
        with channel.lock:
            channel.handles[self.key] = functools.partial(destroy, self.pointer)

    @finalizer
    def __del__(self) -> None:
        if self.key:
            self.imported = None
            self.channel.discard(self.key)


# A WeakSet would run Python code when a channel goes, and Ctrl-C could be lost there.
CHANNELS: "set[weakref.ref[Channel]]" = set()


def disown_all() -> None:
    for reference in CHANNELS.copy():
        if channel := reference():
            channel.disown()


os.register_at_fork(after_in_child=disown_all)
