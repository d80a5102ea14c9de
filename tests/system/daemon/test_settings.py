"""kilnd's settings file, and the settings of its sockets."""

import grp
import os
import stat
import tempfile
from pathlib import Path

import pytest
from harness import eventually
from service import Service, info, refusal

CLEAN = "listen = unix:{0}/a\nlisten = unix:{0}/b\nclient-memory = 3M\nvalidate = yes\n"
DECORATED = f"""# {"a long comment, " * 40}
listen="unix:{{0}}/a"   # quoted
\tlisten = 'unix:{{0}}/b' ; indented

  ; validate = perhaps
    client-memory:3M # no quotes
"""


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def serve(folder):
    services = []

    def serve(text, *flags):
        (folder / "kilnd.conf").write_bytes(text.format(folder).encode())
        services.append(Service(folder, "--config", folder / "kilnd.conf", *flags))
        services[-1].await_line("runs on")

    yield serve
    for service in services:
        service.stop()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").strip(),
        "#\r" + CLEAN.replace("\n", "\r"),
        DECORATED,
    ],
    ids=["clean", "windows", "carriage returns", "decorated"],
)
def test_a_file_as_people_save_it(serve, folder, text):
    serve(text)
    for name in "ab":
        assert info(folder / name)["memory_limit"] == 3 << 20


def test_the_command_line_wins(serve, folder):
    serve(CLEAN, "--client-memory", "5M", "--listen", f"unix:{folder}/c")
    assert info(folder / "c")["memory_limit"] == 5 << 20
    assert not (folder / "a").exists()


def test_quotes_keep_spaces_and_hashes(serve, folder):
    serve('listen = "unix:{0}/a #1 "\nlisten = unix:{0}/b#2\n')
    assert info(folder / "a #1 ")["generation"] == info(folder / "b#2")["generation"]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("client_memory = 1M", "'client_memory' is not a setting"),
        ("client-memory = plenty", "client-memory takes a size"),
        ("client-memory =", "client-memory takes a size"),
        ("job-timeout = never", "job-timeout takes"),  # even though a flag overrules it
        ("validate = perhaps", "validate takes yes or no"),
        ("validate", "expected NAME = VALUE"),
        ("[kilnd]", "expected NAME = VALUE"),
        ("device = cpu", "device is set a second time"),
        ("config = other.conf", "config is for the command line only"),
        ("metrics = 9100", "metrics takes HOST:PORT"),
        ("socket-mode = 999", "socket-mode takes an octal mode"),
        ("state-dir = ~/kiln", "state-dir takes a path with ~ written out"),
        ('state-dir = "/a', "the quotes of state-dir"),
        ('state-dir = "/a" b', "the quotes of state-dir"),
        ('state-dir = "/a ;b"', "the quotes of state-dir"),
        pytest.param("state-dir = /" + "a" * 3000, "the line is too long", id="long"),
        pytest.param("#" * 100_000, "the line is too long", id="endless"),
    ],
)
@pytest.mark.parametrize("rest", ["", "\r\nnonsense = 1\r\n"], ids=["last", "inner"])
def test_a_bad_line_is_named(tmp_path, line, complaint, rest):
    path = tmp_path / "kilnd.conf"
    path.write_bytes(f"# settings\r\ndevice = abacus\r\n\r\n{line}{rest}".encode())
    assert f"{path}:4: {complaint}" in refusal("--config", path, "--job-timeout", "1", status=2)


def test_a_file_that_cannot_be_read(tmp_path):
    assert "cannot open" in refusal("--config", tmp_path / "missing", status=2)
    assert "directory" in refusal("--config", tmp_path, status=2)
    (tmp_path / "wide").write_text("device = abacus\n", encoding="utf-16")
    assert "UTF-8" in refusal("--config", tmp_path / "wide", status=2)


def test_an_ambiguous_abbreviation_is_refused():
    assert "--client is not" in refusal("--client", "5", "--help", status=2)


@pytest.mark.parametrize(("line", "mode"), [("", 0o660), ("socket-mode = 0666", 0o666)])
def test_a_socket_can_be_opened_to_others(serve, folder, line, mode):
    allowed = [g for g in grp.getgrall() if os.geteuid() == 0 or g.gr_gid in os.getgroups()]
    group = allowed[-1] if allowed else grp.getgrgid(os.getegid())
    serve(f"socket-group = {group.gr_name}\n{line}")
    file = (folder / "kiln.sock").stat()
    assert (stat.S_IMODE(file.st_mode), file.st_gid) == (mode, group.gr_gid)


def test_an_unknown_group_leaves_no_socket(folder):
    flags = ["--listen", f"unix:{folder}/a", "--state-dir", folder / "state"]
    assert "no group 'no-such'" in refusal(*flags, "--socket-group", "no-such")
    assert not (folder / "a").exists()


def test_an_option_with_one_dash_is_named():
    assert "-listen is not an option" in refusal("--validate", "-listen", "unix:a", status=2)


def test_closed_standard_streams_are_not_reused(folder):
    closer = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh"]
    service = Service(folder, "--listen", f"unix:{folder}/a", launcher=closer)
    try:
        eventually((folder / "a").exists)
        for pid in service.process.pid, info(folder / "a")["engine_pid"]:
            assert {os.readlink(f"/proc/{pid}/fd/{stream}") for stream in range(3)} == {os.devnull}
    finally:
        service.stop()


def test_options_are_not_abbreviated():
    assert "--job-time=3 is not an option" in refusal("--job-time=3", status=2)
    assert "above 0, not '0'" in refusal("--job-timeout=0", status=2)
