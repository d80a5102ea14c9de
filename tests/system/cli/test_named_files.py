"""@NAME in the place of a file, as the input and the output of the commands."""

import json

import numpy as np
import pytest

RANDOM = np.random.default_rng(5)
INPUTS = {
    "map": RANDOM.uniform(1, 2, (6, 8)).astype("f4"),
    "turned": RANDOM.uniform(1, 2, (8, 3)).astype("f4"),
    "picture": RANDOM.integers(0, 256, (6, 8, 3)).astype("u1"),
    "flags": RANDOM.integers(0, 2, 48).astype("u4"),
}
TWICE = """RWStructuredBuffer<float> A;
[numthreads(48, 1, 1)] void M(uint i : SV_DispatchThreadID) { A[i] *= 2; }"""


@pytest.fixture
def named(kiln):
    for name, array in INPUTS.items():
        kiln("buffer", "put", name, kiln.put(f"{name}.npy", array))
    kiln.put("twice.compute", TWICE)
    return kiln


@pytest.mark.parametrize(
    "line",
    [
        "depth <map -o >",
        "depth <map --intrinsics 5,5,4,3 --color <picture -o >",
        "terrain --from <map --normals >",
        "planet --size 5 -o >",
        "wave --resolution 5 -o >",
        "hologram <map --size 16x16 -o picture.png --matrices >",
        "scan <map -o >",
        "sort <map -o sorted.npy --indices >",
        "compact <map --flags <flags -o >",
        "matmul <map <turned -o >",
        "run twice.compute --groups 1 --in A=<map --out A=>",
    ],
    ids=lambda line: line.split()[0],
)
def test_a_name_gives_and_takes_what_a_file_does(named, line):
    files = [f"{word}.npy" if "<" in word else word for word in line.split()]
    named(*(word.replace("<", "").replace(">", "file.npy") for word in files))
    named(*line.replace("<", "@").replace(">", "@result").split())
    expected, result = named.take("file.npy"), named.array("buffer", "get", "result")
    assert result.dtype == expected.dtype and np.array_equal(result, expected)


def test_a_picture_goes_to_a_name(named):
    named("hologram", "@map", "--size", "24x16", "-o", "@shot")
    named("hologram", "@map", "--size", "24x16", "-o", "direct.png")
    named("buffer", "get", "shot", "-o", "named.png")
    assert named.take("named.png") == named.take("direct.png")


def test_a_job_file_reads_to_a_name(named):
    job = {
        "shaders": {"s": "../twice.compute"},
        "resources": {"A": {"file": "../map.npy"}},
        "steps": [{"run": "s", "groups": [1]}, {"read": "A", "to": "@doubled"}],
    }
    named("job", named.put("jobs/job.json", json.dumps(job)))
    assert np.array_equal(named.array("buffer", "get", "doubled"), 2 * INPUTS["map"].ravel())


def test_raw_frames_replace_a_name_in_turn(named):
    frames = RANDOM.uniform(1, 2, (3, 2, 4)).astype("f4")
    named("depth", named.put("frames.bin", frames.tobytes()), "--raw", "4x2:f32", "-o", "@live")
    assert np.allclose(named.array("buffer", "get", "live")[..., 2], 10 * frames[-1])


def test_a_file_may_still_start_with_an_at_sign(named):
    named("depth", named.put("@map.npy", INPUTS["turned"]), "-o", "@grid.npy")
    assert named.take("@grid.npy").shape == (8, 3, 3)


def test_a_durable_name_stays_durable_and_survives_a_failure(named):
    named("buffer", "put", "kept", "map.npy", "--durable")
    assert "no buffer is named 'absent'" in named.refuses("depth", "@absent", "-o", "@kept")
    assert np.array_equal(named.array("buffer", "get", "kept"), INPUTS["map"])
    assert "stays so" in named.attempt("scan", "@map", "-o", "@kept").stderr
    assert "both go to @a" in named.refuses("sort", "@map", "-o", "@a", "--indices", "@a")
    assert "cannot write @a b" in named.refuses("scan", "@map", "-o", "@a b")
