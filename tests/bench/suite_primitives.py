"""Sum, scan, sort and matrix product on resident data: Kiln beside PyTorch and CUB."""

import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from suite import (
    LARGEST_TERM,
    PEER_PYTHON,
    MeasureError,
    Report,
    Results,
    Row,
    Setup,
    seconds_per_run,
)
from workers import Workers

sys.path.append(str(Path(__file__).resolve().parents[1] / "system"))
from wire import BUFFER, PREPARE, RUN, RefusedError, Wire

IN_FLIGHT = 8
PIECE = 1 << 24  # bytes of one transfer
KILN, TORCH, TORCH_HALF, CUB = "Kiln", "PyTorch", "PyTorch, fp16 output", "CUB"

Array = NDArray[Any]


def run_step(
    setup: Setup, op: str, inputs: dict[str, Array], outputs: dict[str, Array], **options: object
) -> float:
    """Times one step as a prepared job, and fills `outputs` with what its last run left."""
    arrays = inputs | outputs
    ranges = {name: {"id": number} for number, name in enumerate(arrays, 1)}
    job = len(ranges) + 1

    def pieces(name: str) -> list[tuple[dict[str, int], memoryview]]:
        raw = arrays[name].data.cast("B")
        parts = {first: raw[first : first + PIECE] for first in range(0, len(raw), PIECE)}
        return [({**ranges[name], "offset": at, "size": len(p)}, p) for at, p in parts.items()]

    def run_many(runs: int) -> None:
        waiting: deque[int] = deque()
        for _ in range(runs):
            waiting.append(wire.send(RUN, [job]))
            if len(waiting) == IN_FLIGHT:
                wire.wait(waiting.popleft())
        for tag in waiting:
            wire.wait(tag)

    with closing(Wire(setup.address.removeprefix("unix:"))) as wire:
        for name, array in arrays.items():
            wire.call(BUFFER, {**ranges[name], "size": array.nbytes})
        for name in inputs:
            for part, piece in pieces(name):
                wire.job({"op": "write", "args": {"to": part}}, bulk=piece)
        wire.call(PREPARE, {"id": job, "steps": [{"op": op, "args": {**ranges, **options}}]})
        seconds = seconds_per_run(run_many, setup.seconds)
        for name in outputs:
            for part, piece in pieces(name):
                piece[:] = wire.job({"op": "read", "args": {"from": part}})[0]
    return seconds


@cache
def random_terms(count: int) -> Array:
    random = np.random.default_rng(0)
    return random.integers(-LARGEST_TERM, LARGEST_TERM + 1, count, np.int16).astype(np.float32)


def measure_sum(setup: Setup, count: int) -> Report:
    terms, total = random_terms(count), np.empty(1, np.float32)
    seconds = run_step(setup, "sum", {"input": terms}, {"result": total})
    return {"seconds": seconds, "right": bool(total[0] == terms.sum(dtype=np.float64))}


def measure_scan(setup: Setup, count: int) -> Report:
    terms, sums = random_terms(count), np.empty(count, np.float32)
    seconds = run_step(setup, "scan", {"input": terms}, {"output": sums})
    return {"seconds": seconds, "right": np.array_equal(sums, terms.cumsum())}


def fingerprint(keys: Array) -> int:
    """The same for any order of the same keys, and far quicker than a sort."""
    hashes = keys * np.array([0x9E3779B97F4A7C15], np.uint64)
    hashes ^= hashes >> np.uint64(32)
    return int(hashes.sum())


def measure_sort(setup: Setup, count: int) -> Report:
    keys = np.random.default_rng(0).integers(1 << 32, size=count, dtype=np.uint32)
    got = np.empty_like(keys)
    seconds = run_step(setup, "sort", {"input": keys}, {"output": got}, type="uint32")
    is_sorted = bool((got[:-1] <= got[1:]).all())
    return {"seconds": seconds, "right": is_sorted and fingerprint(got) == fingerprint(keys)}


def measure_product(dtype: str, setup: Setup, side: int) -> Report:
    random = np.random.default_rng(0)
    a, b = random.standard_normal((2, side, side), np.float32).astype(dtype)
    c = np.empty((side, side), np.float32)
    sides = {"m": side, "k": side, "n": side}
    seconds = run_step(setup, "matmul", {"a": a, "b": b}, {"c": c}, type=dtype, **sides)
    # Freivalds' check, in float64: every element of c takes part, at the cost of a few vectors.
    probes = random.choice([-1.0, 1.0], (side, 4))
    error = float(np.abs(c @ probes - a @ (b @ probes)).max())
    return {"seconds": seconds, "right": error <= side * (2e-5 if dtype == "float32" else 2e-4)}


