"""kiln terrain and kiln planet: heights, normals, meshes, seams and pictures."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from protocol import INVALID, OUT_OF_RANGE, read, refused
from steps import allocate, fetch


def step(op, **args):
    return {"op": op, "args": args}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def normals_of(heights, spacing, amplitude):
    along_z, along_x = np.gradient(heights.astype(np.float64) * amplitude, spacing)
    return unit(np.stack([-along_x, np.ones_like(along_x), -along_z], -1))


def take_picture(kiln, name):
    return np.array(Image.open(io.BytesIO(kiln.take(name))), int)


def take_mesh(kiln, name):
    """Gives the positions, the normals and the triangles."""
    header, body = kiln.take(name).split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().splitlines()]
    vertex_count, face_count = (int(line[2]) for line in lines if line[0] == "element")
    names = [line[-1] for line in lines if line[0] == "property"]
    assert names == ["x", "y", "z", "nx", "ny", "nz", "vertex_indices"]
    vertices = np.frombuffer(body, "<f4", 6 * vertex_count).reshape(-1, 6)
    faces = np.frombuffer(body[vertices.nbytes :], [("count", "u1"), ("corners", "<i4", 3)])
    assert len(faces) == face_count
    assert (faces["count"] == 3).all()
    return vertices[:, :3], vertices[:, 3:], faces["corners"]


def facing(positions, triangles):
    a, b, c = positions[triangles].astype(np.float64).transpose(1, 0, 2)
    return unit(np.cross(b - a, c - a))


def test_a_seed_is_one_land_at_any_size(kiln):
    coarse = kiln.array("terrain", "--size", 33, "--seed", 5)
    fine = kiln.array("terrain", "--size", 129, "--seed", 5)
    assert (fine.shape, fine.dtype) == ((129, 129), np.float32)
    assert 0 <= fine.min() < fine.max() - 0.3 <= 0.7
    np.testing.assert_allclose(fine[::4, ::4], coarse, atol=1e-5)
    assert np.abs(kiln.array("terrain", "--size", 33, "--seed", 6) - coarse).mean() > 0.01


@pytest.mark.parametrize("shape", [(2, 2), (37, 300), (300, 3)])
def test_normals_and_mesh_of_a_file(kiln, shape):
    heights = np.random.default_rng(1).normal(100, 5, shape).astype(np.float32)
    scaling = ("--spacing", 3, "--amplitude", 0.5)
    source = kiln.put("map.npy", heights)
    kiln("terrain", "--from", source, *scaling, "-o", "mesh.PLY", "--normals", "n.npy")
    normals = kiln.take("n.npy")
    np.testing.assert_allclose(normals, normals_of(heights, 3, 0.5), atol=1e-5)
    positions, mesh_normals, triangles = take_mesh(kiln, "mesh.PLY")
    z, x = np.indices(shape) * 3
    np.testing.assert_array_equal(positions, np.stack([x, heights / 2, z], -1).reshape(-1, 3))
    np.testing.assert_array_equal(mesh_normals, normals.reshape(-1, 3))
    assert len(triangles) == 2 * (shape[0] - 1) * (shape[1] - 1)
    assert (facing(positions, triangles)[:, 1] > 0).all()


def test_heights_survive_a_16_bit_png(kiln):
    heights = kiln.array("terrain", "--size", 65, "--normals", "n.npy")
    usual_amplitude = 0.2 * 64 / np.ptp(heights)
    np.testing.assert_allclose(
        kiln.take("n.npy"), normals_of(heights, 1, usual_amplitude), atol=1e-5
    )
    kiln("terrain", "--size", 65, "-o", "land.png")
    np.testing.assert_allclose(kiln.array("terrain", "--from", "land.png"), heights, atol=1e-5)


def test_normals_are_right_past_one_dispatch(wire):
    side = 4100  # more points than 65,535 groups have, and more normals than 128 MiB
    heights = np.random.default_rng(2).random((side, side), np.float32)
    normals = allocate(wire, size=heights.size * 12)
    size = {"width": side, "height": side}
    wire.job(step("terrain_normals", heights=allocate(wire, heights), normals=normals, **size))
    for row in (2**27 // 12 // side, 65535 * 256 // side):
        rows = {**normals, "offset": (row - 2) * side * 12, "size": 5 * side * 12}
        expected = normals_of(heights[row - 3 : row + 4], 1, 1)[1:-1]
        np.testing.assert_allclose(fetch(wire, rows, "f4"), expected.ravel(), atol=1e-5)


def test_a_terrain_picture_has_water_grass_and_snow_in_order(kiln):
    ramp = np.linspace(1, 0, 40, dtype=np.float32)[:, None].repeat(40, 1)
    drawing = ("--picture", "p.png", "--picture-size", "161x120")
    kiln("terrain", "--from", kiln.put("ramp.npy", ramp), *drawing)
    picture = take_picture(kiln, "p.png")
    assert picture.shape == (120, 161, 3)
    red, green, blue = picture.transpose(2, 0, 1)
    kinds = [picture.min(-1) > 200, (green > red + 10) & (green > blue + 20), blue > red + 60]
    assert all(kind.sum() > 100 for kind in kinds)
    snow, grass, water = (np.nonzero(kind)[0].mean() for kind in kinds)
    assert snow < grass < water
    assert max(picture[[0, -1]].max(), picture[:, [0, -1]].max()) < 90, "the block is cut off"


def test_a_tower_casts_its_shadow_away_from_the_sun(wire):
    def draw(heights):
        picture = allocate(wire, texture="2d", format="rgba8", extent=[160, 120])
        settings = {"width": 64, "height": 64, "water": 0, "picture": picture}
        pixels = wire.job(
            step("terrain_picture", heights=allocate(wire, heights), **settings), read(picture)
        )[-1]
        return np.frombuffer(pixels, "u1").reshape(120, 160, 4)[..., 1].astype(int)

    heights = np.zeros((64, 64), np.float32)
    plain = draw(heights)
    heights[29:35, 29:35] = 1
    darkened = draw(heights) < 0.7 * plain
    assert darkened[:, 92:].sum() > 50
    assert darkened[:, :68].sum() == 0


def make_planet(kiln, *words):
    """Gives each vertex's position, normal and height."""
    heights = kiln.array("planet", *words, "--positions", "p.npy", "--normals", "n.npy")
    return np.concatenate([kiln.take("p.npy"), kiln.take("n.npy"), heights[..., None]], -1)


