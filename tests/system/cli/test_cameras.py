"""Calibration files as their programs write them, lenses, second cameras and normals."""

import json

import numpy as np
import pytest

WIDTH, HEIGHT = 64, 48
FX, FY, CX, CY = 52.5, 53.25, 31.25, 23.75
PINHOLE = ("--intrinsics", f"{FX},{FY},{CX},{CY}")
MATRIX = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
ROWS, COLUMNS = MATRIX.ravel().tolist(), MATRIX.T.ravel().tolist()
LENS = [0.09, -0.21, 0.002, -0.003, 0.08]
RATIONAL = [5.1, 3.2, 1e-4, -2e-4, 0.16, 5.4, 4.9, 0.87]  # as strong as an Azure Kinect's
SIZE = {"width": WIDTH, "height": HEIGHT}
REALSENSE = {**SIZE, "fx": FX, "fy": FY, "ppx": CX, "ppy": CY}
WALL = np.full((HEIGHT, WIDTH), 2000, "u2")

OPENCV = f"""%YAML:1.0
---
calibration_time: "Mon 3 Jun 10:12:01"
image_width: {WIDTH}
image_height: {HEIGHT}
fisheye_model: 0
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ {FX:e}, 0., {CX:e}, 0.,
       {FY:e}, {CY:e}, 0., 0., 1. ]
distortion_coefficients: !!opencv-matrix
   rows: 14
   cols: 1
   dt: d
   data: {LENS + [0] * 9}
"""
ROS = f"""image_width: {WIDTH}
image_height: {HEIGHT}
camera_name: narrow_stereo
camera_matrix: {{rows: 3, cols: 3, data: {ROWS}}}
distortion_model: rational_polynomial
distortion_coefficients: {{rows: 1, cols: 8, data: {RATIONAL}}}
projection_matrix: {{rows: 3, cols: 4, data: [9, 0, 9, 0, 0, 9, 9, 0, 0, 0, 1, 0]}}
"""
TOPIC = f"""header:
  frame_id: "depth"
height: {HEIGHT}
width: {WIDTH}
distortion_model: "plumb_bob"
D: {LENS}
K: {ROWS}
roi: {{height: 0, width: 0}}
---
"""
KALIBR = "".join(
    f"cam{number}:\n  intrinsics: {[FX + 1 - number, FY, CX, CY]}\n  distortion_model: radtan\n"
    f"  distortion_coeffs: {LENS[:4]}\n  resolution: [{WIDTH}, {HEIGHT}]\n"
    for number in range(2)
)
VIEWER = {
    f"rectified.{slot}.{key}": str(value * factor)
    for slot, factor in enumerate([2, 1, 0])
    for key, value in REALSENSE.items()
}
FILES = {
    "opencv.yml": (OPENCV, LENS),
    "windows.yaml": ("\ufeff" + OPENCV.replace("\n", "\r\n"), LENS),
    "ros.yaml": (ROS, RATIONAL),
    "topic.txt": (TOPIC * 2, LENS),
    "kalibr.yaml#cam1": (KALIBR, LENS[:4]),
    "open3d.json": (json.dumps({**SIZE, "intrinsic_matrix": COLUMNS}, indent="\t"), []),
    "sdk.json": (json.dumps({**REALSENSE, "model": "Brown Conrady", "coeffs": LENS}), LENS),
    "both.json": (json.dumps({"color": {**REALSENSE, "fx": 9}, "depth": REALSENSE}), []),
    "viewer.json": (json.dumps(VIEWER), []),
    "k.txt": ("# K: by rows\n" + "\n".join(" ".join(map(str, row)) for row in MATRIX), []),
    "k.npy": (np.block([[MATRIX, np.zeros((3, 1))], [np.eye(4)[3]]]), []),
}


