"""Depth frames of a room into a mesh, beside Open3D, and at ten times the frames or the surface."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from suite import PEER_PYTHON, MeasureError, Results, Setup, last_line, seconds_per_run
from suite_cloud import CX, CY, FOCAL, HEIGHT, WIDTH, png_of

sys.path.append(str(Path(__file__).resolve().parents[2] / "client" / "python"))

CAMERA = {"width": WIDTH, "height": HEIGHT, "fx": FOCAL, "fy": FOCAL, "cx": CX, "cy": CY}
HALF_ROOM = np.array([2.03, 1.31, 1.72])  # in metres
NOISE = 0.002
BLOCK_BYTES = 8240
PEER_NAMES = {"cpu": "Open3D, CPU", "cuda": "Open3D, CUDA"}
RUNS = 3

Frame = tuple[NDArray[np.uint16], NDArray[np.uint8], NDArray[np.float64]]


@dataclass(frozen=True)
class Work:
    views: int  # the frames go round these again and again
    frames: int
    voxel: float
    size: float = 1  # of the room

    def check(self, vertices: NDArray[Any]) -> None:
        """The vertices lie on the walls, and on a fair share of them."""
        half = HALF_ROOM * self.size
        area = 8 * (half @ np.roll(half, 1))
        errors = abs((abs(vertices) - half).max(1, initial=-np.inf)) / self.voxel
        if len(errors) < 0.3 * area / self.voxel**2:
            raise MeasureError(f"the mesh has only {len(errors)} vertices")
        if np.median(errors) > 0.5 or np.percentile(errors, 99) > 1:
            raise MeasureError(f"the mesh is {np.median(errors):.2f} voxels off, by the median")


def render(work: Work, view: int) -> Frame:
    """The camera turns once round, and nods. A tenth of the pixels are holes."""
    random, turn = np.random.default_rng(), 2 * np.pi * view / work.views
    forward = np.array([np.sin(turn), 0.6 * np.sin(5 * turn), np.cos(turn)])
    right = np.cross([0, 1, 0], forward)
    axes = np.stack([right, np.cross(forward, right), forward], -1)
    pose = np.eye(4)
    pose[:3] = np.column_stack([axes / np.linalg.norm(axes, axis=0), -0.4 * work.size * forward])
    y, x = np.indices((HEIGHT, WIDTH))
    rays = np.stack([(x - CX) / FOCAL, (y - CY) / FOCAL, np.ones(x.shape)], -1) @ pose[:3, :3].T
    depths = ((np.copysign(HALF_ROOM * work.size, rays) - pose[:3, 3]) / rays).min(-1)
    colors = 128 + 100 * np.sin(9 * (rays * depths[..., None] + pose[:3, 3]))
    depths = (depths + random.normal(0, NOISE, x.shape)) * (random.random(x.shape) > 0.1)
    return np.round(1000 * depths).astype(np.uint16), colors.astype(np.uint8), pose


def record(work: Work, folder: Path, counts: list[int]) -> list[Frame]:
    """Writes a recording, with a file of poses for each of these numbers of frames."""

    def save(view: int) -> Frame:
        frame = render(work, view)
        for kind, pixels in (("depth", frame[0]), ("color", frame[1])):
            (folder / kind).mkdir(exist_ok=True)
            (first := folder / f"{kind}/{view:05}.png").write_bytes(png_of(pixels))
            for number in range(view + work.views, max(counts), work.views):
                (folder / f"{kind}/{number:05}.png").hardlink_to(first)
        return frame

    with ThreadPoolExecutor() as threads:
        frames = list(threads.map(save, range(work.views)))
    (folder / "camera.json").write_text(json.dumps(CAMERA))
    for count in counts:
        np.save(folder / f"poses-{count}.npy", [frames[n % work.views][2] for n in range(count)])
    return frames


def from_memory(
    setup: Setup, work: Work, frames: list[Frame], *, colors: bool
) -> tuple[float, int]:
    """Frames a second, from shared memory, and the bytes of the volume that are in use."""
    import kiln  # the other suites run without the package's library

    try:
        with kiln.connect(setup.address) as gpu:
            volume, intrinsics = gpu.volume(work.voxel), (FOCAL, FOCAL, CX, CY)
            for depths, _, pose in frames:  # so that it has grown
                volume.add(depths, intrinsics=intrinsics, pose=pose)
            jobs = []
            for depths, picture, pose in frames:
                shared = (
                    gpu.shared(depths.shape, np.uint16),
                    gpu.shared((HEIGHT, WIDTH, 4), np.uint8),
                )
                shared[0][:], shared[1][..., :3] = depths, picture
                jobs.append(job := gpu.job())
                job.builtin(
                    "fuse",
                    volume=volume.buffer,
                    voxel=work.voxel,
                    depth=shared[0],
                    colors=shared[1] if colors else None,
                    width=WIDTH,
                    height=HEIGHT,
                    intrinsics=intrinsics,
                    pose=pose,
                )
                job.prepare()
            added = len(frames)

            def run_many(rounds: int) -> None:
                nonlocal added
                for future in [job.submit() for job in jobs * rounds]:
                    future.result()
                    added += 1

            rate = len(jobs) / seconds_per_run(run_many, setup.seconds)
            if volume.frames != added:
                raise MeasureError(f"the volume has {volume.frames} frames, not {added}")
            work.check(volume.mesh().vertices)
            return rate, int(volume.buffer[8:12].read().view(np.uint32)[0]) * BLOCK_BYTES
    except kiln.Error as error:
        raise MeasureError(str(error)) from error


def from_files(setup: Setup, work: Work, folder: Path) -> tuple[float, int]:
    """The median seconds of the whole command, and the number of its mesh's vertices."""
    command = [str(setup.build / "bin" / "kiln"), "--connect", setup.address, "fuse"]
    command += [f"depth/{number:05}.png" for number in range(work.frames)]
    command += ["--camera=camera.json", f"--poses=poses-{work.frames}.npy", "--color=color"]
    command += [f"--voxel={work.voxel}", "--mesh=kiln.ply"]
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode:
            raise MeasureError(last_line(done.stderr))
    header, _, body = (folder / "kiln.ply").read_bytes().partition(b"end_header\n")
    count = int(header.partition(b"element vertex")[2].split()[0])
    work.check(np.frombuffer(body, [("point", "f4", 3), ("color", "u1", 3)], count)["point"])
    return statistics.median(times), count


