"""Imports an exported buffer into CUDA, through the driver's library, which is loaded on demand."""

import ctypes
import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import Structure, byref, c_char_p, c_int, c_uint, c_uint64, c_void_p

from ._channel import Channel
from ._native import finalizer

OPAQUE_DESCRIPTOR = 1  # CU_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD


class MemoryDesc(Structure):
    """CUDA_EXTERNAL_MEMORY_HANDLE_DESC, whose handle is a union of 16 bytes."""

    _fields_ = (
        ("type", c_int),
        ("handle", c_uint64 * 2),
        ("size", c_uint64),
        ("flags_and_reserved", c_uint * 17),
    )


class RangeDesc(Structure):
    """CUDA_EXTERNAL_MEMORY_BUFFER_DESC."""

    _fields_ = (("offset", c_uint64), ("size", c_uint64), ("flags_and_reserved", c_uint * 17))


@functools.cache
def driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise BufferError(
            f"a buffer on the GPU is handed over as CUDA memory, which needs NVIDIA's driver "
            f"({error}): use read(), or a shared buffer"
        ) from None


def call(function: str, *arguments: object) -> None:
    if status := getattr(driver(), function)(*arguments):
        name = c_char_p(b"an unknown error")
        driver().cuGetErrorName(status, byref(name))
        raise BufferError(f"CUDA's {function} failed with {(name.value or b'').decode()}")


class Device:
    """One of CUDA's devices, with the primary context that PyTorch and CuPy use too."""

    def __init__(self, ordinal: int, device: c_int) -> None:
        self.ordinal = ordinal
        self.context = c_void_p()
        call("cuDevicePrimaryCtxRetain", byref(self.context), device)

    @contextmanager
    def current(self) -> Iterator[None]:
        call("cuCtxPushCurrent_v2", self.context)
        try:
            yield
        finally:
            call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def synchronize(self) -> None:
        with self.current():
            call("cuCtxSynchronize")


@functools.cache
def find_device(uuid: bytes) -> Device:
    count, device, found = c_int(), c_int(), ctypes.create_string_buffer(len(uuid))
    call("cuInit", 0)
    call("cuDeviceGetCount", byref(count))
    for ordinal in range(count.value):
        call("cuDeviceGet", byref(device), ordinal)
        call("cuDeviceGetUuid_v2", found, device)
        if found.raw == uuid:
            return Device(ordinal, device)
    raise BufferError(
        "the daemon's device is not among CUDA's in this process (see CUDA_VISIBLE_DEVICES): "
        "use read(), or a shared buffer"
    )


class Import:
    """An export's memory at an address of CUDA's. While it lives, jobs wait for CUDA's work."""

    process = 0  # the one that has something to free

    def __init__(self, channel: Channel, descriptor: int, size: int, uuid: bytes) -> None:
        """Takes the descriptor."""
        self.channel, self.key = channel, object()
        self.memory, self.address = c_void_p(), c_uint64()
        try:
            self.device = find_device(uuid)
            with self.device.current():
                desc = MemoryDesc(OPAQUE_DESCRIPTOR, (descriptor, 0), size)
                call("cuImportExternalMemory", byref(self.memory), byref(desc))
                self.process = os.getpid()
                mapping = byref(self.address), self.memory, byref(RangeDesc(0, size))
                call("cuExternalMemoryGetMappedBuffer", *mapping)
        finally:
            if not self.memory:  # otherwise CUDA has taken it
                os.close(descriptor)
        channel.imports[self.key] = self.device.synchronize

    @finalizer
    def __del__(self) -> None:
        if self.process != os.getpid():
            return
        self.process = 0
        # CUDA may have shut down before the interpreter, so failures are not reported.
        cuda = driver()
        if not cuda.cuCtxPushCurrent_v2(self.device.context):
            cuda.cuCtxSynchronize()
            cuda.cuMemFree_v2(self.address)
            cuda.cuDestroyExternalMemory(self.memory)
            cuda.cuCtxPopCurrent_v2(byref(c_void_p()))
        self.channel.imports.pop(self.key, None)
