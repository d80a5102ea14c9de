"""Kernels: finding their source, loading them, and calling them on arrays."""

import ctypes
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_void_p
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ._arrays import Array, ShapeLike
from ._binding import Finish, appended, bind
from ._buffer import Buffer
from ._call import Call, Out
from ._channel import Channel, Handle
from ._error import KernelWarning, invalid
from ._future import Future
from ._layout import Field, Resource
from ._native import (
    LANGUAGES,
    ConnectDesc,
    DataVisitor,
    KernelDesc,
    NameVisitor,
    Outcome,
    decode,
    encode,
    encode_optional,
    library,
    listed,
    value_of,
)

T = TypeVar("T")
PathLike = str | os.PathLike[str]
Settings = Mapping[str, object]
Checks = bool | str | Sequence[str]


def string_list(items: Sequence[PathLike]) -> Any:
    return (c_char_p * (len(items) + 1))(*map(encode, items))


def setting_list(settings: Settings | None) -> Any:
    if not isinstance(settings, Mapping | None):
        raise invalid(f"defines and constants are dicts, not {settings!r}")
    return string_list(
        [
            name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"
            for name, value in (settings or {}).items()
        ]
    )


def check_list(checks: Checks) -> str:
    if isinstance(checks, bool):
        return "all" if checks else ""
    return checks if isinstance(checks, str) else ",".join(checks)


def describe_kernel(
    path: PathLike | None,
    source: str | bytes | None,
    language: str | None,
    *,
    name: str | None = None,
    entry: str | None = None,
    defines: Settings | None = None,
    constants: Settings | None = None,
    include_paths: PathLike | Sequence[PathLike] = (),
    sanitize: Checks = False,
) -> KernelDesc:
    code = source.encode() if isinstance(source, str) else source
    folders = [include_paths] if isinstance(include_paths, str | os.PathLike) else include_paths
    return KernelDesc(
        path=encode_optional(path),
        source=code,
        source_size=len(code or b""),
        language=value_of(language, LANGUAGES, "language"),
        entry=encode_optional(entry),
        defines=setting_list(defines),
        include_paths=string_list(folders),
        constants=setting_list(constants),
        name=encode_optional(name),
        sanitize=encode(check_list(sanitize)),
    )


def pack(
    path: PathLike | None = None,
    *,
    source: str | bytes | None = None,
    language: str | None = None,
    defines: Settings | None = None,
    include_paths: PathLike | Sequence[PathLike] = (),
) -> bytes:
    """A kernel's file with its includes and defines, as a `source` whose language is "packed".

    That loads on machines that lack the files. Packing needs no daemon.
    """
    desc = describe_kernel(path, source, language, defines=defines, include_paths=include_paths)
    channel = Channel()  # only to take the message, so its address is one that fails at once
    library.kiln_connect(byref(ConnectDesc(address=b"unix:")), byref(channel.client))
    packed: list[bytes] = []
    receive = DataVisitor(lambda _, data, size: packed.append(ctypes.string_at(data, size)))
    channel.block(library.kiln_kernel_pack, channel.client, byref(desc), receive, None)
    return packed[0]


def read_sources(channel: Channel, desc: KernelDesc) -> list[str]:
    """The text of a kernel that is given as a source, and of each file that it includes."""
    paths: list[bytes] = []
    visit = NameVisitor(lambda _, path: paths.append(path))
    channel.block(library.kiln_kernel_files, channel.client, byref(desc), visit, None)
    return [decode(desc.source), *(decode(Path(os.fsdecode(path)).read_bytes()) for path in paths)]


def load_kernel(channel: Channel, desc: KernelDesc, finish: Callable[[Handle], T]) -> Future[T]:
    handle, outcome = Handle(channel, library.kiln_kernel_destroy), Outcome()
    channel.queue(outcome, library.glue_load, channel.client, byref(desc), byref(handle.pointer))
    return Future(channel, [outcome], lambda: finish(handle))


