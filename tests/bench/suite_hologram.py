"""A hologram of a moving scene, with every frame read back before the next is asked for."""

import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from suite import Results, Row, Setup

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))
from wire import BUFFER, RefusedError, Wire

SIDE, WIDTH, HEIGHT = 512, 1920, 1080
WORK = f"hologram of {SIDE}x{SIDE} cubes at {WIDTH}x{HEIGHT}, read back"
DEPTH, POSITIONS, PICTURE = ({"id": number} for number in (1, 2, 3))


def render(wire: Wire, frame: int) -> bytes:
    grid = {"depth": DEPTH, "width": SIDE, "height": SIDE}
    look = {"width": SIDE, "size": 1, "surface": True}
    return wire.job(
        {"op": "depth_camera", "args": {**grid, "time": frame / 60}},
        {"op": "depth", "args": {**grid, "positions": POSITIONS, "offset": SIDE}},
        {"op": "draw", "args": {**look, "positions": POSITIONS, "to": PICTURE}},
        {"op": "read", "args": {"from": PICTURE}},
    )[0]


def looks_right(picture: bytes) -> bool:
    """Much of it is lit, and redder on the left than on the right."""
    pixels = np.frombuffer(picture, np.uint8).reshape(HEIGHT, WIDTH, 4)[::16, ::16]
    left, right = np.hsplit(pixels[..., 0], 2)
    return bool(0.1 < (pixels[..., 2] > 40).mean() < 0.9 and left.mean() > right.mean())


def run(setup: Setup, results: Results) -> None:
    try:
        with closing(Wire(setup.address.removeprefix("unix:"))) as wire:
            wire.call(BUFFER, {**DEPTH, "size": 4 * SIDE * SIDE})
            wire.call(BUFFER, {**POSITIONS, "size": 12 * SIDE * SIDE})
            texture = {"texture": "2d", "format": "rgba8", "extent": [WIDTH, HEIGHT, 1]}
            wire.call(BUFFER, PICTURE | texture)
            last, frames, wrong = render(wire, 0), 0, 0
            start = time.perf_counter()
            while (seconds := time.perf_counter() - start) < 3 * setup.seconds:
                frames += 1
                picture = render(wire, frames)
                wrong += picture == last or not looks_right(picture)
                last = picture
    except RefusedError as error:
        results.failures.append(f"{WORK}: {error}")
        return
    if wrong:
        results.failures.append(f"{WORK}: {wrong} of {frames} pictures were wrong or stood still")
    results.rows.append(Row(WORK, "frames/s", {"Kiln": frames / seconds}))
