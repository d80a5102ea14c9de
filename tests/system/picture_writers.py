"""Writes the kinds of TIFF and OpenEXR files that Pillow cannot."""

import struct
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def tiff(
    samples: Array,
    *,
    tile: int = 0,
    planar: bool = False,
    big: bool = False,
    tags: dict[int, list[int]] | None = None,
) -> bytes:
    """A deflated TIFF in the samples' byte order, of tiles or of three-row strips."""
    order = ">" if samples.dtype.byteorder == ">" else "<"
    samples = np.atleast_3d(samples)
    height, width, channels = samples.shape
    rows, columns = (tile, tile) if tile else (3, width)
    if tile:
        samples = np.pad(samples, [(0, -height % tile), (0, -width % tile), (0, 0)])
    blocks = [
        zlib.compress(plane[y : y + rows, x : x + columns].tobytes())
        for plane in (np.dsplit(samples, channels) if planar else [samples])
        for y in range(0, height, rows)
        for x in range(0, width, columns)
    ]
    sizes = [len(block) for block in blocks]
    starts = [16 + sum(sizes[:index]) for index in range(len(sizes))]
    tiles = {322: [tile], 323: [tile], 324: starts, 325: sizes}
    fields = {
        256: [width],
        257: [height],
        258: [8 * samples.itemsize],
        259: [8],
        262: [2 if channels >= 3 else 1],
        277: [channels],
        284: [1 + planar],
        339: [" uif".index(samples.dtype.kind)],
        **(tiles if tile else {273: starts, 278: [rows], 279: sizes}),
        **(tags or {}),
    }

    word, word_size = ("Q", 8) if big else ("I", 4)
    body = b"".join(blocks)
    directory = struct.pack(order + ("Q" if big else "H"), len(fields))
    for tag, values in sorted(fields.items()):
        data = struct.pack(f"{order}{len(values)}I", *values)
        if len(data) > word_size:
            body, data = body + data, struct.pack(order + word, 16 + len(body))
        directory += struct.pack(f"{order}HH{word}{word_size}s", tag, 4, len(values), data)
    start = 16 + len(body)
    version = (
        struct.pack(order + "HHHQ", 43, 8, 0, start)
        if big
        else struct.pack(order + "HI", 42, start)
    )
    header = (b"MM" if order == ">" else b"II") + version
    return header.ljust(16, b"\0") + body + directory + bytes(word_size)


def exr_zip(data: bytes) -> bytes:
    """Splits even bytes from odd ones, and deflates their differences if that gains anything."""
    split = np.frombuffer(data[0::2] + data[1::2], "u1").astype(int)
    packed = zlib.compress((np.diff(split, prepend=128) + 128).astype("u1").tobytes())
    return packed if len(packed) < len(data) else data


def exr_part(
    channels: dict[str, Array],
    *,
    tile: int = 0,
    compression: int = 3,
    origin: tuple[int, int] = (0, 0),
    size: tuple[int, int] | None = None,
    name: str = "picture",
    deep: bool = False,
) -> tuple[bytes, list[bytes]]:
    """A part's header and chunks. Only ZIPS (2) and ZIP (3) are really compressed."""
    planes = [channels[key] for key in sorted(channels)]
    height, width = planes[0].shape
    rows, columns = (tile, tile) if tile else (16 if compression == 3 else 1, width)
    chunks = []
    for y in range(0, height, rows):
        for x in range(0, width, columns):
            lines = range(y, min(y + rows, height))
            data = b"".join(p[line, x : x + columns].tobytes() for line in lines for p in planes)
            data = exr_zip(data) if compression in (2, 3) else data
            place = [x // tile, y // tile, 0, 0] if tile else [origin[1] + y]
            chunks.append(struct.pack(f"<{len(place) + 1}i", *place, len(data)) + data)

    listing = b"".join(
        key.encode() + struct.pack("<xi4xii", "Ief".index(plane.dtype.char), 1, 1)
        for key, plane in zip(sorted(channels), planes, strict=True)
    )
    width, height = size or (width, height)
    window = struct.pack("<4i", *origin, origin[0] + width - 1, origin[1] + height - 1)
    kind = b"deepscanline" if deep else b"tiledimage" if tile else b"scanlineimage"
    attributes = [
        (b"channels\0chlist", listing + b"\0"),
        (b"chunkCount\0int", struct.pack("<i", len(chunks))),
        (b"compression\0compression", bytes([compression])),
        (b"dataWindow\0box2i", window),
        (b"displayWindow\0box2i", struct.pack("<4i", 0, 0, 99, 99)),
        (b"lineOrder\0lineOrder", b"\0"),
        (b"name\0string", name.encode()),
        (b"pixelAspectRatio\0float", struct.pack("<f", 1)),
        (b"screenWindowCenter\0v2f", bytes(8)),
        (b"screenWindowWidth\0float", struct.pack("<f", 1)),
        (b"type\0string", kind),
    ]
    attributes += [(b"tiles\0tiledesc", struct.pack("<IIB", tile, tile, 0))] if tile else []
    attributes += [(b"version\0int", struct.pack("<i", 1))] if deep else []
    header = b"".join(key + struct.pack("<xi", len(value)) + value for key, value in attributes)
    return header + b"\0", chunks


def exr_file(*parts: tuple[bytes, list[bytes]]) -> bytes:
    several = len(parts) > 1
    headers = b"".join(header for header, _ in parts) + b"\0" * several
    flags = 0x1000 if several else 0x200 * (b"tiledimage" in headers)
    flags |= 0x800 * (b"deepscanline" in headers)
    chunks = [
        struct.pack("<i", index) * several + chunk
        for index, (_, own) in enumerate(parts)
        for chunk in own
    ]
    offsets = np.cumsum([8 + len(headers) + 8 * len(chunks), *map(len, chunks[:-1])], dtype="<u8")
    return b"v/1\1" + struct.pack("<i", 2 | flags) + headers + offsets.tobytes() + b"".join(chunks)


def exr(channels: dict[str, Array], **options: Any) -> bytes:
    return exr_file(exr_part(channels, **options))
