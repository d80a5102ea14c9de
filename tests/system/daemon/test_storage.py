"""Durable buffers and named kernels: what reaches the disk, when, and what damage costs."""

import os
import resource
import shutil
import signal
from pathlib import Path

import pytest
from harness import eventually
from protocol import (
    ADD,
    FORBIDDEN,
    INVALID,
    LOST,
    NO_MEMORY,
    NOT_FOUND,
    STORAGE,
    create,
    dispatch,
    fill,
    glsl,
    read,
    refused,
    span,
    words,
    write,
)
from wire import (
    BUFFER,
    ENTRIES,
    INFO,
    JOB,
    KERNEL,
    LIST,
    OPEN,
    PREPARE,
    PUBLISH,
    RELEASE,
    REMOVE,
    SHARE,
    STREAM,
    Wire,
)

OWNER = f"user:{os.getuid()}"
SOURCE = {"language": "glsl", "files": [{"name": "add.comp", "text": ADD}]}


class Store:
    """One client of a daemon whose engine can be killed under it."""

    def __init__(self, daemon):
        self.daemon, self.wire, self.folder = daemon, Wire(daemon.socket), daemon.state / "objects"
        self.ids = iter(range(100, 65536))

    def restart(self, meanwhile=lambda: None):
        engine = self.wire.call(INFO, {})["engine_pid"]
        os.kill(engine, signal.SIGSTOP)
        meanwhile()
        os.kill(engine, signal.SIGKILL)
        eventually(lambda: not Path(f"/proc/{engine}").exists())
        self.wire.close()
        self.wire = Wire(self.daemon.socket)

    def put(self, name, data, durable=True, **label):
        number = next(self.ids)
        self.wire.call(BUFFER, {"id": number, "size": len(data), **label})
        self.wire.send(JOB, {"steps": [write(number)]}, data)
        try:
            self.wire.call(PUBLISH, {"id": number, "name": name, "durable": durable})
        finally:
            self.wire.call(RELEASE, {"id": number})

    def open(self, name):
        number = next(self.ids)
        self.wire.call(OPEN, {"id": number, "kind": "buffer", "name": name})
        return number

    def get(self, name):
        return self.wire.job(read(self.open(name)))[0]

    def list(self, kind="buffer"):
        return {entry["name"]: entry for entry in self.wire.call(LIST, {"kind": kind})}

    def file(self, name, suffix):
        return self.folder / f"buffer@{OWNER}@{name}.{suffix}"

    def limit_files(self, size):
        engine = self.wire.call(INFO, {})["engine_pid"]
        resource.prlimit(engine, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.fixture
def store(start):
    made = Store(start("--client-memory", "8M"))
    yield made
    made.wire.close()


def test_what_is_durable_comes_back_whole_and_the_rest_is_an_error(store):
    texture = {"texture": "3d", "format": "rg16ui", "extent": [7, 5, 3], "sampler": "point_repeat"}
    contents = {"odd": os.urandom(1021), "empty": b"", "..": os.urandom(3 << 20)}
    for name, data in contents.items():
        store.put(name, data, stride=1, type="|u1", shape=[len(data)])
    contents["volume"] = os.urandom(420)
    store.put("volume", contents["volume"], **texture)
    store.wire.call(SHARE, {"kind": "buffer", "name": "odd", "with": "token:a", "access": "read"})
    before = store.list()
    store.put("scratch", b"gone", durable=False)
    store.restart()
    assert store.list() == before
    assert store.wire.call(INFO, {})["memory_used"] == 0
    assert {name: store.get(name) for name in contents} == contents
    with refused(NOT_FOUND, naming="scratch"):
        store.get("scratch")
    assert all(file.stat().st_mode & 0o077 == 0 for file in store.folder.iterdir())


def test_jobs_and_streams_save_what_they_write_and_counters_too(store):
    store.put("a", words(1, 2, 3, 4))
    store.put("b", words(0))
    a, b = store.open("a"), store.open("b")
    counter = {"id": b, "counter": True}
    store.wire.call(KERNEL, glsl(1))
    store.wire.call(PREPARE, {"id": 2, "steps": [dispatch(1, values=span(a), amount=1)]})
    store.wire.call(STREAM, {"runs": [[2]], "credit": 10, "frames": 10})
    store.wire.job({"op": "fill", "args": {"to": counter, "value": 9}})
    store.restart()
    assert store.get("a") == words(11, 12, 13, 14)
    counter["id"] = store.open("b")
    assert store.wire.job({"op": "read", "args": {"from": counter}}) == [words(9)]


def test_a_job_that_only_reads_writes_no_file(store):
    store.put("a", words(1))
    before = store.file("a", "data").stat().st_ino
    assert store.get("a") == words(1)
    assert store.file("a", "data").stat().st_ino == before


def test_clients_that_race_on_one_buffer_lose_no_update(store):
    store.put("sum", bytes(16))
    wires = [Wire(store.daemon.socket) for _ in range(3)]
    for wire in wires:
        wire.call(OPEN, {"id": 2, "kind": "buffer", "name": "sum"})
        wire.call(KERNEL, glsl(1))
    job = {"steps": [dispatch(1, values=span(2), amount=1)]}
    for wire, tag in [(wire, wire.send(JOB, job)) for _ in range(15) for wire in wires]:
        wire.wait(tag)
    store.restart()
    assert store.get("sum") == words(45, 45, 45, 45)
    for wire in wires:
        wire.close()


def test_removing_and_replacing_reach_the_disk(store):
    for name in "removed", "demoted", "replaced":
        store.put(name, b"old!")
    old = store.open("replaced")
    store.wire.call(REMOVE, {"kind": "buffer", "name": "removed"})
    store.put("demoted", b"new", durable=False)
    store.put("replaced", b"new")
    store.wire.job(fill(old, value=5))
    store.restart()
    assert list(store.list()) == ["replaced"]
    assert store.get("replaced") == b"new"
    assert len(list(store.folder.iterdir())) == 2


def test_a_full_disk_refuses_the_change_and_loses_nothing(store):
    big = os.urandom(1 << 20)
    store.put("small", words(1))
    store.put("big", big)
    small, large = store.open("small"), store.open("big")
    store.limit_files(1 << 19)
    failing = store.wire.send(JOB, {"steps": [fill(small, value=2), fill(large, value=2)]})
    behind = store.wire.send(JOB, {"steps": [read(small)]})
    with refused(STORAGE, naming="stay as they were"):
        store.wire.wait(failing)
    with refused(LOST, naming="small"):
        store.wire.wait(behind)
    with refused(LOST, naming="big"):
        store.wire.job(read(large))
    for name in "big", "another":
        with refused(STORAGE, naming=name):
            store.put(name, bytes(1 << 20))
    for _ in range(2):
        assert {name: store.get(name) for name in store.list()} == {"small": words(1), "big": big}
        assert len(list(store.folder.iterdir())) == 4
        store.restart()


@pytest.mark.parametrize(("renamed", "marked"), [("", False), ("", True), ("a", True)])
def test_a_commit_that_was_cut_short_is_finished_or_undone(store, tmp_path, renamed, marked):
    for name in "ab":
        store.put(name, words(1))
        shutil.copy(store.file(name, "data"), tmp_path / name)
    store.wire.job(fill(store.open("a"), value=2), fill(store.open("b"), value=2))

    def rewind():
        for name in set("ab") - set(renamed):
            store.file(name, "data").rename(store.file(name, "data~"))
            shutil.copy(tmp_path / name, store.file(name, "data"))
        if marked:
            (store.folder / "commit").touch()

    store.restart(rewind)
    assert store.get("a") == store.get("b") == words(2 if marked else 1)
    assert len(list(store.folder.iterdir())) == 4


DAMAGE = {
    "flipped": lambda old: old[:-1] + bytes([old[-1] ^ 1]),
    "cut": lambda old: old[:-1],
    "longer": lambda old: old + b"\0",
    "emptied": lambda old: b"",
    "later": lambda old: old[:4] + words(2) + old[8:],
    "missing": None,
}


@pytest.mark.parametrize("suffix", ["data", "label"])
def test_a_damaged_file_costs_only_its_own_object(store, suffix):
    for name in [*DAMAGE, "sound"]:
        store.put(name, b"precious")

    def damage():
        for name, change in DAMAGE.items():
            file = store.file(name, suffix)
            file.write_bytes(change(file.read_bytes())) if change else file.unlink()
        (store.folder / "notes.txt").write_text("not ours")

    store.restart(damage)
    for name in DAMAGE:
        with refused(STORAGE, naming=store.file(name, suffix).name):
            store.get(name)
    assert {name for name, entry in store.list().items() if "damage" in entry} == set(DAMAGE)
    assert store.get("sound") == b"precious"
    store.put("cut", b"again")
    store.wire.call(REMOVE, {"kind": "buffer", "name": "flipped"})
    store.restart()
    assert store.get("cut") == b"again"
    assert "flipped" not in store.list()
    assert store.file("later", suffix).exists()


@pytest.mark.parametrize("suffix", ["data", "label", "data~"])
def test_what_is_no_plain_file_costs_only_its_own_object(store, suffix):
    makers = {"folder": os.mkdir, "fifo": os.mkfifo, "link": lambda path: path.symlink_to("absent")}
    for name in [*makers, "sound"]:
        store.put(name, b"precious")

    def damage():
        for name, make in makers.items():
            store.file(name, suffix).unlink(missing_ok=True)
            make(store.file(name, suffix))
        (store.folder / "commit").mkdir()

    store.restart(damage)
    damaged = {name for name, entry in store.list().items() if "damage" in entry}
    assert damaged == (set() if suffix == "data~" else set(makers))
    generation = store.wire.call(INFO, {})["generation"]
    store.put("folder", b"again")
    store.wire.call(REMOVE, {"kind": "buffer", "name": "fifo"})
    assert store.wire.call(INFO, {})["generation"] == generation
    store.restart()
    assert [store.get(name) for name in ("folder", "sound")] == [b"again", b"precious"]
    assert "fifo" not in store.list()


def test_damage_is_listed_before_anything_is_opened(store):
    for name in [*DAMAGE, "sound"]:
        store.put(name, b"precious")

    def damage():
        for name, change in DAMAGE.items():
            file = store.file(name, "data")
            file.write_bytes(change(file.read_bytes())) if change else file.unlink()

    store.restart(damage)
    assert {name for name, entry in store.list().items() if "damage" in entry} == set(DAMAGE)


def test_a_durable_version_never_falls(store):
    store.put("x", bytes(4))
    for _ in range(3):
        store.wire.job(fill(store.open("x")))
    assert store.list()["x"]["version"] == 4
    store.restart()
    assert store.list()["x"]["version"] >= 4


def test_stored_buffers_count_against_their_owner_even_unloaded(store):
    for _ in range(2):  # a replacement is not counted beside what it replaces
        store.put("a", bytes(5 << 20))
    store.restart()
    with refused(NO_MEMORY, naming="'b'"):
        store.put("b", bytes(5 << 20))
    store.wire.call(REMOVE, {"kind": "buffer", "name": "a"})
    store.put("b", bytes(5 << 20))


@pytest.mark.parametrize("other", ["user:4711", "token:lap.top"])
def test_another_owners_objects_and_grants_are_restored(store, other):
    for name, access in ("private", "none"), ("seen", "read"), ("common", "write"):
        store.put(name, words(1))
        store.wire.call(SHARE, {"kind": "buffer", "name": name, "with": OWNER, "access": access})

    def hand_over():
        for file in list(store.folder.iterdir()):
            file.rename(store.folder / file.name.replace(OWNER, other))

    store.restart(hand_over)
    assert {name: entry["owner"] for name, entry in store.list().items()} == dict.fromkeys(
        ["common", "seen"], other
    )
    for name in "private", f"{other}/private":
        with refused(NOT_FOUND):
            store.open(name)
    seen = store.open(f"{other}/seen")
    for target in {"id": seen}, {"id": seen, "counter": True}:
        with refused(FORBIDDEN, naming="only for reading"):
            store.wire.job({"op": "fill", "args": {"to": target}})
    with refused(FORBIDDEN):
        store.wire.call(REMOVE, {"kind": "buffer", "name": "common"})
    store.wire.job(fill(store.open("common"), value=2))
    store.restart()
    assert (store.get("seen"), store.get("common")) == (words(1), words(2))


def test_a_buffer_has_one_name(store):
    store.put("a", b"data")
    with refused(INVALID, naming="'a'"):
        store.wire.call(PUBLISH, {"id": store.open("a"), "name": "b"})


def test_a_named_kernel_outlives_the_engine(store):
    store.wire.call(PUBLISH, {"name": "add", "source": SOURCE})
    store.restart()
    wire = store.wire
    assert store.list("kernel")["add"]["file"] == "add.comp"
    assert wire.call(ENTRIES, {"named": "add"}) == ["main"]
    wire.call(KERNEL, {"id": 1, "named": "add", "constants": {"GAIN": 3}})
    create(wire, 2, 16)
    assert wire.job(dispatch(1, values=span(2), amount=2), read(2)) == [words(6, 6, 6, 6)]
    with refused(INVALID, naming="defines"):
        wire.call(KERNEL, {"id": 3, "named": "add", "defines": {"main": "other"}})
    wire.call(REMOVE, {"kind": "kernel", "name": "add"})
    with refused(NOT_FOUND, naming="add"):
        wire.call(KERNEL, {"id": 3, "named": "add"})
    assert not list(store.folder.iterdir())


def test_a_stopping_daemon_answers_a_job_that_is_being_saved(store):
    store.put("big", bytes(7 << 20))
    big = store.open("big")
    tags = [store.wire.send(JOB, {"steps": [fill(big, value=value)]}) for value in range(5)]
    store.wire.call(INFO, {})
    store.daemon.stop()
    for tag in tags:
        store.wire.wait(tag)
    assert store.file("big", "data").read_bytes()[-8:-4] == words(4)
