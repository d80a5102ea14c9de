"""What the loop checks cost: the same kernels with them and without, in turns."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from suite import PATIENCE_SECONDS, ROUNDS, MeasureError, Results, Setup, last_line, private_daemon

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "client" / "python"))

CONTENDERS = ("Kiln", "--loop-checks never")
EXAMPLES = ("cloth", "depth", "liquid", "paint", "ripple", "spheres")  # those that have loops
KERNEL = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer From { float from[]; };
layout(binding = 1) writeonly buffer To { float to[]; };
layout(push_constant) uniform Push { uint n; float a; };
shared float tile[256];
void main() {
    uint id = gl_GlobalInvocationID.x, me = gl_LocalInvocationID.x;
    float x = from[id];
    LOOP
    to[id] = x;
}"""

# Each has its n, and a GPU's threads for it.
LOOPS = {
    "one multiply-add a turn": (20000, 1 << 20, "for (uint i = 0; i < n; i++) x = x * a + 0.001;"),
    "the same, until a float passes a bound": (
        20000,
        1 << 20,
        "float y = x; while (y < float(n)) { y += 1.0; x = x * a + 0.001; }",
    ),
    "Mandelbrot's iteration, which may break": (
        5000,
        1 << 20,
        """vec2 z = vec2(0), c = vec2(x, from[id ^ 1]) * 0.2;
        for (uint i = 0; i < n; i++) {
            z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
            if (dot(z, z) > 4.0) break;
        }
        x = z.x;""",
    ),
    "a 5x5 sum in two nested loops": (
        5,
        1 << 24,
        "for (uint j = 0; j < n; j++) for (uint i = 0; i < n; i++) x += from[id + 4096 * j + i];",
    ),
    "two turns in each of many threads": (2, 1 << 24, "for (uint i = 0; i < n; i++) x *= a;"),
    "two barriers a turn": (
        500,
        1 << 20,
        """for (uint i = 0; i < n; i++) {
            tile[me] = x;
            barrier();
            for (uint k = 0; k < 16; k++) x = x * a + tile[(me + k) & 255] * 1e-5;
            barrier();
        }""",
    ),
}
CPU_SHARE = 1 << 10  # of those threads
GROUP = 256

# Does some runs, and gives the seconds that each took.
Timer = Callable[[int], float]


def compare(timers: list[Timer], work: str, seconds: float, results: Results) -> None:
    runs = 2
    while runs * timers[0](runs) < seconds / ROUNDS:
        runs *= 2
    rounds = [[timer(runs) for timer in timers] for _ in range(ROUNDS + 1)][1:]
    checked, plain = (statistics.median(times) for times in zip(*rounds, strict=True))
    for contender, figure in zip(CONTENDERS, (checked, plain), strict=True):
        results.record(work, "runs/s", contender, 1 / figure)
    results.rows[-1].ratios[CONTENDERS[1]] = plain / checked


def time_job(job: Any, runs: int) -> float:
    start = time.perf_counter()
    for run in [job.submit() for _ in range(runs)]:
        run.result()
    return (time.perf_counter() - start) / runs


def compare_loop(setups: list[Setup], work: str, is_cpu: bool, results: Results) -> None:
    import kiln  # the other suites run without the package's library

    n, threads, loop = LOOPS[work]
    threads = threads // CPU_SHARE - GROUP if is_cpu else threads - GROUP
    values = np.random.default_rng().random(threads, np.float32)
    with ExitStack() as stack:
        try:
            timers: list[Timer] = []
            outputs = []
            for setup in setups:
                gpu = stack.enter_context(kiln.connect(setup.address))
                kernel = gpu.kernel(source=KERNEL.replace("LOOP", loop), language="glsl")
                outputs.append(gpu.zeros(threads))
                job = gpu.job()
                arguments = {"from": gpu.buffer(values), "to": outputs[-1], "n": n, "a": 0.9999}
                job.dispatch(kernel, arguments, threads=threads)
                job.prepare().run()
                timers.append(partial(time_job, job))
            compare(timers, work, setups[0].seconds, results)
            checked, plain = (output.read() for output in outputs)
        except kiln.Error as error:
            raise MeasureError(str(error)) from error
    if np.array_equal(plain, values) or not np.allclose(checked, plain, rtol=1e-4):
        raise MeasureError("the results differ")


def run_job_file(setup: Setup, *words: object) -> float:
    command = [setup.build / "bin" / "kiln", "--connect", setup.address, "job", *words]
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )
    if done.returncode:
        raise MeasureError(last_line(done.stderr))
    return time.perf_counter() - start


def time_frames(setup: Setup, path: Path, frames: int) -> float:
    return run_job_file(setup, path, "--frames", frames) / frames


def compare_example(setups: list[Setup], name: str, folder: Path, results: Results) -> None:
    source = ROOT / "examples" / name / "job.json"
    for index, setup in enumerate(setups):
        run_job_file(setup, source, "--frames", 1, "-o", folder / str(index))
    for array in (folder / "0").glob("*.npy"):
        checked, plain = (np.load(folder / side / array.name).tobytes() for side in "01")
        if not np.allclose(np.frombuffer(checked, "f4"), np.frombuffer(plain, "f4"), 1e-3, 1e-2):
            raise MeasureError(f"the results in {array.name} differ")

    # The timed frames write no files, which would take most of their time.
    job = json.loads(source.read_text())
    job["shaders"] = {key: str(source.parent / file) for key, file in job["shaders"].items()}
    job["steps"] = [step for step in job["steps"] if "read" not in step]
    job.pop("finish", None)
    (folder / "job.json").write_text(json.dumps(job))
    timers: list[Timer] = [partial(time_frames, setup, folder / "job.json") for setup in setups]
    compare(timers, f"a frame of the example {name}", setups[0].seconds, results)


def run(setup: Setup, results: Results) -> None:
    is_cpu = setup.kiln("info")["device"]["type"] == "cpu"
    with private_daemon(setup.build, setup.seconds, "--loop-checks", "never") as plain:
        for work in LOOPS:
            with results.attempt(work):
                compare_loop([setup, plain], work, is_cpu, results)
        for name in EXAMPLES:
            with results.attempt(name), tempfile.TemporaryDirectory() as folder:
                compare_example([setup, plain], name, Path(folder), results)
