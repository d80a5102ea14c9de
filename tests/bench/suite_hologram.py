"""A hologram of a moving scene, with every frame read back before the next is asked for."""

import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from suite import MeasureError, Results, Setup

sys.path.append(str(Path(__file__).resolve().parents[2] / "client" / "python"))

SIDE, WIDTH, HEIGHT = 512, 1920, 1080
WORK = f"hologram of {SIDE}x{SIDE} cubes at {WIDTH}x{HEIGHT}, read back"
METHODS = {"Kiln": "auto", "Kiln, graphics pipeline": "graphics"}
CHECKED = np.s_[::30, ::30]  # the pixels that are checked in every frame


def looks_right(pixels: NDArray[np.uint8]) -> bool:
    """Much of it is lit, and redder on the left than on the right."""
    left, right = np.hsplit(pixels[..., 0], 2)
    return bool(0.1 < (pixels[..., 2] > 40).mean() < 0.9 and left.sum() > right.sum())


def frames_per_second(setup: Setup, method: str) -> float:
    import kiln  # the other suites run without the package's library

    try:
        with kiln.connect(setup.address) as gpu:
            picture = gpu.shared((HEIGHT, WIDTH, 4), np.uint8)
            texture, positions = gpu.texture(picture), gpu.zeros((SIDE, SIDE, 3))
            grid = {"depth": gpu.zeros((SIDE, SIDE)), "width": SIDE, "height": SIDE}
            look = {"width": SIDE, "size": 1, "surface": True, "method": method}
            job = gpu.job()
            camera = job.builtin("depth_camera", time=0.0, **grid)
            job.builtin("depth", positions=positions, offset=SIDE, **grid)
            job.builtin("draw", positions=positions, to=texture, **look)
            job.copy(picture, texture)
            job.prepare().run()

            frames = [picture[CHECKED].copy()]
            start = time.perf_counter()
            while (seconds := time.perf_counter() - start) < 3 * setup.seconds:
                camera.set(time=len(frames) / 60)
                job.run()
                frames.append(picture.view(np.uint32)[CHECKED].copy().view(np.uint8))
    except kiln.Error as error:
        raise MeasureError(str(error)) from error
    wrong = sum(
        np.array_equal(frame, last) or not looks_right(frame) for last, frame in pairwise(frames)
    )
    if wrong:
        raise MeasureError(f"{wrong} of {len(frames)} pictures were wrong or stood still")
    return (len(frames) - 1) / seconds


def run(setup: Setup, results: Results) -> None:
    for contender, method in METHODS.items():
        with results.attempt(f"{contender}: {WORK}"):
            results.record(WORK, "frames/s", contender, frames_per_second(setup, method))
