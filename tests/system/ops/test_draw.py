"""The draw step, held to docs/builtins.md."""

from contextlib import closing
from functools import partial

import numpy as np
import pytest
from protocol import INVALID, OUT_OF_RANGE, UNSUPPORTED, refused
from steps import Kernel, allocate, fetch
from wire import RefusedError, Wire

GRID = np.dstack([*np.indices((64, 64))[::-1], np.zeros((64, 64))]).reshape(-1, 3)


def floats(wire, values):
    return allocate(wire, np.asarray(values, "f4"))


def draw_with(method, wire, positions, *before, picture=(96, 96), format="rgba8", **args):
    to = allocate(wire, texture="2d", format=format, extent=[*picture, 1])
    positions = positions if isinstance(positions, dict) else floats(wire, positions)
    usual = {"positions": positions, "to": to, "yaw": 0, "pitch": 0, "size": 1, "method": method}
    args = {**usual, "background": [0, 0, 0], **args}
    step = {"op": "draw", "args": {key: value for key, value in args.items() if value is not None}}
    pixels = fetch(wire, to, "f4" if format == "rgba32f" else "u1", *before, step)
    return pixels.reshape(*picture[::-1], 4)[..., :3].astype(float)


def require_graphics(wire):
    try:
        draw_with("graphics", wire, GRID[:1])
    except RefusedError as error:
        if "no graphics queue" not in str(error):
            raise
        pytest.skip("the daemon has no graphics queue")


@pytest.fixture(params=["compute", "graphics"])
def draw(request, wire):
    if request.param == "graphics":
        require_graphics(wire)
    return partial(draw_with, request.param)


def indices(wire, values):
    return allocate(wire, np.asarray(values, "u4"))


def grid_triangles(side):
    corner = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return (corner + np.array([0, side, 1, 1, side, side + 1])).reshape(-1, 3)


def cover(picture):
    return picture.any(axis=2).mean()


def test_thousands_of_cubes_stand_upright(wire, draw):
    picture = draw(wire, GRID, width=64)
    assert picture[12:84, 12:84].any(axis=2).all()
    assert (picture[14, 82] > 100).tolist() == [False, True, True]
    assert (picture[82, 14] > 100).tolist() == [True, False, True]


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_cube_wins_from_a_set_camera(wire, draw, order):
    cubes, colors = [[0, 0, 0], [0, 0, 3]][::order], [[1, 0, 0, 1], [0, 1, 0, 1]][::order]
    for z, seen in ((-9, 0), (9, 1)):
        picture = draw(wire, cubes, colors=floats(wire, colors), eye=[0, 0, z], target=[0, 0, 0])
        assert np.flatnonzero(picture[48, 48]).tolist() == [seen]


def test_count_stride_and_nan(wire, draw):
    want = draw(wire, GRID[:900])
    assert (draw(wire, GRID, count=allocate(wire, np.uint32([900]))) == want).all()
    assert (draw(wire, np.hstack([GRID, GRID])[:900], stride=24) == want).all()
    assert (draw(wire, np.vstack([GRID[:900], [[np.nan, 0, 0], [0, np.inf, 0]]])) == want).all()


def test_a_kernel_gives_the_positions(wire, draw):
    source = "layout(binding = 0) buffer B { vec4 p[]; }; void main() { p[1].x = 3; }"
    positions = allocate(wire, size=32)
    picture = draw(wire, positions, Kernel(wire, source)(p=positions), stride=16)
    assert (picture == draw(wire, [[0, 0, 0], [3, 0, 0]])).all()


def test_far_background_and_held_framing(wire, draw):
    assert cover(draw(wire, np.vstack([GRID, GRID + np.array([0, 0, 1e6])]))) > 0.5
    framing = allocate(wire, size=48)
    assert cover(draw(wire, GRID, framing=framing)) > 0.5
    assert 0.1 < cover(draw(wire, GRID / 2, framing=framing)) < 0.3


@pytest.mark.parametrize(
    "args",
    [{"stride": 10}, {"fov": 0}, {"eye": [0, 0, 1]}, {"surface": 1}, {"size": -1}, {"cull": 1}],
)
def test_refusals(wire, args):
    with refused(INVALID, naming=args):
        draw_with("auto", wire, GRID, **args)


