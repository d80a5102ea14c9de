"""Depth frames of a ball whose colour tells its place, and what a mesh of it must be like."""

import numpy as np

SIDE = 96
INTRINSICS = (120, 120, 47.5, 47.5)
CAMERA = ("--intrinsics", ",".join(map(str, INTRINSICS)))
CENTRE, RADIUS = np.array([0.013, -0.407, 0.204]), 0.4
PLY_TYPES = {"float": "f4", "uchar": "u1"}


def pose_towards(forward, distance=1.3):
    forward = np.asarray(forward) / np.linalg.norm(forward)
    right = np.cross([0.3, 0.5, 0.81], forward)
    right /= np.linalg.norm(right)
    axes = [right, np.cross(forward, right), forward, CENTRE - distance * forward]
    return np.vstack([np.stack(axes, -1), [0, 0, 0, 1]])


# From the six sides of a cube and its eight corners.
POSES = np.array(
    [
        pose_towards(way)
        for way in [*np.eye(3), *-np.eye(3), *(np.indices((2, 2, 2)).reshape(3, -1).T - 0.5)]
    ]
)


def color_at(points):
    return 128 + 100 * (points - CENTRE) / RADIUS


def render(pose):
    """The depths in metres, the picture, and the world points of the pixels that have a depth."""
    fx, fy, cx, cy = INTRINSICS
    y, x = np.indices((SIDE, SIDE))
    rays = np.stack([(x - cx) / fx, (y - cy) / fy, np.ones(x.shape)], -1) @ pose[:3, :3].T
    eye = pose[:3, 3] - CENTRE
    a, b, c = (rays**2).sum(-1), rays @ eye, eye @ eye - RADIUS**2
    with np.errstate(invalid="ignore"):
        depths = np.nan_to_num((-b - np.sqrt(b * b - a * c)) / a).astype("f4")
    points = rays * depths[..., None] + pose[:3, 3]
    picture = np.round(color_at(points) * (depths > 0)[..., None]).astype("u1")
    return depths, picture, points[depths > 0]


def columns(records, *names):
    return np.stack([records[name] for name in names or "xyz"], -1)


def read_ply(data):
    """Its vertices as records, and its triangles."""
    header, body = data.split(b"end_header\n")
    lines = [line.split() for line in header.decode().splitlines()]
    counts = {line[1]: int(line[2]) for line in lines if line[0] == "element"}
    vertex = [
        (line[2], PLY_TYPES[line[1]]) for line in lines if line[0] == "property" and len(line) == 3
    ]
    vertices = np.frombuffer(body, vertex, counts["vertex"])
    faces = np.frombuffer(body[vertices.nbytes :], [("count", "u1"), ("corners", "i4", 3)])
    assert len(faces) == counts.get("face", 0)
    assert (faces["count"] == 3).all()
    return vertices, faces["corners"]


def assert_closed(triangles):
    """Each edge is run through once in each direction."""
    starts, ends = triangles.astype("i8").ravel(), np.roll(triangles, 1, 1).astype("i8").ravel()
    forwards, backwards = np.sort(starts << 32 | ends), np.sort(ends << 32 | starts)
    assert (np.diff(forwards) > 0).all()
    assert (forwards == backwards).all()


def assert_ball(voxel, vertices, triangles, normals=None, colors=None):
    offsets = vertices.astype("f8") - CENTRE
    radii = np.linalg.norm(offsets, axis=1)
    assert np.median(abs(radii - RADIUS)) < voxel / 4
    assert abs(radii - RADIUS).max() < voxel
    assert_closed(triangles)
    assert len(np.unique(triangles)) == len(vertices) == len(triangles) // 2 + 2
    volume = np.linalg.det(offsets[triangles]).sum() / 6  # positive if the triangles face outwards
    np.testing.assert_allclose(volume, 4 / 3 * np.pi * RADIUS**3, rtol=0.06)
    if normals is not None:
        np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-5)
        assert np.median((normals * offsets).sum(1) / radii) > 0.99
    if colors is not None:
        assert np.median(abs(colors - color_at(vertices))) < 3


def cell_means(points, voxel, *others):
    """In the order in which the cells first appear."""
    cells = np.floor(points.astype("f8") / np.float32(voxel))
    _, firsts, cell, counts = np.unique(cells, True, True, True, axis=0)
    return [
        (np.stack([np.bincount(cell.ravel(), axis) for axis in values.T], -1) / counts[:, None])[
            np.argsort(firsts)
        ]
        for values in (points, *others)
    ]
