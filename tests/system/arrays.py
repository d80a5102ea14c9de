"""Runs the array built-ins between guard bytes, and holds them to exact or float64 references."""

import numpy as np
from protocol import fill, read, write
from steps import allocate
from wire import INFO, RELEASE

GUARD = 256
POISON = 0x7FC57FC5  # NaN as a float32 and as two float16, so a stray read spoils a result too
PIECE = 1 << 26  # of a transfer, which must fit a frame
TYPES = ["float32", "int32", "uint32"]


def device(wire):
    return wire.call(INFO, {})["device"]


def step(op, **args):
    ranges = {name: value.range for name, value in args.items() if isinstance(value, Guarded)}
    return {"op": op, "args": args | ranges}


class Guarded:
    """An array inside a poisoned buffer. Every read of it checks the poison on both sides."""

    def __init__(self, wire, dtype, count, offset=GUARD):
        self.wire, self.dtype = wire, np.dtype(dtype)
        size = count * self.dtype.itemsize
        self.total = offset + size + -size % 4 + GUARD
        self.whole = allocate(wire, size=self.total)
        self.range = {**self.whole, "offset": offset, "size": size}
        self.inside = slice(offset, offset + size)
        wire.job(fill(self.whole, value=POISON))

    @classmethod
    def holding(cls, wire, data, offset=GUARD):
        made = cls(wire, data.dtype, data.size, offset)
        raw = data.reshape(-1).view(np.uint8)
        for first in range(0, raw.size, PIECE):
            piece = raw[first : first + PIECE].tobytes()
            wire.job(write(made.part(offset + first, len(piece))), bulk=piece)
        return made

    def part(self, offset, size):
        return {**self.whole, "offset": offset, "size": size}

    def take(self):
        """Returns the array, and frees its buffer."""
        raw = bytearray()
        for first in range(0, self.total, PIECE):
            raw += self.wire.job(read(self.part(first, min(PIECE, self.total - first))))[0]
        self.release()
        poison = POISON.to_bytes(4, "little") * (self.inside.start + GUARD)
        before, after = raw[: self.inside.start], raw[self.inside.stop :]
        assert poison.startswith(before), "bytes before the range were written"
        assert poison.endswith(after), "bytes after the range were written"
        return np.frombuffer(raw, np.uint8)[self.inside].view(self.dtype)

    def release(self):
        self.wire.call(RELEASE, self.whole)


def random_array(dtype, shape, seed=0):
    """Normal floats, or integers of all 32 bits."""
    random = np.random.default_rng([seed, *np.atleast_1d(shape)])
    if np.dtype(dtype).kind == "f":
        return random.standard_normal(shape, np.float32).astype(dtype, copy=False)
    return random.integers(1 << 32, size=shape, dtype=np.uint32).view(dtype)


def assert_same_bits(got, wanted):
    assert got.shape == wanted.shape
    wrong = got.view(np.uint32) != wanted.view(np.uint32)
    first = wrong.argmax() if wrong.any() else None
    assert first is None, f"of {got.size}, element {first} is {got[first]}, not {wanted[first]}"


def assert_near(got, wanted, slack):
    """Finite values may be off by `slack`. The others must be the same."""
    assert not (got.view(np.uint32) == POISON).any(), "some of the output was never written"
    with np.errstate(invalid="ignore"):
        near = np.isfinite(wanted) & (np.abs(got - wanted) <= slack)
    wrong = ~(near | (got == wanted) | (np.isnan(got) & np.isnan(wanted)))
    first = np.unravel_index(wrong.argmax(), got.shape) if wrong.any() else None
    assert first is None, f"of {got.shape}, element {first} is {got[first]}, not {wanted[first]}"


def reduce(wire, op, data, offset=GUARD):
    is_wide = op == "sum" and data.dtype.kind != "f"
    source = Guarded.holding(wire, data)
    result = Guarded(wire, f"{data.dtype.kind}8" if is_wide else data.dtype, 1, offset)
    wire.job(step(op, input=source, result=result, type=data.dtype.name))
    source.release()
    return result.take()


