"""Order, isolation and memory while many clients share the engine, and some of them misbehave."""

import os
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgpack
import numpy as np
import pytest
from harness import eventually
from protocol import read
from wire import BUFFER, HEADER, INFO, JOB, KERNEL, OPEN, PUBLISH, RELEASE, REMOVE, Wire
from workloads import KERNEL_ID, MIX, load

BLOCK = 64


def words(buffer, start, count):
    return {"id": buffer, "offset": 4 * int(start), "size": 4 * int(count)}


def mix(target, source, factor):
    args = {"@threads": target["size"] // 4, "target": target, "source": source, "factor": factor}
    return {"op": "dispatch", "kernel": KERNEL_ID, "args": args}


def random_step(rng, model, bulk, reads):
    """Makes one step, and does to the model what it should do on the GPU."""
    count = BLOCK * rng.integers(1, 4)
    ids = [int(i) for i in rng.permutation(list(model))[:2]]
    starts = BLOCK * rng.integers(0, 14, 2)
    to, source = (words(i, start, count) for i, start in zip(ids, starts, strict=True))
    target, values = (model[i][s : s + count] for i, s in zip(ids, starts, strict=True))
    number = int(rng.integers(2**32))
    match rng.integers(6):
        case 0:
            target[:] = rng.integers(0, 2**32, count)
            bulk += target.tobytes()
            return {"op": "write", "args": {"to": to}}
        case 1:
            target[:] = number
            return {"op": "fill", "args": {"to": to, "value": number}}
        case 2:
            target[:] = values
            return {"op": "copy", "args": {"to": to, "from": source}}
        case 3:
            reads.append(values.tobytes())
            return read(source)
        case _:
            target[:] = target * np.uint32(number) + values + np.uint32(1)
            return mix(to, source, number)


def test_random_jobs_from_many_clients_match_a_model(daemon):
    def client(seed):
        rng = np.random.default_rng(seed)
        model = {i: np.zeros(16 * BLOCK, "u4") for i in (1, 2, 3)}
        with closing(Wire(daemon.socket)) as wire:
            load(wire)
            for i in model:
                wire.send(BUFFER, {"id": i, "size": model[i].nbytes})
            for _ in range(5):
                expected = {}
                for _ in range(20):
                    bulk, reads = bytearray(), []
                    steps = [random_step(rng, model, bulk, reads) for _ in range(rng.integers(12))]
                    job = {"steps": steps, "timed": bool(rng.random() < 0.1)}
                    expected[wire.send(JOB, job, bytes(bulk))] = reads
                for tag, reads in expected.items():
                    wire.wait(tag)
                    assert wire.reads.pop(tag, []) == reads
            assert wire.job(*(read({"id": i}) for i in model)) == [
                values.tobytes() for values in model.values()
            ]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))


def test_jobs_on_a_named_buffer_never_interleave_across_lanes(daemon, wire):
    wire.call(BUFFER, {"id": 1, "size": 4 * BLOCK})
    wire.call(PUBLISH, {"id": 1, "name": "counter"})

    def client(index):
        with closing(Wire(daemon.socket)) as own:
            load(own)
            own.call(OPEN, {"id": 1, "kind": "buffer", "name": "counter"})
            own.call(BUFFER, {"id": 2, "size": 4 * BLOCK})
            add = mix(words(1, 0, BLOCK), words(2, 0, BLOCK), 1)
            job = {"steps": [add, read({"id": 1})] * 2, "timed": index % 2 == 0}
            tags = [own.send(JOB, job) for _ in range(50)]
            for tag in tags:
                own.wait(tag)
            return [[int(np.frombuffer(data, "u4")[0]) for data in own.reads[tag]] for tag in tags]

    with ThreadPoolExecutor(4) as pool:
        seen = sorted(pair for pairs in pool.map(client, range(4)) for pair in pairs)
    assert seen == [[n, n + 1] for n in range(1, 400, 2)]
    wire.call(REMOVE, {"kind": "buffer", "name": "counter"})


def frames(kind, messages):
    packed = map(msgpack.packb, messages)
    return b"".join(
        HEADER.pack(b"K", kind, 0, 1000 + i, len(m), 0) + m for i, m in enumerate(packed)
    )


def test_jobs_that_arrive_together_share_a_submit(wire):
    wire.call(BUFFER, {"id": 1, "size": 400})
    wire.job(read({"id": 1}))
    before = wire.call(INFO, {})
    fills = [{"op": "fill", "args": {"to": words(1, i, 1), "value": i}} for i in range(100)]
    wire.socket.sendall(frames(JOB, ({"steps": [fill]} for fill in fills)))
    wire.wait(1099)
    after = wire.call(INFO, {})
    assert after["jobs"] - before["jobs"] == 100
    assert after["batches"] - before["batches"] <= 2
    assert wire.job(read({"id": 1})) == [np.arange(100, dtype="u4").tobytes()]


