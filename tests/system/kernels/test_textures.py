"""Textures, samplers and typed buffers, held to docs/textures.md."""

from contextlib import closing, contextmanager

import numpy as np
import pytest
from protocol import (
    BAD_SHADER,
    INVALID,
    OUT_OF_RANGE,
    OVER_LIMIT,
    UNSUPPORTED,
    copy,
    read,
    refused,
    write,
)
from steps import Kernel, allocate, fetch, ids
from texels import FORMATS
from wire import LIST, OPEN, PUBLISH, RELEASE, REMOVE, RefusedError, Wire

# Vulkan makes every device sample these and write to them.
REQUIRED = {"rgba8", "rgba8ui", "rgba8i", "rgba16f", "r32f", "r32ui", "r32i", "rgba32f"}
EXTENTS = {
    "1d": [7, 1, 1],
    "2d": [7, 5, 1],
    "3d": [7, 5, 3],
    "2d_array": [7, 5, 3],
    "cube": [5, 5, 6],
}
HLSL_TYPES = {"f": "float4", "i": "int4", "u": "uint4"}
OUT = "layout(binding = 9) buffer Out { vec4 result[]; };\n"

every_format = pytest.mark.parametrize("form", FORMATS.values(), ids=FORMATS)
every_kind = pytest.mark.parametrize("kind", EXTENTS)


@contextmanager
def if_supported(form):
    try:
        yield
    except RefusedError as refusal:
        if refusal.status != UNSUPPORTED or form.name in REQUIRED:
            raise
        assert form.name in str(refusal)
        pytest.skip(str(refusal))


def texture(wire, name, extent, data=None, kind="2d", **more):
    return allocate(wire, data, texture=kind, format=name, extent=[*extent, 1, 1][:3], **more)


def box(whole, origin, extent):
    return {**whole, "origin": origin, "extent": extent}


def results(wire, kernel, count, *threads, **args):
    result = allocate(wire, np.full((count, 4), -99, "f4"))
    return fetch(wire, result, "f4", kernel(*threads, result=result, **args)).reshape(-1, 4)


def assert_near(got, wanted, tolerance):
    wrong = ~(np.abs(got - wanted) <= tolerance)
    assert not wrong.any(), f"{got[wrong][:4]} should be {wanted[wrong][:4]}"


def assert_seen(form, seen, texels):
    wanted = form.decode(texels)
    assert_near(seen.reshape(-1, 4), wanted, form.step(wanted) / 2)


# Transfers


@every_format
def test_a_texture_starts_at_zero_and_keeps_its_bytes(wire, form):
    texels = form.random(5, 7)
    with if_supported(form):
        picture = texture(wire, form.name, [7, 5])
    before, after = wire.job(read(picture), write(picture), read(picture), bulk=texels.tobytes())
    assert before == bytes(texels.nbytes)
    assert after == texels.tobytes()


def test_a_new_texture_shows_nothing_of_an_old_one(wire):
    for _ in range(4):
        picture = texture(wire, "r32ui", [64, 64])
        assert not fetch(wire, picture, "u4").any()
        wire.job(write(picture), bulk=b"\xff" * 64 * 64 * 4)
        wire.call(RELEASE, picture)


@every_kind
def test_boxes(wire, kind):
    width, height, depth = EXTENTS[kind]
    texels = FORMATS["rg8"].random(depth, height, width)
    picture = texture(wire, "rg8", EXTENTS[kind], texels, kind)
    y, z = height // 2, depth // 2
    part = box(picture, [1, y, z], [3, height - y, depth - z])
    patch = ~texels[z:, y:, 1:4]
    old, whole = wire.job(read(part), write(part), read(picture), bulk=patch.tobytes())
    assert old == texels[z:, y:, 1:4].tobytes()
    texels[z:, y:, 1:4] = patch
    assert whole == texels.tobytes()


