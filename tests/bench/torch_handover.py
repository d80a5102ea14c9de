"""Times a resident 1080p depth map's cloud into a CUDA tensor of PyTorch's, and prints JSON."""

import json
import sys
from collections.abc import Callable
from typing import Any

import kiln
import numpy as np
import torch
from suite import seconds_per_run

WIDTH, HEIGHT, FOCAL = 1920, 1080, 1400


def main(address: str, seconds: float) -> None:
    stored = np.random.default_rng().integers(500, 5000, (HEIGHT, WIDTH)).astype("u2")
    y, x = np.indices(stored.shape)
    rays = np.dstack([(x - WIDTH / 2) / FOCAL, (y - HEIGHT / 2) / FOCAL, np.ones(x.shape)])
    expected = (rays * stored[..., None] / 1000).reshape(-1, 3)
    gpu = kiln.connect(address)
    depth = gpu.buffer(stored)

    def cloud_into(points: Any) -> kiln.Job:
        job = gpu.job()
        camera = (FOCAL, FOCAL, WIDTH / 2, HEIGHT / 2)
        settings = {"width": WIDTH, "height": HEIGHT, "intrinsics": camera, "scale": 1000}
        job.builtin("cloud", depth=depth, points=points, count=gpu.zeros((), "u4"), **settings)
        return job.prepare()

    exported, plain = gpu.zeros(expected.shape), gpu.zeros(expected.shape)
    shared, array = gpu.shared(expected.shape), np.empty(expected.shape, "f4")
    torch.cuda.cudart().cudaHostRegister(shared.ctypes.data, shared.nbytes, 0)
    jobs = [cloud_into(points) for points in (exported, plain, shared)]
    kept = torch.from_dlpack(exported)

    def in_place() -> Any:
        jobs[0].run()
        return kept

    def by_dlpack() -> Any:
        jobs[0].run()
        return torch.from_dlpack(exported)

    def by_reading() -> Any:
        jobs[1].run()
        return torch.from_numpy(plain.read(out=array)).cuda()

    def by_pinned_memory() -> Any:
        jobs[2].run()
        return torch.from_numpy(shared).cuda()

    def measure(way: Callable[[], Any]) -> float:
        def run_many(runs: int) -> None:
            for _ in range(runs):
                way()
            torch.cuda.synchronize()

        time = seconds_per_run(run_many, seconds)
        way().zero_()
        if not np.allclose(way().cpu().numpy(), expected, atol=1e-5):
            sys.exit(f"{way.__name__} gave a wrong cloud")
        return time * 1e6

    ways = (in_place, by_dlpack, by_reading, by_pinned_memory)
    print(json.dumps({way.__name__: measure(way) for way in ways}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
