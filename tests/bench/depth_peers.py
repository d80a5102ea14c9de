"""The peers of the depth suite: how each is started, and how its best mode is found."""

import statistics
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import nvidia
from suite import PEER_PYTHON, MeasureError, Report, Results, Setup
from workers import Workers

SMALL_SIDE = 32
TRIAL_SECONDS = 0.15
ANSWER_SECONDS = 30
NEW_PROCESSES = 3


class AbsentError(Exception):
    """This machine cannot run a peer, which is no failure."""


class CheckError(MeasureError):
    """A peer ran, but its figure cannot be trusted."""


@dataclass(frozen=True)
class Work:
    side: int
    processes: int
    in_flight: int
    kernel: str = ""  # a flag of kiln bench that picks a user's kernel instead of the built-in

    @property
    def name(self) -> str:
        size = f"{self.side}x{self.side}"
        if self.processes * self.in_flight == 1:
            return f"{size}, one at a time"
        who = "1 process" if self.processes == 1 else f"{self.processes} processes"
        kernel = f", {self.kernel}" if self.kernel else ""
        return f"{size}, {who}, {self.in_flight} in flight each{kernel}"

    def speed(self, report: Report) -> float:
        alone = self.processes * self.in_flight == 1
        return float(1 / report["p50_us"] if alone else report["jobs_per_second"])


@dataclass
class Peer:
    name: str
    setup: Setup
    results: Results
    workers: Workers
    modes: Sequence[str]
    broken: set[str] = field(default_factory=set)  # modes that failed once, and are not tried again

    def modes_for(self, work: Work) -> Sequence[str]:
        return self.modes

    def check(self, report: Report) -> None:
        if report.get("wrong"):
            raise CheckError(f"{report['wrong']} checks found wrong positions")

    def measure(self, work: Work, mode: str, seconds: float) -> Report:
        request = f"{work.side} {work.side} {work.in_flight} {seconds} {mode}"
        reports = self.workers.measure(work.processes, request)
        for report in reports:
            self.check(report)
        jobs = [report["jobs"] for report in reports]
        return (reports[0] if len(reports) == 1 else {"processes": reports}) | {
            "mode": mode,
            "jobs_per_second": sum(jobs) / max(report["seconds"] for report in reports),
            "least_share": min(jobs) / statistics.mean(jobs),
        }

    def measure_best(self, work: Work) -> Report:
        """Tries each mode briefly, and measures the fastest afresh."""
        modes = [mode for mode in self.modes_for(work) if mode not in self.broken]
        if len(modes) == 1:
            return self.measure(work, modes[0], self.setup.seconds)
        trials = {}
        for mode in modes:
            try:
                trials[mode] = self.measure(work, mode, min(TRIAL_SECONDS, self.setup.seconds))
            except MeasureError as error:
                self.broken.add(mode)
                self.results.fail(f"{self.name}: {work.name}: mode '{mode}': {error}")
        if not trials:
            raise MeasureError("no mode works")
        best = max(trials, key=lambda mode: work.speed(trials[mode]))
        rates = {mode: round(report["jobs_per_second"]) for mode, report in trials.items()}
        return self.measure(work, best, self.setup.seconds) | {"trial_jobs_per_second": rates}


@dataclass
class CudaPeer(Peer):
    under_mps: bool = False

    def modes_for(self, work: Work) -> Sequence[str]:
        """A mode is a way to launch, a number of streams and a signal: see cuda_slot.h."""
        if work.side > SMALL_SIDE and work.in_flight > 1:
            each = work.in_flight + 1
            return [f"mapped {each} flag", f"mapped {each} event", f"copies {each} event"]
        if work.side > SMALL_SIDE:
            return ["mapped 1 flag", "mapped 1 query", "copies 1 query"]
        modes = ["mapped 1 flag", "mapped 1 write", "graph 1 flag", "overlapped 1 flag"]
        if work.in_flight == 1:
            return [*modes, "mapped 1 event", "mapped 1 query"]
        each = work.in_flight + 1  # a stream for each slot
        modes += [f"mapped {each} {signal}" for signal in ("flag", "write", "event", "query")]
        return [*modes, f"graph {each} flag", "overlapped 2 flag"]

    def check(self, report: Report) -> None:
        super().check(report)
        if report["mps"] != self.under_mps:
            raise CheckError(f"a client ran {'under' if report['mps'] else 'without'} MPS")

    def first_result_ms(self) -> float:
        reports = [self.setup.report(*self.workers.command, "once") for _ in range(NEW_PROCESSES)]
        for report in reports:
            self.check(report)
        return float(statistics.median(report["ms"] for report in reports))


class BareLoop(Peer):
    """Its clients are threads of one process."""

    def measure(self, work: Work, mode: str, seconds: float) -> Report:
        report = super().measure(replace(work, processes=1), str(work.processes), seconds)
        return report | {"mode": mode}


def python_runs(code: str) -> bool:
    probe = [PEER_PYTHON, "-c", code]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


def cupy_works() -> bool:
    return python_runs("import cupy; assert cupy.cuda.runtime.getDeviceCount()")


@contextmanager
def start_peer(key: str, setup: Setup, results: Results) -> Iterator[Peer]:
    with ExitStack() as stack:

        def workers(*command: object) -> Workers:
            patience = ANSWER_SECONDS + setup.seconds
            return stack.enter_context(closing(Workers(*map(str, command), patience=patience)))

        def script(name: str) -> Workers:
            return workers(PEER_PYTHON, Path(__file__).with_name("peers") / name)

        cuda = setup.build / "tests" / "bench_cuda"
        if key == "vulkan":
            program = setup.build / "tests" / "bench_vulkan"
            yield Peer("plain Vulkan", setup, results, workers(program), ["mapped"])
        elif key == "bare":
            program = setup.build / "tests" / "bench_bare"
            yield BareLoop("bare loop", setup, results, workers(program), [""])
        elif key == "wgpu":
            if not python_runs("import wgpu"):
                raise AbsentError(f"wgpu-py is left out: {PEER_PYTHON} lacks it.")
            yield Peer("wgpu-py", setup, results, script("wgpu_depth.py"), ["copies", "mapped"])
        elif key == "cupy":
            if not cupy_works():
                raise AbsentError(f"CuPy is left out: {PEER_PYTHON} lacks it, or has no device.")
            yield Peer("CuPy", setup, results, script("cupy_depth.py"), ["copies", "mapped"])
        elif not (cuda.is_file() and nvidia.SMI):
            raise AbsentError(f"The peer {key} is left out: it needs bench_cuda and nvidia-smi.")
        elif key == "cuda":
            yield CudaPeer("CUDA C", setup, results, workers(cuda), [])
        elif not nvidia.MPS_CONTROL:
            raise AbsentError("MPS is left out: nvidia-cuda-mps-control is not on the PATH.")
        else:
            prefix = stack.enter_context(nvidia.private_mps())
            yield CudaPeer(
                "CUDA C, MPS", setup, results, workers(*prefix, cuda), [], under_mps=True
            )
