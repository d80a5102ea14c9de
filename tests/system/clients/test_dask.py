"""kiln.dask on a cluster of two worker processes: one on a Unix socket, one over TCP."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import dask
import dask.array as da
import kiln
import kiln.dask as kd
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster, wait
from harness import ROOT, Command, eventually, launch
from kiln.dask import _daemons
from network import free_port

cloudpickle.register_pickle_by_value(sys.modules[__name__])

RAMP = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { int x[]; };
layout(binding = 1) buffer Y { int y[]; };
layout(push_constant) uniform P { int gain; int first; };
void main() { uint i = gl_GlobalInvocationID.x; y[i] = gain * x[i] + first + int(i); }
"""
LOCAL, REMOTE = 0, 1  # the workers' names
random = np.random.default_rng(8)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack:
        remote, token_file = f"tcp:127.0.0.1:{free_port()}", folder / "token"
        daemons = [launch(stack), launch(stack, "--listen", remote)]
        token_file.write_text(Command(daemons[REMOTE], folder)("token", "new", "worker"))
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("PYTHONPATH", str(Path(kiln.__file__).parents[1]), prepend=os.pathsep)
        patch.setenv("KILN_ADDR", daemons[LOCAL].address)
        stack.enter_context(chdir(folder))
        stack.enter_context(dask.config.set({"distributed.scheduler.work-stealing": False}))
        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(folder),
        )
        client = stack.enter_context(Client(stack.enter_context(cluster)))
        choices = {LOCAL: None, REMOTE: kd.Daemon(remote, token_file)}
        kd.assign(client, choices)
        yield SimpleNamespace(
            client=client, daemons=daemons, choices=choices, remote=remote, token_file=token_file
        )


@pytest.fixture
def gpu(site):
    with kiln.connect(site.daemons[LOCAL].address) as connection:
        yield connection


def infos(site):
    for daemon in site.daemons:
        with kiln.connect(daemon.address) as connection:
            yield connection.info()


def on(site, worker, collection, **options):
    return site.client.compute(collection, workers=[worker], optimize_graph=False, **options)


def ramp(x, kernel=None, **more):
    arguments = {"gain": 3, "first": lambda block: block.origin[0], **more}
    return kd.map(kernel or kd.load(source=RAMP), x=x, y=kd.Output("int32"), **arguments)


def ramp_on_one_daemon(gpu, x):
    kernel = gpu.kernel(source=RAMP)
    return kernel(threads=x.size, x=x, y=kiln.Out(x.shape), gain=3, first=0)["y"]


def integers(size=1000):
    return random.integers(-1000, 1000, size, "int32")


def same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(actual, expected)


def status_of(lazy, naming=None):
    with pytest.raises(kiln.Error, match=naming) as failure:
        dask.compute(lazy)
    return failure.value.status


def owner():
    with kd.connection() as gpu:
        return gpu.info().owner, gpu.info().engine_pid


def owners(site):
    tasks = [site.client.submit(owner, workers=[name], pure=False) for name in (LOCAL, REMOTE)]
    return site.client.gather(tasks)


def test_each_worker_uses_the_daemon_chosen_for_it(site):
    user, (near, far) = f"user:{os.getuid()}", [info.engine_pid for info in infos(site)]
    assert owners(site) == [(user, near), ("token:worker", far)]
    addresses = [daemon.address for daemon in site.daemons]
    try:
        kd.assign(site.client, lambda worker: addresses[1 - worker.name])
        assert owners(site) == [(user, far), (user, near)]
        kd.assign(site.client, {LOCAL: None})
        with pytest.raises(kiln.Error, match="worker 1 has no daemon"):
            owners(site)
    finally:
        kd.assign(site.client, site.choices)


def test_the_token_stays_on_the_worker(site):
    token = site.token_file.read_text().strip()
    owners(site)
    sent = site.client.cluster.scheduler.worker_plugins["kiln"]
    assert b"tcp:127.0.0.1" in sent
    assert token.encode() not in sent
    with pytest.raises(kiln.Error) as failure:
        kd.Daemon(site.remote, token)
    assert token not in str(failure.value)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [("float32", {}), ("uint16", {"flip": True, "offset": 7}), ("uint8", {"linearize": (1, 9)})],
)
def test_depth_over_uneven_blocks(gpu, dtype, options):
    frames = (random.random((3, 21, 13)) * 255).astype(dtype)
    expected = np.stack([gpu.depth(frame, **options) for frame in frames])
    blocks = da.from_array(frames, chunks=((2, 1), (5, 0, 15, 1), (6, 7)))
    same(kd.depth(blocks, **options).compute(), expected)
    same(kd.depth(blocks[1], **options)[3:, 8].compute(), expected[1, 3:, 8])


