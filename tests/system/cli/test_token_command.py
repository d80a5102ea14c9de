"""kiln token: its options and its output."""

import json
import os
import pwd
import stat
import time
from datetime import datetime

import pytest


def listed(kiln):
    return {token["name"]: token for token in json.loads(kiln("token", "list", "--json"))}


def test_new_list_and_revoke(kiln):
    first = kiln("token", "new", "first")
    assert first == first.split()[0] + "\n"
    kiln("token", "new", "second", "--scope", "run", "--user", pwd.getpwuid(0).pw_name)
    assert listed(kiln) == {
        "first": {"name": "first", "owner": "token:first", "scope": "load", "expires": None},
        "second": {"name": "second", "owner": "user:0", "scope": "run", "expires": None},
    }
    assert kiln("token", "list").splitlines()[1].split()[:3] == ["second", "user:root", "run"]
    assert "'first'" in kiln.refuses("token", "new", "first")
    assert "no-such-user" in kiln.refuses("token", "new", "third", "--user", "no-such-user")
    kiln("token", "revoke", "first")
    kiln("token", "revoke", "second")
    assert kiln("token", "list") == ""
    assert "'first'" in kiln.refuses("token", "revoke", "first")


def test_file_is_private_even_if_it_was_not(kiln):
    path = kiln.folder / kiln.put("secret", "old")
    path.chmod(0o666)
    assert kiln("token", "new", "filed", "-o", "secret", umask=0) == ""
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert len(path.read_text().strip()) > 40
    kiln("token", "revoke", "filed")


@pytest.mark.parametrize("path", ["missing/secret", "/dev/full"])
def test_token_that_cannot_be_written_is_not_kept(kiln, path):
    assert path in kiln.refuses("token", "new", "lost", "-o", path)
    assert "lost" not in listed(kiln)


def expiry(kiln, text):
    kiln("token", "new", "timed", "--expires", text, env=os.environ | {"TZ": "XYZ-3"})
    expires = listed(kiln)["timed"]["expires"]
    kiln("token", "revoke", "timed")
    return expires


@pytest.mark.parametrize(
    ("text", "seconds"), [("900", 900), ("90s", 90), ("10m", 600), ("1.5h", 5400), ("30d", 2592000)]
)
def test_expiry_as_a_duration(kiln, text, seconds):
    before = time.time()
    assert before - 0.1 <= expiry(kiln, text) - seconds <= time.time() + 1


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2131-05-17", "2131-05-17T00:00+03:00"),
        ("2131-05-17 18:30", "2131-05-17T18:30+03:00"),
        ("2131-05-17T18:30:15.250Z", "2131-05-17T18:30:15+00:00"),
        ("2131-05-17T18:30-07:30", "2131-05-17T18:30-07:30"),
    ],
)
def test_expiry_as_a_date(kiln, text, meant):
    assert expiry(kiln, text) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "text", ["0", "-5m", "soon", "3y", "0x1d", "1900000000", "2001-01-01", "2131-02-30", "2131-05"]
)
def test_bad_expiry(kiln, text):
    assert text in kiln.refuses("token", "new", "timed", "--expires", text, status=2)
