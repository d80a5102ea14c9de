"""A frame through two stages beside one job, and a cloud into PyTorch with and without a copy."""

import os
import subprocess
from pathlib import Path

from suite import PEER_PYTHON, Results, Setup

HERE = Path(__file__).resolve().parent
ENDS = {"mapped": "in shared memory", "socket": "through the socket"}
WAYS = {
    "in_place": "a tensor that is kept",
    "by_dlpack": "from_dlpack for each frame",
    "by_pinned_memory": "through pinned shared memory",
    "by_reading": "through read() and cuda()",
}


def run_stages(setup: Setup, results: Results) -> None:
    program = setup.build / "tests" / "bench_pipeline"
    for mode, ends in ENDS.items():
        work = f"a 640x480 frame {ends}"
        with results.attempt(work):
            report = setup.report(program, setup.address, setup.seconds, mode)
            job, pipeline = report["job_us"], report["pipeline_us"]
            results.record(f"{work}, one job", "us, median", "Kiln", job)
            results.record(f"{work}, two stages", "us, median", "Kiln", pipeline)
            results.record(f"{work}, two stages", "% of one job", "Kiln", 100 * pipeline / job)


def run_handover(setup: Setup, results: Results) -> None:
    probe = [PEER_PYTHON, "-c", "import torch; assert torch.cuda.is_available()"]
    if subprocess.run(probe, capture_output=True, check=False).returncode:
        results.notes.append(f"PyTorch's tensors are left out: {PEER_PYTHON} has no CUDA for it.")
        return
    folders = [os.environ.get("PYTHONPATH"), str(HERE.parents[1] / "client" / "python")]
    path = "PYTHONPATH=" + os.pathsep.join(filter(None, folders))
    with results.attempt("a cloud into PyTorch"):
        script = HERE / "torch_handover.py"
        report = setup.report("env", path, PEER_PYTHON, script, setup.address, setup.seconds)
        for way, words in WAYS.items():
            results.record(f"a 1080p cloud into PyTorch, {words}", "us", "Kiln", report[way])


def run(setup: Setup, results: Results) -> None:
    run_stages(setup, results)
    if "torch" in setup.peers:
        run_handover(setup, results)
