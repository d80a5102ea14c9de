"""kiln run and kiln buffer with textures, samplers, typed buffers and counters."""

import io

import numpy as np
import pytest
from PIL import Image

RANDOM = np.random.default_rng(1)
FETCH = "Texture2D<float4> t; RWTexture2D<float4> o;", "o[id.xy] = t[id.xy];"


def kernel(kiln, declarations, body, threads=None):
    """Writes a kernel in which `id` is the thread, and gives the words that run it."""
    source = f"""#pragma kernel K
{declarations}
[numthreads(1, 1, 1)]
void K(uint3 id : SV_DispatchThreadID) {{ {body} }}
"""
    return ("run", kiln.put("k.compute", source), *(["--threads", threads] if threads else []))


def output(kiln, name, *words):
    kiln(*words, "--out", f"{name}=out.npy")
    return kiln.take("out.npy")


def picture(kiln, pixels):
    Image.fromarray(pixels).save(kiln.folder / "in.png")
    return "in.png"


def seen(kiln, source):
    """What a shader reads from a texture of 3x2 texels."""
    return output(kiln, "o", *kernel(kiln, *FETCH, "3,2"), "--in", f"t={source}", "--new", "o=3x2")


@pytest.mark.parametrize("channels", [[0], [0, 3], [0, 1, 2], [0, 1, 2, 3]])
def test_pictures_look_as_they_did(kiln, channels):
    pixels = RANDOM.integers(0, 256, (2, 3, 4), "u1")[..., channels].squeeze()
    expected = np.asarray(Image.fromarray(pixels).convert("RGBA")) / 255
    np.testing.assert_allclose(seen(kiln, picture(kiln, pixels)), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("dtype", "top", "suffix"),
    [
        ("u2", 65535, ""),
        ("f8", 1, ""),
        ("f2", 1, ""),
        ("i8", 1, ""),
        ("?", 1, ""),
        ("u1", 255, ":rgba32f"),
        ("u1", 255, ":rgba16"),
        ("?", 1, ":rgba8"),
    ],
)
def test_arrays_become_texels(kiln, dtype, top, suffix):
    array = RANDOM.integers(0, 200, (2, 3, 3)).astype(dtype)
    expected = np.dstack([array.astype("f8") / top, np.ones((2, 3))])
    got = seen(kiln, kiln.put("t.npy", array) + suffix)
    np.testing.assert_allclose(got, expected, atol=1e-6)


def test_raw_texels_take_a_size(kiln):
    kiln.put("t.bin", bytes([0, 51, 102, 153, 204, 255]))
    np.testing.assert_allclose(seen(kiln, "t.bin:3x2:r8")[..., 0].ravel(), np.arange(6) / 5, 1e-6)


@pytest.mark.parametrize(
    ("declared", "at", "shape", "dtype"),
    [
        ("RWTexture1D<int>", "x", (5,), "i4"),
        ("RWTexture2D<uint2>", "xy", (3, 5, 2), "u4"),
        ("RWTexture3D<float>", "xyz", (2, 3, 4), "f4"),
        ("RWTexture2DArray<float4>", "xyz", (2, 3, 5, 4), "f4"),
        ("RWBuffer<uint2>", "x", (5, 2), "u4"),
    ],
)
def test_shapes_come_back(kiln, declared, at, shape, dtype):
    size = shape[len(at) - 1 :: -1]
    run = kernel(kiln, f"{declared} t;", f"t[id.{at}] = t[id.{at}] + 1;", ",".join(map(str, size)))
    array = RANDOM.integers(0, 1000, shape)
    got = output(kiln, "t", *run, "--in", "t=" + kiln.put("t.npy", array))
    np.testing.assert_array_equal(got, (array + 1).astype(dtype), strict=True)
    got = output(kiln, "t", *run, "--new", "t=" + "x".join(map(str, size)))
    np.testing.assert_array_equal(got, np.ones(shape, dtype), strict=True)


