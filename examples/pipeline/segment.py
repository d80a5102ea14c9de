"""A stage: has the daemon turn each version of `raw` into the near points, as the name `near`.

The frames never pass through this program, which only keeps the stage alive.
"""

import kiln

CAMERA = (280, 280, 159.5, 119.5)


def main() -> None:
    with kiln.connect() as gpu:
        with gpu.watch("raw", read=False) as watch:
            next(watch)  # the camera may start later
        raw = gpu.open("raw")
        height, width = raw.shape
        near = gpu.zeros((height * width, 3))
        near.publish("near")

        job = gpu.job()
        job.fill(near, 0)
        job.builtin(
            "cloud",
            depth=raw,
            width=width,
            height=height,
            intrinsics=CAMERA,
            scale=1000,
            max_depth=2,
            points=near,
            count=near.counter,
        )
        for _ in gpu.stream(job.prepare(), on=raw):
            pass


if __name__ == "__main__":
    main()
