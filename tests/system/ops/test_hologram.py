"""kiln hologram, and drawing from a job file, held to docs/hologram.md."""

import json

import numpy as np
from harness import ROOT
from PIL import Image

SMALL = ("--size", "160x120")


def test_matrices_and_colours(kiln):
    depth = np.random.default_rng(0).random((30, 50), "f4")
    files = ("-o", "h.png", "--matrices", "m.npy", "--colors", "c.npy")
    kiln("hologram", kiln.put("d.npy", depth), *SMALL, *files)
    y, x = np.indices(depth.shape).reshape(2, -1)
    want = np.tile(np.diag([0.5, 0.5, 0.5, 1]), (1500, 1, 1))
    want[:, :3, 3] = np.column_stack([x, y, depth.ravel() * 10])
    np.testing.assert_allclose(kiln.take("m.npy"), want, rtol=1e-6)
    colours = np.column_stack([1 - x / 50, 1 - y / 30, np.ones((1500, 2))])
    np.testing.assert_allclose(kiln.take("c.npy"), colours, atol=1e-6)


def test_frames_move(kiln):
    for source in (("--scene", "64x36"), (kiln.put("d.npy", np.eye(20, dtype="f4")),)):
        kiln("hologram", *source, *SMALL, "--frames", 2, "-o", "h.png")
        assert kiln.take("h-0000.png") != kiln.take("h-0001.png")


def test_job_file(kiln):
    kiln("job", ROOT / "examples/hologram/job.json", "--frames", 1, "-o", ".")
    picture = Image.open(kiln.folder / "hologram-0000.png")
    assert picture.getpixel((0, 0)) == (0, 0, 51)
    assert len(picture.getcolors(1 << 20)) > 5000


def test_job_file_knows_the_stride(kiln):
    def picture(kind, values):
        resources = {
            "Points": {"type": kind, "values": values},
            "Picture": {"size": [64, 64], "format": "rgba8"},
        }
        steps = [{"draw": "Points", "to": "Picture"}, {"read": "Picture", "to": "p.png"}]
        kiln("job", kiln.put("job.json", json.dumps({"resources": resources, "steps": steps})))
        return kiln.take("p.png")

    points = np.eye(3).tolist()
    assert picture("float4", [[*point, 9] for point in points]) == picture("float3", points)