@pytest.mark.parametrize(
    ("origin", "extent"),
    [([5, 0, 0], [3, 1, 1]), ([0, 0, 1], [1, 1, 1]), ([65535, 0, 0], [2, 1, 1])],
)
def test_a_box_stays_inside_its_texture(wire, origin, extent):
    with refused(OUT_OF_RANGE):
        wire.job(read(box(texture(wire, "r8", [7, 5]), origin, extent)))


@pytest.mark.parametrize("name", ["r8", "rg16f", "rgba32f"])
@pytest.mark.parametrize("odd", [1, 6])
def test_transfers_that_follow_an_odd_number_of_bytes(either_daemon, name, odd):
    with closing(Wire(either_daemon.socket)) as wire:
        data = FORMATS[name].random(5, 7).tobytes()
        picture, spacer = texture(wire, name, [7, 5]), allocate(wire, size=odd)
        steps = write(spacer), write(picture), read(spacer), read(picture), read(spacer)
        assert wire.job(*steps, bulk=b"x" * odd + data) == [b"x" * odd, data, b"x" * odd]


@pytest.mark.parametrize("name", ["r8", "rg16f", "rgba32f"])
@pytest.mark.parametrize("offset", [0, 1, 4, 48])
def test_copies_between_a_texture_and_a_buffer(wire, name, offset):
    texels = FORMATS[name].random(5, 7)
    first, second = texture(wire, name, [7, 5], texels), texture(wire, name, [7, 5])
    buffer = allocate(wire, np.full(offset + texels.nbytes + 3, 0xAB, "u1"))
    middle = {**buffer, "offset": offset, "size": texels.nbytes}
    between, after = wire.job(copy(first, middle), copy(middle, second), read(buffer), read(second))
    assert between == b"\xab" * offset + texels.tobytes() + b"\xab" * 3
    assert after == texels.tobytes()


@every_kind
def test_copies_between_textures(wire, kind):
    width, height, depth = EXTENTS[kind]
    texels = FORMATS["rgba8"].random(depth, height, width)
    first = texture(wire, "rgba8", EXTENTS[kind], texels, kind)
    second = texture(wire, "rgba8", EXTENTS[kind], None, kind)
    assert wire.job(copy(first, second), read(second)) == [texels.tobytes()]
    size = [2, height, 1]
    move = copy(box(first, [0, 0, 0], size), box(second, [3, 0, depth - 1], size))
    texels[-1, :, 3:5] = texels[0, :, :2]
    assert wire.job(move, read(second)) == [texels.tobytes()]


def test_a_copy_must_fit(wire):
    picture = texture(wire, "r32f", [8, 8])
    for to in texture(wire, "r32f", [4, 4]), allocate(wire, size=255):
        with pytest.raises(RefusedError) as caught:
            wire.job(copy(picture, to))
        assert caught.value.status in (INVALID, OUT_OF_RANGE)


@pytest.mark.parametrize(
    ("change", "status", "word"),
    [
        ({"format": "rgba9"}, INVALID, "rgba9"),
        ({"format": None}, INVALID, "format"),
        ({"texture": "4d"}, INVALID, "4d"),
        ({"texture": "cube", "extent": [4, 5, 6]}, INVALID, "cube"),
        ({"extent": [4, 4, 2]}, INVALID, ""),
        ({"extent": [1 << 20, 1, 1]}, OVER_LIMIT, ""),
        ({"sampler": "blurry"}, INVALID, "blurry"),
    ],
)
def test_bad_descriptions(wire, change, status, word):
    with refused(status, naming=word):
        allocate(wire, **{"texture": "2d", "format": "rgba8", "extent": [4, 4, 1], **change})


def test_a_named_texture_outlives_its_client(daemon, wire):
    texels = FORMATS["rg16f"].random(3, 5, 7)
    with closing(Wire(daemon.socket)) as maker:
        made = texture(maker, "rg16f", [7, 5, 3], texels, "3d", sampler="point_repeat")
        maker.call(PUBLISH, {**made, "name": "volume"})
    opened, name = {"id": next(ids)}, {"kind": "buffer", "name": "volume"}
    told = wire.call(OPEN, {**opened, **name})
    assert (told["texture"], told["format"], told["extent"]) == ("3d", "rg16f", [7, 5, 3])
    assert (told["size"], told["sampler"]) == (texels.nbytes, "point_repeat")
    assert [entry["buffer"] for entry in wire.call(LIST, {"kind": "buffer"})] == [told]
    wire.call(REMOVE, name)
    assert wire.job(read(opened)) == [texels.tobytes()]


