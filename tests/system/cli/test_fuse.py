"""kiln fuse, on recordings as trackers and data sets leave them."""

import json

import numpy as np
import pytest
from scans import CAMERA, INTRINSICS, POSES, assert_ball, cell_means, columns, read_ply, render

FRAMES = [render(pose) for pose in POSES]
FEW = [0, 7, 9]
RGB = ("red", "green", "blue")


def put_frames(kiln, numbers=FEW, name="depth/{:02}.npy"):
    return [kiln.put(name.format(number), FRAMES[number][0]) for number in numbers]


def points_of(numbers=FEW):
    return np.concatenate([FRAMES[number][2] for number in numbers])


def cloud(kiln, *words):
    kiln("fuse", *words, *CAMERA, "--cloud", "cloud.npy")
    return kiln.take("cloud.npy")


def quaternion_row(pose):
    """x y z qx qy qz qw. The quaternion is the leading eigenvector of Bar-Itzhack's matrix."""
    turn = pose[:3, :3]
    skew = (turn - turn.T)[[2, 0, 1], [1, 2, 0]]
    upper = turn + turn.T - np.trace(turn) * np.eye(3)
    matrix = np.block([[upper, skew[:, None]], [skew, np.trace(turn)]])
    return [*pose[:3, 3], *np.linalg.eigh(matrix)[1][:, -1]]


def text(rows, separator=" ", newline="\n"):
    return "".join(separator.join(f"{x:.17g}" for x in row) + newline for row in rows)


ROWS = np.array([quaternion_row(pose) for pose in POSES[FEW]])
TRAJECTORIES = {
    "redwood.log": "".join(
        f"{n}\t{n}\t{n + 1}\n" + text(pose) for n, pose in enumerate(POSES[FEW])
    ),
    "tum.txt": "# timestamp tx ty tz qx qy qz qw\n"
    + text(np.column_stack([[0.0, 0.1, 0.2], ROWS])),
    "untimed.txt": text(ROWS) + "\n\n",
    "sheet.csv": "\ufeffx,y,z,qw,qx,qy,qz\r\n" + text(ROWS[:, [0, 1, 2, 6, 3, 4, 5]], ",", "\r\n"),
    "kitti.txt": text(POSES[FEW, :3].reshape(-1, 12)),
    "replica.txt": text(POSES[FEW].reshape(-1, 16)),
    "stacked.txt": "\n".join(map(text, POSES[FEW])),
    "all.npy": POSES[FEW],
    "three-rows.npy": POSES[FEW, :3].astype("f4"),
    "open3d.json": json.dumps(
        {
            "parameters": [
                {"extrinsic": [*np.linalg.inv(pose).round(15).T.flat]} for pose in POSES[FEW]
            ]
        }
    ),
}


@pytest.mark.parametrize("name", TRAJECTORIES)
def test_trajectories(kiln, name):
    got = cloud(kiln, *put_frames(kiln), "--poses", kiln.put(name, TRAJECTORIES[name]))
    np.testing.assert_allclose(got, points_of(), atol=1e-5)


def test_a_file_for_each_pose_and_a_lost_tracker(kiln):
    for number in FEW:
        kiln.put(
            f"pose/{number:02}.txt",
            text(POSES[number] if number != 7 else np.full((4, 4), -np.inf)),
        )
    done = kiln.attempt(
        "fuse", *put_frames(kiln), *CAMERA, "--poses=pose/{name}.txt", "--cloud=c.npy"
    )
    assert "leaving out 1 of the 3 frames" in done.stderr
    np.testing.assert_allclose(kiln.take("c.npy"), points_of([0, 9]), atol=1e-5)


