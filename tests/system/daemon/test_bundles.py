"""Dispatches that share one launch must behave as if each had its own."""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from harness import eventually, launch
from protocol import create, dispatch, glsl, read, span, write
from spirv import assemble
from wire import INFO, KERNEL, Wire

SLOT = 1024  # bytes of each dispatch's own
COUNT = 150

IDS = """#version 450
layout(local_size_x = 2, local_size_y = 2) in;
layout(binding = 0) buffer Out { uint values[]; };
layout(binding = 1) uniform Block { uint added; };
layout(push_constant) uniform Push { uint table[3]; };
void main() {
    uvec3 group = gl_WorkGroupID, groups = gl_NumWorkGroups;
    uint at = gl_GlobalInvocationID.x + 2 * gl_NumWorkGroups.x * gl_GlobalInvocationID.y;
    uint depth = group.z + gl_WorkGroupID.z + gl_GlobalInvocationID[AXIS]
        + groups.z * gl_NumWorkGroups.z;
    values[at] += table[at % 3] + added + 1000 * depth + 100000 * values.length();
    values[values.length() + at] = 7;
}
"""

GATHER = """#pragma kernel Gather
StructuredBuffer<float> source;
RWStructuredBuffer<float> target;
float gain;
groupshared float tile[8];
[numthreads(8, 1, 1)]
void Gather(uint3 id : SV_DispatchThreadID, uint local : SV_GroupIndex) {
    tile[local] = source[id.x + id.z];
    GroupMemoryBarrierWithGroupSync();
    target[id.x] = tile[7 - local] * gain;
}
"""


@pytest.fixture(scope="module")
def daemon():
    with ExitStack() as stack:
        yield launch(stack, "--bundling", "always")


def until_bundled(wire, run):
    before = wire.call(INFO, {})["bundled"]

    def bundled():
        run()
        return wire.call(INFO, {})["bundled"] >= before + COUNT

    eventually(bundled)


