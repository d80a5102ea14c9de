"""Mip levels from the command and from job files, and OpenEXR as an output."""

import json
import struct
import zlib

import numpy as np
import pytest

RAMP = np.arange(32, dtype="f4").reshape(4, 8)
LOAD = """Texture2D<float> T; RWStructuredBuffer<float> Out;
[numthreads(3, 1, 1)] void Main(uint i : SV_DispatchThreadID) { Out[i] = T.Load(int3(0, 0, i)); }"""
PAINT = """RWTexture2D<float> T;
[numthreads(1, 1, 1)] void Main(uint2 p : SV_DispatchThreadID) { T[p] = 8 * p.y + p.x; }"""


def halve(texels):
    return texels.reshape(len(texels) // 2, 2, -1, 2).mean((1, 3))


def load(kiln, *more, texels=RAMP):
    shader, given = kiln.put("load.compute", LOAD), kiln.put("t.npy", texels)
    words = ["--groups", 1, "--in", f"T={given}", "--new", "Out=3", "--out", "Out=-"]
    return kiln.attempt("run", shader, *words, *more)


def job(kiln, resources, *steps):
    return kiln.put("job.json", json.dumps({"resources": resources, "steps": steps}))


# Levels


def test_an_input_gets_its_levels(kiln):
    assert load(kiln, "--mips", "T").stdout.split() == ["0", "4.5", "13.5"]
    kiln.put("one.npy", np.full((2, 4), 7, "f4"))
    assert load(kiln, "--in", "T.mip1=one.npy").stdout.split() == ["0", "7", "13.5"]
    assert "--mips makes" in load(kiln).stderr


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--mips", "Out"], "only textures"),
        (["--in", "T.mip1=t.npy"], "does not fit a 2D texture of 4x2"),
        (["--in", "T.mip4=t.npy"], "its last is 3"),
        (["--out", "T.mip4=x.npy"], "its last is 3"),
    ],
)
def test_mistakes_about_levels(kiln, words, named):
    assert named in load(kiln, *words).stderr


def test_an_output_gets_its_levels_after_the_run(kiln):
    outs = ["--out", "T.mip1=1.npy", "--out", "T.mip2=2.npy"]
    kiln("run", kiln.put("paint.compute", PAINT), "--threads", "8,4", "--new", "T=8x4", *outs)
    assert kiln.take("1.npy").tolist() == halve(RAMP).tolist()
    assert kiln.take("2.npy").tolist() == halve(halve(RAMP)).tolist()


def test_the_levels_of_a_named_texture(kiln):
    kiln("buffer", "put", "ramp", kiln.put("t.npy", RAMP), "--texture", "--mips")
    assert kiln.array("buffer", "get", "ramp.mip1").tolist() == halve(RAMP).tolist()
    kiln("buffer", "put", "ramp.mip2", kiln.put("two.npy", np.array([[5, 6]], "f4")))
    assert kiln.array("buffer", "get", "ramp.mip2").tolist() == [[5, 6]]
    listed = {
        item["name"]: item.get("mips") for item in json.loads(kiln("buffer", "list", "--json"))
    }
    assert listed["ramp"] == 4
    assert "ramp.mip2" not in listed


def test_levels_in_a_job(kiln):
    shrink = """Texture2D<float> From; RWTexture2D<float> To;
    [numthreads(1, 1, 1)] void Main(uint2 p : SV_DispatchThreadID) { To[p] = From[2 * p + 1]; }"""
    document = {
        "shaders": {"shrink": kiln.put("shrink.compute", shrink)},
        "resources": {
            "A": {"file": kiln.put("t.npy", RAMP), "mips": True},
            "B": {"size": [8, 4], "format": "r32f"},
        },
        "steps": [
            {"read": "A.mip1", "to": "given.npy"},
            {"run": "shrink", "threads": "A.mip1", "bind": {"From": "A.mip0", "To": "A.mip1"}},
            {"fill": "A.mip2", "value": 9},
            {"swap": ["A", "B"]},
            {"read": "B.mip1", "to": "shrunk.npy"},
            {"read": "B.mip2", "to": "filled.npy"},
            {"copy": "B.mip0", "to": "A"},
            {"mips": "A"},
            {"read": "A.mip2", "to": "made.npy"},
        ],
    }
    kiln("job", kiln.put("job.json", json.dumps(document)))
    assert kiln.take("given.npy").tolist() == halve(RAMP).tolist()
    assert kiln.take("shrunk.npy").tolist() == RAMP[1::2, 1::2].tolist()
    assert kiln.take("filled.npy").tolist() == [[9, 9]]
    assert kiln.take("made.npy").tolist() == halve(halve(RAMP)).tolist()


@pytest.mark.parametrize(
    ("step", "named"),
    [
        ({"fill": "T.mip2"}, "steps[0].fill: the texture has no mip level 2"),
        ({"fill": "B.mip0"}, "only textures"),
        ({"fill": "S.mip1"}, "did you mean 'T.mip1'"),
        ({"swap": ["T.mip1", "T"]}, "not alone"),
        ({"mips": "T.mip1"}, "whole texture"),
    ],
)
def test_mistakes_about_levels_in_a_job(kiln, step, named):
    resources = {"T": {"size": [4, 4], "format": "r32f", "mips": 2}, "B": {"count": 1}}
    assert named in kiln.refuses("job", job(kiln, resources, step))