class KernelSignature:
    def __init__(self, resources: Mapping[str, Resource], parameters: Mapping[str, Field]) -> None:
        self.resources = {
            name: resource
            for resource in resources.values()
            for name in (resource.name, *resource.aliases)
            if resource.kind != "sampler"
        }
        self.parameters = {
            name: field for field in parameters.values() for name in (field.name, *field.aliases)
        }

    def is_bound(self, name: str, value: object) -> bool:
        is_resource = name in self.resources and name not in self.parameters
        return is_resource or isinstance(value, Buffer | Out)

    def check(self, name: str, value: object) -> None:
        if not isinstance(value, Buffer):
            if (field := self.parameters.get(name)) and field.sizes[1] > 1:
                field._check_orientation(np.shape(np.array(value, object)), f"'{name}'")
            return
        resource = self.resources.get(name)
        if not resource or resource.texture or resource.header or resource.raw:
            return
        if value._is_raw or value.format:  # the daemon checks formats
            return
        if not resource._is_laid_out(value.dtype, value.shape):
            raise invalid(
                f"'{name}' has elements of {resource.stride} bytes that hold {resource.dtype}, "
                f"and {value} is not laid out so: make it from the resource's pack()"
            )


class Kernel:
    """A compiled shader. Call it with `threads=` or `groups=`, and its arguments by name."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        interface = library.kiln_kernel_interface(handle.pointer)[0]
        resources = [Resource._read(one[0]) for one in listed(interface.resources)]
        parameters = [Field._read(one[0]) for one in listed(interface.parameters)]
        self.name = decode(interface.name)
        self.group_size: tuple[int, ...] = tuple(interface.group_size)
        self.resources = {resource.name: resource for resource in resources}
        self.parameters = {field.name: field for field in parameters}
        self._signature = KernelSignature(self.resources, self.parameters)
        self._unused = set(map(decode, listed(interface.unused)))
        for warning in listed(interface.warnings):
            warnings.warn(decode(warning), KernelWarning, stacklevel=3)

    def __repr__(self) -> str:
        return f"<kiln.Kernel {self.name}({', '.join([*self.resources, *self.parameters])})>"

    def __call__(
        self,
        arguments: Mapping[str, object] | None = None,
        /,
        *,
        threads: ShapeLike | None = None,
        groups: ShapeLike | Buffer | None = None,
        **more: object,
    ) -> dict[str, Array]:
        """Runs the kernel. Buffers and shared arrays are changed in place, and no other array is.

        The result has a new array for each `Out`, and for each plain array that the kernel writes.
        """
        return self.submit({**(arguments or {}), **more}, threads=threads, groups=groups).result()

    def submit(
        self,
        arguments: Mapping[str, object] | None = None,
        /,
        *,
        threads: ShapeLike | None = None,
        groups: ShapeLike | Buffer | None = None,
        **more: object,
    ) -> Future[dict[str, Array]]:
        """The same without waiting."""
        call = Call(self._handle.channel)
        given = self._used({**(arguments or {}), **more})
        outputs: list[tuple[str, Resource, Buffer, Finish]] = []
        for name, value in given.items():
            if isinstance(value, Buffer) or not self._signature.is_bound(name, value):
                continue
            if not (resource := self._signature.resources.get(name)):
                raise invalid(f"{self} has no resource '{name}'")
            buffer, finish = bind(call, resource, value)
            given[name] = buffer
            if finish:
                outputs.append((name, resource, buffer, finish))
        call.job.dispatch(self, given, threads=threads, groups=groups)
        fetched = [(name, finish, call.fetch(buffer)) for name, _, buffer, finish in outputs]
        counts = [
            (name, resource, call.fetch(buffer.counter))
            for name, resource, buffer, _ in outputs
            if resource.counter == "append"
        ]

        def gather() -> dict[str, Array]:
            arrays = {name: finish(contents) for name, finish, contents in fetched}
            for name, resource, count in counts:
                arrays[name] = appended(resource, arrays[name], int(count))
            return arrays

        return call.start(gather)

    def _used(self, arguments: Mapping[str, object]) -> dict[str, object]:
        return {name: value for name, value in arguments.items() if name not in self._unused}

    def _use(self, channel: Channel) -> c_void_p:
        if channel is not self._handle.channel:
            raise invalid(f"{self} belongs to another connection")
        return self._handle.pointer