def check_ids(wire):
    """Dispatches of three sizes, each with a length and constants of its own, twice over."""
    random = np.random.default_rng()
    want, steps = np.zeros((COUNT, SLOT // 4), "u4"), []
    for i in range(COUNT):
        groups, length = [[1, 1], [3, 1], [2, 2]][i % 3], int(random.integers(0, 20))
        table, added = random.integers(0, 300, 3) * (i % 5 > 1), int(random.integers(300))
        at = np.arange(min(length, 4 * groups[0] * groups[1]))
        want[i, at] = 2 * (table[at % 3] + added + 1000 + 100000 * length)
        arguments = {"@groups": groups, "table": table.tolist(), "added": added}
        steps.append(dispatch(1, values=span(2, i * SLOT, 4 * length), **arguments))
    (got,) = wire.job(write(2), *steps, *steps, read(2), bulk=bytes(COUNT * SLOT))
    np.testing.assert_array_equal(np.frombuffer(got, "u4").reshape(want.shape), want)


def test_each_has_its_own_ids_constants_and_bounds(wire):
    wire.call(KERNEL, glsl(1, IDS, defines={"AXIS": "2"}))
    create(wire, 2, COUNT * SLOT)
    until_bundled(wire, lambda: check_ids(wire))


def test_a_kernel_that_cannot_be_bundled_still_runs(daemon, wire):
    wire.call(KERNEL, glsl(1, IDS, defines={"AXIS": "2 - added / 1000"}))
    create(wire, 2, COUNT * SLOT)
    before = wire.call(INFO, {})["bundled"]
    check_ids(wire)
    eventually(lambda: "will not be bundled" in daemon.log())
    check_ids(wire)
    assert wire.call(INFO, {})["bundled"] == before


def test_hlsl(wire):
    files = [{"name": "gather.compute", "text": GATHER}]
    wire.call(KERNEL, {"id": 1, "language": "hlsl", "files": files})
    for number in 2, 3:
        create(wire, number, COUNT * SLOT)

    def check():
        source = np.random.default_rng().random((COUNT, SLOT // 4), "f4")
        steps = [
            dispatch(1, source=span(2, i * SLOT, 24), target=span(3, i * SLOT, 32), gain=i)
            for i in range(COUNT)
        ]
        (got,) = wire.job(write(2), *steps, read(3), bulk=source.tobytes())
        want = np.zeros_like(source)
        want[:, 2:8] = source[:, 5::-1] * np.arange(COUNT, dtype="f4")[:, None]
        np.testing.assert_array_equal(np.frombuffer(got, "f4").reshape(want.shape), want)

    until_bundled(wire, check)


@pytest.mark.parametrize("operation", ["scan", "sort"])
def test_built_ins(wire, operation):
    for number in 1, 2:
        create(wire, number, COUNT * SLOT)

    def check():
        values = np.random.default_rng().integers(0, 1000, (COUNT, SLOT // 4), "u4")
        steps = [
            {
                "op": operation,
                "args": {"input": span(1, at, SLOT), "output": span(2, at, SLOT), "type": "uint32"},
            }
            for at in range(0, COUNT * SLOT, SLOT)
        ]
        got = wire.job(write(1), *steps, read(2), bulk=values.tobytes())
        want = values.cumsum(1) if operation == "scan" else np.sort(values)
        np.testing.assert_array_equal(np.frombuffer(got[0], "u4").reshape(want.shape), want)

    until_bundled(wire, check)


def test_it_can_be_switched_off(start):
    with closing(Wire(start("--bundling", "never").socket)) as wire:
        wire.call(KERNEL, glsl(1, IDS, defines={"AXIS": "2"}))
        create(wire, 2, COUNT * SLOT)
        for _ in range(5):
            check_ids(wire)
        assert wire.call(INFO, {})["bundled"] == 0


def test_steps_that_repeat_a_uniform_block_each_keep_their_own_values(wire):
    wire.call(KERNEL, glsl(1, IDS, defines={"AXIS": "2"}))
    create(wire, 2, 9 * SLOT)
    added = [5, 5, 5, 6, 6, 5, 7, 7, 7]
    steps = [dispatch(1, values=span(2, i * SLOT, 4), added=n) for i, n in enumerate(added)]
    for runs in 1, 2:
        (got,) = wire.job(*steps, read(2))
        assert np.frombuffer(got, "u4")[:: SLOT // 4].tolist() == [
            runs * (101000 + n) for n in added
        ]


# Stores one more than its group's z, which it reads from a variable or from a block's member.
GROUP_Z = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %ids
OpExecutionMode %main LocalSize 1 1 1
OpName %values "values"
{decorations}
OpDecorate %Out Block
OpMemberDecorate %Out 0 Offset 0
OpDecorate %values DescriptorSet 0
OpDecorate %values Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%uint = OpTypeInt 32 0
%uvec3 = OpTypeVector %uint 3
%Ids = OpTypeStruct %uvec3
%Out = OpTypeStruct %uint
%to_ids = OpTypePointer Input {type}
%to_axis = OpTypePointer Input %uint
%to_out = OpTypePointer StorageBuffer %Out
%to_value = OpTypePointer StorageBuffer %uint
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%two = OpConstant %uint 2
%ids = OpVariable %to_ids Input
%values = OpVariable %to_out StorageBuffer
%main = OpFunction %void None %action
%start = OpLabel
%axis = OpAccessChain %to_axis %ids {path}
%z = OpLoad %uint %axis
%sum = OpIAdd %uint %z %one
%value = OpAccessChain %to_value %values %zero
OpStore %value %sum
OpReturn
OpFunctionEnd
"""
PLAIN_ID = {"decorations": "OpDecorate %ids BuiltIn WorkgroupId", "type": "%uvec3", "path": "%two"}
MEMBER_ID = {
    "decorations": "OpDecorate %Ids Block\nOpMemberDecorate %Ids 0 BuiltIn WorkgroupId",
    "type": "%Ids",
    "path": "%zero %two",
}


@pytest.mark.parametrize(
    ("declaration", "id_bound", "reason"),
    [(MEMBER_ID, 100, "variable of its own"), (PLAIN_ID, 1 << 20, "numbers ids past")],
    ids=["id in a block", "sparse ids"],
)
def test_unusual_spirv_is_left_unbundled(daemon, wire, declaration, id_bound, reason):
    words = np.frombuffer(assemble(GROUP_Z.format(**declaration)), "u4").copy()
    words[3] = id_bound
    files = [{"name": "z.spv", "text": words.tobytes()}]
    wire.call(KERNEL, {"id": 1, "language": "spirv", "files": files})
    create(wire, 2, COUNT * SLOT)
    steps = [dispatch(1, values=span(2, i * SLOT, 4)) for i in range(COUNT)]

    def refused():
        (got,) = wire.job(*steps, read(2))
        assert np.frombuffer(got, "u4")[:: SLOT // 4].tolist() == [1] * COUNT
        return reason in daemon.log()

    eventually(refused)