def test_an_array_of_textures_with_a_comparison(kiln):
    source = """Texture2D<float> T[2]; SamplerComparisonState sampler_LinearClampCompare;
    RWStructuredBuffer<float> Out;
    [numthreads(2, 1, 1)] void Main(uint i : SV_DispatchThreadID) {
        Out[i] = T[i].SampleCmpLevelZero(sampler_LinearClampCompare, 0.5, 12);
    }"""
    words = ["--in", f"T[0]={kiln.put('0.npy', RAMP)}", "--in", f"T[1]={kiln.put('1.npy', -RAMP)}"]
    words += ["--groups", 1, "--new", "Out=2", "--out", "Out=-"]
    assert kiln("run", kiln.put("shadow.compute", source), *words).split() == ["0.5", "1"]


def test_a_cube_array_from_a_file(kiln):
    layers = np.arange(48, dtype="f4").reshape(12, 2, 2)
    cubes = {"file": kiln.put("c.npy", layers), "kind": "cube_array", "mips": True}
    kiln("job", job(kiln, {"C": cubes}, {"read": "C.mip1", "to": "means.npy"}))
    assert kiln.take("means.npy").ravel().tolist() == layers.mean((1, 2)).tolist()


# OpenEXR


def read_exr(data):
    """The channels of a file of ZIP scanlines, decoded without the library."""
    attributes, place = {}, 8
    while data[place]:
        name, kind, _ = data[place:].split(b"\0", 2)
        place += len(name) + len(kind) + 6
        (size,) = struct.unpack_from("<i", data, place - 4)
        attributes[name], place = data[place : place + size], place + size
    listing = attributes[b"channels"]
    width, height = np.frombuffer(attributes[b"dataWindow"], "<i4")[2:] + 1
    line = np.dtype(
        [(chr(listing[i]), "Ief"[listing[i + 2]], (width,)) for i in range(0, len(listing) - 1, 18)]
    )
    lines = b""
    for offset in np.frombuffer(data, "<i8", -(-height // 16), place + 1):
        y, size = struct.unpack_from("<ii", data, offset)
        chunk = data[offset + 8 : offset + 8 + size]
        if size < min(16, height - y) * line.itemsize:
            steps = np.frombuffer(zlib.decompress(chunk), "u1").astype(int) - 128
            chunk = (steps.cumsum() + 128).astype("u1").reshape(2, -1).T.tobytes()
        lines += chunk
    return np.frombuffer(lines, line)


@pytest.mark.parametrize(
    ("dtype", "letters"), [("f4", "Y"), ("f4", "RG"), ("f2", "RGB"), ("f4", "RGBA"), ("u4", "RGBA")]
)
@pytest.mark.parametrize("noisy", [False, True])
def test_exr_keeps_every_bit(kiln, dtype, letters, noisy):
    shape = (37, 21, len(letters))
    if noisy:  # which does not compress
        texels = np.frombuffer(
            np.random.default_rng(1).bytes(np.prod(shape) * int(dtype[1])), dtype
        )
    else:
        texels = np.arange(np.prod(shape)).astype(dtype)
    texels = texels.reshape(shape)
    kiln("buffer", "put", "baked", kiln.put("t.npy", texels))
    kiln("buffer", "get", "baked", "-o", "t.exr")
    kiln("buffer", "put", "again", "t.exr")
    assert kiln.array("buffer", "get", "again").tobytes() == texels.tobytes()
    got = read_exr(kiln.take("t.exr"))
    assert np.stack([got[letter] for letter in letters], -1).tobytes() == texels.tobytes()


@pytest.mark.parametrize(
    ("form", "colour"),
    [
        ("rgba8", [0.2, 0.4, 1, 0.6]),
        ("rgba8_srgb", [0.2, 0.4, 1, 0.6]),
        ("rg16_snorm", [-0.5, 1]),
        ("rgb10a2", [0.25, 0.5, 1, 1 / 3]),
        ("r11g11b10f", [1.5, 640, 0.125]),
        ("r32i", [-7]),
    ],
)
def test_exr_has_what_a_shader_sees(kiln, form, colour):
    texture = {"size": [2, 3], "format": form, "fill": colour}
    kiln("job", job(kiln, {"T": texture}, {"read": "T", "to": "t.exr"}))
    got = read_exr(kiln.take("t.exr"))
    letters = "RGBA"[: len(colour)] if len(colour) > 1 else "Y"
    assert [got[letter][2, 1] for letter in letters] == pytest.approx(colour, abs=0.005)


def test_exr_stacks_layers_and_flips_each(kiln):
    layers = np.arange(48, dtype="f4").reshape(6, 2, 2, 2)
    cube = {"file": kiln.put("c.npy", layers), "kind": "cube"}
    kiln("job", job(kiln, {"C": cube}, {"read": "C", "to": "c.exr", "flip": True}))
    kiln("buffer", "put", "cube", "c.exr", "--texture", "--kind", "cube", "--size", "2x2")
    assert kiln.array("buffer", "get", "cube").tolist() == layers[:, ::-1].tolist()
