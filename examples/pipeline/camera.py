"""The producer: publishes depth frames of a ball that swings before a wall, as the name `raw`."""

import itertools
import sys
import time

import kiln
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, RATE = 320, 240, 30


def film(seconds: float) -> NDArray[np.uint16]:
    """Depths in millimetres."""
    y, x = np.indices((HEIGHT, WIDTH))
    distance = np.hypot(x - WIDTH / 2 - 90 * np.sin(seconds), y - HEIGHT / 2)
    return np.where(distance < 40, 1000, 3000).astype(np.uint16)


def main(frames: int | None) -> None:
    with kiln.connect() as gpu:
        raw = gpu.buffer(film(0))
        raw.publish("raw")
        for frame in itertools.islice(itertools.count(1), frames):
            time.sleep(1 / RATE)
            raw.write(film(frame / RATE))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
