"""Builds the graphs that run one piece of work on every block of some arrays, or on every file."""

import hashlib
import itertools
import math
import os
import pickle
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import getitem
from typing import Any, TypeAlias, TypeGuard

import cloudpickle
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph
from numpy.typing import ArrayLike, NDArray

import kiln
from kiln import Status

from ._daemons import run_pure

Values = NDArray[Any]
Source: TypeAlias = da.Array | Sequence[Delayed]


@dataclass(frozen=True)
class Block:
    """Where one block lies in its array. A file is a block whose origin is zeros."""

    origin: tuple[int, ...]
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)


# Takes the block of each source, and gives that of each output.
Work = Callable[[kiln.Connection, Block, Sequence[Values]], Sequence[Values]]


def is_source(value: object) -> TypeGuard[Source]:
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, Delayed) for item in value)
    return isinstance(value, da.Array)


def check_source(value: object) -> None:
    if not is_source(value):
        raise kiln.Error(
            Status.INVALID,
            f"this {type(value).__name__} is neither a Dask array nor a list of delayed arrays: "
            "use dask.array.from_array or kiln.dask.files",
        )


def read_file(read: Callable[[Any], ArrayLike], path: str | os.PathLike[str]) -> Values:
    try:
        values = np.asarray(read(path))
    except (OSError, ValueError, EOFError) as error:
        status = Status.NOT_FOUND if isinstance(error, FileNotFoundError) else Status.INVALID
        raise kiln.Error(status, f"cannot read '{path}': {error}") from error
    if values.dtype.kind not in "biufV":
        raise kiln.Error(Status.INVALID, f"'{path}' is not one array of numbers: give a read=")
    return values


def files(
    paths: Iterable[str | os.PathLike[str]], read: Callable[[Any], ArrayLike] = np.load
) -> list[Delayed]:
    """Gives a delayed array for each file, which a worker gets by calling `read` with its path."""
    if isinstance(paths, str | os.PathLike):
        raise kiln.Error(Status.INVALID, f"files() takes a list of paths, not the one '{paths}'")
    # Not pure, because a file may have changed since an earlier call.
    arrays = [delayed(read_file, pure=False)(read, path) for path in paths]
    if not arrays:
        raise kiln.Error(Status.INVALID, "the list of files is empty")
    return arrays


def freeze(work: Work, *, is_repeatable: bool = True) -> Delayed:
    """Makes a task that all blocks share, and whose key hashes the very bytes that travel.

    So nothing that the caller changes later can come apart from the key. Work that depends on what
    a daemon holds is not repeatable, and gets a key of its own.
    """
    data = cloudpickle.dumps(work)
    token = hashlib.sha256(data).hexdigest() if is_repeatable else uuid.uuid4().hex
    return delayed(pickle.loads)(data, dask_key_name=f"kiln-work-{token}")


def run_block(
    origin: tuple[int, ...] | None, axes: int | None, work: Work, *blocks: ArrayLike
) -> Sequence[Values]:
    if any(np.ma.is_masked(block) for block in blocks):
        raise kiln.Error(Status.INVALID, "a GPU knows no masks: fill the masked values first")
    inputs = [np.asarray(block) for block in blocks]
    shape = inputs[0].shape[:axes]
    block = Block(origin or (0,) * len(shape), shape)
    return run_pure(lambda gpu: work(gpu, block, inputs))


def over_files(
    work: Delayed, sources: Sequence[Sequence[Delayed]], axes: int | None, outputs: int
) -> list[list[Delayed]]:
    lengths = [len(source) for source in sources]
    if len(set(lengths)) > 1:
        raise kiln.Error(Status.INVALID, f"the lists of files differ in length: {lengths}")
    run = delayed(run_block, pure=True)
    results = [run(None, axes, work, *inputs) for inputs in zip(*sources, strict=True)]
    return [[result[output] for result in results] for output in range(outputs)]


def cut_alike(arrays: Sequence[da.Array], axes: int) -> list[da.Array]:
    """Cuts each array's leading axes as the first's are cut, and its other axes not at all."""
    shape, chunks = arrays[0].shape[:axes], arrays[0].chunks[:axes]
    for array in arrays:
        if math.isnan(array.size):
            raise kiln.Error(
                Status.INVALID, "an array's shape is unknown: call its compute_chunk_sizes()"
            )
        if array.shape[:axes] != shape or not 0 <= axes <= array.ndim:
            raise kiln.Error(
                Status.INVALID,
                f"an array of shape {array.shape} does not begin with the {axes} axes {shape}",
            )
    return [array.rechunk(chunks + (-1,) * (array.ndim - axes)) for array in arrays]


def over_blocks(
    work: Delayed,
    arrays: Sequence[da.Array],
    axes: int,
    outputs: Sequence[tuple[np.dtype[Any], tuple[int, ...]]],
) -> list[da.Array]:
    """`outputs` has the type of each result, and the shape of one of its elements."""
    arrays = cut_alike(arrays, axes)
    chunks = arrays[0].chunks[:axes]
    starts = [[0, *itertools.accumulate(sizes)] for sizes in chunks]
    name = f"kiln-{tokenize(work.key, axes, [array.name for array in arrays])}"
    tasks = {}
    for index in np.ndindex(arrays[0].numblocks[:axes]):
        origin = tuple(int(start[i]) for start, i in zip(starts, index, strict=True))
        keys = [(array.name, *index, *[0] * (array.ndim - axes)) for array in arrays]
        tasks[(name, *index)] = (partial(run_block, origin, axes), work.key, *keys)
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[work, *arrays])

    results = []
    for number, (dtype, element) in enumerate(outputs):
        part = f"output{number}-{name}"
        picks = {(part, *key[1:], *[0] * len(element)): (getitem, key, number) for key in tasks}
        whole = HighLevelGraph({**graph.layers, part: picks}, {**graph.dependencies, part: {name}})
        results.append(da.Array(whole, part, chunks + tuple((n,) for n in element), dtype))
    return results
