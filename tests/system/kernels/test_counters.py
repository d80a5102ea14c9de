"""The counters of append and consume buffers, and dispatches whose size the GPU reads."""

import numpy as np
import pytest
from protocol import INVALID, OUT_OF_RANGE, OVER_LIMIT, copy, fill, read, refused, write
from steps import Kernel, allocate, fetch, prepare
from wire import INFO, RUN

EVENS = """AppendStructuredBuffer<uint> Evens;
[numthreads(50, 1, 1)] void Main(uint3 id : SV_DispatchThreadID) {
    if (id.x % 2 == 0) Evens.Append(id.x);
}"""
MOVE = """ConsumeStructuredBuffer<float3> From;
AppendStructuredBuffer<float3> To;
[numthreads(1, 1, 1)] void Main() { To.Append(From.Consume() * 2); }"""
TALLY = """layout(binding = 0) buffer Tally { uint groups; uint size[3]; };
void main() {
    atomicAdd(groups, 1);
    for (int i = 0; i < 3; i++) size[i] = gl_NumWorkGroups[i];
}"""


def counter(buffer):
    return {**buffer, "counter": True}


def count(wire, buffer, *steps):
    return fetch(wire, counter(buffer), "u4", *steps).item()


def test_a_counter_is_four_bytes_apart_from_its_buffer(wire):
    first, second = allocate(wire, np.full(4, 9, "u4")), allocate(wire, size=16)
    assert count(wire, first) == 0
    assert count(wire, first, fill(counter(first), value=5)) == 5
    wire.job(write(counter(second)), bulk=(77).to_bytes(4, "little"))
    assert (count(wire, first), count(wire, second)) == (5, 77)
    assert count(wire, first, copy(counter(second), counter(first))) == 77
    into = copy(counter(first), {**second, "offset": 8})
    assert fetch(wire, second, "u4", into).tolist() == [0, 0, 77, 0]
    assert fetch(wire, first, "u4").tolist() == [9] * 4
    with refused(OUT_OF_RANGE):
        wire.job(copy(first, counter(second)))


def test_a_counter_can_be_bound_as_a_buffer(wire):
    kernel = Kernel(wire, "layout(binding = 0) buffer N { uint n; }; void main() { n += 3; }")
    buffer = allocate(wire, size=64)
    assert count(wire, buffer, kernel(n=counter(buffer)), kernel(n=counter(buffer))) == 6


def test_append(wire):
    kernel, evens = Kernel(wire, EVENS, "hlsl"), allocate(wire, size=4 * 1000)
    assert [(name, item["counter"]) for name, item in kernel.resources.items()] == [
        ("Evens", "append")
    ]
    assert count(wire, evens, kernel(1000, Evens=evens)) == 500
    assert count(wire, evens, kernel(100, Evens=evens)) == 550
    values = fetch(wire, evens, "u4")
    assert sorted(values[:500]) == list(range(0, 1000, 2))
    assert sorted(values[500:550]) == list(range(0, 100, 2))
    assert not values[550:].any()


def test_appending_past_the_end_only_counts(wire):
    evens = allocate(wire, np.full(20, 1, "u4"))
    step = Kernel(wire, EVENS, "hlsl")(1000, Evens={**evens, "size": 40})
    assert count(wire, evens, step) == 500
    assert (fetch(wire, evens, "u4") % 2).tolist() == [0] * 10 + [1] * 10


def test_consume_takes_from_the_end(wire):
    kernel, points = Kernel(wire, MOVE, "hlsl"), np.arange(30, dtype="f4").reshape(10, 3)
    assert kernel.resources["From"]["counter"] == "consume"
    source, target = allocate(wire, points), allocate(wire, size=points.nbytes)
    wire.job(fill(counter(source), value=8), kernel(3, From=source, To=target))
    assert (count(wire, source), count(wire, target)) == (5, 3)
    moved = fetch(wire, target, "f4").reshape(10, 3)
    assert sorted(moved[:3].tolist()) == (points[5:8] * 2).tolist()


def test_consumers_in_one_job_see_each_others_counts(wire):
    source = """ConsumeStructuredBuffer<uint> From;
    RWStructuredBuffer<uint> Taken;
    [numthreads(1, 1, 1)] void Main() { Taken[0] = From.Consume(); }"""
    kernel, stack = Kernel(wire, source, "hlsl"), allocate(wire, np.arange(8, dtype="u4"))
    taken = [allocate(wire, size=4) for _ in range(8)]
    steps = [kernel(From=stack, Taken=one) for one in taken]
    got = wire.job(fill(counter(stack), value=8), *steps, *map(read, taken))
    assert np.frombuffer(b"".join(got), "u4").tolist() == list(range(7, -1, -1))


