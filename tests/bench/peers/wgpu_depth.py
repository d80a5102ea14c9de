"""The wgpu-py peer: runs the depth job on a WebGPU device of its own, as workers.py asks it to.

A job writes its depths to the queue, submits one dispatch and maps the result. In the mode `copies`
the result is copied to a buffer that can be mapped, as WebGPU demands. In the mode `mapped` the
kernel writes to such a buffer, which is an extension of wgpu's.
"""

import json
import sys
import time
from collections import deque
from typing import Any

import numpy as np
import wgpu

THREADS = 256
GROUP_PIXELS = 4 * THREADS
OFFSET = np.float32(10)
STAMPS = 8  # pixels of a map that change before each job, and are checked after it
LEVELS = 1 << 16  # few enough that a depth's product with OFFSET is exact
MOST_WARM_UP_SECONDS = 0.2

# The same algorithm as depth.comp. WIDTH is put before it.
SOURCE = f"const THREADS = {THREADS}u; const OFFSET = {OFFSET};"
SOURCE += """
@group(0) @binding(0) var<storage, read> depths: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> positions: array<vec4f>;
var<workgroup> tile: array<vec4f, 3 * THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let vector = group.x * THREADS + thread;
    let x = f32(4 * vector % WIDTH);
    let y = f32(4 * vector / WIDTH);
    let z = depths[vector] * OFFSET;
    tile[3 * thread] = vec4f(x, y, z.x, x + 1);
    tile[3 * thread + 1] = vec4f(y, z.y, x + 2, y);
    tile[3 * thread + 2] = vec4f(z.z, x + 3, y, z.w);
    workgroupBarrier();
    for (var i = thread; i < 3 * THREADS; i += THREADS) {
        positions[3 * THREADS * group.x + i] = tile[i];
    }
}
"""
RANDOM = np.random.default_rng()


class Slot:
    def __init__(self, device: Any, pipeline: Any, width: int, height: int, mode: str) -> None:
        self.device, self.pipeline, self.width, self.pixels = (
            device,
            pipeline,
            width,
            width * height,
        )
        self.depth = RANDOM.integers(LEVELS, size=self.pixels, dtype=np.uint16) / np.float32(LEVELS)
        size = self.depth.nbytes
        self.input = device.create_buffer(size=size, usage="STORAGE|COPY_DST")
        if mode == "copies":
            self.output = device.create_buffer(size=3 * size, usage="STORAGE|COPY_SRC")
            self.result = device.create_buffer(size=3 * size, usage="MAP_READ|COPY_DST")
        else:
            self.output = self.result = device.create_buffer(
                size=3 * size, usage="STORAGE|MAP_READ"
            )
        entries = [
            {"binding": binding, "resource": {"buffer": buffer, "offset": 0, "size": buffer.size}}
            for binding, buffer in enumerate((self.input, self.output))
        ]
        layout = pipeline.get_bind_group_layout(0)
        self.bindings = device.create_bind_group(layout=layout, entries=entries)

    def submit(self) -> None:
        spacing = self.pixels // STAMPS
        self.stamps = slice(int(RANDOM.integers(spacing)), None, spacing)
        self.depth[self.stamps] = (self.depth[self.stamps] + np.float32(3 / 8)) % 1
        self.submitted = time.perf_counter()
        self.device.queue.write_buffer(self.input, 0, self.depth)
        encoder = self.device.create_command_encoder()
        compute = encoder.begin_compute_pass()
        compute.set_pipeline(self.pipeline)
        compute.set_bind_group(0, self.bindings)
        compute.dispatch_workgroups(self.pixels // GROUP_PIXELS)
        compute.end()
        if self.result is not self.output:
            encoder.copy_buffer_to_buffer(self.output, 0, self.result, 0, self.result.size)
        self.device.queue.submit([encoder.finish()])
        self.mapping = self.result.map_async("READ_NOSYNC")  # READ would submit once more

    def count_wrong(self, whole: bool) -> int:
        positions = np.frombuffer(self.result.read_mapped(copy=False), np.float32).reshape(-1, 3)
        checked = slice(None) if whole else self.stamps
        wrong = positions[checked, 2] != self.depth[checked] * OFFSET
        if whole:
            grid = positions.reshape(-1, self.width, 3)
            wrong |= (grid[..., 0] != np.arange(self.width, dtype=np.float32)).ravel()
            wrong |= (grid[..., 1] != np.arange(len(grid), dtype=np.float32)[:, None]).ravel()
        return int(np.count_nonzero(wrong))


def run(slots: list[Slot], seconds: float) -> dict[str, float]:
    latencies, wrong = [], 0
    start = ended = time.perf_counter()
    for slot in slots:
        slot.submit()
    pending = deque(slots)
    while pending:
        slot = pending.popleft()
        slot.mapping.sync_wait()
        ended = time.perf_counter()
        latencies.append(ended - slot.submitted)
        if ended - start < seconds:
            wrong += slot.count_wrong(whole=False)
            slot.result.unmap()
            slot.submit()
            pending.append(slot)
    for slot in slots:
        wrong += slot.count_wrong(whole=True)
        slot.result.unmap()
    return {
        "jobs": len(latencies),
        "seconds": ended - start,
        "p50_us": float(np.percentile(latencies, 50)) * 1e6,
        "p99_us": float(np.percentile(latencies, 99)) * 1e6,
        "wrong": wrong,
    }


def main() -> None:
    adapter = wgpu.gpu.request_adapter_sync(power_preference="high-performance")
    device = adapter.request_device_sync(
        required_features=["mappable-primary-buffers"], required_limits=adapter.limits
    )
    while request := sys.stdin.readline():
        width, height, in_flight, seconds, mode = request.split()
        module = device.create_shader_module(code=f"const WIDTH = {width}u; {SOURCE}")
        pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
        shape = int(width), int(height)
        slots = [Slot(device, pipeline, *shape, mode) for _ in range(int(in_flight))]
        warm_up = run(slots, min(MOST_WARM_UP_SECONDS, float(seconds) / 5))
        print("ready", flush=True)
        if sys.stdin.readline():
            report = run(slots, float(seconds))
            report["wrong"] += warm_up["wrong"]
            print(json.dumps({**report, "device": adapter.info["device"]}), flush=True)


if __name__ == "__main__":
    main()
