"""kiln inspect and kiln run --watch: the commands for working on a shader."""

import json
import signal
import subprocess

import numpy as np
import pytest
from harness import COMPLAINT, KILN, eventually

SOURCE = """#pragma kernel Broken BROKEN
#pragma kernel Move
struct Boid { float3 position; uint flock; };
AppendStructuredBuffer<Boid> Boids;
RWTexture2D<float4> Trail;
float4x4 View;
[numthreads(8, 4, 1)]
void Move(uint3 id : SV_DispatchThreadID) { Boids.Append((Boid)0); Trail[id.xy] = View[0]; }
#ifdef BROKEN
[numthreads(1, 1, 1)]
void Broken() { Trail[uint2(0, 0)] = MISSING; }
#endif
"""


def test_every_kernel_is_tried(kiln):
    done = kiln.attempt("inspect", kiln.put("k.compute", SOURCE), "--json")
    assert done.returncode == 1
    broken, move = json.loads(done.stdout)["kernels"]
    assert all("k.compute:11" in text for text in [broken["error"], done.stderr])
    assert move["group_size"] == [8, 4, 1]
    resources = {each["name"]: each for each in move["resources"]}
    assert resources.keys() == {"Boids", "Trail"}
    assert (resources["Boids"]["stride"], resources["Boids"]["counter"]) == (16, "append")
    assert (resources["Trail"]["kind"], resources["Trail"]["texture"]) == ("storage_texture", "2d")
    assert [each["name"] for each in move["parameters"]] == ["View"]
    kiln("inspect", "k.compute", "-DMISSING=1")


def test_table(kiln):
    table = kiln("inspect", kiln.put("k.compute", SOURCE), "--kernel", "Move")
    assert {" ".join(line.split()) for line in table.splitlines()} >= {
        "Move: groups of 8 x 4 x 1 threads",
        "Boids append buffer write struct 16",
        "flock uint32 at 12",
        "Trail 2d storage texture write float32 x4 16",
        "View float32 4x4",
    }


def test_json_is_whole_whatever_fails(kiln):
    latin = kiln.put("k.comp", b"#version 450\n#error caf\xe9\n")
    for name in [latin, "absent.compute"]:
        done = kiln.attempt("inspect", name, "--json")
        assert done.returncode == 1
        assert name in done.stdout
        assert json.loads(done.stdout)["error"]


def test_watch(kiln):
    source = """#pragma kernel K
#include "lib/gain.hlsl"
RWStructuredBuffer<float> v;
[numthreads(1, 1, 1)] void K() { v[0] *= GAIN; }
"""
    kiln.put("lib/gain.hlsl", "#define GAIN 2\n")
    words = ["run", kiln.put("k.compute", source), "--watch", "--groups", "1", "--out", "v=v.txt"]
    words += ["--in", "v=" + kiln.put("data/v.npy", np.array([3]))]
    log, result = kiln.folder / "log", kiln.folder / "v.txt"

    def gives(text):
        eventually(lambda: result.exists() and result.read_text() == text)

    with log.open("w") as errors:
        process = subprocess.Popen(
            ["env", "--default-signal=INT", KILN, "--connect", kiln.daemon.address, *words],
            cwd=kiln.folder,
            stderr=errors,
        )
    try:
        gives("6\n")
        kiln.put("lib/gain.new", "#define GAIN 5\n")
        (kiln.folder / "lib/gain.new").rename(kiln.folder / "lib/gain.hlsl")
        gives("15\n")
        kiln.put("data/v.npy", np.array([4]))
        gives("20\n")
        kiln.put("k.compute", source.replace("lib/gain", "later"))
        eventually(lambda: "later.hlsl" in log.read_text())
        kiln.put("later.hlsl", "#define GAIN 7\n")
        gives("28\n")
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    finally:
        process.kill()
    assert not COMPLAINT.search(log.read_text())


@pytest.mark.parametrize(("source", "named"), [("v.npy", "input and an output"), ("-", "standard")])
def test_watch_refuses_what_it_cannot_repeat(kiln, source, named):
    kiln.put("v.npy", np.zeros(1))
    words = ["--watch", "--groups", 1, "--in", f"v={source}", "--out", "v=./v.npy"]
    assert named in kiln.refuses("run", kiln.put("k.compute", SOURCE), *words, status=2)
