"""The cloud built-in and kiln depth --intrinsics, against NumPy."""

import json
import subprocess

import numpy as np
import pytest
from arrays import GUARD, POISON, Guarded, step
from clouds import CAMERA, CLOUD, assert_points, points_of, random_map
from harness import BUILD, Command
from wire import RefusedError

POSE = np.array([[0, -0.6, 0.8, 1], [1, 0, 0, -2], [0, 0.8, 0.6, 0.5], [0, 0, 0, 1]])


@pytest.fixture
def kiln(either_daemon, tmp_path):
    return Command(either_daemon, tmp_path)


def cloud(wire, stored, colors=None, **options):
    """Returns the points, the counts of holes and the colours, having checked what lies beyond."""
    outputs = {
        "points": Guarded(wire, "u4", 3 * stored.size),
        "count": Guarded(wire, "u4", 1, GUARD + 4 * (stored.size % 2)),  # bound, or copied to
        "dropped": Guarded(wire, "u4", 5, GUARD + 8),
    }
    if colors is not None:
        outputs["point_colors"] = Guarded(wire, "u4", stored.size)
        options["colors"] = Guarded.holding(wire, colors)
    height, width = stored.shape
    given = {"width": width, "height": height, "type": stored.dtype.name, "intrinsics": CAMERA}
    wire.job(step("cloud", depth=Guarded.holding(wire, stored), **given | outputs | options))
    got = {name: output.take() for name, output in outputs.items()}
    count, kept_colors = int(got["count"][0]), got.get("point_colors", np.zeros(0))
    assert (got["points"][3 * count :] == POISON).all()
    assert (kept_colors[count:] == POISON).all()
    assert count + got["dropped"].sum() == stored.size
    points = got["points"][: 3 * count].view("f4").reshape(-1, 3)
    return points, got["dropped"].tolist(), kept_colors[:count]


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (32, 32), (1, 1025), (5001, 1), (1201, 1803)])
@pytest.mark.parametrize("holes", [0, 0.3, 0.999])
def test_points_and_colours_keep_their_order(wire, shape, holes):
    stored = random_map(shape, holes=holes)
    colors = np.arange(stored.size, dtype="u4").reshape(shape)
    points, _, kept = cloud(wire, stored, colors)
    assert_points(points, points_of(stored, 1000))
    np.testing.assert_array_equal(kept, colors[stored != 0])


def test_cloud_larger_than_the_least_binding(wire):
    stored = random_map((3401, 3403), "u1", holes=0.01)
    points, _, _ = cloud(wire, stored, flip=True)
    assert len(points) * 12 > 128 << 20
    assert_points(points, points_of(stored[::-1], 1000))


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1000), ("u2", 1000), ("f2", 1), ("f4", 1)])
def test_types_flipped_and_posed(wire, dtype, scale):
    stored = random_map((45, 67), dtype)
    points, _, _ = cloud(wire, stored, flip=True, pose=POSE.ravel().tolist())
    assert_points(points, points_of(stored[::-1], scale) @ POSE[:3, :3].T + POSE[:3, 3])


def test_each_rule_counts_its_holes(wire):
    values = [0, -0.0, -1, np.nan, np.inf, -np.inf, *[65504] * 4, *[9] * 5, 8]
    stored = np.array([values] * 300, "f2")
    points, dropped, _ = cloud(wire, stored, max_depth=8)
    assert dropped == [600, 300, 900, 1200, 1500]
    assert_points(points, points_of(stored, 1, stored == 8))


@pytest.mark.parametrize("millimetres", [7, 1100, 3000, 4999])
def test_a_depth_equal_to_the_limit_is_kept(wire, millimetres):
    stored = np.arange(1 << 16, dtype="u2").reshape(256, 256)
    points, dropped, _ = cloud(wire, stored, max_depth=millimetres / 1000)
    assert (len(points), dropped[3]) == (millimetres, 1)


