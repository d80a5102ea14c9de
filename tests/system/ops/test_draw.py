"""The draw step, held to docs/builtins.md."""

import numpy as np
import pytest
from protocol import INVALID, refused
from steps import Kernel, allocate, fetch

GRID = np.dstack([*np.indices((64, 64))[::-1], np.zeros((64, 64))]).reshape(-1, 3)


def floats(wire, values):
    return allocate(wire, np.asarray(values, "f4"))


def draw(wire, positions, *before, **args):
    to = allocate(wire, texture="2d", format="rgba8", extent=[96, 96, 1])
    positions = positions if isinstance(positions, dict) else floats(wire, positions)
    usual = {"positions": positions, "to": to, "yaw": 0, "pitch": 0, "size": 1}
    step = {"op": "draw", "args": {**usual, "background": [0, 0, 0], **args}}
    return fetch(wire, to, "u1", *before, step).reshape(96, 96, 4)[..., :3].astype(int)


def cover(picture):
    return picture.any(axis=2).mean()


def test_thousands_of_cubes_stand_upright(wire):
    picture = draw(wire, GRID, width=64)
    assert picture[12:84, 12:84].any(axis=2).all()
    assert (picture[14, 82] > 100).tolist() == [False, True, True]
    assert (picture[82, 14] > 100).tolist() == [True, False, True]


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_cube_wins_from_a_set_camera(wire, order):
    cubes, colors = [[0, 0, 0], [0, 0, 3]][::order], [[1, 0, 0, 1], [0, 1, 0, 1]][::order]
    for z, seen in ((-9, 0), (9, 1)):
        picture = draw(wire, cubes, colors=floats(wire, colors), eye=[0, 0, z], target=[0, 0, 0])
        assert np.flatnonzero(picture[48, 48]).tolist() == [seen]


def test_count_stride_and_nan(wire):
    want = draw(wire, GRID[:900])
    assert (draw(wire, GRID, count=allocate(wire, np.uint32([900]))) == want).all()
    assert (draw(wire, np.hstack([GRID, GRID])[:900], stride=24) == want).all()
    assert (draw(wire, np.vstack([GRID[:900], [[np.nan, 0, 0], [0, np.inf, 0]]])) == want).all()


def test_a_kernel_gives_the_positions(wire):
    source = "layout(binding = 0) buffer B { vec4 p[]; }; void main() { p[1].x = 3; }"
    positions = allocate(wire, size=32)
    picture = draw(wire, positions, Kernel(wire, source)(p=positions), stride=16)
    assert (picture == draw(wire, [[0, 0, 0], [3, 0, 0]])).all()


def test_far_background_and_held_framing(wire):
    assert cover(draw(wire, np.vstack([GRID, GRID + np.array([0, 0, 1e6])]))) > 0.5
    framing = allocate(wire, size=48)
    assert cover(draw(wire, GRID, framing=framing)) > 0.5
    assert 0.1 < cover(draw(wire, GRID / 2, framing=framing)) < 0.3


@pytest.mark.parametrize("args", [{"stride": 10}, {"fov": 0}, {"eye": [0, 0, 1]}, {"surface": 1}])
def test_refusals(wire, args):
    with refused(INVALID, naming=args):
        draw(wire, GRID, **args)


def test_holes_and_relief(wire):
    slope = GRID + (1 + GRID[:, :1]) * [0, 0, 0.01]
    with_holes = slope * np.where(GRID[:, 1:2] < 32, [1, 1, 0], 1)
    without = np.where(GRID[:, 1:2] < 32, np.nan, slope)
    assert (draw(wire, with_holes, holes=True) == draw(wire, without)).all()
    assert cover(draw(wire, slope, yaw=90)) < 0.1
    assert cover(draw(wire, slope, yaw=90, relief=1)) > 0.3
