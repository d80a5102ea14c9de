"""Comparison samplers, cube arrays, and arrays of resources."""

import operator

import numpy as np
import pytest
from protocol import INVALID, OVER_LIMIT, refused, write
from steps import Kernel, allocate, fetch

RELATIONS = {
    "compare": operator.ge,
    "CompareLess": operator.lt,
    "compare_less_equal": operator.le,
    "compare_equal": operator.eq,
    "compare_notequal": operator.ne,
    "compare_greater": operator.gt,
}
HEAD = """#extension GL_EXT_nonuniform_qualifier : enable
layout(binding = 8) readonly buffer In { vec4 given[]; };
layout(binding = 9) buffer Out { float result[]; };
#define ID gl_WorkGroupID.x
"""
RANDOM = np.random.default_rng(5)


def texture(wire, texels, kind="2d", form="r32f", **more):
    extent = [*texels.shape[::-1], 1, 1][:3]
    return allocate(wire, texels, texture=kind, format=form, extent=extent, **more)


def evaluate(wire, kernel, given, **args):
    """Runs a thread for each row of `given`, which is padded to four floats."""
    rows = np.zeros((len(given), 4), "f4")
    rows[:, : np.shape(given)[1]] = given
    result = allocate(wire, size=4 * len(rows))
    step = kernel(len(rows), given=allocate(wire, rows), result=result, **args)
    return fetch(wire, result, "f4", step)


def expression(wire, declarations, value):
    main = f"void main() {{ vec4 p = given[ID]; result[ID] = {value}; }}"
    return Kernel(wire, f"{HEAD}{declarations}\n{main}")


# Comparisons


def test_each_comparison_function(wire):
    kernel = expression(wire, "layout(binding = 0) uniform sampler2DShadow t;", "texture(t, p.xyz)")
    references = np.array([1, 2, 3, np.nan])
    for name, relation in RELATIONS.items():
        depths = texture(wire, np.full((1, 1), 2, "f4"), sampler=f"point_clamp_{name}")
        got = evaluate(wire, kernel, [(0.5, 0.5, z) for z in references], t=depths)
        assert got.tolist() == relation(references, 2).tolist(), name


@pytest.mark.parametrize(
    ("kind", "suffix", "shape", "place", "samplers"),
    [
        ("1d", "1D", (7,), "p.x", ["linear_mirror"]),
        ("2d", "2D", (5, 7), "p.xy", ["linear_repeat", "linear_border", "point_clamp"]),
        ("2d_array", "2DArray", (3, 5, 7), "p.xyz", ["linear_clamp"]),
        ("cube", "Cube", (6, 16, 16), "p.xyz", ["linear_clamp"]),
        ("cube_array", "CubeArray", (12, 16, 16), "p", ["linear_clamp"]),
    ],
)
def test_comparing_is_filtering_the_results(wire, kind, suffix, shape, place, samplers):
    """The device's own filter, over a texture of the results, is the reference."""
    depths, places = RANDOM.random(shape, "f4"), RANDOM.uniform(-1.5, 1.5, (400, 4))
    if "cube" in kind:  # devices differ where three faces meet
        sizes = np.abs(places[:, :3])
        places = places[sizes.min(1) < 0.9 * sizes.max(1)]
    arguments = {"1d": "vec3(p.x, 0, 0.5)", "2d": "vec3(p.xy, 0.5)", "cube_array": "p, 0.5"}
    shadow, plain = (
        expression(wire, f"layout(binding = 0) uniform sampler{suffix}{ending} t;", value)
        for ending, value in [
            ("Shadow", f"texture(t, {arguments.get(kind, 'vec4(p.xyz, 0.5)')})"),
            ("", f"texture(t, {place}).r"),
        ]
    )
    for name in samplers:
        compared = texture(wire, depths, kind, sampler=f"{name}_compare_less")
        results = texture(wire, (depths > 0.5).astype("f4"), kind, sampler=name)
        wanted = evaluate(wire, plain, places, t=results)
        assert evaluate(wire, shadow, places, t=compared) == pytest.approx(wanted, abs=0.02)


def test_comparisons_between_mip_levels(wire):
    declaration = "layout(binding = 0) uniform sampler2DShadow t;"
    kernel = expression(wire, declaration, "textureLod(t, vec3(0.5), p.x)")
    for name, wanted in [("linear", [0, 0, 0, 1, 1]), ("trilinear", [0, 0, 0.25, 0.75, 1])]:
        depths = texture(wire, np.zeros((2, 2), "f4"), mips=2, sampler=f"{name}_clamp_compare_less")
        wire.job(write({**depths, "mip": 1}), bulk=np.float32(1).tobytes())
        got = evaluate(wire, kernel, [[-1], [0], [0.25], [0.75], [9]], t=depths)
        assert got.tolist() == wanted


