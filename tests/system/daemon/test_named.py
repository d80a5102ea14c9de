"""kiln kernel, and named objects between users and between tokens."""

import json
import os
import pwd
import shutil
import signal
import socket
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
from harness import COMPLAINT, KILN, Command, eventually
from network import free_port

VALUES = np.arange(64, dtype="f4")
SOURCE = """#pragma kernel Scale
#pragma kernel Copy
#include "gain.hlsl"
RWStructuredBuffer<float> v;
StructuredBuffer<float> source;
[numthreads(64, 1, 1)] void Scale(uint i : SV_DispatchThreadID) { v[i] = v[i] * GAIN + BIAS; }
[numthreads(64, 1, 1)] void Copy(uint i : SV_DispatchThreadID) { v[i] = source[i]; }
"""
SCALE = ("--kernel", "Scale", "--groups", 1)
COPY = ("--kernel", "Copy", "--groups", 1, "--new", "v=64", "--out", "v=v.npy")


def add_kernel(kiln, name="pair", *flags):
    kiln.put("lib/gain.hlsl", "#define GAIN 2\n")
    kiln("kernel", "add", name, kiln.put("pair.compute", SOURCE), "-Ilib", "-DBIAS=1", *flags)
    shutil.rmtree(kiln.folder / "lib")
    (kiln.folder / "pair.compute").unlink()


def listed(kiln, kind):
    return json.loads(kiln(kind, "list", "--json"))


def test_named_kernel_is_kept_whole(kiln):
    add_kernel(kiln)
    kiln("run", "@pair", *SCALE, "--in", "v=" + kiln.put("v.npy", VALUES), "--out", "v=v.npy")
    np.testing.assert_array_equal(kiln.take("v.npy"), VALUES * 2 + 1)
    kernels = json.loads(kiln("inspect", "@pair", "--json"))["kernels"]
    assert [kernel["name"] for kernel in kernels] == ["Scale", "Copy"]
    assert "Copy" in kiln.refuses("run", "@pair", "--groups", 1, "--new", "v=64")
    assert kiln("kernel", "list").split() == ["pair", "pair.compute"]
    assert [(k["name"], k["file"]) for k in listed(kiln, "kernel")] == [("pair", "pair.compute")]

    assert "broken.comp" in kiln.refuses("kernel", "add", "pair", kiln.put("broken.comp", "oops"))
    assert "Scale" in kiln("inspect", "@pair")
    kiln("kernel", "rm", "pair")
    assert kiln("kernel", "list") == ""
    assert "'pair'" in kiln.refuses("run", "@pair", *SCALE)


def test_one_kernel_of_a_file_needs_no_picking(kiln):
    add_kernel(kiln, "one", "--kernel", "Scale")
    kiln("run", "@one", "--groups", 1, "--new", "v=64", "--out", "v=v.npy")
    np.testing.assert_array_equal(kiln.take("v.npy"), np.ones(64))
    kiln("kernel", "rm", "one")


def test_job_file_takes_a_named_kernel(kiln):
    add_kernel(kiln)
    job = {
        "shaders": {"s": "@pair"},
        "resources": {"v": {"count": 64}},
        "frames": 3,
        "steps": [{"run": "s.Scale", "groups": [1]}],
        "finish": [{"read": "v", "to": "v.npy"}],
    }
    kiln("job", kiln.put("jobs/job.json", json.dumps(job)))
    np.testing.assert_array_equal(kiln.take("jobs/v.npy"), np.full(64, 7))
    job["shaders"]["s"] = {"file": "@pair", "defines": {"BIAS": 5}}
    assert "macros" in kiln.refuses("job", kiln.put("job.json", json.dumps(job)))
    kiln("kernel", "rm", "pair")


def test_file_name_cannot_steer_a_terminal(kiln):
    source = "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n"
    kiln("kernel", "add", "odd", kiln.put("a\x1b[2J\x9b\n.comp", source))
    assert kiln("kernel", "list").split() == ["odd", "a?[2J??.comp"]
    kiln("kernel", "rm", "odd")


