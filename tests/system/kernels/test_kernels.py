"""Users' GLSL and SPIR-V: what the compiler says of it, and the values that it then computes."""

import itertools

import numpy as np
import pytest
from protocol import BAD_SHADER, INVALID, NOT_FOUND, OVER_LIMIT, UNSUPPORTED
from spirv import assemble, glslc
from wire import BUFFER, KERNEL, RELEASE, RefusedError

HEAD = "#version 450\nlayout(local_size_x = 1) in;\n"
OUT = "layout(set = 3, binding = 9) buffer Out { float result[]; };\n"
AXPY = """#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 7) buffer X { float x[]; };
layout(set = 5, binding = 3) buffer Y { float y[]; };
layout(push_constant) uniform P { float a; uint n; };
void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] += a * x[i]; }
"""
SIZED = """#version 450
layout(local_size_x_id = 0, local_size_y = 2) in;
layout(constant_id = 1) const int EXTRA = 3;
layout(constant_id = 2) const float GAIN = 1.5;
layout(constant_id = 7) const bool NEGATE = false;
layout(binding = 0) buffer Out { float result[]; };
shared float tile[gl_WorkGroupSize.x * 2 + EXTRA];
void main() {
    tile[gl_LocalInvocationIndex] = GAIN * gl_LocalInvocationIndex;
    barrier();
    float mirrored = tile[gl_WorkGroupSize.x * 2 - 1 - gl_LocalInvocationIndex];
    result[gl_LocalInvocationIndex] = (NEGATE ? -mirrored : mirrored) + tile.length();
}
"""


class Kernel:
    ids = itertools.count(1)

    def __init__(self, wire, source, language="glsl", files=None, **request):
        self.wire, self.id = wire, next(self.ids)
        files = files or [{"name": "test.comp", "text": source}]
        request = {"id": self.id, "language": language, "files": files, **request}
        self.interface = wire.call(KERNEL, request)
        self.resources = {item["name"]: item for item in self.interface["resources"]}

    def run(self, buffers, values=None, groups=1):
        """Dispatches over copies of the arrays, and returns what each then holds."""
        ranges = {name: {"id": next(self.ids)} for name in buffers}
        for name, array in buffers.items():
            self.wire.call(BUFFER, {**ranges[name], "size": array.nbytes})
        args = {"@groups": [groups], **ranges, **(values or {})}
        reads = self.wire.job(
            *({"op": "write", "args": {"to": to}} for to in ranges.values()),
            {"op": "dispatch", "kernel": self.id, "args": args},
            *({"op": "read", "args": {"from": source}} for source in ranges.values()),
            bulk=b"".join(array.tobytes() for array in buffers.values()),
        )
        for buffer in ranges.values():
            self.wire.call(RELEASE, buffer)
        pairs = zip(buffers.items(), reads, strict=True)
        return {name: np.frombuffer(data, array.dtype) for (name, array), data in pairs}

    def result(self, count, values=None, groups=1, name="result"):
        return self.run({name: np.full(count, -99, "f4")}, values, groups)[name].tolist()


def refusal(wire, status, *request, **options):
    with pytest.raises(RefusedError) as caught:
        Kernel(wire, *request, **options)
    assert caught.value.status == status, caught.value
    return str(caught.value)


def names(item):
    return [item["name"], *item["aliases"]]


def check_axpy(kernel, x_name="x", y_name="y", a_name="a", n_name="n"):
    x, y = np.random.default_rng(1).integers(-99, 99, (2, 128)).astype("f4")
    got = kernel.run({x_name: x, y_name: y}, {a_name: 2.5, n_name: 100}, groups=2)[y_name]
    np.testing.assert_array_equal(got, np.where(np.arange(128) < 100, y + 2.5 * x, y))


def test_several_sets_and_push_constants(wire):
    kernel = Kernel(wire, AXPY)
    assert kernel.interface["group_size"] == [64, 1, 1]
    assert names(kernel.resources["x"]) == ["x", "X", "0.7"]
    assert [kernel.resources[name]["writable"] for name in "xy"] == [False, True]
    check_axpy(kernel)
    check_axpy(kernel, "X", "5.3", "P.a")


