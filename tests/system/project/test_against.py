"""./dev bench --against compares two builds' rows, and names those that fell."""

import json
import subprocess
import sys

from harness import BUILD, ROOT

# Stands in for a checkout's benchmarks. It knows neither --peers nor the suite 'growth'.
BENCHMARKS = """
import argparse, json, pathlib
parser = argparse.ArgumentParser()
parser.add_argument("--only", choices=["hologram"])
for flag in ("--build", "--json", "--seconds"):
    parser.add_argument(flag)
pathlib.Path(parser.parse_args().json).write_text(json.dumps({"rows": %s, "failures": []}))
"""

COMPARE = """
import against, dataclasses, json, pathlib, suite, sys
against.ROOT = pathlib.Path(sys.argv[1])
results = suite.Results()
against.run(against.ROOT, sys.argv[2], ["hologram", "growth"], ["--peers=none"], results)
print(json.dumps(dataclasses.asdict(results)))
"""


def checkout(folder, figures):
    rows = [{"work": w, "unit": u, "figures": {"Kiln": x}} for (w, u), x in figures.items()]
    for part in ("tests/bench", "build/bin"):
        (folder / part).mkdir(parents=True)
    (folder / "build/bin/kilnd").touch()
    (folder / "tests/bench/run.py").write_text(BENCHMARKS % rows)
    return folder


def test_rows_that_fell_are_named(tmp_path):
    rows = [("a", "jobs/s"), ("b", "jobs/s"), ("c", "us, median"), ("d", "us, median"), ("e", "us")]
    ours = checkout(tmp_path / "new", dict(zip(rows, [90, 96, 125, 50, 1], strict=True)))
    theirs = checkout(tmp_path / "old", dict.fromkeys(rows[:4], 100))
    command = [sys.executable, "-c", COMPARE, ours, theirs]
    results = json.loads(subprocess.check_output(command, cwd=ROOT / "tests/bench"))
    assert results["failures"] == ["a (jobs/s) fell by 10%", "c (us, median) fell by 20%"]
    assert [row["ratios"][str(theirs)] for row in results["rows"]] == [0.9, 0.96, 0.8, 2]
    assert "no suite 'growth'" in results["notes"][0]
    assert "no row for e" in results["notes"][1]


def test_an_unknown_commit_is_refused():
    command = [
        sys.executable,
        ROOT / "tests/bench/run.py",
        "--build",
        BUILD,
        "--against",
        "no-such",
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "'no-such' is neither a commit" in done.stderr
