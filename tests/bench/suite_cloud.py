"""Raw frames to point clouds beside CuPy, and kiln depth on a PNG as a whole process."""

import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
from depth_peers import cupy_works
from numpy.typing import NDArray
from suite import PEER_PYTHON, MeasureError, Results, Row, Setup, last_line
from workers import Workers

CUPY_COPIES, CUPY_MAPPED, CUPY_BEST = "CuPy, pinned copies", "CuPy, mapped", "CuPy, best"
WIDTH, HEIGHT = 640, 480
FOCAL, CX, CY = 525, 319.5, 239.5
RINGS = {count: f"{WIDTH}x{HEIGHT} uint16 to a cloud, {count} in flight" for count in (1, 16)}
FEWEST_RUNS = 5


def measure_rings(setup: Setup, results: Results, name: str, workers: Workers, mode: str) -> None:
    for in_flight, work in RINGS.items():
        print(f"{name}: {work}", file=sys.stderr)
        try:
            [report] = workers.measure(1, f"{WIDTH} {HEIGHT} {in_flight} {setup.seconds} {mode}")
        except MeasureError as error:
            results.failures.append(f"{name}: {work}: {error}")
            continue
        if report["wrong"]:
            results.failures.append(f"{name}: {work}: {report['wrong']} results were wrong")
        else:
            results.reports[work][name] = report


def run_rings(setup: Setup, results: Results) -> None:
    results.reports |= {work: {} for work in RINGS.values()}
    with closing(Workers(str(setup.build / "tests" / "bench_cloud"), setup.address)) as workers:
        measure_rings(setup, results, "Kiln", workers, "mapped")
    if "cupy" in setup.peers and cupy_works():
        script = Path(__file__).with_name("peers") / "cupy_cloud.py"
        with closing(Workers(PEER_PYTHON, str(script))) as workers:
            measure_rings(setup, results, CUPY_COPIES, workers, "copies")
            measure_rings(setup, results, CUPY_MAPPED, workers, "mapped")
    elif "cupy" in setup.peers:
        results.notes.append(f"CuPy's clouds are left out: {PEER_PYTHON} cannot run it.")
    for work in RINGS.values():
        reports = results.reports[work]
        figures = {name: report["frames"] / report["seconds"] for name, report in reports.items()}
        if modes := [figures[name] for name in (CUPY_COPIES, CUPY_MAPPED) if name in figures]:
            figures[CUPY_BEST] = max(modes)
        results.rows.append(Row(work, "frames/s", figures))


def png_of(pixels: NDArray[np.uint16] | NDArray[np.uint8]) -> bytes:
    """Grey or RGB. Each row has the Up filter, so that decoding has one to undo, as usual."""

    def chunk(content: bytes) -> bytes:
        return (len(content) - 4).to_bytes(4) + content + zlib.crc32(content).to_bytes(4)

    samples = pixels.astype(f">u{pixels.itemsize}").view(np.uint8).reshape(HEIGHT, -1)
    rows = np.diff(samples, axis=0, prepend=np.uint8(0))
    header = b"IHDR" + struct.pack(
        ">IIBBBBB", WIDTH, HEIGHT, 8 * pixels.itemsize, 2 * (pixels.ndim - 2), 0, 0, 0
    )
    data = b"IDAT" + zlib.compress(np.insert(rows, 0, 2, axis=1).tobytes())
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(data) + chunk(b"IEND")


def time_process(setup: Setup, folder: Path, flags: list[str], want: NDArray[np.float64]) -> float:
    """The median milliseconds of a run. The first, which warms the daemon, does not count."""
    output = folder / "out.npy"
    command = [str(setup.build / "bin" / "kiln"), "--connect", setup.address, "depth"]
    command += [str(folder / "in.png"), "-o", str(output), *flags]
    times: list[float] = []
    while len(times) <= FEWEST_RUNS or sum(times[1:]) < setup.seconds:
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode:
            raise MeasureError(last_line(done.stderr))
        got = np.load(output)
        output.unlink()
        if got.shape != want.shape or not (np.abs(got - want) <= 1e-5).all():
            raise MeasureError("the positions were wrong")
    return statistics.median(times[1:]) * 1000


def run_processes(setup: Setup, results: Results) -> None:
    random = np.random.default_rng()
    y, x = np.indices((HEIGHT, WIDTH))
    stored = (1000 + 3 * x + 5 * y + random.integers(64, size=x.shape)).astype(np.uint16)
    stored[random.random(x.shape) < 0.1] = 0
    z = stored / 1000
    cloud = np.stack([(x - CX) * z / FOCAL, (y - CY) * z / FOCAL, z], -1)[stored != 0]
    kinds: dict[str, tuple[list[str], NDArray[np.float64]]] = {
        "grid": ([], np.stack([x, y, stored / 6553.5], -1)),
        "cloud": (["--intrinsics", f"{FOCAL},{FOCAL},{CX},{CY}"], cloud),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.png").write_bytes(png_of(stored))
        for kind, (flags, wanted) in kinds.items():
            work = f"kiln depth, {WIDTH}x{HEIGHT} PNG to a {kind}, whole process"
            print(f"Kiln: {work}", file=sys.stderr)
            try:
                figure = time_process(setup, Path(folder), flags, wanted)
                results.rows.append(Row(work, "ms, median", {"Kiln": figure}))
            except MeasureError as error:
                results.failures.append(f"Kiln: {work}: {error}")


def run(setup: Setup, results: Results) -> None:
    run_rings(setup, results)
    run_processes(setup, results)