def test_refusals_of_buffers(wire):
    colors = allocate(wire, size=16 * len(GRID))
    for args in (
        {"triangles": indices(wire, range(4))},
        {"colors": colors, "point_colors": colors},
    ):
        with refused(INVALID, naming=args):
            draw_with("auto", wire, GRID, **args)
    for name in ("normals", "point_colors"):
        with refused(OUT_OF_RANGE, naming=[name]):
            draw_with("auto", wire, GRID, **{name: indices(wire, range(6))})


def test_holes_and_relief(wire, draw):
    slope = GRID + (1 + GRID[:, :1]) * [0, 0, 0.01]
    with_holes = slope * np.where(GRID[:, 1:2] < 32, [1, 1, 0], 1)
    without = np.where(GRID[:, 1:2] < 32, np.nan, slope)
    assert (draw(wire, with_holes, holes=True) == draw(wire, without)).all()
    assert cover(draw(wire, slope, yaw=90)) < 0.1
    assert cover(draw(wire, slope, yaw=90, relief=1)) > 0.3


def scene(wire, name):
    """Positions, and the arguments that go with them."""
    random = np.random.default_rng(1)
    hills = GRID + 5 * np.sin(GRID[:, :1] / 7) * np.cos(GRID[:, 1:2] / 5) * [0, 0, 1]
    strewn = random.uniform(-6, 6, (60, 3))
    colors = allocate(wire, random.integers(256, size=(len(GRID), 4), dtype="u1"))
    smooth = allocate(wire, np.hstack([4 * GRID[:, :2], 250 - 3 * GRID[:, :2]]).astype("u1"))
    inside = {"eye": [0.1, 0.2, -1], "target": [0, 0, 5], "fov": 90}
    return {
        "surface": (hills, {"width": 64, "surface": True}),
        "lit points": (hills, {"normals": floats(wire, random.normal(size=GRID.shape))}),
        "cubes of all sizes": (strewn, inside),
        "srgb": (strewn, {"format": "rgba8_srgb", "background": [0.2, 0.001, 0.5]}),
        "mesh": (hills, {"triangles": indices(wire, grid_triangles(64)), "point_colors": smooth}),
        "triangles round the eye": (
            strewn,
            {"triangles": indices(wire, range(18)), "point_colors": colors, "cull": True, **inside},
        ),
    }[name]


@pytest.mark.parametrize(
    "name",
    ["surface", "lit points", "cubes of all sizes", "srgb", "mesh", "triangles round the eye"],
)
def test_both_methods_draw_the_same_picture(wire, name):
    require_graphics(wire)
    positions, args = scene(wire, name)
    args |= {"picture": (203, 150), "yaw": 25, "pitch": 15, "pan": [0.1, -0.05]}
    ours, theirs = (
        draw_with(method, wire, positions, **args) for method in ("compute", "graphics")
    )
    assert cover(theirs != theirs[0, 0]) > 0.1
    # A rasteriser snaps vertices to a grid, so a few samples fall on the other side of an edge.
    assert np.abs(ours - theirs).mean() < 1
    assert (np.abs(ours - theirs) > 20).mean() < 0.01


def test_a_mesh_has_no_cracks_and_blends_its_colours(wire, draw):
    jitter = np.random.default_rng(2).uniform(-0.2, 0.2, GRID.shape) * [1, 1, 0]
    points = GRID + jitter
    colors = floats(wire, np.hstack([points[:, :2] / 64, np.ones((len(GRID), 2))]))
    camera = {"eye": [32, 32, -24], "target": [32, 32, 0], "fov": 90, "format": "rgba32f"}
    picture = draw(
        wire, points, triangles=indices(wire, grid_triangles(64)), colors=colors, **camera
    )
    np.testing.assert_allclose(picture[..., 2], picture[0, 0, 2], rtol=1e-3)
    half_pixel = 0.25 / 64
    across = (8 + (np.arange(96) + 0.5) / 2) / 64
    assert np.abs(picture[..., 0] / picture[..., 2] - across).max() < half_pixel
    assert np.abs(picture[..., 1] / picture[..., 2] - across[:, None]).max() < half_pixel


