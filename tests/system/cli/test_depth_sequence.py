"""kiln depth on many files and on raw frames."""

import os
import pty
import struct
import subprocess

import numpy as np
import pytest
from clouds import CLOUD, assert_points, points_of, random_map
from harness import KILN, Command

RAW = ("--raw", "7x5:uint16")
HEADER = struct.Struct("<4sHHQIIII")
FRAMES = random_map((20, 5, 7))
FRAMES[3] = 0


@pytest.fixture
def kiln(either_daemon, tmp_path):
    return Command(either_daemon, tmp_path)


def records(data, flags):
    """Returns each record's points by its frame number."""
    found, at = {}, 0
    while at < len(data):
        magic, version, has, frame, count, *size = HEADER.unpack_from(data, at)
        assert (magic, version, has, size) == (b"KDEP", 1, flags, [7, 5, 0])
        assert frame > max(found, default=-1)
        found[frame] = np.frombuffer(data, "f4", 3 * count, at + HEADER.size).reshape(-1, 3)
        at += HEADER.size + count * (16 if flags & 2 else 12)
    assert at == len(data)
    return found


def piped(kiln, data, *options):
    return kiln.attempt("depth", "-", *RAW, *options, input=data, text=False, errors=None)


def start(kiln, *words, **pipes):
    command = [KILN, "--connect", kiln.daemon.address, "depth", *words]
    return subprocess.Popen(command, cwd=kiln.folder, **pipes)


def test_files_of_many_sizes_with_their_own_colours(kiln):
    maps = [random_map((3 + i % 5 * 20, 40 - i)) for i in range(17)]
    names = [kiln.put(f"in/{i}.d.npy", stored) for i, stored in enumerate(maps)]
    for i, stored in enumerate(maps):
        kiln.put(f"rgb/{i}.d.npy", (stored % 251).astype("u1"))
    options = ("--color", "rgb/{name}.npy", "-o", "{frame}-{name}.npy")
    done = kiln.attempt("depth", *names, *CLOUD, *options)
    assert (done.returncode, done.stderr.count("\n")) == (0, 1), done.stderr
    for i, stored in enumerate(maps):
        got = kiln.take(f"{i:06}-{i}.d.npy")
        assert_points(np.stack([got[axis] for axis in "xyz"], -1), points_of(stored, 1000))
        np.testing.assert_array_equal(got["green"], stored[stored != 0] % 251)


@pytest.mark.parametrize("count", [1, 3])
def test_colours_from_a_folder(kiln, count):
    names = [kiln.put(f"in/{i}.npy", FRAMES[i]) for i in range(count)]
    for i in range(count):
        kiln.put(f"rgb/{i}.ppm", b"P6 7 5 255\n" + bytes([i + 1] * 105))
    kiln("depth", *names, *CLOUD, "--color", "rgb", "-o", "0.npy" if count == 1 else "{name}.npy")
    for i in range(count):
        assert set(kiln.take(f"{i}.npy")["green"]) == {i + 1}


def test_a_bad_file_leaves_exactly_those_before_it(kiln):
    names = [kiln.put(f"{i:02}.npy", stored) for i, stored in enumerate(FRAMES)]
    kiln.put("05.npy", b"\0")
    assert "05.npy" in kiln.refuses("depth", *names, "-o", "out/")
    assert sorted(path.name for path in (kiln.folder / "out").iterdir()) == names[:5]
    np.testing.assert_allclose(kiln.take("out/04.npy")[..., 2], FRAMES[4] / 6553.5, rtol=1e-6)


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        ("a/d.npy b/d.npy -o {name}.ply", 1, "both be written"),
        ("a/d.npy a/e.npy -o b/../a", 1, "replace an input"),
        ("a/d.npy absent.npy -o {name}.ply", 1, "absent.npy"),
        ("a/ -o out/", 1, "as in a/*.png"),
        ("a/d.npy a/e.npy -o all.ply", 2, "{name}"),
        ("f.bin --raw 7x5:u16 -o f.bin", 1, "replace an input"),
        ("f.bin --raw 7x5:u16 -o {name}.ply", 2, "{frame}"),
        ("f.bin --raw 7x5 -o -", 2, "uint16"),
        ("f.bin --raw 4000000000x4000000000:f32 -o -", 1, "--raw"),
        ("f.bin --raw 700x500:u16 -o new.bin", 1, "within frame 0"),
        ("a/d.npy --newest -o -", 2, "--raw"),
        ("a/d.npy --max-depth 3 -o -", 2, "--intrinsics"),
    ],
)
def test_refused_before_anything_is_written(kiln, words, status, named):
    for name in ["a/d.npy", "a/e.npy", "b/d.npy"]:
        kiln.put(name, FRAMES[0])
    kiln.put("f.bin", FRAMES.tobytes())

    def contents():
        return {path: path.read_bytes() for path in kiln.folder.rglob("*.*")}

    before = contents()
    assert named in kiln.refuses("depth", *words.split(), status=status)
    assert contents() == before


@pytest.mark.parametrize("extra", [b"", b"short"])
def test_raw_clouds_are_records(kiln, extra):
    done = piped(kiln, FRAMES.tobytes() + extra, *CLOUD, "-o", "-")
    assert done.returncode == bool(extra)
    assert (b"within frame 20, after 5 of its 70 bytes" in done.stderr) == bool(extra)
    for got, stored in zip(records(done.stdout, 1).values(), FRAMES, strict=True):
        assert_points(got, points_of(stored, 1000))


def test_raw_grids_from_a_file(kiln):
    command = ("depth", kiln.put("f.raw", FRAMES.tobytes()), *RAW, "--scale", 1, "--offset", 1)
    kiln(*command, "-o", "all.bin")
    kiln(*command, "-o", "each/")
    for frame, got in zip(range(20), records(kiln.take("all.bin"), 0).values(), strict=True):
        np.testing.assert_allclose(got[:, 2], FRAMES[frame].ravel(), rtol=1e-6)
        np.testing.assert_array_equal(kiln.take(f"each/{frame:06}.npy").reshape(-1, 3), got)


def test_newest_skips_frames_while_the_reader_is_away(kiln):
    frames = random_map((40000, 5, 7))  # more than the pipes hold
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with start(kiln, "-", *RAW, *CLOUD, "--newest", "-o", "-", **pipes) as process:
        process.stdin.write(frames.tobytes())
        found = records(process.communicate(timeout=60)[0], 1)
    assert process.returncode == 0
    assert len(found) < len(frames) == max(found) + 1
    for frame, got in found.items():
        assert_points(got, points_of(frames[frame], 1000))


def test_failed_write_ends_it_while_the_input_stays_open(kiln):
    with start(kiln, "-", *RAW, "-o", "/dev/full", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(FRAMES[0].tobytes())
        assert process.wait(60) == 1


def test_progress_shows_on_a_terminal(kiln):
    screen, terminal = pty.openpty()
    name = kiln.put("f.raw", FRAMES.tobytes())
    with start(kiln, name, *RAW, "-o", "all.bin", stderr=terminal) as process:
        assert process.wait(60) == 0
    assert b"1 of 20 frames" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
