"""Depth maps with holes, and the point clouds that they should give."""

import numpy as np
from arrays import assert_near

CAMERA = [520.9, 521.0, 3.25, 2.5]
CLOUD = ("--intrinsics", ",".join(map(str, CAMERA)))
TOPS = {"uint16": 65535, "float16": 65504}


def random_map(shape, dtype="u2", holes=0.3):
    random = np.random.default_rng(shape)
    stored = random.integers(1, 250 if dtype == "u1" else 5000, shape, "u2").astype(dtype)
    stored[random.random(shape, "f4") < holes] = 0
    return stored


def is_kept(stored):
    return np.isfinite(stored) & (stored > 0) & (stored != TOPS.get(stored.dtype.name, -1))


def points_of(stored, scale, kept=None):
    y, x = np.nonzero(is_kept(stored) if kept is None else kept)
    d = stored[y, x].astype("f8") / scale
    fx, fy, cx, cy = CAMERA
    return np.stack([(x - cx) * d / fx, (y - cy) * d / fy, d], -1)


def assert_points(got, wanted):
    assert got.dtype == np.float32
    assert got.shape == wanted.shape
    assert_near(got, wanted, 2e-6 * (1 + np.abs(wanted).max(1, keepdims=True)))
