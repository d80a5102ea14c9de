"""The depth job and the reductions, put together from blocks as one daemon would give them."""

import builtins
from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

import kiln
from kiln import Status

from ._blocks import Block, Source, Values, check_source, freeze, over_blocks, over_files, run_block
from ._daemons import run_pure

# The daemon's own limit: past it, float32 no longer tells neighbouring pixels apart.
LONGEST_SIDE = 2**24


def depth_of_block(
    options: dict[str, Any], gpu: kiln.Connection, block: Block, inputs: Sequence[Values]
) -> list[Values]:
    (maps,) = inputs
    if maps.ndim < 2 or options.get("intrinsics") is not None:
        return [gpu.depth(maps, **options)]
    positions = np.empty((*maps.shape, 3), np.float32)
    if maps.size:
        for frame in np.ndindex(maps.shape[:-2]):
            positions[frame] = gpu.depth(maps[frame], **options)
    positions[..., 0] += block.origin[-1]
    positions[..., 1] += block.origin[-2]
    return [positions]


def depth(maps: Source, **options: Any) -> Source:
    """Gives the positions of depth maps, with the options of `kiln.Connection.depth`.

    The last two axes are rows and columns, and any others count frames. Only files can give clouds.
    """
    check_source(maps)
    if not isinstance(maps, da.Array):
        return over_files(freeze(partial(depth_of_block, options)), [maps], None, 1)[0]
    if options.get("intrinsics") is not None:
        raise kiln.Error(Status.INVALID, "a cloud has no blocks: give its maps as a list of files")
    if maps.ndim < 2 or builtins.max(maps.shape[-2:]) > LONGEST_SIDE:
        raise kiln.Error(
            Status.INVALID,
            f"depth maps need rows and columns, up to {LONGEST_SIDE} of each, not {maps.shape}",
        )
    if options.pop("flip", False):
        maps = upside_down(maps)
    work = freeze(partial(depth_of_block, options))
    return over_blocks(work, [maps], maps.ndim, [(np.dtype(np.float32), (3,))])[0]


def upside_down(maps: da.Array) -> da.Array:
    """Reverses the order of the blocks, then the rows within each."""
    frames = (slice(None),) * (maps.ndim - 2)
    return maps.blocks[(*frames, slice(None, None, -1))].map_blocks(np.flip, -2, dtype=maps.dtype)


def reduce_block(
    operation: str, gpu: kiln.Connection, block: Block, inputs: Sequence[Values]
) -> list[Values]:
    """Gives the block's result as an array of one number, or of none if the block is empty."""
    (values,) = inputs
    if operation != "sum":
        return [np.array([getattr(gpu, operation)(values)] if values.size else [], values.dtype)]
    return [np.array([gpu.sum(values)], object)]  # Python's integers do not overflow


def combine(operation: str, results: Sequence[Sequence[Values]]) -> int | float:
    parts = [part for (part,) in results]
    if operation == "sum":
        total: int | float = builtins.sum(part[0] for part in parts)
        with np.errstate(over="ignore"):
            return float(np.float32(total)) if isinstance(total, float) else total
    types = sorted({part.dtype.name for part in parts})
    if len(types) > 1:
        raise kiln.Error(Status.INVALID, f"{operation} needs arrays of one type, not of {types}")
    # The daemon has the last word on NaN, on the two zeros and on having no elements at all.
    extreme: int | float = run_pure(lambda gpu: getattr(gpu, operation)(np.concatenate(parts)))
    return extreme


def reduce(operation: str, values: Source) -> Delayed:
    check_source(values)
    blocks = values.to_delayed().ravel() if isinstance(values, da.Array) else values
    work, run = freeze(partial(reduce_block, operation)), delayed(run_block, pure=True)
    results = [run(None, None, work, block) for block in blocks]
    return delayed(combine, pure=True)(operation, results)


def sum(values: Source) -> Delayed:
    """Gives the sum of all blocks or files. That of integers is exact."""
    return reduce("sum", values)


def min(values: Source) -> Delayed:
    """Gives the least element of all blocks or files, or NaN if there is one."""
    return reduce("min", values)


def max(values: Source) -> Delayed:
    """Gives the greatest element of all blocks or files, or NaN if there is one."""
    return reduce("max", values)