def test_the_longest_job_runs_in_order(wire):
    load(wire)
    wire.call(BUFFER, {"id": 1, "size": 8 * BLOCK})
    add = mix(words(1, 0, BLOCK), words(1, BLOCK, BLOCK), 1)
    (data,) = wire.job(*[add] * 16383, read(words(1, 0, BLOCK)))
    assert data == np.full(BLOCK, 16383, "u4").tobytes()


@pytest.mark.parametrize("size", [1, 255, 1000, 70001, 5 << 20])
def test_reused_memory_is_zero(wire, size):
    for _ in range(3):
        wire.call(BUFFER, {"id": 1, "size": size})
        write = {"op": "write", "args": {"to": {"id": 1}}}
        assert wire.job(read({"id": 1}), write, bulk=b"\xff" * size) == [bytes(size)]
        wire.call(RELEASE, {"id": 1})


def test_an_overrun_does_not_reach_the_neighbours(wire):
    load(wire)
    for i in range(1, 9):
        wire.call(BUFFER, {"id": i, "size": 256})
        wire.job({"op": "fill", "args": {"to": {"id": i}, "value": i}})
    step = mix(words(4, 0, 16), words(5, 0, 8), 0)
    step["args"]["@threads"] = 4096
    got = [np.frombuffer(d, "u4") for d in wire.job(step, *(read({"id": i}) for i in range(1, 9)))]
    assert got.pop(3).tolist() == [6] * 8 + [1] * 8 + [4] * 48
    assert [set(values.tolist()) for values in got] == [{i} for i in (1, 2, 3, 5, 6, 7, 8)]


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_uncollected_readbacks_keep_memory_bounded(start):
    daemon = start()
    with closing(Wire(daemon.socket)) as hoarder, closing(Wire(daemon.socket)) as other:
        for wire in hoarder, other:
            wire.call(BUFFER, {"id": 1, "size": 1 << 20})
            wire.job(read({"id": 1}))
        pid = other.call(INFO, {})["engine_pid"]
        before = resident_bytes(pid)
        unsent = memoryview(frames(JOB, [{"steps": [read({"id": 1})]}] * 10000))
        while unsent and select.select([], [hoarder.socket], [], 2)[1]:
            unsent = unsent[hoarder.socket.send(unsent[:4096]) :]
        assert other.job(read({"id": 1})) == [bytes(1 << 20)]
        assert other.call(INFO, {})["jobs"] < 100
        assert resident_bytes(pid) - before < 200 << 20
        hoarder.wait(1200)
        assert hoarder.reads[1200] == [bytes(1 << 20)]


def test_clients_that_vanish_leave_nothing(start):
    daemon = start()
    with closing(Wire(daemon.socket)) as watcher:
        load(watcher)
        before = watcher.call(INFO, {})
        descriptors = Path(f"/proc/{before['engine_pid']}/fd")
        count = len(list(descriptors.iterdir()))
        job = {"steps": [mix(words(1, 0, 1 << 16), words(2, 0, 1 << 16), 3), read({"id": 1})]}
        for turn in range(40):
            with closing(Wire(daemon.socket)) as wire:
                load(wire)
                wire.send(BUFFER, {"id": 1, "size": 1 << 20})
                wire.send(BUFFER, {"id": 2, "size": (turn + 1) << 20})
                tags = [wire.send(JOB, job) for _ in range(20)]
                if turn % 2:
                    wire.wait(tags[turn // 4])
                if turn % 3 == 0:
                    wire.socket.sendall(HEADER.pack(b"K", JOB, 0, 99, 1, 100000) + b"\x80half")
                if turn % 5 == 0:
                    files = [{"name": "new.comp", "text": f"{MIX}// {turn}"}]
                    wire.send(KERNEL, {"id": 3, "language": "glsl", "files": files})
        eventually(lambda: watcher.call(INFO, {})["memory_used"] == 0)
        eventually(lambda: len(list(descriptors.iterdir())) <= count)
        after = watcher.call(INFO, {})
        assert (after["clients"], after["engine_pid"]) == (1, before["engine_pid"])


def test_equal_kernels_are_compiled_once(daemon, wire):
    before = wire.call(INFO, {})["compilations"]

    def client(_):
        with closing(Wire(daemon.socket)) as own:
            load(own, MIX + "// once")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(16)))
    assert wire.call(INFO, {})["compilations"] == before + 1
