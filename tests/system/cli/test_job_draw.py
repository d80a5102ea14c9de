"""A job file draws the clouds and meshes of files, with no options."""

import json

import numpy as np
from PIL import Image

MESH = """ply
format ascii 1.0
element vertex 4
property double x
property double y
property double z
element face 1
property list uchar int vertex_indices
end_header
0 0 2
0 0.1 2
0.1 0.1 2
0.1 0 2
4 0 1 2 3
"""


def draw(kiln, folder, file):
    job = {
        "resources": {"Model": {"file": file}, "Picture": {"size": [64, 64], "format": "rgba8"}},
        "steps": [{"draw": "Model", "to": "Picture"}, {"read": "Picture", "to": "picture.png"}],
    }
    (folder / "job.json").write_text(json.dumps(job))
    kiln("job", "job.json")
    return np.array(Image.open(folder / "picture.png"))[..., :3]


def test_coloured_records(kiln, tmp_path):
    members = [(name, "f4") for name in "xyz"] + [(name, "u1") for name in ("red", "green", "blue")]
    cloud = np.zeros((50, 50), members)
    cloud["y"], cloud["x"] = np.indices(cloud.shape) / 100
    cloud["red"][:25] = cloud["blue"][25:] = 200
    np.save(tmp_path / "cloud.npy", cloud.ravel())
    picture = draw(kiln, tmp_path, "cloud.npy")
    assert (picture[18:24, 24:40] == (200, 0, 0)).all()
    assert (picture[42:48, 24:40] == (0, 0, 200)).all()


def test_a_mesh(kiln, tmp_path):
    (tmp_path / "mesh.ply").write_text(MESH)
    middle = draw(kiln, tmp_path, "mesh.ply")[22:42, 22:42]
    assert np.ptp(middle, axis=(0, 1)).max() <= 1
    assert middle.min() > 100
