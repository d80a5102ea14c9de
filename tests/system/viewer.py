"""Runs `kiln view`, and asks it for what its page would."""

import json
import struct
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import numpy as np
from harness import COMPLAINT, KILN, eventually

OPENER = build_opener(ProxyHandler({}))

COUNTER = """#pragma kernel Count
#pragma kernel Paint
#include "amount.hlsl"
StructuredBuffer<float> Before; RWStructuredBuffer<float> After; RWTexture2D<float4> Picture;
float gain; uint unset; bool negate;
[numthreads(4, 1, 1)] void Count(uint i : SV_DispatchThreadID) {
    After[i] = Before[i] + (negate ? -gain : gain) * AMOUNT + unset;
}
[numthreads(1, 1, 1)] void Paint(uint2 p : SV_DispatchThreadID) {
    Picture[p] = float4(Before[p.x], p.y, 0, 1);
}
"""
COUNTER_JOB = {
    "shaders": {"sim": "counter.compute"},
    "resources": {
        "Before": {"values": [0, 10, 20, 30]},
        "After": {"count": 4},
        "Picture": {"size": [4, 2], "format": "rgba32f"},
    },
    "set": {"gain": 1},
    "frames": 20,
    "steps": [
        {"run": "sim.Count", "threads": [4]},
        {"swap": ["Before", "After"]},
        {"run": "sim.Paint", "threads": "Picture", "every": 10},
        {"read": "Picture", "to": "{frame}.png", "range": [0, 40], "flip": True, "every": 10},
        {"fill": "Picture", "every": 10},
        {"read": "Before", "to": "-"},
    ],
}


def put_counter(kiln):
    """Writes a job in which each frame adds `gain` times AMOUNT to four numbers."""
    kiln.put("counter.compute", COUNTER)
    kiln.put("amount.hlsl", "#define AMOUNT 1\n")
    return kiln.put("job.json", json.dumps(COUNTER_JOB))


class Viewer:
    def __init__(self, url):
        self.url = url

    def post(self, name, **body):
        with OPENER.open(self.url + name, json.dumps(body).encode(), timeout=180) as response:
            return response.read()

    def do(self, action, **more):
        self.post("command", action=action, **more)

    def show(self, **request):
        reply = self.post("frame", **request)
        (length,) = struct.unpack_from("<I", reply)
        return json.loads(reply[4 : 4 + length]), reply[4 + length :]

    def state(self):
        return self.show()[0]

    def source(self, name):
        return next(each for each in self.state()["sources"] if each["name"] == name)

    def read(self, name, dtype="f4", **request):
        request = {"source": self.source(name)["id"], "count": 1 << 20, **request}
        return np.frombuffer(self.show(**request)[1], dtype).tolist()

    def draw(self, name, **changes):
        camera = {"width": 64, "height": 48, "yaw": 0, "pitch": 0, "zoom": 1, "pan": [0, 0]}
        camera |= {"up": "-y", "cull": False, **changes}
        state, pixels = self.show(source=self.source(name)["id"], camera=camera)
        assert "failure" not in state
        return np.frombuffer(pixels, "u1").reshape(48, 64, 4)[..., :3].astype(int), state["shown"]

    def set(self, name, value):
        (control,) = (each for each in self.state()["controls"] if each["name"] == name)
        self.do("set", control=control["id"], value=value)

    def messages(self, kind):
        return [each for each in self.state()["messages"] if each["kind"] == kind]

    @contextmanager
    def reloading(self):
        """Waits for the reload that the block causes. The scene must be paused."""
        before = self.state()["revision"]
        yield
        eventually(lambda: self.state()["revision"] > before)


@contextmanager
def view(kiln, *words):
    command = [KILN, "--connect", kiln.daemon.address, "view", *map(str, words)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=kiln.folder, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            assert url, process.stderr.read()
            yield Viewer(url)
        finally:
            process.terminate()
        output, errors = process.communicate()
    assert (process.returncode, output) == (0, ""), errors
    assert not COMPLAINT.search(errors), errors
