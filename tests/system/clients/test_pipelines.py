"""Programs that hand each other frames: versions, watches, stages and whole transfers."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import kiln
import numpy as np
import pytest
from harness import ROOT, Command, eventually, launch
from network import free_port

PATIENCE = 120


class Site:
    """A daemon, with connections of its own user and of tokens, which come over TCP."""

    def __init__(self, stack, folder):
        self.stack, self.tcp = stack, f"tcp:127.0.0.1:{free_port()}"
        self.daemon = launch(stack, "--listen", self.tcp)
        self.command = Command(self.daemon, folder)
        self.owner = f"user:{os.getuid()}"
        self.tokens = {}

    def local(self):
        return self.stack.enter_context(kiln.connect(self.daemon.address))

    def remote(self, name):
        if name not in self.tokens:
            self.tokens[name] = self.command("token", "new", name).strip()
        return self.stack.enter_context(kiln.connect(self.tcp, token=self.tokens[name]))


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    with ExitStack() as stack:
        yield Site(stack, tmp_path_factory.mktemp("site"))


@pytest.fixture
def site(shared_site):
    with ExitStack() as shared_site.stack:
        yield shared_site
        gpu = shared_site.local()
        for named in gpu.named():
            if named.owner == shared_site.owner:
                gpu.remove(named.name)


def publish(gpu, name, values, **options):
    buffer = gpu.buffer(np.asarray(values, "f4"))
    buffer.publish(name, **options)
    return buffer


def take(watch):
    version, array = watch.next(PATIENCE)
    return version, array if array is None else array.tolist()


def stage(gpu, source, target, **options):
    """Puts the running sums of one name into another."""
    job = gpu.job()
    job.builtin("scan", input=gpu.open(source), output=gpu.open(target))
    return gpu.stream(job.prepare(), on=source, **options)


def refused(status, words):
    class Refusal:
        def __enter__(self):
            pass

        def __exit__(self, kind, error, trace):
            assert kind is kiln.Error and error.status == status and words in str(error), error
            return True

    return Refusal()


# ---- Versions


def test_a_version_is_a_job_that_may_write_or_a_replacement(site):
    gpu, begun = site.local(), time.time()
    buffer = publish(gpu, "x", [1, 2])
    assert buffer.stat().version == 1
    buffer.read()
    buffer.sync()
    job = gpu.job()
    job.fill(buffer[:1], 0)
    job.fill(buffer[1:], 0)
    job.run()
    about = buffer.stat()
    assert (about.version, about.replaced) == (2, False) and begun <= about.changed <= time.time()
    publish(gpu, "x", [3])
    assert buffer.stat().replaced and [named.version for named in gpu.named()] == [3]


def test_a_prepared_job_that_ran_before_the_name_makes_versions(site):
    gpu = site.local()
    buffer, job = gpu.zeros(4), gpu.job()
    job.fill(buffer, 0)
    job.prepare()
    for _ in range(3):
        job.run()
    buffer.publish("x")
    job.run()
    job.run()
    assert buffer.stat().version == 3


def test_large_transfers_are_one_version(site):
    reader, writer = site.local(), site.local()
    frame = publish(reader, "frame", np.zeros(3 << 20))

    def write():
        target = writer.open("frame")
        for number in range(1, 9):
            target.write(np.full(3 << 20, number, "f4"))

    thread = threading.Thread(target=write)
    thread.start()
    while thread.is_alive():
        assert np.ptp(frame.read()) == 0
    assert frame.stat().version == 9


# ---- Watches


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_watch_waits_for_a_name_and_follows_it(site, is_remote):
    producer = site.local()
    consumer = site.remote("viewer") if is_remote else site.local()
    watch = consumer.watch(f"{site.owner}/x")
    buffer = publish(producer, "x", [0])
    producer.share("x", "token:viewer")
    job = producer.job()
    job.write(buffer, data := np.zeros(1, "f4"))
    for data[0] in range(1, 41):
        last = job.submit()
    last.result()
    assert [take(watch) for _ in range(41)] == [(number + 1, [number]) for number in range(41)]
    producer.texture(np.full((1, 2), 7, "f4")).publish("x")
    assert take(watch) == (42, [[7, 7]])
    producer.remove("x")
    publish(producer, "x", [8])
    producer.share("x", "token:viewer")
    assert take(watch) == (43, [8]) and watch.missed == 0


def test_a_watch_of_the_newest_skips_and_says_so(site):
    producer = site.local()
    buffer, watch = publish(producer, "x", [0]), site.local().watch("x", newest=True)
    assert take(watch) == (1, [0])
    for number in range(1, 6):
        buffer.write([number])
    assert take(watch) == (6, [5]) and watch.missed == 4
    assert watch.next(0.01) is None


def test_a_stuck_watcher_holds_up_nobody_and_learns_what_it_missed(site):
    producer, count = site.local(), 1500
    buffer, watch = publish(producer, "x", np.zeros(64)), site.local().watch("x")
    for number in range(1, count):
        buffer.write(np.full(64, number))
    taken = [take(watch)]
    while taken[-1][0] < count:
        taken.append(take(watch))
    assert all(values == [version - 1] * 64 for version, values in taken)
    assert 0 < watch.missed == count - len(taken)


def test_revoking_a_grant_ends_the_watch(site):
    owner = site.local()
    buffer, watch = publish(owner, "x", [1]), site.remote("viewer").watch(f"{site.owner}/x")
    buffer.write([2])
    assert watch.next(0.05) is None
    owner.share("x", "token:viewer")
    assert take(watch) == (2, [2])
    owner.share("x", "token:viewer", None)
    buffer.write([3])
    with refused("forbidden", "no longer shared"):
        take(watch)


def test_a_watch_under_asyncio(site):
    async def main():
        gpu, seen = site.local(), []
        buffer = publish(gpu, "x", [0], durable=True)
        async with gpu.watch("x") as watch:
            async for version, values in watch:
                seen.append((version, values[0]))
                if version == 3:
                    return seen
                buffer.write([version])
        return None

    assert asyncio.run(main()) == [(1, 0), (2, 1), (3, 2)]


# ---- Stages


def test_a_chain_of_stages_runs_with_no_client_and_outlives_its_producer(site):
    producer, idle = site.local(), site.local()
    raw, _, _ = (publish(producer, name, [0, 0, 0]) for name in ("raw", "once", "twice"))
    with stage(idle, "once", "twice"), stage(idle, "raw", "once"):
        eventually(lambda: producer.open("twice").stat().version == 3)
        watch = site.local().watch("twice")
        take(watch)
        for number in range(1, 100):
            raw.write([number, 0, 1])
        assert [take(watch)[1] for _ in range(99)] == [[n, 2 * n, 3 * n + 1] for n in range(1, 100)]
        jobs = producer.info().jobs
        assert watch.next(0.05) is None and producer.info().jobs == jobs

        producer.close()
        publish(site.local(), "raw", [1, 1, 1])
        assert take(watch)[1] == [1, 3, 6]


def test_small_stages_share_the_producers_submit(site):
    gpu = site.local()
    a, b, c = (publish(gpu, name, [0]) for name in "abc")
    jobs = [gpu.job(), gpu.job()]
    jobs[0].copy(b, a)
    jobs[1].copy(c, b)
    with gpu.stream(jobs[1].prepare(), on=b), gpu.stream(jobs[0].prepare(), on=a):
        watch = gpu.watch("c")
        a.write([1])
        while take(watch)[1] != [1]:
            pass
        batches = gpu.info().batches
        a.write([2])
        assert take(watch)[1] == [2] and gpu.info().batches == batches + 1


def test_a_stage_ends_when_its_input_no_longer_fits(site):
    gpu = site.local()
    publish(gpu, "a", [1, 2]), publish(gpu, "b", [0, 0])
    frames = stage(gpu, "a", "b")
    next(frames)
    publish(site.local(), "a", [1, 2, 3])
    with refused("invalid", "another size"):
        next(frames)
    assert gpu.open("b").read().tolist() == [1, 3]


def test_a_stage_is_not_driven_by_its_own_writes(site):
    gpu = site.local()
    buffer, job = publish(gpu, "x", [3, 1, 2]), gpu.job()
    job.builtin("sort", input=buffer, output=buffer)
    job.read(buffer)
    frames = gpu.stream(job.prepare(), on="x", frames=2)
    assert next(frames).reads[0].tolist() == [1, 2, 3]
    buffer.write([9, 8, 7])
    assert [frame.reads[0].tolist() for frame in frames] == [[7, 8, 9]] and frames.version == 3


def test_a_loop_of_stages_is_refused_unless_it_is_paced(site):
    gpu = site.local()
    a, _, _ = (publish(gpu, name, [0]) for name in "abc")
    with stage(gpu, "a", "b"), stage(site.local(), "b", "c"):
        with refused("invalid", "give one of them a rate"):
            stage(gpu, "c", "a")
        begun = time.monotonic()
        assert len(list(stage(gpu, "c", "a", rate=50, frames=4))) >= 1
        assert a.stat().version == 5 and time.monotonic() - begun >= 3 / 50


def test_a_stage_obeys_grants(site):
    owner, guest = site.local(), site.remote("viewer")
    publish(owner, "x", [1, 2]), publish(guest, "sums", [0, 0])
    owner.share("x", "token:viewer")
    with refused("forbidden", "only for reading"):
        list(stage(guest, "sums", "x"))
    frames = stage(guest, "x", "sums")
    next(frames)
    owner.share("x", "token:viewer", None)
    with refused("forbidden", "no longer shared"):
        next(frames)
    job = guest.job()
    job.fill(unnamed := guest.zeros(1), 0)
    with refused("invalid", "publish it first"):
        guest.stream(job.prepare(), on=unnamed)


def test_the_example(site):
    variables = {"KILN_ADDR": site.daemon.address, "PYTHONPATH": str(ROOT / "client/python")}

    def run(name):
        command = [sys.executable, ROOT / "examples/pipeline" / f"{name}.py"]
        options = {"env": {**os.environ, **variables}, "stdout": subprocess.PIPE, "text": True}
        process = site.stack.enter_context(subprocess.Popen(command, **options))
        site.stack.callback(process.send_signal, signal.SIGTERM)
        return process

    tracker, _, camera = run("track"), run("segment"), run("camera")
    assert tracker.stdout.readline().endswith(" 1.00 m\n")
    camera.terminate()
    camera.wait()
    ball = np.full((240, 320), 3000, "u2")
    ball[119:121, 159:161] = 1500
    site.local().buffer(ball).publish("raw")
    assert any(line.endswith(" 1.50 m\n") for line in tracker.stdout)
    site.stack.close()