def test_typed_buffer_with_a_format(kiln):
    run = kernel(kiln, "Buffer<float4> b; RWBuffer<float> o;", "o[id.x] = b[id.x].g;", 2)
    source = kiln.put("b.npy", np.array([[0, 51, 0, 0], [0, 255, 0, 0]], "u1"))
    got = output(kiln, "o", *run, "--in", f"b={source}:rgba8", "--new", "o=2:r16f")
    assert got.dtype == "f2"
    np.testing.assert_allclose(got, [0.2, 1], atol=1e-3)


def test_samplers(kiln):
    declarations = """Texture2D<float> t; SamplerState samplert; SamplerState other;
RWStructuredBuffer<float> o;"""
    body = "o[0] = t.SampleLevel(samplert, 1.25, 0); o[1] = t.SampleLevel(other, 1.25, 0);"
    run = (*kernel(kiln, declarations, body, 1), "--new", "o=2", "--out", "o=-")
    run += ("--sampler", "other=point_mirror")
    kiln.put("t.npy", np.array([[2.0, 4.0]]))
    assert kiln(*run, "--in", "t=t.npy") == "4\n4\n"
    assert kiln(*run, "--in", "t=t.npy", "--sampler", "t=point_repeat") == "2\n4\n"
    kiln("buffer", "put", "tiles", "t.npy", "--texture", "--sampler", "point_repeat")
    assert kiln(*run, "--in", "t=@tiles") == "2\n4\n"
    assert "named" in kiln.refuses(*run, "--in", "t=@tiles", "--sampler", "t=point_clamp")


def test_append_and_consume(kiln):
    declarations = "ConsumeStructuredBuffer<uint> a; AppendStructuredBuffer<uint> b;"
    run = kernel(kiln, declarations, "b.Append(a.Consume() * 2);", 3)
    run += ("--in", "a=" + kiln.put("a.npy", np.arange(1, 6)))
    assert sorted(output(kiln, "b", *run, "--new", "b=9")) == [6, 8, 10]
    got = output(kiln, "b", *run, "--new", "b=9", "--counter", "a=3", "--counter", "b=1")
    assert sorted(got) == [0, 2, 4, 6]
    done = kiln.attempt(*run, "--new", "b=9", "--out", "b=b.bin")
    assert "counter of 'a' is now 2" in done.stderr
    assert len(kiln.take("b.bin")) == 12
    message = kiln.refuses(*run, "--new", "b=2", "--out", "b=-")
    assert all(words in message for words in ["--out b", "3 elements", "room for 2"])
    assert "consumed 2 more" in kiln.attempt(*run, "--new", "b=9", "--counter", "a=1").stderr


def test_indirect(kiln):
    run = kernel(kiln, "RWStructuredBuffer<uint> o;", "InterlockedAdd(o[0], 1);")
    run += ("--new", "o=1", "--out", "o=-", "--indirect")
    assert kiln(*run, kiln.put("n.npy", np.array([2, 3, 4]))) == "24\n"
    kiln("buffer", "put", "groups", kiln.put("n.npy", np.array([5, 1, 1], "u4")))
    assert kiln(*run, "@groups") == "5\n"
    assert "12 bytes" in kiln.refuses(*run, kiln.put("n.npy", np.array([2])))
    kiln.refuses(*run, "@groups", "--groups", 1, status=2)


def test_named_texture(kiln):
    pixels = RANDOM.integers(0, 256, (2, 3, 3), "u1")
    kiln("buffer", "put", "photo", picture(kiln, pixels), "--texture")
    assert "uint8 (2, 3, 4) 2d texture, rgba8" in " ".join(kiln("buffer", "list").split())
    np.testing.assert_allclose(seen(kiln, "@photo")[..., :3], pixels / 255, atol=1e-6)
    np.testing.assert_array_equal(kiln.array("buffer", "get", "photo")[..., :3], pixels)
    kiln("buffer", "put", "photo", "in.png", "--texture", "--format", "r32f")
    np.testing.assert_allclose(kiln.array("buffer", "get", "photo"), pixels[..., 0] / 255, 1e-6)
    kiln("buffer", "put", "photo", "in.png")
    run = (*kernel(kiln, *FETCH, 1), "--new", "o=1x1")
    assert "--texture" in kiln.refuses(*run, "--in", "t=@photo")
    kiln.refuses("buffer", "put", "photo", "in.png", "--format", "r8", status=2)


