"""What each client, buffer, step and name costs when there are ten times as many as usual."""

from suite import MeasureError, Report, Results, Row, Setup, private_daemon

GROWTH = 10
USUAL_COUNTS = {
    "clients": 256,
    "small-buffers": 6000,
    "large-buffers": 200,
    "independent-steps": 1600,
    "chained-steps": 1600,
    "reads": 1600,
    "names": 200,
}
LARGE_PAIR_BYTES = 10 << 20  # what a buffer of 3 MiB and one of 5 MiB take in whole pages


def growth_row(work: str, unit: str, usual: float, grown: float) -> Row:
    ratios = {"ten times": grown / usual} if usual > 0 else {}
    return Row(work, unit, {"usual": usual, "ten times": grown}, ratios)


def add_rows(work: str, phases: list[Report], results: Results) -> None:
    sizes = phases[: len(phases) // 2], phases[len(phases) // 2 :]
    for pair in zip(*sizes, strict=True):
        each = (1e6 * phase["seconds"] / phase["count"] for phase in pair)
        results.rows.append(growth_row(f"{work}: {pair[0]['phase']}", "us each", *each))
    most = (max(phase["engine_bytes"] / phase["count"] for phase in size) for size in sizes)
    results.rows.append(growth_row(f"{work}: the engine's resident memory", "bytes each", *most))


def run(setup: Setup, results: Results) -> None:
    room = setup.kiln("info")["device"]["memory"] // 2 // LARGE_PAIR_BYTES // GROWTH
    for kind, usual in USUAL_COUNTS.items():
        count = max(1, min(usual, room)) if kind == "large-buffers" else usual
        work = f"{count:,} {kind.replace('-', ' ')}"
        try:
            # A new daemon has no freed memory to use again, which would hide its growth.
            with private_daemon(setup.build, setup.seconds) as own:
                program = setup.build / "tests" / "bench_growth"
                report = own.report(program, own.address, kind, count)
        except (MeasureError, OSError) as error:
            results.fail(f"{work}: {error}")
            continue
        results.reports[work] = {"Kiln": report}
        add_rows(work, report["phases"], results)
