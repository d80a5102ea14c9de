"""Sum, min, max, scan, compact and sort, at sizes around every tile and past one binding."""

from contextlib import closing

import numpy as np
import pytest
from arrays import (
    GUARD,
    POISON,
    TYPES,
    Guarded,
    assert_same_bits,
    check_compact,
    check_scan,
    check_sort,
    check_sum,
    device,
    random_array,
    reduce,
    scan,
    sort,
    step,
)
from protocol import INVALID, OUT_OF_RANGE, refused
from steps import allocate, fetch, prepare
from wire import RUN, Wire

# The sizes that tiles may have, which depend on the device.
TILES = [4, 32, 256, 1024, 2048, 3072, 4096, 5120, 6144, 8192, 12288, 16384, 32768]
SIZES = [0, 1, 2, *(tile + extra for tile in TILES for extra in (-1, 0, 1)), 100_003, 300_002]
SEVERAL_TILES = 70_001
SCAN_METHODS = [{}, {"repeatable": True}, {"patience": 1}]
NANS = np.array([0x7FC00000, 0xFFC00000, 0x7FC00001, 0xFFFFFFFF, 0x7F800001], "u4").view("f4")


def small_whole_floats(count):
    """Their sums are exact in any order, so one element lost or taken twice shows."""
    return np.random.default_rng(count).choice(np.float32([-3, -2, -1, 1, 2, 3]), count)


def random_flags(count, share):
    keep = np.random.default_rng(count).random(count, np.float32) < share
    return keep.astype(np.uint32) << (random_array(np.uint32, count) & 31)


@pytest.mark.parametrize("dtype", TYPES)
def test_sum(wire, dtype):
    for size in SIZES:
        check_sum(wire, random_array(dtype, size))


def test_float_sum_takes_each_element_once(wire):
    for size in SIZES:
        data = small_whole_floats(size)
        assert reduce(wire, "sum", data)[0] == data.sum(dtype=np.float64), size


def test_float_sum_does_not_drift(wire):
    check_sum(wire, np.full(5_000_001, 0.1, np.float32))


def test_float_sum_is_the_same_each_time(wire):
    data = random_array("float32", 1_000_003) * np.exp(5 * random_array("float32", 1_000_003, 1))
    assert len({reduce(wire, "sum", data).tobytes() for _ in range(8)}) == 1


@pytest.mark.parametrize("value", [np.uint32(2**32 - 1), np.int32(-(2**31)), np.int32(2**31 - 1)])
def test_integer_sum_is_exact_in_64_bits(wire, value):
    assert int(reduce(wire, "sum", np.full(SEVERAL_TILES, value))[0]) == int(value) * SEVERAL_TILES


@pytest.mark.parametrize("dtype", TYPES)
def test_result_at_any_multiple_of_4(wire, dtype):
    for size in 0, 5, SEVERAL_TILES:
        check_sum(wire, random_array(dtype, size), GUARD + 4)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("op", ["min", "max"])
def test_min_and_max(wire, op, dtype):
    for size in SIZES[1:]:
        data = random_array(dtype, size)
        assert reduce(wire, op, data)[0] == getattr(data, op)(), size


@pytest.mark.parametrize("dtype", TYPES)
def test_an_extreme_is_found_at_either_end_and_padding_never_wins(wire, dtype):
    for sign in (1,) if dtype == "uint32" else (1, -1):
        for place in 0, -1:
            for op, extreme in ("min", 7 * sign - 1), ("max", 7 * sign + 1):
                data = np.full(SEVERAL_TILES, 7 * sign, dtype)
                data[place] = extreme
                assert reduce(wire, op, data)[0] == extreme


@pytest.mark.parametrize("op", ["sum", "min", "max"])
def test_reduction_of_nan_and_infinity(wire, op):
    for place, nan in zip([0, 1, 16384, 40_000, -1], NANS, strict=True):
        data = random_array("float32", SEVERAL_TILES)
        data[place] = nan
        got = reduce(wire, op, data)
        assert np.isnan(got[0])
        assert got.view(np.uint32)[0] != POISON
    for infinity in np.inf, -np.inf:
        assert reduce(wire, op, np.full(5, infinity, np.float32))[0] == infinity
        data[-1] = infinity
        if op != "sum":
            assert reduce(wire, op, data)[0] == getattr(data, op)()
    assert reduce(wire, "sum", data)[0] == -np.inf


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_negative_zero_is_the_lesser(wire, zeros):
    assert_same_bits(reduce(wire, "min", np.float32(zeros)), np.float32([-0.0]))
    assert_same_bits(reduce(wire, "max", np.float32(zeros)), np.float32([0.0]))