# Kernels


@every_format
@pytest.mark.parametrize("resource", ["RWTexture2D", "RWBuffer"])
def test_one_hlsl_kernel_changes_every_format_of_its_class(wire, form, resource):
    is_float, element = form.seen.kind == "f", HLSL_TYPES[form.seen.kind]
    place = "id.xy" if resource == "RWTexture2D" else "id.y * 7 + id.x"
    source = f"""{resource}<{element}> Texels;
    RWStructuredBuffer<{element}> Seen;
    [numthreads(7, 5, 1)] void Main(uint3 id : SV_DispatchThreadID) {{
        {element} old = Texels[{place}];
        Seen[id.y * 7 + id.x] = old;
        Texels[{place}] = {"old * 0.5 + 0.25" if is_float else "(old >> 1) + 1"};
    }}"""
    kernel, texels = Kernel(wire, source, "hlsl"), form.random(5, 7)
    seen = allocate(wire, size=35 * 16)
    with if_supported(form):
        shape = {"texture": "2d", "extent": [7, 5, 1]} if resource == "RWTexture2D" else {}
        subject = allocate(wire, texels, format=form.name, **shape)
        changed = fetch(wire, subject, form.stored, kernel(7, 5, Texels=subject, Seen=seen))
    assert_seen(form, fetch(wire, seen, form.seen), texels)
    old = form.decode(texels)
    wanted = old * 0.5 + 0.25 if is_float else old // 2 + 1
    wanted[:, form.channels :] = old[:, form.channels :]
    assert_near(form.decode(changed), wanted, form.step(wanted))


@every_format
@pytest.mark.parametrize("resource", ["sampler2D", "samplerBuffer"])
def test_every_format_is_read(wire, form, resource):
    prefix, is_texture = form.seen.kind.strip("f"), resource == "sampler2D"
    value = "texture(texels, (p + 0.5) / vec2(7, 5))" if is_texture else "texelFetch(texels, i)"
    source = f"""layout(binding = 0) uniform {prefix}{resource} texels;
    layout(binding = 1) buffer Seen {{ {prefix}vec4 seen[]; }};
    void main() {{ ivec2 p = ivec2(gl_WorkGroupID); int i = p.y * 7 + p.x; seen[i] = {value}; }}"""
    kernel, texels = Kernel(wire, source), form.random(5, 7)
    seen = allocate(wire, size=35 * 16)
    with if_supported(form):
        shape = {"texture": "2d", "extent": [7, 5, 1], "sampler": "point_clamp"}
        subject = allocate(wire, texels, format=form.name, **(shape if is_texture else {}))
        got = fetch(wire, seen, form.seen, kernel(7, 5, texels=subject, seen=seen))
    assert_seen(form, got, texels)


@pytest.mark.parametrize(
    ("kind", "suffix", "place", "sample"),
    [
        ("1d", "1D", "p.x", "2.5 / 7"),
        ("2d", "2D", "p.xy", "vec2(2.5 / 7, 0.9)"),
        ("3d", "3D", "p", "vec3(2.5 / 7, 0.9, 2.5 / 3)"),
        ("2d_array", "2DArray", "p", "vec3(2.5 / 7, 0.9, 2)"),
        ("cube", "Cube", "p", "vec3(0, -0.8, -1)"),
    ],
)
def test_every_kind_is_written_then_sampled_in_one_job(wire, kind, suffix, place, sample):
    paint = Kernel(
        wire,
        f"""layout(binding = 0, rgba32f) uniform image{suffix} canvas;
        void main() {{ ivec3 p = ivec3(gl_WorkGroupID); imageStore(canvas, {place}, vec4(p, 1)); }}
        """,
    )
    look = Kernel(
        wire,
        f"""{OUT} layout(binding = 0) uniform sampler{suffix} picture;
        void main() {{ result[0] = texture(picture, {sample}); }}""",
    )
    assert paint.resources["canvas"]["texture"] == look.resources["picture"]["texture"] == kind
    width, height, depth = EXTENTS[kind]
    canvas = texture(wire, "rgba32f", EXTENTS[kind], None, kind, sampler="point_clamp")
    result = allocate(wire, size=16)
    steps = paint(width, height, depth, canvas=canvas), look(picture=canvas, result=result)
    assert fetch(wire, result, "f4", *steps).tolist() == [2, height - 1, depth - 1, 1]
    wanted = [[x, y, z, 1] for z, y, x in np.ndindex(depth, height, width)]
    assert fetch(wire, canvas, "f4").reshape(-1, 4).tolist() == wanted


