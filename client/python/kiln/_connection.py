"""A connection to a daemon, from which everything else is made."""

import functools
import math
from collections.abc import Callable, Sequence
from ctypes import POINTER, byref
from dataclasses import dataclass, fields
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arrays import FLOAT32, Array, ShapeLike, as_array, as_dtype, convert, narrowed, whole_numbers
from ._buffer import Buffer, Mapping, create_buffer, describe_array, describe_texels
from ._builtins import Builtins
from ._channel import Channel, Handle
from ._debug.function import Function, enclose, find_declaration
from ._error import Error, Status, invalid
from ._future import Future
from ._geometry.volume import FIRST_BYTES, NAMED_BYTES, Volume
from ._job import Job
from ._kernel import Checks, Kernel, PathLike, Settings, describe_kernel, load_kernel, read_sources
from ._named import Named
from ._native import (
    ACCESSES,
    NAMED_KINDS,
    TEXTURE_KINDS,
    BufferDesc,
    Outcome,
    decode,
    encode,
    encode_optional,
    library,
    value_of,
)
from ._stream import Stream
from ._texture import choose_format, count_mips, find_format, split_channels
from ._watch import Watch

P = ParamSpec("P")
T = TypeVar("T")
Kind = Literal["buffer", "kernel"]


@dataclass(frozen=True)
class Info:
    """The daemon and its device, as kiln_info describes them."""

    version: str
    address: str
    device_name: str
    device_type: str
    driver: str
    device_memory: int
    largest_binding: int
    binding_alignment: int
    subgroup_size: int
    loop_limit: int
    shared_memory: bool
    protocol: int
    engine_pid: int
    generation: int
    memory_used: int
    memory_limit: int
    clients: int
    jobs: int
    batches: int
    compilations: int
    restarts: int
    owner: str
    bundled: int
    named_memory: int


def waited(
    start: Callable[Concatenate[Builtins, P], Future[T]],
) -> Callable[Concatenate["Connection", P], T]:
    def method(self: "Connection", /, *arguments: P.args, **options: P.kwargs) -> T:
        return start(self.submit, *arguments, **options).result()

    return functools.update_wrapper(method, start)


def milliseconds(seconds: float | None, what: str) -> int:
    if seconds is not None and not seconds > 0:
        raise invalid(f"{what} is a positive number of seconds or None, not {seconds}")
    return math.ceil(min((seconds or 0) * 1000, 2**32 - 1))


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    token_file: PathLike | None = None,
    connect_timeout: float | None = None,
    read_timeout: float | None = None,
    start: bool = False,
    sanitize: Checks = False,
) -> "Connection":
    """Connects to "unix:PATH" or "tcp:HOST:PORT", or else as the `kiln` command does.

    With `start` and no address, it starts a daemon for this user if none is running or set up.
    `sanitize` is the default of the kernels that it loads.
    """
    desc = _native.ConnectDesc(
        address=encode_optional(address),
        token=encode_optional(token),
        token_file=encode_optional(token_file),
        connect_timeout_ms=milliseconds(connect_timeout, "connect_timeout"),
        read_timeout_ms=milliseconds(read_timeout, "read_timeout"),
        flags=_native.START_DAEMON if start else 0,
    )
    channel = Channel()
    channel.connect(desc)
    return Connection(channel, sanitize)