@pytest.mark.parametrize("order", ["row_major", "column_major"])
@pytest.mark.parametrize("block", ["binding = 0", "push_constant"])
def test_matrices_are_given_row_by_row(wire, block, order):
    source = f"""layout({block}, {order}) uniform U {{ vec3 v; mat3x2 m[2]; }};
    void main() {{ for (int i = 0; i < 4; i++) result[i] = (m[i / 2] * v)[i % 2]; }}"""
    m, v = np.arange(12).reshape(2, 2, 3), [1, 10, 100]
    got = Kernel(wire, HEAD + OUT + source).result(4, {"m": m.ravel().tolist(), "v": v})
    assert got == (m @ v).ravel().tolist()


def test_uniform_arrays_and_structs(wire):
    source = """struct Light { vec3 colour; bool lit; };
    layout(binding = 0) uniform U { float grid[2][3]; Light lights[3]; int unset; } u;
    void main() {
        result[0] = u.grid[1][1]; result[1] = u.lights[2].colour.z;
        result[2] = float(u.lights[2].lit); result[3] = u.unset;
    }"""
    values = {"grid": [1, 2, 3, 4, 5, 6], "u.lights[2].colour": [7, 8, 9], "U.lights[2].lit": True}
    assert Kernel(wire, HEAD + OUT + source).result(4, values) == [5, 9, 1, 0]


def test_a_uniform_block_of_one_member_takes_numbers_or_a_buffer(wire):
    source = "layout(binding = 0) uniform U { vec4 w; }; void main() { result[0] = w.z; }"
    kernel = Kernel(wire, HEAD + OUT + source)
    assert kernel.result(1, {"w": [1, 2, 3, 4]}) == [3]
    assert kernel.run({"w": np.arange(4, dtype="f4"), "result": np.zeros(1, "f4")})["result"] == [2]


@pytest.mark.parametrize(
    ("members", "header", "stride", "fields"),
    [
        ("vec3 a[];", 0, 16, {"": 0}),
        ("vec3 a[100000];", 0, 16, {"": 0}),
        ("uint count; S a[];", 16, 32, {"p": 0, "mass": 12, "uv": 16}),
        ("uint count; float a[3];", 0, 16, {"count": 0, "a": 4}),
    ],
)
def test_a_buffers_layout(wire, members, header, stride, fields):
    source = f"""struct S {{ vec3 p; float mass; vec2 uv; }};
    layout(binding = 0) buffer B {{ {members} }} b; void main() {{ b.a[0] = b.a[1]; }}"""
    resource = Kernel(wire, HEAD + source).resources["b"]
    assert (resource["header"], resource["stride"]) == (header, stride)
    assert {field["name"]: field["offset"] for field in resource["fields"]} == fields


def test_scalar_layout(wire):
    source = """#extension GL_EXT_scalar_block_layout : require
    layout(binding = 0, scalar) buffer B { vec3 p[]; }; void main() { p[1] = p[0].zyx; }"""
    got = Kernel(wire, HEAD + source).run({"p": np.arange(6, dtype="f4")})["p"]
    assert got.tolist() == [0, 1, 2, 2, 1, 0]


def test_ambiguous_names_are_dropped(wire):
    source = """layout(binding = 0) buffer A { float data[]; } a;
    layout(binding = 1) buffer B { float data[]; } b;
    layout(binding = 2) uniform U { float gain; float bias; } u;
    layout(push_constant) uniform P { float gain; } p;
    void main() { b.data[0] = a.data[0] * u.gain + p.gain + u.bias; }"""
    kernel = Kernel(wire, HEAD + source)
    assert names(kernel.resources["a"]) == ["a", "A", "0.0"]
    assert sorted(map(names, kernel.interface["parameters"])) == [
        ["bias", "u.bias", "U.bias"],
        ["p.gain", "P.gain"],
        ["u.gain", "U.gain"],
    ]
    buffers = {"a": np.full(1, 2, "f4"), "b": np.zeros(1, "f4")}
    assert kernel.run(buffers, {"U.gain": 10, "P.gain": 3})["b"] == [23]


def test_unused_names_are_harmless(wire):
    source = """layout(binding = 0) buffer Spare { float spare[]; };
    layout(binding = 1) uniform U { float gain; int more; };
    layout(binding = 2) uniform sampler2D picture;
    void never() { spare[0] = gain; }
    void main() { result[0] = 4; }"""
    kernel = Kernel(wire, HEAD + OUT + source)
    assert list(kernel.resources) == ["result"]
    assert {"spare", "Spare", "0.0", "U", "gain", "U.more", "picture"} <= {
        *kernel.interface["unused"]
    }
    assert kernel.result(1, {"gain": 2}) == [4]