def measure_peer(setup: Setup, results: Results, work: Work, folder: Path) -> None:
    probe = [PEER_PYTHON, "-c", "import importlib.util as u; assert u.find_spec('open3d')"]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        results.notes.append(f"Open3D is left out: {PEER_PYTHON} lacks it.")
        return
    script = Path(__file__).with_name("peers") / "open3d_fusion.py"
    for device, report in setup.report(
        PEER_PYTHON, script, folder, work.frames, work.voxel
    ).items():
        work.check(np.load(folder / f"{device}.npy"))
        name = PEER_NAMES[device]
        results.record(memory_label(work, "with"), "frames/s", name, 1 / report["frame_seconds"])
        results.record(files_label(work), "ms", name, 1000 * report["seconds"])


def room_label(work: Work) -> str:
    return "" if work.size == 1 else f", {work.size**2:.0f} times the surface"


def memory_label(work: Work, colors: str) -> str:
    voxels = f"{100 * work.voxel:g} cm voxels"
    return f"{WIDTH}x{HEIGHT} {colors} colours into {voxels}{room_label(work)}"


def files_label(work: Work) -> str:
    return f"{work.frames} frames from PNG files to a mesh{room_label(work)}"


def measure_room(setup: Setup, results: Results, work: Work) -> None:
    is_first = work.size == 1
    longer = [replace(work, frames=10 * work.frames)] if is_first else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frames = record(work, folder, [one.frames for one in (work, *longer)])
        for colors in ("without", "with")[not is_first :]:
            rate, used = from_memory(setup, work, frames, colors=colors == "with")
            results.record(memory_label(work, colors), "frames/s", "Kiln", rate)
        results.record(f"the volume's blocks{room_label(work)}", "MiB", "Kiln", used / 2**20)
        for one in (work, *longer):
            seconds, vertices = from_files(setup, one, folder)
            results.record(files_label(one), "ms", "Kiln", 1000 * seconds, f"{vertices:,} vertices")
        if is_first and "open3d" in setup.peers:
            with results.attempt("Open3D"):
                measure_peer(setup, results, work, folder)


def run(setup: Setup, results: Results) -> None:
    on_cpu = setup.kiln("info")["device"]["type"] == "cpu"
    work = Work(views=6, frames=6, voxel=0.08) if on_cpu else Work(views=48, frames=300, voxel=0.01)
    for size in (1, 10**0.5):
        with results.attempt(f"fusion of a room {size:.1f} times as wide"):
            measure_room(setup, results, replace(work, size=size))
