"""kiln run: binding by name, and converting between arrays and a kernel's elements."""

import subprocess

import numpy as np
import pytest

FLOATS = "layout(binding = 0) buffer V { float v[]; };"
VECTORS = "layout(binding = 0) buffer V { vec3 v[]; };"
BODIES = """struct Body { uint id; vec3 at; float mass[2]; };
layout(binding = 0) buffer V { Body v[]; };"""
PAIR = FLOATS + "layout(binding = 1) buffer W { float w[]; };"


def kernel(kiln, declarations, body, threads=1):
    """Writes a kernel in which `i` is the thread's number, and gives the words that run it."""
    source = f"""#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
layout(local_size_x = 1) in;
{declarations}
void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}
"""
    return ("run", kiln.put("k.comp", source), "--threads", threads)


def through(kiln, run, array):
    kiln(*run, "--in", "v=" + kiln.put("v.npy", array), "--out", "v=out.npy")
    return kiln.take("out.npy")


def test_padding_is_added_and_removed(kiln):
    run = kernel(kiln, VECTORS, "v[i] = v[i].zyx;", 5)
    rows = np.random.default_rng(1).random((5, 4))
    expected = rows[:, 2::-1].astype("f4")
    points = np.rec.fromarrays(rows.T[:3], names="x,y,z")
    for given in [rows[:, :3], rows, rows[:, :3].ravel(), points]:
        np.testing.assert_array_equal(through(kiln, run, given), expected, strict=True)

    message = kiln.refuses(*run, "--in", "v=" + kiln.put("v.npy", np.zeros((3, 5), "f4")))
    assert all(word in message for word in ["--in v", "20 bytes", "16 bytes"])


def test_matrices_are_row_by_row(kiln):
    run = kernel(kiln, "layout(binding = 0) buffer V { mat3 v[]; };", "v[i][2] += v[i][0];", 2)
    matrices = np.arange(18).reshape(2, 3, 3)
    got = through(kiln, run, matrices)
    matrices[:, :, 2] += matrices[:, :, 0]
    np.testing.assert_array_equal(got, matrices.reshape(2, 9))


def test_records_are_matched_by_name(kiln):
    run = kernel(kiln, BODIES, "v[i].at *= v[i].mass[1]; v[i].id++;", 2)
    fields = [("mass", ">f8", 2), ("spare", "u1"), ("at", "i2", 3), ("id", "i8")]
    bodies = np.array([([1, 2], 0, [1, 2, 3], 7), ([3, 4], 0, [4, 5, 6], 2**31)], fields)
    got = through(kiln, run, bodies)
    assert got.dtype == np.dtype([("id", "u4"), ("at", "f4", 3), ("mass", "f4", 2)])
    assert got["id"].tolist() == [8, 2**31 + 1]
    assert got["at"].tolist() == [[2, 4, 6], [16, 20, 24]]
    assert "'spare'" in kiln.attempt(*run, "--in", "v=v.npy").stderr
    assert "'id'" in kiln.refuses(*run, "--in", "v=" + kiln.put("v.npy", bodies[["mass", "at"]]))


@pytest.mark.parametrize("value", [2.5, -1, 2**32, np.nan])
def test_value_that_would_change_is_refused(kiln, value):
    run = kernel(kiln, "layout(binding = 0) buffer V { uint v[]; };", "v[i]++;")
    assert "element 1" in kiln.refuses(*run, "--in", "v=" + kiln.put("v.npy", np.array([3, value])))


def test_parameters_are_exact(kiln):
    declarations = """layout(binding = 0) buffer V { uint64_t v[]; };
layout(push_constant) uniform P { uint64_t big; int64_t low; bool on; uint mask; uint unset; };"""
    body = "v[0] = big; v[1] = uint64_t(-low); v[2] = on ? mask : 0; v[3] = unset;"
    sets = [f"big={2**64 - 1}", f"low=-{2**53 + 1}", "on=true", "mask=0xf0"]
    run = (*kernel(kiln, declarations, body), *(f"--set={each}" for each in sets))
    assert through(kiln, run, np.ones(4)).tolist() == [2**64 - 1, 2**53 + 1, 240, 0]


def test_constants_defines_and_includes(kiln):
    kiln.put("headers/extra.glsl", "const float extra = 100;")
    declarations = f"""#extension GL_GOOGLE_include_directive : enable
#include "extra.glsl"
{FLOATS}
layout(constant_id = 3) const int STEPS = 1;
layout(constant_id = 4) const float GAIN = 1;"""
    run = kernel(kiln, declarations, "v[0] = STEPS * GAIN + BIAS + extra;")
    run += ("-DBIAS=20", "-I", "headers", "--new", "v=1", "--out", "v=-")
    assert kiln(*run) == "121\n"
    assert kiln(*run, "--set", "STEPS=-3", "--set", "4=0.5") == "118.5\n"
    assert "twice" in kiln.refuses(*run, "--set", "STEPS=1", "--set", "3=2")


