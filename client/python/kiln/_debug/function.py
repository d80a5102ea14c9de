"""Calls one HLSL function on arrays, through a kernel that is written around it."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Array, Shape, as_array
from .._call import Out
from .._error import Error, Status, invalid
from .._kernel import Kernel, PathLike

ENTRY = "KilnCall"
GROUP_THREADS = 64
ROW_THREADS = 1 << 16  # more calls than this take several rows of threads

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
TYPE = r"(?:unsigned\s+)?\w+(?:\s*<[^<>]*>)?"
PARAMETERS = r"\((?P<parameters>(?:[^()]|\([^()]*\))*)\)"
PARAMETER = re.compile(
    r"(?P<modifiers>(?:(?:in|out|inout|const|uniform|precise|row_major|column_major)\s+)*)"
    rf"(?P<type>{TYPE})\s*\b(?P<name>\w+)\s*(?::\s*\w+\s*)?(?P<default>=.*)?",
    re.DOTALL,
)
# A comma that is not inside the brackets of a type or a default value.
SEPARATOR = re.compile(r",(?![^()<>]*[)>])")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    is_input: bool
    is_output: bool
    has_default: bool


@dataclass(frozen=True)
class Declaration:
    result: str
    name: str
    parameters: tuple[Parameter, ...]

    def __str__(self) -> str:
        directions = {(True, False): "", (False, True): "out ", (True, True): "inout "}
        listed = (
            f"{directions[one.is_input, one.is_output]}{one.type} {one.name}"
            for one in self.parameters
        )
        return f"{self.result} {self.name}({', '.join(listed)})"


def enclose(
    path: PathLike | None, source: str | None, include_paths: PathLike | Sequence[PathLike]
) -> tuple[str, list[PathLike]]:
    """The text that the kernel is appended to, and the folders in which to find its includes."""
    folders = [include_paths] if isinstance(include_paths, str | os.PathLike) else [*include_paths]
    if (path is None) == (source is None):
        raise invalid("a function needs either a file or a source")
    if source is not None:
        return source, folders
    file = Path(path or "").absolute()
    if not file.is_file():
        raise Error(Status.NOT_FOUND, f"cannot read {path}: there is no such file")
    projects = [folder for folder in file.resolve().parents if (folder / "Assets").is_dir()]
    return f'#include "{file}"', [*folders, *projects]


def read_parameter(text: str, function: str) -> Parameter:
    if not (match := PARAMETER.fullmatch(text.strip())):
        raise invalid(
            f"cannot pass '{text.strip()}' to {function}: a parameter must be a number, a vector, "
            "a matrix or a struct, and have a name"
        )
    modifiers = set(match["modifiers"].split())
    is_output = bool(modifiers & {"out", "inout"})
    is_input = "out" not in modifiers or "in" in modifiers
    return Parameter(match["type"], match["name"], is_input, is_output, bool(match["default"]))


def read_declaration(match: re.Match[str]) -> Declaration:
    listed = match["parameters"].strip()
    parts = SEPARATOR.split(listed) if listed not in ("", "void") else []
    parameters = tuple(read_parameter(part, match["name"]) for part in parts)
    return Declaration(match["result"], match["name"], parameters)


def find_declaration(wanted: str, texts: Callable[[], list[str]]) -> Declaration:
    """`wanted` is a whole declaration, or a name that one of the texts defines."""
    if not wanted:
        raise invalid("a function needs its name")
    whole = rf"\s*(?P<result>{TYPE})\s*\b(?P<name>\w+)\s*{PARAMETERS}\s*;?\s*"
    if match := re.fullmatch(whole, wanted):
        return read_declaration(match)
    definition = re.compile(
        rf"\b(?P<result>{TYPE})\s*\b(?P<name>{re.escape(wanted)})\s*{PARAMETERS}\s*(?::\s*\w+\s*)?\{{"
    )
    matches = [match for text in texts() for match in definition.finditer(COMMENT.sub(" ", text))]
    found = list(dict.fromkeys(map(read_declaration, matches)))
    if not found:
        raise Error(
            Status.NOT_FOUND,
            f"no function '{wanted}' is defined in plain text: check its name, or give its whole "
            f"declaration, such as 'float {wanted}(float3 p)'",
        )
    if len(found) > 1:
        choices = " or ".join(f"'{one}'" for one in found)
        raise invalid(f"'{wanted}' has several forms, so give {choices} in place of its name")
    return found[0]


def write_kernel(declaration: Declaration, passed: int) -> str:
    """The kernel that calls the function with its first `passed` parameters."""
    buffers, before, after = [], [], []
    for index, parameter in enumerate(declaration.parameters[:passed]):
        value = f" = kiln_in{index}[kiln_call]" if parameter.is_input else ""
        before.append(f"{parameter.type} kiln_{parameter.name}_{value};")
        if parameter.is_input:
            buffers.append(f"StructuredBuffer<{parameter.type} > kiln_in{index};")
        if parameter.is_output:
            buffers.append(f"RWStructuredBuffer<{parameter.type} > kiln_out{index};")
            after.append(f"kiln_out{index}[kiln_call] = kiln_{parameter.name}_;")
    arguments = ", ".join(f"kiln_{one.name}_" for one in declaration.parameters[:passed])
    call = f"{declaration.name}({arguments});"
    if declaration.result != "void":
        buffers.append(f"RWStructuredBuffer<{declaration.result} > kiln_result;")
        call = f"kiln_result[kiln_call] = {call}"
    return f"""

