"""What the benchmarks ask of NVIDIA's own tools: the GPU memory in use, and a private MPS."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from suite import MeasureError

SMI = shutil.which("nvidia-smi")
MPS_CONTROL = shutil.which("nvidia-cuda-mps-control")
TOOL_SECONDS = 20


def used_mebibytes() -> int:
    query = [str(SMI), "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    try:
        return sum(map(int, subprocess.check_output(query, timeout=TOOL_SECONDS).split()))
    except (subprocess.SubprocessError, OSError, ValueError) as error:
        raise MeasureError(f"nvidia-smi: {error}") from error


@contextmanager
def private_mps() -> Iterator[list[str]]:
    """Runs MPS for just the commands that start with the words given. No GPU setting changes."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        prefix = ["env"]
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
