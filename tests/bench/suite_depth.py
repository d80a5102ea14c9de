"""The depth job, from host memory to host memory: Kiln beside plain Vulkan and CuPy."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from suite import PEER_PYTHON, MeasureError, Report, Results, Row, Setup
from workers import Workers

UNITS = {"p50_us": "us, median", "p99_us": "us, 99th percentile", "jobs_per_second": "jobs/s"}
CUPY_COPIES, CUPY_MAPPED, CUPY_BEST = "CuPy, pinned copies", "CuPy, mapped", "CuPy, best"


@dataclass(frozen=True)
class Work:
    name: str
    side: int
    processes: int
    in_flight: int
    figures: tuple[str, ...]


WORKS = [
    Work("32x32, one at a time", 32, 1, 1, ("p50_us", "p99_us")),
    Work("1024x1024, one at a time", 1024, 1, 1, ("p50_us",)),
    Work("4096x4096, one at a time", 4096, 1, 1, ("p50_us",)),
    Work("32x32, 8 processes, 16 in flight each", 32, 8, 16, ("jobs_per_second",)),
    Work("32x32, 8 processes, 1 in flight each", 32, 8, 1, ("jobs_per_second",)),
]


def measure_kiln(setup: Setup, work: Work) -> Report:
    return setup.kiln(
        "bench",
        *("--clients", work.processes),
        *("--in-flight", work.in_flight),
        *("--size", f"{work.side}x{work.side}"),
        *("--seconds", setup.seconds),
    )


def measure_peer(setup: Setup, workers: Workers, mode: str, work: Work) -> Report:
    request = f"{work.side} {work.side} {work.in_flight} {setup.seconds} {mode}"
    reports = workers.measure(work.processes, request)
    if wrong := sum(report["wrong"] for report in reports):
        raise MeasureError(f"{wrong} positions were wrong")
    jobs = sum(report["jobs"] for report in reports)
    rate = {"jobs_per_second": jobs / max(report["seconds"] for report in reports)}
    return reports[0] | rate if len(reports) == 1 else {"processes": reports} | rate


def measure_all(results: Results, contender: str, measure: Callable[[Work], Report]) -> None:
    for work in WORKS:
        print(f"{contender}: {work.name}", file=sys.stderr)
        try:
            results.reports.setdefault(work.name, {})[contender] = measure(work)
        except MeasureError as error:
            results.failures.append(f"{contender}: {work.name}: {error}")


def cupy_works() -> bool:
    probe = [PEER_PYTHON, "-c", "import cupy; assert cupy.cuda.runtime.getDeviceCount()"]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


def run(setup: Setup, results: Results) -> None:
    measure_all(results, "Kiln", partial(measure_kiln, setup))
    with closing(Workers(str(setup.build / "tests" / "bench_vulkan"))) as workers:
        measure_all(results, "plain Vulkan", partial(measure_peer, setup, workers, "mapped"))
    if cupy_works():
        script = Path(__file__).with_name("cupy_depth.py")
        with closing(Workers(PEER_PYTHON, str(script))) as workers:
            measure_all(results, CUPY_COPIES, partial(measure_peer, setup, workers, "copies"))
            measure_all(results, CUPY_MAPPED, partial(measure_peer, setup, workers, "mapped"))
    else:
        results.notes.append(f"CuPy is left out: {PEER_PYTHON} lacks it, or CUDA has no device.")

    for work in WORKS:
        for key in work.figures:
            figures = {name: report[key] for name, report in results.reports[work.name].items()}
            if modes := [figures[name] for name in (CUPY_COPIES, CUPY_MAPPED) if name in figures]:
                figures[CUPY_BEST] = max(modes) if key == "jobs_per_second" else min(modes)
            results.rows.append(Row(work.name, UNITS[key], figures))
