"""libkiln as a C programmer meets it: its calls, its examples and its installed files."""

import re
import shlex

import pytest
from harness import BUILD, ROOT
from programs import SQUARES, attempt, run, sanitizer_flags

FIRST = ROOT / "client" / "examples" / "first.c"
HEADER = ROOT / "client" / "include" / "kiln" / "kiln.h"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Installs the library, and gives the folder that holds it."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix, "--component", "library")
    return next(prefix.rglob("libkiln.a")).parent


@pytest.mark.parametrize(
    "topic", ["deadlines", "jobs", "kernels", "reports", "streams", "textures"]
)
def test_calls(either_daemon, tmp_path, topic):
    run(BUILD / "tests" / f"library_{topic}", cwd=tmp_path, KILN_ADDR=either_daemon.address)


@pytest.mark.parametrize("topic", ["names", "recovery"])
def test_calls_with_a_daemon_to_themselves(start, tmp_path, topic):
    run(BUILD / "tests" / f"library_{topic}", cwd=tmp_path, KILN_ADDR=start().address)


def test_scripted_peer(tmp_path):
    run(BUILD / "tests" / "library_peer", cwd=tmp_path)


def test_examples(either_daemon):
    assert run(BUILD / "examples" / "first", KILN_ADDR=either_daemon.address).split() == SQUARES
    assert "200 of 200" in run(BUILD / "examples" / "frame_loop", KILN_ADDR=either_daemon.address)


def test_finds_the_users_daemon_unless_given_an_address(daemon):
    first, folder = BUILD / "examples" / "first", daemon.socket.parent
    assert run(first, KILN_ADDR="", XDG_RUNTIME_DIR=folder).split() == SQUARES
    done = attempt(first, KILN_ADDR=f"unix:{folder}/absent.sock", XDG_RUNTIME_DIR=folder)
    assert done.returncode == 1
    assert "absent.sock" in done.stderr


@pytest.mark.parametrize(("name", "flag"), [("libkiln.so.1", "-D"), ("libkiln.a", "-g")])
def test_exports_the_header_and_nothing_else(libraries, name, flag):
    listing = run("nm", flag, "--defined-only", libraries / name)
    exported = set(re.findall(r"^\w+ [^A] (\w+)", listing, re.MULTILINE))
    declared = re.findall(r"^(?!typedef)\w[\w *]*?(kiln_\w+)\(", HEADER.read_text(), re.MULTILINE)
    assert exported == set(declared)


@pytest.mark.parametrize(
    ("language", "standard", "use"),
    [
        ("c", "c11", "kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .size = 4);"),
        ("c++", "c++11", "kiln_buffer_desc desc{}; desc.struct_size = sizeof desc;"),
    ],
)
def test_header_is_standard(tmp_path, language, standard, use):
    source = tmp_path / "use"
    source.write_text(f"int main(void) {{ {use} return desc.shared; }}\n")
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    run("cc", f"-x{language}", f"-std={standard}", *strict, "-include", HEADER, source)


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(daemon, libraries, tmp_path, static):
    query = ["pkg-config", "--cflags", "--libs", *(["--static"] if static else []), "kiln"]
    flags = shlex.split(run(*query, PKG_CONFIG_PATH=libraries / "pkgconfig"))
    flags = ["-l:libkiln.a" if static and flag == "-lkiln" else flag for flag in flags]
    run("cc", FIRST, "-o", tmp_path / "first", *sanitizer_flags(), *flags)
    search = "" if static else libraries
    output = run(tmp_path / "first", KILN_ADDR=daemon.address, LD_LIBRARY_PATH=search)
    assert output.split() == SQUARES


@pytest.mark.parametrize("target", ["Kiln::kiln", "Kiln::static"])
def test_find_package(daemon, libraries, tmp_path, target):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.22)\nproject(First C)\nfind_package(Kiln REQUIRED)\n"
        f'add_executable(first "{FIRST}")\ntarget_link_libraries(first PRIVATE {target})\n'
    )
    build, flags = tmp_path / "build", " ".join(sanitizer_flags())
    run(
        "cmake",
        tmp_path,
        "-B",
        build,
        f"-DKiln_DIR={libraries}/cmake/Kiln",
        "-GNinja",
        CFLAGS=flags,
    )
    run("cmake", "--build", build)
    assert run(build / "first", KILN_ADDR=daemon.address).split() == SQUARES