def test_a_cube_is_also_an_array_of_its_faces(wire):
    kernel = Kernel(
        wire,
        """layout(binding = 0, r32ui) uniform uimage2DArray faces;
        void main() { imageStore(faces, ivec3(gl_WorkGroupID), gl_WorkGroupID.zzzz); }""",
    )
    cube = texture(wire, "r32ui", [1, 1, 6], None, "cube")
    assert fetch(wire, cube, "u4", kernel(1, 1, 6, faces=cube)).tolist() == list(range(6))


def test_the_interface_tells_of_each_resource(wire):
    kernel = Kernel(
        wire,
        """layout(binding = 0, rg16f) uniform image2D source;
        layout(binding = 1) writeonly uniform image3D target;
        layout(binding = 2) uniform utexture2DArray layers;
        layout(binding = 3) uniform sampler pointClamp;
        layout(binding = 4) uniform isamplerBuffer table;
        layout(binding = 5) uniform samplerCubeArray idle;
        void put(writeonly image3D to, vec4 value) { imageStore(to, ivec3(0), value); }
        void main() {
            put(target, imageLoad(source, ivec2(0)) + texelFetch(table, 0) +
                        texture(usampler2DArray(layers, pointClamp), vec3(0)));
        }""",
    )
    told = {
        name: (
            item["kind"],
            item["writable"],
            item.get("format"),
            [(field["type"], field["columns"]) for field in item["fields"]],
        )
        for name, item in kernel.resources.items()
    }
    assert told == {
        "source": ("storage_texture", False, "rg16f", [("float32", 2)]),
        "target": ("storage_texture", True, None, [("float32", 4)]),
        "layers": ("sampled_texture", False, None, [("uint32", 4)]),
        "pointClamp": ("sampler", False, None, []),
        "table": ("typed_buffer", False, None, [("int32", 4)]),
    }
    assert "idle" in kernel.interface["unused"]


@pytest.mark.parametrize(
    ("declaration", "value", "status", "word"),
    [
        ("uniform sampler2DShadow t", "vec4(textureProj(t, vec4(1)))", UNSUPPORTED, "projected"),
        ("uniform sampler2DMS t", "texelFetch(t, ivec2(0), 0)", UNSUPPORTED, "'t': multisampled"),
        ("uniform sampler1DArray t", "texture(t, vec2(0))", UNSUPPORTED, "'t': arrays of 1D"),
        ("uniform sampler2D t[9999]", "texture(t[1], vec2(0))", UNSUPPORTED, "'t': an array of"),
        ("layout(rgb10_a2ui) uniform uimage1D t", "imageLoad(t, 0)", UNSUPPORTED, "'t': no tex"),
        ("layout(binding = 9) uniform sampler1D t", "texture(t, 0)", BAD_SHADER, "binding 9"),
    ],
)
def test_images_that_are_refused(wire, declaration, value, status, word):
    with refused(status, naming=word):
        Kernel(
            wire, f"{OUT} layout(binding = 0) {declaration}; void main() {{ result[0] = {value}; }}"
        )


