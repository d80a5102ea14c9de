"""kiln buffer watch, and job files whose frames follow a name."""

import json
import subprocess
from contextlib import contextmanager

import numpy as np
from harness import COMPLAINT, KILN, eventually

TWICE = """StructuredBuffer<float> In; RWStructuredBuffer<float> Out;
[numthreads(2, 1, 1)] void M(uint i : SV_DispatchThreadID) { Out[i] = 2 * In[i]; }"""


@contextmanager
def running(kiln, *words):
    """A command that must end well by itself."""
    command = [KILN, "--connect", kiln.daemon.address, *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=kiln.folder, **pipes) as process:
        try:
            yield process
            errors = process.communicate(timeout=180)[1]
            assert process.returncode == 0 and not COMPLAINT.search(errors), errors
        finally:
            process.kill()


def put(kiln, name, values, *flags):
    kiln("buffer", "put", name, kiln.put("v.npy", np.array(values, "f4")), *flags)


def stage(**more):
    resources = {"In": {"named": "raw"}, "Out": {"count": 2, "publish": "doubled"}}
    steps = [{"run": "s", "threads": [2]}]
    job = {"shaders": {"s": "twice.compute"}, "resources": resources, "on": "In", "steps": steps}
    return json.dumps({**job, **more})


def test_versions_become_files_and_lines(kiln):
    put(kiln, "x", [1])
    with (
        running(kiln, "buffer", "watch", "x", "-o", "x-{version}.npy", "--count", 3),
        running(kiln, "buffer", "watch", "x", "--count", 2) as lines,
    ):
        eventually((kiln.folder / "x-1.npy").exists)
        assert lines.stdout.readline().split()[0] == "1"
        put(kiln, "x", [[2, 2]])
        put(kiln, "x", [3], "--mappable")
        assert lines.stdout.readline().endswith(" 8 bytes\n")
    assert [kiln.take(f"x-{n}.npy").tolist() for n in (1, 2, 3)] == [[1], [[2, 2]], [3]]
    [entry] = json.loads(kiln("buffer", "list", "--json"))
    assert (entry["version"], entry["mappable"]) == (3, True)
    assert "cannot write" in kiln.refuses("buffer", "watch", "x", "-o", "absent/{version}.npy")


def test_a_job_file_is_a_stage(kiln):
    put(kiln, "raw", [1, 2])
    kiln.put("twice.compute", TWICE)
    kiln("job", kiln.put("stage.json", stage(frames=2)), "--check")
    assert "doubled" not in kiln("buffer", "list")
    with running(kiln, "job", "stage.json"):
        eventually(lambda: kiln.attempt("sum", "@doubled").stdout == "6\n")
        put(kiln, "raw", [5, 7])
    assert kiln.array("buffer", "get", "doubled").tolist() == [10, 14]


def test_mistakes_in_a_stage_are_located(kiln):
    put(kiln, "raw", [1, 2])
    kiln.put("twice.compute", TWICE)
    unnamed = {"In": {"count": 2}, "Out": {"count": 2}}
    for more, words in [
        ({"on": "Absent"}, "Absent"),
        ({"resources": unnamed}, "'named' or 'publish'"),
        ({"finish": [{"read": "Out", "to": "-"}]}, "with 'on', this needs a number of frames"),
    ]:
        message = kiln.refuses("job", kiln.put("stage.json", stage(**more)))
        assert "stage.json:1" in message and words in message
