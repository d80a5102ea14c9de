"""Depth maps and colour pictures in the formats that sensors, renderers and models write."""

import io
import struct

import numpy as np
import pytest
from picture_writers import exr, exr_file, exr_part, tiff
from PIL import Image, ImageOps

# Not square, and no multiple of a tile, a strip or a JPEG block.
SHAPE = (37, 53)
NOISE = np.random.default_rng(1).integers(0, 256, SHAPE, "u1")
WORDS = np.random.default_rng(2).integers(0, 65536, SHAPE, "u2")
REALS = np.random.default_rng(3).random(SHAPE, "f4")
RAMP = (np.indices(SHAPE).sum(0) + 60).astype("u1")
COLOURS = np.dstack([RAMP, 255 - RAMP, RAMP // 2])


def saved(pixels, kind, mode=None, **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).convert(mode).save(stream, kind, **options)
    return stream.getvalue()


def opened(content):
    return np.asarray(Image.open(io.BytesIO(content)))


def netpbm(magic, samples, last, end="\n"):
    return f"{magic}\n{SHAPE[1]} {SHAPE[0]}\n{last}{end}".encode() + samples.tobytes()


def layers(*names, depth=None):
    return {name: REALS if name == depth else (REALS + 1).astype("f2") for name in names}


def assert_depth(kiln, content, want, *flags, name="input", notes=""):
    words = ("--scale", 1, "--offset", 1, "-o", "out.npy", *flags)
    done = kiln.attempt("depth", kiln.put(name, content), *words)
    assert done.returncode == 0, done.stderr
    assert notes in done.stderr if notes else not done.stderr
    np.testing.assert_array_equal(kiln.take("out.npy")[..., 2], want)


def refusal(kiln, content, *flags, name="input"):
    message = kiln.refuses("depth", kiln.put(name, content), "-o", "out.npy", *flags)
    assert message.startswith(f"kiln: {name}: ")
    assert message.count("\n") == 1
    return message


def as_array(kiln, content):
    kiln("buffer", "put", "picture", kiln.put("input", content))
    return kiln.array("buffer", "get", "picture")


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_jpeg_is_read_as_stored(kiln, mode, progressive):
    rotated = Image.Exif()
    rotated[0x112] = 6
    content = saved(NOISE, "JPEG", mode, progressive=progressive, exif=rotated)
    assert_depth(kiln, content, np.atleast_3d(opened(content))[..., 0], notes="orientation")


def test_jpeg_with_chroma_noise_gives_its_luma(kiln):
    noisy = RAMP[..., None] + np.random.default_rng(4).integers(0, 5, (*SHAPE, 3), "u1")
    content = saved(noisy, "JPEG", quality=100, subsampling=0)
    assert np.ptp(opened(content), axis=2).max() > 2
    luma = Image.open(io.BytesIO(content))
    luma.draft("L", luma.size)
    assert_depth(kiln, content, np.asarray(luma))


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i2", "u4", ">i4", "f2", ">f4", "f8", ">f8"])
@pytest.mark.parametrize("layout", [{}, {"tile": 16, "big": True}])
def test_tiff_types(kiln, dtype, layout):
    depth = (NOISE if "u" in dtype else NOISE.view("i1")).astype(dtype)
    assert_depth(kiln, tiff(depth, tags={65000: [1]}, **layout), depth)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("tile", [0, 16])
def test_tiff_channels(kiln, planar, tile):
    content = tiff(np.dstack([REALS + 1, REALS, REALS + 2]), planar=planar, tile=tile)
    assert_depth(kiln, content, REALS, "--channel", "G")


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "packbits", "tiff_adobe_deflate"])
def test_tiff_compressions(kiln, compression):
    assert_depth(kiln, saved(REALS, "TIFF", compression=compression), REALS)


def test_tiff_grey_in_disguise(kiln):
    assert_depth(kiln, saved(NOISE, "TIFF", "P"), NOISE)
    assert_depth(kiln, saved(NOISE > 99, "TIFF"), 255 * (NOISE > 99))
    lossy = saved(RAMP, "TIFF", "YCbCr", compression="jpeg")
    assert_depth(kiln, lossy, opened(saved(RAMP, "TIFF", compression="jpeg")))