def test_out_of_range_reads_give_zero_and_writes_do_nothing(wire):
    kernel = Kernel(
        wire,
        OUT
        + """layout(binding = 0, rgba32f) uniform image2D stored;
        layout(binding = 1) uniform sampler2D sampled;
        layout(binding = 2, rgba32f) uniform imageBuffer typed;
        layout(push_constant) uniform P { ivec2 p; };
        void main() {
            result[0] = imageLoad(stored, p);
            result[1] = texelFetch(sampled, p, 0);
            result[2] = imageLoad(typed, p.x + 4 * p.y);
            imageStore(stored, p, vec4(7));
            imageStore(typed, p.x + 4 * p.y, vec4(7));
        }""",
    )
    ones = np.ones((4, 4, 4), "f4")
    bound = {name: texture(wire, "rgba32f", [4, 4], ones) for name in ("stored", "sampled")}
    bound["typed"] = allocate(wire, ones, format="rgba32f")
    for place in [4, 3], [-1, 0], [0, 4], [1 << 20, 1 << 20]:
        assert not results(wire, kernel, 3, p=place, **bound).any()
    assert wire.job(read(bound["stored"]), read(bound["typed"])) == [ones.tobytes()] * 2


def test_queries_and_gathers_inside_functions(wire):
    kernel = Kernel(
        wire,
        OUT
        + """layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1, r32f) uniform image3D volume;
        vec4 corners(sampler2D source) { return textureGather(source, vec2(0.5), 0); }
        void main() {
            result[0] = corners(picture);
            result[1] = vec4(textureSize(picture, 0), textureQueryLevels(picture), 0);
            result[2] = vec4(imageSize(volume), 0);
        }""",
    )
    picture = texture(wire, "r32f", [2, 2], np.array([1, 2, 3, 4], "f4"))
    volume = texture(wire, "r32f", [7, 5, 3], None, "3d")
    got = results(wire, kernel, 3, picture=picture, volume=volume)
    assert got.tolist() == [[3, 4, 2, 1], [2, 2, 1, 0], [7, 5, 3, 0]]


def test_atomics_on_a_texture(wire):
    kernel = Kernel(
        wire,
        """layout(local_size_x = 50) in;
        layout(binding = 0, r32ui) uniform uimage2D bins;
        void main() { imageAtomicAdd(bins, ivec2(gl_GlobalInvocationID.x % 4, 1), 1u); }""",
    )
    bins = texture(wire, "r32ui", [4, 2])
    assert fetch(wire, bins, "u4", kernel(1000, bins=bins)).tolist() == [0] * 4 + [250] * 4


def test_hlsl_atomics_fix_the_format_of_their_own_texture_alone(wire):
    source = """RWTexture2D<uint> Total, Marks;
    [numthreads(4, 1, 1)] void Main(uint3 id : SV_DispatchThreadID) {
        InterlockedAdd(Total[uint2(0, 0)], Marks[id.xy]);
        Marks[id.xy] = 9;
    }"""
    kernel = Kernel(wire, source, "hlsl")
    total = texture(wire, "r32ui", [1, 1])
    marks = texture(wire, "rgba8ui", [4, 1], np.arange(16, dtype="u1"))
    assert fetch(wire, total, "u4", kernel(4, Total=total, Marks=marks)).tolist() == [24]
    assert fetch(wire, marks, "u1")[::4].tolist() == [9] * 4
    with refused(INVALID, naming=["Total", "r32ui"]):
        wire.job(kernel(4, Total=texture(wire, "rgba8ui", [1, 1]), Marks=marks))


