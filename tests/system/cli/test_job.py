"""kiln job: the steps, resources and parameters of job files, their streams and their mistakes."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pytest
from harness import COMPLAINT, KILN, eventually
from PIL import Image

SHADER = """#pragma kernel Add
#pragma kernel Move
#pragma kernel Keep
#pragma kernel Paint
#ifndef BIAS
#define BIAS 0
#endif
struct Body { float2 at; uint id; };
StructuredBuffer<float> Source;
RWStructuredBuffer<float> Target;
RWStructuredBuffer<Body> Bodies;
AppendStructuredBuffer<uint> Kept;
RWTexture2D<float4> Image;
float Step, Time;
uint Frame;
float2 Wind;
[numthreads(1, 1, 1)]
void Add(uint i : SV_DispatchThreadID) { Target[i] = Source[i] + Step + Time + Frame + BIAS; }
[numthreads(1, 1, 1)]
void Move(uint i : SV_DispatchThreadID) { Bodies[i].at += Wind; }
[numthreads(1, 1, 1)]
void Keep(uint i : SV_DispatchThreadID) { if (i <= Frame) Kept.Append(i); }
[numthreads(1, 1, 1)]
void Paint(uint2 i : SV_DispatchThreadID) { Image[i] = float4(i.x, i.y, Step, 0.5); }
"""
PAIR = {"A": {"values": [0, 10]}, "B": {"count": 2}}
ADD = {"run": "s.Add", "threads": "A", "bind": {"Source": "A", "Target": "B"}, "set": {"Step": 1}}
SWAP = {"swap": ["A", "B"]}
MOVE = {"run": "s.Move", "threads": "Bodies"}


def job(kiln, resources, steps, **more):
    """Writes a job in a folder of its own, and gives the words that run it."""
    kiln.put("j/s.compute", SHADER)
    whole = {"shaders": {"s": "s.compute"}, "resources": resources, "steps": steps, **more}
    return ("job", kiln.put("j/job.json", json.dumps(whole, indent=1)))


def read(name, to="-", **more):
    return {"read": name, "to": to, **more}


def numbers(text):
    return [float(word) for word in text.split()]


def outputs(kiln):
    inputs = {"job.json", "s.compute"}
    return sorted(path.name for path in (kiln.folder / "j").iterdir() if path.name not in inputs)


@contextmanager
def started(kiln, *words):
    command = [KILN, "--connect", kiln.daemon.address, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=kiln.folder, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
        assert not COMPLAINT.search(process.stderr.read())


def wait_for(process, check):
    eventually(lambda: process.poll() is not None or check())
    assert not process.poll(), process.stderr.read()


# With 1 and 4 the daemon streams the frames. With 70 they take too long to come round.
@pytest.mark.parametrize("every", [1, 4, 70])
def test_frames_follow_swaps_and_clocks(kiln, every):
    steps = [
        {"repeat": 3, "steps": [{**ADD, "set": {"Step": "$index"}}, SWAP]},
        read("A", "a-{frame}.npy", every=every),
    ]
    more = {"setup": [ADD, SWAP], "finish": [read("A", "z-{frame}.npy")], "timestep": 0.5}
    clocks = {"Time": "$time", "Frame": "$frame"}
    kiln(*job(kiln, PAIR, steps, frames=143, set=clocks, **more))
    first = 1 + np.cumsum(3 + 4.5 * np.arange(143))
    expected = {f"a-{n:04}.npy": first[n] for n in range(0, 143, every)} | {"z-0142.npy": first[-1]}
    assert outputs(kiln) == list(expected)
    for name, value in expected.items():
        assert kiln.take("j/" + name).tolist() == [value, value + 10]


def test_more_sorts_of_frame_than_are_kept(kiln):
    periods = [2, 3, 5, 7, 11, 13, 17]
    steps = [{"repeat": 1, "every": period, "steps": [ADD, SWAP]} for period in periods]
    printed = kiln(*job(kiln, PAIR, steps, frames=1500, finish=[read("A")]))
    total = sum(len(range(0, 1500, period)) for period in periods)
    assert numbers(printed) == [total, total + 10]


def test_the_command_line_replaces_the_file(kiln):
    kiln.put("j/lib/bias.hlsl", "#define BIAS (SCALE * 100)\n")
    shader = {"file": "t.compute", "defines": {"SCALE": 1}, "include": ["lib"]}
    kiln.put("j/t.compute", '#include "bias.hlsl"\n' + SHADER)
    words = job(kiln, PAIR, [ADD, SWAP], finish=[read("A", "a.npy")], shaders={"s": shader})
    kiln(*words, "--check", "-o", "out/100%s")
    assert not (kiln.folder / "out").exists()
    kiln(*words)
    assert kiln.take("j/a.npy").tolist() == [101, 111]
    kiln(*words, "--frames", 2, "--set", "Step=3", "-D", "SCALE=2", "-o", "out/100%s")
    assert kiln.take("out/100%s/a.npy").tolist() == [406, 416]
    assert "did you mean 'Step'" in kiln.refuses(*words, "--set", "Stpe=3")
    assert "--frames" in kiln.refuses(*words, "--frames", "-1", status=2)


def test_structs_from_values_files_and_fills(kiln):
    def bodies(resource, *before):
        steps = [*before, MOVE, read("Bodies", "b.npy")]
        kiln(*job(kiln, {"Bodies": resource}, steps, set={"Wind": [1, 2]}))
        return [(*body["at"], body["id"]) for body in kiln.take("j/b.npy")]

    assert bodies({"values": [{"at": [1, 1], "id": 7}, {"id": 8}]}) == [(2, 3, 7), (1, 2, 8)]
    assert bodies({"values": [[1, 1, 7]], "count": 2}) == [(2, 3, 7), (1, 2, 0)]
    assert bodies({"count": 2, "fill": {"id": 5}}) == [(1, 2, 5)] * 2
    assert bodies({"count": 2}, {"fill": "Bodies", "value": 3}) == [(4, 5, 3)] * 2
    assert bodies({"count": 2, "fill": 9}, {"fill": "Bodies"}) == [(1, 2, 0)] * 2
    kiln.put("j/in.npy", np.array([(4, [1, 1])], [("id", "i8"), ("at", "f8", 2)]))
    assert bodies({"file": "in.npy"}) == [(2, 3, 4)]


def test_random_is_seeded_and_in_range(kiln):
    def draw(**more):
        resource = {"count": 4000, "random": {"at": [[-1, 1], 5], "id": [2, 6]}}
        kiln(*job(kiln, {"Bodies": resource}, [MOVE, read("Bodies", "b.npy")], **more))
        return kiln.take("j/b.npy")

    bodies = draw()
    across, up = bodies["at"].T
    counts, _ = np.histogram(across, 4, (-1, 1))
    assert counts.sum() == 4000 and counts.min() > 850
    assert set(up) == {5} and set(bodies["id"]) == {2, 3, 4, 5}
    assert (draw() == bodies).all() and (draw(seed=1) != bodies).any()


def test_appended_elements_drive_an_indirect_run(kiln):
    resources = {"A": {"count": 4}, "B": {"count": 4}, "Kept": {"count": 3}}
    resources["Groups"] = {"values": [0, 1, 1]}
    steps = [
        {"fill": "Kept.counter"},
        {"run": "s.Keep", "threads": [8], "set": {"Frame": "$frame"}},
        {"copy": "Kept.counter", "to": "Groups"},
        {"run": "s.Add", "indirect": "Groups", "bind": ADD["bind"], "set": {"Step": 1}},
        read("Kept", "k-{frame}.npy"),
        read("Kept.counter"),
        read("B"),
    ]
    words = job(kiln, resources, steps, frames=2)
    assert numbers(kiln(*words)) == [1, 1, 0, 0, 0, 2, 1, 1, 0, 0]
    assert [sorted(kiln.take(f"j/k-000{n}.npy")) for n in range(2)] == [[0], [0, 1]]
    assert "in frame 3, 4 elements were appended" in kiln.refuses(*words, "--frames", 9)


def test_a_consumed_buffer_starts_full_and_swaps_with_its_counter(kiln):
    source = """ConsumeStructuredBuffer<uint> From;