@pytest.mark.parametrize("method", SCAN_METHODS, ids=str)
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("dtype", TYPES)
def test_scan(wire, dtype, exclusive, method):
    for size in SIZES:
        check_scan(wire, random_array(dtype, size), exclusive=exclusive, **method)


@pytest.mark.parametrize("method", SCAN_METHODS, ids=str)
def test_scan_of_more_tiles_than_a_tile_has_elements(wire, method):
    check_scan(wire, random_array("uint32", 5_000_011), **method)
    data = small_whole_floats(5_000_011)
    assert np.array_equal(scan(wire, data, **method), data.cumsum())


def test_repeatable_scan_is_the_same_each_time(wire):
    data = random_array("float32", 1_000_003)
    assert len({scan(wire, data, repeatable=True).tobytes() for _ in range(5)}) == 1


@pytest.mark.parametrize("method", SCAN_METHODS, ids=str)
@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_value_spoils_only_later_sums(wire, value, exclusive, method):
    for place in 0, 8191, 20_001:
        data = random_array("float32", SEVERAL_TILES)
        data[place] = value
        check_scan(wire, data, exclusive=exclusive, **method)


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_compact(wire, share):
    for size in SIZES:
        flags = random_flags(size, share)
        check_compact(wire, random_array("uint32", size), flags)
        check_compact(wire, flags)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 7, 1024])
