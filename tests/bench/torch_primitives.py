"""The PyTorch peer: times sum, cumsum and mm on resident random data, as workers.py asks it to."""

import json
import sys
from collections.abc import Callable
from functools import partial

import torch
from suite import LARGEST_TERM, Report, seconds_per_run


def timed(call: Callable[[], object], seconds: float) -> float:
    def run_many(runs: int) -> None:
        for _ in range(runs):
            call()
        torch.cuda.synchronize()

    return seconds_per_run(run_many, seconds)


def measure_terms(count: int, seconds: float, *, is_scan: bool) -> Report:
    whole = torch.randint(-LARGEST_TERM, LARGEST_TERM + 1, (count,), device="cuda")
    terms = whole.float()
    output = torch.full((count,) if is_scan else (), torch.nan, device="cuda")
    operation = torch.cumsum if is_scan else torch.sum
    time = timed(partial(operation, terms, dim=0, out=output), seconds)
    return {"seconds": time, "right": torch.equal(output, operation(whole, dim=0).float())}


def measure_product(
    factor: torch.dtype, result: torch.dtype, tolerance: float, side: int, seconds: float
) -> Report:
    a, b = (torch.randn(side, side, device="cuda", dtype=factor) for _ in range(2))
    c = torch.full((side, side), torch.nan, device="cuda", dtype=result)
    call = partial(torch.mm, a, b, out=c)
    if result != factor:
        call = partial(call, out_dtype=result)
        try:
            call()
        except (TypeError, NotImplementedError):
            return {"absent": f"torch.mm of {torch.__version__} has no out_dtype"}
    time = timed(call, seconds)
    error = float((c.double() - a.double() @ b.double()).abs().max())
    return {"seconds": time, "right": error <= tolerance * side**0.5}


WORKS: dict[str, Callable[[int, float], Report]] = {
    "sum": partial(measure_terms, is_scan=False),
    "scan": partial(measure_terms, is_scan=True),
    # A product that used tf32 would miss this tolerance.
    "float32": partial(measure_product, torch.float32, torch.float32, 2e-4),
    "float16": partial(measure_product, torch.float16, torch.float32, 1e-3),
    "float16_output": partial(measure_product, torch.float16, torch.float16, 2e-2),
}


def main() -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("highest")
    while request := sys.stdin.readline():
        work, size, seconds = request.split()
        print("ready", flush=True)
        if not sys.stdin.readline():
            return
        if torch.cuda.is_available():
            report = WORKS[work](int(size), float(seconds))
        else:
            report = {"absent": "it finds no CUDA device"}
        print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main()
