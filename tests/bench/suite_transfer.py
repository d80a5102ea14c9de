"""Encrypted bulk transfer over loopback TCP, beside what libsodium does alone on one core."""

import socket

from suite import MeasureError, Results, Row, Setup, private_daemon

PEER = "libsodium, one core"


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp:127.0.0.1:{probe.getsockname()[1]}"


def run(setup: Setup, results: Results) -> None:
    address = free_address()
    try:
        with private_daemon(setup.build, setup.seconds, "--listen", address) as own:
            program = setup.build / "tests" / "bench_transfer"
            report = own.report(program, own.address, address, setup.seconds)
    except MeasureError as error:
        results.failures.append(f"encrypted transfer: {error}")
        return
    peer = max(report["encrypt"], report["decrypt"])
    for direction in ("upload", "download"):
        work = f"encrypted {direction} of {report['bytes'] >> 20} MiB"
        figures = {"Kiln": report[direction] / 1e6, PEER: peer / 1e6}
        results.rows.append(Row(work, "MB/s", figures, {PEER: report[direction] / peer}))
        results.reports[work] = {"Kiln": report}
