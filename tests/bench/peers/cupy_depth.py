"""The CuPy peer: runs the depth job in a CUDA context of its own, as workers.py asks it to.

Each job in flight has its own stream and its own pinned memory. In the mode `copies` a job is an
upload, a kernel and a download. In the mode `mapped` the kernel works on the pinned memory itself.
"""

import json
import sys
import time

import cupy
import cupyx
import numpy as np

THREADS = 256
GROUP_PIXELS = 4 * THREADS
OFFSET = np.float32(10)
STAMPS = 8  # pixels of a map that change before each job, and are checked after it
LEVELS = 1 << 16  # few enough that a depth's product with OFFSET is exact
MOST_WARM_UP_SECONDS = 0.2

# The same algorithm as depth.comp.
SOURCE = f"const unsigned THREADS = {THREADS}; const float OFFSET = {OFFSET};"
SOURCE += """
extern "C" __global__ void depth(const float4 *depths, float4 *positions, unsigned width)
{
    __shared__ float4 tile[3 * THREADS];
    unsigned thread = threadIdx.x;
    unsigned vector = blockIdx.x * THREADS + thread;
    float x = (float)(4 * vector % width);
    float y = (float)(4 * vector / width);
    float4 d = depths[vector];
    tile[3 * thread] = make_float4(x, y, d.x * OFFSET, x + 1);
    tile[3 * thread + 1] = make_float4(y, d.y * OFFSET, x + 2, y);
    tile[3 * thread + 2] = make_float4(d.z * OFFSET, x + 3, y, d.w * OFFSET);
    __syncthreads();
    for (unsigned i = thread; i < 3 * THREADS; i += THREADS) {
        positions[3 * THREADS * blockIdx.x + i] = tile[i];
    }
}
"""


class Load:
    def __init__(self, width: int, height: int, in_flight: int, mode: str) -> None:
        self.width, self.height, self.pixels = width, height, width * height
        if width % 4 or self.pixels % GROUP_PIXELS:
            raise ValueError(f"a map needs a multiple of 4 columns and of {GROUP_PIXELS} pixels")
        self.kernel = cupy.RawKernel(SOURCE, "depth")
        self.random = np.random.default_rng()
        self.wrong = 0
        self.copies = mode == "copies"
        self.depth = cupyx.empty_pinned((in_flight, self.pixels), np.float32)
        self.positions = cupyx.empty_pinned((in_flight, self.pixels, 3), np.float32)
        self.depth[:] = self.random.integers(LEVELS, size=self.depth.shape, dtype=np.uint16)
        self.depth /= LEVELS
        self.positions[:] = np.nan
        if self.copies:
            self.device_depth = cupy.empty(self.depth.shape, np.float32)
            self.device_positions = cupy.empty(self.positions.shape, np.float32)

        # Addresses are worked out once, so that the timed loop does the least that Python can.
        self.jobs = []
        for job in range(in_flight):
            host = bound = self.depth[job].ctypes.data, self.positions[job].ctypes.data
            if self.copies:
                bound = self.device_depth[job].data.ptr, self.device_positions[job].data.ptr
            arguments = np.uint64(bound[0]), np.uint64(bound[1]), np.uint32(width)
            self.jobs.append((cupy.cuda.Stream(non_blocking=True), host, bound, arguments))

    def time_round(self) -> float:
        """Runs every job in flight once, and returns the seconds that it took."""
        runtime, kernel, size = cupy.cuda.runtime, self.kernel, 4 * self.pixels
        grid, block = (self.pixels // GROUP_PIXELS,), (THREADS,)
        copy, up, down = runtime.memcpyAsync, runtime.memcpyHostToDevice, runtime.memcpyDeviceToHost
        several = len(self.jobs) > 1
        self.jobs[0][0].use()
        start = time.perf_counter()
        for stream, host, bound, arguments in self.jobs:
            if several:
                stream.use()
            if self.copies:
                copy(bound[0], host[0], size, up, stream.ptr)
                kernel(grid, block, arguments)
                copy(host[1], bound[1], 3 * size, down, stream.ptr)
            else:
                kernel(grid, block, arguments)
        for job in self.jobs:
            job[0].synchronize()
        return time.perf_counter() - start

    def run(self, seconds: float) -> dict[str, float]:
        spacing = self.pixels // STAMPS
        latencies: list[float] = []
        start = time.perf_counter()
        while not latencies or time.perf_counter() - start < seconds:
            stamps = slice(int(self.random.integers(spacing)), None, spacing)
            changed = (self.depth[:, stamps] + np.float32(3 / 8)) % 1
            self.depth[:, stamps] = changed
            latencies.append(self.time_round())
            self.wrong += int(np.count_nonzero(self.positions[:, stamps, 2] != changed * OFFSET))
        elapsed = time.perf_counter() - start
        return {
            "jobs": len(latencies) * len(self.jobs),
            "seconds": elapsed,
            "p50_us": float(np.percentile(latencies, 50)) * 1e6,
            "p99_us": float(np.percentile(latencies, 99)) * 1e6,
        }

    def check_whole(self) -> None:
        grid = self.positions.reshape(-1, self.height, self.width, 3)
        wrong = grid[..., 0] != np.arange(self.width, dtype=np.float32)
        wrong |= grid[..., 1] != np.arange(self.height, dtype=np.float32)[:, None]
        wrong |= grid[..., 2] != self.depth.reshape(wrong.shape) * OFFSET
        self.wrong += int(np.count_nonzero(wrong))


def main() -> None:
    while request := sys.stdin.readline():
        width, height, in_flight, seconds, mode = request.split()
        load = Load(int(width), int(height), int(in_flight), mode)
        load.run(min(MOST_WARM_UP_SECONDS, float(seconds) / 5))
        print("ready", flush=True)
        if sys.stdin.readline():
            report = load.run(float(seconds))
            load.check_whole()
            print(json.dumps({**report, "wrong": load.wrong}), flush=True)


if __name__ == "__main__":
    main()
