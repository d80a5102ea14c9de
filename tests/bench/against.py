"""Times this build and another commit's in turns, and names each of Kiln's rows that fell.

Each build runs its own benchmarks, so rows are matched by their names.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from suite import Results, Row

ROOT = Path(__file__).resolve().parents[2]
TURNS = 3
TOLERANCE = 0.05

Figures = dict[tuple[str, str], list[float]]  # Kiln's, by a row's work and unit


@dataclass
class Checkout:
    name: str
    source: Path
    build: Path
    figures: Figures = field(default_factory=lambda: defaultdict(list))

    def benchmark(self, *words: object) -> str:
        command = [sys.executable, self.source / "tests" / "bench" / "run.py", *words]
        return subprocess.run(
            list(map(str, command)), stdout=subprocess.PIPE, text=True, check=False
        ).stdout


def must_run(*command: object) -> None:
    words = list(map(str, command))
    if subprocess.run(words, stdout=sys.stderr, check=False).returncode:
        sys.exit(f"this failed: {' '.join(words)}")


def build_commit(commit: str, folder: Path) -> Path:
    """Builds the commit in a subfolder of its own, where a later run finds it."""
    ask = ["git", "-C", str(ROOT), "rev-parse", "--verify", "--quiet", f"{commit}^{{commit}}"]
    digest = subprocess.run(ask, capture_output=True, text=True, check=False).stdout.strip()
    if not digest:
        sys.exit(f"'{commit}' is neither a commit nor a folder with build/bin/kilnd")
    source = folder / digest
    if (source / "built").exists():
        return source
    source.mkdir(parents=True, exist_ok=True)
    must_run("git", "-C", ROOT, "archive", "--output", source / "source.tar", digest)
    must_run("tar", "-C", source, "-xf", source / "source.tar")
    build, python = source / "build", source / "client" / "python"
    must_run("cmake", "-S", source, "-B", build, "-G", "Ninja", "-DKILN_TESTS=ON")
    must_run("cmake", "--build", build)
    if (python / "CMakeLists.txt").exists():
        must_run("cmake", "-S", python, "-B", build / "python", "-G", "Ninja")
        must_run("cmake", "--build", build / "python")
        must_run(
            "cmake", "--install", build / "python", "--prefix", python, "--component", "python"
        )
    (source / "built").touch()
    return source


def find_checkout(name: str, own_build: Path) -> Checkout:
    """`name` is a commit, or the folder of a checkout that has been built."""
    source = Path(name).resolve()
    if not (source / "build" / "bin" / "kilnd").is_file():
        source = build_commit(name, own_build / "against")
    return Checkout(name, source, source / "build")


def take_turn(checkout: Checkout, words: list[str], results: Results) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "results.json"
        checkout.benchmark("--build", checkout.build, "--json", path, *words)
        if not path.exists():
            results.fail(f"{checkout.name}: {' '.join(words)} gave no results")
            return
        saved = json.loads(path.read_text())
    results.failures += [f"{checkout.name}: {failure}" for failure in saved["failures"]]
    for row in saved["rows"]:
        if "Kiln" in row["figures"]:
            checkout.figures[row["work"], row["unit"]].append(row["figures"]["Kiln"])


def compare(ours: Checkout, theirs: Checkout, results: Results) -> None:
    """Adds a row for each that both have. Rates and shares should be high, and all else low."""
    for (work, unit), figures in ours.figures.items():
        if (work, unit) not in theirs.figures:
            results.notes.append(f"{theirs.name} has no row for {work} ({unit}).")
            continue
        new, old = statistics.median(figures), statistics.median(theirs.figures[work, unit])
        results.rows.append(row := Row(work, unit, {ours.name: new, theirs.name: old}))
        if min(new, old) > 0:
            row.ratios[theirs.name] = new / old if "/s" in unit or "% of" in unit else old / new
            if (fall := 1 - row.ratios[theirs.name]) > TOLERANCE:
                results.failures.append(f"{work} ({unit}) fell by {fall:.0%}")


def run(build: Path, name: str, suites: list[str], flags: list[str], results: Results) -> None:
    """`flags` each have the form --name or --name=value. A commit gets those that it knows."""
    ours, theirs = Checkout("this build", ROOT, build), find_checkout(name, build)
    helps = {checkout.name: checkout.benchmark("--help") for checkout in (ours, theirs)}
    try:
        for suite in suites:
            if suite not in helps[theirs.name]:
                results.notes.append(f"{theirs.name} has no suite '{suite}'.")
                continue
            for turn in range(TURNS):  # each goes first by turns, as the GPU's clock drifts
                for checkout in (theirs, ours) if turn % 2 else (ours, theirs):
                    known = [flag for flag in flags if flag.split("=")[0] in helps[checkout.name]]
                    take_turn(checkout, ["--only", suite, *known], results)
    finally:
        compare(ours, theirs, results)
        results.notes.append(
            f"Each is the median of {TURNS}. In brackets is this build's speed over that."
        )
