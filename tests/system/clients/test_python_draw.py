"""Python's draw takes clouds and meshes as they come."""

import kiln
import numpy as np
import pytest

VIEW = {"picture": (64, 48), "yaw": 0, "pitch": 0, "background": (0, 0, 0)}


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def test_the_records_of_a_metric_cloud(gpu):
    photo = np.zeros((60, 80, 3), np.uint8)
    photo[:30], photo[30:] = (200, 10, 0), (0, 30, 90)
    cloud = gpu.depth(np.full((60, 80), 2.0), intrinsics=(80, 80, 40, 30), color=photo)
    picture = gpu.draw(cloud, **VIEW)
    assert (picture[8:22, 10:54, :3] == (200, 10, 0)).all()
    assert (picture[26:40, 10:54, :3] == (0, 30, 90)).all()
    assert np.array_equal(gpu.draw(gpu.buffer(cloud), **VIEW), picture)
    with pytest.raises(kiln.Error, match="without x, y and z"):
        gpu.draw(cloud[["x", "y"]])


def test_a_mesh_with_three_bytes_for_each_colour(gpu):
    corners, triangles = (
        [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]],
        np.array([[0, 1, 2], [2, 1, 3]]),
    )
    picture = gpu.draw(
        corners, triangles=triangles, point_colors=np.array([[0, 200, 0]] * 4), **VIEW
    )
    assert (picture[8:40, 16:48, 1] > 150).all()
    assert not picture[..., [0, 2]].any()
    with pytest.raises(kiln.Error, match="are bytes"):
        gpu.draw(corners, point_colors=np.ones((4, 3)))