def test_the_wrong_resource_is_refused_by_name(wire):
    kernel = Kernel(
        wire,
        OUT
        + """layout(binding = 0, r32f) uniform image2D stored;
        layout(binding = 1) uniform sampler2D sampled;
        layout(binding = 2) uniform samplerBuffer typed;
        void main() {
            result[0] = imageLoad(stored, ivec2(0)) + texture(sampled, vec2(0)) +
                        texelFetch(typed, 0);
        }""",
    )
    flat, plain = texture(wire, "r32f", [4, 4]), allocate(wire, size=64)
    good = {"stored": flat, "sampled": flat, "typed": plain, "result": allocate(wire, size=16)}
    wire.job(kernel(**good))
    for name, wrong in [
        ("stored", texture(wire, "r32f", [4, 4, 1], None, "3d")),
        ("stored", texture(wire, "rgba8", [4, 4])),
        ("stored", box(flat, [0, 0, 0], [2, 2, 1])),
        ("sampled", texture(wire, "r32ui", [4, 4])),
        ("sampled", texture(wire, "r32f", [4, 4, 1], None, "2d_array")),
        ("sampled", plain),
        ("typed", flat),
        ("typed", allocate(wire, size=64, format="r32i")),
        ("result", flat),
    ]:
        with refused(INVALID, naming=name):
            wire.job(kernel(**{**good, name: wrong}))


def test_a_typed_buffer_without_a_format_has_the_shaders(wire):
    kernel = Kernel(
        wire,
        """layout(binding = 0) uniform samplerBuffer source;
        layout(binding = 1, r32f) uniform imageBuffer sums;
        void main() {
            int i = int(gl_WorkGroupID.x);
            imageStore(sums, i, vec4(dot(texelFetch(source, i), vec4(1)) + textureSize(source)));
        }""",
    )
    values = np.arange(80, dtype="f4")
    source, sums = {**allocate(wire, values), "offset": 256}, allocate(wire, size=16)
    got = fetch(wire, sums, "f4", kernel(4, source=source, sums=sums))
    assert got.tolist() == (values[64:].reshape(4, 4).sum(1) + 4).tolist()


@pytest.mark.parametrize("columns", [1, 2, 3, 4])
def test_an_hlsl_typed_buffer_without_a_format_has_its_elements(wire, columns):
    element = f"float{columns}".removesuffix("1")
    source = f"""Buffer<{element}> Source;
    RWStructuredBuffer<{element}> Copy;
    [numthreads(5, 1, 1)] void Main(uint i : SV_GroupIndex) {{ Copy[i] = Source[i]; }}"""
    kernel, values = Kernel(wire, source, "hlsl"), np.arange(5 * columns, dtype="f4")
    assert kernel.resources["Source"]["fields"][0]["columns"] == columns
    result = allocate(wire, size=values.nbytes)
    got = fetch(wire, result, "f4", kernel(5, Source=allocate(wire, values), Copy=result))
    assert got.tolist() == values.tolist()


# Samplers

RAMP = np.array([[10, 20, 30, 40], [50, 60, 70, 80]], "f4")
# Between the first two texels; then a texel and a half left, right and below; then far right.
PROBE = """const vec2 places[] = {{0.21875, 0.25}, {-0.375, 0.25}, {1.375, 0.25}, {0.125, 1.25},
                                  {2.125, 0.25}};
void main() { result[gl_WorkGroupID.x] = texture(SOURCE, places[gl_WorkGroupID.x]); }"""
SAMPLES = {
    "point_clamp": [10, 10, 40, 50, 40],
    "LinearClamp": [13.75, 10, 40, 50, 40],
    "my_trilinear_repeat_sampler": [13.75, 30, 20, 10, 10],
    "POINT_MIRROR": [10, 20, 30, 50, 10],
    "pointMirrorOnce": [10, 20, 40, 50, 40],
    "point_border": [10, 0, 0, 0, 0],
    "point_repeatU_clampV": [10, 30, 20, 50, 10],
    "point_clampU_repeatVW": [10, 10, 40, 10, 40],
}