def test_triangles_that_are_left_out(wire, draw):
    corners = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0], [np.nan, 0, 0]]
    one = draw(wire, corners, triangles=indices(wire, [0, 1, 2]))
    assert 0.3 < cover(one) < 0.45
    for other in ([2, 1, 5], [2, 1, 2**32 - 1], [2, 1, 4], [1, 1, 3]):
        assert (draw(wire, corners, triangles=indices(wire, [0, 1, 2, *other])) == one).all()
    both = indices(wire, [0, 1, 2, 1, 2, 3])
    assert cover(draw(wire, corners, triangles=both)) > 0.7
    assert (draw(wire, corners, triangles=both, cull=True) == one).all()
    assert (draw(wire, corners, triangles=both, triangle_count=indices(wire, [1])) == one).all()
    assert not draw(wire, corners, triangles=both, count=indices(wire, [2])).any()


def test_normals_light_a_mesh_from_either_side(wire, draw):
    def brightness(normal):
        normals = floats(wire, [normal] * 3)
        corners = [[0, 0, 0], [0, 1, 0], [1, 0, 0]]
        return draw(wire, corners, triangles=indices(wire, [0, 1, 2]), normals=normals)[30, 30, 0]

    assert brightness([-1, -1, -1]) == brightness([2, 2, 2]) > brightness([1, 1, -1]) + 100
    assert brightness([0, 0, 0]) == brightness([np.nan, 0, 0]) == brightness([0, 0, -1])


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_a_coloured_cloud_looks_the_same_at_any_scale(wire, draw, unit):
    wall = np.random.default_rng(3).random((20000, 3)) * [1, 1, 0]
    is_red = (wall[:, :1] // 0.25 + wall[:, 1:2] // 0.25) % 2
    colors = allocate(wire, np.where(is_red, [200, 10, 0, 0], [0, 30, 90, 0]).astype("u1"))
    camera = {"eye": [unit / 2, unit / 2, -unit / 2], "target": [unit / 2, unit / 2, 0], "fov": 90}
    picture = draw(wire, wall * unit, point_colors=colors, size=None, **camera)
    rows, columns = np.indices((96, 96)) // 24
    want = np.where((rows + columns)[..., None] % 2, [200, 10, 0], [0, 30, 90])
    assert np.median(np.abs(picture - want).max(axis=2)) == 0
    assert np.abs(picture - want).mean() < 10


def test_the_usual_size_gives_way_only_to_close_points(wire, draw):
    for spacing in (1, 3):
        points = GRID * spacing
        assert (draw(wire, points, size=None) == draw(wire, points, size=0.5)).all()
    assert (draw(wire, GRID / 64, size=None) == draw(wire, GRID / 64, size=0)).all()
    assert cover(draw(wire, GRID / 64, size=None, yaw=90)) < 0.1
    assert cover(draw(wire, [[1, 2, 3]] * 2, size=0)) > 0.1


def test_pan_moves_the_picture(wire, draw):
    still, moved = (
        draw(wire, GRID, width=64, zoom=0.5, picture=(128, 64), pan=pan)
        for pan in ([0, 0], [0.5, 0.25])
    )
    assert np.abs(np.roll(still, (-8, 16), (0, 1)) - moved).mean() < 0.1


@pytest.mark.parametrize("format", ["rgba8", "rgba8_srgb"])
def test_a_picture_of_several_bands(wire, format):
    camera = {"eye": [0, 0, -9], "target": [0, 0, 0], "colors": floats(wire, [[0, 9, 0, 0]])}
    picture = draw_with("compute", wire, [[0, 0, 0]], picture=(2100, 2048), format=format, **camera)
    side = 2048 / 2 / 8.5 / np.tan(np.radians(35 / 2))
    assert picture[..., 1].astype(bool).sum(axis=0).max() == pytest.approx(side, abs=2)
    assert (picture[850:1200, 875:1225] == [0, 255, 0]).all()


def test_a_daemon_without_graphics_draws_large_cubes_too(wire, start):
    with closing(Wire(start("--no-graphics").socket)) as other:
        assert (draw_with("auto", other, GRID[:3]) == draw_with("compute", wire, GRID[:3])).all()
        with refused(UNSUPPORTED, naming=["graphics"]):
            draw_with("graphics", other, GRID[:3])
