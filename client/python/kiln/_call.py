"""One step on plain arrays: they travel in buffers that last for the call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import Array, DType, Shape, ShapeLike, address_of
from ._buffer import CHUNK_BYTES, Buffer, as_buffer, create_buffer, describe_array, find_mapping
from ._channel import Channel
from ._future import Future
from ._job import Job
from ._native import BufferDesc, Outcome, library

T = TypeVar("T")

ANY_DEVICES_ALIGNMENT = 256


@dataclass(frozen=True)
class Out:
    """An argument that starts as zeros, is not sent, and comes back as an array.

    For a kernel, `shape` counts its elements or texels, and their type is the kernel's.
    """

    shape: ShapeLike
    dtype: DTypeLike | None = None


class Call:
    """Send the inputs, add the step to `job`, fetch the results, and start."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.job = Job(channel)
        self.outcomes: list[Outcome] = []
        self.memory: list[Array] = []
        self.large_reads: list[tuple[Buffer, Array]] = []

    def create(self, desc: BufferDesc) -> Buffer:
        self.outcomes.append(outcome := Outcome())
        return create_buffer(self.channel, desc, outcome)

    def zeros(self, shape: Shape, dtype: DType) -> Buffer:
        return self.create(describe_array(shape, dtype))

    def write(self, buffer: Buffer, array: Array) -> Buffer:
        if array.nbytes > CHUNK_BYTES:
            self.outcomes += buffer._transfer(library.kiln_job_write, array)
        elif array.nbytes:
            self.memory.append(array)
            self.job._add_transfer(library.kiln_job_write, buffer, address_of(array))
        return buffer

    def in_place(self, array: Array) -> Buffer | None:
        """The range that a shared array is, if the step can bind it."""
        mapping = find_mapping(array)
        if not mapping or mapping.buffer._channel is not self.channel:
            return None
        if not array.flags.c_contiguous or not array.dtype.isnative:
            return None
        buffer = as_buffer(array, "the array")
        with self.channel.lock:
            is_live = library.kiln_buffer_data(buffer._use(self.channel))
        return buffer if is_live and buffer._offset % ANY_DEVICES_ALIGNMENT == 0 else None

    def send(self, operand: Array | Buffer) -> Buffer:
        """The array must be in C order."""
        if isinstance(operand, Buffer):
            return operand
        if (shared := self.in_place(operand)) is not None:
            return shared
        return self.write(self.zeros((operand.size,), operand.dtype), operand)

    def fetch(self, buffer: Buffer) -> Array:
        """An array that will hold the buffer's contents once the call is done."""
        array = np.empty(buffer.shape, buffer.dtype)
        if array.nbytes > CHUNK_BYTES:
            self.large_reads.append((buffer, array))
        elif array.nbytes:
            self.memory.append(array)
            self.job._add_transfer(library.kiln_job_read, buffer, address_of(array))
        return array

    def start(self, finish: Callable[[], T]) -> Future[T]:
        self.outcomes.append(outcome := Outcome())
        outcome.memory = self.memory
        self.channel.queue(outcome, library.glue_submit, self.job._pointer)
        for buffer, array in self.large_reads:
            self.outcomes += buffer._transfer(library.kiln_job_read, array)
        return Future(self.channel, self.outcomes, finish)