def test_linearized(wire):
    stored = random_map((9, 11)) * 13
    linear = 1 / ((1 - 20) * (stored / 65535) + 20)
    points, _, _ = cloud(wire, stored, near=0.5, far=10, max_depth=0.3)
    assert_points(points, points_of(linear, 1, (stored > 0) & (linear <= 0.3)))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"intrinsics": [0, 1, 1, 1]}, "focal length"),
        ({"pose": POSE.T.ravel().tolist()}, "row by row"),
        ({"max_depth": 0}, "max_depth"),
        ({"scale": -1}, "scale"),
        ({"height": 0}, "no pixels"),
        ({"height": 5}, "needs 40"),
    ],
)
def test_bad_arguments(wire, options, named):
    with pytest.raises(RefusedError, match=named):
        cloud(wire, random_map((4, 4)), **options)


def test_overlapping_outputs_are_refused(wire):
    both = Guarded(wire, "u4", 48)
    with pytest.raises(RefusedError, match="overlap"):
        cloud(wire, random_map((4, 4)), points=both, count=both)


@pytest.mark.parametrize(("dtype", "scale"), [("u2", 1000), ("i4", 1000), ("f8", 1)])
def test_command_says_what_scale_it_assumed(kiln, dtype, scale):
    stored = random_map((6, 7), dtype)
    done = kiln.attempt("depth", kiln.put("d.npy", stored), *CLOUD, "-o", "p.npy")
    assert f"scale of {scale} " in done.stderr
    assert_points(kiln.take("p.npy"), points_of(stored, scale))


def test_pose_in_any_form(kiln):
    stored = random_map((6, 7))
    command = ("depth", kiln.put("d.npy", stored), *CLOUD, "--scale", 50, "--pose")
    wanted = points_of(stored, 50) @ POSE[:3, :3].T + POSE[:3, 3]
    np.savetxt(kiln.folder / "pose.txt", POSE)
    typed = [",".join(map(str, rows.ravel())) for rows in (POSE, POSE[:3])]
    for pose in [*typed, "pose.txt", kiln.put("pose.npy", POSE[:3])]:
        assert_points(kiln.array(*command, pose), wanted)
    assert "(4, 3)" in kiln.refuses(*command, kiln.put("t.npy", POSE[:3].T), "-o", "-")
    assert "12 or 16" in kiln.refuses(*command, "1,2,3", "-o", "-", status=2)


def test_coloured_ply(kiln):
    stored = random_map((6, 7))
    picture = np.random.default_rng(1).integers(256, size=(6, 7, 3), dtype="u1")
    command = ("depth", kiln.put("d.npy", stored), *CLOUD, "--flip", "-o", "p.ply", "--color")
    kiln(*command, kiln.put("c.npy", picture))
    header, body = kiln.take("p.ply").split(b"end_header\n")
    assert f"element vertex {np.count_nonzero(stored)}\n".encode() in header
    assert header.endswith(b"z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n")
    vertices = np.frombuffer(body, [("point", "f4", 3), ("color", "u1", 3)])
    assert_points(vertices["point"].copy(), points_of(stored[::-1], 1000))
    np.testing.assert_array_equal(vertices["color"], picture[::-1][stored[::-1] != 0])
    assert "7x5 and the depth map is 7x6" in kiln.refuses(*command, kiln.put("c.npy", picture[1:]))


def test_no_points_is_an_error_that_says_why(kiln):
    name = kiln.put("d.npy", np.array([[0, 0, 65535, 4000]], "u2"))
    message = kiln.refuses("depth", name, *CLOUD, "--max-depth", 3, "-o", "p.ply")
    assert "2 are zero, 1 is at the 16-bit type's top value, 1 is beyond --max-depth 3" in message
    assert not (kiln.folder / "p.ply").exists()


def test_benchmark_checks_out(daemon):
    command = [BUILD / "tests" / "bench_cloud", daemon.address]
    output = subprocess.check_output(command, input="65 33 3 0.1\ngo\n", text=True)
    report = json.loads(output.removeprefix("ready"))
    assert report["frames"] >= 3
    assert report["wrong"] == 0
