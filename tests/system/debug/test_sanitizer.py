"""The sanitizer finds each planted mistake at its line, and nothing else.

One kernel holds several mistakes, since compiling takes most of the time.
"""

import re

import kiln
import numpy as np
import pytest
from findings import check, is_sound, load
from spirv import glslc

HEAD = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer In { float x[]; };
layout(binding = 1) buffer Out { float y[]; };
#define i gl_GlobalInvocationID.x
#define t gl_LocalInvocationID.x
"""
RAMP = np.arange(128, dtype="f4")


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address, sanitize=True) as connection:
        yield connection


def test_indices_out_of_range(gpu):
    source = (
        HEAD
        + """
    struct Body { vec3 place; float links[3]; };
    layout(binding = 2) buffer Bodies { uint count; Body bodies[]; };
    layout(binding = 3, r32f) uniform image2D picture;
    layout(binding = 4) uniform sampler2D source;
    layout(binding = 5) buffer Fixed { float table[200]; };
    shared float tile[64];
    void main() {
        float local[3] = float[](1, 2, 3);
        float sum = x[i + 2]; //! out_of_range
        sum += x[int(i) - 1]; //! out_of_range
        sum += local[i % 4]; //! out_of_range
        sum += vec3(x[0], 2, 3)[i % 5]; //! out_of_range
        tile[t] = 1;
        barrier();
        sum += tile[t * 2]; //! out_of_range
        sum += bodies[i / 64].links[i % 4]; //! out_of_range
        sum += bodies[i / 32].place.y + count; //! out_of_range
        sum += table[i]; //! out_of_range
        sum += texelFetch(source, ivec2(0, i), 0).x; //! out_of_range
        sum += texelFetch(source, ivec2(0), int(i)).x; //! out_of_range
        imageStore(picture, ivec2(i % 16, i / 16), vec4(sum)); //! out_of_range
        y[i] = sum;
    }"""
    )
    found = check(
        gpu, source, x=RAMP, y=kiln.Out(128), Bodies=gpu.buffer(bytes(16 + 3 * 32)),
        picture=kiln.Out((8, 15)), source=np.zeros((100, 4), "f4"), table=RAMP[:100],
    )  # fmt: skip
    for word, thread, count, message in [
        ("x[i + 2]", 126, 2, "reads x[128], but x has 128 elements"),
        ("- 1]", 0, 1, "reads x[-1], but x has 128 elements"),
        ("local[i", 3, 32, "reads local[3], but local has 3 elements"),
        ("t * 2", 32, 64, "reads tile[64], but tile has 64 elements"),
        (".links[i", 3, 32, "bodies[0].links has 3 elements"),
        (".place.y", 96, 32, "bodies has 3 elements"),
        ("table[i]", 100, 28, "table has 100 elements"),
        ("ivec2(0, i)", 100, 28, "reads source[0, 100], but source has 4x100 texels"),
        ("int(i)).x", 1, 127, "reads mip level 1 of source, which has 1"),
        ("imageStore", 15, 8, "writes picture[15, 0], but picture has 15x8 texels"),
    ]:
        assert (found(word).thread, found(word).count) == ((thread, 0, 0), count), word
        assert message in found(word).message


@pytest.mark.parametrize(
    ("body", "groups"),
    [
        ("s[t] = x[i]; //?\ny[i] = s[t / 2]; //?", 1),
        ("s[t] = 1; barrier(); y[i] = s[63 - t]; //?\ns[t] = 2; //?", 1),
        ("if (t == 1) y[0] = 1; //?\nif (t == 2) x[0] = y[0]; //?\nbarrier(); x[i] = y[0];", 1),
        ("y[0] += x[i]; //?", 1),
        ("if (t == 0) y[0] = gl_WorkGroupID.x; //?", 2),
        ("y[i] = 1; //?\nbarrier();\nif (i == 0) x[0] = y[64]; //?", 2),
        ("atomicAdd(n[0], 1); //?\nif (i == 70) n[1] = n[0]; //?", 2),
        ("imageStore(picture, ivec2(i / 2, 0), vec4(i)); //?", 1),
    ],
)
def test_races(gpu, body, groups):
    """Which of two accesses is the second depends on the device."""
    source = (
        HEAD
        + f"""layout(binding = 2) buffer N {{ uint n[]; }};
    layout(binding = 3, r32f) uniform image2D picture;
    shared float s[64];
    void main() {{ {body}
    }}"""
    )
    marked = {number for number, line in enumerate(source.split("\n"), 1) if "//?" in line}
    arguments = {"x": RAMP, "y": RAMP, "n": np.zeros(2, "u4"), "picture": kiln.Out((1, 64))}
    with pytest.raises(kiln.SanitizerError) as raised:
        load(gpu, source, sanitize="race")(arguments, groups=groups)
    findings = raised.value.findings
    assert {finding.kind for finding in findings} == {"race"}
    named = {int(line) for one in findings for line in re.findall(r"k\.comp:(\d+)", str(one))}
    assert named == marked, str(raised.value)


def test_one_buffer_under_two_names(gpu):
    kernel = load(
        gpu,
        HEAD
        + "layout(push_constant) uniform P { uint by; }; void main() { y[i] = x[i + by] + 1; }",
    )
    both = gpu.buffer(np.zeros(256, "f4"))
    kernel(x=both, y=both, by=0, groups=1)
    kernel(x=both, y=both, by=64, groups=1)
    kernel(x=both[64:], y=both, by=0, groups=1)
    for x, by, groups in [(both, 1, 1), (both[64:], 0, 2)]:
        with pytest.raises(kiln.SanitizerError, match=r"race: .* also bound as"):
            kernel(x=x, y=both, by=by, groups=groups)


def test_barriers(on_cpu, gpu):
    """A GPU is free to wait for ever at such a barrier."""
    source = (
        HEAD
        + """
    void main() {
        y[i] = 1;
        barrier();
        if (gl_WorkGroupID.x == 0) barrier();
        if (i >= 100) return;
        barrier(); //! barrier
    }"""
    )
    finding = check(gpu, source, y=kiln.Out(128))("//!")
    assert (finding.thread, finding.count) == ((64, 0, 0), 1)
    assert "thread 100,0,0" in finding.message


def test_values_that_are_not_set(gpu):
    source = (
        HEAD
        + """
    struct Pair { float first, second; };
    layout(push_constant) uniform P { float given, forgotten, unread; Pair pair; };
    shared float tile[64];
    shared uint total;
    float global;
    void half_fill(out Pair p) { p.first = 1; }
    float twice(float v) {
        return 2 * v; //! uninitialized
    }
    void main() {
        float sometimes, never, list[2];
        if (i > 9) sometimes = 1;
        float sum = sometimes + 1; //! uninitialized
        Pair p;
        half_fill(p);
        Pair copy = p;
        sum += copy.first;
        sum += copy.second; //! uninitialized
        sum += twice(1) + twice(never);
        list[0] = 1;
        sum += list[i / 127]; //! uninitialized
        sum += global; //! uninitialized
        if (t < 32) tile[t] = 1;
        barrier();
        sum += tile[t]; //! uninitialized
        atomicAdd(total, 1); //! uninitialized
        sum += given + pair.first;
        sum += forgotten; //! unset
        sum += pair.second; //! unset
        if (given > 5) sum += unread;
        y[i] = sum;
    }"""
    )
    found = check(gpu, source, y=kiln.Out(128), given=0, **{"pair.first": 1})
    assert found("sometimes + 1").count == 10 and "sometimes" in found("sometimes + 1").message
    assert found("list[i").thread == (127, 0, 0)
    assert (found("+= tile").thread, found("+= tile").count) == ((32, 0, 0), 64)
    assert "forgotten" in found("+= forgotten").message


def test_stored_nan_and_assertions(gpu):
    source = (
        HEAD
        + """
    layout(binding = 2, rgba32f) uniform image2D picture;
    void main() {
        float passing = 1 / x[i];
        y[i] = -1 / x[i]; //! not_finite
        float blue = x[i] / (i == 7 ? 0 : 1) * x[0];
        imageStore(picture, ivec2(i, 0), vec4(0, 0, blue, 0)); //! not_finite
        assert(passing > 0);
        if (i > 0) assert(x[i] < 120); else y[0] = 0; //! assert
    }"""
    )
    found = check(gpu, source, x=RAMP, y=kiln.Out(128), picture=kiln.Out((1, 128)))
    assert found("-1 /").message == "stores -infinity in y[0]"
    assert found("imageStore").message == "stores NaN in picture[7, 0]"
    assert (found("< 120").thread, found("< 120").count) == ((120, 0, 0), 8)
    load(gpu, source, sanitize=False)(x=RAMP, y=kiln.Out(128), picture=kiln.Out((1, 128)), groups=2)


def test_sound_kernels(gpu):
    source = (
        HEAD
        + """
    struct Body { vec2 place; float mass; };
    layout(binding = 2) buffer B { Body bodies[]; };
    layout(binding = 3) buffer N { uint n[]; };
    shared float s[64];
    shared uint flag;
    void main() {
        flag = 1;
        s[t] = x[i];
        barrier();
        for (uint k = 32; k > 0; k /= 2) {
            if (t < k) s[t] += s[t + k];
            barrier();
        }
        vec4 partly;
        partly.xy = vec2(s[0], flag);
        vec4 moved = partly * 2;
        y[i] = moved.x + moved.y;
        bodies[i].place = vec2(bodies[127 - i].mass);
        atomicAdd(n[0], 1);
        n[1] = 7;
        if (i + 1 < 128 && x[i + 1] > 0) y[i] += 1;
    }"""
    )
    is_sound(gpu, source, x=RAMP, y=kiln.Out(128), bodies=np.ones((128, 3), "f4"), n=kiln.Out(2))


def test_shared_memory_that_leaves_no_room_for_its_shadow(gpu):
    source = (
        HEAD
        + """shared float s[4096 + 2048];
    void main() {
        for (uint k = t; k < s.length() - 1; k += 64) s[k] = k;
        barrier();
        y[i] = s[s.length() - 1 - t] + 1; //! uninitialized
        barrier();
        s[0] = t; //! race
    }"""
    )
    assert check(gpu, source, y=kiln.Out(128))("+ 1").count == 2
    groups = gpu.buffer(np.array([2, 1, 1], "u4"))
    assert check(gpu, source, groups=groups, y=kiln.Out(128))("+ 1").count == 2


def test_threads_in_three_dimensions_and_includes(gpu, tmp_path):
    (tmp_path / "check.glsl").write_text(
        "\nvoid check(uvec3 id) { assert(id.z < 3 || id.y < 5); }\n"
    )
    (tmp_path / "k.comp").write_text("""#version 450
    #include "check.glsl"
    layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
    void main() { check(gl_GlobalInvocationID); }""")
    (finding,) = gpu.kernel(tmp_path / "k.comp").submit(groups=(2, 3, 2)).report.findings
    assert finding.file.endswith("check.glsl") and finding.line == 2
    assert (finding.thread, finding.count) == ((0, 5, 3), 6)


def test_what_cannot_be_checked_is_said(gpu):
    source = """#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer A { float a[]; };
    layout(binding = 1) buffer B { vec2 b[]; };
    void main() { a[0] = b[1].x; }"""
    both = gpu.buffer(bytes(16))
    with pytest.warns(kiln.KernelWarning, match="races between a and b are not checked"):
        load(gpu, source)(a=both, b=both, groups=1)


def test_a_named_kernel_and_unknown_checks(gpu):
    gpu.publish_kernel("past", source=HEAD + "void main() { y[i + 1] = 1; }")
    gpu.kernel(name="past", sanitize=False)(y=kiln.Out(64), groups=1)
    gpu.kernel(name="past", sanitize=["race", "assert"])(y=kiln.Out(64), groups=1)
    with pytest.raises(kiln.SanitizerError, match="out_of_range"):
        gpu.kernel(name="past")(y=kiln.Out(64), groups=1)
    with pytest.raises(kiln.Error, match="no check 'races'"):
        gpu.kernel(name="past", sanitize="races")


@pytest.mark.parametrize(("flags", "line"), [(["-O", "-g"], 10), (["-O"], 0)])
def test_optimised_spirv(gpu, flags, line):
    source = (
        HEAD
        + """void main() {
        float v;
        for (uint k = 0; k < i; k++) v = x[k];
        y[i] = v;
    }"""
    )
    kernel = gpu.kernel(source=glslc(source, *flags), language="spirv")
    report = kernel.submit({"0.0": RAMP, "0.1": kiln.Out(64)}, groups=1).report
    assert [(one.kind, one.line, one.count) for one in report.findings] == [
        ("uninitialized", line, 1)
    ]
