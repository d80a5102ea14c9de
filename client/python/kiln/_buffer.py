"""Buffers and textures in the daemon, and arrays in memory that is shared with it."""

import ast
import copy
import math
from collections.abc import Iterator
from ctypes import POINTER, byref, c_bool, c_int, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _cuda, _dlpack, _native
from ._arrays import UINT8, UINT32, Array, DType, Shape, address_of, as_array, convert, is_numeric
from ._channel import Channel, Handle
from ._error import Error, Status, invalid
from ._future import Future
from ._named import Named
from ._native import (
    LIFETIMES,
    MAX_AXES,
    TEXTURE_KINDS,
    BufferDesc,
    Outcome,
    decode,
    decode_optional,
    encode,
    encode_optional,
    library,
)
from ._texture import AXES, Format, as_texels, find_format

# A large transfer is a run of jobs of this size, so that other threads get turns between them.
CHUNK_BYTES = 4 << 20
JOB_BYTES = 256 << 20  # the most that one job may write, or read


class Export(NamedTuple):
    """Device memory for Vulkan or CUDA to import, as kiln_export describes it."""

    descriptor: int  # the caller's to close
    size: int
    memory_type: int
    device_uuid: bytes
    driver_uuid: bytes


class Buffer:
    """An array in the daemon: a buffer, a texture, or a slice of a buffer's first axis.

    It is freed once it is closed or dropped, and so are its slices and the jobs that use it.
    """

    def __init__(self, handle: Handle) -> None:
        self._handle: Handle | None = handle
        self._channel = handle.channel
        self._pointer = handle.pointer
        self._offset = 0
        desc = library.kiln_buffer_describe(handle.pointer)[0]
        self._is_raw = not desc.type and not desc.format
        self.format = decode_optional(desc.format)
        self.texture = TEXTURE_KINDS[desc.texture]  # its kind, or None
        self.mips: int = desc.mips  # how many mip levels a texture has
        self.dtype, self.shape = label_of(desc)

    def __repr__(self) -> str:
        return f"<kiln.Buffer of {self.dtype}, shape {self.shape}>"

    def __enter__(self) -> "Buffer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Buffer":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._handle = None

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"{self} has no axis, and so no length")
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(f"{self} becomes an array only by copying; a shared one has map()")
        return np.asarray(self.read(), dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def counter(self) -> "Buffer":
        """The uint32 that Append, Consume and IncrementCounter use."""
        counter = self._view(0, UINT32, ())
        with self._channel.lock:
            counter._pointer = c_void_p(library.kiln_buffer_counter(self._use(self._channel)))
        return counter

    def mip(self, level: int) -> "Buffer":
        """One of a texture's mip levels, as a texture with no others. -1 is the last."""
        if not self.texture or not isinstance(level, int | np.integer):
            raise invalid(f"{self} has no mip level {level!r}")
        if not -self.mips <= level < self.mips:
            raise invalid(f"{self} has no mip level {level}: its last is {self.mips - 1}")
        part = copy.copy(self)
        with self._channel.lock:
            pointer = library.kiln_buffer_mip(self._use(self._channel), int(level) % self.mips)
            if not pointer:
                raise Error(Status.NO_MEMORY, "out of memory")
            part._pointer, part.mips = c_void_p(pointer), 1
            _, part.shape = label_of(library.kiln_buffer_describe(part._pointer)[0])
        return part

    def generate_mips(self) -> None:
        """Makes each mip level after the first, as the means of the one before it."""
        channel, outcome = self._channel, Outcome()
        with channel.lock:
            job = create_job(channel)
            library.kiln_job_generate_mips(job.pointer, self._use(channel))
        channel.queue(outcome, library.glue_submit, job.pointer)
        Future(channel, [outcome], lambda: None).result()

    def __getitem__(self, index: int | slice) -> "Buffer":
        if self.texture or not self.shape or not isinstance(index, int | np.integer | slice):
            raise invalid(f"{self} cannot be indexed by {index!r}: only a buffer's first axis can")
        rows = range(self.shape[0])[index]
        row_bytes = math.prod(self.shape[1:]) * self.dtype.itemsize
        if isinstance(rows, int):
            first, shape = rows, self.shape[1:]
        elif rows.step == 1:
            first, shape = rows.start, (len(rows), *self.shape[1:])
        else:
            raise invalid(f"a buffer's slice has step 1, not {rows.step}")
        part = copy.copy(self)
        part._offset, part.shape = self._offset + first * row_bytes, shape
        return part

    def read(self, *, out: Array | None = None) -> Array:
        return self.fetch(out=out).result()

    def fetch(self, *, out: Array | None = None) -> Future[Array]:
        """Reads without waiting."""
        array = array_for(out, self.shape, self.dtype)
        outcomes = self._transfer(library.kiln_job_read, array)
        return Future(self._channel, outcomes, lambda: filled(out, array))

    def write(self, data: ArrayLike) -> None:
        outcomes = self._transfer(library.kiln_job_write, self._fitted(data))
        Future(self._channel, outcomes, lambda: None).result()

    def publish(self, name: str, *, durable: bool = False) -> None:
        """Names it, so that it outlives this connection: until the engine stops, or on disk."""
        handle = self._whole("have a name")
        lifetime = LIFETIMES.index("durable" if durable else "resident")
        handle.is_named = True
        self._channel.ask(library.kiln_buffer_publish, handle.pointer, encode(name), lifetime)

    def stat(self) -> Named:
        """Asks the daemon about its name: the version, and whether it has been replaced."""
        found: list[Named] = []
        visit = _native.NamedVisitor(lambda _, named: found.append(Named._read(named[0])))
        self._channel.ask(library.kiln_buffer_stat, self._use(self._channel), visit, None)
        return found[0]

    def map(self) -> Array:
        """A shared buffer's own memory. It is read-only unless this client may write the buffer."""
        writable, pointer = c_bool(), self._use(self._channel)
        self._channel.ask(library.kiln_buffer_map, pointer, byref(c_void_p()), byref(writable))
        memory = np.asarray(Mapping(Buffer(self._open_handle()), writable=writable.value))
        return memory[self._offset :][: self.nbytes].view(self.dtype).reshape(self.shape)

    def export(self) -> Export:
        """Moves it to device memory of its own, if need be, and gives a descriptor of that."""
        descriptor, about = c_int(), POINTER(_native.Export)()
        pointer = self._whole("be exported").pointer
        self._channel.ask(library.kiln_buffer_export, pointer, byref(descriptor), byref(about))
        uuids = bytes(about[0].device_uuid), bytes(about[0].driver_uuid)
        return Export(descriptor.value, about[0].size, about[0].memory_type, *uuids)

    def sync(self) -> None:
        """Waits until Kiln is done with the present contents: call it before changing a mapping."""
        self._touch(0)

    def touch(self) -> None:
        """Makes a new version of what was changed through a mapping or an export."""
        self._touch(self.nbytes)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._is_in_shared_memory():
            return _dlpack.CPU, 0
        return _dlpack.CUDA, self._import().device.ordinal

    def __dlpack__(self, *, stream: object = None, **options: Any) -> object:
        """Waits for this connection's jobs, so the memory is ready on any `stream`."""
        if options.get("dl_device") == (_dlpack.CPU, 0) and options.get("copy"):
            return self.read().__dlpack__()
        if self._is_in_shared_memory():
            return self.map().__dlpack__(**options)
        device = self.__dlpack_device__()
        if options.get("copy") or options.get("dl_device") not in (None, device):
            raise BufferError(f"{self} is handed over in place, or as a copy on the CPU")
        self._channel.wait_for_pending()
        handle = self._open_handle()
        if handle.is_named:
            self.sync()
        address = self._import().address.value + self._offset
        return _dlpack.capsule(address, device, self.dtype, self.shape, handle)

    def _is_in_shared_memory(self) -> bool:
        handle = self._open_handle()
        if handle.imported:
            return False
        with self._channel.lock:
            if library.kiln_buffer_data(self._pointer):
                return True
        return handle.is_named and self.stat().mappable

    def _import(self) -> _cuda.Import:
        handle = self._open_handle()
        if self._pointer is not handle.pointer:
            raise BufferError("a counter or a mip level has no memory of its own")
        if not handle.imported:
            _cuda.driver()
            try:
                export = Buffer(handle).export()
            except Error as error:
                raise BufferError(f"{self} cannot be handed over: {error}") from error
            handle.imported = _cuda.Import(
                self._channel, export.descriptor, export.size, export.device_uuid
            )
        imported: _cuda.Import = handle.imported
        return imported

    def _touch(self, size: int) -> None:
        channel, outcome = self._channel, Outcome()
        with channel.lock:
            job = create_job(channel)
            step = library.kiln_job_builtin(job.pointer, b"touch")
            library.kiln_step_bind_range(step, b"to", self._use(channel), self._offset, size)
        channel.queue(outcome, library.glue_submit, job.pointer)
        Future(channel, [outcome], lambda: None).result()

    def _open_handle(self) -> Handle:
        self._use(self._channel)
        assert self._handle
        return self._handle

    def _whole(self, purpose: str) -> Handle:
        handle = self._open_handle()
        if self._pointer is not handle.pointer or self.shape != Buffer(handle).shape:
            raise invalid(f"only a whole buffer can {purpose}")
        return handle

    def _view(self, offset: int, dtype: DType, shape: Shape) -> "Buffer":
        view = copy.copy(self)
        view._offset, view.dtype, view.shape = offset, dtype, shape
        view._is_raw, view.format, view.texture = False, None, None
        return view

    def _use(self, channel: Channel) -> c_void_p:
        channel.check_open()
        if self._handle is None:
            raise invalid(f"{self} is closed")
        if channel is not self._channel:
            raise invalid(f"{self} belongs to another connection")
        return self._pointer

    def _fitted(self, data: object) -> Array:
        """The data as this buffer stores it."""
        array = as_array(data, "the data", records=True)
        if self.texture and self.format:
            array = as_texels(array, find_format(self.format), self.texture, "the data")
        if array.shape != self.shape and (array.ndim > 1 or array.size != math.prod(self.shape)):
            raise invalid(f"data of shape {array.shape} does not fit {self}")
        return convert(array, self.dtype, "the data")

    def _chunks(self) -> Iterator[tuple[int, int]]:
        """Offsets and sizes. Each of a texture's is some rows of one slice, or whole slices."""
        span, step = max(self.nbytes, 1), CHUNK_BYTES
        if self.texture:
            depth, height = (1, 1, *self.shape[: AXES[self.texture]])[-3:-1]
            unit = self.nbytes // depth
            if unit > CHUNK_BYTES:
                span, unit = unit, unit // height
            step = max(1, CHUNK_BYTES // unit) * unit
        for start in range(0, max(self.nbytes, 1), span):
            for offset in range(start, start + span, step):
                yield offset, min(step, start + span - offset, self.nbytes)

    def _transfer(self, add_step: Any, array: Array) -> list[Outcome]:
        """Only one job touches a named buffer, so that no other client's can come between."""
        is_named = self._open_handle().is_named
        if is_named and self.nbytes > JOB_BYTES:
            return self._transfer_through_copy(add_step, array)
        channel, outcomes = self._channel, []
        for offset, size in [(0, self.nbytes)] if is_named else self._chunks():
            with channel.lock:
                job = create_job(channel)
                address = address_of(array) + offset
                add_step(job.pointer, self._use(channel), self._offset + offset, size, address)
            outcomes.append(outcome := Outcome())
            outcome.memory = array
            channel.queue(outcome, library.glue_submit, job.pointer)
        return outcomes

    def _transfer_through_copy(self, add_step: Any, array: Array) -> list[Outcome]:
        channel, made, copied = self._channel, Outcome(), Outcome()
        temporary = create_buffer(channel, BufferDesc(size=self.nbytes), made)
        is_write = add_step is library.kiln_job_write
        if is_write:  # a chunk that failed must not reach the named buffer as zeros
            Future(channel, [made, *temporary._transfer(add_step, array)], lambda: None).result()
        with channel.lock:
            job = create_job(channel)
            sides = (self._use(channel), self._offset), (temporary._pointer, 0)
            library.kiln_job_copy(job.pointer, *sides[not is_write], *sides[is_write], self.nbytes)
        channel.queue(copied, library.glue_submit, job.pointer)
        return [copied] if is_write else [made, copied, *temporary._transfer(add_step, array)]


def check_out(out: "Array | Buffer", shape: Shape, dtype: DType) -> None:
    """An `out` may have another shape than the result, but not another size or type."""
    if out.dtype != dtype or math.prod(out.shape) != math.prod(shape):
        raise invalid(
            f"out is {out.dtype} of shape {out.shape}, and the result {dtype} of shape {shape}"
        )


def array_for(out: object, shape: Shape, dtype: DType) -> Array:
    """The array to read into: `out` itself if it is in C order, or else a new one for `filled`."""
    if out is None:
        return np.empty(shape, dtype)
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise invalid(f"out takes a writable array here, not {type(out).__name__}")
    check_out(out, shape, dtype)
    return out if out.flags.c_contiguous else np.empty(out.shape, dtype)


def filled(out: Array | None, array: Array) -> Array:
    if out is None or out is array:
        return array
    out[...] = array
    return out


def first_rows(result: "Array | Buffer", count: int, row: Shape) -> Any:
    """The part of a result that a step has filled, whatever shape an `out` gave it."""
    if isinstance(result, Buffer):
        return result._view(result._offset, result.dtype, (count, *row))
    return result.reshape(-1)[: count * math.prod(row)].reshape(count, *row)


class Mapping:
    """The base of a shared array. It keeps the memory mapped while any view of it lives."""

    def __init__(self, buffer: Buffer, *, writable: bool = True) -> None:
        self.buffer = buffer
        with buffer._channel.lock:
            self.address = library.kiln_buffer_data(buffer._pointer)
        self.__array_interface__ = {
            "version": 3,
            "typestr": UINT8.str,
            "shape": (buffer.nbytes,),
            "data": (self.address, not writable),
        }


def find_mapping(array: object) -> Mapping | None:
    while array is not None and not isinstance(array, Mapping):
        array = array.obj if isinstance(array, memoryview) else getattr(array, "base", None)
    return array


def as_buffer(given: object, what: str) -> Buffer:
    """A buffer, or the range of one that a shared array is."""
    if isinstance(given, Buffer):
        return given
    mapping = find_mapping(given)
    if mapping is None:
        raise invalid(f"{what} takes a kiln.Buffer or an array from Connection.shared")
    array = as_array(given, what, records=True)
    if not array.flags.c_contiguous or not array.dtype.isnative:
        raise invalid(f"{what} is a shared array with gaps, or in another order")
    return mapping.buffer._view(address_of(array) - mapping.address, array.dtype, array.shape)


def label_of(desc: BufferDesc) -> tuple[DType, Shape]:
    if desc.texture or (desc.format and not desc.type):
        texel = find_format(decode(desc.format))
        texels = (desc.size // (texel.dtype.itemsize * texel.components),)
        if desc.texture:
            texels = tuple(desc.extent[: AXES[TEXTURE_KINDS[desc.texture]]][::-1])
        return texel.dtype, texel.array_shape(texels)
    if not desc.type:
        return UINT8, (desc.size,)
    # Any client can write a label, and the daemon does not look at it.
    label, shape = decode(desc.type), tuple(desc.shape[: desc.axes])
    try:
        descr: Any = ast.literal_eval(label) if label[0] == "[" else label
        dtype = np.lib.format.descr_to_dtype(descr)
        if not shape and desc.size != dtype.itemsize:
            shape = (desc.size // dtype.itemsize,)
    except (ValueError, TypeError, SyntaxError, ZeroDivisionError):
        raise Error(Status.UNSUPPORTED, f"the buffer's type {label!r} is not NumPy's") from None
    if not is_numeric(dtype) or math.prod(shape) * dtype.itemsize != desc.size:
        raise invalid(f"the buffer's {desc.size} bytes are not numbers of {label} in shape {shape}")
    return dtype, shape


def describe_array(shape: Shape, dtype: DType) -> BufferDesc:
    shape, dtype = shape + dtype.shape, dtype.base
    size = math.prod(shape) * dtype.itemsize
    if len(shape) > MAX_AXES or size >= 2**63:
        raise Error(Status.OVER_LIMIT, f"shape {shape} is over {MAX_AXES} axes or 2^63 bytes")
    label = repr(dtype.descr) if dtype.names else dtype.str
    return BufferDesc(size=size, type=label.encode(), axes=len(shape), shape=shape)


def describe_texels(
    texels: Shape, texel: Format, kind: str | None, sampler: str | None = None, mips: int = 1
) -> BufferDesc:
    if kind is None:
        size = texels[0] * texel.components * texel.dtype.itemsize
        return BufferDesc(size=size, format=encode(texel.name))
    if len(texels) != AXES[kind] or not all(0 < side < 2**32 for side in texels):
        raise invalid(f"a {kind} texture has {AXES[kind]} sides of 1 or more, not {texels}")
    return BufferDesc(
        format=encode(texel.name),
        texture=TEXTURE_KINDS.index(kind),
        extent=texels[::-1],
        sampler=encode_optional(sampler),
        mips=mips,
    )


def create_buffer(channel: Channel, desc: BufferDesc, outcome: Outcome) -> Buffer:
    """Does not wait: `outcome` will say whether the daemon has made it."""
    handle = Handle(channel, library.kiln_buffer_destroy)
    channel.queue(outcome, library.glue_create, channel.client, byref(desc), byref(handle.pointer))
    return Buffer(handle)


def create_job(channel: Channel) -> Handle:
    handle = Handle(channel, library.kiln_job_destroy)
    with channel.lock:
        channel.check_open()
        handle.pointer.value = library.kiln_job_create(channel.client)
    if not handle.pointer:
        raise Error(Status.NO_MEMORY, "out of memory")
    return handle
