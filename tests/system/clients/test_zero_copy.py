"""Named shared memory, exports and DLPack."""

import ctypes
import os
import subprocess
import sys

import kiln
import numpy as np
import pytest
from harness import BUILD, ROOT
from kiln import _cuda, _dlpack
from programs import run

VALUES = np.random.default_rng(3).integers(0, 99, (5, 64)).astype("f4")


@pytest.fixture
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def test_another_client_maps_a_named_shared_buffer(daemon, gpu):
    with kiln.connect(daemon.address) as producer:
        producer.buffer(VALUES, shared=True).publish("frame")
    buffer, watch = gpu.open("frame"), gpu.watch("frame", read=False)
    memory = buffer.map()
    assert buffer.stat().mappable and np.array_equal(memory, VALUES)
    assert np.shares_memory(np.from_dlpack(buffer[2]), memory[2])
    gpu.scan(VALUES, out=buffer)
    assert np.array_equal(memory.ravel(), np.cumsum(VALUES))
    buffer.sync()
    memory[:] = 1
    buffer.touch()
    assert gpu.sum(buffer) == VALUES.size
    assert [watch.next(120) for _ in range(3)] == [(1, None), (2, None), (3, None)]


READER = """
import ctypes, mmap, os, sys, kiln
os.setuid(65534)
buffer = kiln.connect(sys.argv[1]).open("frame")
memory = buffer.map()
buffer.sync()
start = ctypes.c_void_p(memory.ctypes.data)
unprotected = ctypes.CDLL(None).mprotect(start, 4096, mmap.PROT_READ | mmap.PROT_WRITE) == 0
print(memory.sum(), memory.flags.writeable, unprotected)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("access", ["read", "write"])
def test_a_mapping_is_writable_only_by_a_grant(daemon, gpu, access):
    daemon.socket.parent.chmod(0o755)
    daemon.socket.chmod(0o666)
    gpu.buffer(VALUES, shared=True).publish("frame")
    gpu.share("frame", "user:65534", access)
    printed = run(sys.executable, "-c", READER, daemon.address, PYTHONPATH=ROOT / "client/python")
    assert printed.split() == [str(VALUES.sum()), *[str(access == "write")] * 2]


def test_what_cannot_be_handed_over_says_why(gpu):
    plain, durable = gpu.zeros(4), gpu.zeros(4)
    plain.publish("plain")
    durable.publish("durable", durable=True)
    for call, words in [
        (plain.map, "only a named shared buffer"),
        (durable.export, "durable"),
        (plain[1:].export, "whole"),
        (gpu.zeros(4, shared=True).export, "mapped, not exported"),
        (gpu.texture(VALUES).export, "only a buffer"),
        (lambda: gpu.zeros(4, shared=True).publish("x", durable=True), "cannot be durable"),
    ]:
        with pytest.raises(kiln.Error, match=words):
            call()
    if "NVIDIA" not in gpu.info().device_name:
        with pytest.raises(BufferError, match="use read"):
            np.from_dlpack(plain)


def test_an_export_keeps_its_contents_its_jobs_and_its_charge(gpu):
    buffer, job = gpu.buffer(VALUES), gpu.job()
    job.builtin("sum", input=buffer, result=(total := gpu.shared(1)))
    job.prepare().run()
    job.run()
    used = gpu.info().memory_used - VALUES.nbytes
    for _ in range(2):
        export = buffer.export()
        os.close(export.descriptor)
        assert gpu.info().memory_used == used + export.size >= VALUES.nbytes
    assert np.array_equal(buffer.read(), VALUES)
    buffer.write(2 * VALUES)
    job.run()
    assert total[0] == 2 * VALUES.sum()


def test_an_export_past_the_limit_is_refused(start):
    with kiln.connect(start("--client-memory", "1M").address) as gpu:
        buffer = gpu.buffer(VALUES)
        with pytest.raises(kiln.Error) as refusal:
            buffer.export()
        assert refusal.value.status == "no_memory" and np.array_equal(buffer.read(), VALUES)


def test_from_c_and_into_vulkan(daemon):
    # Drivers keep some memory until the process ends.
    options = {"KILN_ADDR": daemon.address, "ASAN_OPTIONS": "detect_leaks=0"}
    run(BUILD / "tests" / "library_export", **options)
    run(BUILD / "tests" / "library_pipelines", KILN_ADDR=daemon.address)


class MockDriver:
    """Stands in for libcuda, with one device, and notes its calls."""

    ADDRESS = 1 << 40

    def __init__(self, uuid):
        self.uuid, self.calls = uuid, []

    def __getattr__(self, name):
        def call(*arguments):
            self.calls.append(name)
            given = [getattr(argument, "_obj", argument) for argument in arguments]
            if name == "cuDeviceGetUuid_v2":
                given[0].raw = self.uuid
            elif name == "cuImportExternalMemory":
                os.close(given[1].handle[0])
                given[0].value = 1
            elif name in ("cuDeviceGetCount", "cuExternalMemoryGetMappedBuffer"):
                given[0].value = 1 if name == "cuDeviceGetCount" else self.ADDRESS
            return 0

        return call


def test_a_capsule_keeps_the_import_and_jobs_wait_for_cuda(gpu, monkeypatch):
    used, buffer = gpu.info().memory_used, gpu.buffer(VALUES)
    export = buffer.export()
    os.close(export.descriptor)
    driver = MockDriver(export.device_uuid)
    monkeypatch.setattr(_cuda, "driver", lambda: driver)
    monkeypatch.setattr(_cuda, "find_device", _cuda.find_device.__wrapped__)

    assert buffer.__dlpack_device__() == (_dlpack.CUDA, 0)
    capsule = buffer[2:].__dlpack__(stream=1, max_version=(1, 0))
    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(_dlpack.Tensor), ctypes.py_object, ctypes.c_char_p)
    tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")[0]
    assert tensor.data == driver.ADDRESS + VALUES[:2].nbytes
    assert (tensor.type_code, tensor.type_bits, tensor.shape[: tensor.axes]) == (2, 32, [3, 64])

    del buffer
    driver.calls.clear()
    gpu.sum([1])
    assert "cuCtxSynchronize" in driver.calls and "cuMemFree_v2" not in driver.calls
    del capsule
    assert "cuDestroyExternalMemory" in driver.calls
    driver.calls.clear()
    gpu.sum([1])
    assert driver.calls == [] and gpu.info().memory_used == used


# Each library's work is slow and is not waited for, so that a missing wait would show.
IN_CUDA = """
import importlib, sys, kiln, numpy as np
library = importlib.import_module(sys.argv[2])
with kiln.connect(sys.argv[1]) as gpu:
    buffer, job = gpu.zeros((1 << 12, 1 << 12), "i4"), gpu.job()
    for turn in range(1, 6):
        job = gpu.job()
        for _ in range(50):
            job.fill(buffer, 0)
        job.fill(buffer, turn)
        job.submit()
        tensor = library.from_dlpack(buffer)
        assert tensor.shape == buffer.shape and int(tensor.min()) == int(tensor.max()) == turn
        for _ in range(100):
            tensor += 1
        assert gpu.min(buffer) == turn + 100
    row = library.from_dlpack(buffer[7])
    del buffer, job, tensor
    assert int(row.sum()) == 105 << 12
"""


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_cuda_and_kiln_take_turns_on_one_buffer(daemon, gpu, library):
    importing = [sys.executable, "-c", f"import {library}"]
    if "NVIDIA" not in gpu.info().device_name or subprocess.call(importing):
        pytest.skip(f"it needs an NVIDIA GPU and {library}")
    run(sys.executable, "-c", IN_CUDA, daemon.address, library, PYTHONPATH=ROOT / "client/python")
