"""The command line itself: usage, output files, and starting a daemon."""

import json
import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import KILN, eventually

COMMANDS = ["", "info", "depth", "run", "buffer", "buffer put", "buffer get", "buffer rm"]
COMMANDS += ["buffer share", "kernel", "kernel add", "token", "token new", "top"]
TEXT = "0 0 10\n1 0 25\n"
COUNT = """#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer B { uint count[]; };
void main() { count[0]++; }
"""


def attempt(*words, program=KILN, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([program, *words], text=True, timeout=180, check=False, **options)


@pytest.fixture
def depth(kiln):
    """The words of a command that prints TEXT, up to its output's name."""
    return ("depth", kiln.put("d.npy", np.array([[1, 2.5]], "f4")), "-o")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(command):
    done = attempt(*command.split(), "--help")
    assert done.returncode == 0
    assert done.stdout.startswith(f"Usage: kiln {command}")
    assert f"Example:\n  kiln {command}" in done.stdout
    assert attempt("help", *command.split()).stdout == done.stdout


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("", "command"),
        ("bake", "bake"),
        ("buffer", "kiln buffer --help"),
        ("buffer put x", "NAME FILE"),
        ("info extra", "extra"),
        ("info --jason", "--jason"),
        ("info --js", "no option '--js'"),
        ("job a --in A=a.npy", "no option '--in'"),
        ("hologram -o a.png --color=photo.png", "no option '--color"),
        ("hologram -o a.png --colors photo.png", "no picture"),
        ("info --json=1", "no value"),
        ("depth a", "--output"),
        ("depth a -o", "needs OUT"),
        ("depth a -o - -o -", "twice"),
        ("depth a -o - --scale 0", "--scale"),
        ("depth a -o - --offset 1,5", "1,5"),
        ("depth a -o - --offset nan", "nan"),
        ("depth a -o - --linearize 9,1", "NEAR < FAR"),
        ("depth a -o - --reversed-z", "--linearize"),
        ("run a", "--threads"),
        ("run a --threads 1 --groups 1", "either"),
        ("run a --threads -1", "-1"),
        ("run a --groups 1 --set a", "NAME=VALUE"),
        ("run a --groups 1 --set a=one", "one"),
        ("run a --groups 1 --new a=1.5", "1.5"),
        ("run a --groups 1 --deadline 0", "--deadline"),
        ("run @a --groups 1 -DX", "kiln kernel add"),
        ("run @a --groups 1 --watch", "no file"),
        ("info --timeout 1e12", "limit"),
        ("buffer share a", "--with"),
        ("buffer share a --with 1 --write --revoke", "not both"),
        ("kernel add a @b", "needs a file"),
        ("token new a --scope all", "run nor load"),
    ],
)
def test_wrong_usage(kiln, line, named):
    assert named in kiln.refuses(*line.split(), status=2)


def test_a_closed_stream_is_not_mistaken_for_the_daemon(kiln, depth):
    def without(stream, *words):
        return kiln.attempt(*words, preexec_fn=lambda: os.close(stream))

    noting = without(2, *depth, "-", "--intrinsics", "1,1,0,0")
    assert (noting.returncode, noting.stdout) == (0, "0 0 1\n2.5 0 2.5\n")
    printing = without(1, *depth, "-")
    assert printing.returncode == 1
    assert "standard output" in printing.stderr
    assert "cannot read" in without(0, "sum", "-").stderr


def test_options_come_in_any_form_and_order(kiln, depth):
    assert kiln("depth", "--offset", "-2", "--output=-", "--", "d.npy") == "0 0 -2\n1 0 -5\n"
    assert kiln("depth", "-o-", "d.npy", "--offset=1e1") == kiln(*depth, "-") == TEXT


def test_info(kiln):
    info, text = kiln.info(), kiln("info")
    assert attempt("--version").stdout == f"kiln {info['version']}\n"
    assert info["device"]["name"] in text
    assert (info["owner"], info["restarts"]) == (f"user:{os.geteuid()}", 0)
    assert ("not on a GPU" in text) == (info["device"]["type"] == "cpu")
    assert ("ends a thread's loops" in text) == (info["device"]["loop_limit"] > 0)


def test_timeout_gives_up_on_a_silent_daemon():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as silent:
        silent.bind(f"{folder}/silent.sock")
        silent.listen()
        done = attempt("--connect", f"unix:{folder}/silent.sock", "--timeout", "0.25", "info")
    assert done.returncode == 3
    assert "250 ms" in done.stderr


def test_kernel_does_not_run_past_its_deadline(kiln):
    kiln("buffer", "put", "count", kiln.put("count.npy", np.zeros(1, "u4")))
    run = ("run", kiln.put("count.comp", COUNT), "--groups", 1, "--in", "count=@count")
    kiln(*run, "--deadline", 600)
    assert "deadline" in kiln.refuses(*run, "--deadline", 1e-9)
    assert kiln("buffer", "get", "count", "-o", "-") == "1\n"


def test_job_lost_to_a_restart_says_so(start, kiln):
    kiln.daemon = start()
    job = {
        "shaders": {"count": kiln.put("count.comp", COUNT)},
        "resources": {"count": {"count": 1}},
        "frames": 0,
        "steps": [{"run": "count", "groups": [1]}],
    }
    with ThreadPoolExecutor() as pool:
        message = pool.submit(
            kiln.refuses, "--timeout", 60, "job", kiln.put("job.json", json.dumps(job))
        )
        eventually(lambda: kiln.info()["jobs"] > 20)
        os.kill(kiln.info()["engine_pid"], signal.SIGKILL)
        assert "engine restarted" in message.result()


