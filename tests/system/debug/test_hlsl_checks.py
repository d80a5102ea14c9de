"""The sanitizer and printf on HLSL's own forms, and calls of single functions."""

import json
import os
import subprocess
import sys

import kiln
import numpy as np
import pytest
from findings import check, is_sound
from harness import KILND, ROOT, Command
from manual import blocks

HEAD = """StructuredBuffer<float> In; RWStructuredBuffer<float> Out;
#define KERNEL [numthreads(64, 1, 1)] void M(uint i : SV_DispatchThreadID, uint t : SV_GroupIndex)
"""
RAMP = np.arange(128, dtype="f4")


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address, sanitize=True) as connection:
        yield connection


def test_mistakes(gpu):
    source = (
        HEAD
        + """
    RWByteAddressBuffer Raw; AppendStructuredBuffer<uint> Kept; RWBuffer<float> Typed;
    RWTexture2D<float3> Picture; Texture2D<float> Pair[2];
    cbuffer Settings { float given; float4x4 forgotten; };
    groupshared float tile[64];
    void sometimes(uint i, out float v) { if (i > 3) v = 1; }
    KERNEL {
        float sum = asfloat(Raw.Load(i * 4 + 4)); //! out_of_range
        Kept.Append(i); //! out_of_range
        Typed[i] = given; //! out_of_range
        Picture[uint2(i, 0)] = normalize(float3(In[i], 0, 0)); //! not_finite
        sum += Pair[i % 2][uint2(i, 0)]; //! out_of_range
        sum += mul(forgotten, float4(1, 2, 3, 4)).x; //! unset
        float v;
        sometimes(i, v);
        sum += v; //! uninitialized
        tile[0] = t; //! race
        assert(In[i] != 77); //! assert
        Out[i] = sum;
    }"""
    )
    rows = {"Pair[0]": np.zeros((1, 128), "f4"), "Pair[1]": np.zeros((1, 100), "f4")}
    found = check(
        gpu, source, In=RAMP, Out=kiln.Out(128), Raw=np.zeros(128, "u4"), Kept=kiln.Out(100),
        Typed=kiln.Out(120), Picture=kiln.Out((1, 128)), given=1, **rows,
    )  # fmt: skip
    assert found("Raw.Load").message == "reads Raw at byte 512, but Raw has 512 bytes"
    assert found("Kept.Append").count == 28
    assert found("Typed[i]").message == "writes Typed[120], but Typed has 120 elements"
    assert found("assert(").thread == (77, 0, 0) and "In[i] != 77" in found("assert(").message


def test_sound_kernel(gpu):
    source = (
        HEAD
        + """
    struct Boid { float3 place; float3 heading; int seen; };
    RWStructuredBuffer<Boid> Boids; RWTexture2D<float2> Picture; RWStructuredBuffer<uint> Bins;
    groupshared uint bins[4];
    static float total;
    float3 place_of(Boid boid) { return boid.place; }
    KERNEL {
        if (t < 4) bins[t] = 0;
        GroupMemoryBarrierWithGroupSync();
        InterlockedAdd(bins[t % 4], 1);
        GroupMemoryBarrierWithGroupSync();
        if (t < 4) InterlockedAdd(Bins[t], bins[t]);
        Boid other = Boids[127 - i];
        Boids[i].heading = place_of(other);
        total += i > 0 ? In[i - 1] : 0;
        if (i + 1 < 128 && In[i + 1] > 0) total += 1;
        bool is_last = i + 1 >= 128 || In[i + 1] < 0;
        float2 texel;
        texel.x = total;
        texel.y = is_last;
        Picture[uint2(i, 0)] = texel;
        float sine, cosine;
        sincos(0, sine, cosine);
        float2x2 turn;
        turn[0] = float2(cosine, sine);
        turn._m10_m11 = 1;
        Out[i] = mul(turn, texel).x;
    }"""
    )
    boids = np.zeros(128, [("place", "f4", 3), ("heading", "f4", 3), ("seen", "i4")])
    boids["place"] = RAMP[:, None]
    outputs = {"Out": kiln.Out(128), "Picture": kiln.Out((1, 128)), "Bins": kiln.Out(4)}
    is_sound(gpu, source, In=RAMP, Boids=boids, **outputs)


