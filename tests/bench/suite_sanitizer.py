"""How much slower kernels are with all of the sanitizer's checks, by the GPU's clock."""

import json
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from suite import MeasureError, Results, Setup, last_line

HERE = Path(__file__).resolve().parent
MEMORY_JOB = HERE / "sanitizer" / "job.json"
EXAMPLES = sorted(HERE.parents[1].glob("examples/*/job.json"))
MOST_FRAMES = 5


def time_kernels(setup: Setup, job: Path, folder: Path, *options: str) -> dict[str, float]:
    """The median microseconds of each of a job's kernels. A finding is a failure."""
    text = job.read_text()
    for output in ["trace.json", *re.findall(r'"to": "(.+?)"', text)]:
        (folder / output).parent.mkdir(parents=True, exist_ok=True)
    trace = folder / "trace.json"
    command = [setup.build / "bin" / "kiln", "--connect", setup.address, "job", job, "-o", folder]
    command += [
        "--frames",
        min(json.loads(text).get("frames", 1), MOST_FRAMES),
        "--trace",
        trace,
        *options,
    ]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise MeasureError(last_line(done.stderr))
    times = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event["ph"] == "X" and "." in event["name"]:
            times[event["name"]].append(event["dur"])
    # The time of a step that runs only once includes clearing new memory.
    return {name: statistics.median(runs) for name, runs in times.items() if len(runs) > 2}


def run(setup: Setup, results: Results) -> None:
    for job in [MEMORY_JOB] if setup.brief else [MEMORY_JOB, *EXAMPLES]:
        with results.attempt(f"the sanitizer: {job}"), tempfile.TemporaryDirectory() as folder:
            plain = time_kernels(setup, job, Path(folder, "plain"))
            checked = time_kernels(setup, job, Path(folder, "checked"), "--sanitize", "all")
            for output in Path(folder, "plain").glob("*.npy") if job == MEMORY_JOB else []:
                values = np.load(Path(folder, "checked", output.name))
                if not np.allclose(values, np.load(output), rtol=1e-4, atol=1e-3):
                    raise MeasureError(f"{output.name} differs with the sanitizer")
            for name, microseconds in plain.items():
                work = f"{job.parent.name}: {name}, sanitized"
                remark = f"{microseconds:,.1f} us without"
                results.record(work, "times as long", "Kiln", checked[name] / microseconds, remark)