def test_spirv(kiln):
    _, source, *threads = kernel(kiln, FLOATS, "v[i] *= v[i];", 3)
    subprocess.run(["glslc", source, "-o", "k.spv"], cwd=kiln.folder, check=True)
    assert through(kiln, ("run", "k.spv", *threads), np.array([2, 3, 4])).tolist() == [4, 9, 16]


def test_uniform_block_given_whole(kiln):
    block = "layout(binding = 1) uniform U { float gain; vec3 bias; };"
    run = (*kernel(kiln, FLOATS + block, "v[0] = gain + bias.z;"), "--new", "v=1", "--out", "v=-")
    record = np.array(([1, 2, 3], 40), [("bias", "f8", 3), ("gain", "i8")])
    assert kiln(*run, "--in", "U=" + kiln.put("u.npy", record)) == "43\n"
    assert kiln(*run, "--in", "U=" + kiln.put("u.bin", np.arange(8, dtype="f4").tobytes())) == "6\n"
    assert "4 bytes" in kiln.refuses(*run, "--in", "U=" + kiln.put("u.bin", bytes(4)))
    assert "not both" in kiln.refuses(*run, "--in", "U=u.npy", "--set", "gain=1")


def test_header_is_only_in_raw_files(kiln):
    run = kernel(kiln, "layout(binding = 0) buffer V { uint n; uint v[]; };", "n += v[1]; v[0]++;")
    kiln(*run, "--in", "V=" + kiln.put("v.npy", np.array([5, 7])), "--out", "V=a.bin")
    kiln(*run, "--in", "V=a.bin", "--out", "V=b.bin", "--out", "V=b.npy")
    assert np.frombuffer(kiln.take("b.bin"), "u4").tolist() == [14, 7, 7]
    assert kiln.take("b.npy").tolist() == [7, 7]


def test_named_buffer_is_never_reinterpreted(kiln):
    run = (*kernel(kiln, VECTORS, "v[i] += 1;", 4), "--in", "v=@named")
    for wrong in [np.zeros((4, 3), "f4"), np.zeros((4, 4), "i4"), np.zeros((2, 4), "f8")]:
        kiln("buffer", "put", "named", kiln.put("n.npy", wrong))
        assert "not converted" in kiln.refuses(*run)
    for name, content in [("n.npy", np.zeros((4, 4), "f4")), ("n.bin", bytes(64))]:
        kiln("buffer", "put", "named", kiln.put(name, content))
        kiln(*run)
        assert kiln(*run, "--out", "v=-") == "2 2 2\n" * 4


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("", "not bound"),
        ("--new v=1 --new vv=1", "no resource 'vv'; its resources are"),
        ("--new v=1 --set gain=1", "no parameter 'gain'"),
        ("--new v=1 --new 0.0=1", "twice"),
        ("--new v=1 --out w=-", "'w' has no data"),
        ("--new v=1 --new w=1 --out w=-", "does not use 'w'"),
        ("--new v=1 --out v=a.npy --out V=./a.npy", "both go to"),
        ("--new v=9223372036854775807", "no memory"),
        ("--in v=odd.bin", "6 bytes"),
        ("--in v=absent.npy", "absent.npy"),
        ("--in v=@absent", "absent"),
    ],
)
def test_mistakes_are_named(kiln, words, named):
    kiln.put("odd.bin", bytes(6))
    assert named in kiln.refuses(*kernel(kiln, PAIR, "v[i] = 1;"), *words.split())


def test_unused_name_is_harmless(kiln):
    run = (*kernel(kiln, PAIR, "v[i] = 1;"), "--new", "v=1", "--out", "v=-")
    assert kiln(*run, "--in", "w=" + kiln.put("w.npy", np.array([8])), "--out", "w=-") == "1\n8\n"


def test_no_output_is_written_unless_all_are(kiln):
    run = (*kernel(kiln, FLOATS, "v[i] = 1;"), "--new", "v=4")
    kiln.refuses(*run, "--out", "v=" + kiln.put("kept.csv", "old"), "--out", "v=points.ply")
    assert kiln.take("kept.csv") == b"old"
    assert [path.name for path in kiln.folder.iterdir()] == ["k.comp"]
