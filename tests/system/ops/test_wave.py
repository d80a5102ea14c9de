"""kiln wave, held to docs/hologram.md."""

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize("time", [0, 2, 1e9])
@pytest.mark.parametrize("ripple", [(), ("--ripple", "3,-2")])
def test_formula(kiln, time, ripple):
    got = kiln.array("wave", "--resolution", 75, "--amplitude", 2, "--time", time, *ripple)
    z, x = (np.indices((75, 75)) - 37.5) * 0.25
    r, s = np.hypot(x, z), np.hypot(x - 3, z + 2)
    y = 2 * np.sin(0.6 * r - 3 * time) / (1 + 0.05 * r)
    y += bool(ripple) * np.sin(1.8 * s - 9 * time) * np.exp(-0.15 * s)
    np.testing.assert_allclose(got, np.dstack([x, y, z]), atol=1e-3)


def test_picture(kiln):
    kiln("wave", "--resolution", 64, "--size", "160x90", "-o", "w.npy", "--picture", "a.png")
    assert len(Image.open(kiln.folder / "a.png").getcolors(1 << 16)) > 500
    kiln("wave", "--resolution", 64, "--size", "160x90", "-o", "b.png")
    assert kiln.take("a.png") == kiln.take("b.png")
    assert "time" in kiln.refuses("wave", "--time", "1e20", "-o", "w.npy")


def test_past_one_dispatch(kiln):
    got = kiln.array("wave", "--resolution", 3400, "--spacing", 1, "--amplitude", 100)[::103, ::103]
    z, x = np.indices((34, 34)) * 103 - 1700
    r = np.hypot(x, z)
    want = np.dstack([x, 100 * np.sin(0.6 * r) / (1 + 0.05 * r), z])
    np.testing.assert_allclose(got, want, atol=0.02)