def project(points, intrinsics=(FX, FY, CX, CY), lens=()):
    """OpenCV's model, as its manual states it. Gives columns and rows."""
    k1, k2, p1, p2, k3, k4, k5, k6 = [*lens, *[0] * (8 - len(lens))]
    x, y = points[:, :2].T.astype("f8") / points[:, 2]
    r = x * x + y * y
    bend = (1 + r * (k1 + r * (k2 + r * k3))) / (1 + r * (k4 + r * (k5 + r * k6)))
    u = x * bend + 2 * p1 * x * y + p2 * (r + 2 * x * x)
    v = y * bend + p1 * (r + 2 * y * y) + 2 * p2 * x * y
    return np.array([intrinsics[0] * u + intrinsics[2], intrinsics[1] * v + intrinsics[3]])


def assert_on_their_pixels(points, lens):
    pixels = np.indices(WALL.shape).reshape(2, -1)[::-1]
    np.testing.assert_allclose(project(points, lens=lens), pixels, atol=1e-3)


def columns(records, *names):
    return np.stack([records[name] for name in names or "xyz"], -1)


def rays():
    y, x = np.indices(WALL.shape)
    return np.stack([(x - CX) / FX, (y - CY) / FY, np.ones(WALL.shape)], -1)


@pytest.mark.parametrize("source", FILES)
def test_calibration_files(kiln, source):
    content, lens = FILES[source]
    kiln.put(source.partition("#")[0], content)
    points = kiln.array("depth", kiln.put("d.npy", WALL), "--camera", source)
    assert_on_their_pixels(points, lens)
    np.testing.assert_allclose(points[:, 2], 2)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (ROS.replace(f"width: {WIDTH}", "width: 128"), "64x48, and the calibration in c.yaml is "),
        (json.dumps({**REALSENSE, "height": 36}), "for 64x36"),
        (ROS.replace("rational_polynomial", "equidistant"), "'equidistant'"),
        (json.dumps({**REALSENSE, "model": 5}), "kannala"),
        (OPENCV.replace("0, 0]", "0, 0.1]"), "14 numbers"),
        (KALIBR, "c.yaml#cam1"),
        (json.dumps({"K": [FX, 0.5, CX, 0, FY, CY, 0, 0, 1]}), "skew of 0.5"),
        (json.dumps({"K": [0] * 8 + [1]}), "focal length of 0"),
        (json.dumps({"fx": FX, "fy": FY, "cx": "31,25", "cy": CY}), "'cx' is not a number"),
        ("name: nothing\n", "no camera"),
        ("K: [1, 2\nD: {", "line 2"),
        ("[" * 100, "nests"),
        ("<?xml version='1.0'?>", "XML"),
    ],
    ids=lambda value: value[:20],
)
def test_unusable_calibration_is_refused(kiln, content, named):
    camera = ("--camera", kiln.put("c.yaml", content))
    assert named in kiln.refuses("depth", kiln.put("d.npy", WALL), *camera, "-o", "-")


def test_a_plain_scale_comes_from_the_file(kiln):
    for stated in (4000, 0.00025):
        camera = kiln.put("c.json", json.dumps({**REALSENSE, "depth_scale": stated}))
        points = kiln.array("depth", kiln.put("d.npy", WALL), "--camera", camera)
        np.testing.assert_allclose(points[:, 2], 0.5)


def test_pixels_that_no_ray_reaches_are_dropped(kiln):
    """This polynomial turns back at a distorted radius of 0.544, well within the image."""
    lens = [-0.5, 0, 0, 0]
    points = kiln.array("depth", kiln.put("d.npy", WALL), *PINHOLE, "--distortion=-0.5,0,0,0")
    radii = np.linalg.norm(rays()[..., :2], axis=-1)
    assert (radii < 0.54).sum() <= len(points) <= (radii < 0.545).sum()
    landed = project(points, lens=lens)
    np.testing.assert_allclose(landed, np.round(landed), atol=2e-3)


