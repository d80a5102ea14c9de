"""The matrix product, for each kind of edge, under the loop limit and past one binding."""

from contextlib import ExitStack, closing

import numpy as np
import pytest
from arrays import check_matmul, device, matmul, random_array, step
from harness import launch
from protocol import INVALID, OUT_OF_RANGE, refused
from steps import allocate, fetch
from wire import Wire

both_types = pytest.mark.parametrize("dtype", ["float32", "float16"])

RAGGED = [(1, 1, 1), (1, 7, 1), (5, 1, 3), (31, 9, 33), (33, 7, 31), (127, 33, 129), (129, 65, 255)]
WHOLE_VECTORS = [(1, 8, 8), (3, 4, 4), (33, 24, 40), (130, 72, 136), (127, 32, 128)]
WHOLE_TILES = [(32, 8, 32), (128, 32, 128), (128, 64, 256), (256, 160, 128)]


def random_pair(dtype, m, k, n):
    return random_array(dtype, (m, k)), random_array(dtype, (k, n), seed=1)


def check_exactly(wire, dtype, m, k, n):
    """With small whole numbers, so that one lost term shows however long the sums are."""
    random = np.random.default_rng([m, k, n])
    a, b = (2 * random.integers(-2, 2, shape, np.int8) + 1 for shape in [(m, k), (k, n)])
    got = matmul(wire, a.astype(dtype), b.astype(dtype))
    assert np.array_equal(got, a.astype(np.float32) @ b.astype(np.float32))


@both_types
@pytest.mark.parametrize("shape", RAGGED + WHOLE_VECTORS + WHOLE_TILES, ids=str)
def test_product(wire, dtype, shape):
    check_matmul(wire, *random_pair(dtype, *shape))


@both_types
def test_random_shapes(wire, dtype):
    for shape in np.random.default_rng(4).integers(1, 150, (25, 3)).tolist():
        check_matmul(wire, *random_pair(dtype, *shape))


@both_types
@pytest.mark.parametrize(
    "shape", [(1024, 512, 1024), (1000, 520, 1000), (1000, 520, 1001)], ids=str
)
def test_enough_for_the_large_tiles(wire, dtype, shape):
    m, k, n = shape
    if device(wire)["type"] == "cpu":
        k //= 8  # it has no large tiles, and takes its time
    check_matmul(wire, *random_pair(dtype, m, k, n))


@both_types
@pytest.mark.parametrize(("m", "n"), [(3, 5), (8, 8)])
def test_sums_longer_than_the_loop_limit(wire, dtype, m, n):
    check_exactly(wire, dtype, m, 70_000, n)


@both_types
@pytest.mark.parametrize("side", [1, 67, 128])
def test_square(wire, dtype, side):
    a = random_array(dtype, (side, side))
    check_matmul(wire, a, a)


@both_types
@pytest.mark.parametrize("shape", [(0, 3, 4), (3, 0, 4), (3, 4, 0), (0, 0, 0)], ids=str)
def test_empty_dimension(wire, dtype, shape):
    m, _, n = shape
    assert np.array_equal(matmul(wire, *random_pair(dtype, *shape)), np.zeros((m, n)))


@both_types
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("shape", [(33, 7, 31), (33, 24, 40), (128, 32, 128)], ids=str)
def test_a_value_spoils_only_its_row_or_column(wire, dtype, shape, value):
    a, b = random_pair(dtype, *shape)
    a[5, 0] = a[9, -1] = b[-1, 3] = b[2, 0] = value
    check_matmul(wire, a, b)


def test_float16_is_added_in_float32(wire):
    a = np.full((16, 64), 60_000, np.float16)
    check_matmul(wire, a, np.ascontiguousarray(a.T))


def test_cooperative_matrices():
    """The daemon does without them under a validation layer that is older than they are."""
    with ExitStack() as stack:
        wire = stack.enter_context(closing(Wire(launch(stack, validate=False).socket)))
        large = [] if device(wire)["type"] == "cpu" else [(1024, 256, 1024), (1000, 36, 1001)]
        for shape in RAGGED + WHOLE_VECTORS + WHOLE_TILES + large:
            check_exactly(wire, "float16", *shape)
            a, b = random_pair("float16", *shape)
            a[0, 0] = b[-1, -1] = np.nan  # what is read past an edge must not reach a sum
            check_matmul(wire, a, b)


def test_one_product_feeds_the_next(wire):
    a = np.random.default_rng(5).integers(-3, 4, (67, 67)).astype(np.float32)
    source, square, cube = (
        allocate(wire, a),
        allocate(wire, size=a.nbytes),
        allocate(wire, size=a.nbytes),
    )
    sides = {"m": 67, "k": 67, "n": 67}
    first = step("matmul", a=source, b=source, c=square, **sides)
    second = step("matmul", a=square, b=source, c=cube, **sides)
    assert np.array_equal(fetch(wire, cube, np.float32, first, second), (a @ a @ a).ravel())


@pytest.mark.parametrize("is_tall", [True, False])
def test_more_than_65535_groups_along_an_axis(wire, is_tall):
    tile = 32 if device(wire)["type"] == "cpu" else 128
    long = 65_536 * tile + 5
    check_exactly(wire, "float32", *((long, 1, 1) if is_tall else (1, 1, long)))


@pytest.mark.parametrize("large", ["a", "b", "c"])
def test_matrix_past_a_binding(wire, large):
    largest = device(wire)["largest_binding"]
    if largest > 1 << 30:
        pytest.skip("a binding may be more than 1 GiB")
    side = int((largest / 4) ** 0.5) + 9
    shapes = {"a": (side, side, 1), "b": (1, side, side), "c": (side, 1, side)}
    check_exactly(wire, "float32", *shapes[large])


def test_refusals(wire):
    a, b, c = (allocate(wire, size=256) for _ in range(3))
    right = {"a": a, "b": b, "c": c, "m": 8, "k": 8, "n": 8}
    for status, words, change in [
        (OUT_OF_RANGE, ["'a'", "9x8"], {"m": 9}),
        (OUT_OF_RANGE, ["'b'", "8x9"], {"n": 9}),
        (OUT_OF_RANGE, ["'c'", "9x9"], {"m": 9, "k": 1, "n": 9}),
        (OUT_OF_RANGE, ["'a'"], {"m": 1 << 31, "k": 1 << 31}),
        (INVALID, ["overlap"], {"c": a}),
        (INVALID, ["overlap"], {"c": b}),
        (INVALID, ["'k'"], {"k": -1}),
        (INVALID, ["int32"], {"type": "int32"}),
    ]:
        with refused(status, naming=words):
            wire.job(step("matmul", **right | change))
    wire.job(step("matmul", **right))
