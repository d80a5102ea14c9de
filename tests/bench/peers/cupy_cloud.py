"""The CuPy peer of kiln_cloud.c: raw 16-bit frames to clouds, as workers.py asks for them.

Each frame in flight has its own stream and pinned memory, and takes two kernels. In the mode
`mapped` they work on the pinned memory itself. In the mode `copies` the frame is uploaded, and the
count and all the room for points are downloaded, since asking for the count first would stall.
"""

import json
import random
import sys
import time

import cupy
import cupyx
import numpy as np

THREADS = 256
TILE = 4 * THREADS
HOLE_ONE_IN, FARTHEST = 10, 8000
FOCAL, CX, CY = 525.0, 319.5, 239.5
WARM_UP_SECONDS = 0.3

SOURCE = f"""
const unsigned THREADS = {THREADS}, TILE = {TILE}, ALL = 0xffffffffu;
#define FOCAL {FOCAL}f
#define CX {CX}f
#define CY {CY}f
"""
SOURCE += """
__device__ unsigned kept(unsigned value) { return value != 0 && value != 65535; }

// The sum over the threads before this one, and over the whole block.
__device__ unsigned scan_block(unsigned value, unsigned &total)
{
    __shared__ unsigned warps[THREADS / 32];
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, sum = value;
    for (unsigned step = 1; step < 32; step *= 2) {
        unsigned other = __shfl_up_sync(ALL, sum, step);
        sum += lane >= step ? other : 0;
    }
    if (lane == 31) {
        warps[warp] = sum;
    }
    __syncthreads();
    total = 0;
    for (unsigned i = 0; i < THREADS / 32; i++) {
        sum += i < warp ? warps[i] : 0;
        total += warps[i];
    }
    __syncthreads();
    return sum - value;
}

extern "C" __global__ void sift(const ushort4 *map, ushort4 *copy, unsigned *counts)
{
    unsigned vector = blockIdx.x * THREADS + threadIdx.x, total;
    ushort4 v = map[vector];
    copy[vector] = v;
    scan_block(kept(v.x) + kept(v.y) + kept(v.z) + kept(v.w), total);
    if (threadIdx.x == 0) {
        counts[blockIdx.x] = total;
    }
}

extern "C" __global__ void place(const ushort4 *copy, const unsigned *counts, float *points,
                                 unsigned *count, unsigned width)
{
    __shared__ float tile[3 * TILE];
    unsigned vector = blockIdx.x * THREADS + threadIdx.x, earlier = 0, start, total;
    for (unsigned i = threadIdx.x; i < blockIdx.x; i += THREADS) {
        earlier += counts[i];
    }
    scan_block(earlier, start);
    ushort4 v = copy[vector];
    unsigned values[4] = {v.x, v.y, v.z, v.w};
    unsigned at = 3 * scan_block(kept(v.x) + kept(v.y) + kept(v.z) + kept(v.w), total);
    for (unsigned i = 0; i < 4; i++) {
        if (kept(values[i])) {
            unsigned pixel = 4 * vector + i;
            float z = (float)values[i] / 1000.0f;
            tile[at++] = ((float)(pixel % width) - CX) * z / FOCAL;
            tile[at++] = ((float)(pixel / width) - CY) * z / FOCAL;
            tile[at++] = z;
        }
    }
    __syncthreads();
    unsigned first = 3 * start, end = first + 3 * total;
    for (unsigned word = first / 32 * 32 + threadIdx.x; word < end; word += THREADS) {
        if (word >= first) {
            points[word] = tile[word - first];
        }
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
        *count = start + total;
    }
}
"""