def test_tiff_min_is_white(kiln):
    assert_depth(kiln, tiff(NOISE, tags={262: [0], 274: [4]}), 255 - NOISE, notes="white is read")
    assert_depth(kiln, tiff(WORDS, tags={262: [0], 274: [4]}), WORDS, notes="as stored")


def test_tiff_pages(kiln):
    content = saved(NOISE, "TIFF", save_all=True, append_images=[Image.fromarray(REALS)])
    assert "2 pages; give --page" in refusal(kiln, content)
    assert "1 to 2" in refusal(kiln, content, "--page", 3)
    assert_depth(kiln, content, NOISE, "--page", 1)
    assert_depth(kiln, content, REALS, "--page", 2)


@pytest.mark.parametrize("dtype", ["f2", "f4", "u4"])
@pytest.mark.parametrize("compression", [0, 3])
@pytest.mark.parametrize("tile", [0, 16])
def test_exr_layouts(kiln, dtype, compression, tile):
    channels = {**layers("A", "R", "z.other"), "Z": RAMP.astype(dtype)}
    assert_depth(kiln, exr(channels, compression=compression, tile=tile, origin=(-7, 5)), RAMP)


@pytest.mark.parametrize(
    "names",
    [
        "Z A B G R",
        "Z right.Z",
        "Depth.V Color.R Color.G Color.B Normal.X Normal.Y Normal.Z",
        "ViewLayer.Depth.Z ViewLayer.Combined.R ViewLayer.DenoisingDepth.Z",
        "depth.R depth.G depth.B R G B",
        "distance",
        "Y A",
        "R G B A",
        "R G B N.X N.Y N.Z",
    ],
)
def test_exr_depth_is_the_first_of_these(kiln, names):
    assert_depth(kiln, exr(layers(*names.split(), depth=names.split()[0])), REALS)


def test_exr_ambiguous_channels_are_listed(kiln):
    content = exr(layers("Back.Depth.Z", "Front.Depth.Z", "R", depth="Front.Depth.Z"))
    assert "--channel one of: Back.Depth.Z, Front.Depth.Z\n" in refusal(kiln, content)
    assert "Front.Depth.Z, R\n" in refusal(kiln, content, "--channel", "Mist")
    assert "one of: X, Y, Z\n" in refusal(kiln, exr(layers("X", "Y", "Z")))
    assert_depth(kiln, content, REALS, "--channel", "Front.Depth.Z")
    assert_depth(kiln, content, REALS, "--channel", "front")


def test_exr_b44_chunk_that_did_not_shrink(kiln):
    content = exr({"A": REALS[:1, :2].astype("f2"), "Z": REALS[:1, :2]}, compression=6)
    assert_depth(kiln, content, REALS[:1, :2])


def test_exr_parts(kiln):
    colour = exr_part(layers("R", "G", "B"), name="colour")
    content = exr_file(colour, exr_part({"Y": REALS[:20]}, name="depth", tile=16))
    assert_depth(kiln, content, REALS[:20])
    assert_depth(kiln, content, layers("G")["G"], "--channel", "colour.G")


def test_pgm(kiln):
    assert_depth(kiln, netpbm("P5 # by a sensor", WORDS.astype(">u2"), 65535), WORDS)
    assert_depth(kiln, netpbm("P5", (WORDS >> 4).astype(">u2"), 4095, "\r\n"), WORDS >> 4)
    assert_depth(kiln, netpbm("P6", np.dstack([RAMP] * 3), 200) + b"\n", RAMP)
    assert_depth(kiln, b"P5 2 1 255 \n#", [[10, 35]])
    assert_depth(
        kiln, b"P2\r\n# one\r\n3#two\n2 1000\n0 1 2\n998  999\t1000", [[0, 1, 2], [998, 999, 1000]]
    )


@pytest.mark.parametrize(("dtype", "scale"), [("<f4", "-1.0"), (">f4", "1"), ("<f4", "-0.0039")])
def test_pfm(kiln, dtype, scale):
    depth = np.where(REALS < 0.1, np.inf, REALS)
    assert_depth(kiln, netpbm("Pf", depth[::-1].astype(dtype), scale), depth)
    assert_depth(kiln, netpbm("PF", np.dstack([depth[::-1]] * 3).astype(dtype), scale), depth)


