"""Jobs: lists of steps over buffers, which can be prepared and run again and again."""

import math
from collections.abc import Callable, Mapping
from ctypes import c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import (
    UINT8,
    UINT32,
    Array,
    DType,
    Shape,
    ShapeLike,
    address_of,
    as_array,
    convert,
    whole_numbers,
)
from ._buffer import Buffer, as_buffer, create_job
from ._channel import Channel
from ._error import invalid
from ._future import Future
from ._native import READ_ALIGNMENT, UNITS, Outcome, encode, library
from ._signature import BuiltinSignature, Signature
from ._values import Setter, value_setter

if TYPE_CHECKING:
    from ._kernel import Kernel

Read = tuple[int, DType, Shape]  # its offset among a run's reads, and its array's form


def unpack_reads(reads: list[Read], memory: Any) -> list[Array]:
    return [np.ndarray(shape, dtype, memory, offset) for offset, dtype, shape in reads]


class Step:
    """A kernel or a built-in in a job."""

    def __init__(self, job: "Job", signature: Signature) -> None:
        self._job = job
        self._signature = signature
        self._pointer = c_void_p()
        self._is_bound: dict[str, bool] = {}

    def set(self, arguments: Mapping[str, object] | None = None, /, **more: object) -> None:
        """Changes arguments for later runs. In a prepared job, only those that it was given."""
        with self._job._channel.lock:
            self._apply(self._plan({**(arguments or {}), **more}))

    def _plan(self, arguments: Mapping[str, object]) -> list[tuple[str, bool, Setter]]:
        """Checks all the arguments first, because libkiln's jobs never forget a mistake."""
        channel = self._job._channel
        channel.check_open()
        plan = []
        for name, value in arguments.items():
            is_bound = self._signature.is_bound(name, value)
            if name not in self._is_bound and self._job._is_prepared:
                raise invalid(f"'{name}' must first be given before the job is prepared")
            if self._is_bound.get(name, is_bound) != is_bound:
                raise invalid(f"'{name}' cannot change between a buffer and a value")
            if is_bound:
                buffer = as_buffer(value, f"'{name}'")
                self._signature.check(name, buffer)
                plan.append((name, True, range_setter(name, buffer, buffer._use(channel))))
            else:
                self._signature.check(name, value)
                plan.append((name, False, value_setter(name, value)))
        return plan

    def _apply(self, plan: list[tuple[str, bool, Setter]]) -> None:
        for name, is_bound, setter in plan:
            setter(self._pointer)
            self._is_bound[name] = is_bound


def range_setter(name: str, buffer: Buffer, pointer: c_void_p) -> Setter:
    key = encode(name)
    return lambda step: library.kiln_step_bind_range(
        step, key, pointer, buffer._offset, buffer.nbytes
    )