@pytest.mark.parametrize(
    "values",
    [
        np.full(9, 2**32 - 1, "uint32"),
        random.integers(-(2**31), 2**31, 999, "int32"),
        np.array([1, 2, 3, 4, np.nan, 5], "float32"),
        np.array([np.inf, 2, 3, 4, -np.inf], "float32"),
        np.array([0.0, 0.0, 0.0, -0.0, -0.0], "float32"),
        np.array([3e38, 0, 0, 3e38], "float32"),
    ],
)
def test_reductions(gpu, values):
    blocks = da.from_array(values, chunks=((1, 0, 2, values.size - 3),))
    results = dask.compute(kd.sum(blocks), kd.min(blocks), kd.max(blocks))
    assert repr(results) == repr((gpu.sum(values), gpu.min(values), gpu.max(values)))


def test_files(gpu, tmp_path):
    maps = [random.random((4 + number, 9), "float32") for number in range(3)]
    paths = [tmp_path / f"{number}.npy" for number in range(3)]
    for path, values in zip(paths, maps, strict=True):
        np.save(path, values)
    for options in {"flip": True}, {"intrinsics": (5, 5, 4, 2)}:
        results = dask.compute(*kd.depth(kd.files(paths), **options))
        for result, values in zip(results, maps, strict=True):
            same(result, gpu.depth(values, **options))

    x = integers()
    x.tofile(tmp_path / "raw")
    raw = kd.files([tmp_path / "raw"], read=lambda path: np.fromfile(path, "int32"))
    same(ramp(raw)[0].compute(), ramp_on_one_daemon(gpu, x))
    assert status_of(kd.sum(kd.files([tmp_path / "raw"])), "raw") == "invalid"
    assert status_of(kd.sum(kd.files([tmp_path / "none.npy"])), "none.npy") == "not_found"
    assert status_of(kd.max(raw + kd.files(paths)), "one type") == "invalid"

    kept = kd.sum(kd.files(paths[:1])).persist()
    wait(kept)
    np.save(paths[0], x)
    assert kd.sum(kd.files(paths[:1])).compute() == x.sum()


def test_includes_travel_and_compile_once_for_each_daemon(site, gpu, tmp_path):
    main, include = tmp_path / "main.comp", tmp_path / "parts" / "Gain.glsl"
    include.parent.mkdir()
    main.write_text(RAMP.replace("gain *", "GAIN *").replace("\n", '\n#include "gain.glsl"\n', 1))
    x, kernels = integers(), []
    for text in "#define GAIN THREE", "#define GAIN 4":
        include.write_text(text)
        kernels.append(kd.load(main, include_paths=[include.parent], defines={"THREE": 3}))
    main.unlink()
    include.unlink()
    expected = ramp_on_one_daemon(gpu, x)

    before = [info.compilations for info in infos(site)]
    kept = [
        on(site, name, ramp(da.from_array(x, 99 + name), kernels[0])) for name in (LOCAL, REMOTE)
    ]
    for result in site.client.gather(kept):
        same(result, expected)
    assert [info.compilations for info in infos(site)] == [count + 1 for count in before]
    same(ramp(da.from_array(x, 99), kernels[1]).compute(), expected + x)


def test_keys_follow_the_arguments():
    x, table = da.ones(9, dtype="int32"), np.zeros(9999)
    names = [ramp(x).name, ramp(x, gain=4).name, ramp(x + 1).name, ramp(x, table=table).name]
    table[5000] = 1
    names += [ramp(x, table=table).name, ramp(x, first=lambda block: 1).name]
    assert len(set(names)) == len(names)
    assert ramp(x).name == names[0]


def test_several_outputs_with_vector_elements(site):
    source = """RWStructuredBuffer<float3> points; RWStructuredBuffer<float2> ends; int2 origin;
    [numthreads(8, 1, 1)] void Move(uint i : SV_DispatchThreadID) {
        ends[i] = points[i].xz;
        points[i] += float3(origin, 0);
    }"""
    points = random.random((6, 5, 3), "float32")
    blocks = da.from_array(points, (4, 3, 2))
    moved, ends = kd.map(
        kd.load(source="#pragma kernel Move\n" + source, language="hlsl"),
        points=kd.Output(initial=blocks),
        ends=kd.Output("float32", (2,)),
        origin=lambda block: block.origin,
        axes=2,
    )
    same(ends.compute(), points[..., ::2])
    points = points.copy()
    points[4:, :, 0] += 4
    points[:, 3:, 1] += 3
    same(moved.compute(), points)


