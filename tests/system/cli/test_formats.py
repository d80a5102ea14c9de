"""Files as people save them, in through one command and out through another."""

import csv
import io
import struct
import zlib

import numpy as np
import pytest

NESTED = np.dtype(
    [("id", ">u2"), ("at", ">f8", (2, 3)), ("lamps", [("on", "?"), ("hue", ">f4")], (2,))],
    align=True,
)
GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
# Adam7's passes: the first column and row, then the steps between them.
PASSES = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def npy_header(text):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode()


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(samples, bits=8, colour=GREY, interlaced=False, extra=b"", size=None):
    def scanline(row):
        digits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view("u1"), axis=1)
        return b"\0" + np.packbits(digits[:, -bits:]).tobytes()

    passes = PASSES if interlaced else [(0, 0, 1, 1)]
    rows = [scanline(row) for x, y, dx, dy in passes for row in samples[y::dy, x::dx]]
    header = struct.pack(
        ">IIBBBBB", *(size or samples.shape[1::-1]), bits, colour, 0, 0, interlaced
    )
    data = chunk(b"IDAT", zlib.compress(b"".join(rows)))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + extra + data + chunk(b"IEND", b"")


def convert(kiln, content, output="out.npy"):
    kiln("buffer", "put", "file", kiln.put("in.npy", content))
    kiln("buffer", "get", "file", "-o", output)
    return kiln.take(output)


def stored_depth(kiln, content):
    return kiln.array("depth", kiln.put("in.png", content), "--scale", 1, "--offset", 1)[..., 2]


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "i4", ">i8", "u8", ">f2", "f4", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_npy_types_and_orders(kiln, dtype, order):
    array = np.random.default_rng(1).integers(-3, 99, (2, 3, 5)).astype(dtype, order=order)
    got = convert(kiln, array)
    assert got.dtype == array.dtype.newbyteorder("<")
    np.testing.assert_array_equal(got, array)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 8])
def test_npy_odd_shapes(kiln, shape):
    got = convert(kiln, np.full(shape, 7, "f4"))
    assert got.shape == shape
    assert (got == 7).all()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions_and_their_encodings(kiln, version):
    array = np.array([(1, 2)], [("größe", "f4"), (("a title", "it's"), "u1")])
    got = convert(kiln, npy(array, version))
    assert got.dtype == array.dtype
    assert got == array


def test_npy_nested_records_with_padding(kiln):
    array = np.zeros((3, 2), NESTED, order="F")
    array["id"] = np.arange(6).reshape(3, 2)
    array["at"] = np.random.default_rng(2).random((3, 2, 2, 3))
    array["lamps"]["hue"] = np.random.default_rng(3).random((3, 2, 2))
    got = convert(kiln, array)
    assert got.dtype == NESTED.newbyteorder("<")
    assert (got.astype(NESTED) == array).all()


BAD_FILES = {
    "objects": npy(np.array([None])),
    "complex": npy(np.zeros(2, "c8")),
    "strings": npy(np.zeros(2, [("name", "U3")])),
    "dates": npy(np.zeros(2, "M8[s]")),
    ".npz": b"PK\3\4" + bytes(30),
    "empty": b"",
    "neither": b"1\0\2\3",
    "takes 32 bytes, and it has 31": npy(np.zeros(4))[:-1],
    "within its header": npy(np.zeros(4))[:30],
    "more than one": npy(np.zeros(4)) * 2,
    "8 axes": npy(np.zeros((1,) * 9)),
    "16 GiB": npy_header("{'descr': '<f4', 'shape': (4294967296, 4294967296)}"),
    "a size": npy_header("{'descr': '<f4', 'shape': (-1,)}"),
    "cut short": png(np.arange(64).reshape(8, 8))[:-40],
    "damaged": png(np.zeros((8, 8))).replace(b"IHDR\0\0\0\x08", b"IHDR\0\0\0\x07"),
    "100000x100000 is past the limit": png(np.zeros((1, 1)), size=(100000, 100000)),
}


@pytest.mark.parametrize("named", BAD_FILES)
def test_bad_files_are_named(kiln, named):
    message = kiln.refuses("buffer", "put", "bad", kiln.put("input", BAD_FILES[named]))
    assert message.startswith("kiln: input: ")
    assert named in message


def test_huge_and_endless_inputs_are_refused_unread(kiln):
    with (kiln.folder / "huge.bin").open("wb") as sparse:
        sparse.truncate(17 << 30)
    assert "16 GiB" in kiln.refuses("buffer", "put", "bad", "huge.bin")
    assert "neither" in kiln.refuses("buffer", "put", "bad", "/dev/zero")


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_pipe_as_input(kiln, name):
    array = np.random.default_rng(4).random(100000)
    kiln("buffer", "put", "piped", name, input=npy(array), text=False, errors=None)
    np.testing.assert_array_equal(kiln.array("buffer", "get", "piped"), array)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16])
def test_png_grey(kiln, bits, interlaced):
    grey = np.random.default_rng(5).integers(0, 2**bits, (11, 13))
    gamma = chunk(b"gAMA", struct.pack(">I", 45455))
    got = stored_depth(kiln, png(grey, bits, interlaced=interlaced, extra=gamma))
    np.testing.assert_array_equal(got, grey * max(1, 255 // (2**bits - 1)))


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("colour", [GREY_ALPHA, RGB, RGBA])
def test_png_grey_among_channels(kiln, bits, colour):
    grey, alpha = np.random.default_rng(6).integers(0, 2**bits, (2, 5, 7))
    channels = {GREY_ALPHA: [grey, alpha], RGB: [grey] * 3, RGBA: [grey] * 3 + [alpha]}[colour]
    np.testing.assert_array_equal(stored_depth(kiln, png(np.dstack(channels), bits, colour)), grey)


def test_png_palette_must_be_grey(kiln):
    def picture(last):
        palette = chunk(b"PLTE", bytes([9, 9, 9, 200, 200, last]))
        return png(np.array([[0, 1]]), 2, PALETTE, extra=palette)

    assert stored_depth(kiln, picture(200)).tolist() == [[9, 200]]
    assert "colour-mapped" in kiln.refuses("depth", kiln.put("in.png", picture(0)), "-o", "-")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i8", "u8"])
def test_csv_reads_back_exactly(kiln, dtype):
    array = np.frombuffer(np.random.default_rng(7).bytes(24000), dtype).reshape(-1, 3)
    got = np.loadtxt(io.BytesIO(convert(kiln, array, "out.CSV")), dtype, delimiter=",")
    np.testing.assert_array_equal(got, array)


def test_csv_headings_stay_text(kiln):
    array = np.array([(0.1, [2, 3])], [("=1+1", "f4"), ('a,"b"', "u1", 2)])
    rows = list(csv.reader(convert(kiln, array, "out.csv").decode().splitlines()))
    assert rows == [["'=1+1", 'a,"b"[0]', 'a,"b"[1]'], ["0.1", "2", "3"]]


def test_ply(kiln):
    points = np.random.default_rng(8).random((2, 5, 3), "f4")
    header, _, body = convert(kiln, points, "out.ply").partition(b"end_header\n")
    assert header.startswith(b"ply\nformat binary_little_endian 1.0\nelement vertex 10\n")
    assert body == points.tobytes()
    kiln("buffer", "put", "flat", kiln.put("flat.npy", np.zeros(4, "f4")))
    assert "(4,)" in kiln.refuses("buffer", "get", "flat", "-o", "out.ply")
    assert not list(kiln.folder.glob("*.ply")) + list(kiln.folder.glob(".kiln*"))
