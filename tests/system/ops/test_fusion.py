"""The built-ins of volumes and clouds, through the Python package, against NumPy."""

import kiln
import numpy as np
import pytest
from scans import INTRINSICS, POSES, assert_ball, assert_closed, cell_means, columns, render

VOXEL = 0.03
FRAMES = [render(pose) for pose in POSES]
HEADER_BYTES, BLOCK_BYTES, POINT_BYTES = 256, 8240, 144


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def add(volume, *numbers):
    for number in numbers or range(len(POSES)):
        depths, picture, _ = FRAMES[number]
        volume.add(depths, intrinsics=INTRINSICS, pose=POSES[number], color=picture)
    return volume


def refusal(status, call, *arguments, **options):
    with pytest.raises(kiln.Error) as caught:
        call(*arguments, **options)
    assert caught.value.status == status
    return str(caught.value)


def in_order(mesh):
    rows = np.column_stack([mesh.vertices, mesh.normals, mesh.colors])
    return rows[np.lexsort(rows.T)]


def test_a_ball_is_closed_whatever_the_order_of_its_frames(gpu):
    volume = add(gpu.volume(VOXEL))
    mesh = volume.mesh()
    assert_ball(VOXEL, *mesh)
    assert volume.frames == len(POSES)
    drawn = gpu.draw(mesh, picture=(32, 32), yaw=0, pitch=0).astype(int)
    redness = drawn[16, :, 0] - drawn[16, :, 1]  # red rises with x, and green with y
    assert redness[10] < -15 < 15 < redness[22]
    backwards = add(gpu.volume(VOXEL), *range(len(POSES))[::-1]).mesh()
    np.testing.assert_array_equal(in_order(backwards), in_order(mesh))