def test_compact_of_wide_elements(wire, width):
    for size in 0, 1, 33, 2049:
        check_compact(wire, random_array("uint32", (size, width)), random_flags(size, 0.9))


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", TYPES)
def test_sort_of_pairs(wire, dtype, descending):
    for size in 0, 1, 2, 1025, 20_011:
        keys = random_array(dtype, size)
        keys[size // 2 :] = keys[: size - size // 2]  # equal keys, for the values to tell apart
        check_sort(wire, keys, descending=descending)


@pytest.mark.parametrize("with_values", [False, True])
def test_sort_at_every_size(wire, with_values):
    for size in SIZES:
        check_sort(wire, random_array("uint32", size), with_values)


@pytest.mark.parametrize("with_values", [False, True])
def test_sort_in_place(wire, with_values):
    check_sort(wire, random_array("uint32", SEVERAL_TILES), with_values, in_place=True)


@pytest.mark.parametrize(
    "skew",
    [
        pytest.param(np.zeros_like, id="zeros"),
        pytest.param(lambda keys: ~np.zeros_like(keys), id="greatest"),
        pytest.param(lambda keys: keys & 1, id="two values"),
        pytest.param(lambda keys: keys & 0xFF000000, id="top byte"),
        pytest.param(lambda keys: keys >> (keys & 31), id="mostly small"),
        pytest.param(np.sort, id="sorted"),
        pytest.param(lambda keys: ~np.sort(keys), id="reversed"),
    ],
)
def test_sort_of_skewed_keys(wire, skew):
    for descending in False, True:
        keys = skew(random_array("uint32", SEVERAL_TILES))
        for with_values in False, True:
            check_sort(wire, keys, with_values, descending=descending)


@pytest.mark.parametrize("descending", [False, True])
def test_sort_of_unusual_keys(wire, descending):
    random = np.random.default_rng(1)
    floats = np.float32([0.0, -0.0, np.inf, -np.inf, 1, -1, 1e-45, -1e-45, 3.4e38, -3.4e38])
    for pool in np.concatenate([floats, NANS]), np.int32([-(2**31), -1, 0, 1, 2**31 - 1]):
        check_sort(wire, random.choice(pool, 20_011), descending=descending)


def test_steps_feed_each_other_in_a_prepared_job(wire):
    data = random_flags(SEVERAL_TILES, 0.5)
    source = Guarded.holding(wire, data)
    kept, sums = allocate(wire, size=data.nbytes), Guarded(wire, np.uint32, data.size)
    total, greatest = Guarded(wire, np.uint64, 1), Guarded(wire, np.uint32, 1)
    job = prepare(
        wire,
        {"op": "fill", "args": {"to": kept}},
        step("compact", input=source, output=kept, count={**kept, "counter": True}),
        step("sort", input=kept, output=kept, type="uint32"),
        step("scan", input=kept, output=sums, type="uint32"),
        step("sum", input=sums, result=total, type="uint32"),
        step("max", input=sums, result=greatest, type="uint32"),
    )
    # Runs in flight together must not meet in their scratch memory.
    for tag in [wire.send(RUN, [job]) for _ in range(4)]:
        wire.wait(tag)
    wanted = np.sort(data).cumsum(dtype=np.uint32)
    assert fetch(wire, {**kept, "counter": True}, np.uint32)[0] == np.count_nonzero(data)
    assert_same_bits(sums.take(), wanted)
    assert total.take()[0] == wanted.sum(dtype=np.uint64)
    assert greatest.take()[0] == wanted.max()


@pytest.mark.parametrize("op", ["scan", "sort"])
def test_the_rest_of_a_long_output_is_left_alone(wire, op):
    source, output = Guarded.holding(wire, np.uint32([3, 1, 2])), Guarded(wire, np.uint32, 64)
    wire.job(step(op, input=source, output=output, type="uint32"))
    assert output.take().tolist() == ([3, 4, 6] if op == "scan" else [1, 2, 3]) + [POISON] * 61


def test_refusals(wire):
    a, b, c = (allocate(wire, size=1024) for _ in range(3))
    empty, ragged, short = {**a, "size": 0}, {**a, "size": 6}, {**b, "size": 4}
    for status, words, wrong in [
        (INVALID, "empty", step("min", input=empty, result=b)),
        (INVALID, "empty", step("max", input=empty, result=b)),
        (INVALID, "6 bytes", step("sum", input=ragged, result=b)),
        (INVALID, "'result'", step("sum", input=a)),
        (INVALID, "float64", step("sum", input=a, result=b, type="float64")),
        (INVALID, "overlap", step("sum", input=a, result=a)),
        (INVALID, "'input'", step("sum", input={**a, "offset": 2, "size": 8}, result=b)),
        (OUT_OF_RANGE, "'result'", step("sum", input=a, result=short, type="int32")),
        (OUT_OF_RANGE, "'output'", step("scan", input=a, output=short)),
        (INVALID, "overlap", step("scan", input=a, output=a)),
        (OUT_OF_RANGE, "'output'", step("sort", input=a, output=short)),
        (INVALID, "'output_values'", step("sort", input=a, output=a, values=b)),
        (OUT_OF_RANGE, "'values'", step("sort", input=a, output=a, values=short, output_values=c)),
        (INVALID, "overlap", step("sort", input=a, output=c, values=b, output_values=c)),
        (INVALID, "'flags'", step("compact", input=a, output=b, count=c, width=2)),
        (INVALID, "'width'", step("compact", input=a, flags=a, output=b, count=c, width=0)),
        (INVALID, "'width'", step("compact", input=a, flags=a, output=b, count=c, width=3)),
        (OUT_OF_RANGE, "'flags'", step("compact", input=a, flags=short, output=c, count=b)),
        (INVALID, "overlap", step("compact", input=a, output=a, count=c)),
        (INVALID, "overlap", step("compact", input=a, output=b, count=b)),
    ]:
        with refused(status, naming=words):
            wire.job(wrong)
    check_sum(wire, random_array("int32", 5))


@pytest.fixture
def past_a_binding(wire):
    """Random words, a few tiles more than one binding holds."""
    largest = device(wire)["largest_binding"]
    if largest > 1 << 30:
        pytest.skip("a binding may be more than 1 GiB")
    return random_array("uint32", largest // 4 + SEVERAL_TILES)


def test_sum_past_a_binding(wire, past_a_binding):
    check_sum(wire, past_a_binding)


def test_scan_past_a_binding(wire, past_a_binding):
    check_scan(wire, past_a_binding)


def test_compact_past_a_binding(wire, past_a_binding):
    rows = past_a_binding[: past_a_binding.size // 4 * 4].reshape(-1, 4)
    check_compact(wire, rows, random_flags(len(rows), 0.999))  # the output too is past one


def test_sort_past_a_binding(wire, past_a_binding):
    # Keys whose order is known, since the reference would take longer than the sort.
    count = past_a_binding.size
    wanted = np.arange(count, dtype=np.uint32) * np.uint32(2**32 // count)
    keys = np.concatenate([wanted[first::61][::-1] for first in range(61)])
    assert_same_bits(sort(wire, keys, in_place=True)[0], wanted)


@pytest.mark.parametrize("lanes", [4, 16])
def test_other_subgroup_sizes(wire, start, monkeypatch, lanes):
    if device(wire)["type"] != "cpu":
        pytest.skip("only lavapipe's subgroup size can be chosen")
    monkeypatch.setenv("LP_NATIVE_VECTOR_WIDTH", str(32 * lanes))
    with closing(Wire(start().socket)) as other:
        assert device(other)["subgroup_size"] == lanes
        for size in 33, SEVERAL_TILES:
            data = random_array("uint32", size)
            check_sum(other, data)
            check_scan(other, data, exclusive=True)
            check_compact(other, data, random_flags(size, 0.5))
            check_sort(other, data & 0x0F0F0F0F)