def make_patch(kiln, *patch, size=12):
    return make_planet(kiln, "--seed", 4, "--size", size, "--patch", ",".join(map(str, patch)))


def test_patches_meet_across_borders_faces_and_corners(kiln):
    patches = np.array(
        [[[make_patch(kiln, face, 1, x, y) for x in (0, 1)] for y in (0, 1)] for face in range(6)]
    )
    # A cube of 22 cells a side has this many vertices. One bit of a seam would add to them.
    _, sharers = np.unique(patches.reshape(-1, 7).view("u4"), axis=0, return_counts=True)
    assert len(sharers) == 6 * 22**2 + 2
    assert (sharers == 3).sum() == 8
    whole = make_planet(kiln, "--seed", 4, "--size", 12, "--level", 1)
    assert whole.shape == (6, 23, 23, 7)
    np.testing.assert_array_equal(whole[:, 11:, :12], patches[:, 1, 0])


@pytest.mark.parametrize(("face", "level", "x", "y"), [(0, 0, 0, 0), (3, 15, 32767, 12345)])
def test_a_patch_shares_its_vertices_with_its_children(kiln, face, level, x, y):
    parent = make_patch(kiln, face, level, x, y, size=11)
    assert len(np.unique(parent.reshape(-1, 7)[:, :3], axis=0)) == 11 * 11
    for right, down in np.ndindex(2, 2):
        child = make_patch(kiln, face, level + 1, 2 * x + right, 2 * y + down, size=11)
        quarter = parent[5 * down : 5 * down + 6, 5 * right : 5 * right + 6]
        np.testing.assert_array_equal(child[::2, ::2], quarter)


def test_a_planets_normals_are_those_of_its_positions(kiln):
    shape = ("--radius", 50, "--amplitude", 20, "--octaves", 5)
    patch = make_planet(kiln, "--patch", "2,2,0,3", "--size", 129, *shape).astype(np.float64)
    positions, normals, heights = patch[..., :3], patch[..., 3:6], patch[..., 6]
    np.testing.assert_allclose(np.linalg.norm(positions, axis=-1), 40 + 20 * heights, rtol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(normals, axis=-1), 1, atol=1e-5)
    expected = unit(np.cross(*np.gradient(positions, axis=(0, 1))))
    assert np.abs(normals - expected).mean() < 0.1 * np.abs(unit(positions) - expected).mean()