def test_a_volume_that_grows_gives_the_same_bytes(gpu, monkeypatch):
    roomy = add(gpu.volume(VOXEL), 0, 3).mesh()
    monkeypatch.setattr(kiln._connection, "FIRST_BYTES", HEADER_BYTES + 16 * BLOCK_BYTES)
    volume = add(gpu.volume(VOXEL), 0, 3)
    assert volume.buffer.nbytes > 64 * BLOCK_BYTES
    for got, wanted in zip(volume.mesh(), roomy, strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_a_frame_that_does_not_fit_changes_nothing(gpu):
    volume = add(gpu.volume(VOXEL, size=HEADER_BYTES + 128 * BLOCK_BYTES), 0)
    before = volume.buffer.read()
    for far in (3, 60):  # a few blocks too many, and more than the hash table holds
        wall = np.full((96, 96), far, "f4")
        message = refusal(kiln.Status.NO_MEMORY, volume.add, wall, intrinsics=INTRINSICS)
        assert "raise its size" in message
        np.testing.assert_array_equal(volume.buffer.read(), before)
    assert add(volume, 0).frames == 2


def test_a_full_volume_ends_a_stream_and_leaves_a_durable_one_usable(gpu):
    volume = gpu.volume(VOXEL, size=HEADER_BYTES + 16 * BLOCK_BYTES)
    volume.buffer.publish("small", durable=True)
    job = gpu.job()
    frame = {"depth": gpu.buffer(FRAMES[0][0]), "width": 96, "height": 96, "intrinsics": INTRINSICS}
    job.builtin("fuse", volume=volume.buffer, voxel=VOXEL, **frame)
    job.prepare()
    refusal(kiln.Status.NO_MEMORY, job.run)
    refusal(kiln.Status.NO_MEMORY, list, gpu.stream(job, frames=3))
    assert volume.frames == 0


def test_two_clients_share_a_named_volume(gpu, daemon):
    first = add(gpu.volume(VOXEL, name="ball", size=4 << 20), 0)
    with kiln.connect(daemon.address) as other:
        second = other.volume(name="ball")
        futures = [
            (first, second)[number % 2].submit(
                FRAMES[number][0], intrinsics=INTRINSICS, pose=POSES[number]
            )
            for number in range(1, len(POSES))
        ]
        for future in futures:
            future.result()
        assert_ball(VOXEL, *second.mesh()[:3])
    assert "another voxel size" in refusal(
        kiln.Status.INVALID, add, gpu.volume(0.04, name="ball"), 0
    )


def test_a_lens_and_a_minimum_weight(gpu):
    """A flat wall stays flat only if the lens is undone."""
    volume, lens = gpu.volume(VOXEL), [0.3, 0.1, 0.01, 0]
    flat = {"intrinsics": INTRINSICS, "distortion": lens}
    rays = gpu.depth(np.ones((96, 96)), **flat).reshape(96, 96, 3)
    slope = 1 / (rays @ [0.6, 0, 0.8])
    volume.add(slope, **flat)
    volume.add(slope * (rays[..., 1] > 0), **flat)
    once, twice = volume.mesh(), volume.mesh(min_weight=2)
    assert once.colors is None
    np.testing.assert_allclose(once.vertices @ [0.6, 0, 0.8], 1, atol=VOXEL / 3)
    assert once.vertices[:, 1].min() < -0.3 < 0 < twice.vertices[:, 1].min()
    assert len(volume.mesh(min_weight=3).triangles) == 0


def test_every_case_of_marching_cubes_joins_its_neighbours(gpu):
    """Random signs, within a shell that is in front of the surface, have all 256 cases."""
    volume = gpu.volume(1, size=HEADER_BYTES + 64 * BLOCK_BYTES)
    volume.add(np.full((1, 1), 12, "f4"), intrinsics=(1, 1, 0, 0), pose=np.eye(4))
    volume.add(np.full((3, 3), 12, "f4"), intrinsics=(1.5, 1.5, 1, 1))
    data = volume.buffer.read()
    count = int(data.view("u4")[2])
    blocks = (data[HEADER_BYTES:].view("u4").reshape(-1, 4)[:count, :3] ^ 1 << 31).view("i4")
    places = 8 * blocks[:, None] + np.indices((8, 8, 8)).reshape(3, -1)[::-1].T
    is_inner = ((places > places.min((0, 1))) & (places < places.max((0, 1)))).all(-1)
    assert count == np.prod(np.ptp(blocks, axis=0) + 1) >= 32
    voxels = data[HEADER_BYTES + 64 * 48 :].view("i4").reshape(-1, 512, 2)[:count]
    voxels[..., 0] = np.where(
        is_inner, np.random.default_rng(1).integers(-999, 999, is_inner.shape), 9
    )
    voxels[..., 1] = 1
    volume.buffer.write(data)
    mesh = volume.mesh()
    assert len(mesh.triangles) > 2 * is_inner.sum()
    assert_closed(mesh.triangles)


def test_faults_that_only_the_gpu_sees(gpu):
    volume = add(gpu.volume(VOXEL), 0)
    far = np.eye(4)
    far[0, 3] = 1e6
    frame = {"depth": FRAMES[0][0], "intrinsics": INTRINSICS}
    assert "origin" in refusal(kiln.Status.OUT_OF_RANGE, volume.add, **frame, pose=far)
    counts = {"count": kiln.Out(1), "triangle_count": kiln.Out(1)}
    small = {"volume": volume.buffer, "vertices": kiln.Out((9, 3)), **counts}
    assert "does not fit" in refusal(kiln.Status.OUT_OF_RANGE, gpu.builtin, "mesh", **small)
    noise = gpu.buffer(np.random.default_rng(2).bytes(1 << 20))
    assert "neither zeros" in refusal(
        kiln.Status.INVALID, gpu.builtin, "mesh", volume=noise, **counts
    )
    points = {"points": FRAMES[0][2], "voxel": VOXEL, "volume": volume.buffer}
    assert "neither zeros" in refusal(kiln.Status.INVALID, gpu.builtin, "points_add", **points)
    assert "2 to 16 voxels" in refusal(kiln.Status.INVALID, add, gpu.volume(1, truncation=1), 0)


@pytest.mark.parametrize(("count", "voxel"), [(1, 0.25), (5000, 0.25), (5000, 2**-9), (70000, 8)])
def test_one_point_for_each_voxel(gpu, count, voxel):
    points = np.random.default_rng(count).standard_normal((count, 3), "f4")
    points[::7] = np.round(points[::7] * 4) / 4  # on the faces of cells
    [wanted] = cell_means(points, voxel)
    with_holes = np.insert(points, [0, count], [[np.nan, 0, 0], [0, np.inf, 0]], axis=0)
    np.testing.assert_allclose(gpu.downsample(with_holes, voxel), wanted, atol=2e-6)


def test_colours_and_normals_are_averaged_too(gpu):
    depths, picture, _ = FRAMES[0]
    matrix = [[120, 0, 47.5], [0, 120, 47.5], [0, 0, 1]]
    cloud = gpu.depth(depths, intrinsics=matrix, color=picture, normals=True)
    fields = ["x", "y", "z"], ["nx", "ny", "nz"], ["red", "green", "blue"]
    attributes = [columns(cloud, *names) for names in fields]
    wanted = cell_means(attributes[0], 0.125, *attributes[1:])
    wanted[1] /= np.linalg.norm(wanted[1], axis=1, keepdims=True)
    got = gpu.downsample(cloud, 0.125)
    assert got.dtype == cloud.dtype
    for names, means, slack in zip(fields, wanted, [1e-6, 1e-5, 0.501], strict=True):
        np.testing.assert_allclose(columns(got, *names), means, atol=slack)


def test_clouds_add_up_in_a_volume(gpu):
    points = np.random.default_rng(3).random((900, 3), "f4")
    small, large = (gpu.buffer(bytes(HEADER_BYTES + n * POINT_BYTES)) for n in (64, 80))
    count = np.array([400], "u4")
    gpu.builtin("points_add", volume=small, voxel=0.25, points=points, count=count)
    gpu.builtin("volume_copy", to=large, holds="points", **{"from": small})
    gpu.builtin("points_add", volume=large, voxel=0.25, points=points[400:])
    got = gpu.builtin(
        "points_mean", volume=large, output=kiln.Out((64, 3)), output_count=kiln.Out(1)
    )
    assert got["output_count"] == 64
    np.testing.assert_allclose(got["output"], cell_means(points, 0.25)[0], atol=1e-6)


@pytest.mark.parametrize(("radius", "neighbors"), [(0.1, 1), (0.3, 8), (9, 1498), (9, 1499)])
def test_inliers(gpu, radius, neighbors):
    points = np.random.default_rng(4).standard_normal((1500, 3), "f4")
    points[5], points[6] = np.nan, points[7]
    distances = np.linalg.norm(points[:, None].astype("f8") - points, axis=-1)
    wanted = (distances <= radius).sum(1) > neighbors
    np.testing.assert_array_equal(gpu.inliers(points, radius, neighbors), wanted)


def test_empty_clouds(gpu):
    assert gpu.downsample(np.zeros((0, 3)), 1).shape == (0, 3)
    assert gpu.inliers(np.zeros((0, 3)), 1, 1).shape == (0,)


def test_python_takes_cameras_as_opencv_gives_them(gpu):
    depths, picture, _ = FRAMES[0]
    matrix, lens = np.array([[120, 0, 47.5], [0, 120, 47.5], [0, 0, 1]]), [0.1, 0, 0, 0.01]
    wanted = gpu.depth(depths, intrinsics=INTRINSICS, distortion=lens, color=picture)
    doubled = {
        "color": picture.repeat(2, 0).repeat(2, 1),
        "color_intrinsics": (240, 240, 95.5, 95.5),
    }
    got = gpu.depth(
        depths, intrinsics=matrix.T, distortion=[lens + [0] * 10], color_distortion=lens, **doubled
    )
    np.testing.assert_array_equal(got, wanted)
    assert "[0, 0, 1]" in refusal(kiln.Status.INVALID, gpu.depth, depths, intrinsics=2 * matrix)
    packed = np.array([[[0, 1, 2], [3, 0, 0]]], "u1")
    got = gpu.depth(packed, packed="bgr", intrinsics=(1, 1, 0, 0), min_depth=0.1, max_depth=1)
    np.testing.assert_allclose(got, [[0, 0, 0.258]], rtol=1e-6)
