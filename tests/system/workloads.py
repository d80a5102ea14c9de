"""Kernels that keep the engine busy, for the tests of the daemon itself."""

from wire import KERNEL

KERNEL_ID = 100
MIX = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };
layout(push_constant) uniform Push { uint factor; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    target[i] = target[i] * factor + source[i] + 1;
}
"""
SLOW = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { float values[]; };
void main() { for (int i = 0; i < 60000; i++) values[0] = sin(values[i & 63]); }
"""


def load(wire, source=MIX):
    files = [{"name": "test.comp", "text": source}]
    wire.call(KERNEL, {"id": KERNEL_ID, "language": "glsl", "files": files})
