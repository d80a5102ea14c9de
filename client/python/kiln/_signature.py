"""What a step takes. The daemon sees only bytes, so a buffer's type is checked here."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from ._arrays import (
    FLOAT16,
    FLOAT32,
    INT32,
    UINT8,
    UINT16,
    UINT32,
    WORDS,
    Array,
    DType,
    as_array,
    as_words,
    convert,
    narrowed,
)
from ._buffer import Buffer, find_mapping
from ._error import invalid

DEPTH_TYPES = (FLOAT32, FLOAT16, UINT16, UINT8)

# The built-ins that have a `type`: the types, and the arguments that are of it.
TYPED: dict[str, tuple[tuple[DType, ...], tuple[str, ...]]] = {
    **dict.fromkeys(("depth", "cloud", "terrain_load"), (DEPTH_TYPES, ("depth",))),
    **dict.fromkeys(("sum", "min", "max", "scan", "sort"), (WORDS, ("input", "output"))),
    "matmul": ((FLOAT32, FLOAT16), ("a", "b")),
}
FLOATS = {"positions", "points", "heights", "normals", "matrices", "colors", "c", "depth"}
COUNTS = {"count", "dropped", "flags"}
VECTORS = {"intrinsics", "pose", "ripple", "background", "eye", "target"}
SUM_TYPES: dict[DType, DType] = {FLOAT32: FLOAT32, INT32: np.dtype("i8"), UINT32: np.dtype("u8")}


class Signature(Protocol):
    def is_bound(self, name: str, value: object) -> bool:
        """Whether the argument is a range of a buffer, and not a value."""

    def check(self, name: str, value: object) -> None:
        """Refuses a buffer or a value that the step would misread."""


class BuiltinSignature:
    def __init__(self, builtin: str, arguments: Mapping[str, object]) -> None:
        """Settles the step's `type`: the one given, or else that of its input."""
        self.builtin = builtin
        types, self.typed = TYPED.get(builtin, ((FLOAT32,), ()))
        first = arguments.get(self.typed[0]) if self.typed else None
        stated = arguments.get("type")
        if stated is None and isinstance(first, Buffer | np.ndarray):
            stated = None if getattr(first, "_is_raw", False) else first.dtype.name
            if first.dtype.kind != "f" and types is WORDS and stated not in (None, "uint32"):
                stated = "int32"
        self.type = next((dtype for dtype in types if dtype.name == stated), FLOAT32)

    def is_bound(self, name: str, value: object) -> bool:
        if isinstance(value, np.ndarray) and name not in VECTORS:
            return value.ndim > 0 or find_mapping(value) is not None
        return isinstance(value, Buffer)

    def types(self, name: str) -> tuple[DType, ...]:
        """Those that a bound argument may have. If there are none, any will do."""
        if name in self.typed:
            return (self.type,)
        if name == "result":
            return (SUM_TYPES[self.type] if self.builtin == "sum" else self.type,)
        if name in FLOATS and (self.builtin, name) != ("cloud", "colors"):
            return (FLOAT32,)
        if name in ("values", "output_values"):
            return WORDS
        return (UINT32, INT32) if name in COUNTS else ()

    def fitted(self, name: str, value: object) -> Array | Buffer:
        """A bound argument's array in a type that the step takes."""
        if isinstance(value, Buffer):
            return value
        what, types = f"'{name}'", self.types(name)
        array = as_array(value, what, records=not types)
        if len(types) == 1:
            return convert(array, types[0], what)
        return as_words(array, what) if types else narrowed(array, what)

    def check(self, name: str, value: object) -> None:
        if name == "type" and self.typed and value != self.type.name:
            raise invalid(f"{self.builtin} cannot have the type {value!r} here")
        if not isinstance(value, Buffer) or value._is_raw or value.texture or value.dtype.names:
            return
        if (types := self.types(name)) and value.dtype not in types:
            wanted = " or ".join(map(str, types))
            raise invalid(f"{self.builtin}: '{name}' takes {wanted} here, not {value.dtype}")
