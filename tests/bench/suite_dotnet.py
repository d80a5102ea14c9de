"""What Unity's API under Mono adds to a frame of many dispatches."""

import shutil
import statistics
from pathlib import Path

from suite import ROUNDS, Results, Setup

HERE = Path(__file__).resolve().parent
WORK = "a frame of 100 dispatches and a read"


def run(setup: Setup, results: Results) -> None:
    program = setup.build / "dotnet" / "Frame.exe"
    if not (program.exists() and shutil.which("mono")):
        results.notes.append(f"C# is left out: it needs Mono and {program}")
        return
    mono = ["env", f"LD_LIBRARY_PATH={setup.build / 'lib'}", "mono", program]
    words = [setup.address, HERE / "programs" / "frame.compute", setup.seconds / ROUNDS]
    from_c, from_csharp = [], []
    with results.attempt(f"C#: {WORK}"):
        for _ in range(ROUNDS):  # in turns, so that both see the same clocks
            from_c.append(setup.report(setup.build / "tests" / "bench_frame", *words)["us"])
            from_csharp.append(setup.report(*mono, *words)["us"])
        results.record(f"{WORK}, from C", "us", "Kiln", statistics.median(from_c))
        results.record(f"{WORK}, from C#", "us", "Kiln", statistics.median(from_csharp))
