"""The Python client's built-ins, on arrays as people have them, and its match with kiln.h."""

import ctypes
import pickle
import re
import subprocess
from pathlib import Path

import kiln
import numpy as np
import pytest
from harness import ROOT, Command
from kiln import _native

RANDOM = np.random.default_rng(8)


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "fortran": np.asfortranarray,
    "backwards": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda a: a.astype(">i4"),
    "read-only": read_only,
    "list": lambda a: a.tolist(),
    "int64": lambda a: a.astype("i8"),
    "int8": lambda a: a.astype("i1"),
    "float64": lambda a: a.astype("f8"),
    "nothing masked": np.ma.array,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_of_array_gives_the_same_values(gpu, form):
    plain = RANDOM.integers(-100, 100, (5, 7), "i4")
    given = form(plain)
    assert (gpu.sum(given), gpu.min(given), gpu.max(given)) == (
        plain.sum(),
        plain.min(),
        plain.max(),
    )
    assert np.array_equal(gpu.scan(given), np.cumsum(plain))
    assert np.array_equal(gpu.sort(given, descending=True), np.sort(plain, axis=None)[::-1])
    assert np.array_equal(gpu.compact(given, plain > 0), plain[plain > 0])
    assert np.array_equal(gpu.compact(given, plain[:, 0]), plain[plain[:, 0] != 0])
    assert np.array_equal(gpu.matmul(given, plain.T), plain @ plain.T)
    assert np.array_equal(gpu.depth(given, scale=1, offset=2)[..., 2], 2 * plain)


def test_small_and_odd_inputs(gpu):
    total = gpu.sum(np.full(1000, 2**32 - 1))
    assert type(total) is int and total == 1000 * (2**32 - 1)
    assert (gpu.sum([]), gpu.sum(np.int64(7)), gpu.sum([True, False, True])) == (0, 7, 2)
    assert gpu.scan([]).shape == gpu.sort([]).shape == gpu.compact([]).shape == (0,)
    assert gpu.compact([0.0, -0.0, 2.0]).tolist() == [2]
    assert gpu.matmul([1, 2], [3, 4]) == 11
    assert gpu.matmul(np.ones((2, 0)), np.ones((0, 3))).tolist() == [[0] * 3] * 2
    assert [a.tolist() for a in gpu.sort_by([2, 1, 2], [5, 6, 7])] == [[1, 2, 2], [6, 5, 7]]
    scanned = gpu.builtin("scan", input=np.arange(4), output=kiln.Out(4), exclusive=True)
    assert scanned["output"].tolist() == [0, 0, 1, 3]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda gpu: gpu.sum([1, 2**40]), "element 1"),
        (lambda gpu: gpu.sum([-1, 2**31]), "cannot hold"),
        (lambda gpu: gpu.sum([-1, 2**63]), "64 bits"),
        (lambda gpu: gpu.sum([1e300]), "cannot hold"),
        (lambda gpu: gpu.sum([1j]), "real numbers"),
        (lambda gpu: gpu.sum("12"), "real numbers"),
        (lambda gpu: gpu.sum([[1], [1, 2]]), "array|real numbers"),
        (lambda gpu: gpu.sum(np.ma.array([1, 2], mask=[0, 1])), "masked"),
        (lambda gpu: gpu.sum([np.ma.array([1, 2], mask=[0, 1])]), "masked"),
        (lambda gpu: gpu.sum(np.zeros(2, "f4,f4")), "records"),
        (lambda gpu: gpu.min([]), "empty|no elements"),
        (lambda gpu: gpu.scan([2**30] * 3), "running sums"),
        (lambda gpu: gpu.matmul([[2**24 + 1]], [[1]]), "cannot hold"),
        (lambda gpu: gpu.matmul(np.ones((2, 3)), np.ones((2, 3))), "cannot multiply"),
        (lambda gpu: gpu.matmul(gpu.zeros((2, 2), "i4"), np.ones(2)), "type|takes"),
        (lambda gpu: gpu.depth(np.ones(5)), "shape"),
        (lambda gpu: gpu.depth(gpu.zeros((2, 2), "f8")), "takes"),
        (lambda gpu: gpu.depth(np.ones((2, 2)), max_depth=1), "intrinsics"),
        (lambda gpu: gpu.builtin("nothing"), "nothing"),
    ],
)
@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")
def test_what_would_be_wrong_is_refused(gpu, call, words):
    with pytest.raises(kiln.Error, match=words) as caught:
        call(gpu)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, str(copy)) == (caught.value.status, str(caught.value))