def test_two_views_of_a_binding_are_one_resource(wire):
    source = """layout(binding = 0) readonly buffer F { float floats[]; };
    layout(binding = 0) buffer U { uint words[]; };
    void main() { words[0] = 0x40400000u; words[1] = uint(floats[0]); }"""
    kernel = Kernel(wire, HEAD + source)
    (resource,) = kernel.interface["resources"]
    assert resource["writable"]
    assert {"floats", "words"} <= {*names(resource)}
    assert kernel.run({"floats": np.zeros(2, "u4")})["floats"][1] == 3


@pytest.mark.parametrize(
    ("statement", "writable"),
    [("result[0] = b.length() + b[0]", False), ("atomicAdd(b[0], 1)", True), ("put(b[0])", True)],
)
def test_writable_follows_the_code(wire, statement, writable):
    source = f"""layout(binding = 0) buffer B {{ uint b[]; }};
    void put(out uint to) {{ to = 1; }} void main() {{ {statement}; }}"""
    assert Kernel(wire, HEAD + OUT + source).resources["b"]["writable"] == writable


@pytest.mark.parametrize("target", [None, "vulkan1.0", "vulkan1.3"])
def test_specialisation_constants(wire, target):
    shader = (glslc(SIZED, f"--target-env={target}"), "spirv") if target else (SIZED,)
    assert Kernel(wire, *shader).result(2) == [6.5, 5]
    kernel = Kernel(wire, *shader, constants={"0": 3, "EXTRA": 4, "2": 2, "NEGATE": True})
    assert kernel.interface["group_size"] == [3, 2, 1]
    listed = sorted(map(names, kernel.interface["constants"]))
    assert listed == [["0"], ["EXTRA", "1"], ["GAIN", "2"], ["NEGATE", "7"]]
    assert kernel.result(6) == [0, 2, 4, 6, 8, 10]


@pytest.mark.parametrize(
    ("constants", "status", "words"),
    [
        ({"EXTRAS": 1}, NOT_FOUND, "'EXTRAS'"),
        ({"EXTRA": 1.5}, INVALID, "1.5 does not fit int32"),
        ({"EXTRA": 1, "1": 2}, INVALID, "set twice"),
        ({"EXTRA": -2}, BAD_SHADER, "values of its constants"),
        ({"EXTRA": 1 << 20}, OVER_LIMIT, "shared memory"),
        ({"0": 0}, BAD_SHADER, "along x is 0"),
        ({"0": 1000}, OVER_LIMIT, "1000 x 2 x 1"),
    ],
)
def test_bad_constants(wire, constants, status, words):
    assert words in refusal(wire, status, SIZED, constants=constants)


def test_constant_expressions_keep_their_values(wire):
    expressions = ["A / B", "A >> 1", "-A * B", "A < B ? 4 : 5", "uint(A) % 5u", "~A ^ B", "V.y"]
    source = """layout(constant_id = 0) const int A = 1; layout(constant_id = 1) const int B = 1;
    const ivec2 V = ivec2(A, B).yx + ivec2(1, 2); void main() {"""
    source += "".join(f"result[{i}] = {text};" for i, text in enumerate(expressions)) + "}"
    kernel = Kernel(wire, HEAD + OUT + source, constants={"A": -7, "B": 2})
    assert kernel.result(7) == [-3, -4, 14, 4, (2**32 - 7) % 5, 4, -5]


def test_variables_start_at_zero(wire):
    source = """layout(push_constant) uniform P { uint n; };
    shared float tile[512];
    float own[16];
    float visit(uint i) { float local[16]; local[i] += 1; return local[n] + local[i]; }
    void main() {
        uint group = gl_WorkGroupID.x;
        float sum;
        for (uint i = 0; i < 512; i++) { sum += tile[i]; tile[(i + n) % 512] = 7; }
        for (uint i = 0; i < 16; i++) { sum += own[i] + visit(i); own[(i + n) % 16] = 7; }
        result[group] = sum;
    }"""
    kernel = Kernel(wire, HEAD + OUT + source)
    for _ in range(2):
        assert kernel.result(300, {"n": 0}, groups=300) == [17] * 300


@pytest.mark.parametrize("index", [4, -1, 1 << 28, -(1 << 31)])
def test_wild_indices_reach_the_last_element(wire, index):
    source = """layout(push_constant) uniform P { int i; float pushed[4]; };
    struct S { float a[4]; };
    shared S tile[2];
    float own[4];
    void main() {
        float local[4]; vec4 v = vec4(0); mat4 m = mat4(0);
        tile[i].a[i] = 1; own[i] = 2; local[i] = 3; v[i] = 4; m[i][i] = 5;
        result[0] = tile[1].a[3]; result[1] = own[3]; result[2] = local[3]; result[3] = v.w;
        result[4] = m[3][3]; result[5] = pushed[i]; result[6] = (v + 3)[i];
    }"""
    got = Kernel(wire, HEAD + OUT + source).result(7, {"i": index, "pushed": [0, 0, 0, 6]})
    assert got == [1, 2, 3, 4, 5, 6, 7]


