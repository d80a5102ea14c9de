"""Times one prepared 32x32 depth job at a time through the Python client, and prints JSON."""

import json
import sys
import time

import kiln
import numpy as np

SIDE, OFFSET = 32, 10


def main(address: str, seconds: float) -> None:
    random = np.random.default_rng()
    times = []
    with kiln.connect(address) as gpu:
        depth, positions = gpu.shared((SIDE, SIDE)), gpu.shared((SIDE, SIDE, 3))
        job = gpu.job()
        job.builtin("depth", depth=depth, positions=positions, width=SIDE, height=SIDE)
        job.prepare()
        rows, columns = np.indices((SIDE, SIDE))
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            depth[:] = random.random((SIDE, SIDE), np.float32)
            for _ in range(100):  # back to back, as `kiln bench` runs them
                positions[-1, -1, 0] = 0
                start = time.perf_counter_ns()
                job.run()
                times.append(time.perf_counter_ns() - start)
                if positions[-1, -1, 0] != SIDE - 1:
                    sys.exit("a run left no result")
            if not np.allclose(positions, np.dstack([columns, rows, depth * OFFSET])):
                sys.exit("the positions are wrong")
    median, tail = np.percentile(times, [50, 99]) / 1000
    print(json.dumps({"p50_us": median, "p99_us": tail}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