def check_sum(wire, data, offset=GUARD):
    got = reduce(wire, "sum", data, offset)
    if data.dtype.kind == "f":
        slack = 1e-6 * np.abs(data).sum(dtype=np.float64)
        assert_near(got, data.sum(dtype=np.float64, keepdims=True), slack)
    else:
        assert got[0] == data.sum(dtype=got.dtype)


def scan(wire, data, **options):
    source, output = Guarded.holding(wire, data), Guarded(wire, data.dtype, data.size, 2 * GUARD)
    wire.job(step("scan", input=source, output=output, type=data.dtype.name, **options))
    source.release()
    return output.take()


def check_scan(wire, data, **options):
    got = scan(wire, data, **options)
    if options.get("exclusive") and data.size:
        data = np.insert(data[:-1], 0, 0)
    if data.dtype.kind == "f":
        slack = 2e-6 * np.abs(data).cumsum(dtype=np.float64)
        assert_near(got, data.cumsum(dtype=np.float64), slack)
    else:
        assert_same_bits(got, data.cumsum(dtype=data.dtype))


def check_compact(wire, data, flags=None):
    """`data` has a row for each flag, or is flat."""
    inputs = {"input": Guarded.holding(wire, data)}
    if flags is not None:
        inputs["flags"] = Guarded.holding(wire, flags, 3 * GUARD)
    width = {"width": data.shape[1]} if data.ndim == 2 else {}
    output, count = Guarded(wire, np.uint32, data.size), Guarded(wire, np.uint32, 1, GUARD + 4)
    wire.job(step("compact", output=output, count=count, **inputs, **width))
    for source in inputs.values():
        source.release()
    kept, got = data[(data if flags is None else flags) != 0], output.take()
    assert count.take()[0] == len(kept)
    assert_same_bits(got[: kept.size], kept.reshape(-1))
    assert (got[kept.size :] == POISON).all(), "words past the count were written"


def sort(wire, keys, values=None, in_place=False, **options):
    """Returns the sorted keys, and their values if there are any."""
    arrays = [keys] if values is None else [keys, values]
    sources = [Guarded.holding(wire, data) for data in arrays]
    outputs = sources if in_place else [Guarded(wire, data.dtype, data.size) for data in arrays]
    ranges = {"input": sources[0], "output": outputs[0]}
    if values is not None:
        ranges |= {"values": sources[1], "output_values": outputs[1]}
    wire.job(step("sort", type=keys.dtype.name, **ranges, **options))
    if not in_place:
        for source, data in zip(sources, arrays, strict=True):
            assert_same_bits(source.take(), data)
    return [output.take() for output in outputs]


def check_sort(wire, keys, with_values=True, descending=False, in_place=False):
    # NumPy too puts NaNs last and takes the zeros as equal.
    with np.errstate(invalid="ignore"):
        order = np.argsort(keys.astype(np.float64) * (-1 if descending else 1), kind="stable")
    values = random_array(np.uint32, keys.size, seed=1) if with_values else None
    got = sort(wire, keys, values, in_place, descending=descending)
    assert_same_bits(got[0], keys[order])
    if with_values:
        assert_same_bits(got[1], values[order])


def matmul(wire, a, b):
    """Binds one range twice if `a` is `b`."""
    (m, k), n = a.shape, b.shape[1]
    left = Guarded.holding(wire, a)
    right = left if a is b else Guarded.holding(wire, b, 2 * GUARD)
    result = Guarded(wire, np.float32, m * n)
    wire.job(step("matmul", a=left, b=right, c=result, m=m, k=k, n=n, type=a.dtype.name))
    for source in {left, right}:
        source.release()
    return result.take().reshape(m, n)


def check_matmul(wire, a, b):
    got = matmul(wire, a, b)
    a, b = a.astype(np.float64), b.astype(np.float64)
    # No sum of products is more than the product of the norms. Tensor cores truncate as they add.
    slack = 4e-6 * np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    with np.errstate(invalid="ignore"):
        assert_near(got, a @ b, slack)
