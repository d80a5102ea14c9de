"""Makes the inputs that each fuzz target starts from. Its C file says what an input is."""

import io
import re
import struct
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgpack
import numpy as np
from picture_writers import exr, tiff
from PIL import Image

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def frame() -> Iterator[bytes]:
    messages: list[Any] = [
        {"version": 1},
        {"id": "rgba8", "extent": [4, 4], "type": b"<f4"},
        [1.5, [0, 1, -70000, 2**63, True, None], "x" * 40],
        [[[[[[[[[[[[[[[{"id": 65504}]]]]]]]]]]]]]]],
        [msgpack.ExtType(1, b"four"), {str(key): key for key in range(20)}],
    ]
    for message in messages:
        packed = msgpack.packb(message)
        yield 2 * (struct.pack("<cBxxIII", b"K", 10, 7, len(packed), 4) + packed + b"bulk")


def ring() -> Iterator[bytes]:
    """An action's number, a size and that many bytes: here open, append a run, poll and receive."""
    for kinds in [0], [1, 2, 3], [4, 0, 0]:
        run = struct.pack("<II", 1, 0)
        for i, kind in enumerate(kinds):
            run += struct.pack("<IHBBQ", 0, 1, kind, len(kinds) - 1 - i, 256)
        yield bytes([0, 0, 5, len(run)]) + run + bytes([1, 0, 7, 0])


def channel() -> Iterator[bytes]:
    token, call, answer, payload, records = (bytes([index]) for index in range(5))
    record = struct.pack(">H", 60) + bytes(range(60))
    yield token + f"\ufeffkiln1_{bytes(range(40)).hex()}\r\n".encode()
    yield call + b"kiln" + struct.pack(">IQ", 1, 7) + record
    yield from (answer + record, answer + b"\0\1\10")
    yield payload + msgpack.packb({"patience": 30000})
    yield records + bytes([0, 0x35, 240, 0, 80, 0x03, 160, 0x01, 0, 0xE5, 80, 0xC1, 160, 0x00])
    yield records + bytes([0, 0x35, 250, 0x05, 160, 0x41])


def field(name: str, scalar: str, **layout: int) -> dict[str, Any]:
    sizes = {"count": 1, "rows": 1, "columns": 1}
    strides = {"offset": 0, "array_stride": 64, "row_stride": 16, "column_stride": 4}
    return {"name": name, "type": scalar, **sizes, **strides, **layout}


def resource(name: str, kind: str, **more: Any) -> dict[str, Any]:
    element = field("", "float32", columns=4)
    return {"name": name, "kind": kind, "header": 0, "stride": 16, "fields": [element], **more}


def dispatches() -> Iterator[dict[str, Any]]:
    """Small kernels, since a mutation changes one value among all of an input's."""
    matrices = field("views", "float16", block=0, count=2, rows=2, columns=2)
    image = resource("image", "sampled_texture", texture="2d")
    cases: list[tuple[list[Any], list[Any], dict[str, Any]]] = [
        ([], [field("gain", "float32")], {"gain": 2.5}),
        ([resource("data", "buffer", counter="append", writable=True)], [], {"data": {"id": 1}}),
        ([resource("block", "uniforms", stride=128)], [matrices], {"views": [1.0] * 8}),
        ([resource("block", "uniforms")], [], {"block": {"id": 1}}),
        ([resource("typed", "typed_buffer", storage=True)], [], {"typed": {"id": 5}}),
        ([image, resource("samplerimage", "sampler")], [], {"image": {"id": 9}}),
        ([resource("point_clamp", "sampler")], [], {"point_clamp": "linear_repeat"}),
        ([resource("out", "storage_texture", texture="2d_array")], [], {"out": {"id": 15}}),
    ]
    for resources, parameters, arguments in cases:
        interface = {"name": "main", "group_size": [8, 8, 1], "unused": ["spare"]}
        kernel = {
            "push_size": 16,
            "interface": {**interface, "resources": resources, "parameters": parameters},
        }
        for size in ({"@threads": [100, 3]}, {"@indirect": {"id": 2, "offset": 4}}):
            step = {"op": "dispatch", "kernel": 99, "args": {**arguments, **size}}
            changes = [0, 0, next(iter(arguments.values()))]
            yield {"kernel": kernel, "steps": [step], "changes": changes}


def job() -> Iterator[bytes]:
    table = (ROOT / "server/ops/table.c").read_text()
    for name in re.findall(r"&builtin_(\w+),", table):
        for cpu in (False, True):
            changes = [0, 0, 256] if cpu else []
            yield msgpack.packb({"cpu": cpu, "steps": [{"op": name}], "changes": changes})
    yield from map(msgpack.packb, dispatches())


def hlsl() -> Iterator[bytes]:
    for path in [*sorted(ROOT.glob("examples/*/*.compute")), *sorted(HERE.glob("seeds/*.compute"))]:
        included = b"".join(other.read_bytes() for other in sorted(path.parent.glob("*.hlsl")))
        yield path.read_bytes() + b"\0" + included