def test_a_planets_mesh_is_closed_and_faces_outwards(kiln):
    kiln("planet", "--size", 9, "--level", 1, "-o", "planet.ply")
    positions, _, triangles = take_mesh(kiln, "planet.ply")
    assert ((facing(positions, triangles) * unit(positions[triangles[:, 0]])).sum(-1) > 0.8).all()
    welded = np.unique(positions, axis=0, return_inverse=True)[1].ravel()[triangles]
    edges = {(corners[i - 1], corners[i]) for corners in welded.tolist() for i in range(3)}
    assert len(edges) == 3 * len(triangles)
    assert edges == {(b, a) for a, b in edges}


def test_a_planets_picture_shows_its_heights(kiln):
    patch = ("--seed", 3, "--patch", "4,1,0,1", "--size", 64)
    heights = kiln.array("planet", *patch, "--picture", "p.png", "--picture-size", "64x64")
    red, _, blue = take_picture(kiln, "p.png").transpose(2, 0, 1)
    sea = heights < 0.5
    assert 0.15 < sea.mean() < 0.85
    assert ((blue > red + 25) == sea).mean() > 0.8
    kiln("planet", "--size", 5, "-o", "faces.png", "--picture", "p.png", "--picture-size", "90x60")
    assert take_picture(kiln, "faces.png").shape == (30, 5)
    globe = take_picture(kiln, "p.png")
    assert globe[:, :10].max() < 20 < 60 < globe[20:40, 30:50].mean()


def test_a_job_file_makes_the_same_terrain(kiln):
    job = {
        "resources": {"Heights": {"count": 17 * 17, "type": "float"}},
        "steps": [
            {"builtin": "terrain", "bind": {"heights": "Heights"}, "set": {"size": 17, "seed": 9}},
            {"read": "Heights", "to": "h.npy"},
        ],
    }
    kiln("job", kiln.put("job.json", json.dumps(job)))
    expected = kiln.array("terrain", "--size", 17, "--seed", 9)
    np.testing.assert_array_equal(kiln.take("h.npy").reshape(17, 17), expected)


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("terrain", 2, "either --size"),
        ("terrain --size 9 --from holes.npy", 2, "either --size"),
        ("terrain --size 9 --normals out.npy", 1, "both go to"),
        ("terrain --size 1", 1, "2 to 16385"),
        ("terrain --size 4000000000", 1, "2 to 16385"),
        ("terrain --size 9 --picture p.png --water 2", 1, "'water'"),
        ("terrain --size 9 --picture p.png --picture-size 5000x2", 1, "4096"),
        ("terrain --from holes.npy --normals n.npy", 1, "NaN"),
        ("planet --patch 6,0,0,0", 1, "faces are 0 to 5"),
        ("planet --patch 0,2,4,0", 1, "0 to 3"),
        ("planet --patch 0,20,0,0", 1, "2^20"),
        ("planet --patch 0,1.5,0,0", 2, "whole numbers"),
        ("planet --patch 0,0,0,0 --level 1", 2, "not both"),
        ("planet --level 12", 1, "2 to 16385"),
        ("planet --level 64", 1, "0 to 20"),
        ("planet --octaves 17", 1, "3 to 16"),
        ("planet --radius 0", 1, "'radius'"),
    ],
)
def test_mistakes_are_named_and_write_nothing(kiln, words, status, cause):
    kiln.put("holes.npy", np.array([[0, 1], [np.nan, 2]], np.float32))
    assert cause in kiln.refuses(*words.split(), "-o", "out.npy", status=status)
    assert [path.name for path in kiln.folder.iterdir()] == ["holes.npy"]


def test_steps_refuse_short_and_overlapping_ranges(wire):
    buffer = allocate(wire, size=1024)
    with refused(OUT_OF_RANGE, naming=["'heights'", "1536"]):
        wire.job(step("planet", size=8, heights=buffer))
    with refused(INVALID, naming="overlap"):
        wire.job(step("terrain_normals", heights=buffer, normals=buffer, width=4, height=4))
