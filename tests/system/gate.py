"""A job that holds the GPU until the test lets it go, so that no test depends on timing."""

import mmap
from contextlib import closing, contextmanager

import pytest
from harness import eventually
from protocol import SHARED_UNIT, dispatch, glsl, memfd, read, span
from wire import BUFFER, JOB, KERNEL, Wire

# It gives up by itself after some seconds. Its groups are many and short, since lavapipe cuts long
# loops and a GPU cannot interrupt a group. They are full: an idle lane would never see it open.
GATE = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) coherent volatile buffer Gate { uint entered; uint open; } gate;
layout(push_constant) uniform Push { uint turns; };
void main() {
    gate.entered = 1;
    memoryBarrierBuffer();
    for (uint i = 0; i < turns && gate.open == 0; i++) {}
}
"""


class Gate:
    def __init__(self, wire, memory):
        self.wire, self.memory = wire, memory
        on_cpu = wire.welcome["device_type"] == "cpu"
        size = {"@groups": [60000, 1 if on_cpu else 40], "turns": 60000 if on_cpu else 200}
        self.step = dispatch(2, gate=span(1), **size)

    def hold(self, *more_steps):
        """Returns the job's tag, once the job is running."""
        self.memory[:8] = bytes(8)
        tag = self.wire.send(JOB, {"steps": [*more_steps, self.step]})
        eventually(lambda: self.memory[0] == 1)
        return tag

    def open(self):
        self.memory[4] = 1


@contextmanager
def gate(daemon, source=GATE):
    with closing(Wire(daemon.socket)) as wire, memfd(SHARED_UNIT) as descriptor:
        if "shared_memory" not in wire.welcome["features"]:
            pytest.skip("the device cannot see a client's memory")
        wire.call(BUFFER, {"id": 1, "size": 8}, descriptor=descriptor)
        wire.call(KERNEL, glsl(2, source))
        wire.job(read(1))  # a driver may allocate nothing while the GPU is held
        made = Gate(wire, mmap.mmap(descriptor, SHARED_UNIT))
        try:
            yield made
        finally:
            made.open()
