"""Builds the fuzz targets and runs them: briefly from a fixed seed, or each for a given time."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "system"))  # the seeds use its writers of pictures

from seeds import SEEDS  # noqa: E402

# The executions of a short run, which take a few seconds for each target.
SHORT_RUNS = {
    "frame": 200_000,
    "ring": 20_000,
    "channel": 4000,
    "job": 30_000,
    "hlsl": 1500,
    "spirv": 3000,
    "files": 10_000,
    "store": 2000,
}

# The compiler's many small blocks would make the default quarantine take gigabytes.
ENVIRONMENT = {"ASAN_OPTIONS": "quarantine_size_mb=16", **os.environ}


def build(folder: Path, compiler: str, targets: list[str]) -> None:
    settings = [
        f"-DCMAKE_C_COMPILER={compiler}",
        "-DCMAKE_BUILD_TYPE=None",
        "-DCMAKE_C_FLAGS=-O1 -gline-tables-only -fsanitize=fuzzer-no-link",
        *(f"-DKILN_{option}=ON" for option in ("TESTS", "SANITIZE", "FUZZ")),
    ]
    configure = ["cmake", "-S", str(ROOT), "-B", str(folder), "-GNinja", "--log-level=WARNING"]
    subprocess.run([*configure, *settings], check=True)
    subprocess.run(["ninja", "-C", folder, *(f"fuzz_{name}" for name in targets)], check=True)


def fuzz(folder: Path, target: str, seconds: int | None) -> bool:
    """Only timed runs keep what they learn, so that a short one always starts from the seeds."""
    findings, corpus = folder / "findings", folder / "corpus" / target
    findings.mkdir(exist_ok=True)
    command = [f"{folder}/tests/fuzz_{target}", f"-artifact_prefix={findings}/{target}-"]
    command += ["-timeout=60", "-print_final_stats=1"]
    if seconds:
        corpus.mkdir(parents=True, exist_ok=True)
        command += [f"-max_total_time={seconds}", str(corpus)]
    else:
        command += ["-seed=1", f"-runs={SHORT_RUNS[target]}"]
    with tempfile.TemporaryDirectory() as seeds:
        for number, seed in enumerate(SEEDS[target]()):
            Path(seeds, str(number)).write_bytes(seed)
        done = subprocess.run(
            [*command, seeds],
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    summary = re.search(r"^#(\d+)\s+DONE\s+cov: (\d+)", done.stderr, re.MULTILINE)
    if done.returncode == 0 and summary:
        print(f"{target}: {summary[1]} executions, {summary[2]} edges covered", flush=True)
        return True
    print(f"{done.stderr[-8000:]}\n{target}: FAILED", flush=True)
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(SEEDS)}; default: all")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "fuzz", metavar="FOLDER")
    parser.add_argument("--compiler", default="clang")
    parser.add_argument("--seconds", type=int, help="for each target; default: a short run")
    options = parser.parse_args()
    targets = options.targets or list(SEEDS)
    if unknown := set(targets) - set(SEEDS):
        parser.error(f"no target is named {min(unknown)}; there are {', '.join(SEEDS)}")

    build(options.build, options.compiler, targets)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda name: fuzz(options.build, name, options.seconds), targets))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