class Slot:
    def __init__(self, width: int, height: int, copies: bool) -> None:
        pixels = width * height
        if pixels % TILE:
            raise ValueError(f"a frame needs a multiple of {TILE} pixels")
        self.width, self.copies, self.grid = width, copies, (pixels // TILE,)
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.sift, self.place = cupy.RawKernel(SOURCE, "sift"), cupy.RawKernel(SOURCE, "place")

        generator = np.random.default_rng()
        self.map = cupyx.empty_pinned((pixels,), np.uint16)
        self.map[:] = generator.integers(1, FARTHEST + 1, pixels)
        self.map[generator.integers(HOLE_ONE_IN, size=pixels) == 0] = 0
        self.map[-1] = 1
        self.expected = int(np.count_nonzero(self.map))
        # The count follows the points, so that one copy brings both.
        self.result = cupyx.empty_pinned((3 * pixels + 1,), np.float32)
        self.result[:] = np.nan
        self.count = self.result[-1:].view(np.uint32)

        # Addresses are worked out once, so that the timed loop does the least that Python can.
        sizes = self.map.nbytes, self.map.nbytes, 4 * self.grid[0], self.result.nbytes
        self.memory = [cupy.cuda.alloc(size) for size in sizes]
        source, copy, counts, result = (memory.ptr for memory in self.memory)
        runtime, stream = cupy.cuda.runtime, self.stream.ptr
        up, down = runtime.memcpyHostToDevice, runtime.memcpyDeviceToHost
        self.upload = source, self.map.ctypes.data, self.map.nbytes, up, stream
        self.download = self.result.ctypes.data, result, self.result.nbytes, down, stream
        if not copies:
            source, result = self.map.ctypes.data, self.result.ctypes.data
        self.sift_arguments = tuple(map(np.uint64, (source, copy, counts)))
        pointers = copy, counts, result, result + 12 * pixels
        self.place_arguments = (*map(np.uint64, pointers), np.uint32(width))

    def submit(self) -> None:
        """Changes the frame as kiln_cloud.c does."""
        was_hole = not self.map[0]
        self.expected += 1 if was_hole else -1
        self.map[0] = random.randint(1, FARTHEST) if was_hole else 0
        self.map[-1] = random.randint(1, FARTHEST)
        self.stream.use()
        if self.copies:
            cupy.cuda.runtime.memcpyAsync(*self.upload)
        self.sift(self.grid, (THREADS,), self.sift_arguments)
        self.place(self.grid, (THREADS,), self.place_arguments)
        if self.copies:
            cupy.cuda.runtime.memcpyAsync(*self.download)

    def finish(self) -> bool:
        """Waits for the frame, and says whether its count and its last point are right."""
        self.stream.synchronize()
        miss = self.result.item(3 * self.expected - 1) - self.map.item(-1) / 1000
        return bool(self.count.item(0) == self.expected and abs(miss) <= 1e-5)

    def count_wrong(self) -> int:
        pixel = np.flatnonzero(self.map)
        y, x = np.divmod(pixel, self.width)
        z = self.map[pixel] / 1000
        wanted = np.stack([(x - CX) * z / FOCAL, (y - CY) * z / FOCAL, z], -1).ravel()
        return int(np.count_nonzero(~(np.abs(self.result[: wanted.size] - wanted) <= 1e-5)))


def run(slots: list[Slot], seconds: float) -> dict[str, float]:
    frames, wrong, start = len(slots), 0, time.perf_counter()
    for slot in slots:
        slot.submit()
    while time.perf_counter() - start < seconds:
        for slot in slots:
            wrong += not slot.finish()
            slot.submit()
        frames += len(slots)
    wrong += sum(not slot.finish() for slot in slots)
    return {"frames": frames, "seconds": time.perf_counter() - start, "wrong": wrong}


def main() -> None:
    while request := sys.stdin.readline():
        width, height, in_flight, seconds, mode = request.split()
        slots = [Slot(int(width), int(height), mode == "copies") for _ in range(int(in_flight))]
        run(slots, 0)  # compiles
        run(slots, WARM_UP_SECONDS)
        print("ready", flush=True)
        if sys.stdin.readline():
            report = run(slots, float(seconds))
            report["wrong"] += sum(slot.count_wrong() for slot in slots)
            print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