def test_results_equal_the_commands(gpu, daemon, tmp_path):
    command = Command(daemon, tmp_path)
    color = RANDOM.integers(0, 256, (6, 9, 3), "u1")
    command.put("color.npy", color)
    lens = {"intrinsics": (5, 6, 4, 3)}
    for dtype in ("u1", "u2", "i2", "i8", "f2", "f8"):
        depth = RANDOM.integers(0, 100, (6, 9)).astype(dtype)
        command.put("map.npy", depth)
        assert np.array_equal(
            gpu.depth(depth, flip=True), command.array("depth", "map.npy", "--flip")
        )
        cloud = command.array("depth", "map.npy", "--intrinsics", "5,6,4,3")
        assert np.array_equal(gpu.depth(depth, **lens), cloud)
    flags = "--intrinsics 5,6,4,3 --max-depth 50 --color color.npy --pose 0,1,0,1,1,0,0,2,0,0,1,3"
    pose = [[0, 1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]
    cloud = gpu.depth(depth, **lens, max_depth=50, color=color, pose=pose)
    assert cloud.tolist() == command.array("depth", "map.npy", *flags.split()).tolist()
    assert np.array_equal(gpu.wave(8), command.array("wave", "--resolution", 8))
    assert np.array_equal(
        gpu.terrain(9, seed=3), command.array("terrain", "--size", 9, "--seed", 3)
    )
    assert np.array_equal(
        gpu.planet(3, level=1), command.array("planet", "--size", 3, "--level", 1)
    )


def test_normals_and_pictures(gpu):
    assert np.allclose(gpu.terrain_normals(np.ones((3, 4))), [0, 1, 0])
    picture = gpu.draw(gpu.wave(4), picture=(32, 16), up="y", background=(0, 0, 0))
    assert picture.shape == (16, 32, 4) and picture[..., :3].any()


def test_more_than_one_job_can_carry(gpu):
    values = np.arange((256 << 18) + 5, dtype="u4")
    with gpu.buffer(values) as buffer:
        assert np.array_equal(buffer.read(), values)
    assert np.array_equal(gpu.sort(values[: 5 << 18][::-1]), values[: 5 << 18])


def test_the_binding_matches_the_header(tmp_path):
    header = (ROOT / "client/include/kiln/kiln.h").read_text()
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    facts = [
        f"KILN_{name} == {getattr(_native, name)}" for name in ("START_DAEMON", "TAKES_VECTOR")
    ]
    for name in (
        *("kiln_connect_desc", "kiln_info", "kiln_buffer_desc", "kiln_format", "kiln_kernel_desc"),
        *("kiln_field", "kiln_resource", "kiln_interface", "kiln_grant", "kiln_named"),
        *("kiln_builtin_argument", "kiln_builtin", "kiln_stream_desc", "outcome", "feed"),
        *("kiln_export", "kiln_watch_desc", "kiln_snapshot", "kiln_finding", "kiln_report"),
    ):
        struct = getattr(_native, name.removeprefix("kiln_").title().replace("_", ""))
        facts.append(f"sizeof(struct {name}) == {ctypes.sizeof(struct)}")
        for member, kind in struct._fields_:
            facts.append(f"offsetof(struct {name}, {member}) == {getattr(struct, member).offset}")
            facts.append(f"sizeof((struct {name} *)0)->{member} == {ctypes.sizeof(kind)}")
    checks = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    source = f'#include "{ROOT}/client/python/glue.c"\n{checks}'
    compiler = ["cc", "-fsyntax-only", f"-I{ROOT}/client/include", "-xc", "-"]
    subprocess.run(compiler, input=source, text=True, check=True)

    for name, words in {
        "status": list(kiln.Status),
        "type": _native.TYPES,
        "texture_kind": _native.TEXTURE_KINDS,
        "language": _native.LANGUAGES,
        "resource_kind": _native.RESOURCE_KINDS,
        "counter_use": _native.COUNTER_USES,
        "named_kind": _native.NAMED_KINDS,
        "lifetime": _native.LIFETIMES,
        "access": _native.ACCESSES,
        "unit": _native.UNITS,
        "clock": _native.CLOCKS,
    }.items():
        values = re.findall(r"KILN_\w+", re.search(rf"enum kiln_{name} {{(.*?)}}", header, re.S)[1])
        for value, word in zip(values, words, strict=True):
            assert word is None or word.upper() in value
    for name, (_, *parameters) in _native.PROTOTYPES.items():
        if name.startswith("kiln_"):
            listed = re.search(rf"\b{name}\((.*?)\);", header, re.S)[1]
            assert len(parameters) == (0 if listed == "void" else listed.count(",") + 1), name


def test_the_manuals_examples(daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("KILN_ADDR", daemon.address)
    monkeypatch.chdir(tmp_path)
    manual = Path(ROOT, "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {"__name__": "__main__"})
