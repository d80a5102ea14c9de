"""How the Python client waits: threads, asyncio, Ctrl-C, fork, and a daemon that is held still."""

import asyncio
import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import kiln
import numpy as np
import pytest
from harness import eventually


@pytest.fixture
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


@contextmanager
def held(gpu):
    engine = gpu.info().engine_pid
    os.kill(engine, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(engine, signal.SIGCONT)


@contextmanager
def ctrl_c():
    timer = threading.Timer(0.2, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        yield
    timer.join()


def test_threads_and_event_loops_share_a_connection(gpu):
    async def gather(number):
        return await asyncio.gather(*(gpu.submit.sum([number, turn]) for turn in range(20)))

    def work(number):
        if number % 2:
            return asyncio.run(gather(number))
        return [gpu.sum([number, turn]) for turn in range(20)]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [list(range(n, n + 20)) for n in range(6)]


def test_a_wait_locks_nobody_out_and_ends_on_close(gpu):
    with held(gpu), ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(gpu.sum, [1])
        eventually(lambda: gpu._channel.watchers)
        future = gpu.submit.sum([2])
        assert not future.done()
        with pytest.raises(TimeoutError):
            future.result(0.01)
        gpu.close()
        assert waiting.exception(60).status == "outcome_unknown"
    with pytest.raises(kiln.Error, match="closed"):
        gpu.sum([1])


def test_asyncio_runs_other_tasks_meanwhile(gpu):
    values = np.arange(3 << 20, dtype="u4")
    job = gpu.job()
    job.read(gpu.zeros(1))
    job.prepare()

    async def main():
        with held(gpu):
            future = gpu.submit.sum(values)
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(future, 0.05)
        return await future, [frame.number async for frame in gpu.stream(job, frames=5)]

    assert asyncio.run(main()) == (values.sum(), [0, 1, 2, 3, 4])


def test_ctrl_c_leaves_a_jobs_connection_usable(gpu):
    with held(gpu), ctrl_c():
        gpu.sum([1])
    assert gpu.sum([2]) == 2
    with held(gpu), ctrl_c():
        gpu.info()
    gpu.reconnect()
    assert gpu.sum([3]) == 3


def test_ctrl_c_ends_connecting(daemon):
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(f"{daemon.socket}.silent")
        silent.listen()
        with ctrl_c():
            kiln.connect(f"{daemon.address}.silent", connect_timeout=60)


def test_a_read_timeout_ends_the_wait(daemon, gpu):
    with kiln.connect(daemon.address, read_timeout=0.1) as hasty, held(gpu):
        future = hasty.submit.sum([1])
        with pytest.raises(kiln.Error, match="silent"):
            future.result()


def test_more_runs_than_may_be_pending_then_deadlines_and_cancel(gpu):
    job = gpu.job()
    job.fill(gpu.zeros(1), 1)
    job.prepare()
    assert all(future.result() == [] for future in [job.submit() for _ in range(4200)])

    def statuses(futures):
        for future in futures:
            try:
                future.result()
            except kiln.Error as error:
                yield error.status

    def burst(then):
        with held(gpu):
            futures = [job.submit() for _ in range(200)]
            then()
        return set(statuses(futures))

    eventually(lambda: burst(job.cancel) == {"cancelled"})
    job.set_deadline(1e-6)
    eventually(lambda: burst(list) == {"expired"})


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_must_connect_again(gpu, daemon):
    shared, future = gpu.shared(4), gpu.submit.sum([5])
    if not (child := os.fork()):
        code = 1
        try:
            with pytest.raises(kiln.Error, match="fork"):
                gpu.sum([1])
            gpu.close()
            del shared
            code = kiln.connect(daemon.address).sum([40, 2])
        finally:
            os._exit(code)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 42
    assert (future.result(), gpu.sum(shared)) == (5, 0)


def test_closing_gives_back_every_descriptor(daemon):
    before = set(os.listdir("/proc/self/fd"))
    with kiln.connect(daemon.address) as gpu:
        assert gpu.sum([1]) == 1
    assert len(os.listdir("/proc/self/fd")) <= len(before)
    with pytest.raises(kiln.Error) as caught:
        kiln.connect(f"{daemon.address}.absent")
    assert caught.value.status == "unreachable"
