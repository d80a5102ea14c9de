"""Buffers as Python's own objects: arrays, `out=`, asyncio, and Ctrl-C while one is dropped."""

import asyncio
import signal
import sys

import kiln
import numpy as np
import pytest

RANDOM = np.random.default_rng(18)
DEPTH = RANDOM.uniform(1, 2, (5, 7)).astype("f4")
DEPTH[2, 3] = 0
CAMERA = (9, 9, 3, 2)
NUMBERS = RANDOM.integers(-9, 9, 40).astype("i4")


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def test_a_buffer_is_an_array_with_a_length(gpu):
    buffer = gpu.buffer(DEPTH)
    assert len(buffer) == 5 and len(buffer[1:3]) == 2 and gpu.zeros(0)
    assert np.array_equal(np.asarray(buffer), DEPTH)
    assert np.asarray(buffer[1], "f8").tolist() == DEPTH[1].tolist()
    with pytest.raises(TypeError, match="no length"):
        len(buffer.counter)


CALLS = {
    "sum": lambda gpu, **out: gpu.sum(DEPTH, **out),
    "scan": lambda gpu, **out: gpu.scan(NUMBERS, **out),
    "sort": lambda gpu, **out: gpu.sort(NUMBERS, descending=True, **out),
    "matmul": lambda gpu, **out: gpu.matmul(DEPTH, DEPTH.T, **out),
    "depth": lambda gpu, **out: gpu.depth(DEPTH, **out),
    "wave": lambda gpu, **out: gpu.wave(6, **out),
    "terrain": lambda gpu, **out: gpu.terrain(9, **out),
    "terrain_normals": lambda gpu, **out: gpu.terrain_normals(DEPTH, **out),
}
TARGETS = {
    "buffer": lambda gpu, like: gpu.zeros(like.shape, like.dtype),
    "array": lambda gpu, like: np.zeros_like(like),
    "gaps": lambda gpu, like: np.zeros((*like.shape, 2), like.dtype)[..., 0],
    "shared": lambda gpu, like: gpu.shared(like.shape, like.dtype),
}


@pytest.mark.parametrize("target", TARGETS)
def test_out_takes_the_result(gpu, target):
    for name, call in CALLS.items():
        expected = np.asarray(call(gpu), "f4" if name == "sum" else None)
        out = TARGETS[target](gpu, expected)
        assert call(gpu, out=out) is out, name
        assert np.array_equal(np.asarray(out), expected), name


def test_out_of_another_size_or_type_is_refused(gpu):
    for out in (gpu.zeros(41, "i4"), gpu.zeros(40), np.zeros(39, "i4"), [0] * 40):
        with pytest.raises(kiln.Error, match="out "):
            gpu.sort(NUMBERS, out=out)


def test_out_may_be_the_input(gpu):
    buffer = gpu.buffer(NUMBERS)
    assert np.array_equal(gpu.sort(buffer, out=buffer).read(), np.sort(NUMBERS))
    assert np.array_equal(gpu.scan(buffer, out=buffer).read(), np.cumsum(np.sort(NUMBERS)))


def test_a_result_of_unknown_length_is_the_start_of_out(gpu):
    kept = gpu.compact(NUMBERS, out=gpu.zeros(40, "i4"))
    assert np.array_equal(kept.read(), NUMBERS[NUMBERS != 0])
    cloud = gpu.depth(DEPTH, intrinsics=CAMERA, out=gpu.zeros((35, 3)))
    assert cloud.shape == (34, 3)
    assert np.array_equal(cloud.read(), gpu.depth(DEPTH, intrinsics=CAMERA))


def test_read_fills_out(gpu):
    out = np.zeros((7, 5), "f4").T
    assert gpu.buffer(DEPTH).read(out=out) is out and np.array_equal(out, DEPTH)


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_colors_come_from_a_buffer(gpu, channels):
    picture = RANDOM.integers(0, 256, DEPTH.shape + channels).astype("u1")
    expected = gpu.depth(DEPTH, intrinsics=CAMERA, color=picture)
    given = gpu.depth(gpu.buffer(DEPTH), intrinsics=CAMERA, color=gpu.buffer(picture))
    assert np.array_equal(given, expected)
    out = gpu.zeros((35, 3)), gpu.zeros((35, 4), "u1")
    points, colors = gpu.depth(DEPTH, intrinsics=CAMERA, color=picture, out=out)
    assert np.array_equal(points.read()[:, 2], expected["z"])
    assert np.array_equal(colors.read()[:, 1], expected["green"])


def test_asyncio_takes_futures_and_runs_during_a_compile(daemon):
    source = "RWStructuredBuffer<float> A; [numthreads(1, 1, 1)] void M() { A[0] = 18; }"

    async def main():
        async with kiln.connect(daemon.address) as gpu:
            done, _ = await asyncio.wait([gpu.submit.sum([1, 2]), gpu.submit.max([1, 2])])
            assert sorted(future.result() for future in done) == [2, 3]
            assert await asyncio.gather(gpu.submit.min([4, 5]), gpu.submit.sum([4, 5])) == [4, 9]
            turns = []
            asyncio.get_running_loop().call_soon(turns.append, 1)
            kernel = await gpu.submit.kernel(source=source, language="hlsl")
            async with gpu.zeros(1) as result:
                await kernel.submit(groups=1, A=result)
                return turns, (await result.fetch()).tolist()

    assert asyncio.run(main()) == ([1], [18])


def test_no_interrupt_is_lost_while_a_buffer_is_dropped(gpu):
    """The profiler sends the signal at each call in turn that dropping a buffer makes."""

    def drop(interrupt_at):
        calls = 0

        def count(frame, event, argument):
            nonlocal calls
            calls += event == "call"
            if calls == interrupt_at:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

        buffer = gpu.zeros(1 << 10)
        sys.setprofile(count)
        del buffer
        sys.setprofile(None)
        return calls

    used, calls = gpu.info().memory_used, drop(-1)
    assert calls > 2
    for call in range(1, calls + 1):
        with pytest.raises(KeyboardInterrupt):
            drop(call)
            gpu.info()
    assert gpu.info().memory_used == used
