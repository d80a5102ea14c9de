"""What sharing costs: small jobs beside busy neighbours, a new process's first job, and idling."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from suite import PATIENCE_SECONDS, MeasureError, Report, Results, Setup, last_line
from suite_depth import FIRST_RESULT_ROW

TRANSFER_BYTES = 256 << 20
STARTS_PER_SECOND, WARM_UP_STARTS = 300, 10


@dataclass(frozen=True)
class Scene:
    neighbour: str  # as bench_sharing knows it
    words: str
    target_us: int
    transfers: bool = False


SCENES = [
    Scene("none", "alone", 100),
    Scene("copies", "beside 256 MiB GPU copies", 2000, transfers=True),
    Scene("socket", "beside 256 MiB socket transfers", 2000, transfers=True),
    Scene("short-groups", "beside 50 ms kernels of short groups", 5000),
    Scene("long-groups", "beside 50 ms kernels of long groups", 5000),
]


def add_row(results: Results, work: str, unit: str, figure: float) -> None:
    results.record(work, unit, "Kiln", figure)


def measure_scene(scene: Scene, setup: Setup, results: Results) -> None:
    program = setup.build / "tests" / "bench_sharing"
    seconds = 1.5 * setup.seconds
    report = setup.report(program, setup.address, seconds, scene.neighbour, scene.target_us)
    work = f"small jobs {scene.words}"
    results.reports[work] = {"Kiln": report}
    for loop, words in (("paced", "2,000 a second"), ("closed", "one in flight")):
        for figure in ("p50", "p99", "max"):
            add_row(results, f"{work}, {words}: {figure}", "us", report[loop][f"{figure}_us"])
    late = 100 * report["closed"]["late_share"]
    add_row(results, f"{work}, one in flight: time in jobs over {scene.target_us} us", "%", late)
    if "alone" not in report:
        return
    for loop, words in (("alone", "alone"), ("paced", "beside paced"), ("closed", "beside closed")):
        each = report[loop]["neighbour_seconds"]
        unit, rate = (
            ("MB/s", TRANSFER_BYTES / each / 1e6) if scene.transfers else ("ms", each * 1e3)
        )
        add_row(results, f"that neighbour ({scene.neighbour}), {words}", unit, rate)


def run_once(*command: object) -> None:
    try:
        words = [str(word) for word in command]
        subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE_SECONDS, check=True)
    except subprocess.CalledProcessError as error:
        raise MeasureError(last_line(error.stderr) or str(error)) from error


def lifetime_us(command: list[str]) -> float:
    """From just before the spawn until the process has exited."""
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, os.environb), 0)
    elapsed = time.perf_counter() - start
    if status:
        raise MeasureError(f"{command[0]} ended with {os.waitstatus_to_exitcode(status)}")
    return elapsed * 1e6


def time_starts(work: str, command: list[str], setup: Setup, results: Results) -> None:
    run_once(*command)  # says why, if it cannot work
    count = WARM_UP_STARTS + max(2, round(STARTS_PER_SECOND * setup.seconds))
    times = [lifetime_us(command) for _ in range(count)][WARM_UP_STARTS:]
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    report: Report = {"starts": len(times), "p50_us": cuts[49], "p99_us": cuts[98]}
    results.reports[work] = {"Kiln": report}
    for figure in ("p50", "p99"):
        add_row(results, f"{work}: {figure}", "us", report[f"{figure}_us"])


def measure_start(program: str, library: str, setup: Setup, results: Results) -> None:
    kiln, source = setup.build / "bin" / "kiln", Path(__file__).parent / "programs/scale.comp"
    run_once(kiln, "--connect", setup.address, "kernel", "add", "scale", source)
    command = [str(setup.build / "tests" / program), setup.address]
    work = f"a new process runs a named kernel, with {library}"
    time_starts(work, command, setup, results)
    if library == "libkiln.so":  # beside the peers, whose figures leave out the spawn and the exit
        results.record(*FIRST_RESULT_ROW, "Kiln", results.reports[work]["Kiln"]["p50_us"] / 1e3)


def measure_empty_start(setup: Setup, results: Results) -> None:
    time_starts("a new process does nothing", [shutil.which("true") or "true"], setup, results)


def measure_idle(setup: Setup, results: Results) -> None:
    stat = Path(f"/proc/{setup.kiln('info')['engine_pid']}/stat").read_text()
    supervisor = stat.rpartition(")")[2].split()[1]
    seconds = 3 * setup.seconds
    program = setup.build / "tests" / "bench_sharing"
    report = setup.report(program, setup.address, seconds, "idle", supervisor)
    results.reports["idle"] = {"Kiln": report}
    for process, used in report.items():
        add_row(results, f"idle for {seconds:g} s: the {process}'s CPU time", "us", used * 1e6)


def run(setup: Setup, results: Results) -> None:
    # A CPU runs a few groups at a time, so it has no wave of long ones.
    on_cpu = setup.kiln("info")["device"]["type"] == "cpu"
    scenes = [scene for scene in SCENES if not (on_cpu and scene.neighbour == "long-groups")]
    measures: dict[str, Callable[[Setup, Results], None]] = {
        "idle": measure_idle,
        "an empty process": measure_empty_start,
        "a new process": partial(measure_start, "bench_start", "libkiln.so"),
        "a new static process": partial(measure_start, "bench_start_static", "libkiln.a"),
        **{f"small jobs {scene.words}": partial(measure_scene, scene) for scene in scenes},
    }
    for work, measure in measures.items():
        try:
            measure(setup, results)
        except (MeasureError, OSError, subprocess.TimeoutExpired) as error:
            results.fail(f"{work}: {error}")