@dataclass(frozen=True)
class Work:
    name: str
    size: int
    unit: str
    figure: Callable[[float], float]  # from the seconds of one run
    measure: Callable[[Setup, int], Report]
    peers: dict[str, str]  # what each is asked for


def works_for(device: Report) -> list[Work]:
    terms, keys, side = (20, 18, 256) if device["type"] == "cpu" else (28, 26, 4096)

    def product(dtype: str, peers: dict[str, str]) -> Work:
        name, measure = f"{dtype} product, {side}", partial(measure_product, dtype)
        return Work(name, side, "GFLOP/s", lambda time: 2e-9 * side**3 / time, measure, peers)

    return [
        Work(
            f"sum of 2^{terms} floats",
            2**terms,
            "GB/s",
            lambda time: 4e-9 * 2**terms / time,
            measure_sum,
            {TORCH: "sum", CUB: "sum"},
        ),
        Work(
            f"scan of 2^{terms} floats",
            2**terms,
            "us",
            lambda time: 1e6 * time,
            measure_scan,
            {TORCH: "scan", CUB: "scan"},
        ),
        Work(
            f"sort of 2^{keys} uint32 keys",
            2**keys,
            "million keys/s",
            lambda time: 1e-6 * 2**keys / time,
            measure_sort,
            {CUB: "sort"},
        ),
        product("float32", {TORCH: "float32"}),
        product("float16", {TORCH: "float16", TORCH_HALF: "float16_output"}),
    ]


def record(results: Results, work: Work, contender: str, measure: Callable[[], Report]) -> None:
    print(f"{contender}: {work.name}", file=sys.stderr)
    try:
        report = measure()
    except (MeasureError, RefusedError, OSError, MemoryError) as error:
        results.failures.append(f"{contender}: {work.name}: {error}")
        return
    if "absent" in report:
        results.notes.append(f"{contender} is left out of the {work.name}: {report['absent']}.")
    elif report["right"]:
        results.reports.setdefault(work.name, {})[contender] = report
    else:
        results.failures.append(f"{contender}: {work.name}: the result is wrong")


def measure_peer(
    setup: Setup, results: Results, works: list[Work], names: list[str], *command: str
) -> None:
    def ask(request: str) -> Report:
        return workers.measure(1, request)[0]

    with closing(Workers(*command)) as workers:
        for work in works:
            for name in filter(work.peers.__contains__, names):
                request = f"{work.peers[name]} {work.size} {setup.seconds}"
                record(results, work, name, partial(ask, request))


def has_torch() -> bool:
    probe = [PEER_PYTHON, "-c", "import importlib.util as u; assert u.find_spec('torch')"]
    return subprocess.run(probe, capture_output=True, check=False).returncode == 0


def run(setup: Setup, results: Results) -> None:
    works = works_for(setup.kiln("info")["device"])
    for work in works:
        record(results, work, KILN, partial(work.measure, setup, work.size))
    random_terms.cache_clear()
    if "torch" in setup.peers and has_torch():
        script = str(Path(__file__).with_name("torch_primitives.py"))
        measure_peer(setup, results, works, [TORCH, TORCH_HALF], PEER_PYTHON, script)
    elif "torch" in setup.peers:
        results.notes.append(f"PyTorch is left out: {PEER_PYTHON} lacks it.")
    program = setup.build / "tests" / "bench_cub"
    if "cub" in setup.peers and program.is_file():
        measure_peer(setup, results, works, [CUB], str(program))
    elif "cub" in setup.peers:
        results.notes.append(f"CUB is left out: there is no {program}, which needs nvcc.")

    results.notes.append("In brackets is Kiln's speed over that peer's.")
    for work in works:
        reports = results.reports.get(work.name, {})
        times = {name: report["seconds"] for name, report in reports.items()}
        row = Row(work.name, work.unit, {name: work.figure(time) for name, time in times.items()})
        if own := times.pop(KILN, None):
            row.ratios = {name: time / own for name, time in times.items()}
        results.rows.append(row)
