"""One step on plain arrays: they travel in buffers that last for the call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import DTypeLike

from ._arrays import Array, DType, Shape, ShapeLike, address_of
from ._buffer import (
    CHUNK_BYTES,
    Buffer,
    array_for,
    as_buffer,
    check_out,
    create_buffer,
    describe_array,
    filled,
    find_mapping,
)
from ._channel import Channel
from ._future import Future
from ._job import Job
from ._native import BufferDesc, Outcome, library

T = TypeVar("T")
Target = Array | Buffer | None  # what a built-in's `out` takes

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
        self.scattered: list[tuple[Array, Array]] = []  # each `out` with gaps, and its data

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

    def send_range(self, operand: Array | Buffer) -> Buffer:
        """The same for an argument that cannot be a texture."""
        buffer = self.send(operand)
        if not buffer.texture:
            return buffer
        texels = self.zeros(buffer.shape, buffer.dtype)
        self.job.copy(texels, buffer)
        return texels

    def target(self, out: Target, shape: Shape, dtype: DType, *inputs: object) -> Buffer:
        """The buffer for the step to put a result in: `out` itself, if that can be bound.

        It cannot if it is a texture, or is in the same buffer as one of `inputs`.
        """
        own: Buffer | None = None
        if isinstance(out, Buffer):
            check_out(out, shape, dtype)
            own = out
        elif out is not None and array_for(out, shape, dtype) is out:
            own = self.in_place(out)
        taken = [one._handle for one in inputs if isinstance(one, Buffer)]
        return (
            own
            if own and not own.texture and own._handle not in taken
            else self.zeros(shape, dtype)
        )

    def deliver(self, target: Buffer, out: Target) -> Any:
        """What will hold the target's contents once the call is done: `out`, or a new array."""
        if out is None:
            return self.fetch(target)
        if isinstance(out, Buffer):
            if out is not target:
                self.job.copy(out, target)
        elif not (shared := self.in_place(out)) or shared._handle is not target._handle:
            self.scattered.append((out, self.fetch(target, out)))
        return out

    def fetch(self, buffer: Buffer, out: Array | None = None) -> Array:
        """An array that will hold the buffer's contents once the call is done."""
        array = array_for(out, buffer.shape, buffer.dtype)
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
        scattered = self.scattered  # the future must not keep the call's buffers alive

        def conclude() -> T:
            for out, array in scattered:
                filled(out, array)
            return finish()

        return Future(self.channel, self.outcomes, conclude)
