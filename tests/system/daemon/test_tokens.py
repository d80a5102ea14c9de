"""Making, keeping and revoking tokens, and what each lets its holder do."""

import os
import re
import signal
import stat
import time

import pytest
from harness import eventually
from network import Site, hangs_up
from protocol import (
    ADD,
    DENIED,
    FORBIDDEN,
    INVALID,
    NOT_FOUND,
    OVER_LIMIT,
    STORAGE,
    create,
    dispatch,
    glsl,
    read,
    refused,
    span,
    words,
)
from wire import INFO, KERNEL, LIST, PUBLISH, REVOKE, TOKEN, TOKENS, RefusedError, Wire


@pytest.fixture
def site(start):
    with Site(start) as site:
        yield site


def names(site):
    return [token["name"] for token in site.admin.call(TOKENS, {})]


def restart_engine(site):
    os.kill(site.info("engine_pid"), signal.SIGKILL)
    hangs_up(site.admin.socket)
    site.admin = site.keep(Wire(site.daemon.socket))


def farewell(wire):
    """Why the daemon closed the connection."""
    with pytest.raises(ConnectionResetError):
        wire.wait(-1)
    status, text, _ = wire.replies[0]
    assert status == DENIED
    return text


def test_tokens_outlast_the_engine_in_a_private_file(site):
    later = int(time.time()) + 3600
    second = site.new_token("Second", owner="user:4711", scope="run", expires=later)
    site.new_token("gone")
    site.admin.call(REVOKE, {"name": "gone"})
    restart_engine(site)
    assert site.admin.call(TOKENS, {}) == [
        {"name": "Second", "owner": "user:4711", "scope": "run", "expires": later},
        {"name": "first", "owner": "token:first", "scope": "load", "expires": 0},
    ]
    assert re.fullmatch("kiln1_[0-9a-f]{80}", second)
    assert site.wire(second).call(INFO, {})["owner"] == "user:4711"
    assert stat.S_IMODE((site.daemon.state / "tokens").stat().st_mode) == 0o600
    assert second[-64:] not in site.daemon.log()


def test_bad_requests_change_nothing(site):
    for fields, naming in [
        ({"name": "first"}, "already"),
        ({"name": ""}, "name"),
        ({"name": "a/b"}, "name"),
        ({"name": "a\0b"}, "name"),
        ({"name": "a" * 65}, "64"),
        ({"name": "a", "scope": "all"}, "scope"),
        ({"name": "a", "owner": "root"}, "user:UID"),
        ({"name": "a", "expires": 1}, "past"),
        ({"name": "a", "expires": -1}, "expires"),
        ({}, "name"),
    ]:
        with refused(INVALID, OVER_LIMIT, naming=naming):
            site.admin.call(TOKEN, fields)
    with refused(NOT_FOUND, naming="absent"):
        site.admin.call(REVOKE, {"name": "absent"})
    assert names(site) == ["first"]


def test_concurrent_changes_all_count(site):
    admins = [site.keep(Wire(site.daemon.socket)) for _ in range(4)]
    wanted = [f"t{number:02}" for number in range(24)]
    tags = [admins[n % 4].send(TOKEN, {"name": name}) for n, name in enumerate(wanted)]
    tokens = [admins[n % 4].wait(tag) for n, tag in enumerate(tags)]
    restart_engine(site)
    owners = [site.wire(token).call(INFO, {})["owner"] for token in tokens]
    assert owners == [f"token:{name}" for name in wanted]


def test_revoking_closes_that_tokens_connections_only(site):
    revoked, other, midway = site.wire(), site.wire(site.new_token("other")), site.channel()
    create(revoked, 1, 4096)
    midway.shake()
    site.admin.call(REVOKE, {"name": "first"})
    assert "revoked" in farewell(revoked)
    midway.sendall(b"")
    assert hangs_up(midway.socket) == b""
    eventually(lambda: other.call(INFO, {})["memory_used"] == 0)
    site.new_token("first")
    with refused(DENIED):
        site.wire()


def test_expiry_closes_connections_too(site):
    expires = int(time.time()) + 5
    token = site.new_token("brief", expires=expires)
    assert "expired" in farewell(site.wire(token))
    assert time.time() >= expires
    with refused(DENIED):
        site.wire(token)
    assert names(site) == ["brief", "first"]


def test_no_token_manages_tokens(site):
    wire = site.wire(site.new_token("mine", owner=f"user:{os.geteuid()}"))
    for request in TOKEN, TOKENS, REVOKE:
        with refused(FORBIDDEN):
            wire.call(request, {"name": "first"})


def test_the_scope_run_allows_named_kernels_and_no_code(site):
    source = {"language": "glsl", "files": [{"name": "k.comp", "text": ADD}]}
    site.admin.call(PUBLISH, {"name": "add", "source": source})
    wire = site.wire(site.new_token("runner", owner=f"user:{os.geteuid()}", scope="run"))
    for request in (KERNEL, glsl(1)), (PUBLISH, {"name": "add", "source": source}):
        with refused(FORBIDDEN):
            wire.call(*request)
    wire.call(KERNEL, {"id": 1, "named": "add"})
    create(wire, 2, 16)
    assert wire.job(dispatch(1, values=span(2), amount=5), read(2)) == [words(5, 5, 5, 5)]


def test_objects_belong_to_a_tokens_name(site):
    wire = site.wire()
    create(wire, 1, 16)
    wire.call(PUBLISH, {"id": 1, "name": "notes"})
    assert site.wire(site.new_token("other")).call(LIST, {"kind": "buffer"}) == []
    site.admin.call(REVOKE, {"name": "first"})
    heir = site.wire(site.new_token("first"))
    assert [named["name"] for named in heir.call(LIST, {"kind": "buffer"})] == ["notes"]


def test_a_damaged_file_lets_nobody_in_and_is_kept(site):
    path = site.daemon.state / "tokens"
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    restart_engine(site)
    with refused(DENIED):
        site.wire()
    for request in TOKEN, TOKENS, REVOKE:
        with refused(STORAGE, naming="'tokens'"):
            site.admin.call(request, {"name": "first"})
    assert path.read_bytes() == whole[:-1]
    path.write_bytes(whole)
    assert names(site) == ["first"]
    assert site.wire().call(INFO, {})["owner"] == "token:first"


def test_a_change_that_cannot_be_saved_does_not_happen(site):
    path = site.daemon.state / "tokens"
    path.unlink()
    (path / "in the way").mkdir(parents=True)
    with pytest.raises(RefusedError, match="'second' was not made"):
        site.new_token("second")
    with pytest.raises(RefusedError, match="'first' was not revoked"):
        site.admin.call(REVOKE, {"name": "first"})
    assert names(site) == ["first"]