def test_distances_along_the_ray_are_limited_as_depths(kiln):
    depths = np.random.default_rng(1).choice([1.0, 2.0, 3.0], WALL.shape)
    name = kiln.put("d.npy", depths * np.linalg.norm(rays(), axis=-1))
    got = kiln.array("depth", name, *PINHOLE, "--radial", "--min-depth", 1.1, "--max-depth", 2.1)
    np.testing.assert_allclose(got, 2 * rays()[depths == 2], atol=1e-5)


def test_min_depth_keeps_its_limit(kiln):
    name = kiln.put("d.npy", np.array([[699, 700, 701]], "u2"))
    assert len(kiln.array("depth", name, *PINHOLE, "--min-depth", 0.7)) == 2
    assert "3 are under --min-depth 1" in kiln.refuses(
        "depth", name, *PINHOLE, "--min-depth=1", "-o-"
    )


@pytest.mark.parametrize(("order", "channels"), [("rgb", 3), ("bgr", 3), ("rgb", 4), ("bgr", 4)])
def test_packed_depth(kiln, order, channels):
    code = np.random.default_rng(2).integers(1, 2**24 - 1, (5, 7))
    code[0, :2] = 0, 2**24 - 1
    shifts = [0, 8, 16, 3] if order == "rgb" else [16, 8, 0, 3]
    name = kiln.put("d.npy", (code[..., None] >> shifts[:channels]).astype("u1"))
    grid = kiln.array("depth", name, "--packed", order, "--offset", 1, "--flip")
    np.testing.assert_allclose(grid[..., 2], code[::-1] / (2**24 - 1), rtol=1e-6)
    cloud = kiln.array("depth", name, *PINHOLE, "--packed", order, "--scale", 1e6)
    np.testing.assert_allclose(cloud[:, 2], code.ravel()[2:] / 1e6, rtol=1e-6)


def test_the_depth_alone_is_flipped(kiln):
    picture = np.random.default_rng(3).integers(256, size=(2, 3), dtype="u1")
    depths = np.array([[1, 2, 3], [4, 5, 6]], "f4")
    colors = ("--color", kiln.put("c.npy", picture), "--flip-depth")
    got = kiln.array("depth", kiln.put("d.npy", depths), *PINHOLE, *colors)
    np.testing.assert_array_equal([got["z"], got["red"]], [depths[::-1].ravel(), picture.ravel()])


def test_normals_keep_to_their_side_of_a_cliff(kiln):
    normals = np.array([[0.36, -0.48, -0.8], [-0.6, 0, -0.8]])
    side = (np.indices(WALL.shape)[1] >= 30).astype(int)
    depths = np.array([-1, -3])[side] / (rays() * normals[side]).sum(-1)
    depths[10:14, 10:14] = 0
    pose = ("--pose", "0,1,0,5,-1,0,0,6,0,0,1,7")
    got = kiln.array("depth", kiln.put("d.npy", depths), *PINHOLE, *pose, "--normals")
    wanted = normals[side][depths > 0][:, [1, 0, 2]] * [1, -1, 1]
    np.testing.assert_allclose(columns(got, "nx", "ny", "nz"), wanted, atol=1e-3)


def test_records_carry_normals(kiln):
    name = kiln.put("d.npy", WALL)
    data = kiln("depth", name, name, *PINHOLE, "--normals", "-o", "-", text=False, errors=None)
    first = np.frombuffer(data, "f4", 6 * WALL.size, 32).reshape(2, -1, 3)
    assert (data[6], len(data)) == (1 | 4, 2 * (32 + first.nbytes))
    np.testing.assert_allclose(first[1], np.tile([0, 0, -1], (WALL.size, 1)), atol=1e-5)


