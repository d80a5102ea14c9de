"""pytest's options and fixtures for tests of shaders."""

from collections.abc import Iterator

import pytest

import kiln
from kiln.testing import private_daemon


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kiln")
    group.addoption("--kiln-device", default="auto", help="auto, cpu, an index or part of a name")
    group.addoption("--kiln-daemon", default="kilnd", help="the kilnd to run")
    group.addoption("--kiln-sanitize", default="all", help="all, none, or kinds with commas")


@pytest.fixture(scope="session")
def kiln_daemon(pytestconfig: pytest.Config) -> Iterator[str]:
    """The address of a daemon that only these tests use."""
    device, program = map(pytestconfig.getoption, ("kiln_device", "kiln_daemon"))
    with private_daemon("--device", device, program=program) as address:
        yield address


@pytest.fixture
def kiln_gpu(kiln_daemon: str, pytestconfig: pytest.Config) -> Iterator[kiln.Connection]:
    """A new connection to that daemon. Its kernels are sanitized, so a finding fails the test."""
    checks = pytestconfig.getoption("kiln_sanitize")
    with kiln.connect(kiln_daemon, sanitize=checks != "none" and checks) as gpu:
        yield gpu
