"""What a step takes. The daemon sees only bytes, so a buffer's type is checked here."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from ._arrays import Array, DType, as_array, as_words, convert, narrowed
from ._buffer import Buffer, find_mapping
from ._channel import Channel
from ._error import invalid
from ._native import TAKES_VECTOR, decode, listed


class Argument(NamedTuple):
    types: tuple[str, ...] = ()  # of a bound range's elements; if there are none, any will do
    follows_type: bool = False  # the n-th choice of the step's `type` allows only the n-th
    choices: tuple[str, ...] = ()
    is_vector: bool = False


def read_arguments(builtin: Any) -> dict[str, Argument]:
    described = {argument[0].name: argument[0] for argument in listed(builtin.arguments)}
    arguments = {}
    for name, argument in described.items():
        typed = described.get(argument.like, argument)
        types = tuple(map(decode, listed(typed.types)))
        # A step that moves whole rows, or reads packed bytes, takes an array of any type.
        if typed.unless or ("uint8" in types and not typed.chosen_by):
            types = ()
        choices = tuple(map(decode, listed(argument.choices)))
        is_vector = argument.kind == TAKES_VECTOR
        arguments[decode(name)] = Argument(types, typed.chosen_by == b"type", choices, is_vector)
    return arguments


def assume_arguments(builtin: str) -> dict[str, Argument]:
    """Stands in for the description that a 0.1.0 daemon cannot give. Later steps do not go here."""
    words, pixels = ("float32", "int32", "uint32"), ("float32", "float16", "uint16", "uint8")
    groups = {
        "positions points heights normals matrices c depth": Argument(("float32",)),
        "colors": Argument(() if builtin == "cloud" else ("float32",)),
        "count dropped flags": Argument(("uint32", "int32")),
        "values output_values": Argument(words),
        "intrinsics pose ripple background eye target": Argument(is_vector=True),
    }
    for builtins, names, types in [
        ("depth cloud terrain_load", "depth", pixels),
        ("sum min max scan sort", "input output result", words),
        ("matmul", "a b", pixels[:2]),
    ]:
        if builtin in builtins.split():
            groups |= {names: Argument(types, True), "type": Argument(choices=types)}
    if builtin == "sum":
        groups["result"] = Argument(("float32", "int64", "uint64"), True)
    return {name: argument for names, argument in groups.items() for name in names.split()}


def find_arguments(channel: Channel, builtin: str) -> dict[str, Argument]:
    with channel.lock:
        if builtin not in channel.signatures:
            described = {decode(one[0].name): one[0] for one in listed(channel.get_builtins())}
            if described and builtin not in described:
                return {}  # the daemon will refuse the step by name
            found = read_arguments(described[builtin]) if described else assume_arguments(builtin)
            channel.signatures[builtin] = found
        arguments: dict[str, Argument] = channel.signatures[builtin]
        return arguments


class Signature(Protocol):
    def is_bound(self, name: str, value: object) -> bool:
        """Whether the argument is a range of a buffer, and not a value."""

    def check(self, name: str, value: object) -> None:
        """Refuses a buffer or a value that the step would misread."""


class BuiltinSignature:
    def __init__(self, channel: Channel, builtin: str, given: Mapping[str, object]) -> None:
        """Settles the step's `type`, if it has one: the one given, or else that of its input."""
        self.builtin = builtin
        self.arguments = find_arguments(channel, builtin)
        self.choices = self.arguments.get("type", Argument()).choices
        first = next(
            (given.get(name) for name, one in self.arguments.items() if one.follows_type), None
        )
        stated = given.get("type")
        if stated is None and isinstance(first, Buffer | np.ndarray):
            stated = None if getattr(first, "_is_raw", False) else first.dtype.name
            if (
                first.dtype.kind != "f"
                and "int32" in self.choices
                and stated not in (None, "uint32")
            ):
                stated = "int32"
        self.type = next((one for one in self.choices if one == stated), None)
        if self.choices and not self.type:
            self.type = self.choices[0]

    def is_bound(self, name: str, value: object) -> bool:
        if isinstance(value, np.ndarray) and not self.arguments.get(name, Argument()).is_vector:
            return value.ndim > 0 or find_mapping(value) is not None
        return isinstance(value, Buffer)

    def types(self, name: str) -> tuple[DType, ...]:
        """Those that a bound argument may have. If there are none, any will do."""
        argument = self.arguments.get(name, Argument())
        if argument.follows_type:
            return (np.dtype(argument.types[self.choices.index(self.type)]),)
        return tuple(map(np.dtype, argument.types))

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
        if name == "type" and self.type and value != self.type:
            raise invalid(f"{self.builtin} cannot have the type {value!r} here")
        if not isinstance(value, Buffer) or value._is_raw or value.texture or value.dtype.names:
            return
        if (types := self.types(name)) and value.dtype not in types:
            wanted = " or ".join(map(str, types))
            raise invalid(f"{self.builtin}: '{name}' takes {wanted} here, not {value.dtype}")
