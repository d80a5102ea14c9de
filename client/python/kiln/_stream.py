"""Streams: the daemon runs prepared jobs again and again, and this hands out what they read."""

from collections.abc import Sequence
from ctypes import POINTER, byref, c_void_p
from typing import NamedTuple

import numpy as np

from ._arrays import UINT8, Array, address_of, whole_numbers
from ._buffer import Buffer
from ._channel import Channel, Handle
from ._debug.report import Report
from ._error import Error, Status, invalid
from ._job import Job, unpack_reads
from ._native import Feed, Info, StreamDesc, library

# Any wait on the connection takes in frames, so those that nobody asks for need a limit.
BACKLOG_BYTES = 256 << 20
FRAME_OVERHEAD_BYTES = 64
FEWEST_FRAMES = 64  # the daemon may run this far ahead
IDLE_STAGE_FRAMES = 4096  # of a stage that reads nothing, whose frames nobody needs to take


class Frame(NamedTuple):
    number: int
    reads: list[Array]


class Stream:
    """An iterator of frames, also under `async for`. Closing or dropping it stops the stream."""

    def __init__(
        self,
        channel: Channel,
        jobs: Sequence[Job],
        *,
        frames: int | None,
        rate: float,
        timestep: float,
        newest: bool,
        on: Buffer | None,
    ) -> None:
        if not jobs or any(job._channel is not channel or not job._is_prepared for job in jobs):
            raise invalid("a stream takes one or more prepared jobs of its own connection")
        if frames is not None and whole_numbers(frames, "frames") == (0,):
            raise invalid("frames is 1 or more, or None for no end")
        self._channel = channel
        self._is_closed = False
        self._reads = [job._reads for job in jobs]
        size = max(job._read_bytes for job in jobs)
        room = max(FEWEST_FRAMES, BACKLOG_BYTES // (size + FRAME_OVERHEAD_BYTES))
        drops = newest or (on is not None and size == 0)
        if drops:
            room = 1 if newest else IDLE_STAGE_FRAMES
        self._feed = feed = Feed(frame_size=size, room=room, drops=drops)
        self._outcome = outcome = feed.outcome
        outcome.memory = memory = np.zeros(size, UINT8)
        outcome.reads, outcome.room = address_of(memory), size
        # The outcome is part of the feed, and so keeps all of it alive.
        self._handle = Handle(channel, lambda _: library.glue_stop(byref(outcome)))
        desc = StreamDesc(
            jobs=(c_void_p * len(jobs))(*(job._pointer for job in jobs)),
            job_count=len(jobs),
            frames=frames or 0,
            rate=rate,
            timestep=timestep,
            newest=newest,
            on=on and on._use(channel),
        )
        channel.queue(outcome, library.glue_start, channel.client, byref(desc), lasting=True)
        channel.flush()
        if on:  # once a later request is answered, the stage has its present version, or has failed
            channel.ask(library.kiln_get_info, channel.client, byref(POINTER(Info)()))
            self._has_ended()

    @property
    def version(self) -> int:
        """Of a stage: the version that the frame which was taken last ran on."""
        return int(self._feed.version)

    @property
    def missed(self) -> int:
        """Of a stage: how many versions it had skipped by that frame."""
        return int(self._feed.missed)

    @property
    def report(self) -> Report:
        """That of the frame which was taken last."""
        return self._feed.taken or Report()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Stream":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Gives no more frames. Those that are on the GPU still run."""
        with self._channel.lock:
            self._is_closed = True
            if not self._channel.inherited and not self._channel.blocked:
                library.glue_stop(byref(self._feed))
                self._channel.flush()

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Frame:
        while not self._has_ended():
            self._channel.wait(self._has_news)
            if frame := self._take():
                return frame
        raise StopIteration

    def __aiter__(self) -> "Stream":
        return self

    async def __anext__(self) -> Frame:
        from ._loop import until  # asyncio takes longer to import than all of this package

        while not self._has_ended():
            await until(self._channel, self._has_news)
            if frame := self._take():
                return frame
        raise StopAsyncIteration

    def _has_news(self) -> bool:
        return self._is_closed or bool(self._feed.first) or not self._outcome.pending

    def _has_ended(self) -> bool:
        """Raises the stream's failure, once the frames before it have been taken."""
        with self._channel.lock:
            if self._is_closed:
                return True
            if self._feed.first or self._outcome.pending:
                return False
        if self._feed.overflowed:
            raise Error(
                Status.OVER_LIMIT,
                f"the stream was stopped with {BACKLOG_BYTES >> 20} MiB of frames untaken: "
                "give it newest=True, a lower rate, or a connection of its own",
            )
        self._outcome.check()
        return True

    def _take(self) -> Frame | None:
        memory = np.empty(self._feed.frame_size, UINT8)
        with self._channel.lock:
            if not self._feed.first:
                return None
            number = library.glue_take(byref(self._feed), address_of(memory))
            self._feed.taken = None
            report = self._feed.take_report()
        if report:
            report._check()
        return Frame(number, unpack_reads(self._reads[number % len(self._reads)], memory))
