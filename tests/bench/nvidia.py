"""What the benchmarks ask of NVIDIA's driver: memory in use, interrupts, and a private MPS."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from suite import MeasureError

SMI = shutil.which("nvidia-smi")
MPS_CONTROL = shutil.which("nvidia-cuda-mps-control")
TOOL_SECONDS = 20
ALL_CORES = os.sched_getaffinity(0)


def used_mebibytes() -> int:
    query = [str(SMI), "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    try:
        return sum(map(int, subprocess.check_output(query, timeout=TOOL_SECONDS).split()))
    except (subprocess.SubprocessError, OSError, ValueError) as error:
        raise MeasureError(f"nvidia-smi: {error}") from error


def leave_interrupt_core() -> None:
    """Keeps this process, and those that it starts, off the core that serves the GPU's interrupts.

    Each Vulkan submit brings one, so a contender's figure would depend on where Linux put it.
    """
    header, *lines = Path("/proc/interrupts").read_text().splitlines()
    cores = [int(name.removeprefix("CPU")) for name in header.split()]
    rows = [line.split()[1 : 1 + len(cores)] for line in lines if "nvidia" in line]
    counts = {core: sum(int(row[i]) for row in rows) for i, core in enumerate(cores)}
    if rows and (others := ALL_CORES - {max(cores, key=counts.__getitem__)}):
        os.sched_setaffinity(0, others)


@contextmanager
def private_mps() -> Iterator[list[str]]:
    """Runs MPS for just the commands that start with the words given. No GPU setting changes.

    They get every core, since their fastest modes bring no interrupts.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        prefix = ["taskset", "--cpu-list", ",".join(map(str, ALL_CORES)), "env"]
        for kind in ("PIPE", "LOG"):
            os.mkdir(f"{folder}/{kind}")
            prefix.append(f"CUDA_MPS_{kind}_DIRECTORY={folder}/{kind}")

        def control(*flags: str, command: bytes = b"") -> None:
            try:
                # The daemon would hold a pipe for its output open for as long as it lives.
                subprocess.run(
                    [*prefix, str(MPS_CONTROL), *flags],
                    input=command,
                    stdout=subprocess.DEVNULL,
                    timeout=TOOL_SECONDS,
                    check=True,
                )
            except subprocess.SubprocessError as error:
                raise MeasureError(str(error)) from error

        try:
            control("-d")
            yield prefix
        finally:
            control(command=b"quit\n")