def probe(wire, sampler=None, own=None, **args):
    """Samples RAMP through a sampler variable of the given name, or else a combined one."""
    if sampler:
        head = f"""layout(binding = 0) uniform texture2D Ramp;
        layout(binding = 1) uniform sampler {sampler};
        #define SOURCE sampler2D(Ramp, {sampler})\n"""
    else:
        head = "layout(binding = 0) uniform sampler2D Ramp;\n#define SOURCE Ramp\n"
    ramp = texture(wire, "r32f", [4, 2], RAMP, sampler=own)
    return results(wire, Kernel(wire, OUT + head + PROBE), 5, 5, Ramp=ramp, **args)[:, 0].tolist()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_samplers_name_means_the_same_everywhere(wire, name):
    wanted = pytest.approx(SAMPLES[name], abs=0.05)
    assert probe(wire, own=name) == wanted
    assert probe(wire, "samplerRamp", own=name) == wanted
    assert probe(wire, name, own="point_repeat") == wanted
    assert probe(wire, "linearRepeat", linearRepeat=name) == wanted
    assert probe(wire, "samplerRamp", samplerRamp=name) == wanted


def test_the_default_sampler_is_linear_and_clamped(wire):
    assert probe(wire) == pytest.approx(SAMPLES["LinearClamp"], abs=0.05)


def test_a_sampler_needs_a_meaning(wire):
    with refused(INVALID, naming="mystery"):
        probe(wire, "mystery")
    with refused(INVALID, naming="blurry"):
        probe(wire, "mystery", mystery="blurry")


# Built-ins


@every_format
def test_clear(wire, form):
    colour = [0.25, 0.5, 0.75, 1] if form.seen.kind == "f" else [3, 50, 100, 127]
    if form.seen.kind == "i":
        colour[0] = -3
    with if_supported(form):
        picture = texture(wire, form.name, [7, 5], form.random(5, 7))
        step = {"op": "clear", "args": {"to": picture, **dict(zip("rgba", colour, strict=True))}}
        got = form.decode(fetch(wire, picture, form.stored, step))
    wanted = np.tile([*colour[: form.channels], *[0, 0, 0, 1][form.channels :]], (35, 1))
    assert_near(got, wanted, form.step(wanted))


@every_kind
def test_clear_reaches_every_layer_and_is_zero_by_default(wire, kind):
    picture = texture(wire, "rgba8", EXTENTS[kind], np.ones([*EXTENTS[kind], 4], "u1"), kind)
    got = fetch(wire, picture, "u1", {"op": "clear", "args": {"to": picture, "g": 1}})
    assert (got.reshape(-1, 4) == [0, 255, 0, 0]).all()


def area_weights(old, new):
    edges = np.arange(new + 1)[:, None] * old / new
    cover = np.minimum(edges[1:], np.arange(old) + 1) - np.maximum(edges[:-1], np.arange(old))
    return np.maximum(cover, 0) * new / old


@pytest.mark.parametrize("name", ["rgba32f", "rgba16f", "rgba8", "r32f"])
@pytest.mark.parametrize("size", [(12, 10), (6, 5), (5, 3), (17, 23), (1, 1)])
@pytest.mark.parametrize("margin", [0, 2])
def test_convert_takes_the_mean_by_area(wire, name, size, margin):
    form, texels = FORMATS[name], FORMATS["rgba8"].random(10, 12)
    source, target = texture(wire, "rgba8", [12, 10], texels), texture(wire, name, size)
    if margin:
        source = box(source, [margin, 1, 0], [12 - margin, 7, 1])
        texels = texels[1:8, margin:]
    got = fetch(
        wire, target, form.stored, {"op": "convert", "args": {"from": source, "to": target}}
    )
    rows, columns = area_weights(len(texels), size[1]), area_weights(texels.shape[1], size[0])
    wanted = np.einsum("yj,xi,jic->yxc", rows, columns, texels / 255).reshape(-1, 4)
    wanted, got = wanted[:, : form.channels], form.decode(got)[:, : form.channels]
    assert_near(got, wanted, form.step(wanted) + 1e-5)


def test_convert_takes_only_2d_textures_of_floats(wire):
    good = texture(wire, "rgba8", [4, 4])
    for bad in (
        texture(wire, "r32ui", [4, 4]),
        texture(wire, "rgba8", [4, 4, 2], None, "3d"),
        allocate(wire, size=64),
    ):
        for args in {"from": good, "to": bad}, {"from": bad, "to": good}:
            with refused(INVALID):
                wire.job({"op": "convert", "args": args})
