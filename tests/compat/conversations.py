"""What is said to the daemon when a release is recorded. Add to it as the protocol grows."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import wire
from transcript import A_SOCKET, MORE, Recorder

Step = dict[str, Any]

INVALID, NOT_FOUND, OUT_OF_RANGE, OVER_LIMIT, NO_MEMORY, BAD_SHADER, UNSUPPORTED = range(1, 8)
MALFORMED, FORBIDDEN = 9, 17
TIMES = ["<int>", "<int>", MORE]

GLSL = """#version 450
layout(local_size_x = 2) in;
layout(constant_id = 0) const uint GAIN = 1;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Push { uint amount; float time; };
void main() { values[gl_GlobalInvocationID.x] += amount * GAIN + uint(time) + BIAS; }
"""
HLSL = """#pragma kernel Keep
#pragma kernel Paint
#include "item.hlsl"
AppendStructuredBuffer<Item> Kept;
RWTexture2D<float> Canvas;
Texture2D<float4> Picture;
SamplerState Lens;
float2x2 Turn;
[numthreads(1, 1, 1)] void Keep() { Item item = { mul(Turn, float2(1, 2)), 7 }; Kept.Append(item); }
[numthreads(1, 1, 1)] void Paint(uint2 id : SV_DispatchThreadID) {
    Canvas[id] = Picture.SampleLevel(Lens, (id + 0.5) / 2, 0).g * 255;
}
"""
GLSL_SOURCE = {
    "language": "glsl",
    "files": [{"name": "add.comp", "text": GLSL}],
    "defines": {"BIAS": "100"},
}
HLSL_SOURCE = {
    "language": "hlsl",
    "files": [
        {"name": "items.compute", "text": HLSL, "includes": {"item.hlsl": 1}},
        {"name": "item.hlsl", "text": "struct Item { float2 place; float mass; };\n"},
    ],
}
# An empty kernel: its header, capability, memory model, entry point, group size, types and body.
SPIRV = [0x07230203, 0x10000, 0, 5, 0, 0x20011, 1, 0x3000E, 0, 1, 0x5000F, 5, 1, 0x6E69616D, 0]
SPIRV += [0x60010, 1, 17, 2, 3, 4, 0x20013, 2, 0x30021, 3, 2, 0x50036, 2, 1, 0, 3, 0x200F8, 4]
SPIRV += [0x100FD, 0x10038]


def pack(kind: str, values: Sequence[float]) -> bytes:
    return np.array(values, kind).tobytes()


def span(number: int, size: int | None = None, **fields: object) -> dict[str, object]:
    return {"id": number, **({"size": size} if size else {}), **fields}


def step(op: str, **args: object) -> Step:
    return {"op": op, "args": args}


def write(where: object) -> Step:
    return step("write", to=where)


def read(where: object) -> Step:
    return step("read", **{"from": where})


def dispatch(kernel: int, unit: str, size: object, **args: object) -> Step:
    return {"op": "dispatch", "kernel": kernel, "args": {unit: size, **args}}


def hello(talk: Recorder) -> None:
    talk.ask(wire.HELLO, {"version": 1}, varying=["generation", "device_type", "features"])


def job(talk: Recorder, *steps: Step, bulk: bytes = b"", **expectation: Any) -> None:
    tag = talk.send(wire.JOB, {"steps": steps}, bulk)
    talk.expect(tag, result=None if "status" in expectation else TIMES, **expectation)


def buffers(talk: Recorder, *sizes: int) -> None:
    """Makes numbers 1, 2 and so on."""
    for number, size in enumerate(sizes, 1):
        talk.ask(wire.BUFFER, {"id": number, "size": size})


def texture(talk: Recorder, number: int, format_name: str, side: int, **fields: object) -> None:
    shape = {"texture": "2d", "format": format_name, "extent": [side, side, 1]}
    talk.ask(wire.BUFFER, {"id": number, **shape, **fields})


def load(talk: Recorder, number: int, **fields: object) -> None:
    talk.ask(wire.KERNEL, {"id": number, **fields}, varying=["warnings"])


def status_requests(talk: Recorder) -> None:
    device = dict.fromkeys(["name", "type", "driver"], "<str>")
    sizes = ["memory", "largest_binding", "binding_alignment", "subgroup_size", "loop_limit"]
    counts = ["protocol", "engine_pid", "generation", "memory_used", "memory_limit", "clients"]
    counts += ["jobs", "batches", "bundled", "compilations", "restarts"]
    info = {"version": "<str>", "owner": "<str>", "device": device | dict.fromkeys(sizes, "<int>")}
    talk.ask(wire.INFO, {"from_a_later_release": 1}, result=info | dict.fromkeys(counts, "<int>"))
    counts = ["number", "memory", "objects", "unfinished_jobs", "jobs", "gpu_ns"]
    peer = {"owner": "<str>", "origin": "<str>", **dict.fromkeys(counts, "<int>")}
    talk.ask(wire.PEERS, {}, result=[peer, MORE])
    talk.expect(talk.send(wire.MAILBOXES, {}, memfd_size=16384))
    token = {"name": "visitor", "owner": "user:12345", "scope": "run", "expires": 1 << 33}
    talk.ask(wire.TOKEN, token, result="<str>")
    talk.ask(wire.TOKENS, {})
    talk.ask(wire.REVOKE, {"name": "visitor"})
    talk.ask(wire.REVOKE, {"name": "visitor"}, status=NOT_FOUND)


def transfers(talk: Recorder) -> None:
    buffers(talk, 16)
    talk.expect(talk.send(wire.BUFFER, {"id": 2, "size": 16}, memfd_size=65536))
    fill = step("fill", to=span(1, offset=8), value=0xFFFFFFFE)
    copy = step("copy", **{"from": span(1, 8, offset=4), "to": span(2, offset=4)})
    steps = [write(span(1, 8)), fill, copy, read(span(1)), read(span(2))]
    job(talk, *steps, bulk=pack("u4", [1, 2]), reads=["u4", "u4"])
    timed = {"steps": [step("fill", to=span(1))], "timed": True, "deadline": 600_000_000}
    talk.ask(wire.JOB, timed, result=TIMES)
    talk.ask(wire.CANCEL, [talk.tag])
    talk.ask(wire.RELEASE, {"id": 1})
    texture(talk, 1, "rgba32f", 2)
    texture(talk, 3, "r32f", 1)
    corner = write(span(1, origin=[1, 1, 0], extent=[1, 1, 1]))
    clear = step("clear", to=span(1), r=1, g=0.5, b=0.25, a=2)
    convert = step("convert", **{"from": span(1), "to": span(3)})
    steps = [clear, corner, convert, read(span(1)), read(span(3))]
    job(talk, *steps, bulk=pack("f4", [5, 6, 7, 8]), reads=["f4", "f4"])
    kinds = {"1d": [4, 1, 1], "3d": [2, 2, 2], "2d_array": [2, 1, 3], "cube": [1, 1, 6]}
    for number, (kind, extent) in enumerate(kinds.items(), 4):
        talk.ask(wire.BUFFER, {"id": number, "texture": kind, "format": "rgba8", "extent": extent})
        job(talk, read(span(number)), reads=["u4"])


def run_glsl(talk: Recorder, kernel: int, values: int) -> None:
    add = dispatch(kernel, "@threads", [3], values=span(values), amount=2)
    job(talk, add, read(span(values)), reads=["u4"])


def run_hlsl(talk: Recorder, picture: int, **source: object) -> None:
    talk.ask(wire.ENTRIES, source)
    load(talk, 20, entry="Keep", **source)
    talk.ask(wire.BUFFER, {"id": 21, "size": 24, "stride": 12})
    keep = dispatch(20, "@groups", [1], Kept=span(21), Turn=[1, 2, 3, 4])
    job(talk, keep, read(span(21)), read(span(21, counter=True)), reads=["f4", "u4"])
    load(talk, 22, entry="Paint", **source)
    texture(talk, 23, "r32f", 2)
    bound = {"Canvas": span(23), "Picture": span(picture), "Lens": "point_clamp"}
    paint = dispatch(22, "@threads", [2, 2], **bound)
    job(talk, paint, read(span(23)), reads=["f4"], tolerance=0.01)


def kernels(talk: Recorder) -> None:
    buffers(talk, 24, 12)
    load(talk, 3, constants={"GAIN": 3}, **GLSL_SOURCE)
    run_glsl(talk, 3, 1)
    indirect = dispatch(3, "@indirect", span(2), values=span(1))
    job(talk, write(span(2)), indirect, read(span(1)), bulk=pack("u4", [3, 1, 1]), reads=["u4"])
    load(talk, 4, language="spirv", files=[{"name": "empty.spv", "text": pack("u4", SPIRV)}])
    texture(talk, 5, "rgba8", 2)
    job(talk, write(span(5)), bulk=bytes(range(16)))
    run_hlsl(talk, 5, **HLSL_SOURCE)


def prepared_jobs(talk: Recorder) -> None:
    buffers(talk, 264)
    load(talk, 2, **GLSL_SOURCE)
    add = dispatch(2, "@groups", [1], values=span(1, 8), amount=1, time=0)
    talk.ask(wire.PREPARE, {"id": 3, "steps": [write(span(1, 8)), add, read(span(1, 8))]})
    moves = [0, 0, 256, 1, 1, span(1, offset=256), 1, 2, 5, 2, 0, 256]
    for message in [[3, moves, 600_000_000], [3]]:
        talk.expect(talk.send(wire.RUN, message, pack("u4", [1, 2])), reads=["u4"], result=TIMES)

    talk.ask(wire.PREPARE, {"id": 4, "steps": [add, read(span(1, 8))], "timed": True})
    runs = [[4, [0, 2, 1000]], [4, [], [0, 2, "frame", 0, 3, "time"]]]
    stream = talk.send(wire.STREAM, {"runs": runs, "credit": 1, "frames": 2, "timestep": 10.0})
    talk.expect(stream, reads=["u4"])
    talk.ask(wire.CREDIT, [stream, 1])
    talk.expect(stream, reads=["u4"])
    talk.expect(stream)
    stream = talk.send(wire.STREAM, {"runs": [[4]], "credit": 0, "rate": 100, "newest": False})
    talk.ask(wire.STOP, [stream])
    talk.expect(stream)
    stream = talk.send(wire.STREAM, {"runs": [[4]], "credit": 1, "frames": 1, "newest": True})
    talk.expect(stream, reads=[None])
    talk.expect(stream)


def store(talk: Recorder) -> None:
    """Names one object of each sort."""
    talk.ask(wire.BUFFER, {"id": 1, "size": 24, "stride": 4, "type": "<u4", "shape": [2, 3]})
    texture(talk, 2, "rgba8", 2, sampler="point_repeat")
    count = step("fill", to=span(1, counter=True), value=5)
    job(talk, write(span(1)), write(span(2)), count, bulk=pack("u4", range(6)) + bytes(range(16)))
    talk.ask(wire.PUBLISH, {"id": 1, "name": "numbers", "durable": True})
    talk.ask(wire.PUBLISH, {"id": 2, "name": "picture", "durable": True})
    talk.ask(wire.PUBLISH, {"name": "add", "source": GLSL_SOURCE | {"constants": {"GAIN": 3}}})
    talk.ask(wire.PUBLISH, {"name": "items", "source": HLSL_SOURCE})
    for kind, name, whom, access in [
        ("buffer", "numbers", "everyone", "read"),
        ("buffer", "numbers", "user:12345", "write"),
        ("buffer", "picture", "everyone", "none"),
        ("kernel", "add", "token:colleague", "read"),
    ]:
        talk.ask(wire.SHARE, {"kind": kind, "name": name, "with": whom, "access": access})


def retrieve(talk: Recorder, *varying: str) -> None:
    """Finds and uses all that `store` has named."""
    talk.ask(wire.LIST, {"kind": "buffer"}, varying=[*varying, "version", "changed"])
    talk.ask(wire.LIST, {"kind": "kernel"}, varying=[*varying, "version", "changed"])
    talk.ask(wire.OPEN, {"id": 10, "kind": "buffer", "name": "numbers"})
    talk.ask(wire.OPEN, {"id": 11, "kind": "buffer", "name": "picture"})
    steps = [read(span(10)), read(span(10, counter=True)), read(span(11))]
    job(talk, *steps, reads=["u4", "u4", "u1"])
    load(talk, 12, named="add")
    run_glsl(talk, 12, 10)
    run_hlsl(talk, 11, named="items")


def named_objects(talk: Recorder) -> None:
    store(talk)
    retrieve(talk, "owner")
    for kind, names in {"buffer": ["numbers", "picture"], "kernel": ["add", "items"]}.items():
        for name in names:
            talk.ask(wire.REMOVE, {"kind": kind, "name": name})
        talk.ask(wire.LIST, {"kind": kind})


def stored_state(talk: Recorder) -> None:
    """Held over TCP, with a daemon that has started from the recorded folder."""
    retrieve(talk)
    talk.ask(wire.TOKENS, {}, status=FORBIDDEN)


def arrays(talk: Recorder) -> None:
    buffers(talk, 24, 24, 24, 24, 24)
    numbers, output, flags, extra, halves = map(span, range(1, 6))
    bulk = pack("f4", [3, -1, 0, 5, 2.5, -1]) + pack("u4", [1, 0, 7, 0, 0, 9])
    job(talk, write(numbers), write(flags), write(halves), bulk=bulk + pack("f2", range(12)))
    for op in ["sum", "min", "max"]:
        job(talk, step(op, input=numbers, result=output), read(span(2, 4)), reads=["f4"])
    total = step("sum", input=flags, result=output, type="uint32")
    job(talk, total, read(span(2, 8)), reads=["u8"])
    job(talk, step("scan", input=numbers, output=output, patience=10), read(output), reads=["f4"])
    scan = step("scan", input=flags, output=output, type="int32", exclusive=True, repeatable=True)
    job(talk, scan, read(output), reads=["i4"])
    pairs = step("compact", input=numbers, flags=span(3, 12), width=2, output=output, count=extra)
    job(talk, pairs, read(span(2, 16)), read(span(4, 4)), reads=["f4", "u4"])
    keys = {"input": numbers, "output": output, "type": "float32", "descending": True}
    sort = step("sort", values=flags, output_values=extra, **keys)
    job(talk, sort, read(output), read(extra), reads=["f4", "u4"])
    for kind, matrix in {"float32": numbers, "float16": halves}.items():
        product = step("matmul", a=matrix, b=matrix, c=output, m=2, k=3, n=2, type=kind)
        job(talk, product, read(span(2, 16)), reads=["f4"])


def depth_maps(talk: Recorder) -> None:
    buffers(talk, 8, 48, 16, 16, 20, 256, 64)
    size = {"width": 2, "height": 2}
    bulk = pack("u2", [1000, 0, 2000, 9000]) + pack("u4", [11, 12, 13, 14])
    job(talk, write(span(1)), write(span(3)), bulk=bulk)
    source = {"depth": span(1), "type": "uint16", **size}
    grid = step("depth", positions=span(2), offset=2, flip=True, **source)
    job(talk, grid, read(span(2)), reads=["f4"])
    linear = step("depth", positions=span(2), near=1, far=9, reversed_z=True, **source)
    job(talk, linear, read(span(2)), reads=["f4"])
    cubes = step("cubes", positions=span(2), size=2, matrices=span(6), colors=span(7), **size)
    job(talk, cubes, read(span(6)), read(span(7)), reads=["f4", "f4"])
    pose = [1, 0, 0, 10, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
    camera = {"intrinsics": [2, 4, 0.5, 0.5], "scale": 1000, "max_depth": 5, "pose": pose}
    results = {"points": span(2), "point_colors": span(4), "count": span(2, counter=True)}
    cloud = step("cloud", colors=span(3), dropped=span(5), **source, **camera, **results)
    steps = [read(span(2, 24)), read(span(4, 8)), read(results["count"]), read(span(5))]
    job(talk, cloud, *steps, reads=["f4", "u4", "u4", "u4"])
    job(talk, step("terrain_load", heights=span(4), **source), read(span(4)), reads=["f4"])


def scenes(talk: Recorder) -> None:
    """Devices shade and antialias differently, so only the sizes of pictures are noted."""
    buffers(talk, 36, 108, 108, 144, 48, 4)
    texture(talk, 7, "rgba8", 8)
    heights, positions, normals, picture = span(1), span(2), span(3), span(7)
    size = {"width": 3, "height": 3}
    job(talk, step("depth_camera", depth=heights, time=1, **size), read(heights), reads=[None])
    shape = {"resolution": 3, "spacing": 0.5, "amplitude": 2, "time": 0.25, "ripple": [1, -1]}
    wave = step("wave", positions=positions, **shape)
    job(talk, wave, read(positions), reads=["f4"], tolerance=0.005)
    look = {"size": 1, "width": 3, "surface": True, "holes": True, "relief": 0.5, "up": "y"}
    orbit = {"yaw": 10, "pitch": 20, "fov": 40, "zoom": 2, "framing": span(5)}
    fitted = step("draw", positions=positions, to=picture, **look, **orbit)
    camera = {"eye": [0, 1, -5], "target": [0, 0, 0], "background": [0, 0, 1]}
    cubes = {"positions": positions, "stride": 12, "count": span(6), "colors": span(4)}
    job(talk, fitted, step("draw", to=picture, **cubes, **camera), read(picture), reads=[None])

    land = step("terrain", heights=heights, size=3, seed=7)
    job(talk, land, read(heights), reads=["f4"], tolerance=0.005)
    mesh = {"heights": heights, "normals": normals, "positions": positions}
    slopes = step("terrain_normals", spacing=2, amplitude=3, **mesh, **size)
    steps = [write(heights), slopes, read(normals), read(positions)]
    job(talk, *steps, bulk=pack("f4", [n * n / 64 for n in range(9)]), reads=["f4", "f4"])
    levels = {"low": 0, "high": 1, "relief": 0.3, "water": 0.1}
    view = step("terrain_picture", heights=heights, picture=picture, **size, **levels)
    job(talk, view, read(picture), reads=[None])
    patch = {"face": 2, "level": 1, "x": 1, "y": 0, "seed": 2, "octaves": 4, "radius": 2}
    planet = step("planet", size=3, amplitude=0.1, **mesh, **patch)
    job(talk, planet)
    job(talk, read(heights), read(positions), reads=["f4", "f4"], tolerance=0.005)
    view = step("planet_picture", picture=picture, amplitude=0.1, **patch)
    job(talk, view, read(picture), reads=[None])


def records(talk: Recorder) -> None:
    talk.expect(talk.send(wire.RINGS, {}, memfd_size=33280))
    talk.ask(wire.BUILTINS, {}, result=[{"name": "<str>", "arguments": "<list>"}, MORE])
    buffers(talk, 264)
    load(talk, 2, **GLSL_SOURCE)
    add = dispatch(2, "@groups", [1], values=span(1, 8), amount=1, time=0)
    talk.ask(wire.PREPARE, {"id": 3, "steps": [add]})
    change = struct.Struct("<IHBBQ").pack
    moved = change(0, 1, 4, 2, 1) + change(0, 1, 0, 1, 256) + change(0, 1, 0, 0, 8)
    for changes in b"", change(0, 2, 0, 0, 5), moved + struct.pack("<IHBBd", 0, 3, 2, 0, 20):
        talk.ask(wire.RUN_RECORD, struct.pack("<II", 3, 0) + changes, result=TIMES)
    job(talk, read(span(1, 8)), read(span(1, offset=256)), reads=["u4", "u4"])


def pipelines(talk: Recorder) -> None:
    talk.expect(talk.send(wire.BUFFER, {"id": 1, "size": 8}, memfd_size=65536))
    talk.expect(talk.send(wire.PUBLISH, {"id": 1, "name": "frames"}, memfd_size=65536))
    talk.ask(wire.STAT, {"id": 1}, varying=["owner", "version", "changed"])
    talk.expect(talk.send(wire.EXPORT, {"id": 1, "map": True}, memfd_size=A_SOCKET))
    talk.ask(wire.PREPARE, {"id": 2, "steps": [read(span(1, 4))]})
    followers = [
        talk.send(wire.WATCH, {"name": "frames", "credit": 4, "frames": 1}),
        talk.send(wire.STAGE, {"runs": [[2]], "on": 1, "credit": 4, "frames": 1}),
    ]
    job(talk, step("touch", to=span(1)))
    for tag in followers:
        talk.expect(tag, reads=["u4"])
        talk.expect(tag)
    talk.ask(wire.REMOVE, {"kind": "buffer", "name": "frames"})


def mip_levels(talk: Recorder) -> None:
    texture(talk, 1, "r32f", 2, mips=2)
    steps = [write(span(1, mip=0)), step("mips", texture=span(1)), read(span(1, mip=1))]
    job(talk, *steps, bulk=pack("f4", [1, 2, 3, 6]), reads=["f4"])


def fusion(talk: Recorder) -> None:
    buffers(talk, 36, 36, 12, 4, 4, 128, 1 << 20, 1 << 20, 1 << 20)
    points, means, flags, count, triangles, depth, sums, copy, volume = map(span, range(1, 10))
    job(talk, write(points), bulk=pack("f4", [0.1, 0.1, 0.1, 0.3, 0.3, 0.3, 5.5, 5.5, 5.5]))
    results = {"output": means, "output_count": count}
    thinned = step("downsample", points=points, voxel=1, **results)
    job(talk, thinned, read(span(2, 24)), read(count), reads=["f4", "u4"])
    steps = [step("points_add", points=points, voxel=1, volume=sums)]
    steps += [step("volume_copy", **{"from": sums, "to": copy, "holds": "points"})]
    job(talk, *steps, step("points_mean", volume=copy, **results), read(count), reads=["u4"])
    near = step("inliers", points=points, radius=1, neighbors=1, flags=flags)
    job(talk, near, read(flags), reads=["u4"])
    wall = {"depth": depth, "type": "uint16", "width": 8, "height": 8, "scale": 1000}
    frame = step("fuse", intrinsics=[8, 8, 3.5, 3.5], volume=volume, voxel=0.25, **wall)
    surface = step("mesh", volume=volume, count=count, triangle_count=triangles)
    steps = [write(depth), frame, surface, read(count), read(triangles)]
    job(talk, *steps, bulk=pack("u2", [2060] * 64), reads=["u4", "u4"])


def refusals(talk: Recorder) -> None:
    buffers(talk, 16)
    talk.ask(127, {}, status=UNSUPPORTED)
    talk.ask(wire.BUFFER, {"id": 1, "size": 4}, status=INVALID)
    talk.ask(wire.BUFFER, {"id": 2, "size": "four"}, status=INVALID)
    talk.ask(wire.BUFFER, {"id": 65536, "size": 4}, status=OVER_LIMIT)
    talk.ask(wire.BUFFER, {"id": 2, "size": 1 << 50}, status=NO_MEMORY)
    talk.ask(wire.RELEASE, {"id": 2}, status=NOT_FOUND)
    talk.ask(wire.RUN, [2], status=NOT_FOUND)
    talk.ask(wire.OPEN, {"id": 2, "kind": "buffer", "name": "absent"}, status=NOT_FOUND)
    talk.ask(wire.PUBLISH, {"id": 1, "name": "not a name"}, status=INVALID)
    talk.ask(wire.KERNEL, {"id": 2, **GLSL_SOURCE, "defines": {}}, status=BAD_SHADER)
    job(talk, step("no_such_step"), status=NOT_FOUND)
    job(talk, write(span(1)), bulk=b"short", status=INVALID)
    job(talk, step("fill", to=span(1), value=1), read(span(1, 32)), status=OUT_OF_RANGE)
    job(talk, read(span(1)), reads=["u4"])
    talk.send_raw("bad msgpack", wire.HEADER.pack(b"K", wire.INFO, 0, 1000, 1, 0) + b"\xc1")
    talk.expect(1000, status=MALFORMED)
    talk.send_raw("a bad header", b"not a Kiln frame")
    talk.expect(0, status=MALFORMED)


# These leave nothing behind, so one daemon serves for all.
LOCAL: list[Callable[[Recorder], None]] = [
    status_requests,
    transfers,
    kernels,
    prepared_jobs,
    named_objects,
    arrays,
    depth_maps,
    scenes,
    records,
    pipelines,
    mip_levels,
    fusion,
    refusals,
]
