"""Times Kiln beside its peers, with every result checked, and prints a table for each suite."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

import suite_cloud
import suite_depth
import suite_hologram
import suite_primitives
import suite_transfer
from suite import Results, Row, private_daemon

SUITES = {
    "depth": suite_depth.run,
    "cloud": suite_cloud.run,
    "hologram": suite_hologram.run,
    "primitives": suite_primitives.run,
    "transfer": suite_transfer.run,
}


def figure_text(row: Row, contender: str) -> str:
    if (figure := row.figures.get(contender)) is None:
        return "-"
    ratio = f" ({row.ratios[contender]:.2f}x)" if contender in row.ratios else ""
    return f"{figure:,.{1 if figure < 100 else 0}f}{ratio}"


def table(rows: list[Row]) -> str:
    """Lays the rows out in Markdown, aligned so that it reads well in a terminal too."""
    contenders = list(dict.fromkeys(name for row in rows for name in row.figures))
    lines = [["work", "unit", *contenders]]
    for row in rows:
        figures = [figure_text(row, name) for name in contenders]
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

    results, tables = Results(), []
    with private_daemon(options.build.resolve(), options.seconds) as setup:
        device = setup.kiln("info")["device"]
        for name in options.only or SUITES:
            first = len(results.rows)
            SUITES[name](setup, results)
            tables.append(table(results.rows[first:]))

    print(f"\n{device['name']} ({device['type']})", *tables, sep="\n\n", end="\n\n")
    for line in results.notes + [f"FAILED {failure}" for failure in results.failures]:
        print(line)
    if options.json:
        options.json.write_text(json.dumps({"device": device, **asdict(results)}, indent=2) + "\n")
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
