"""Watches: the versions of a name, as they come."""

import ctypes
from ctypes import POINTER, byref
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import address_of
from ._buffer import label_of
from ._channel import Channel, Handle
from ._native import WATCH_NEWEST, WATCH_NO_DATA, WatchDesc, encode, library


class Snapshot(NamedTuple):
    version: int
    array: Any  # None for a watch that does not read


class Watch:
    """An iterator of (version, array), also under `async for`. Closing or dropping it ends it."""

    def __init__(self, channel: Channel, name: str, *, newest: bool, read: bool) -> None:
        self.missed = 0  # how many versions were skipped, up to the one that was taken last
        self.changed = 0.0  # when that one began, as time.time() counts
        self._channel = channel
        handle = Handle(channel, library.kiln_watch_destroy)
        flags = (WATCH_NEWEST if newest else 0) | (0 if read else WATCH_NO_DATA)
        desc = WatchDesc(name=encode(name), flags=flags)
        channel.ask(library.kiln_watch_create, channel.client, byref(desc), byref(handle.pointer))
        self._handle: Handle | None = handle

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Watch":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Also ends the iteration of another thread or task."""
        with self._channel.lock:
            self._handle = None

    def next(self, timeout: float | None = None) -> Snapshot | None:
        """Waits for the next version. None after `timeout` seconds, or once this is closed."""
        while self._handle and self._channel.wait(self._has_news, timeout):
            if snapshot := self._take():
                return snapshot
        return None

    def __iter__(self) -> "Watch":
        return self

    def __next__(self) -> Snapshot:
        if snapshot := self.next():
            return snapshot
        raise StopIteration

    def __aiter__(self) -> "Watch":
        return self

    async def __anext__(self) -> Snapshot:
        from ._loop import until  # asyncio takes longer to import than all of this package

        while self._handle:
            await until(self._channel, self._has_news)
            if snapshot := self._take():
                return snapshot
        raise StopAsyncIteration

    def _has_news(self) -> bool:
        if not self._handle or self._channel.refusal or self._channel.blocked:
            return True  # _take says why
        return bool(library.kiln_watch_poll(self._handle.pointer))

    def _take(self) -> Snapshot | None:
        channel, taken = self._channel, POINTER(_native.Snapshot)()
        with channel.lock:
            if not self._handle or not self._has_news():
                return None
            channel.block(library.kiln_watch_next, self._handle.pointer, byref(taken))
            snapshot, array = taken[0], None
            self.missed += snapshot.missed
            self.changed = snapshot.changed_ns / 1e9
            if snapshot.data:
                dtype, shape = label_of(snapshot.desc[0])
                array = np.empty(shape, dtype)
                ctypes.memmove(address_of(array), snapshot.data, array.nbytes)
            return Snapshot(snapshot.version, array)
