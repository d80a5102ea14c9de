"""Loop checks change nothing that a kernel computes, whatever the shape of its loops.

A daemon that adds no checks gives the right values. Its answers to the first loops are known.
"""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from harness import launch
from spirv import assemble, glslc
from steps import Kernel, allocate, fetch
from wire import INFO, Wire

# Each thread has its own n. They lie around the numbers of turns that are unrolled or checked.
COUNTS = np.array(
    [0, 1, 2, 7, 15, 16, 17, 511, 1023, 1024, 1025, 2047, 2048, 2049, 4096, 5003], "u4"
)
STEP = "h = h * 31u + uint(i);"

# These are both GLSL and HLSL. Each leaves its result in h.
LOOPS = [
    "for (uint i = 0u; i < n; i++) h += i;",
    "h = n; while (h != 1u && h != 0u) h = (h & 1u) == 0u ? h / 2u : 3u * h + 1u;",
    f"for (uint i = 0u; i <= n; i += 3u) {STEP}",
    f"for (int i = int(n); i >= -2; i--) {STEP}",
    f"for (int i = -int(n); int(n) > i; i += 2) {STEP}",
    f"for (uint i = n; i > 0u; i--) {STEP}",
    # The counter wraps around, or runs away from its bound.
    f"for (uint i = 0xfffffffeu - n; i < 0xffffffffu; i++) {STEP}",
    f"for (uint i = ~255u; i <= ~(n >> 31); i += 4u) {{ {STEP} if (i == n * 4u) break; }}",
    f"for (uint i = n % 64u; i < 100u; i--) {STEP}",
    f"for (uint i = n | 1u; i > 0u; i -= 2u) {{ {STEP} if (i == ~(n * 2u)) break; }}",
    f"for (int i = int(n); !(i <= -5); i += -1) {STEP}",
    # The bound moves, or the counter does in more than one place.
    f"uint m = n; for (uint i = 0u; i < m; i++) {{ {STEP} m -= h & 1u; }}",
    f"uint m = n / 2u; for (uint i = 0u; i < m; i++) {{ {STEP} m += uint(i % 3u == 0u); }}",
    f"uint m[2]; m[1] = n; for (uint i = 0u; i < m[1]; i++) {{ {STEP} m[i & 1u] = n - i; }}",
    f"for (uint i = 0u; i < n; i++) {{ {STEP} i += h & 1u; }}",
    # Other ways out, and other ways round.
    f"uint i = 0u; for (; i < 5000u; i++) {{ if (i == n) break; {STEP} }} h += i;",
    f"uint i = 0u; while (i < 5000u) {{ {STEP} i++; if (i == n) break; }} h += i;",
    f"for (uint i = 0u; i < 5000u; i++) {{ if (i == n) return h; {STEP} }}",
    f"for (uint i = 0u; i < n; i++) {{ if (i % 3u == 0u) continue; {STEP} }}",
    f"uint i = 0u; while (true) {{ if (i >= n) break; {STEP} i++; }}",
    f"uint i = 0u; while (true) {{ {STEP} if (++i > n) return h; }}",
    f"uint i = 0u; do {{ {STEP} }} while (++i < n); h += i;",
    f"uint i = 0u; while (i++ < n) {STEP}",
    f"for (uint i = 0u; i < n && h != 12345u; i++) {STEP}",
    f"""for (uint i = 0u; i < n; i++)
        switch (i & 3u) {{ case 0u: continue; case 1u: h++; break; default: {STEP} break; }}""",
    "for (float x = 0.0; x < float(n); x += 1.0) h = h * 31u + uint(x);",
    # Nests, and short loops.
    f"for (uint j = 0u; j < n / 8u; j++) for (uint i = 0u; i < (j & 7u); i++) {STEP}",
    f"for (int j = 0; j < 3; j++) for (uint i = 0u; i < n; i++) {STEP}",
    f"for (uint j = 0u; j < n; j++) for (uint i = 8u; i > 0u; i >>= 1) {STEP}",
    "for (uint j = 0u; j < 5u + (n & 1u); j++) h += sum_below(n / 2u + j);",
]

GLSL = """layout(local_size_x = 16) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Push { uint which; };
FUNCTIONS
void main() { values[gl_GlobalInvocationID.x] = choose(values[gl_GlobalInvocationID.x]); }"""
HLSL = """RWStructuredBuffer<uint> values; uint which;
FUNCTIONS
[numthreads(16, 1, 1)] void Main(uint id : SV_DispatchThreadID) {
    values[id] = choose(values[id]);
}"""
LOOPS_IN_KERNEL = 3  # lavapipe takes far longer over one large kernel


def source_for(loops, language):
    def function(name, body):
        return f"uint {name}(uint n) {{ uint h = 0u; {body} return h; }}\n"

    functions = function("sum_below", LOOPS[0])
    functions += "".join(function(f"shape{i}", loop) for i, loop in enumerate(loops))
    choices = (f"if (which == {i}u) h = shape{i}(n);" for i in range(len(loops)))
    functions += function("choose", "".join(choices))
    source = (HLSL if language == "hlsl" else GLSL).replace("FUNCTIONS", functions)
    # SPIR-V is optimised, so that values flow through phis.
    return glslc("#version 450\n" + source, "-O", "-g") if language == "spirv" else source


@pytest.fixture(scope="module")
def wires():
    """Connections to a daemon that checks every loop, and to one that checks none."""
    with ExitStack() as stack:
        daemons = [launch(stack, "--loop-checks", when) for when in ("always", "never")]
        yield [stack.enter_context(closing(Wire(daemon.socket))) for daemon in daemons]