def test_heightmaps(kiln):
    square = WORDS[:33, :33]
    assert_depth(kiln, square.tobytes(), square, name="terrain.raw")
    assert_depth(kiln, square.astype(">u2").tobytes(), square, "--big-endian", name="terrain.R16")
    assert_depth(kiln, NOISE[:33, :33].tobytes(), NOISE[:33, :33], name="terrain.raw")
    assert_depth(kiln, WORDS.tobytes(), WORDS, "--raw-size", "53x37", name="terrain.raw")
    assert "--raw-size WxH" in refusal(kiln, WORDS.tobytes(), name="terrain.raw")
    assert "take 200" in refusal(kiln, WORDS.tobytes(), "--raw-size", "10x10", name="terrain.raw")


def test_a_wide_frame_is_not_silently_a_square(kiln):
    frame = np.tile(WORDS[0, :48], (27, 1))  # 36x36 pixels
    assert "--raw-size 48x27" in refusal(kiln, frame.tobytes(), name="shot_Depth.raw")
    assert_depth(kiln, frame.tobytes(), frame, "--raw-size", "48x27", name="shot_Depth.raw")
    square = np.tile(WORDS[0, :36], (36, 1))
    assert_depth(kiln, square.tobytes(), square, name="terrain.raw", notes="--raw-size")


def test_little_endian_pgm(kiln):
    depth = RAMP.astype("<u2") * 7
    content = netpbm("P5", depth, 65535)
    assert_depth(kiln, content, depth, "--little-endian")
    assert_depth(kiln, content, depth.byteswap(), notes="--little-endian")
    assert_depth(kiln, netpbm("P5", depth.byteswap(), 65535), depth)


@pytest.mark.parametrize(
    ("kind", "orientation"), [("JPEG", 6), ("TIFF", 3), *(("PNG", turn) for turn in range(1, 9))]
)
def test_orientation_tags(kiln, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    content = saved(NOISE, kind, exif=exif)
    stored = opened(saved(NOISE, kind))
    assert_depth(kiln, content, stored, notes="orientation" if orientation > 1 else "")
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(stored, "PNG", exif=exif))))
    assert_depth(kiln, content, np.asarray(upright), "--auto-orient")


def test_a_colour_picture_is_turned_too(kiln):
    exif = Image.Exif()
    exif[0x0112] = 8
    photo = kiln.put("photo.png", saved(np.rot90(COLOURS, -1), "PNG", exif=exif))
    words = ["--intrinsics", "50,50,26,18", "--color", photo, "--auto-orient"]
    cloud = kiln.array("depth", kiln.put("d.npy", REALS + 1), *words)
    assert cloud["green"].tolist() == COLOURS[..., 1].ravel().tolist()


def test_colmap(kiln):
    content = b"53&37&1&" + REALS.tobytes()
    assert_depth(kiln, content, REALS, name="view.jpg.geometric.bin")
    assert "7844 bytes" in refusal(kiln, content[:-1], name="view.bin")
    assert "normal maps" in refusal(kiln, b"53&37&3&" + REALS.tobytes() * 3, name="view.bin")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(kiln, save):
    def archive(**arrays):
        stream = io.BytesIO()
        save(stream, **arrays)
        return stream.getvalue()

    assert_depth(kiln, archive(arr_0=REALS), REALS)
    assert_depth(kiln, archive(plane=RAMP, Depth=REALS, depth_score=RAMP), REALS)
    both = archive(near=REALS, far=WORDS)
    assert "near, far" in refusal(kiln, both)
    assert_depth(kiln, both, WORDS, "--channel", "far")
    assert int(kiln("sum", kiln.put("both.npz", both) + "/far")) == WORDS.sum()
    damaged = both[:2000] + bytes([both[2000] ^ 1]) + both[2001:]
    assert "damaged" in refusal(kiln, damaged, "--channel", "near")
    assert "cut short" in refusal(kiln, both[:-30])


@pytest.mark.parametrize("shape", [(*SHAPE, 1), (1, *SHAPE), (1, 1, *SHAPE), (1, *SHAPE, 1)])
def test_npy_with_spare_axes(kiln, shape):
    assert_depth(kiln, np.asfortranarray(REALS.reshape(shape)), REALS, name="input.npy")


