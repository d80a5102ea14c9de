"""The Python client's kernels, buffers, jobs and streams."""

import gc

import kiln
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::kiln.KernelWarning")

AXPY = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform P { float a; };
void main() { uint i = gl_GlobalInvocationID.x; y[i] += a * x[i]; }
"""
PADDED = """#version 450
layout(local_size_x = 1) in;
struct Body { vec3 place; int age; mat3x2 turn; };
layout(binding = 0) buffer B { Body bodies[]; };
layout(binding = 1) buffer V { vec3 moved[]; };
layout(push_constant) uniform P { mat3x2 m; vec3 step; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    moved[i] += bodies[i].place + step;
    bodies[i].age += 1;
    bodies[i].turn[2][0] += m[2][0];
}
"""
PICTURE = """
Texture2D<float4> Source;
SamplerState Pick;
RWTexture2D<float4> Result;
Buffer<float> Gain;
AppendStructuredBuffer<uint> Bright;
[numthreads(1, 1, 1)] void Shade(uint3 id : SV_DispatchThreadID) {
    float4 texel = Source.SampleLevel(Pick, (id.xy + 0.5) / float2(3, 2), 0);
    Result[id.xy] = texel * Gain[1];
    if (texel.r > 0.5) Bright.Append(id.y * 3 + id.x);
}
"""


@pytest.fixture(scope="module")
def gpu(either_daemon):
    with kiln.connect(either_daemon.address) as connection:
        yield connection


@pytest.fixture(scope="module")
def axpy(gpu):
    return gpu.kernel(source=AXPY)


def test_written_arrays_come_back_new(gpu, axpy):
    y = np.ones((2, 2))
    result = axpy(threads=4, a=2, x=[1, 2, 3, 4], y=y)
    assert list(result) == ["y"] and result["y"].tolist() == [[3, 5], [7, 9]] and (y == 1).all()
    assert axpy(groups=1, a=1, x=[5], y=kiln.Out(2))["y"].tolist() == [5, 0]
    for mistake, words in [
        ({"x": gpu.buffer([1, 2])}, "laid out"),
        ({"x": [2**24 + 1]}, "cannot hold"),
        ({"gain": 1}, "gain"),
        ({"a": 1, "P.a": 2}, "twice"),
        ({"threads": -1}, "threads"),
        ({"threads": None}, "threads"),
        ({"y": gpu.shared(8)[::2]}, "in place"),
    ]:
        with pytest.raises(kiln.Error, match=words):
            axpy(**{"threads": 1, "x": [1.0], "y": [1.0], **mistake})
    with pytest.raises(kiln.Error) as caught:
        gpu.kernel(source="#version 450\nnonsense")
    assert caught.value.status == "bad_shader"


def test_records_padding_and_matrices(gpu):
    kernel = gpu.kernel(source=PADDED)
    bodies = np.zeros(2, [("turn", "f8", (2, 3)), ("age", ">i8"), ("place", "f4", 3)])
    bodies["turn"], bodies["age"], bodies["place"] = [[1, 2, 3], [4, 5, 6]], [7, 8], [1, 2, 3]
    given = {"bodies": bodies, "moved": np.ones((2, 3)), "step": (1, 1, 1)}
    result = kernel(given, threads=2, m=[[0, 0, 10], [0, 0, 0]])
    assert result["moved"].tolist() == [[3, 4, 5]] * 2
    assert result["bodies"]["age"].tolist() == [8, 9]
    assert result["bodies"]["turn"][1].tolist() == [[1, 2, 13], [4, 5, 6]]
    for mistake, words in [
        ({"m": np.zeros((3, 2))}, "rows"),
        ({"bodies": bodies[["age", "turn"]]}, "lacks the field 'place'"),
        ({"moved": gpu.zeros((2, 3))}, "laid out"),
        ({"moved": np.zeros(12)}, "padding"),
    ]:
        with pytest.raises(kiln.Error, match=words):
            kernel(given | mistake, threads=2)


def test_textures_samplers_and_appending(gpu):
    kernel = gpu.kernel(source=kiln.pack(source=PICTURE, language="hlsl"), language="packed")
    picture = np.zeros((2, 3, 3), "u1")
    picture[1, 1] = 255, 0, 51
    outputs = {"Result": kiln.Out((2, 3)), "Bright": kiln.Out(6)}
    for source in (picture, gpu.texture(picture)):
        result = kernel(outputs, threads=(3, 2), Source=source, Pick="point_clamp", Gain=[0, 2])
        assert np.allclose(result["Result"][1, 1], [2, 0, 0.4, 2], atol=1e-3)
        assert result["Bright"].tolist() == [4]
    volume = np.random.default_rng(1).random((2, 1100, 1000), "f4")
    assert np.array_equal(gpu.texture(volume, kind="3d").read(), volume)


def test_named_objects(gpu, either_daemon):
    records = np.array([(1.5, 2)], [("mass", "f4"), ("age", "i4")])
    gpu.buffer(records).publish("table", durable=True)
    gpu.publish_kernel("axpy", source=AXPY)
    gpu.share("table", "everyone")
    with kiln.connect(either_daemon.address) as other:
        assert np.array_equal(other.open("table").read(), records)
        assert other.kernel(name="axpy")(threads=1, a=3, x=[2], y=[1])["y"] == 7
        (named,) = other.named()
        assert (named.name, named.durable, named.grants) == ("table", True, {"everyone": "read"})
        with pytest.raises(kiln.Error, match="another connection"):
            other.sum(gpu.zeros(1))
    gpu.remove("table")
    with pytest.raises(kiln.Error) as caught:
        gpu.open("table")
    assert caught.value.status is kiln.Status.NOT_FOUND


def test_a_prepared_job_in_flight_many_times(gpu, axpy):
    x, y, source = gpu.zeros(3), gpu.zeros((2, 64)), np.zeros(3)
    job = gpu.job()
    job.write(x, source)
    job.fill(y, 1)
    step = job.dispatch(axpy, threads=3, x=x, y=y[0], a=0)
    job.read(x)
    job.read(y[0:2])
    job.prepare()
    futures = []
    for turn in range(40):
        source[:] = turn
        step.set(a=turn, y=y[turn % 2])
        futures.append(job.submit())
    for turn, future in enumerate(futures):
        sent, sums = future.result()
        assert (sent[2], sums[turn % 2, 2], sums[1 - turn % 2, 2]) == (turn, turn * turn + 1, 1)
    with pytest.raises(kiln.Error, match="before the job is prepared"):
        step.set(b=1)
    assert len(job.run()) == 2


def test_shared_arrays_change_in_place_and_outlive_everything(either_daemon):
    gpu = kiln.connect(either_daemon.address)
    kernel = gpu.kernel(source=AXPY)
    x, y = gpu.shared(64), gpu.shared((2, 64))
    x[:] = 3
    assert kernel(threads=64, a=2, x=x, y=y[1]) == {}
    view = y[1, ::2]
    gpu.reconnect()
    assert gpu.sum(x) == 192
    with pytest.raises(kiln.Error) as caught:
        kernel(threads=1, x=[1], y=[1])
    assert caught.value.status == "lost"
    gpu.close()
    del gpu, kernel, x, y, caught
    gc.collect()
    view += 1
    assert view.tolist() == [7] * 32


def test_dropped_buffers_are_freed(gpu):
    gc.collect()
    before = gpu.info().memory_used
    buffer = gpu.zeros(1 << 20)
    assert gpu.info().memory_used > before
    del buffer
    assert gpu.sum([1]) == 1
    assert gpu.info().memory_used < before + (1 << 20)


def test_streams(gpu, axpy):
    y = gpu.zeros(1)
    job = gpu.job()
    job.dispatch(axpy, threads=1, x=gpu.buffer([1.0]), y=y, a=kiln.FRAME)
    job.read(y)
    job.prepare()
    frames = [(number, int(total[0])) for number, (total,) in gpu.stream(job, frames=200)]
    assert frames == [(number, number * (number + 1) // 2) for number in range(200)]
    assert list(gpu.stream(job, frames=200, newest=True))[-1].number == 199
    with gpu.stream(job) as endless:
        assert next(endless).number == 0
    assert list(endless) == []