def test_a_buffer_whose_counter_alone_is_used_must_be_bound(wire):
    source = """RWStructuredBuffer<float3> Items;
    [numthreads(8, 1, 1)] void Main() { Items.IncrementCounter(); }"""
    kernel, items = Kernel(wire, source, "hlsl"), allocate(wire, size=24, stride=12)
    assert kernel.resources["Items"]["counter"] == "count"
    assert count(wire, items, kernel(64, Items=items)) == 64
    with refused(INVALID, naming="Items"):
        wire.job(kernel(64))


def test_counters_count_as_resources(wire):
    names = [f"List{i}" for i in range(17)]
    source = "".join(f"AppendStructuredBuffer<uint> {name};\n" for name in names)
    body = "".join(f"{name}.Append(1);" for name in names)
    with refused(OVER_LIMIT, naming="32"):
        Kernel(wire, f"{source}[numthreads(1, 1, 1)] void Main() {{ {body} }}", "hlsl")


@pytest.mark.parametrize("offset", [0, 2, 4, 260])
@pytest.mark.parametrize("size", [[3, 2, 4], [1, 1, 1], [5, 0, 1]])
def test_indirect(wire, offset, size):
    words = np.frombuffer(b"x" * offset + np.array(size, "u4").tobytes() + b"x", "u1")
    counts, tally = allocate(wire, words), allocate(wire, size=16)
    step = Kernel(wire, TALLY)(indirect={**counts, "offset": offset}, Tally=tally)
    groups = np.prod(size)
    assert fetch(wire, tally, "u4", step).tolist() == [groups, *(size if groups else [0] * 3)]
    assert fetch(wire, counts, "u1").tolist() == words.tolist()


def test_indirect_counts_come_from_earlier_steps_of_each_run(wire):
    grow = Kernel(wire, "layout(binding = 0) buffer C { uint c[]; }; void main() { c[0] += 2; }")
    counts, tally = allocate(wire, np.array([0, 1, 1], "u4")), allocate(wire, size=16)
    job = prepare(wire, grow(c=counts), Kernel(wire, TALLY)(indirect=counts, Tally=tally))
    for tag in [wire.send(RUN, [job]) for _ in range(5)]:
        wire.wait(tag)
    assert fetch(wire, tally, "u4").tolist() == [2 + 4 + 6 + 8 + 10, 10, 1, 1]


def test_a_counter_sizes_the_next_dispatch(wire):
    evens, tally = allocate(wire, size=400), allocate(wire, size=16)
    counts = allocate(wire, np.ones(3, "u4"))
    steps = (
        Kernel(wire, EVENS, "hlsl")(150, Evens=evens),
        copy(counter(evens), counts),
        Kernel(wire, TALLY)(indirect=counts, Tally=tally),
    )
    assert fetch(wire, tally, "u4", *steps).tolist() == [75, 75, 1, 1]


def test_indirect_counts_are_held_to_the_limit(wire):
    # The limit is 65,535 along this axis. A GPU's along x is 2^31, which would take too long.
    axis = 0 if wire.call(INFO, {})["device"]["type"] == "cpu" else 1
    source = f"""layout(binding = 0) buffer Size {{ uint size; }};
    void main() {{ if (gl_WorkGroupID == uvec3(0)) size = gl_NumWorkGroups[{axis}]; }}"""
    words = np.ones(3, "u4")
    words[axis] = 100_000
    counts, size = allocate(wire, words), allocate(wire, size=4)
    assert fetch(wire, size, "u4", Kernel(wire, source)(indirect=counts, size=size)) == 65535
    assert fetch(wire, counts, "u4").tolist() == words.tolist()


def test_bad_indirect_ranges(wire):
    kernel, counts = Kernel(wire, "void main() {}"), allocate(wire, size=16)
    picture = allocate(wire, texture="2d", format="r32ui", extent=[4, 4, 1])
    with refused(OUT_OF_RANGE, naming="@indirect"):
        wire.job(kernel(indirect={**counts, "offset": 8}))
    with refused(INVALID, naming="@indirect"):
        wire.job(kernel(indirect=picture))
    both = kernel(indirect=counts)
    both["args"]["@groups"] = [1]
    with refused(INVALID):
        wire.job(both)
