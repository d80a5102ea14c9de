"""A step's arguments that are not bound: numbers, vectors, matrices, words and clocks."""

from collections.abc import Callable
from ctypes import c_void_p
from enum import Enum

import numpy as np

from ._arrays import UINT32, DType, as_array, convert
from ._native import CLOCKS, TYPES, encode, library


class Clock(Enum):
    """As an argument's value: 0 in a single run, and the frame's number or time in a stream."""

    FRAME = "frame"
    TIME = "time"


FRAME, TIME = Clock.FRAME, Clock.TIME
BOOL = TYPES.index("bool")
WIDEST: dict[str, DType] = {kind: np.dtype(f"{kind}8") for kind in "iuf"} | {"b": UINT32}
TYPE_OF_KIND = {kind: TYPES.index(dtype.name) for kind, dtype in WIDEST.items()} | {"b": BOOL}

Setter = Callable[[c_void_p], object]


def value_setter(name: str, value: object) -> Setter:
    """Checks a value now, and returns what gives it to a step. The daemon checks that it fits."""
    key = encode(name)
    if isinstance(value, str):
        text = encode(value)
        return lambda step: library.kiln_step_set_text(step, key, text)
    if isinstance(value, Clock):
        set_zero, clock = value_setter(name, 0), CLOCKS.index(value.value)
        return lambda step: library.kiln_argument_follow(set_zero(step), clock)
    array = as_array(value, f"'{name}'")
    kind, count = array.dtype.kind, array.size
    scalars = convert(array, WIDEST[kind], f"'{name}'").tobytes()
    return lambda step: library.kiln_step_set(step, key, TYPE_OF_KIND[kind], scalars, count)
