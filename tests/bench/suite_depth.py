"""The depth job, from host memory to host memory: Kiln beside CUDA, MPS, CuPy, Vulkan and wgpu."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import nvidia
from depth_peers import (
    SMALL_SIDE,
    AbsentError,
    BareLoop,
    CheckError,
    CudaPeer,
    Peer,
    Work,
    start_peer,
)
from suite import MeasureError, Report, Results, Setup, private_daemon

# The strongest first, in case a run is cut off.
PEERS = ("mps", "bare", "cuda", "cupy", "vulkan", "wgpu")
IN_FLIGHT = 16
BUSY = Work(SMALL_SIDE, 8, IN_FLIGHT)
USERS_KERNELS = [Work(SMALL_SIDE, 8, IN_FLIGHT, kernel) for kernel in ("--hlsl", "--scattered")]
WAITING = Work(SMALL_SIDE, 8, 1)
ALONE = Work(SMALL_SIDE, 1, 1)
MEDIUM = [Work(128, 8, 4), Work(512, 8, 1)]
LARGE = [Work(1024, 1, 1), Work(4096, 1, 1)]
WEIGHED = Work(SMALL_SIDE, 16, IN_FLIGHT)
CROWD = Work(SMALL_SIDE, 256, IN_FLIGHT)
CUDA_CLIENTS = (1, 2, 4, 8, 16, 32)
KILN_CLIENTS = (*CUDA_CLIENTS, 64, 128)  # and then the crowd
MEMORY_ROW = f"GPU memory with {WEIGHED.processes} small clients", "MiB"
FIRST_RESULT_ROW = "a new process, to its first result", "ms, median"
WARM_UP_SECONDS = 1.0  # under Vulkan, an idle GPU is slow to raise its clock


def enter(results: Results, name: str, work: Work, report: Report) -> None:
    results.reports.setdefault(work.name, {})[name] = report
    mode = report.get("mode", "")
    if work.processes * work.in_flight > 1:
        results.record(work.name, "jobs/s", name, report["jobs_per_second"], mode)
    else:
        results.record(work.name, "us, median", name, report["p50_us"], mode)
    if work == ALONE:
        results.record(work.name, "us, 99th percentile", name, report["p99_us"], mode)
    if work == Work(SMALL_SIDE, work.processes, IN_FLIGHT):
        results.curves.setdefault(name, {})[work.processes] = report["jobs_per_second"]


def take(results: Results, name: str, work: Work, measure: Callable[[Work], Report]) -> Report:
    """Measures one row of one contender. The report is empty if that fails."""
    report: Report = {}
    with results.attempt(f"{name}: {work.name}"):
        report = measure(work)
        enter(results, name, work, report)
    return report


def measure_kiln(setup: Setup, work: Work, seconds: float) -> Report:
    return setup.kiln(
        "bench",
        *("--clients", work.processes),
        *("--in-flight", work.in_flight),
        *("--size", f"{work.side}x{work.side}"),
        *("--seconds", seconds),
        *([work.kernel] if work.kernel else []),
    )


def weigh_kiln(setup: Setup) -> int:
    """The most GPU memory that a new daemon and its clients add while they run."""
    before = most = nvidia.used_mebibytes()
    with private_daemon(setup.build, setup.seconds) as own, ThreadPoolExecutor() as pool:
        load = pool.submit(measure_kiln, own, WEIGHED, 1)
        while not load.done():
            most = max(most, nvidia.used_mebibytes())
        load.result()
    return most - before


def run_kiln(setup: Setup, results: Results) -> None:
    full = partial(measure_kiln, setup, seconds=setup.seconds)
    short = partial(measure_kiln, setup, seconds=setup.seconds / 2)

    def warmed(work: Work) -> Report:
        measure_kiln(setup, work, min(WARM_UP_SECONDS, setup.seconds))
        return full(work)

    busy = take(results, "Kiln", BUSY, warmed)
    for work in (WAITING, ALONE):
        take(results, "Kiln", work, full)
    for work in (*USERS_KERNELS, *MEDIUM, *LARGE):
        take(results, "Kiln", work, warmed)
    if setup.brief:
        return
    for clients in KILN_CLIENTS:
        if (work := Work(SMALL_SIDE, clients, IN_FLIGHT)) != BUSY:
            take(results, "Kiln", work, short)
    if (crowd := take(results, "Kiln", CROWD, full)) and busy:
        kept = crowd["jobs_per_second"] / busy["jobs_per_second"]
        results.record(CROWD.name, f"% of the rate of {BUSY.processes}", "Kiln", 100 * kept)
        results.record(CROWD.name, "least share, % of mean", "Kiln", 100 * crowd["least_share"])
    if nvidia.SMI:
        with results.attempt(f"Kiln: {MEMORY_ROW[0]}"):
            results.record(*MEMORY_ROW, "Kiln", weigh_kiln(setup))


def run_crowds(peer: Peer, mode: str, counts: tuple[int, ...], idle_mebibytes: int) -> None:
    """More and more clients, in the mode that was best for eight, until no more can run."""
    for clients in counts:
        if (work := Work(SMALL_SIDE, clients, IN_FLIGHT)) == BUSY:
            continue
        try:
            enter(peer.results, peer.name, work, peer.measure(work, mode, peer.setup.seconds / 2))
        except CheckError as error:
            peer.results.fail(f"{peer.name}: {work.name}: {error}")
        except MeasureError as error:
            peer.results.notes.append(f"{peer.name} cannot run {clients} clients: {error}")
            return
        # Just these workers live, and they keep their memory.
        if work == WEIGHED and nvidia.SMI and not isinstance(peer, BareLoop):
            peer.results.record(*MEMORY_ROW, peer.name, nvidia.used_mebibytes() - idle_mebibytes)


def large_works(key: str, setup: Setup) -> list[Work]:
    if key in ("mps", "bare"):
        return MEDIUM  # it adds nothing to one client's transfers
    if key == "wgpu" and setup.kiln("info")["device"]["type"] == "cpu":
        return LARGE[:1]  # lavapipe's bindings stop at 128 MiB, and wgpu holds to that
    return LARGE


def run_peer(key: str, setup: Setup, results: Results) -> None:
    idle_mebibytes = nvidia.used_mebibytes() if nvidia.SMI else 0
    with start_peer(key, setup, results) as peer:
        busy = take(results, peer.name, BUSY, peer.measure_best)
        for work in (WAITING, ALONE):
            take(results, peer.name, work, peer.measure_best)
        if isinstance(peer, CudaPeer) and not setup.brief:
            with results.attempt(f"{peer.name}: {FIRST_RESULT_ROW[0]}"):
                results.record(*FIRST_RESULT_ROW, peer.name, peer.first_result_ms())
        if busy and key in ("cuda", "mps", "bare", "cupy") and not setup.brief:
            counts = (WEIGHED.processes,) if key == "cupy" else CUDA_CLIENTS
            run_crowds(peer, busy["mode"], counts, idle_mebibytes)
        for work in large_works(key, setup):
            take(results, peer.name, work, peer.measure_best)


def run(setup: Setup, results: Results) -> None:
    run_kiln(setup, results)
    for key in PEERS:
        if key in setup.peers:
            try:
                run_peer(key, setup, results)
            except AbsentError as absence:
                results.notes.append(str(absence))
            except MeasureError as error:
                results.fail(f"{key}: {error}")