AppendStructuredBuffer<uint> To;
[numthreads(1, 1, 1)] void Pass() { To.Append(From.Consume() * 2); }
"""
    kiln.put("j/c.hlsl", source)
    resources = {"From": {"values": [1, 2, 3], "count": 8}, "To": {"count": 8}}
    steps = [{"run": "c", "threads": 3}, {"swap": ["From", "To"]}]
    more = {"shaders": {"c": "c.hlsl"}, "frames": 3, "finish": [read("From"), read("To")]}
    assert sorted(numbers(kiln(*job(kiln, resources, steps, **more)))) == [8, 16, 24]


def test_samplers_are_set_and_survive_swaps(kiln):
    source = """Texture2D<float> A;
SamplerState samplerA, Given;
RWStructuredBuffer<float2> Seen;
[numthreads(1, 1, 1)] void Look() {
    float2 at = float2(1.25, 0.5);
    Seen[0] = float2(A.SampleLevel(samplerA, at, 0), A.SampleLevel(Given, at, 0));
}
"""
    kiln.put("j/c.hlsl", source)
    resources = {
        "A": {"size": [2, 1], "format": "r16f", "values": [1, 2], "sampler": "point_repeat"},
        "B": {"size": [2, 1], "values": [3, 4]},
        "Seen": {"count": 1},
    }
    steps = [{"run": "c", "threads": 1, "set": {"Given": "point_clamp"}}, SWAP, read("Seen")]
    words = job(kiln, resources, steps, shaders={"c": "c.hlsl"}, frames=2)
    assert numbers(kiln(*words)) == [1, 2, 3, 4]


def test_textures_are_cropped_shrunk_and_pictured(kiln):
    steps = [
        {"run": "s.Paint", "threads": "Image"},
        read("Image", "whole.npy"),
        read("Image", "part.npy", crop=[1, 2, 3, 2]),
        read("Image", "small.npy", crop=[2, 0, 4, 4], size=[2, 2], format="rg16f"),
        read("Image", "p.png", range=[0, 5], flip=True),
        {"fill": "Image", "value": [1, 2, 3]},
        read("Image", "filled.npy"),
    ]
    kiln(*job(kiln, {"Image": {"size": [6, 4]}}, steps))
    y, x = np.mgrid[:4, :6]
    whole = np.dstack([x, y, 0 * x, 0 * x + 0.5])
    assert (kiln.take("j/whole.npy") == whole).all()
    assert (kiln.take("j/part.npy") == whole[2:, 1:4]).all()
    small = whole[:, 2:, :2].reshape(2, 2, 2, 2, 2).mean((1, 3)).astype("f2")
    np.testing.assert_array_equal(kiln.take("j/small.npy"), small, strict=True)
    picture = np.asarray(Image.open(kiln.folder / "j/p.png").convert("RGB"))
    assert (picture == whole[::-1, :, :3] * 51).all()
    assert (kiln.take("j/filled.npy") == [1, 2, 3, 0]).all()


def test_first_contents_of_textures(kiln):
    pixels = np.random.default_rng(1).integers(0, 256, (3, 5, 4), "u1")
    resources = {
        "File": {"file": "in.png"},
        "Values": {"size": [3, 2], "format": "r8", "values": [[0, 0.2, 1], [1, 0, 0.4]]},
        "Random": {"size": [4, 3, 2], "format": "r32ui", "random": [7, 9]},
        "Cube": {"size": [2, 2], "kind": "cube", "format": "r32f", "fill": 2.5},
    }
    words = job(kiln, resources, [read(name, name + ".npy") for name in resources])
    Image.fromarray(pixels).save(kiln.folder / "j/in.png")
    kiln(*words)
    assert (kiln.take("j/File.npy") == pixels).all()
    assert kiln.take("j/Values.npy").tolist() == [[0, 51, 255], [255, 0, 102]]
    random = kiln.take("j/Random.npy")
    assert random.shape == (2, 3, 4) and set(random.flat) == {7, 8}
    assert kiln.take("j/Cube.npy").tolist() == np.full((6, 2, 2), 2.5).tolist()


@pytest.mark.parametrize(
    ("builtin", "types", "given", "blamed"),
    [
        ("depth", {"depth": "double", "positions": "float3"}, {"width": 2, "height": 2}, "depth"),
        ("depth", {"depth": "float"}, {"type": "uint16"}, "depth"),
        ("terrain", {"heights": "uint"}, {"size": 2}, "heights"),
        ("compact", {"input": "uint", "output": "uint", "count": "float"}, {}, "count"),
        ("compact", {"input": "uint", "output": "float", "count": "uint"}, {}, "output"),
        ("compact", {"input": "double", "output": "double", "count": "uint"}, {}, "input"),
        ("sort", {"values": "int", "output_values": "float"}, {}, "output_values"),
        ("cloud", {"colors": "float"}, {}, "colors"),
    ],
)
def test_a_builtin_refuses_what_it_would_misread(kiln, builtin, types, given, blamed):
    resources = {name: {"count": 4, "type": kind} for name, kind in types.items()}
    step = {"builtin": builtin, "bind": {name: name for name in types}, "set": given}
    assert f"takes its '{blamed}' as" in kiln.refuses(*job(kiln, resources, [step]))


def test_a_cloud_takes_colours_as_bytes(kiln):
    resources = {
        "depth": {"values": [0, 2]},
        "colors": {"values": list(range(8)), "type": "uint8"},
        "points": {"count": 2, "type": "float3"},
        "point_colors": {"count": 8, "type": "uint8"},
        "count": {"count": 1, "type": "uint"},
    }
    given = {"width": 2, "height": 1, "intrinsics": [1, 1, 0, 0]}
    step = {"builtin": "cloud", "bind": {name: name for name in resources}, "set": given}
    printed = kiln(*job(kiln, resources, [step, read("count"), read("point_colors")]))
    assert numbers(printed)[:5] == [1, 4, 5, 6, 7]


def test_a_builtin_with_typed_and_named_buffers(kiln):
    depth = np.random.default_rng(2).integers(0, 99, (3, 4), "u2")
    kiln("buffer", "put", "job-depth", kiln.put("d.npy", depth))
    resources = {"Depth": {"named": "job-depth"}, "Points": {"count": 12, "type": "float3"}}
    given = {"width": 4, "height": 3, "type": "uint16", "scale": 1, "offset": "$frame"}
    step = {"builtin": "depth", "bind": {"depth": "Depth", "positions": "Points"}, "set": given}
    finish = [read("Points", "p.npy", shape=[3, 4], crop=[1, 1, 2, 2]), read("Depth", "d.npy")]
    kiln(*job(kiln, resources, [step], frames=3, finish=finish))
    y, x = np.mgrid[:3, :4]
    assert kiln.take("j/p.npy").tolist() == np.dstack([x, y, depth * 2])[1:, 1:3].tolist()
    np.testing.assert_array_equal(kiln.take("j/d.npy"), depth, strict=True)


def test_glsl_with_struct_parameters_and_constants(kiln):
    source = """#version 450
