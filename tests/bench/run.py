"""Times Kiln beside its peers, with every result checked, and prints a table for each suite."""

import argparse
import json
import signal
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import against
import chart
import nvidia
import suite_cloud
import suite_depth
import suite_dotnet
import suite_fusion
import suite_growth
import suite_hologram
import suite_loops
import suite_pipeline
import suite_primitives
import suite_python
import suite_resident
import suite_sanitizer
import suite_sharing
import suite_transfer
import suite_view
from suite import PEERS, Report, Results, Row, private_daemon

SUITES = {
    "depth": suite_depth.run,
    "resident": suite_resident.run,
    "sharing": suite_sharing.run,
    "growth": suite_growth.run,
    "cloud": suite_cloud.run,
    "fusion": suite_fusion.run,
    "hologram": suite_hologram.run,
    "primitives": suite_primitives.run,
    "loops": suite_loops.run,
    "transfer": suite_transfer.run,
    "pipeline": suite_pipeline.run,
    "python": suite_python.run,
    "sanitizer": suite_sanitizer.run,
    "dotnet": suite_dotnet.run,
    "view": suite_view.run,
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


def peer_names(text: str) -> tuple[str, ...]:
    names = () if text == "none" else tuple(text.split(","))
    for name in names:
        if name not in PEERS:
            raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(PEERS)} or none")
    return names


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, required=True, help="the folder with bin/ and tests/")
    add("--only", choices=SUITES, action="append", help="run just this suite")
    add(
        "--peers",
        type=peer_names,
        default=PEERS,
        metavar="NAME,...",
        help=f"time just these peers, or none (default: {','.join(PEERS)})",
    )
    add("--brief", action="store_true", help="leave the depth suite's crowds and memory out")
    add("--seconds", type=float, default=1, help="for each figure (default: 1)")
    add("--json", type=Path, metavar="FILE", help="also save every report here")
    add("--chart", type=Path, metavar="FILE", help="draw jobs/s against clients here, as SVG")
    add(
        "--against",
        metavar="COMMIT",
        help="time this commit, or built checkout, in turns with this build; fail if a row fell",
    )
    options = parser.parse_args()
    if not (options.build / "bin" / "kilnd").is_file():
        parser.error(f"there is no bin/kilnd in {options.build}; ./dev bench builds it")
    for path in (options.json, options.chart):
        if path and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent} to write {path.name} in")
    if options.chart and (options.brief or "depth" not in (options.only or SUITES)):
        parser.error("--chart needs the depth suite, without --brief")
    if options.chart and options.against:
        parser.error("--chart shows the peers, which --against leaves out")
    return options


def publish(
    options: argparse.Namespace, device: Report, results: Results, starts: list[int]
) -> None:
    """Prints and saves what was measured. `starts` holds the first row of each suite."""
    suites = [results.rows[start:end] for start, end in pairwise([*starts, len(results.rows)])]
    tables = [table(rows) for rows in suites if rows]
    if options.json:
        options.json.write_text(json.dumps({"device": device, **asdict(results)}, indent=2) + "\n")
    if options.chart:
        title = f"32x32 depth jobs, 16 in flight for each client, on {device['name']}"
        options.chart.write_text(chart.draw(title, results.curves))
    print(f"\n{device['name']} ({device['type']})", *tables, sep="\n\n", end="\n\n")
    for line in results.notes + [f"FAILED {failure}" for failure in results.failures]:
        print(line)


def compare(options: argparse.Namespace) -> int:
    build, results = options.build.resolve(), Results()
    with private_daemon(build, options.seconds) as daemon:
        device = daemon.kiln("info")["device"]
        nvidia.leave_interrupt_core()
    flags = [f"--seconds={options.seconds}", "--peers=none", *["--brief"] * options.brief]
    try:
        against.run(build, options.against, options.only or list(SUITES), flags, results)
    except KeyboardInterrupt:
        results.failures.append("the run was interrupted")
    publish(options, device, results, [0])
    return 1 if results.failures else 0


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.against:
        return compare(options)
    results, starts = Results(), []
    with private_daemon(options.build.resolve(), options.seconds) as daemon:
        setup = replace(daemon, peers=options.peers, brief=options.brief)
        device = setup.kiln("info")["device"]
        nvidia.leave_interrupt_core()
        try:
            for name in options.only or SUITES:
                starts.append(len(results.rows))
                SUITES[name](setup, results)
        except KeyboardInterrupt:
            results.failures.append("the run was interrupted")
        finally:
            publish(options, device, results, starts)
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
