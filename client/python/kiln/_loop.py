"""Waiting under asyncio, with the socket in the event loop's own selector."""

import asyncio
import os
import select
from collections.abc import Callable
from typing import cast

from ._channel import TICK_SECONDS, Channel, Condition
from ._native import library


class LoopWatcher:
    """Serves all the tasks of one loop that wait on one connection, while there are any."""

    def __init__(self, channel: Channel, loop: asyncio.AbstractEventLoop) -> None:
        self.channel = channel
        self.loop = loop
        self.waiters: dict[asyncio.Future[None], Condition] = {}
        self.events = select.POLLIN
        self.woken = False
        # A copy, because libkiln may close its own while the selector still has it.
        self.descriptor = os.dup(library.kiln_fd(channel.client))
        self.timer = loop.call_later(TICK_SECONDS, self.tick)
        loop.add_reader(self.descriptor, self.serve)

    def review(self, events: int) -> None:
        if self.woken or self.loop.is_closed():
            return
        if events != self.events or any(is_met() for is_met in self.waiters.values()):
            self.woken = True
            self.loop.call_soon_threadsafe(self.serve)

    def tick(self) -> None:
        self.timer = self.loop.call_later(TICK_SECONDS, self.tick)
        self.serve()

    def serve(self) -> None:
        with self.channel.lock:
            if not self.waiters:
                return
            self.woken = True
            self.channel.pump()
            self.woken = False
            self.follow_socket()
            for waiter in [waiter for waiter, is_met in self.waiters.items() if is_met()]:
                if not waiter.done():
                    waiter.set_result(None)
                self.remove(waiter)

    def follow_socket(self) -> None:
        self.events = library.kiln_events(self.channel.client)
        if self.events & select.POLLOUT:
            self.loop.add_writer(self.descriptor, self.serve)
        else:
            self.loop.remove_writer(self.descriptor)

    def remove(self, waiter: asyncio.Future[None]) -> None:
        if self.waiters.pop(waiter, None) and not self.waiters:
            self.stop()

    def stop(self) -> None:
        del self.channel.watchers[self.loop]
        self.timer.cancel()
        self.loop.remove_reader(self.descriptor)
        self.loop.remove_writer(self.descriptor)
        os.close(self.descriptor)


async def until(channel: Channel, is_met: Condition) -> None:
    loop = asyncio.get_running_loop()
    with channel.lock:
        if channel.wait(is_met, 0):
            return
        watcher = cast(LoopWatcher | None, channel.watchers.get(loop))
        if watcher and watcher.woken:  # its socket may be from before a reconnect
            watcher.serve()
            if is_met():
                return
        if loop not in channel.watchers:
            channel.watchers[loop] = LoopWatcher(channel, loop)
        watcher = cast(LoopWatcher, channel.watchers[loop])
        waiter = loop.create_future()
        watcher.waiters[waiter] = is_met
        watcher.follow_socket()
    try:
        await waiter
    finally:
        with channel.lock:
            watcher.remove(waiter)


def call_when(
    channel: Channel, is_met: Condition, callback: Callable[[], object]
) -> asyncio.Task[None]:
    async def wait_and_call() -> None:
        await until(channel, is_met)
        callback()

    return asyncio.get_running_loop().create_task(wait_and_call())
