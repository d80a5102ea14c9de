"""A sparse volume of signed distances, which depth frames are fused into."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import UINT8, UINT32, Array
from .._buffer import Buffer
from .._call import Call
from .._error import Error, Status, invalid
from .._future import Future
from .cloud import room_for
from .depth import FrameOptions

# These follow proto/volume.h.
HEADER = np.dtype(
    [
        *((name, "<u4") for name in ("kind", "capacity", "count", "additions")),
        ("voxel", "<f4"),
        ("truncation", "<f4"),
        ("attributes", "<u4"),
    ]
)
DISTANCES, HAS_COLORS = 0x3144534B, 1

USUAL_VOXEL = 0.01
FIRST_BYTES, NAMED_BYTES = 16 << 20, 256 << 20  # as `kiln fuse` has them


class Mesh(NamedTuple):
    vertices: Array  # (N, 3) float32
    triangles: Array  # (M, 3) uint32, anticlockwise as seen from outside
    normals: Array  # (N, 3) float32
    colors: Array | None  # (N, 3) uint8, if any frame had colours


def read_header(buffer: Buffer) -> Any:
    if buffer.dtype != UINT8 or len(buffer.shape) != 1 or len(buffer) < HEADER.itemsize:
        raise invalid(f"{buffer} is not a volume, which is a buffer of bytes")
    header = buffer[: HEADER.itemsize].read().view(HEADER)[0]
    if header["kind"] not in (0, DISTANCES):
        raise invalid(f"{buffer} holds something other than a volume for a mesh")
    return header


class Volume:
    """Made by Connection.volume. Its `buffer` is what the built-ins `fuse` and `mesh` take."""

    def __init__(
        self,
        buffer: Buffer,
        voxel: float | None,
        truncation: float | None,
        allocate: Callable[[int], Buffer],
        *,
        grows: bool,
    ) -> None:
        header = read_header(buffer)
        begun = {key: float(header[key]) for key in ("voxel", "truncation") if header["kind"]}
        self.buffer = buffer
        self.voxel = begun.get("voxel", USUAL_VOXEL) if voxel is None else voxel
        self.truncation = begun.get("truncation") if truncation is None else truncation
        self._allocate = allocate
        self._grows = grows
        self._lock = threading.Lock()  # no frame may go into a buffer that is being replaced

    @property
    def frames(self) -> int:
        """How many have been added, by any client."""
        return int(read_header(self.buffer)["additions"])

    def _start(self, depth: ArrayLike | Buffer, options: FrameOptions) -> Future[None]:
        if options.intrinsics is None:
            raise invalid("a frame needs intrinsics=(fx, fy, cx, cy), or a 3x3 matrix")
        call = Call(self.buffer._channel)
        sizes = {"voxel": self.voxel, "truncation": self.truncation}
        call.job.builtin("fuse", volume=self.buffer, **sizes, **options.send(call, depth))
        return call.start(lambda: None)

    def submit(self, depth: ArrayLike | Buffer, **options: Any) -> Future[None]:
        """As `add`, without waiting. If the volume is full the frame fails, and is not added."""
        with self._lock:
            return self._start(depth, FrameOptions(**options))

    def add(self, depth: ArrayLike | Buffer, **options: Any) -> None:
        """Fuses a frame. The options are those of Connection.depth that describe one."""
        with self._lock:
            while True:
                try:
                    return self._start(depth, FrameOptions(**options)).result()
                except Error as error:
                    if error.status != Status.NO_MEMORY or not self._grows:
                        raise
                call, larger = Call(self.buffer._channel), self._allocate(2 * len(self.buffer))
                call.job.builtin("volume_copy", to=larger, **{"from": self.buffer})
                call.start(lambda: None).result()
                self.buffer = larger

    def mesh(self, *, min_weight: int = 1) -> Mesh:
        """The surface where at least `min_weight` frames saw it. It may be empty."""
        volume = self.buffer
        if not self._grows:  # others may add to it between the two steps
            call, volume = Call(volume._channel), self._allocate(len(volume))
            call.job.copy(volume, self.buffer)
            call.start(lambda: None).result()
        with self._lock:
            counts, _ = extract(volume, min_weight, None)
            _, arrays = extract(volume, min_weight, counts)
            has_colors = read_header(volume)["attributes"] & HAS_COLORS
        colors = arrays["point_colors"][:, :3] if has_colors else None
        return Mesh(arrays["vertices"], arrays["triangles"], arrays["normals"], colors)


def extract(
    volume: Buffer, min_weight: int, room: list[int] | None
) -> tuple[list[int], dict[str, Array]]:
    """The numbers of vertices and triangles and, given the room for them, their arrays."""
    call = Call(volume._channel)
    counter = call.zeros((2,), UINT32)
    outputs = {}
    if room:
        outputs = {name: room_for(call, name, room[0]) for name in ("normals", "point_colors")}
        outputs["vertices"] = room_for(call, "points", room[0])
        outputs["triangles"] = call.zeros((room[1], 3), UINT32)
    counters = {"count": counter[:1], "triangle_count": counter[1:]}
    call.job.builtin("mesh", volume=volume, min_weight=min_weight, **counters, **outputs)
    counts = call.fetch(counter)
    arrays = {name: call.fetch(buffer) for name, buffer in outputs.items()}
    return call.start(lambda: (counts.tolist(), arrays)).result()