def test_named_kernels_are_never_stale_and_named_buffers_never_written(site, gpu):
    x = integers()
    blocks, kept = da.from_array(x, 400), []
    for gain in 3, 4:
        gpu.publish_kernel("ramp", source=RAMP.replace("gain *", f"{gain} *"))
        kept.append(on(site, LOCAL, ramp(blocks, kd.named("ramp"))))
        same(kept[-1].result(), gain * x + np.arange(x.size, dtype="int32"))

    gpu.buffer(x).publish("table")
    kernel, whole, table = kd.load(source=RAMP), da.from_array(x), kd.Named("table")
    reading = kd.map(kernel, x=table, y=kd.Output(initial=whole), gain=3)
    same(on(site, LOCAL, reading).result(), ramp_on_one_daemon(gpu, x))
    with pytest.raises(kiln.Error, match="may run twice"):
        on(site, LOCAL, kd.map(kernel, x=kd.Output(initial=whole), y=table)).result()
    same(gpu.open("table").read(), x)


def test_mistakes_are_named(site):
    x, kernel = da.ones(9, dtype="int32"), kd.load(source=RAMP)
    broken = kd.load("broken.comp", source=RAMP.replace("gain *", "pain *"))
    assert status_of(ramp(x, broken), "broken.comp:6") == "bad_shader"
    assert status_of(kd.map(kernel, x=x, y=kd.Output("float32")), "says float32") == "invalid"
    assert status_of(kd.min(x[:0])) == "invalid"
    assert status_of(kd.sum(da.ma.masked_equal(x, 1)), "mask") == "invalid"
    for mistake, naming in [
        (lambda: kd.load("absent.comp"), "absent.comp"),
        (lambda: kd.map(kernel, x=x), "Output"),
        (lambda: ramp(x, z=x[1:]), r"shape \(8,\)"),
        (lambda: ramp(x[x > 0]), "unknown"),
        (lambda: kd.sum(["a.npy"]), "kiln.dask.files"),
        (lambda: kd.files("a.npy"), "list of paths"),
        (lambda: kd.depth(x), "rows and columns"),
    ]:
        with pytest.raises(kiln.Error, match=naming):
            mistake()


@pytest.mark.parametrize(
    ("status", "attempts"),
    [("outcome_unknown", 4), ("not_run", 4)]
    + [(word, 1) for word in ("bad_shader", "invalid", "timed_out", "faulted", "quarantined")],
)
def test_only_what_may_pass_is_tried_again(site, monkeypatch, status, attempts):
    monkeypatch.setattr(_daemons, "PAUSES", [0] * len(_daemons.PAUSES))
    calls = []

    def work(gpu):
        calls.append(gpu)
        raise kiln.Error(kiln.Status(status), "as asked")

    with pytest.raises(kiln.Error, match="as asked"):
        _daemons.run_pure(work)
    assert calls == calls[:1] * attempts


def test_a_forked_child_makes_its_own_connection(site):
    with kd.connection() as kept:
        pass
    child = multiprocessing.get_context("fork").Process(target=owner)
    child.start()
    child.join()
    assert child.exitcode == 0
    with kd.connection() as gpu:
        assert gpu is kept


@pytest.mark.parametrize("worker", [LOCAL, REMOTE])
@pytest.mark.parametrize("victim", ["engine", "worker"])
def test_a_kill_in_mid_run(site, gpu, tmp_path, victim, worker):
    """A task calls `first` with its kernel loaded, so that is where the middle block waits."""
    attempts, killed = tmp_path / "attempts", tmp_path / "killed"
    attempts.touch()

    def first(block):
        if block.origin == (500,):
            with attempts.open("a") as log:
                print(os.getpid(), file=log)
            eventually(killed.exists)
        return block.origin[0]

    x = integers()
    expected = ramp_on_one_daemon(gpu, x)
    before = list(infos(site))[worker]
    y = ramp(da.from_array(x, 100), first=first)
    result = on(site, worker, y, allow_other_workers=victim == "worker")
    eventually(lambda: attempts.read_text().endswith("\n"))
    eventually(lambda: list(infos(site))[worker].jobs > before.jobs)
    assert not result.done()
    pid = before.engine_pid if victim == "engine" else int(attempts.read_text())
    os.kill(pid, signal.SIGKILL)
    eventually(lambda: not Path(f"/proc/{pid}").exists())
    killed.touch()

    same(result.result(120), expected)
    once, again = attempts.read_text().split()
    assert (once == again) == (victim == "engine")
    assert list(infos(site))[worker].restarts == before.restarts + (victim == "engine")
    site.client.wait_for_workers(2)
    assert owners(site)[REMOTE][0] == "token:worker"


def test_the_manuals_examples(site):
    page = (ROOT / "docs" / "scaling.md").read_text()
    Path("ramp.comp").write_text(re.search(r"```glsl\n(.*?)```", page, re.DOTALL)[1])
    program, *examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 3
    for example in examples:
        exec(example, {"__name__": "example"})
    Path("program.py").write_text(program)
    words = [site.daemons[LOCAL].address, site.remote, site.token_file]
    subprocess.run([sys.executable, "program.py", *words], check=True, timeout=180)
