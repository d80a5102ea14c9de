"""Turns what people pass into the arrays that a GPU takes, without changing a value unseen."""

import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._error import invalid

Array = NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]
ShapeLike = SupportsIndex | Sequence[SupportsIndex]

UINT8, UINT16, UINT32 = np.dtype("u1"), np.dtype("u2"), np.dtype("u4")
INT32, FLOAT16, FLOAT32 = np.dtype("i4"), np.dtype("f2"), np.dtype("f4")
WORDS = (FLOAT32, INT32, UINT32)


def whole_numbers(given: ShapeLike, what: str, limit: int = 2**62) -> Shape:
    """One number or several, each from 0 to below `limit`."""
    items: Any = given if np.iterable(given) else [given]
    try:
        numbers = tuple(map(operator.index, items))
    except TypeError:
        raise invalid(f"{what} takes whole numbers, not {given!r}") from None
    if not all(0 <= number < limit for number in numbers):
        raise invalid(f"{what} takes numbers from 0 to {limit - 1}, not {given!r}")
    return numbers


def is_numeric(dtype: DType) -> bool:
    if dtype.names:
        return all(is_numeric(dtype[name].base) for name in dtype.names)
    return dtype.kind in "biuf"


def as_dtype(given: DTypeLike) -> DType:
    try:
        dtype = np.dtype(given).newbyteorder("=")
    except TypeError:
        raise invalid(f"{given!r} is not a NumPy type") from None
    if not is_numeric(dtype.base):
        raise invalid(f"a GPU takes real numbers, not {dtype}")
    return dtype


def has_masked(given: object) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and np.iterable(given[0]) and any(map(has_masked, given))
    if type(given) is np.ndarray or not isinstance(given, np.ma.MaskedArray):
        return False
    return bool(np.ascontiguousarray(given.mask).view(UINT8).any())


def has_rounded_integers(given: object, array: Array) -> bool:
    """NumPy makes floats of a list of integers that fits neither int64 nor uint64."""
    if not isinstance(given, list | tuple) or array.dtype.kind != "f":
        return False
    return any(isinstance(item, int) for item in np.array(given, object)[array >= 2.0**63])


def as_array(given: object, what: str, *, records: bool = False) -> Array:
    if has_masked(given):
        raise invalid(f"{what} has masked values: pass its .filled(VALUE) or .compressed()")
    try:
        array = np.asarray(memoryview(given) if isinstance(given, bytes) else given)
    except (ValueError, TypeError) as error:
        raise invalid(f"{what} is not an array: {error}") from None
    if not is_numeric(array.dtype) or has_rounded_integers(given, array):
        raise invalid(f"{what} must hold real numbers that fit 64 bits, and holds {array.dtype}")
    if array.dtype.names and not records:
        raise invalid(f"{what} holds records: pass one field alone")
    return array


def changed_by(array: Array, result: Array) -> Array:
    if array.dtype.kind == result.dtype.kind == "f":
        return np.asarray(np.isinf(result) & np.isfinite(array))
    changed = (result.astype(array.dtype) != array) | ((result < 0) != (array < 0))
    for real, whole in ((array, result), (result, array)):
        if real.dtype.kind == "f" and whole.dtype.kind in "iu":  # such a cast may saturate
            changed |= ~np.isfinite(real) | (real >= float(np.iinfo(whole.dtype).max + 1))
    return np.asarray(changed)


def convert(array: Array, dtype: DType, what: str) -> Array:
    """In C order. Floats are rounded to a narrower float, and any other change is refused."""
    if array.dtype == dtype:
        return np.asarray(array, order="C")
    if array.dtype.names or dtype.names:
        return convert_records(array, dtype, what)
    with np.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
        if array.itemsize < 8 and np.can_cast(array.dtype, dtype):
            return result
        changed = changed_by(array, result)
    if changed.any():
        index = int(changed.argmax())
        raise invalid(f"{what}: element {index} is {array.flat[index]}, which {dtype} cannot hold")
    return result


def convert_records(array: Array, dtype: DType, what: str) -> Array:
    result = np.zeros(array.shape, dtype)
    if not dtype.names or any(
        name not in (array.dtype.names or ()) or array[name].shape != result[name].shape
        for name in dtype.names
    ):
        raise invalid(f"{what} holds {array.dtype}, which does not match {dtype}")
    for name in dtype.names:
        result[name] = convert(array[name], dtype[name].base, f"{what}, field '{name}'")
    return result


def as_words(array: Array, what: str) -> Array:
    """As float32, int32 or uint32: whichever is of its kind and holds it."""
    if array.dtype.kind == "f":
        return convert(array, FLOAT32, what)
    is_signed = array.dtype.kind == "i"
    if is_signed and array.itemsize > 4 and array.size:
        is_signed = int(array.max()) < 2**31
    return convert(array, INT32 if is_signed else UINT32, what)


def narrowed(array: Array, what: str) -> Array:
    """With Python's own kinds of number, of 64 bits or bool, as 32 bits. Others keep their type."""
    if not array.dtype.names and (array.itemsize > 4 or array.dtype.kind == "b"):
        return as_words(array, what)
    return convert(array, array.dtype.newbyteorder("="), what)


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])