class Job:
    """Steps that take effect in order. They take buffers and shared arrays, and copy neither."""

    def __init__(self, channel: Channel, *, timed: bool = False, profile: bool = False) -> None:
        self._channel = channel
        self._handle = create_job(channel)
        self._pointer = self._handle.pointer
        self._is_prepared = False
        self._reads: list[Read] = []
        self._read_bytes = 0
        self._sources: list[Array] = []  # whose addresses libkiln holds
        self._conversions: list[tuple[Buffer, object, Array]] = []
        if timed:
            with channel.lock:
                library.kiln_job_time(self._pointer)
        if profile:
            with channel.lock:
                library.kiln_job_profile(self._pointer)

    def write(self, to: Buffer | Array, data: ArrayLike) -> None:
        """Sends `data` as it is at each submission."""
        buffer = as_buffer(to, "write")
        array = buffer._fitted(data)
        is_same = isinstance(data, np.ndarray) and np.may_share_memory(array, data)
        array = array if is_same else array.copy()
        self._add_transfer(library.kiln_job_write, buffer, address_of(array))
        self._sources.append(array)
        if not is_same:
            self._conversions.append((buffer, data, array))

    def read(self, source: Buffer | Array) -> None:
        """Adds a new array to the list that each run gives."""
        buffer = as_buffer(source, "read")
        with self._channel.lock:
            self._add_transfer(library.kiln_job_receive, buffer, library.glue_receive)
            self._reads = [*self._reads, (self._read_bytes, buffer.dtype, buffer.shape)]
            self._read_bytes += buffer.nbytes + -buffer.nbytes % READ_ALIGNMENT

    def generate_mips(self, texture: Buffer) -> None:
        """Makes each mip level after the first, as the means of the one before it."""
        self.builtin("mips", texture=texture)

    def fill(self, to: Buffer | Array, value: float = 0) -> None:
        """Sets every element, of up to 32 bits unless the value is 0."""
        buffer = as_buffer(to, "fill")
        word = 0
        if value != 0:
            if 4 % buffer.dtype.itemsize:
                raise invalid(f"{buffer} can only be filled with 0")
            element = convert(as_array([value], "the value"), buffer.dtype, "the value")
            word = int(np.tile(element, 4 // element.itemsize).view(UINT32)[0])
        self._add_transfer(library.kiln_job_fill, buffer, word)

    def copy(self, to: Buffer | Array, source: Buffer | Array) -> None:
        target, origin = as_buffer(to, "copy"), as_buffer(source, "copy")
        is_typed = not target._is_raw and not origin._is_raw
        if target.nbytes != origin.nbytes or (is_typed and target.dtype != origin.dtype):
            raise invalid(f"cannot copy {origin} to {target}")
        with self._channel.lock:
            self._add(
                library.kiln_job_copy,
                *(target._use(self._channel), target._offset),
                *(origin._use(self._channel), origin._offset, origin.nbytes),
            )

    def dispatch(
        self,
        kernel: "Kernel",
        arguments: Mapping[str, object] | None = None,
        /,
        *,
        threads: ShapeLike | None = None,
        groups: ShapeLike | Buffer | None = None,
        **more: object,
    ) -> Step:
        """Runs a kernel over (x, y, z). `groups` may be a buffer of three uint32."""
        size = groups if threads is None else threads
        if size is None or (threads is not None and groups is not None):
            raise invalid(f"{kernel.name} needs either threads= or groups=")
        given = kernel._used({**(arguments or {}), **more})
        pointer = kernel._use(self._channel)
        if isinstance(size, Buffer):
            if size.dtype.kind not in "iu" or (not size._is_raw and size.dtype.itemsize != 4):
                raise invalid(f"groups takes a buffer of three uint32, not {size}")
            counts = size._use(self._channel), size._offset
            return self._add_step(
                kernel._signature, given, library.kiln_job_dispatch_indirect, pointer, *counts
            )
        unit = "groups" if threads is None else "threads"
        sides = whole_numbers(size, unit, 2**32)
        if not 1 <= len(sides) <= 3:
            raise invalid(f"{unit} takes one to three numbers, not {size!r}")
        counted = UNITS.index(unit), *(*sides, 1, 1)[:3]
        return self._add_step(
            kernel._signature, given, library.kiln_job_dispatch, pointer, *counted
        )

    def builtin(self, name: str, /, **arguments: object) -> Step:
        """Runs one of the daemon's own steps. Its `type` is that of its input unless given."""
        given = {key: value for key, value in arguments.items() if value is not None}
        signature = BuiltinSignature(self._channel, name, given)
        if signature.type:
            given.setdefault("type", signature.type)
        return self._add_step(signature, given, library.kiln_job_builtin, encode(name))

    def prepare(self) -> "Job":
        """Has the daemon keep the job, so that a run sends only the arguments that changed."""
        self._channel.ask(library.kiln_job_prepare, self._pointer)
        self._is_prepared = True
        return self

    def set_deadline(self, seconds: float | None) -> None:
        """Later runs fail as `expired` if they have not started in this time."""
        if seconds is not None and not 0 < seconds < 1e9:
            raise invalid(f"a deadline is a positive number of seconds or None, not {seconds}")
        with self._channel.lock:
            self._channel.check_open()
            library.kiln_job_set_deadline(self._pointer, math.ceil((seconds or 0) * 1e6))

    def cancel(self) -> None:
        """Ends the runs that have not started, as `cancelled`. The others complete as usual."""
        with self._channel.lock:
            self._channel.check_open()
            self._channel.check(library.kiln_job_cancel(self._pointer))
            self._channel.flush()

    def submit(self) -> Future[list[Array]]:
        """Starts one run of the job as it is now."""
        outcome, reads = self._queue(), self._reads
        return Future(self._channel, (outcome,), lambda: unpack_reads(reads, outcome.memory))

    def run(self) -> list[Array]:
        """Runs the job once, and returns what it has read."""
        outcome = self._queue()
        self._channel.wait(outcome.is_over)
        outcome.check()
        return unpack_reads(self._reads, outcome.memory) if self._reads else []

    def _queue(self) -> Outcome:
        outcome = Outcome()
        for buffer, data, array in self._conversions:
            array[...] = buffer._fitted(data)
        if self._reads:
            outcome.memory = memory = np.empty(self._read_bytes, UINT8)
            outcome.reads, outcome.room = address_of(memory), memory.size
        self._channel.queue(outcome, library.glue_submit, self._pointer)
        return outcome

    def _add(self, function: Callable[..., int | None], *arguments: object) -> c_void_p:
        self._channel.check_open()
        if self._is_prepared:
            raise invalid("a prepared job cannot gain steps")
        return c_void_p(function(self._pointer, *arguments))  # if NULL, running the job says why

    def _add_transfer(self, function: Any, buffer: Buffer, last: object) -> None:
        with self._channel.lock:
            self._add(function, buffer._use(self._channel), buffer._offset, buffer.nbytes, last)

    def _add_step(
        self, signature: Signature, given: Mapping[str, object], function: Any, *arguments: object
    ) -> Step:
        step = Step(self, signature)
        with self._channel.lock:
            plan = step._plan(given)
            step._pointer = self._add(function, *arguments)
            step._apply(plan)
        return step
