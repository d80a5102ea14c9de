"""The arithmetic commands: their types, shapes and options, and the same steps in job files."""

import json

import numpy as np
import pytest

rng = np.random.default_rng(4)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", ">i4", "i8", "u8", "f2", "f8"])
def test_types_are_converted(kiln, dtype):
    values = rng.integers(0, 100, (5, 7)).astype(dtype)
    kiln("buffer", "put", "values", kiln.put("a.npy", values))
    for source in "a.npy", "@values":
        assert float(kiln("sum", source)) == values.sum(dtype="f8")
    assert float(kiln("max", "a.npy")) == values.max()


def test_values_that_would_change_are_refused(kiln):
    assert "5000000000" in kiln.refuses("sum", kiln.put("a.npy", np.array([5000000000])))
    assert "1e+300" in kiln.refuses("sum", kiln.put("a.npy", np.array([1e300])))
    assert "empty" in kiln.refuses("min", kiln.put("a.npy", np.zeros(0)))
    scan = ("scan", kiln.put("a.txt", "2000000000\n" * 3), "-o", "-")
    assert "4000000000" in kiln.refuses(*scan)
    assert kiln(*scan, "--type", "uint32").split()[-1] == str(6000000000 % 2**32)


def test_raw_bytes_need_a_type(kiln):
    assert "--type" in kiln.refuses("min", kiln.put("a.bin", np.float32([0.1, 2]).tobytes()))
    assert kiln("min", "a.bin", "--type", "float32") == "0.1\n"


def test_sort_moves_values_and_indices(kiln):
    keys, values = rng.integers(-9, 9, 1000), rng.random(1000, "f4")
    order = np.argsort(-keys, kind="stable")
    more = ("--values", kiln.put("v.npy", values), "--values-out", "w.npy", "--indices", "i.npy")
    got = kiln.array("sort", kiln.put("k.npy", keys), "--descending", *more)
    np.testing.assert_array_equal(got, keys[order])
    np.testing.assert_array_equal(kiln.take("w.npy"), values[order])
    np.testing.assert_array_equal(kiln.take("i.npy"), order)


def test_compact(kiln):
    values = rng.standard_normal(1000, "f4")
    got = kiln.array("compact", kiln.put("a.npy", values), "--flags", kiln.put("f.npy", values > 0))
    np.testing.assert_array_equal(got, values[values > 0])


@pytest.mark.parametrize("dtype", ["f2", "i8"])
@pytest.mark.parametrize(
    "shapes", [((3, 5), (5,)), ((5,), (5, 3)), ((5,), (5,)), ((2, 0), (0, 3)), ((0, 2), (2, 3))]
)
def test_matmul_shapes(kiln, shapes, dtype):
    a, b = (rng.integers(-9, 9, shape).astype(dtype) for shape in shapes)
    got = kiln.array("matmul", kiln.put("a.npy", a), kiln.put("b.npy", b))
    assert (got.dtype, got.shape) == (np.float32, (a @ b).shape)
    np.testing.assert_array_equal(got, a @ b)


def test_job_sums_in_64_bits_and_checks_types(kiln):
    resources = {
        "Counts": {"file": kiln.put("counts.csv", "4000000000\n" * 3), "type": "uint"},
        "Total": {"count": 1, "type": "uint64"},
    }
    step = {"builtin": "sum", "bind": {"input": "Counts", "result": "Total"}}
    job = {"resources": resources, "steps": [step, {"read": "Total", "to": "-"}]}
    assert "holds uint32" in kiln.refuses("job", kiln.put("job.json", json.dumps(job)))
    step["set"] = {"type": "uint32"}
    assert kiln("job", kiln.put("job.json", json.dumps(job))) == "12000000000\n"
