"""Small jobs whose data stays on the GPU: one kernel, and frames of ten, beside CUDA under MPS."""

from contextlib import closing
from dataclasses import dataclass

import nvidia
from depth_peers import TRIAL_SECONDS
from suite import MeasureError, Report, Results, Setup
from workers import Workers

PROCESSES = 8
MPS = "CUDA C, MPS"


@dataclass(frozen=True)
class Frame:
    kernels: int
    in_flight: int

    @property
    def name(self) -> str:
        work = f"a frame of {self.kernels} kernels" if self.kernels > 1 else "32x32 on the GPU"
        return f"{work}, {PROCESSES} processes, {self.in_flight} in flight each"

    @property
    def cuda_modes(self) -> list[str]:
        """See cuda_chain.cu."""
        launch = "graph" if self.kernels > 1 else "direct"
        modes = {f"{launch} {order} {self.in_flight}" for order in ("serial", "overlapped")}
        return sorted(modes | {f"graph serial {self.in_flight}", f"{launch} overlapped 1"})


FRAMES = Frame(1, 16), Frame(10, 16), Frame(10, 1)


def measure(workers: Workers, frame: Frame, seconds: float, mode: str = "") -> Report:
    reports = workers.measure(PROCESSES, f"{frame.kernels} {frame.in_flight} {seconds} {mode}")
    if wrong := sum(report["wrong"] for report in reports):
        raise MeasureError(f"{wrong} words were wrong")
    if not all(report.get("mps", True) for report in reports):
        raise MeasureError("a client ran without MPS")
    jobs = sum(report["jobs"] for report in reports)
    return {"mode": mode, "jobs_per_second": jobs / max(report["seconds"] for report in reports)}


def run_contender(setup: Setup, results: Results, name: str, *command: object) -> None:
    with closing(Workers(*map(str, command))) as workers:
        for frame in FRAMES:
            with results.attempt(f"{name}: {frame.name}"):
                modes = frame.cuda_modes if name == MPS else []
                trials = [measure(workers, frame, TRIAL_SECONDS, mode) for mode in modes]
                best = max(trials, key=lambda trial: trial["jobs_per_second"], default={"mode": ""})
                report = measure(workers, frame, setup.seconds, best["mode"])
                results.reports.setdefault(frame.name, {})[name] = report
                results.record(frame.name, "jobs/s", name, report["jobs_per_second"], best["mode"])


def run(setup: Setup, results: Results) -> None:
    run_contender(setup, results, "Kiln", setup.build / "tests" / "bench_chain", setup.address)
    cuda = setup.build / "tests" / "bench_cuda_chain"
    if "mps" in setup.peers and cuda.is_file() and nvidia.MPS_CONTROL:
        with results.attempt(MPS), nvidia.private_mps() as prefix:
            run_contender(setup, results, MPS, *prefix, cuda)
    elif "mps" in setup.peers:
        results.notes.append("MPS is left out of the resident suite: it needs bench_cuda_chain.")