@pytest.mark.parametrize(
    "kind", ["PNG", "PNG P", "JPEG", "TIFF", "TIFF P", "TIFF CMYK", "PPM", "NPY"]
)
def test_colour_mapped_pictures_are_refused(kiln, kind):
    content = COLOURS if kind == "NPY" else saved(COLOURS, *kind.split())
    assert "colour-mapped" in refusal(kiln, content, name="input.npy")


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PPM"])
def test_colour_pictures(kiln, kind):
    content = saved(COLOURS, kind)
    np.testing.assert_array_equal(as_array(kiln, content), opened(content))


def test_colours_that_need_converting(kiln):
    assert as_array(kiln, b"P3 1 1 15 0 1 15").tolist() == [[[0, 17, 255]]]
    channels = {"R": REALS, "G": RAMP.astype("f2"), "B": REALS + 2, "A": REALS + 3}
    got = as_array(kiln, exr({**channels, "Z": REALS + 4}, tile=16))
    np.testing.assert_array_equal(got, np.dstack(list(channels.values())))


WHOLE_FILES = {
    "jpeg": saved(NOISE, "JPEG"),
    "progressive jpeg": saved(NOISE, "JPEG", progressive=True),
    "tiff": saved(REALS, "TIFF"),
    "tiled tiff": tiff(REALS, tile=16),
    "exr": exr({"Z": (NOISE % 16).astype("f4")}),
    "plain exr": exr({"Z": REALS}, compression=0),
    "pgm": netpbm("P5", NOISE, 255),
    "pfm": netpbm("Pf", REALS, -1),
}


@pytest.mark.parametrize("kind", WHOLE_FILES)
def test_cut_files_are_refused(kiln, kind):
    whole = WHOLE_FILES[kind]
    for size in (9, len(whole) // 2, len(whole) - 30):
        assert "cut short" in refusal(kiln, whole[:size])


@pytest.mark.parametrize("kind", ["jpeg", "tiled tiff", "exr"])
def test_corrupt_files_are_refused(kiln, kind):
    whole = WHOLE_FILES[kind]
    middle = len(whole) // 2
    assert "damaged" in refusal(kiln, whole[:middle] + b"\xff\xd3" * 200 + whole[middle + 400 :])


HUGE_FILES = {
    "jpeg": WHOLE_FILES["jpeg"].replace(struct.pack(">HH", *SHAPE), b"\xea\x60" * 2, 1),
    "tiff": tiff(NOISE, tags={256: [60000], 257: [60000], 278: [60000]}),
    "tiff tiles": tiff(NOISE, tile=64, tags={322: [60000], 323: [60000]}),
    "exr": exr({"Z": REALS}, size=(60000, 60000)),
    "pgm": b"P5 60000 60000 255 ",
    "pfm": b"Pf 60000 60000 -1 ",
}


@pytest.mark.parametrize("kind", HUGE_FILES)
def test_headers_past_the_limit_are_refused(kiln, kind):
    assert "60000x60000 is past the limit" in refusal(kiln, HUGE_FILES[kind])


UNSUPPORTED = {
    "DWAA": exr({"Z": REALS}, compression=8),
    "DWAB": exr({"Z": REALS}, compression=9),
    "deep": exr({"Z": REALS}, compression=2, deep=True),
    "CMYK": saved(COLOURS, "JPEG", "CMYK"),
    "12 bits": tiff(WORDS, tags={258: [12]}),
    "above its maxval of 4095": netpbm("P5", WORDS, 4095),
    "more than one picture": netpbm("P5", NOISE, 255) * 2,
    "a sample is not a number": b"P2 2 1 255 1 2.5",
    "byte order": netpbm("Pf", REALS, 0),
    "no pixels": b"P5 0 4 255 ",
}


@pytest.mark.parametrize("named", UNSUPPORTED)
def test_what_cannot_be_read_is_named(kiln, named):
    assert named in refusal(kiln, UNSUPPORTED[named])


@pytest.mark.parametrize("flags", [("--channel", "Z"), ("--page", 2), ("--big-endian",)])
def test_options_that_do_not_apply_are_refused(kiln, flags):
    assert f"leave out {flags[0]}" in refusal(kiln, saved(NOISE, "PNG"), *flags)