def spirv() -> Iterator[bytes]:
    """Large modules are left out, because the time goes to validating them."""
    for path in [*sorted(ROOT.glob("shaders/**/*.comp")), *sorted(HERE.glob("seeds/*.comp"))]:
        if path.stat().st_size > 2000:
            continue
        for version in ("vulkan1.1", "vulkan1.3"):
            module = subprocess.check_output(["glslc", f"--target-env={version}", path, "-o", "-"])
            if len(module) < 5000:
                yield module


def saved(save: Callable[..., object], *arguments: Any, **options: Any) -> bytes:
    stream = io.BytesIO()
    save(stream, *arguments, **options)
    return stream.getvalue()


def pictures() -> Iterator[bytes]:
    colour = np.random.default_rng(1).integers(0, 256, (5, 4, 3), dtype="u1")
    grey = colour[..., 0]
    depth = grey.astype("<f4")
    record = np.dtype([("id", ">u4"), ("light", [("colour", "<f2", (3,))], (2,)), ("on", "?")])
    for array in (depth, np.asfortranarray(colour.astype(">i2")), np.zeros(2, record)):
        yield saved(np.save, array)
    for picture in (Image.fromarray(colour), Image.fromarray(grey)):
        for kind in ("PNG", "JPEG", "PPM", "TIFF"):
            yield saved(picture.save, kind)
    for kind in ("PNG", "TIFF"):
        yield saved(Image.fromarray(colour).quantize(4).save, kind)
    yield saved(Image.fromarray(grey).save, "TIFF", compression="tiff_lzw")
    yield from (tiff(depth), tiff(colour.astype("<u2"), tile=16))
    yield from (exr({"Z": depth}), exr(dict.fromkeys("BGR", depth.astype("<f2")), tile=2))
    yield b"Pf\n4 5\n-1.0\n" + depth.tobytes()
    yield b"P2\n# a comment\n2 2\n1000\n1 20\n300 1000\n"


def files() -> Iterator[bytes]:
    any_name, csv, raw, json, yaml, log = (bytes([index]) for index in range(6))
    sheets = [
        'x,"y ""a""",z\r\n1,2.5e3,-inf\r\n4,"5",nan\r\n',
        "\ufeffsep=;\nx;y\n1,5;1.234,5\n\u22123;4\n",
        "# a comment\n1\t2\n3\t18446744073709551615\n",
        "[[1, 2], [3, 4]]",
        "> x\n[1] 1 2 # two\n[3] 3\n",
        'Title\n\nx,y\n#1,2\n"a\nb",3\n',
        ",a,b\n0,1 000,2\n1,3,4\n",
    ]
    for options in (b"\0", b"\1"):
        yield from (any_name + options + picture for picture in pictures())
    yield from (csv + b"\0" + sheet.encode() for sheet in sheets)
    archive, photo, exif = io.BytesIO(), io.BytesIO(), Image.Exif()
    np.savez_compressed(archive, depth=np.ones((2, 3), "f4"), mask=np.ones(2, "u1"))
    exif[0x0112] = 6  # the orientation
    Image.new("L", (3, 2)).save(photo, "JPEG", exif=exif)
    for content in (archive.getvalue(), photo.getvalue(), b"3&2&1&" + bytes(24)):
        yield any_name + b"\1" + content
    yield raw + b"\0" + bytes(range(18))
    yield json + b"\0" + (ROOT / "examples/paint/job.json").read_bytes()
    yield yaml + b"\0" + (ROOT / "examples/scan/camera.json").read_bytes()
    yield yaml + b"\0%YAML:1.0\na:\n K: {data: [2,0,1,0,2,1,0,0,1]}\n D: [1,0,0,0]\n model: 4\n"
    yield yaml + b"\0R: [[1,0,0],[0,1,0],[0,0,1]]\nT: [0,0,1]\n"
    yield log + b"\0# qw qx\n1.5 0 0 0 1 0 0 0\n"
    yield log + b"\0" + b"0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
    vertex = "".join(f"property uchar {name}\n" for name in "xyzrgb")
    tables = f"element vertex 1\n{vertex}element face 1\nproperty list uchar char vertex_index\n"
    for form, body in (("ascii", "1 2 3 4 5 6 3 0 0 0"), ("binary_big_endian", "123456\3\0\0\0")):
        yield any_name + f"\0ply\nformat {form} 1.0\n{tables}end_header\n{body}".encode()


def store() -> Iterator[bytes]:
    buffer_label, data, kernel_label, draft, commit, tokens = (bytes([index]) for index in range(6))
    stored = {
        "size": 4,
        "version": 7,
        "changed": 1,
        "grants": {"everyone": "read", "token:a": "write"},
    }
    label = msgpack.packb({**stored, "label": {"size": 0, "type": "<f4", "shape": [0, 3]}})
    yield from (buffer_label + b"\0" + label, draft + b"\4" + label, draft + b"\6", commit + b"\2")
    yield kernel_label + b"\0" + msgpack.packb({**stored, "label": "a.comp"})
    yield from (data + b"\2", data + b"\1KILN" + struct.pack("<IQ", 1, 4) + bytes(32) + b"four")
    token = {"name": "a", "owner": "user:1", "scope": "run", "token": f"kiln1_{bytes(40).hex()}"}
    yield tokens + b"\0" + msgpack.packb([token])


SEEDS = {maker.__name__: maker for maker in (frame, ring, channel, job, hlsl, spirv, files, store)}
