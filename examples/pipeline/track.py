"""The consumer: prints where the ball is, from the newest version of `near`."""

import kiln


def main() -> None:
    with kiln.connect() as gpu:
        for version, points in gpu.watch("near", newest=True):
            ball = points[points[:, 2] > 0]
            if len(ball):
                x, y, z = ball.mean(axis=0, dtype=float)
                print(f"{version}: the ball is at {x:+.2f}, {y:+.2f}, {z:.2f} m", flush=True)


if __name__ == "__main__":
    main()