def test_a_constant_index_out_of_range_is_clamped(wire):
    source = """layout(constant_id = 0) const int I = 0; shared float tile[4];
    void main() { tile[I] = 5; result[0] = tile[3]; }"""
    assert Kernel(wire, HEAD + OUT + source, constants={"I": 1 << 28}).result(1) == [5]


@pytest.mark.parametrize("index", [4, 2**30, 2**31 + 1])
def test_overrunning_a_buffer_reads_zero_and_writes_nothing(wire, index):
    source = """layout(push_constant) uniform P { uint i; };
    void main() { result[i + 2] = 5; result[0] = result[i + 1]; }"""
    assert Kernel(wire, HEAD + OUT + source).result(4, {"i": index}) == [0, -99, -99, -99]


def with_includes(inner):
    """Both includers say "common.glsl", and mean different files of one name."""
    main = HEAD + '#include "common.glsl"\n' + OUT + "void main() { result[0] = f() * SCALE; }"
    outer = "#include <common.glsl>\nfloat f() { return g() + 1; }"
    return [
        {"name": "main.comp", "text": main, "includes": {"common.glsl": 1}},
        {"name": "my: lib.glsl", "text": outer, "includes": {"common.glsl": 2}},
        {"name": "my: lib.glsl", "text": inner},
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_includes_and_defines(wire, encoding, line_end):
    files = with_includes("#define TWO \\\n 2\nfloat g() { return TWO; } // café")
    for file in files:
        file["text"] = file["text"].replace("\n", line_end).encode(encoding)
    assert Kernel(wire, None, files=files, defines={"SCALE": "(2 + 3)"}).result(1) == [15]


@pytest.mark.parametrize(
    ("inner", "words"),
    [
        ("\n\nfloat g() { return nothing; }", "my: lib.glsl:3: error: 'nothing'"),
        ('\n#include "absent.glsl"\n', "my: lib.glsl:2: error: '#include' : cannot find 'absent"),
        ("float g() { return 1; }".encode("utf-16"), "UTF-16"),
    ],
)
def test_errors_inside_includes(wire, inner, words):
    assert words in refusal(wire, BAD_SHADER, None, files=with_includes(inner))


def test_includes_come_only_from_the_request(wire, tmp_path):
    path = tmp_path / "real.glsl"
    path.write_text("void main() {}\n")
    assert "cannot find" in refusal(wire, BAD_SHADER, f'{HEAD}#include "{path}"\n')
    looped = [{"name": "a", "text": '#version 450\n#include "b"\n', "includes": {"b": 1}}]
    assert "index" in refusal(wire, INVALID, None, files=looped)
    looped.append({"name": "b", "text": '#include "b"\n', "includes": {"b": 1}})
    assert "include itself" in refusal(wire, BAD_SHADER, None, files=looped)


MANY = "".join(f"layout(binding = {i}) buffer B{i} {{ uint b{i}; }};" for i in range(33))
REFUSED = {
    "syntax": ("\nvoid main() { oops }", BAD_SHADER, "test.comp:5:"),
    "no main": ("", BAD_SHADER, "test.comp"),
    "image": (
        """layout(binding = 0, r32f) uniform image2DMS picture;
        void main() { imageStore(picture, ivec2(0), 0, vec4(1)); }""",
        UNSUPPORTED,
        "'picture': multisampled",
    ),
    "descriptor array": (
        "layout(binding = 0) buffer B { float x; } b[9999]; void main() { b[1].x = 1; }",
        UNSUPPORTED,
        "'b': an array of resources",
    ),
    "device address": (
        """#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer R { float x; };
        void main() { R(uvec2(result[0])).x = 1; }""",
        UNSUPPORTED,
        "PhysicalStorageBufferAddresses",
    ),
    "huge local": (
        "void main() { float a[1 << 24]; result[0] = a[int(result[1])]; }",
        OVER_LIMIT,
        "variables in each thread",
    ),
    "huge array of structs": (
        """struct S { float a, b; }; layout(binding = 0) buffer B { uint n; S s[50000000]; };
        void main() { n = 1; }""",
        OVER_LIMIT,
        "8192 fields",
    ),
    "33 buffers": (
        MANY + "void main() {" + "".join(f"b{i} = 1;" for i in range(33)) + "}",
        OVER_LIMIT,
        "32 resources",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals(wire, case):
    source, status, words = REFUSED[case]
    assert words in refusal(wire, status, HEAD + OUT + source)


def test_bad_requests(wire):
    assert "UTF-16" in refusal(wire, BAD_SHADER, AXPY.encode("utf-16"))
    assert "#version" in refusal(wire, BAD_SHADER, "void main() {}")
    assert "empty" in refusal(wire, BAD_SHADER, "")
    assert "'cuda'" in refusal(wire, UNSUPPORTED, AXPY, "cuda")
    assert "one line" in refusal(wire, INVALID, AXPY, defines={"A": "1\n#error"})
    assert "only: main" in refusal(wire, NOT_FOUND, AXPY, entry="other")


@pytest.mark.parametrize("flags", [[], ["-g"], ["--target-env=vulkan1.3"]])
@pytest.mark.parametrize("order", ["<u4", ">u4"])
def test_spirv(wire, flags, order):
    words = np.frombuffer(glslc(AXPY, *flags), "<u4")
    check_axpy(Kernel(wire, words.astype(order).tobytes(), "spirv"))


def test_spirv_without_names(wire):
    kernel = Kernel(wire, glslc(AXPY, "-O"), "spirv")
    assert sorted(kernel.resources) == ["0.7", "5.3"]
    check_axpy(kernel, "0.7", "5.3", "member0", "push.member1")


def test_bad_spirv(wire):
    whole = glslc(AXPY)
    for size in (4, 20, 101, len(whole) // 8 * 4, len(whole) - 4):
        assert "cut short" in refusal(wire, BAD_SHADER, whole[:size], "spirv")
    assert "not SPIR-V" in refusal(wire, BAD_SHADER, AXPY, "spirv")
    too_few_ids = whole[:12] + (3).to_bytes(4, "little") + whole[16:]
    assert "not valid SPIR-V" in refusal(wire, BAD_SHADER, too_few_ids, "spirv")
    vertex = glslc("#version 450\nvoid main() { gl_Position = vec4(0); }", stage="vert")
    assert "no compute shader" in refusal(wire, BAD_SHADER, vertex, "spirv")


# Both buffers have one type and one binding, and claim falsely not to be written.
TWO_KERNELS = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %first "first"
OpEntryPoint GLCompute %second "b"
OpExecutionMode %first LocalSize 1 1 1
OpExecutionMode %second LocalSize 1 2 3
OpName %one "one"
OpName %two "two"
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 0 NonWritable
OpDecorate %one DescriptorSet 0
OpDecorate %one Binding 0
OpDecorate %two DescriptorSet 0
OpDecorate %two Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%int = OpTypeInt 32 1
%float = OpTypeFloat 32
%Block = OpTypeStruct %float
%to_block = OpTypePointer StorageBuffer %Block
%to_float = OpTypePointer StorageBuffer %float
%zero = OpConstant %int 0
%five = OpConstant %float 5
%one = OpVariable %to_block StorageBuffer
%two = OpVariable %to_block StorageBuffer
%first = OpFunction %void None %action
%1 = OpLabel
%2 = OpAccessChain %to_float %one %zero
%3 = OpCopyObject %to_float %2
OpStore %3 %five
OpReturn
OpFunctionEnd
%second = OpFunction %void None %action
%4 = OpLabel
%5 = OpAccessChain %to_float %two %zero
%6 = OpUndef %float
OpStore %5 %6
OpReturn
OpFunctionEnd
"""


def test_several_entry_points(wire):
    module = assemble(TWO_KERNELS)
    assert "first, b" in refusal(wire, INVALID, module, "spirv")
    first, second = (Kernel(wire, module, "spirv", entry=name) for name in ("first", "b"))
    assert first.resources["one"]["writable"]
    assert first.interface["unused"] == ["two"]
    assert (second.interface["name"], second.interface["group_size"]) == ("b", [1, 2, 3])
    assert first.result(1, name="one") == [5]
    assert second.result(1, name="two") == [0]


def test_variable_pointers_are_refused(wire):
    module = assemble("OpCapability VariablePointers\n" + TWO_KERNELS)
    assert "VariablePointers" in refusal(wire, UNSUPPORTED, module, "spirv", entry="first")
