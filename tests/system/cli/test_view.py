"""`kiln view`, through the requests that its page makes."""

import json
import re
from urllib.error import HTTPError

import numpy as np
import pytest
from harness import eventually
from viewer import COUNTER, COUNTER_JOB, OPENER, put_counter, view

RED_TRIANGLE = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face 1
property list uchar int vertex_indices
end_header
0 0 2 255 0 0
0 0.1 2 255 0 0
0.1 0 2 255 0 0
3 0 1 2
"""


def status_of(url, body=None):
    try:
        with OPENER.open(url, body, timeout=60) as response:
            return response.status
    except HTTPError as error:
        return error.code


def test_page_is_behind_its_token_and_stands_alone(kiln):
    with view(kiln, kiln.put("a.npy", np.zeros(3))) as first, view(kiln, "a.npy") as second:
        root, token = re.fullmatch(r"(http://127\.0\.0\.1:\d+/)([0-9a-f]{32})/", first.url).groups()
        assert token not in second.url
        for path in ("", "main.js", f"{token[:-1]}x/", token[:-1], f"{token}/absent.js"):
            assert status_of(root + path) == 404
        assert status_of(root + "frame", b"{}") == 404
        for name, body in (("frame", b"["), ("frame", b""), ("command", b'{"action": "x"}')):
            assert status_of(first.url + name, body) == 400
        with OPENER.open(first.url) as page:
            assert "default-src 'self'" in page.headers["Content-Security-Policy"]
            assert b"//" not in page.read()
        taken = root.removeprefix("http://").rstrip("/")
        assert "in use" in kiln.refuses("view", "a.npy", "--listen", taken)


def test_frames_run_pause_step_and_reset(kiln):
    with view(kiln, put_counter(kiln), "--frames", 3) as viewer:
        eventually(lambda: viewer.state()["paused"])
        assert viewer.read("Before") == [3, 13, 23, 33]
        assert viewer.post("frame", after=viewer.state()["revision"]) == b""
        viewer.do("step")
        assert viewer.read("Before", first=2, count=9) == [24, 34]
        # The picture is made in every frame, and is as it was when the job read it.
        assert viewer.read("{frame}.png")[-4:] == [34, 1, 0, 1]
        assert not any(viewer.read("Picture"))
        viewer.do("reset")
        assert (viewer.state()["frame"], viewer.read("Before")[0]) == (0, 0)
        viewer.do("step")
        viewer.do("rate", value=1000)
        viewer.do("play")
        eventually(lambda: viewer.state()["frame"] == 3)
        viewer.do("play")
        eventually(lambda: viewer.state()["frame"] > COUNTER_JOB["frames"])
    assert not list(kiln.folder.glob("*.png"))


def test_steps_that_feed_the_simulation_keep_their_every(kiln):
    put_counter(kiln)
    count, swap, paint, read, *_ = COUNTER_JOB["steps"]
    steps = [{**count, "every": 10}, {**swap, "every": 10}, paint, read]
    with view(
        kiln, kiln.put("slow.json", json.dumps(COUNTER_JOB | {"steps": steps})), "--frames", 12
    ) as viewer:
        eventually(lambda: viewer.state()["paused"])
        assert viewer.read("Before")[0] == 2


def test_controls_change_parameters(kiln):
    with view(kiln, put_counter(kiln), "--paused", "--set", "gain=2") as viewer:
        values = {each["name"]: each["value"] for each in viewer.state()["controls"]}
        assert values == {"gain": [2], "unset": [0], "negate": [0]}
        viewer.set("gain", [0.5])
        viewer.set("negate", [1])
        viewer.set("unset", [7])
        for wrong in ([-1], [1.5], [1, 2], "text", [None]):
            viewer.set("unset", wrong)
            assert "unset" in viewer.messages("error")[0]["text"]
        viewer.do("step")
        assert viewer.read("Before")[0] == 6.5
        viewer.do("reset")
        viewer.do("step")
        assert viewer.read("Before")[0] == 6.5


def test_saving_a_shader_keeps_the_data(kiln):
    with view(kiln, put_counter(kiln), "--paused") as viewer:
        viewer.do("step")
        memory = kiln.info()["memory_used"]
        with viewer.reloading():
            kiln.put("counter.compute", COUNTER.replace("+ unset", "+ mistake"))
        (error,) = viewer.messages("error")
        place = error["place"]
        assert (place["file"], place["line"]) == ("counter.compute", 7)
        assert "mistake" in place["lines"][place["line"] - place["first"]]
        viewer.do("step")  # the old kernel still runs
        with viewer.reloading():
            kiln.put("counter.compute", COUNTER)
        with viewer.reloading():
            kiln.put("amount.hlsl", "#define AMOUNT 100\n")
        assert viewer.read("Before")[0] == 2
        viewer.do("step")
        assert (viewer.read("Before")[0], viewer.messages("error")) == (102, [])
        eventually(lambda: kiln.info()["memory_used"] == memory)

        resources = COUNTER_JOB["resources"] | {"Before": {"values": [5, 6, 7, 8]}}
        with viewer.reloading():
            kiln.put("job.json", json.dumps(COUNTER_JOB | {"resources": resources}))
        assert viewer.read("Before") == [5, 6, 7, 8]
        assert "started again" in viewer.messages("note")[0]["text"]


def test_findings_and_printed_lines_reach_the_page(kiln):
    job = put_counter(kiln)
    kiln.put(
        "counter.compute",
        COUNTER.replace("[i] + (", "[i + 1] + (").replace(
            "unset;\n}", 'unset;\nif (!i) printf("%g\\n", gain); }'
        ),
    )
    with view(kiln, job, "--paused", "--sanitize", "out_of_range") as viewer:
        viewer.do("step")
        viewer.do("step")
        (finding,) = viewer.messages("finding")
        assert (finding["place"]["line"], viewer.state()["frame"]) == (7, 2)
        assert "Before" in finding["text"]
        assert viewer.state()["printed"] == "1\n"
        with viewer.reloading():
            kiln.put("counter.compute", COUNTER)
        assert viewer.messages("finding") == []


def test_a_job_of_one_frame_runs_anew_after_each_change(kiln):
    job = put_counter(kiln)
    kiln.put("amount.hlsl", "nonsense\n")
    with view(kiln, job, "--frames", 1) as viewer:
        assert viewer.messages("error")
        assert viewer.state()["sources"] == []
        with viewer.reloading():
            kiln.put("amount.hlsl", "#define AMOUNT 1\n")
        assert viewer.read("Before")[0] == 1
        viewer.set("gain", [5])
        assert viewer.read("Before")[0] == 5


def test_a_draw_follows_its_camera_and_its_time(kiln):
    wave = {"resolution": 8, "time": "$time"}
    job = {
        "resources": {
            "Grid": {"count": 64, "type": "float3"},
            "Out": {"size": [8, 8], "format": "rgba8"},
        },
        "frames": 0,
        "steps": [
            {"builtin": "wave", "bind": {"positions": "Grid"}, "set": wave},
            {
                "draw": "Grid",
                "to": "Out",
                "set": {"up": "y", "eye": [0, 9, 9], "target": [0, 0, 0], "background": [0, 1, 0]},
            },
        ],
    }
    with view(kiln, kiln.put("job.json", json.dumps(job)), "--paused") as viewer:
        viewer.set("$timestep", [0.5])
        viewer.do("step")
        viewer.do("step")
        assert viewer.read("Grid", first=36, count=1)[1] == pytest.approx(np.sin(-1.5), abs=1e-3)
        assert viewer.source("draw, line 1")["camera"] == {"up": "y"}
        front, shown = viewer.draw("draw, line 1")
        assert front[0, 0].tolist() == [0, 255, 0]
        assert (viewer.draw("draw, line 1", framing=shown["framing"])[0] == front).all()
        assert (viewer.draw("draw, line 1", framing=shown["framing"], yaw=40)[0] != front).any()


def test_a_coloured_mesh_fills_the_view(kiln):
    with view(kiln, kiln.put("red.ply", RED_TRIANGLE)) as viewer:
        assert viewer.source("red.ply")["camera"] == {"up": "-y", "yaw": 0}
        pixels, _ = viewer.draw("red.ply")
        assert (pixels[..., 0] > pixels[..., 1] + 100).mean() > 0.2
        with viewer.reloading():
            kiln.put("red.ply", RED_TRIANGLE.replace("255 0 0", "0 255 0"))
        pixels, _ = viewer.draw("red.ply")
        assert (pixels[..., 1] > pixels[..., 0] + 100).mean() > 0.2


@pytest.mark.parametrize(
    ("floor", "wall", "camera"),
    [
        ((0, -1, 0), (1, 0, 0), {"up": "-y", "yaw": 90}),
        ((0, 1, 0), (0, 0, -1), {"up": "y", "yaw": 180}),
        ((0, 0, 1), (-1, 0, 0), {"up": "z", "yaw": -90}),
    ],
)
def test_a_scan_is_seen_upright_and_from_the_front(kiln, floor, wall, camera):
    fields = [(name, "f4") for name in ("x", "y", "z", "nx", "ny", "nz")]
    scan = np.array([(0, 0, 0, *floor), (1, 1, 1, *wall)], fields)
    with view(kiln, kiln.put("scan.npy", scan)) as viewer:
        assert viewer.source("scan.npy")["camera"] == camera


def test_a_name_is_followed_when_it_is_replaced(kiln):
    kiln("buffer", "put", "live", kiln.put("map.npy", np.arange(30, dtype="u2").reshape(5, 6)))
    with view(kiln, "@live") as viewer:
        assert viewer.source("@live")["size"] == [6, 5, 1]
        assert viewer.read("@live", "u2") == list(range(30))
        fields = [(name, "f4") for name in "xyz"] + [
            (name, "u1") for name in ("red", "green", "blue")
        ]
        cloud = np.array([(x / 50, y / 50, 2, 0, 0, 255) for x, y in np.ndindex(20, 20)], fields)
        kiln("buffer", "put", "live", kiln.put("cloud.npy", cloud))
        eventually(lambda: "camera" in viewer.source("@live"))
        pixels, _ = viewer.draw("@live")
        assert (pixels[..., 2] > pixels[..., 0] + 100).mean() > 0.2


def test_a_volume_is_shown_as_its_mesh(kiln):
    kiln("fuse", "--volume", "room", "--volume-size", "4M")
    with view(kiln, "@room") as viewer:
        wall = kiln.put("wall.npy", np.full((24, 32), 1.01, "f4"))
        kiln("fuse", wall, "--intrinsics", "40,40,15.5,11.5", "--volume", "room", "--voxel", 0.05)
        eventually(lambda: "camera" in viewer.source("@room"))
        assert (viewer.draw("@room")[0][..., 0] > 60).mean() > 0.4


def test_what_cannot_be_shown_is_refused(kiln):
    assert "absent.json" in kiln.refuses("view", "absent.json")
    assert "absent" in kiln.refuses("view", "@absent")
    array = kiln.put("a.npy", np.zeros(3))
    assert "HOST:PORT" in kiln.refuses("view", array, "--listen", "8080", status=2)
    assert "job file" in kiln.refuses("view", array, "--set", "a=1", status=2)