def test_a_function_compares_with_the_sampler_that_it_is_given(wire):
    kernel = expression(
        wire,
        """layout(binding = 0) uniform texture2D whole;
        layout(binding = 1) uniform texture2D unit;
        layout(binding = 2) uniform samplerShadow below;
        layout(binding = 3) uniform samplerShadow pointClampCompareGreater;
        float inner(texture2D t, samplerShadow s) {
            return texture(sampler2DShadow(t, s), vec3(2));
        }
        float outer(texture2D t, samplerShadow s) { return inner(t, s); }""",
        "outer(whole, below) + 2 * outer(whole, pointClampCompareGreater) + 4 * outer(unit, below)",
    )
    whole = texture(wire, np.ones((1, 1), "f4"))
    unit = texture(wire, np.full((1, 1), 255, "u1"), form="r8")  # which clamps the reference to 1
    args = {"whole": whole, "unit": unit}
    assert evaluate(wire, kernel, [[0]], **args, below="point_clamp_compare_lessequal") == [6]
    with refused(INVALID, naming="'below': the kernel compares"):
        evaluate(wire, kernel, [[0]], **args, below="point_clamp")


def test_hlsl_comparisons(wire):
    source = """Texture2D<float> Shadow; SamplerComparisonState sampler_LinearClampCompare;
    RWStructuredBuffer<float> result;
    [numthreads(1, 1, 1)] void Main() {
        result[0] = Shadow.SampleCmpLevelZero(sampler_LinearClampCompare, 0.5, 3);
        result[1] = dot(Shadow.GatherCmp(sampler_LinearClampCompare, 0.5, 3), float4(1, 2, 4, 8));
    }"""
    shadow, result = texture(wire, np.array([[1, 2], [3, 4]], "f4")), allocate(wire, size=8)
    step = Kernel(wire, source, "hlsl")(Shadow=shadow, result=result)
    assert fetch(wire, result, "f4", step).tolist() == [0.75, 13]


def test_integers_are_gathered_but_not_blended(wire):
    declarations = (
        "layout(binding = 0) uniform utexture2D t; layout(binding = 1) uniform sampler linearClamp;"
    )
    numbers = texture(wire, np.full((2, 2), 7, "u4"), form="r32ui")
    gather = expression(wire, declarations, "textureGather(usampler2D(t, linearClamp), p.xy).x")
    assert evaluate(wire, gather, [[0.5, 0.5]], t=numbers) == [7]
    sample = expression(wire, declarations, "texture(usampler2D(t, linearClamp), p.xy).x")
    with refused(INVALID, naming="integers of r32ui"):
        evaluate(wire, sample, [[0.5, 0.5]], t=numbers)


# Arrays


def test_a_cube_array_has_six_layers_for_each_cube(wire):
    kernel = expression(wire, "layout(binding = 0) uniform samplerCubeArray t;", "texture(t, p).r")
    layers = np.arange(12, dtype="f4").reshape(12, 1, 1)
    cubes = texture(wire, layers, "cube_array", sampler="point_clamp")
    assert evaluate(wire, kernel, [[0, 1, 0, 0], [0, 0, -1, 1]], t=cubes).tolist() == [2, 11]
    one = texture(wire, layers[6:], "cube", sampler="point_clamp")
    assert evaluate(wire, kernel, [[-1, 0, 0, 0]], t=one) == [7]
    with refused(INVALID, naming="for each cube"):
        texture(wire, layers[:8], "cube_array")


def test_only_the_elements_that_are_used_need_binding(wire):
    kernel = expression(
        wire,
        """layout(binding = 0) uniform sampler2D t[100];
        layout(binding = 1) uniform Light { float gain; } lights[2];
        float first(sampler2D source) { return texelFetch(source, ivec2(0), 0).r; }""",
        "first(t[70]) * lights[1].gain",
    )
    assert set(kernel.resources) == {"t[70]", "lights[1]", "given", "result"}
    assert "0.0[70]" in kernel.resources["t[70]"]["aliases"]
    three = texture(wire, np.full((1, 1), 3, "f4"))
    args = {"t[70]": three, "t[0]": three, "lights[1].gain": 2}
    assert evaluate(wire, kernel, [[0]], **args) == [6]


def test_each_thread_may_choose_its_own_element(wire):
    source = """layout(local_size_x = 5) in;
    layout(binding = 0) uniform texture2D t[3];
    layout(binding = 1) uniform sampler s[2];
    layout(binding = 2) buffer Sums { uint hits; float sums[]; } b[3];
    void main() {
        int i = int(gl_LocalInvocationID.x) - 1;
        for (int turn = 0; turn < b[0].sums.length(); turn++) {
            float texel = texture(sampler2D(t[nonuniformEXT(2 - i)], s[turn]), vec2(1.5)).r;
            b[i].sums[turn] = texel;
            result[i + 1] += texel + atomicAdd(b[i].hits, 1);
        }
    }"""
    args = {f"t[{i}]": texture(wire, np.full((1, 1), 10 * (i + 1), "f4")) for i in range(3)}
    args |= {f"b[{i}]": allocate(wire, size=12) for i in range(3)}
    args |= {"s[0]": "point_clamp", "s[1]": "point_border"}
    result = allocate(wire, size=20)
    step = Kernel(wire, HEAD + source)(5, result=result, **args)
    assert fetch(wire, result, "f4", step).tolist() == [0, 31, 21, 11, 0]
    assert [fetch(wire, args[f"b[{i}]"], "f4")[1:].tolist() for i in range(3)] == [
        [30, 0],
        [20, 0],
        [10, 0],
    ]


def test_an_index_that_can_reach_too_many_elements_is_refused(wire):
    with refused(OVER_LIMIT, naming="32 resources"):
        expression(wire, "layout(binding = 0) uniform sampler1D t[40];", "texture(t[ID], 0).r")