class Connection:
    """Any thread may use it. Its work takes effect in the order in which it was submitted."""

    def __init__(self, channel: Channel, sanitize: Checks = False) -> None:
        self._channel = channel
        self.sanitize = sanitize
        self.submit = Builtins(channel)

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> "Connection":
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Fails the work that is pending. Shared arrays stay valid, as plain memory."""
        self._channel.close()

    def reconnect(self) -> None:
        """Connects to the same daemon again. Earlier buffers, kernels and jobs are then `lost`."""
        self._channel.reconnect()

    def info(self) -> Info:
        info = POINTER(_native.Info)()
        with self._channel.lock:
            self._channel.block(library.kiln_get_info, self._channel.client, byref(info))
            values: list[Any] = [getattr(info[0], field.name) for field in fields(Info)]
        values = [decode(value) if isinstance(value, bytes) else value for value in values]
        return Info(*values)

    builtin = waited(Builtins.builtin)
    depth = waited(Builtins.depth)
    downsample = waited(Builtins.downsample)
    inliers = waited(Builtins.inliers)
    sum = waited(Builtins.sum)
    min = waited(Builtins.min)
    max = waited(Builtins.max)
    scan = waited(Builtins.scan)
    sort = waited(Builtins.sort)
    sort_by = waited(Builtins.sort_by)
    compact = waited(Builtins.compact)
    matmul = waited(Builtins.matmul)
    wave = waited(Builtins.wave)
    terrain = waited(Builtins.terrain)
    terrain_normals = waited(Builtins.terrain_normals)
    planet = waited(Builtins.planet)
    draw = waited(Builtins.draw)

    def _create(
        self, desc: BufferDesc, data: Array | None = None, *, shared: bool = False
    ) -> Buffer:
        if shared:
            desc.shared, desc.flags = True, _native.NAMEABLE
        outcome = Outcome()
        buffer = create_buffer(self._channel, desc, outcome)
        self._channel.wait(outcome.is_over)
        outcome.check()
        if data is not None:
            buffer.write(data)
        return buffer

    def buffer(
        self, data: ArrayLike | bytes, dtype: DTypeLike | None = None, *, shared: bool = False
    ) -> Buffer:
        """A copy of an array that stays on the GPU. Bytes make a buffer that any kernel takes."""
        array = as_array(data, "the data", records=True)
        if isinstance(data, bytes) and dtype is None:
            return self._create(BufferDesc(size=len(data)), array, shared=shared)
        if dtype is None:
            array = narrowed(array, "the data")
        else:
            array = convert(array, as_dtype(dtype).base, "the data")
        return self._create(describe_array(array.shape, array.dtype), array, shared=shared)

    def zeros(
        self, shape: ShapeLike, dtype: DTypeLike = FLOAT32, *, shared: bool = False
    ) -> Buffer:
        """A `shared` buffer is in memory that local programs can `map`, also by a name."""
        desc = describe_array(whole_numbers(shape, "shape"), as_dtype(dtype))
        return self._create(desc, shared=shared)

    def shared(self, shape: ShapeLike, dtype: DTypeLike = FLOAT32) -> Array:
        """An array of zeros that the GPU uses in place, as it does any contiguous view of it."""
        desc = describe_array(whole_numbers(shape, "shape"), as_dtype(dtype))
        desc.shared = True
        buffer = self._create(desc)
        return np.asarray(Mapping(buffer)).view(buffer.dtype).reshape(buffer.shape)

    def texture(
        self,
        data: ArrayLike | None = None,
        *,
        shape: ShapeLike | None = None,
        format: str | None = None,
        kind: str = "2d",
        sampler: str | None = None,
        mips: int | bool = 1,
    ) -> Buffer:
        """A texture of an array, or of zeros if given a `shape` of texels and a `format`.

        `mips` is its number of mip levels, or True for all. They are made from `data`, unless the
        format is one of integers.
        """
        levels = count_mips(mips)
        value_of(kind, TEXTURE_KINDS[1:], "kind")
        if data is None and shape is not None and format is not None:
            texels = whole_numbers(shape, "shape")
            return self._create(describe_texels(texels, find_format(format), kind, sampler, levels))
        if data is None or shape is not None:
            raise invalid("a texture needs either data, or a shape and a format")
        array = as_array(data, "the data")
        texels, channels = split_channels(array.shape, kind, "the data")
        seen = FLOAT32 if array.itemsize < 4 or array.dtype.kind == "f" else array.dtype
        texel = find_format(format) if format else choose_format(array.dtype, seen, channels, kind)
        texture = self._create(describe_texels(texels, texel, kind, sampler, levels), array)
        if texture.mips > 1 and texel.has_floats:
            texture.generate_mips()
        return texture

    def kernel(
        self,
        path: PathLike | None = None,
        *,
        source: str | bytes | None = None,
        name: str | None = None,
        language: str | None = None,
        entry: str | None = None,
        defines: Settings | None = None,
        constants: Settings | None = None,
        include_paths: PathLike | Sequence[PathLike] = (),
        sanitize: Checks | None = None,
    ) -> Kernel:
        """Loads a file, a source or a named kernel. A source is GLSL unless `language` says.

        `sanitize` is True, or the kinds of mistake to look for. A finding raises SanitizerError.
        """
        desc = describe_kernel(
            path,
            source,
            language,
            name=name,
            entry=entry,
            defines=defines,
            constants=constants,
            include_paths=include_paths,
            sanitize=self.sanitize if sanitize is None else sanitize,
        )
        return Kernel(load_kernel(self._channel, desc, lambda handle: handle).result())

    def function(
        self,
        path: PathLike | None = None,
        name: str = "",
        *,
        source: str | None = None,
        defines: Settings | None = None,
        include_paths: PathLike | Sequence[PathLike] = (),
        sanitize: Checks | None = None,
    ) -> Function:
        """One function of an HLSL file or source, to call on arrays.

        For one that is overloaded or made by a macro, `name` is its whole declaration.
        """
        text, folders = enclose(path, source, include_paths)
        options: dict[str, Any] = {"language": "hlsl", "defines": defines, "include_paths": folders}
        desc = describe_kernel(None, text, **options)

        def load(kernel: str, entry: str) -> Kernel:
            return self.kernel(source=text + kernel, entry=entry, sanitize=sanitize, **options)

        return Function(find_declaration(name, lambda: read_sources(self._channel, desc)), load)

    def job(self, *, timed: bool = False, profile: bool = False) -> Job:
        """An empty job. A timed one runs alone, so that its future's `gpu_seconds` is its own.

        With `profile`, its future's `report` also has each step's time.
        """
        return Job(self._channel, timed=timed, profile=profile)

    def stream(
        self,
        *jobs: Job,
        frames: int | None = None,
        rate: float = 0,
        timestep: float = 0,
        newest: bool = False,
        on: Buffer | str | None = None,
    ) -> Stream:
        """Has the daemon run prepared jobs in turn, one for each frame. A rate of 0 is flat out.

        With `on`, a named buffer, it is a stage: a frame runs for each version of that name.
        """
        return Stream(
            self._channel,
            jobs,
            frames=frames,
            rate=rate,
            timestep=timestep,
            newest=newest,
            on=self.open(on) if isinstance(on, str) else on,
        )

    def watch(self, name: str, newest: bool = False, *, read: bool = True) -> Watch:
        """A name's present contents, then each later version, or the newest when one is asked for.

        The name need not exist yet. Without `read`, only the versions' numbers come.
        """
        return Watch(self._channel, name, newest=newest, read=read)

    def open(self, name: str) -> Buffer:
        """A named buffer or texture."""
        channel = self._channel
        handle = Handle(channel, library.kiln_buffer_destroy)
        channel.ask(library.kiln_buffer_open, channel.client, encode(name), byref(handle.pointer))
        handle.is_named = True
        return Buffer(handle)

    def volume(
        self,
        voxel: float | None = None,
        *,
        truncation: float | None = None,
        size: int | None = None,
        name: str | None = None,
    ) -> Volume:
        """A volume to fuse depth frames into. It grows, unless it has a `size` in bytes or a name.

        A named one is made if it is missing. Otherwise it has its own size, voxel and truncation.
        """
        allocate = functools.partial(self.zeros, dtype=np.uint8)
        if name is None:
            buffer = allocate(FIRST_BYTES if size is None else size)
            return Volume(buffer, voxel, truncation, allocate, grows=size is None)
        try:
            buffer = self.open(name)
        except Error as error:
            if error.status != Status.NOT_FOUND:
                raise
            buffer = allocate(NAMED_BYTES if size is None else size)
            buffer.publish(name)
        return Volume(buffer, voxel, truncation, allocate, grows=False)

    def publish_kernel(
        self,
        name: str,
        path: PathLike | None = None,
        *,
        source: str | bytes | None = None,
        language: str | None = None,
        entry: str | None = None,
        defines: Settings | None = None,
        include_paths: PathLike | Sequence[PathLike] = (),
    ) -> None:
        """Has the daemon keep a kernel's source on disk, for `kernel(name=...)`."""
        desc = describe_kernel(
            path, source, language, entry=entry, defines=defines, include_paths=include_paths
        )
        channel = self._channel
        channel.ask(library.kiln_kernel_publish, channel.client, byref(desc), encode(name))

    def _ask_named(self, function: Callable[..., int], kind: Kind, *arguments: object) -> None:
        channel = self._channel
        channel.ask(function, channel.client, value_of(kind, NAMED_KINDS, "kind"), *arguments)

    def named(self, kind: Kind = "buffer") -> list[Named]:
        """The owner's named objects, then those that are shared with it."""
        found: list[Named] = []
        visit = _native.NamedVisitor(lambda _, named: found.append(Named._read(named[0])))
        self._ask_named(library.kiln_named_list, kind, visit, None)
        return found

    def share(
        self,
        name: str,
        whom: str,
        access: Literal["read", "write"] | None = "read",
        *,
        kind: Kind = "buffer",
    ) -> None:
        """Sets what "user:UID", "token:NAME" or "everyone" may do. None takes it back."""
        level = value_of(access, ACCESSES, "access")
        self._ask_named(library.kiln_named_share, kind, encode(name), encode(whom), level)

    def remove(self, name: str, *, kind: Kind = "buffer") -> None:
        self._ask_named(library.kiln_named_remove, kind, encode(name))
