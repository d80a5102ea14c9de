"""Fuses a recording with Open3D in each way that it has, and prints the times as JSON.

Its arguments are the recording's folder, the number of frames and the voxel size. Each way writes
its mesh's vertices there, for the suite to check. Importing Open3D is not timed.
"""

import json
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import open3d as o3d  # type: ignore[import-not-found]

TRUNCATION_VOXELS = 4.0  # as Kiln's
SCALE, FARTHEST = 1000.0, 100.0
TRIAL_FRAMES = 10


class Scalable:
    """The legacy API."""

    def __init__(self, camera: dict[str, Any], voxel: float) -> None:
        pipeline = o3d.pipelines.integration
        self.camera = o3d.camera.PinholeCameraIntrinsic(**camera)
        self.volume = pipeline.ScalableTSDFVolume(
            voxel, TRUNCATION_VOXELS * voxel, pipeline.TSDFVolumeColorType.RGB8
        )

    def load(self, depth: str, color: str) -> Any:
        pictures = o3d.io.read_image(color), o3d.io.read_image(depth)
        return o3d.geometry.RGBDImage.create_from_color_and_depth(*pictures, SCALE, FARTHEST, False)

    def add(self, frame: Any, extrinsic: Any) -> None:
        self.volume.integrate(frame, self.camera, extrinsic)

    def wait(self) -> None:
        pass

    def write(self, path: str) -> None:
        o3d.io.write_triangle_mesh(path, self.volume.extract_triangle_mesh())


class BlockGrid:
    """The tensor API, on the CPU or with CUDA."""

    def __init__(self, device: str, side: int, camera: dict[str, Any], voxel: float) -> None:
        self.device = o3d.core.Device(device)
        matrix = o3d.camera.PinholeCameraIntrinsic(**camera).intrinsic_matrix
        self.camera = o3d.core.Tensor(matrix)
        types = o3d.core.float32, o3d.core.uint16, o3d.core.uint16
        self.volume = o3d.t.geometry.VoxelBlockGrid(
            ("tsdf", "weight", "color"),
            types,
            (1, 1, 3),
            voxel,
            side,
            2**24 // side**3,
            self.device,
        )

    def load(self, depth: str, color: str) -> Any:
        return o3d.t.io.read_image(depth), o3d.t.io.read_image(color)

    def add(self, frame: Any, extrinsic: Any) -> None:
        depth, color = (picture.to(self.device) for picture in frame)
        view = self.camera, o3d.core.Tensor(extrinsic), SCALE, FARTHEST, TRUNCATION_VOXELS
        blocks = self.volume.compute_unique_block_coordinates(depth, *view)
        self.volume.integrate(blocks, depth, color, *view)

    def wait(self) -> None:
        if "CUDA" in str(self.device):
            o3d.core.cuda.synchronize()

    def write(self, path: str) -> None:
        o3d.t.io.write_triangle_mesh(path, self.volume.extract_triangle_mesh(0.5).cpu())


def add_all(fusion: Any, frames: Iterable[Any], extrinsics: Any) -> float:
    start = time.perf_counter()
    for frame, extrinsic in zip(frames, extrinsics, strict=False):
        fusion.add(frame, extrinsic)
    fusion.wait()
    return time.perf_counter() - start


def main(folder: Path, count: int, voxel: float) -> None:
    camera = json.loads((folder / "camera.json").read_text())
    extrinsics = np.linalg.inv(np.load(folder / f"poses-{count}.npy"))
    paths = [
        [str(folder / f"{kind}/{n:05}.png") for n in range(count)] for kind in ("depth", "color")
    ]
    ways: dict[str, list[Any]] = {
        "cpu": [Scalable, *(partial(BlockGrid, "CPU:0", side) for side in (8, 16))]
    }
    if o3d.core.cuda.is_available():
        ways["cuda"] = [partial(BlockGrid, "CUDA:0", side) for side in (8, 16)]

    def trial(way: Any) -> float:
        """Seconds for a frame that is in memory. A way that gives no mesh does not count."""
        fusion = way(camera, voxel)
        frames = list(map(fusion.load, *(kind[:TRIAL_FRAMES] for kind in paths)))
        seconds = min(add_all(fusion, frames, extrinsics) for _ in range(3)) / len(frames)
        fusion.write(mesh := str(folder / "trial.ply"))
        return seconds if o3d.io.read_triangle_mesh(mesh).has_triangles() else np.inf

    report = {}
    for device, choices in ways.items():
        per_frame, way = min(((trial(way), way) for way in choices), key=lambda pair: pair[0])
        mesh = str(folder / f"{device}.ply")
        start = time.perf_counter()
        fusion = way(camera, voxel)
        with ThreadPoolExecutor() as decoders:
            add_all(fusion, decoders.map(fusion.load, *paths), extrinsics)
        fusion.write(mesh)
        report[device] = {"frame_seconds": per_frame, "seconds": time.perf_counter() - start}
        np.save(folder / f"{device}.npy", o3d.io.read_triangle_mesh(mesh).vertices)
    print(json.dumps(report))


if __name__ == "__main__":
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    main(Path(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))