@pytest.mark.parametrize(
    ("words", "named", "status"),
    [
        ("", "--new t=WxH", 1),
        ("--new t=4", "a 2D texture takes a size of the form WxH", 1),
        ("--new t=4x0", "'4x0'", 2),
        ("--new t=4x4:rgba9", "'rgba9'", 2),
        ("--new t=4x4:r32ui", "r32ui", 1),
        ("--new t=4x4 --counter t=1", "no counter", 1),
        ("--new t=4x4 --sampler t=blurry", "blurry", 1),
        ("--new t=4x4 --sampler o=point_clamp", "neither a sampler", 1),
        ("--in t=wide.npy", "not (2, 2, 5)", 1),
        ("--in t=bright.npy:rgba8", "texel 0: 1.5 is outside", 1),
        ("--in t=bright.npy:r32f", "3 numbers do not fit r32f", 1),
        ("--in t=bright.npy:3x3", "does not fit", 1),
        ("--in t=six.bin", "no shape", 1),
        ("--in t=six.bin:2x2:r8", "6 bytes", 1),
    ],
)
def test_mistakes_are_named(kiln, words, named, status):
    kiln.put("wide.npy", np.zeros((2, 2, 5)))
    kiln.put("bright.npy", np.full((2, 2, 3), 1.5))
    kiln.put("six.bin", bytes(6))
    run = (*kernel(kiln, *FETCH, 1), "--new", "o=1x1")
    assert named in kiln.refuses(*run, *words.split(), status=status)


@pytest.mark.parametrize(
    ("array", "flags", "expected"),
    [
        ([[0.0, 0.25], [np.nan, 7]], "", [[0, 16384], [0, 65535]]),
        ([[-1.0], [0.5]], "--range=-1,1 --flip", [[49151], [0]]),
        ([[2.0, 4, 3, np.inf, np.nan]], "--range auto", [[0, 65535, 32768, 65535, 0]]),
        ([[5.0, 5]], "--range auto", [[0, 0]]),
        ([[[1, 0.2]]], "", [[[255, 51, 0]]]),
        ([[[1, 0.2, -3, 0]]], "", [[[255, 51, 0]]]),
        ([[[2, 1, 0, 0.2]]], "--alpha --range 0,2", [[[255, 128, 0, 51]]]),
        (np.array([[1, 40000]], "u2"), "", [[1, 40000]]),
        (np.array([[[1, 2, 3]]], "u1"), "", [[[1, 2, 3]]]),
        ([[-4, 7, 300]], "", [[0, 7, 255]]),
    ],
)
def test_png_output(kiln, array, flags, expected):
    kiln("buffer", "put", "shown", kiln.put("in.npy", np.array(array)))
    kiln("buffer", "get", "shown", "-o", "out.PNG", *flags.split())
    assert np.asarray(Image.open(io.BytesIO(kiln.take("out.PNG")))).tolist() == expected


@pytest.mark.parametrize("shape", [(4,), (2, 2, 5), (2, 2, 2, 1), (0, 3)])
def test_not_every_array_is_a_picture(kiln, shape):
    kiln("buffer", "put", "shown", kiln.put("in.npy", np.zeros(shape)))
    assert str(shape) in kiln.refuses("buffer", "get", "shown", "-o", "out.png")
    assert not (kiln.folder / "out.png").exists()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_byte_address_buffers_keep_bits(kiln, dtype):
    source = """ByteAddressBuffer raw;
RWStructuredBuffer<float> o;
[numthreads(4, 1, 1)] void Main(uint i : SV_DispatchThreadID) { o[i] = asfloat(raw.Load(4 * i)); }
"""
    values = kiln.put("v.npy", np.array([[1, 2], [3, -4]], dtype))
    flags = ["--groups", 1, "--in", f"raw={values}", "--new", "o=4", "--out", "o=o.npy"]
    kiln("run", kiln.put("raw.hlsl", source), *flags)
    assert kiln.take("o.npy").tolist() == [1, 2, 3, -4]
