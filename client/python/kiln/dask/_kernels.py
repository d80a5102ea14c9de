"""Kernels that travel with a graph, and mapping one over blocks or files."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection
from numpy.typing import DTypeLike

import kiln
from kiln import Status

from ._blocks import Block, Source, Values, check_source, freeze, is_source, over_blocks, over_files

Size = int | Sequence[int]


@dataclass(frozen=True)
class Kernel:
    """What any daemon needs to load a kernel: keywords for `kiln.Connection.kernel`."""

    keywords: Mapping[str, Any] = field(repr=False)


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    entry: str | None = None,
    constants: Mapping[str, float] | None = None,
    **options: Any,
) -> Kernel:
    """Reads a kernel and its includes, with the options of `kiln.pack`. It needs no daemon."""
    packed = {"source": kiln.pack(path, **options), "language": "packed"}
    return Kernel({**packed, "entry": entry, "constants": dict(constants or {})})


def named(
    name: str, *, entry: str | None = None, constants: Mapping[str, float] | None = None
) -> Kernel:
    """Stands for the kernel that each worker's daemon keeps under this name."""
    return Kernel({"name": name, "entry": entry, "constants": dict(constants or {})})


@dataclass(frozen=True)
class Named:
    """As an argument: a named buffer of each worker's daemon, which the kernel may only read."""

    name: str


@dataclass(frozen=True)
class Output:
    """As an argument: a result with an element for each of the block's.

    Give its `dtype` and the shape of an `element`, and it starts as zeros. Or give `initial`, and
    it starts as a copy of that array.
    """

    dtype: DTypeLike | None = None
    element: tuple[int, ...] = ()
    initial: Source | None = None

    def __post_init__(self) -> None:
        if (self.dtype is None) == (self.initial is None):
            raise kiln.Error(Status.INVALID, "an Output takes either a dtype or an initial array")
        if self.initial is not None:
            check_source(self.initial)


@dataclass
class Call:
    """A kernel with all of its arguments but the blocks, whose names are `inputs`."""

    kernel: Kernel
    inputs: list[str]
    outputs: list[str]
    arguments: dict[str, Any]

    def __call__(
        self, gpu: kiln.Connection, block: Block, inputs: Sequence[Values]
    ) -> list[Values]:
        given: dict[str, Any] = dict(zip(self.inputs, inputs, strict=True))
        forms = {name: self.form(name, block, given) for name in self.outputs}
        if block.size == 0:
            return [np.empty(shape, dtype) for dtype, shape in forms.values()]
        kernel = gpu.kernel(**self.kernel.keywords)  # from the daemon's cache, but for the first
        for name, value in self.arguments.items():
            if isinstance(value, Named):
                refuse_writing(kernel, name, value)
                given[name] = gpu.open(value.name)
            elif isinstance(value, Output):
                given[name] = kiln.Out(block.shape)
            else:
                given[name] = value(block) if callable(value) else value
        results = kernel(**given)
        return [take_output(results, name, *form) for name, form in forms.items()]

    def form(
        self, output: str, block: Block, inputs: Mapping[str, Values]
    ) -> tuple[np.dtype[Any], tuple[int, ...]]:
        if output in inputs:
            return inputs[output].dtype, inputs[output].shape
        declared = self.arguments[output]
        return np.dtype(declared.dtype), (*block.shape, *declared.element)


def refuse_writing(kernel: kiln.Kernel, name: str, buffer: Named) -> None:
    if any(it.writable and name in (it.name, *it.aliases) for it in kernel.resources.values()):
        raise kiln.Error(
            Status.INVALID,
            f"the kernel writes '{name}', the named buffer '{buffer.name}', but a mapped task may "
            "run twice: use kiln.dask.connection() in a task of your own",
        )


def take_output(
    results: Mapping[str, Values], name: str, dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Values:
    """Dask has been promised this type and shape, and would not notice another."""
    if name not in results:
        raise kiln.Error(Status.INVALID, f"'{name}' is an Output, but the kernel never writes it")
    result = results[name]
    if (result.dtype, result.shape) != (dtype, shape):
        raise kiln.Error(
            Status.INVALID,
            f"the kernel gives '{name}' as {result.dtype} {result.shape}, "
            f"but its Output says {dtype} {shape}",
        )
    return result


def map(
    kernel: Kernel,
    /,
    *,
    threads: Size | Callable[[Block], Size] | None = None,
    groups: Size | Callable[[Block], Size] | None = None,
    axes: int | None = None,
    **arguments: Any,
) -> Any:
    """Runs a kernel on each block or file, and gives its `Output`, or a tuple of several.

    An argument may be a Dask array, a list of delayed arrays, an `Output`, a `Named` buffer, a
    function of the `Block`, or a value for all blocks. The first array's leading `axes` make the
    blocks, and by default each of a block's elements gets a thread.
    """
    outputs = {name: value for name, value in arguments.items() if isinstance(value, Output)}
    arguments |= {name: it.initial for name, it in outputs.items() if it.initial is not None}
    sources = {name: value for name, value in arguments.items() if is_source(value)}
    others = {name: value for name, value in arguments.items() if name not in sources}
    check_arguments(sources, outputs, others.values())
    if threads is None and groups is None:
        threads = attrgetter("size")

    call = Call(kernel, [*sources], [*outputs], {**others, "threads": threads, "groups": groups})
    uses_names = "name" in kernel.keywords or any(isinstance(it, Named) for it in others.values())
    work = freeze(call, is_repeatable=not uses_names)
    first, *_ = arrays = [*sources.values()]
    if isinstance(first, da.Array):
        axes = first.ndim if axes is None else axes
        forms = [
            (np.dtype(it.dtype), it.element)
            if it.initial is None
            else (arguments[name].dtype, arguments[name].shape[axes:])
            for name, it in outputs.items()
        ]
        results: Sequence[Source] = over_blocks(work, arrays, axes, forms)
    else:
        results = over_files(work, arrays, axes, len(outputs))
    return results[0] if len(results) == 1 else tuple(results)


def check_arguments(
    sources: Mapping[str, Source], outputs: Mapping[str, Output], others: Iterable[Any]
) -> None:
    if not sources or not outputs:
        raise kiln.Error(Status.INVALID, "map needs a Dask array or a list of files, and an Output")
    if len({isinstance(source, da.Array) for source in sources.values()}) > 1:
        raise kiln.Error(Status.INVALID, f"{[*sources]} mix Dask arrays and lists of files")
    if any(is_dask_collection(value) for value in others):
        raise kiln.Error(Status.INVALID, "a value for all blocks cannot be lazy: compute it first")
