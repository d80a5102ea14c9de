"""Runs Kiln's jobs over the blocks of Dask arrays, or over files, on many daemons at once."""

from ._blocks import Block, files
from ._builtins import depth, max, min, sum
from ._daemons import Daemon, assign, connection
from ._kernels import Kernel, Named, Output, load, map, named

__all__ = [
    "Block",
    "Daemon",
    "Kernel",
    "Named",
    "Output",
    "assign",
    "connection",
    "depth",
    "files",
    "load",
    "map",
    "max",
    "min",
    "named",
    "sum",
]