def test_printf(gpu, capsys):
    source = """[numthreads(2, 1, 1)] void M(uint i : SV_DispatchThreadID) {
    #ifdef KILN
        printf("größe %u: %g; %d; %g\\n", i, float3(1, 2, i), i == 1, float2x2(1, 2, 3, 4));
    #endif
    }"""
    gpu.kernel(source=source, language="hlsl", sanitize=False)(groups=1)
    lines = [f"größe {i}: 1, 2, {i}; {i}; 1, 2, 3, 4\n" for i in range(2)]
    assert capsys.readouterr().err == "".join(lines)


@pytest.mark.parametrize("example", ["agents", "liquid", "ripple"])
def test_examples_have_no_finding(daemon, tmp_path, example):
    command, job = Command(daemon, tmp_path), ROOT / "examples" / example / "job.json"
    command("job", job, "--frames", 1, "-o", ".", "--sanitize", "all", "--report", "report.json")
    assert json.loads(command.take("report.json")) == {"findings": [], "notes": []}


LIBRARY = """#include "shapes.hlsl"
#pragma kernel Unrelated
float gain;
struct Ray { float3 from; float reach; };
// float scaled(int commented) {
float scaled(float x, float by = 2) { return x * by * gain; }
bool split(in float2 v, out float low, inout int calls)
{ low = min(v.x, v.y); calls++; return v.x < v.y; }
Ray advance(Ray ray, float3x3 turn) { ray.from = mul(turn, ray.from); return ray; }
float twice(float x) { return 2 * x; }
int twice(int x) { return 2 * x + 1; }
[numthreads(1, 1, 1)] void Unrelated() {}
"""


def test_functions(gpu, tmp_path):
    (tmp_path / "shapes.hlsl").write_text(
        "float sphere(float3 p, float r)\n{\n    return length(p) - r;\n}"
    )
    path = tmp_path / "library.compute"
    path.write_text(LIBRARY, encoding="utf-8-sig", newline="\r\n")

    points = np.random.default_rng(0).random((70_000, 1, 3), "f4")
    distances = gpu.function(path, "sphere")(points, [1, 2])
    np.testing.assert_allclose(distances, np.linalg.norm(points, axis=2) - [1, 2], atol=1e-6)

    scaled = gpu.function(path, "scaled")
    assert (scaled(3, gain=10), scaled(3, 1, gain=10)) == (60, 30)
    assert scaled([], gain=1).shape == (0,)
    with pytest.raises(kiln.SanitizerError, match=r"library\.compute:6: unset"):
        scaled(3)

    rising, low, calls = gpu.function(path, "split")([[1, 2], [4, 3]], 5)
    assert (rising.tolist(), low.tolist(), calls.tolist()) == ([True, False], [1, 3], [6, 6])

    ray = np.array(([1, 2, 3], 4), [("from", "f4", 3), ("reach", "f4")])
    moved = gpu.function(path, "advance")(ray, np.roll(np.eye(3), 1, axis=0))
    assert (moved["from"].tolist(), moved["reach"]) == ([3, 1, 2], 4)

    assert gpu.function(path, "int twice(int x)")(4) == 9
    for call, words in [
        (lambda: gpu.function(path, "twice"), r"'float twice\(float x\)' or 'int twice"),
        (lambda: gpu.function(path, "absent"), "no function 'absent'"),
        (lambda: gpu.function(tmp_path / "absent.hlsl", "f"), "cannot read"),
        (lambda: scaled(1, 2, 3), "takes 2 inputs, not 3"),
        (lambda: scaled([1, 2], [1, 2, 3]), "do not broadcast"),
        (lambda: gpu.function(path, "sphere")([1, 2], 1), r"ends in \(3,\)"),
    ]:
        with pytest.raises(kiln.Error, match=words):
            call()


def test_the_manuals_tests_pass_with_the_fixtures(tmp_path):
    for block in blocks(ROOT / "docs" / "debugging.md"):
        if name := block.file_name():
            (tmp_path / name).write_text(block.code)
    (tmp_path / "test_broken.py").write_text("""import kiln
def test_broken(kiln_gpu):
    kiln_gpu.kernel("slope.compute")(Heights=range(4), Slopes=kiln.Out(4), spacing=1, groups=1)
""")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "kiln.testing.plugin",
        f"--kiln-daemon={KILND}",
    ]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "client" / "python")}
    done = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert "1 failed, 2 passed" in done.stdout and "slope.compute:11: out_of_range" in done.stdout