@pytest.mark.parametrize("stamp", ["{:.6f}", "{:.9f}e9"])
def test_poses_and_pictures_are_matched_by_time(kiln, stamp):
    """The last frame has no pose near it, and the one before no picture."""
    start, numbers = 1305031102.160407, [*FEW, 1, 2]
    times = start + np.arange(5) / 10
    stems = [f"{time:.6f}" if "e" not in stamp else f"{time * 1e9:.0f}" for time in times]
    inputs = [
        kiln.put(f"depth/{stem}.npy", FRAMES[n][0]) for stem, n in zip(stems, numbers, strict=True)
    ]
    rows = [
        [time + 0.004, *quaternion_row(POSES[n])]
        for time, n in zip(times[:4], numbers, strict=False)
    ]
    rows += [[time - 0.006, *quaternion_row(POSES[5])] for time in times[:4]]
    for time, number in zip(times[:3], FEW, strict=True):
        kiln.put(f"rgb [1]/{time - 0.015:.6f}.npy", FRAMES[number][1])
    options = ["--poses", kiln.put("truth.txt", text(rows)), "--color", "rgb [1]/{name}.npy"]
    done = kiln.attempt("fuse", *inputs, *CAMERA, *options, "--cloud", "c.npy")
    assert "no pose within 0.02 s" in done.stderr
    assert "no picture within 0.02 s" in done.stderr
    got = kiln.take("c.npy")
    np.testing.assert_allclose(columns(got), points_of(), atol=1e-5)
    colors = [picture[depths > 0] for depths, picture, _ in (FRAMES[n] for n in FEW)]
    np.testing.assert_array_equal(columns(got, *RGB), np.concatenate(colors))
    late = kiln.refuses("fuse", *inputs, *CAMERA, *options, "--max-gap=0.001", "--cloud=c.npy")
    assert "no frame is left" in late


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (text(ROWS[:2]), "2 poses for 3 frames"),
        (text([*ROWS, ROWS[0]]), "4 poses for 3 frames"),
        (text([ROWS[0], ROWS[1, :6], ROWS[2]]), "line 2: it has 6 numbers"),
        (text(ROWS) + "end\n", "line 4: 'end'"),
        (text(np.roll(ROWS, 3, axis=1)), "no quaternion"),
        (text(POSES[FEW].transpose(0, 2, 1).reshape(-1, 16)), "row by row"),
        (TRAJECTORIES["redwood.log"] + "3 3 4\n", "middle of a matrix"),
        ("# nothing\n", "no poses"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_trajectories(kiln, content, named):
    poses = ("--poses", kiln.put("p.txt", content))
    assert named in kiln.refuses("fuse", *put_frames(kiln), *CAMERA, *poses, "--cloud", "c.ply")


def test_the_shells_order_is_pointed_out(kiln):
    inputs = put_frames(kiln, [1, 10, 2], "{}.npy")
    done = kiln.attempt(
        "fuse", *inputs, *CAMERA, "--poses", kiln.put("p.npy", POSES[:3]), "--cloud=c.ply"
    )
    assert "10.npy comes before 2.npy" in done.stderr


def test_a_coloured_mesh_and_its_cloud(kiln):
    everything = range(len(POSES))
    for number in everything:
        kiln.put(f"rgb/{number:02}.ppm", b"P6 96 96 255\n" + FRAMES[number][1].tobytes())
    options = ["--poses", kiln.put("p.npy", POSES), "--color", "rgb", "--voxel", 2**-5, "--normals"]
    thin = cloud(kiln, *put_frames(kiln, everything), *options, "--mesh", "ball.ply")
    vertices, triangles = read_ply(kiln.take("ball.ply"))
    extras = columns(vertices, "nx", "ny", "nz"), columns(vertices, *RGB)
    assert_ball(2**-5, columns(vertices), triangles, *extras)
    [wanted] = cell_means(points_of(everything), 2**-5)
    assert abs(len(thin) - len(wanted)) <= 2  # a point may round into the next cell
    np.testing.assert_allclose(columns(thin).mean(0), wanted.mean(0), atol=1e-3)


def test_cameras_take_turns_at_a_named_volume_that_fills_up(kiln):
    def feed(numbers, *options):
        poses = kiln.put("p.npy", POSES[numbers])
        return (
            "fuse",
            *put_frames(kiln, numbers),
            *CAMERA,
            "--poses",
            poses,
            "--volume=ball",
            *options,
        )

    kiln(*feed([0], "--voxel", 0.03, "--volume-size", "800K"))
    message = kiln.refuses(*feed([0, 3]))
    assert "stopped after 1 frame," in message
    assert "03.npy: the volume is full" in message
    assert "--volume-size" in message
    assert "begun with --voxel 0.03" in kiln.refuses(*feed([1], "--voxel", 0.02))
    kiln(*feed(list(range(1, len(POSES))), "--volume-size", "3M"))
    kiln("fuse", "--volume", "ball", "--mesh", "ball.ply")
    vertices, triangles = read_ply(kiln.take("ball.ply"))
    assert_ball(0.03, columns(vertices), triangles)


def test_another_buffer_is_not_taken_for_a_volume(kiln):
    kiln("buffer", "put", "table", kiln.put("t.npy", np.zeros(1 << 18, "f4")))
    words = (*put_frames(kiln, [0]), *CAMERA, "--volume", "table", "--volume-size", "2M")
    assert "other than a volume" in kiln.refuses("fuse", *words)
    assert kiln.array("buffer", "get", "table").shape == (1 << 18,)
    assert "absent" in kiln.refuses("fuse", "--volume", "absent", "--mesh", "m.ply")


def test_volumes_grow(kiln):
    """Each pixel is a voxel of its own, and there are more than the first volume holds."""
    depths = np.random.default_rng(1).uniform(1, 2, (300, 450)).astype("f4")
    name = kiln.put("d.npy", depths)
    np.testing.assert_allclose(cloud(kiln, name, "--voxel", 2**-10), cloud(kiln, name), atol=1e-6)


def test_raw_frames_from_a_pipe(kiln):
    data = b"".join(FRAMES[number][0].tobytes() for number in FEW)
    words = ["fuse", "-", "--raw", "96x96:f32", *CAMERA, "--cloud", "c.npy", "--poses"]
    binary = {"input": data, "text": False, "errors": None}
    kiln(*words, kiln.put("p.npy", POSES[FEW]), **binary)
    np.testing.assert_allclose(kiln.take("c.npy"), points_of(), atol=1e-5)
    for count, named in [(2, b"there are more frames"), (4, b"4 poses for 3 frames")]:
        assert named in kiln.attempt(*words, kiln.put("p.npy", POSES[:count]), **binary).stderr


def test_clouds_are_joined_thinned_and_rid_of_outliers(kiln):
    for number in FEW:
        depths, picture, _ = FRAMES[number]
        depths = depths.copy()
        depths[0, number] = 5
        colors = ("--color", kiln.put("c.npy", picture), "--normals")
        kiln("depth", kiln.put("d.npy", depths), *CAMERA, *colors, "-o", f"{number}.ply")
    words = ["fuse", *(f"{number}.ply" for number in FEW), "--poses", kiln.put("p.npy", POSES[FEW])]
    kiln(*words, "--outliers", "0.2,5", "--cloud", "all.npy")
    joined = kiln.take("all.npy")
    np.testing.assert_allclose(columns(joined), points_of(), atol=1e-5)
    outwards = (columns(joined) - columns(joined).mean(0)) * columns(joined, "nx", "ny", "nz")
    assert np.median(outwards.sum(1)) > 0.2
    kiln(*words, "--outliers", "0.3,2", "--voxel", 0.125, "--cloud", "thin.npy")
    thin, (points, colors) = (
        kiln.take("thin.npy"),
        cell_means(columns(joined), 0.125, columns(joined, *RGB)),
    )
    np.testing.assert_allclose(columns(thin), points, atol=1e-6)
    np.testing.assert_allclose(columns(thin, *RGB), colors, atol=0.501)
    assert "replace an input" in kiln.refuses(*words, "--cloud", "7.ply")
    kiln("depth", "d.npy", *CAMERA, "-o", "7.ply")
    assert "7.ply: it lacks colours" in kiln.refuses(*words, "--cloud", "all.npy")


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        ("A A --cloud c.ply", 2, "--poses"),
        ("A", 2, "--mesh"),
        ("A --mesh m.obj", 2, ".ply"),
        ("A c.ply --mesh m.ply", 2, "depth maps"),
        ("A --cloud m.ply --mesh m.ply", 1, "both"),
        ("A --cloud c.ply --color {name}.jpg", 1, "cannot open 00.jpg"),
        ("A --cloud c.ply --pose p.txt --color rgb/0.jpg rgb/1.jpg", 2, "one word"),
        ("depth --cloud c.ply", 1, "as in depth/*.png"),
        ("A --cloud c.ply --max-depth 0.1", 1, "no input has a point"),
        ("A --mesh m.ply --voxel 0.05 --min-weight 2", 1, "no surface"),
        ("A --cloud c.ply --outliers 1e-4,1", 1, "none of the"),
    ],
)
def test_refusals_leave_no_file(kiln, words, status, named):
    words = words.replace("A", *put_frames(kiln, [0])).split()
    assert named in kiln.refuses("fuse", *words, *CAMERA, status=status)
    assert not list(kiln.folder.glob("*.ply"))


def test_a_job_file_fuses_and_extracts(kiln):
    frame = {"width": 96, "height": 96, "intrinsics": INTRINSICS, "distortion": [0, 0, 0, 0]}
    counts = {"count": "Vertices", "triangle_count": "Triangles"}
    job = {
        "resources": {
            "Map": {"file": put_frames(kiln, [0])[0]},
            "Volume": {"count": 1 << 19, "type": "uint32"},
            **{name: {"count": 1, "type": "uint32"} for name in ("Vertices", "Triangles")},
        },
        "steps": [
            {
                "builtin": "fuse",
                "bind": {"depth": "Map", "volume": "Volume"},
                "set": {**frame, "voxel": 0.03},
            },
            {"builtin": "mesh", "bind": {"volume": "Volume", **counts}},
            {"read": "Triangles", "to": "-"},
        ],
    }
    count = int(kiln("job", kiln.put("job.json", json.dumps(job))))
    kiln("fuse", "depth/00.npy", *CAMERA, "--voxel", 0.03, "--mesh", "m.ply")
    assert count == len(read_ply(kiln.take("m.ply"))[1]) > 100