#pragma kernel {ENTRY}
#line 1 "the call of {declaration.name}"
{" ".join(buffers)} uint kiln_calls; [numthreads({GROUP_THREADS}, 1, 1)] \
void {ENTRY}(uint2 kiln_id : SV_DispatchThreadID) {{ \
uint kiln_call = kiln_id.y * {ROW_THREADS} + kiln_id.x; \
if (kiln_call < kiln_calls) {{ {" ".join([*before, call, *after])} }} }}
"""


class Function:
    """An HLSL function. Call it with an array for each input, and the file's globals by name.

    An array's last axes are its parameter's, such as 3 for a float3, and the others broadcast as in
    NumPy. The result is an array, or a tuple of the returned value and each `out` and `inout`.
    """

    def __init__(self, declaration: Declaration, load: Callable[[str, str], Kernel]) -> None:
        self._declaration = declaration
        self._load = load
        self._kernels: dict[int, Kernel] = {}
        self._kernel(len(declaration.parameters))

    def __repr__(self) -> str:
        return f"<kiln.Function {self._declaration}>"

    def __call__(self, /, *inputs: ArrayLike, **globals: object) -> Any:
        parameters = self._declaration.parameters[: self._count_passed(len(inputs))]
        kernel = self._kernel(len(parameters))
        indices = [index for index, parameter in enumerate(parameters) if parameter.is_input]
        arrays = {
            f"kiln_in{index}": (as_array(value, parameters[index].name, records=True), index)
            for index, value in zip(indices, inputs, strict=True)
        }
        shapes = {
            name: self._outer_shape(kernel, name, array, parameters[index])
            for name, (array, index) in arrays.items()
        }
        shape = self._broadcast(shapes)
        given = {
            name: np.broadcast_to(array, shape + array.shape[len(shapes[name]) :])
            for name, (array, _) in arrays.items()
        }
        names = ["kiln_result"] * (self._declaration.result != "void")
        names += [f"kiln_out{index}" for index, one in enumerate(parameters) if one.is_output]
        calls = math.prod(shape)
        results = kernel(
            {**globals, **given, **dict.fromkeys(names, Out(shape)), "kiln_calls": calls},
            threads=(min(calls, ROW_THREADS), -(-calls // ROW_THREADS)),
        )
        outputs = tuple(results[name][()] for name in names)
        return outputs[0] if len(outputs) == 1 else outputs or None

    def _count_passed(self, inputs: int) -> int:
        """How many parameters a call has. Those at the end that have defaults may be left out."""
        parameters = self._declaration.parameters
        for count in range(len(parameters), -1, -1):
            if sum(one.is_input for one in parameters[:count]) == inputs:
                return count
            if count == 0 or not parameters[count - 1].has_default:
                break
        wanted = sum(one.is_input for one in parameters)
        raise invalid(f"{self._declaration} takes {wanted} inputs, not {inputs}")

    def _kernel(self, passed: int) -> Kernel:
        if passed not in self._kernels:
            self._kernels[passed] = self._load(write_kernel(self._declaration, passed), ENTRY)
        return self._kernels[passed]

    def _outer_shape(self, kernel: Kernel, name: str, array: Array, parameter: Parameter) -> Shape:
        element = kernel.resources[name].dtype
        if element.names and not array.dtype.names:
            raise invalid(f"'{parameter.name}' is a struct, so it takes records of {element}")
        outer = array.ndim - len(element.shape)
        if outer < 0 or array.shape[outer:] != element.shape:
            raise invalid(
                f"'{parameter.name}' is a {parameter.type}, so its array's shape ends in "
                f"{element.shape}, and {array.shape} does not"
            )
        return array.shape[:outer]

    def _broadcast(self, shapes: Mapping[str, Shape]) -> Shape:
        try:
            return np.broadcast_shapes(*shapes.values())
        except ValueError:
            listed = " and ".join(map(str, shapes.values()))
            raise invalid(f"{self._declaration}: {listed} calls do not broadcast") from None