def test_output_is_checked_before_the_input(kiln):
    (kiln.folder / "folder.npy").mkdir()
    for name in ["out.xyz", "out", "missing/out.npy", "folder.npy"]:
        assert f"cannot write {name}" in kiln.refuses("depth", "absent.npy", "-o", name)


def test_two_results_never_share_a_file(kiln, depth):
    for words in [
        ("sort", "d.npy", "-o", "same.npy", "--indices", "./same.npy"),
        ("hologram", "d.npy", "-o", "h.png", "--matrices", "same.npy", "--colors", "same.npy"),
    ]:
        assert "both" in kiln.refuses(*words)
    assert [path.name for path in kiln.folder.iterdir()] == ["d.npy"]


def test_replaced_output_keeps_its_mode_and_its_links(kiln, depth):
    real = kiln.folder / kiln.put("folder/real.txt", "old")
    real.chmod(0o640)
    (kiln.folder / "link.TXT").symlink_to("folder/real.txt")
    (kiln.folder / "dangling.txt").symlink_to("folder/new.txt")
    kiln(*depth, "link.TXT")
    kiln(*depth, "dangling.txt", umask=0o027)
    written = {
        p.name: (p.read_text(), stat.S_IMODE(p.stat().st_mode)) for p in real.parent.iterdir()
    }
    assert written == {"real.txt": (TEXT, 0o640), "new.txt": (TEXT, 0o640)}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_replaced_output_keeps_its_owner(kiln, depth):
    theirs = kiln.folder / kiln.put("theirs.txt", "old")
    os.chown(theirs, 1234, 5678)
    kiln(*depth, theirs)
    assert (theirs.read_text(), theirs.stat().st_uid, theirs.stat().st_gid) == (TEXT, 1234, 5678)


def test_streams_are_written_directly(kiln, depth):
    assert kiln(*depth, "/dev/stdout") == TEXT
    os.mkfifo(kiln.folder / "pipe.csv")
    reader = os.open(kiln.folder / "pipe.csv", os.O_RDONLY | os.O_NONBLOCK)
    kiln(*depth, "pipe.csv")
    assert os.read(reader, 100) == b"0,0,10\n1,0,25\n"
    os.close(reader)


def test_failed_write_is_an_error_and_loses_nothing(kiln, depth):
    assert "No space" in kiln.refuses(*depth, "/dev/full")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    kiln.put("wide.npy", np.full((1, 60000), 1 / 3e20, "f4"))
    done = kiln.attempt("depth", "wide.npy", "-o", kiln.put("kept.csv", "old"), preexec_fn=limit)
    assert done.returncode == 1
    assert "kept.csv" in done.stderr
    assert kiln.take("kept.csv") == b"old"
    assert sorted(path.name for path in kiln.folder.iterdir()) == ["d.npy", "wide.npy"]


def test_closed_pipe_is_an_error(kiln, depth):
    reader, writer = os.pipe()
    os.close(reader)
    for words in [(*depth, "-"), ("info",)]:
        done = attempt("--connect", kiln.daemon.address, *words, stdout=writer, cwd=kiln.folder)
        assert done.returncode == 1
        assert "standard output" in done.stderr
    os.close(writer)


@pytest.fixture
def home():
    """The environment of a user who has no daemon."""
    if Path("/run/kiln").exists():
        pytest.skip("this machine has a system daemon")
    with tempfile.TemporaryDirectory() as folder:
        inherited = {name: value for name, value in os.environ.items() if name != "KILN_ADDR"}
        yield inherited | dict.fromkeys(["HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"], folder)


def process_fields(pid):
    """State, parent, group and session."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:4]
    except (FileNotFoundError, ProcessLookupError):
        return ["Z"]


def test_racing_commands_start_one_detached_daemon(home):
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: attempt("info", "--json", env=home), range(6)))
    engines = {json.loads(done.stdout)["engine_pid"] for done in runs if done.returncode == 0}
    daemons = [int(process_fields(engine)[1]) for engine in engines]
    try:
        assert [done.returncode for done in runs] == [0] * 6
        assert sum("started kilnd" in done.stderr for done in runs) == len(daemons) == 1
        assert int(process_fields(daemons[0])[3]) == daemons[0]
    finally:
        for daemon in daemons:
            os.kill(daemon, signal.SIGTERM)
        eventually(lambda: all(process_fields(daemon)[0] == "Z" for daemon in daemons))


def test_daemon_that_cannot_start_is_quoted(home, tmp_path):
    program = shutil.copy(KILN, tmp_path)
    done = attempt("info", program=program, env=home | {"PATH": str(tmp_path)})
    assert done.returncode == 3
    assert "cannot run kilnd" in done.stderr

    (tmp_path / "kilnd").write_text('#!/bin/sh\necho "no driver in $(pwd)." >&2\nexit 1\n')
    (tmp_path / "kilnd").chmod(0o755)
    done = attempt("info", program=program, env=home)
    assert done.returncode == 3
    assert done.stderr.count("no driver in /.") == 1


def test_given_address_starts_nothing(home):
    address = f"unix:{home['HOME']}/nobody.sock"
    for done in [
        attempt("info", "--connect", address, env=home),
        attempt("info", env=home | {"KILN_ADDR": address}),
    ]:
        assert done.returncode == 3
        assert "nobody.sock" in done.stderr
    assert not list(Path(home["HOME"]).iterdir())