TURN = np.array([[np.cos(0.05), 0, np.sin(0.05)], [0, 1, 0], [-np.sin(0.05), 0, np.cos(0.05)]])
SHIFT = [-0.2, 0.01, 0.0]
COLOR_CAMERA = (170, 171, 120.5, 79.5)
TRANSFORMS = {
    "t.npy": np.column_stack([TURN, SHIFT]),
    "t.yaml": f"R: {{rows: 3, cols: 3, data: {TURN.ravel().tolist()}}}\nT: {SHIFT}",
    "t.json": json.dumps(
        {"depth": REALSENSE, "extrinsics": {"rotation": [*TURN.T.flat], "translation": SHIFT}}
    ),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_colours_from_a_second_camera(kiln, transform):
    """A board stands before a wall, and hides a strip of it from the colour camera."""
    depths = np.full(WALL.shape, 3.0)
    depths[:, 28:40] = 1
    rows, across = np.indices((160, 240))
    picture = np.stack([across, rows, 0 * rows], -1).astype("u1")
    camera = dict(zip(["fx", "fy", "cx", "cy"], COLOR_CAMERA, strict=True), d=LENS)
    options = ["--color", kiln.put("c.npy", picture)]
    options += ["--color-camera", kiln.put("c.json", json.dumps(camera))]
    options += ["--color-transform", kiln.put(transform, TRANSFORMS[transform])]
    got = kiln.array("depth", kiln.put("d.npy", depths), *PINHOLE, *options)
    landed = project(columns(got) @ TURN.T + SHIFT, COLOR_CAMERA, LENS)
    np.testing.assert_allclose([got["red"], got["green"]], landed, atol=0.501)

    kept = np.zeros(WALL.shape, bool)
    kept[*np.round(project(columns(got)))[::-1].astype(int)] = True
    shadow = round(0.2 * FX * (1 / 1 - 1 / 3))  # in the depth map's pixels
    assert not kept[4:-4, 28 - shadow + 1 : 28].any()
    assert kept[4:-4, 4 : 28 - shadow - 1].all()
    assert kept[4:-4, 28:-4].all()


def test_a_rotation_of_unknown_order_is_refused(kiln):
    transform = kiln.put("t.json", json.dumps({"rotation": [*TURN.flat], "translation": SHIFT}))
    assert "by rows or by columns" in kiln.refuses(
        "depth", "d", *PINHOLE, "--pose", transform, "-o-"
    )


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ((*PINHOLE, "--pose", "1,0,0,0,1,0,0,0,1,0.5,0.2,0.1"), "pose is no rotation"),
        ((*PINHOLE, "--pose", "1,0,0,0,0,-1,0,0,0,0,1,0"), "pose is no rotation"),
        ((*PINHOLE, "--pose", "1,0,0,4e5,0,1,0,5e6,0,0,1,0"), "steps of 0.5"),
        ((*PINHOLE, "--scale", 0.001), "2e+03 km away"),
        (("--intrinsics", "525,525,320,240"), "outside the image of 64x48"),
        ((*PINHOLE, "--pose", "0.87,-0.5,0,9,0.5,0.87,0,9,0,0,1,9", "--scale", 5000), None),
    ],
)
def test_unlikely_geometry_is_pointed_out(kiln, options, named):
    done = kiln.attempt("depth", kiln.put("d.npy", WALL), *options, "-o", "p.npy")
    assert done.returncode == 0
    assert named in done.stderr if named else not done.stderr


@pytest.mark.parametrize(("centre", "is_doubtful"), [((30, 25), False), ((24.3, 20.8), True)])
def test_a_calibration_that_states_no_size_is_doubted_by_its_centre(kiln, centre, is_doubtful):
    camera = kiln.put("k.txt", "37 0 {}\n0 37 {}\n0 0 1\n".format(*centre))
    done = kiln.attempt("depth", kiln.put("d.npy", WALL), "--camera", camera, "-o", "p.npy")
    assert (done.returncode, "for another size" in done.stderr) == (0, is_doubtful)


def test_a_ply_without_a_camera_is_pointed_out(kiln):
    done = kiln.attempt("depth", kiln.put("d.npy", WALL), "-o", "p.ply")
    assert (done.returncode, "--camera" in done.stderr) == (0, True)
