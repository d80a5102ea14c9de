"""kiln depth against NumPy, over shared memory and through the socket."""

import numpy as np
import pytest
from harness import Command


@pytest.fixture
def kiln(either_daemon, tmp_path):
    return Command(either_daemon, tmp_path)


def check(kiln, stored, z, *options, rtol=1e-6):
    got = kiln.array("depth", kiln.put("d.npy", stored), *options)
    y, x = np.indices(z.shape)
    assert got.dtype == np.float32
    np.testing.assert_array_equal(got[..., :2], np.stack([x, y], axis=-1))
    np.testing.assert_allclose(got[..., 2], z, rtol=rtol)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (33, 31), (1, 70001), (70001, 1), (1080, 1920)])
def test_sizes(kiln, shape):
    depth = np.random.default_rng(1).random(shape, "f4")
    check(kiln, depth, depth * 10)


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("u1", 255), ("i1", 255), (">u2", 65535), ("i2", 65535), ("i8", 1), ("f2", 1), ("f8", 1)],
)
def test_types_and_their_default_scales(kiln, dtype, scale):
    stored = np.random.default_rng(2).integers(-1000, 1000, (7, 9)).astype(dtype)
    check(kiln, stored, stored.astype("f8") / scale * 10)


def test_scale_offset_and_flip(kiln):
    stored = np.random.default_rng(3).integers(0, 65536, (5, 7), "u2")
    check(kiln, stored, stored[::-1] / 5000 * -3, "--scale", 5000, "--offset", -3, "--flip")


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_nan_and_infinity_pass_through(kiln, dtype):
    depth = np.array([[np.nan, np.inf, -np.inf, 1]], dtype)
    check(kiln, depth, depth * 10)


@pytest.mark.parametrize("reversed_z", [False, True])
def test_linearize(kiln, reversed_z):
    hardware = np.random.default_rng(4).uniform(0.05, 0.95, (8, 8)).astype("f4")
    ratio = 100 / 0.5
    a, b = (ratio - 1, 1) if reversed_z else (1 - ratio, ratio)
    options = ["--linearize", "0.5,100", *["--reversed-z"] * reversed_z]
    check(kiln, hardware, 10 / (a * hardware.astype("f8") + b), *options, rtol=1e-5)


def test_spare_axis_is_dropped(kiln):
    depth = np.random.default_rng(5).random((4, 6), "f4")
    check(kiln, depth[None], depth * 10)
    check(kiln, depth[..., None], depth * 10)


@pytest.mark.parametrize(
    ("stored", "named"),
    [
        (np.zeros(5), "(5,)"),
        (np.zeros((4, 4, 3)), "(4, 4, 3)"),
        (np.zeros((0, 4)), "no pixels"),
        (np.zeros((2, 2), [("z", "f4")]), "records"),
        (np.array([[0, 2**24 + 1]]), "pixel (1, 0): the integer 16777217"),
    ],
)
def test_what_is_no_depth_map_is_refused(kiln, stored, named):
    message = kiln.refuses("depth", kiln.put("d.npy", stored), "-o", "out.npy")
    assert "d.npy" in message
    assert named in message
    assert not (kiln.folder / "out.npy").exists()
