"""Times Kiln beside its peers, with every result checked, and prints one table."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import suite_depth
from suite import PATIENCE_SECONDS, MeasureError, Results, Row, Setup

SUITES = {"depth": suite_depth.run}


@contextmanager
def private_daemon(build: Path, seconds: float) -> Iterator[Setup]:
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(build, f"unix:{folder}/kiln.sock", seconds)
        flags = ["--listen", setup.address, "--state-dir", f"{folder}/state"]
        with subprocess.Popen([str(build / "bin" / "kilnd"), *flags]) as daemon:
            try:
                wait_for(daemon, setup)
                yield setup
            finally:
                daemon.terminate()


def wait_for(daemon: subprocess.Popen[bytes], setup: Setup) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            setup.kiln("info")
            return
        except MeasureError as error:
            if daemon.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"kilnd did not start: {error}")
            time.sleep(0.05)


def figure_text(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:,.{1 if figure < 100 else 0}f}"


def table(rows: list[Row]) -> str:
    """Lays the rows out in Markdown, aligned so that it reads well in a terminal too."""
    contenders = list(dict.fromkeys(name for row in rows for name in row.figures))
    lines = [["work", "unit", *contenders]]
    for row in rows:
        figures = [figure_text(row.figures.get(name)) for name in contenders]
        lines.append([row.work, row.unit, *figures])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def line_text(cells: list[str]) -> str:
        padded = (f"{cell:{'<' if i < 2 else '>'}{widths[i]}}" for i, cell in enumerate(cells))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line_text, lines))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the folder with bin/ and tests/")
    parser.add_argument("--only", choices=SUITES, action="append", help="run just this suite")
    parser.add_argument("--seconds", type=float, default=1, help="for each figure (default: 1)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every report here")
    options = parser.parse_args()
    if not (options.build / "bin" / "kilnd").is_file():
        parser.error(f"there is no bin/kilnd in {options.build}; ./dev bench builds it")

    results = Results()
    with private_daemon(options.build.resolve(), options.seconds) as setup:
        device = setup.kiln("info")["device"]
        for name in options.only or SUITES:
            SUITES[name](setup, results)

    print(f"\n{device['name']} ({device['type']})\n\n{table(results.rows)}\n")
    for line in results.notes + [f"FAILED {failure}" for failure in results.failures]:
        print(line)
    if options.json:
        options.json.write_text(json.dumps({"device": device, **asdict(results)}, indent=2) + "\n")
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