layout(local_size_x = 1) in;
layout(constant_id = 0) const float GAIN = 1;
struct Light { vec3 colour; bool lit; };
layout(binding = 0) uniform U { Light lights[2]; mat2 turn; };
layout(binding = 1) buffer V { vec3 v[]; };
void main() { v[0] = lights[1].lit ? lights[1].colour * GAIN : vec3(0); v[1].xy = turn * v[1].xy; }
"""
    kiln.put("j/g.comp", source)
    given = {"lights": [{}, {"colour": [1, 2, 3], "lit": True}], "turn": [[0, -1], [1, 0]]}
    steps = [{"run": "g", "groups": [1], "set": given}, read("v")]
    shaders = {"g": {"file": "g.comp", "constants": {"GAIN": 2}}}
    words = job(kiln, {"v": {"values": [[0, 0, 0], [1, 2, 9]]}}, steps, shaders=shaders)
    assert numbers(kiln(*words)) == [2, 4, 6, -2, 1, 9]


def test_files_as_editors_save_them(kiln):
    words = job(kiln, PAIR, [ADD, read("B")], comment='a "quoted" [\\')
    text = (kiln.folder / words[1]).read_text()
    kiln.put(words[1], "\ufeff" + text.replace("\n", "\r\n"))
    assert numbers(kiln(*words)) == [1, 11]
    kiln.put(words[1], text.encode("utf-16"))
    assert "UTF-16" in kiln.refuses(*words)
    kiln.put(words[1], '{\n"frames": 1,\n"frames": 2}')
    assert "job.json:3:8: bad JSON: duplicate" in kiln.refuses(*words)
    kiln.put(words[1], '{"comment": "\\"]\\\\",\r\n"steps": [[],\r\n\r\n{}],\n"frame":\n2}')
    assert "job.json:5: frame: there is no key 'frame'; did you mean" in kiln.refuses(*words)


@pytest.mark.parametrize(
    ("step", "place", "cause"),
    [
        ({"rnu": "s.Add"}, ".rnu", "did you mean 'run'"),
        ({**ADD, "thread": 1}, ".thread", "did you mean 'threads'"),
        ({**ADD, "threads": [1.5]}, ".threads[0]", "whole number"),
        ({**ADD, "groups": [1]}, ".groups", "do not go together"),
        ({**ADD, "run": "t.Add"}, ".run", "no shader 't'"),
        ({**ADD, "run": "s.add"}, ".run", "did you mean 'Add'"),
        ({**ADD, "run": "s"}, ".run", "Add, Move, Keep, Paint"),
        ({**ADD, "bind": {"Source": "A"}}, "", "'Target', which is not bound"),
        ({**ADD, "bind": {"Source": "Z"}}, ".bind.Source", "no resource 'Z'"),
        ({**ADD, "bind": {"Sorce": "A"}}, ".bind.Sorce", "did you mean 'Source'"),
        ({**ADD, "bind": {"Source": "T"}}, ".bind.Source", "is a buffer"),
        ({**ADD, "set": {"step": 1}}, ".set.step", "did you mean 'Step'"),
        ({**ADD, "set": {"Step": [1, 2]}}, ".set.Step", "not 2"),
        ({**ADD, "set": {"Step": None}}, ".set.Step", "not null"),
        ({**ADD, "set": {"Step": "$tme"}}, ".set.Step", "did you mean '$time'"),
        ({**ADD, "set": {"Frame": -1}}, ".set.Frame", "does not fit uint32"),
        ({**ADD, "set": {"Frame": "$time"}}, ".set.Frame", "use $frame"),
        ({**MOVE, "threads": 1, "bind": {"Bodies": "A"}}, ".bind.Bodies", "has 12"),
        ({"run": "s.Paint", "threads": 1, "bind": {"Image": "T"}}, "", "r32ui"),
        ({"builtin": "nothing"}, "", "nothing"),
        ({"swap": ["A", "T"]}, ".swap", "must be alike"),
        ({"copy": "A", "to": "B", "to_offset": 4}, "", "bytes"),
        ({"repeat": 20000, "steps": [ADD]}, None, "past the limit of 16384"),
        ({"repeat": 2, "steps": [read("A", "{frame}.npy")]}, ".steps[0].to", "each turn"),
        (read("A", "a.npy"), ".to", "several frames"),
        (read("A", "early-{frame}.npy"), ".to", "writes this file too"),
        (read("A", "a-{n}.npy"), ".to", "{frame}"),
        (read("A", "a-{frame}.doc"), ".to", ".npy"),
        (read("A", "none/{frame}.npy"), ".to", "No such file"),
        (read("A", "{frame}.png"), "", "'shape'"),
        (read("A", "{frame}.ply"), "", "three floats"),
        (read("A", shape=[3]), "", "(3,)"),
        (read("A", flip=True), ".flip", "PNG"),
        (read("T", crop=[1, 0, 2, 2]), ".crop", "2x2"),
    ],
)
def test_a_mistaken_step_is_placed_before_anything_runs(kiln, step, place, cause):
    resources = {**PAIR, "T": {"size": [2, 2], "format": "r32ui"}}
    setup = [read("A", "early-{frame}.npy")]
    message = kiln.refuses(*job(kiln, resources, [ADD, step], setup=setup, frames=2))
    assert (": steps: " if place is None else f": steps[1]{place}: ") in message
    assert cause in message
    assert outputs(kiln) == []


@pytest.mark.parametrize(
    ("resource", "place", "cause"),
    [
        ({}, "", "needs 'count'"),
        ({"values": [[1, 2], [3, 4], [5, 6]]}, ".values[0]", "2 numbers do not fit"),
        ({"values": [1, 2, 0.5]}, ".values[2]", "does not fit uint32"),
        ({"values": [{"ids": 1}]}, ".values[0].ids", "did you mean 'id'"),
        ({"values": [1, 2, 3], "count": 0}, ".count", "holds more"),
        ({"count": 1, "random": {"at": [1, 0]}}, ".random.at", "low end first"),
        ({"count": 1, "random": [-1, 1]}, ".random", "does not fit uint32"),
        ({"count": 1, "format": "rgba9"}, ".format", "did you mean 'rgba8'"),
        ({"count": 10**15, "fill": 1}, ".count", "limit"),
        ({"file": "none.npy"}, ".file", "j/none.npy"),
        ({"named": "none"}, ".named", "none"),
    ],
)
def test_a_mistaken_resource_is_placed(kiln, resource, place, cause):
    message = kiln.refuses(*job(kiln, {"Bodies": resource}, [MOVE]))
    assert f": resources.Bodies{place}: " in message
    assert cause in message


def test_a_shared_parameter_must_be_some_kernels(kiln):
    kiln(*job(kiln, PAIR, [ADD], set={"Wind": [1, 2]}))
    message = kiln.refuses(*job(kiln, PAIR, [ADD], set={"Tiem": 1}))
    assert "set.Tiem: there is no parameter 'Tiem'; did you mean 'Time'?" in message


@pytest.mark.parametrize("every", [1, 70])
def test_a_rate_holds_frames_back(kiln, every):
    words = job(kiln, PAIR, [ADD, SWAP, read("A", every=every)], frames=101)
    with started(kiln, *words, "--rate", 200) as process:
        start = time.monotonic()
        assert numbers(process.stdout.read())[::2] == list(range(1, 102, every))
        assert process.wait(60) == 0
        assert time.monotonic() - start >= 0.5


def test_newest_skips_frames_for_a_slow_reader(kiln):
    resources = {**PAIR, "Ballast": {"count": 50000}}
    words = job(kiln, resources, [ADD, SWAP, read("A"), read("Ballast")], frames=300)
    before = kiln.info()["jobs"]
    with started(kiln, *words, "--newest") as process:
        wait_for(process, lambda: kiln.info()["jobs"] >= before + 300)
        seen = numbers(process.stdout.read())[::50002]
        assert process.wait(60) == 0
    assert seen == sorted(set(seen)) and seen[-1] == 300 and len(seen) < 100


def test_an_interrupt_ends_an_endless_job_with_its_finish(kiln):
    steps = [ADD, SWAP, read("A", "a.npy", overwrite=True)]
    words = job(kiln, PAIR, steps, frames=0, finish=[read("A", "z-{frame}.npy")])
    with started(kiln, *words) as process:
        wait_for(process, (kiln.folder / "j/a.npy").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    latest, last = outputs(kiln)
    assert kiln.take("j/" + last)[0] == kiln.take("j/" + latest)[0] == int(last[2:-4]) + 1


@pytest.mark.parametrize(("frames", "status"), [(0, 0), (10**9, 1)])
def test_an_interrupted_stream_leaves_whole_files(kiln, frames, status):
    words = job(kiln, PAIR, [ADD, SWAP, read("A", "a-{frame}.npy")], frames=frames)
    with started(kiln, *words) as process:
        wait_for(process, lambda: len(outputs(kiln)) > 3)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == status
    values = [kiln.take("j/" + name)[0] for name in outputs(kiln)]
    assert values == list(range(1, len(values) + 1))


def test_a_closed_pipe_stops_the_job_quietly(kiln):
    with started(kiln, *job(kiln, PAIR, [ADD, SWAP, read("A")], frames=0)) as process:
        assert process.stdout.readline() == "1\n"
        process.stdout.close()
        assert process.wait(60) == 0


@pytest.mark.parametrize("command", ["job", "view"])
def test_a_shader_is_not_taken_for_a_job(kiln, command):
    assert "kiln run" in kiln.refuses(command, kiln.put("Blur.compute", "#pragma kernel Blur\n"))
