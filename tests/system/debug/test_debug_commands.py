"""--sanitize, --report, --profile and --trace, as `kiln run` and `kiln job` take them."""

import json

import numpy as np

PAST = """#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Y { float y[]; };
layout(push_constant) uniform P { uint shift; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i == 0) printf("shift %u\\n", shift);
    y[i + shift] = 1;
}
"""
RUN = ("run", "k.comp", "--groups", 1, "--new", "y=8", "--out", "y=y.npy")


def write_job(kiln, steps, **more):
    kiln.put("k.comp", PAST)
    job = {"shaders": {"k": "k.comp"}, "resources": {"y": {"count": 8}}, "steps": steps, **more}
    return kiln.put("job.json", json.dumps(job, indent=1))


def step(shift):
    return {"run": "k", "groups": [1], "set": {"shift": shift}}


def test_run_reports_and_still_writes(kiln):
    kiln.put("k.comp", PAST)
    said = kiln.refuses(*RUN, "--set", "shift=2", "--sanitize", "all", "--report", "report.json")
    message = "writes y[8], but y has 8 elements"
    assert said.splitlines()[:2] == [
        "shift 2",
        f"k.comp:8: out_of_range: {message} (kernel main, thread 6,0,0, 2 times)",
    ]
    finding = {"kind": "out_of_range", "file": "k.comp", "line": 8, "kernel": "main"}
    finding |= {"thread": [6, 0, 0], "count": 2, "message": message}
    assert json.loads(kiln.take("report.json")) == {"findings": [finding], "notes": []}
    assert list(kiln.take("y.npy")) == [0, 0] + [1] * 6

    kiln(*RUN, "--set", "shift=0", "--sanitize", "all", "--report", "report.json")
    assert json.loads(kiln.take("report.json"))["findings"] == []
    assert "k.comp:7: unset: " in kiln.refuses(*RUN, "--sanitize", "all")


def test_mistaken_options_run_nothing(kiln):
    kiln.put("k.comp", PAST)
    assert "no check 'racy'" in kiln.refuses(*RUN, "--sanitize", "race,racy", status=2)
    assert "--sanitize" in kiln.refuses(*RUN, "--sanitize", "", status=2)
    assert "without --sanitize" in kiln.refuses(*RUN, "--report", "report.json", status=2)
    assert "cannot write" in kiln.refuses(*RUN, "--trace", "missing/trace.json")
    assert not (kiln.folder / "y.npy").exists()


def test_a_job_merges_the_findings_of_all_its_frames(kiln):
    read = [{"read": "y", "to": "y.npy"}]
    job = write_job(kiln, [step("$frame")], frames=4, setup=[step(1)], finish=read)
    for more in [(), ("--newest",)]:
        said = kiln.refuses("job", job, "--sanitize", "all", "--report", "report.json", *more)
        assert said.count("k.comp:8: out_of_range") == 1
        assert [line for line in said.splitlines() if line.startswith("shift")] == [
            f"shift {shift}" for shift in (1, 0, 1, 2, 3)
        ]
        (finding,) = json.loads(kiln.take("report.json"))["findings"]
        assert (finding["count"], finding["thread"]) == (1 + 1 + 2 + 3, [5, 0, 0])
        assert np.all(kiln.take("y.npy") == 1)


def test_profile_and_trace_have_every_step(kiln):
    every = {**step(0), "every": 67}  # so long a cycle that the frames are submitted one by one
    for rare in [[], [every]]:
        steps = [{"fill": "y", "value": 0}, {"repeat": 2, "steps": [step(0)]}, *rare]
        job = write_job(kiln, steps, frames=70)
        done = kiln.attempt("job", job, "--profile", "--trace", "trace.json")
        assert done.returncode == 0, done.stderr
        events = [e for e in json.loads(kiln.take("trace.json"))["traceEvents"] if e["ph"] == "X"]
        assert [(event["name"], event["args"]["frame"]) for event in events] == [
            (name, frame)
            for frame in range(70)
            for name in ["fill y", *["k.main"] * (2 + (bool(rare) and frame % 67 == 0))]
        ]
        ends = [event["ts"] + event["dur"] for event in events]
        assert all(after["ts"] > end - 0.01 for end, after in zip(ends, events[1:], strict=False))

        rows = [line.split() for line in done.stderr.splitlines() if "job.json:" in line]
        assert [int(row[2]) for row in rows] == [70, 140, *[2] * len(rare)]
        assert abs(sum(float(row[0].rstrip("%")) for row in rows) - 100) < 0.2
        total_ms = sum(event["dur"] for event in events) / 1000
        assert total_ms > 0 and abs(sum(float(row[1]) for row in rows) - total_ms) < 0.01

    assert "main" in kiln.attempt(*RUN, "--profile").stderr
