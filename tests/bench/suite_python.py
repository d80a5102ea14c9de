"""What Python adds to a small prepared job. `kiln` comes from PYTHONPATH, or else the checkout."""

import os
import statistics
import sys
from pathlib import Path

from depth_peers import SMALL_SIDE, Work
from suite import ROUNDS, Results, Setup
from suite_depth import measure_kiln

HERE = Path(__file__).resolve().parent
WORK = "one prepared 32x32 depth job at a time"


def run(setup: Setup, results: Results) -> None:
    folders = [os.environ.get("PYTHONPATH"), str(HERE.parents[1] / "client" / "python")]
    path = "PYTHONPATH=" + os.pathsep.join(filter(None, folders))
    seconds = setup.seconds / 2
    program = ["env", path, sys.executable, HERE / "python_depth.py", setup.address, seconds]
    from_c, from_python = [], []
    with results.attempt(f"Python: {WORK}"):
        for _ in range(ROUNDS):  # in turns, so that both see the same clocks
            from_c.append(measure_kiln(setup, Work(SMALL_SIDE, 1, 1), seconds)["p50_us"])
            from_python.append(setup.report(*program)["p50_us"])
        c, python = statistics.median(from_c), statistics.median(from_python)
        results.record(f"{WORK}, from C", "us, median", "Kiln", c)
        results.record(f"{WORK}, from Python", "us, median", "Kiln", python)
        results.record("what Python adds", "us", "Kiln", python - c)