def run(kernel, wire, values, **parameters):
    buffer = allocate(wire, values)
    return fetch(wire, buffer, "u4", kernel(len(values), values=buffer, **parameters)).tolist()


@pytest.mark.parametrize("language", ["glsl", "hlsl", "spirv"])
def test_every_shape_of_loop_gives_the_same_values(wires, language):
    results = [[], []]
    for start in range(0, len(LOOPS), LOOPS_IN_KERNEL):
        loops = LOOPS[start : start + LOOPS_IN_KERNEL]
        source = source_for(loops, language)
        for wire, found in zip(wires, results, strict=True):
            kernel = Kernel(wire, source, language)
            found += [run(kernel, wire, COUNTS, which=index) for index in range(len(loops))]
    assert results[0][0] == [n * (n - 1) // 2 for n in COUNTS.tolist()]
    assert results[0][1] == [0] + [1] * (len(COUNTS) - 1)
    for loop, checked, plain in zip(LOOPS, *results, strict=True):
        assert checked == plain, loop


@pytest.mark.parametrize("language", ["glsl", "hlsl"])
def test_a_constant_counter_that_wraps_takes_the_right_turns(wires, language):
    turns = {
        "for (uint i = 0u - 10u; i > 100u; i += 7u) h++;": 2,
        "for (uint i = 0u - 100u; i > 100u; i += 7u) h++;": 15,
        "for (uint i = 9u; i < 0u - 101u; i -= 7u) h++;": 2,
    }
    for wire in wires:
        kernel = Kernel(wire, source_for(list(turns), language), language)
        for index, (loop, count) in enumerate(turns.items()):
            assert run(kernel, wire, COUNTS, which=index) == [count] * len(COUNTS), loop


def test_a_nest_that_lavapipe_26_gets_wrong_with_wide_vectors(wires):
    source = """layout(local_size_x = 32) in;
        layout(binding = 0) buffer Values { uint values[]; };
        void main() {
            uint n = gl_GlobalInvocationID.x, sum = 0;
            for (uint i = n >> 1; i < 100;) {
                i--;
                uint k = n >> 1;
                if (k > 0) do k >>= 1; while (k > 0);
                sum += k;
            }
            values[n] = sum;
        }"""
    for wire in wires:
        assert run(Kernel(wire, source, "glsl"), wire, np.ones(64, "u4")) == [0] * 64


# One block is the whole loop. Its phis swap, and a value and a pointer from it are used after it.
ESCAPES = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 16 1 1
OpName %values "values"
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %array ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %values DescriptorSet 0
OpDecorate %values Binding 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%uint3 = OpTypeVector %uint 3
%array = OpTypeRuntimeArray %uint
%block = OpTypeStruct %array
%to_id = OpTypePointer Input %uint3
%to_block = OpTypePointer StorageBuffer %block
%to_uint = OpTypePointer StorageBuffer %uint
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%id = OpVariable %to_id Input
%values = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %signature
%start = OpLabel
OpBranch %loop
%loop = OpLabel
%i = OpPhi %uint %zero %start %next %loop
%a = OpPhi %uint %zero %start %b %loop
%b = OpPhi %uint %one %start %sum %loop
%sum = OpIAdd %uint %a %b
%next = OpIAdd %uint %i %one
%ids = OpLoad %uint3 %id
%x = OpCompositeExtract %uint %ids 0
%place = OpAccessChain %to_uint %values %zero %x
%n = OpLoad %uint %place
%done = OpUGreaterThanEqual %bool %i %n
OpLoopMerge %after %loop None
OpBranchConditional %done %after %loop
%after = OpLabel
OpStore %place %a
OpReturn
OpFunctionEnd
"""


def test_values_and_pointers_outlive_their_loop(wires):
    fibonacci = [0, 1]
    while len(fibonacci) <= COUNTS.max():
        fibonacci.append(sum(fibonacci[-2:]) % 2**32)
    kernel = Kernel(wires[0], assemble(ESCAPES), "spirv")
    assert run(kernel, wires[0], COUNTS) == [fibonacci[n] for n in COUNTS]


ROTATE = """layout(local_size_x = 16) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Push { uint turns; };
shared uint ring[SIZE];
void main() {
    uint me = gl_LocalInvocationID.x, value = values[me];
    for (uint i = 0; i < turns; i++) {
        ring[(me + 1) % 16] = value + 1;
        barrier();
        value = ring[me];
        barrier();
    }
    values[me] = value;
}"""


VULKAN_MEMORY_MODEL = """#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
"""


# The larger size is all that some devices can share.
@pytest.mark.parametrize(("size", "model"), [(16, ""), (8192, ""), (16, VULKAN_MEMORY_MODEL)])
def test_barriers_in_a_loop_still_pair_up(wires, size, model):
    kernel = Kernel(wires[0], model + ROTATE.replace("SIZE", str(size)))
    assert run(kernel, wires[0], COUNTS, turns=3003) == (np.roll(COUNTS, 3003) + 3003).tolist()


def test_a_loop_warns_only_if_it_cannot_have_checks(wires):
    def source(buffers):
        blocks = "".join(
            f"layout(binding = {i}) buffer B{i} {{ uint b{i}; }};" for i in range(buffers)
        )
        total = "+".join(f"b{i}" for i in range(buffers))
        return f"{blocks} void main() {{ while ({total} > 0) b0--; }}"

    checked, plain = wires
    assert Kernel(checked, source(1)).interface["warnings"] == []
    assert "cannot be stopped" in Kernel(checked, source(32)).interface["warnings"][0]
    limit = plain.call(INFO, {})["device"]["loop_limit"]
    warnings = Kernel(plain, source(1)).interface["warnings"]
    assert [str(limit) in warning for warning in warnings] == ([True] if limit else [])