@pytest.fixture
def served(start, tmp_path):
    """The daemon's own user, and a way to become the holder of a new token."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp:127.0.0.1:{probe.getsockname()[1]}"
    admin = Command(start("--listen", address), tmp_path)

    def holder(name, *flags):
        admin("token", "new", name, *flags, "-o", name)
        return Holder(SimpleNamespace(address=address), tmp_path, name)

    return admin, holder


class Holder(Command):
    def __init__(self, daemon, folder, name):
        super().__init__(daemon, folder)
        self.name, self.who = name, f"token:{name}"

    def attempt(self, *words, **options):
        return super().attempt("--token-file", self.name, *words, **options)


class User(Command):
    """Runs a copy of kiln as another Unix user, who may be unable to reach the build's folder."""

    def __init__(self, daemon, name):
        home = daemon.socket.parent
        home.chmod(0o755)
        daemon.socket.chmod(0o666)
        super().__init__(daemon, home / name)
        self.who, self.entry = name, pwd.getpwnam(name)
        self.folder.mkdir()
        shutil.chown(self.folder, name)
        shutil.copy(KILN, self.folder)

    def attempt(self, *words):
        done = subprocess.run(
            ["./kiln", "--connect", self.daemon.address, *map(str, words)],
            cwd=self.folder,
            user=self.entry.pw_uid,
            group=self.entry.pw_gid,
            extra_groups=[],
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        assert not COMPLAINT.search(done.stderr), done.stderr
        return done


@pytest.fixture(params=["users", "tokens"])
def two(request, served):
    admin, holder = served
    if request.param == "tokens":
        return holder("ada"), holder("bob")
    if os.geteuid() != 0:
        pytest.skip("only root can become other users")
    return User(admin.daemon, "daemon"), User(admin.daemon, "nobody")


def test_buffers_are_private_until_shared(two):
    owner, other = two
    owner("buffer", "put", "data", owner.put("v.npy", VALUES))
    add_kernel(other)
    full = f"{owner.who}/data"
    assert listed(other, "buffer") == []
    for name in ["data", full]:
        other.refuses("buffer", "get", name, "-o", "-")
        other.refuses("buffer", "rm", name)

    owner("buffer", "share", "data", "--with", other.who)
    assert other.who in owner("buffer", "list").partition("shared with")[2]
    assert listed(owner, "buffer")[0]["grants"] == {other.info()["owner"]: "read"}
    assert listed(other, "buffer")[0]["owner"] == owner.info()["owner"]
    for name in ["data", full, other("buffer", "list").split()[0]]:
        np.testing.assert_array_equal(other.array("buffer", "get", name), VALUES)
    other("run", "@pair", *COPY, "--in", f"source=@{full}")
    np.testing.assert_array_equal(other.take("v.npy"), VALUES)
    assert float(other("sum", f"@{full}")) == VALUES.sum()
    other.refuses("run", "@pair", *SCALE, "--in", "v=@data")
    other.refuses("buffer", "rm", full)
    other.refuses("buffer", "share", full, "--with", "everyone")
    np.testing.assert_array_equal(owner.array("buffer", "get", "data"), VALUES)

    owner("buffer", "share", "data", "--with", other.who, "--write")
    other("run", "@pair", *SCALE, "--in", "v=@data")
    np.testing.assert_array_equal(owner.array("buffer", "get", "data"), VALUES * 2 + 1)

    owner("buffer", "share", "data", "--with", other.who, "--revoke")
    other.refuses("buffer", "get", "data", "-o", "-")
    assert listed(owner, "buffer")[0]["grants"] == {}


def test_own_name_hides_a_shared_texture(two):
    owner, other = two
    pixels = np.random.default_rng(1).integers(0, 256, (5, 7, 4), "u1")
    owner("buffer", "put", "image", owner.put("p.npy", pixels), "--texture", "--durable")
    owner("buffer", "share", "image", "--with", "everyone")
    np.testing.assert_array_equal(other.array("buffer", "get", "image"), pixels)
    other("buffer", "put", "image", other.put("v.npy", VALUES))
    assert [each["durable"] for each in listed(other, "buffer")] == [False, True]
    np.testing.assert_array_equal(other.array("buffer", "get", "image"), VALUES)
    np.testing.assert_array_equal(other.array("buffer", "get", f"{owner.who}/image"), pixels)


def test_a_lost_name_never_becomes_a_strangers(served):
    admin, holder = served
    ada, bob = holder("ada"), holder("bob")
    ada("buffer", "put", "x", ada.put("one.txt", "1"))
    bob("buffer", "put", "x", bob.put("two.txt", "2"), "--durable")
    bob("buffer", "share", "x", "--with", "everyone")
    assert ada.attempt("sum", "@x").stderr == ""
    for _ in range(2):
        before = admin.info()
        os.kill(before["engine_pid"], signal.SIGKILL)
        eventually(lambda old=before: not os.path.exists(f"/proc/{old['engine_pid']}"))
        assert "was lost when the engine restarted" in ada.refuses("sum", "@x")
    assert ada("sum", "@token:bob/x") == "2\n"

    ada("buffer", "rm", "x")
    done = ada.attempt("sum", "@x")
    assert done.stdout == "2\n" and "taking it as token:bob/x" in done.stderr


def test_a_setting_demands_the_owner(start, tmp_path):
    address = f"tcp:127.0.0.1:{free_port()}"
    admin = Command(start("--listen", address, "--qualified-names"), tmp_path)
    admin("token", "new", "ada", "-o", "ada")
    ada = Holder(SimpleNamespace(address=address), tmp_path, "ada")
    ada("buffer", "put", "x", ada.put("one.txt", "1"))
    ada("buffer", "share", "x", "--with", "everyone")
    assert "say token:ada/x" in admin.refuses("sum", "@x")
    assert admin("sum", "@token:ada/x") == ada("sum", "@x") == "1\n"


def test_kernels_are_private_until_shared(two):
    owner, other = two
    add_kernel(owner)
    run = ("run", f"@{owner.who}/pair", *SCALE, "--new", "v=64", "--out", "v=v.npy")
    other.refuses(*run)
    owner("kernel", "share", "pair", "--with", other.who)
    other(*run)
    np.testing.assert_array_equal(other.take("v.npy"), np.ones(64))
    owner("kernel", "share", "pair", "--with", other.who, "--revoke")
    other.refuses(*run)


def test_others_neither_manage_tokens_nor_see_foreign_clients(two):
    _, other = two
    for words in [("new", "mine"), ("list",), ("revoke", "ada")]:
        other.refuses("token", *words)
    peers = json.loads(other("top", "--json", "--interval", 0.01))["peers"]
    assert {peer["owner"] for peer in peers} == {other.info()["owner"]}


def test_run_scope_runs_named_kernels_and_loads_nothing(served):
    admin, holder = served
    add_kernel(admin)
    camera = holder("camera", "--scope", "run", "--user", os.geteuid())
    camera("run", "@pair", *SCALE, "--new", "v=64", "--out", "v=v.npy")
    np.testing.assert_array_equal(camera.take("v.npy"), np.ones(64))
    assert float(camera("sum", camera.put("v.npy", VALUES))) == VALUES.sum()

    file = camera.put("own.comp", "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n")
    for words in [
        ("run", file, "--groups", 1),
        ("inspect", file),
        ("kernel", "add", "pair", file),
        ("kernel", "rm", "pair"),
        ("kernel", "share", "pair", "--with", "everyone"),
    ]:
        assert "token" in camera.refuses(*words)
    assert [(k["file"], k["grants"]) for k in listed(admin, "kernel")] == [("pair.compute", {})]


def test_who_is_explained(served):
    admin, holder = served
    remote = holder("laptop")
    for kiln in [admin, remote]:
        kiln("buffer", "put", "data", kiln.put("v.npy", VALUES))
        assert "token:laptop" in kiln.refuses("buffer", "share", "data", "--with", "laptop")
    assert "by number" in remote.refuses("buffer", "share", "data", "--with", "root")
    remote("buffer", "share", "data", "--with", "54321")
    assert listed(remote, "buffer")[0]["grants"] == {"user:54321": "read"}


def test_commands_with_many_connections_pass_the_token_on(served):
    remote = served[1]("laptop")
    report = json.loads(remote("bench", "--clients", 2, "--seconds", 0.1, "--json"))
    assert report["verified"] > 0
    assert report["wrong"] == 0
