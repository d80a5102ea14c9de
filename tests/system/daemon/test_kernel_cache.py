"""Compiled kernels are kept in the state folder, up to a bound."""

import os
import signal
from contextlib import closing
from pathlib import Path

from harness import eventually
from protocol import ADD, create, dispatch, glsl, read, span, words
from wire import INFO, KERNEL, Wire


def entries(daemon):
    return {path for path in daemon.state.glob("kernels/*") if not path.name.endswith("~")}


def restart(daemon):
    with closing(Wire(daemon.socket)) as wire:
        engine = wire.call(INFO, {})["engine_pid"]
    os.kill(engine, signal.SIGTERM)
    eventually(lambda: not Path(f"/proc/{engine}").exists())


def is_compiled(daemon, gain, source=ADD):
    """Runs a kernel, and says whether that took a compiler."""
    with closing(Wire(daemon.socket)) as wire:
        before = wire.call(INFO, {})["compilations"]
        wire.call(KERNEL, glsl(1, source, constants={"GAIN": gain}))
        create(wire, 2, 16)
        assert wire.job(dispatch(1, values=span(2), amount=3), read(2)) == [words(*[3 * gain] * 4)]
        return wire.call(INFO, {})["compilations"] > before


def test_a_kernel_is_compiled_once_unless_it_changes_or_its_file_is_damaged(start):
    daemon = start()
    assert is_compiled(daemon, 1)
    restart(daemon)
    (entry,) = entries(daemon)
    assert not is_compiled(daemon, 1)
    assert is_compiled(daemon, 2)
    assert is_compiled(daemon, 1, ADD + "\n")

    whole = entry.read_bytes()
    entry.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    restart(daemon)
    assert is_compiled(daemon, 1)
    eventually(lambda: entry.read_bytes() == whole)


def test_the_kernel_that_was_used_longest_ago_goes_first(start):
    daemon = start("--kernel-cache", "40K")  # each small kernel counts as 16K
    assert is_compiled(daemon, 1)
    assert is_compiled(daemon, 2)
    restart(daemon)
    assert not is_compiled(daemon, 1)
    assert is_compiled(daemon, 3)
    restart(daemon)
    assert len(entries(daemon)) == 2
    assert [is_compiled(daemon, gain) for gain in (1, 3, 2)] == [False, False, True]
