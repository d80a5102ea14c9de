"""A small soak. `./dev soak` runs the full one."""

import os
import re
import subprocess

import pytest
from harness import BUILD, KILND
from wire import INFO


@pytest.mark.usefixtures("on_cpu")
def test_nothing_is_wrong_or_left_behind_when_clients_and_engines_are_killed(wire):
    sizes = {"clients": 16, "writers": 2, "jobs": 4000, "client-kills": 40, "engine-kills": 3}
    # The next would use up the time limit.
    sizes["nuisances"] = 7 if wire.call(INFO, {})["device"]["loop_limit"] else 5
    # No test may depend on the machine's speed.
    limits = {"recovery-ms": 120_000, "job-timeout": 120, "patience": 180}
    options = [f"--{name}={value}" for name, value in {**sizes, **limits}.items()]
    # The sanitizer holds freed memory back, which would look like a leak.
    sanitizer = f"{os.environ.get('ASAN_OPTIONS', '')}:quarantine_size_mb=1"
    done = subprocess.run(
        [BUILD / "tests" / "soak", "--kilnd", KILND, *options],
        env={**os.environ, "ASAN_OPTIONS": sanitizer},
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"(\d+) jobs checked", done.stdout)[1]) >= sizes["jobs"]
    assert int(re.search(r"(\d+) durable updates", done.stdout)[1]) > 0
    assert int(re.search(r"(\d+) frames checked", done.stdout)[1]) > 0
    assert "40 clients killed, 3 engine kills" in done.stdout
    assert f"{sizes['nuisances']} greedy and runaway clients" in done.stdout
