"""How many new pictures a second `kiln view` gives a page that takes no time to show them."""

import json
import struct
import subprocess
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from suite import PATIENCE_SECONDS, MeasureError, Report, Results, Setup

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
CAMERA = {"width": 512, "height": 512, "yaw": 25, "pitch": 15, "zoom": 1, "pan": [0, 0]}
OPENER = build_opener(ProxyHandler({}))


def fetch(url: str, request: Report) -> tuple[Report, bytes]:
    with OPENER.open(url + "frame", json.dumps(request).encode(), PATIENCE_SECONDS) as response:
        reply: bytes = response.read()
    (length,) = struct.unpack_from("<I", reply)
    return json.loads(reply[4 : 4 + length]), reply[4 + length :]


def pictures_per_second(url: str, seconds: float) -> float:
    """Asks for the job's first source: its picture whole, or else a draw of 512x512."""
    source = fetch(url, {})[0]["sources"][0]
    request = {"source": source["id"], "count": source.get("count", 0)}
    if "camera" in source:
        request["camera"] = {**CAMERA, "up": "y", "cull": False}
    state = fetch(url, request)[0]
    while state["frame"] < 2 and not state["paused"]:  # the first frames compile
        state = fetch(url, request)[0]
    frames, start = set(), time.perf_counter()
    while time.perf_counter() < start + seconds:
        state, pixels = fetch(url, request)
        if state["paused"] or not any(pixels):
            raise MeasureError(f"there is no picture: {state.get('failure') or state['messages']}")
        frames.add(state["frame"])
    return len(frames) / (time.perf_counter() - start)


def run(setup: Setup, results: Results) -> None:
    for name in ("cloth", "liquid", "hologram", "ripple"):
        work = f"kiln view of examples/{name}"
        command = [str(setup.build / "bin" / "kiln"), "--connect", setup.address, "view"]
        command += [str(EXAMPLES / name / "job.json"), "--rate", "1000"]
        with results.attempt(work), subprocess.Popen(command, stdout=subprocess.PIPE) as viewer:
            try:
                url = viewer.stdout.readline().decode().strip() if viewer.stdout else ""
                if not url:
                    raise MeasureError("it did not start")
                results.record(work, "pictures/s", "Kiln", pictures_per_second(url, setup.seconds))
            finally:
                viewer.terminate()
