"""Runs compute jobs on the GPU of a Kiln daemon.

with kiln.connect() as gpu:
    positions = gpu.depth(depth_map)
"""

from . import _native
from ._buffer import Buffer, Export
from ._builtins import Builtins
from ._call import Out
from ._connection import Connection, Info, connect
from ._debug.function import Function
from ._debug.report import Finding, Report, SanitizerError
from ._error import Error, KernelWarning, Status
from ._future import Future
from ._geometry.volume import Mesh, Volume
from ._job import Job, Step
from ._kernel import Kernel, pack
from ._layout import Field, Resource
from ._named import Named
from ._stream import Frame, Stream
from ._values import FRAME, TIME
from ._watch import Snapshot, Watch

__version__: str = _native.library.kiln_version().decode()

__all__ = [
    "FRAME",
    "TIME",
    "Buffer",
    "Builtins",
    "Connection",
    "Error",
    "Export",
    "Field",
    "Finding",
    "Frame",
    "Function",
    "Future",
    "Info",
    "Job",
    "Kernel",
    "KernelWarning",
    "Mesh",
    "Named",
    "Out",
    "Report",
    "Resource",
    "SanitizerError",
    "Snapshot",
    "Status",
    "Step",
    "Stream",
    "Volume",
    "Watch",
    "connect",
    "pack",
]
