"""Depth maps as grids and clouds, with the defaults of `kiln depth`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import FLOAT32, UINT8, UINT32, Array, DType, Shape, as_array, convert
from ._buffer import Buffer, array_for, filled, first_rows
from ._call import Call, Target
from ._error import invalid
from ._future import Future

DEPTH_TYPES = tuple(map(np.dtype, ("float32", "float16", "uint16", "uint8")))  # sent unconverted

MILLIMETRES = 1000
COLORED_POINT = np.dtype(
    [*((name, FLOAT32) for name in "xyz"), *((name, UINT8) for name in ("red", "green", "blue"))]
)


def usual_scale(stored: DType, *, in_metres: bool) -> float:
    if stored.kind not in "iu":
        return 1
    if in_metres:
        return MILLIMETRES
    return {1: 255, 2: 65535}.get(stored.itemsize, 1)


def map_shape(given: Shape) -> Shape:
    """Without the axes of size 1 that models add for a batch and a channel."""
    shape = given[:-1] if len(given) > 2 and given[-1] == 1 else given
    while len(shape) > 2 and shape[0] == 1:
        shape = shape[1:]
    if len(shape) != 2 or 0 in shape:
        raise invalid(f"a map's shape is (H, W), (H, W, 1) or (1, H, W), with pixels, not {given}")
    return shape


def as_samples(pixels: Array | Buffer) -> Array | Buffer:
    if isinstance(pixels, Buffer):
        return pixels
    native = pixels.dtype.newbyteorder("=")
    return convert(pixels, native if native in DEPTH_TYPES else FLOAT32, "the depth map")


def planes(linearize: Sequence[float] | None, reversed_z: bool) -> dict[str, object]:
    if linearize is None:
        if reversed_z:
            raise invalid("reversed_z needs linearize=(near, far)")
        return {}
    pair = as_array(linearize, "linearize")
    if pair.shape != (2,) or not 0 < pair[0] < pair[1]:
        raise invalid(f"linearize is (near, far) with 0 < near < far, not {linearize!r}")
    return {"near": pair[0], "far": pair[1], "reversed_z": bool(reversed_z)}


def as_pose(pose: ArrayLike | None) -> Array | None:
    if pose is None:
        return None
    matrix = as_array(pose, "pose")
    if matrix.shape not in ((3, 4), (4, 4), (12,), (16,)):
        raise invalid(f"pose has shape {matrix.shape}, not 3 or 4 rows of 4 numbers")
    return matrix if matrix.size == 16 else np.append(matrix, [0, 0, 0, 1])


def as_colors(color: ArrayLike | Buffer, shape: Shape) -> Array | Buffer:
    """As RGBA bytes. A buffer that holds anything else is read, and converted here."""
    if isinstance(color, Buffer) and (color.dtype, color.shape) == (UINT8, (*shape, 4)):
        return color
    picture = as_array(color, "color")
    if picture.shape not in (shape, (*shape, 3), (*shape, 4)) or picture.dtype.kind not in "iu":
        raise invalid(
            f"color is a grey, RGB or RGBA picture of integers and of shape {shape}, "
            f"not {picture.dtype} of shape {picture.shape}"
        )
    if picture.dtype.name == "uint16":
        picture = (picture.astype(UINT32) + 128) // 257
    colors = np.zeros((*shape, 4), UINT8)
    colors[..., :3] = convert(picture, UINT8, "color").reshape(*shape, -1)[..., :3]
    return colors


def start_grid(
    call: Call, shape: Shape, settings: Mapping[str, object], out: Target
) -> Future[Any]:
    positions = call.target(out, (*shape, 3), FLOAT32)
    call.job.builtin("depth", positions=positions, **settings)
    grid = call.deliver(positions, out)
    return call.start(lambda: grid)


def start_cloud(
    call: Call,
    shape: Shape,
    settings: Mapping[str, object],
    color: ArrayLike | Buffer | None,
    out: Target | tuple[Target, Target],
) -> Future[Any]:
    """`out` has room for every pixel. With colours it is records, or else points and RGBA."""
    room = shape[0] * shape[1]
    is_pair = isinstance(out, tuple)
    if color is None and is_pair:
        raise invalid("out is a pair, of points and their colours, only with color=")
    records = None if color is None or is_pair else array_for(out, (room,), COLORED_POINT)
    outs = out if isinstance(out, tuple) else (out if color is None else None, None)
    targets = {"points": call.target(outs[0], (room, 3), FLOAT32)}
    colors = None
    if color is not None:
        colors = call.send_range(as_colors(color, shape))
        targets["point_colors"] = call.target(outs[1], (room, 4), UINT8)
    count = call.zeros((), UINT32)
    call.job.builtin("cloud", colors=colors, count=count, **targets, **settings)
    results = [call.deliver(*pair) for pair in zip(targets.values(), outs, strict=False)]
    length = call.fetch(count)

    def gather() -> Any:
        kept = [
            first_rows(one, int(length), (width,))
            for one, width in zip(results, (3, 4), strict=False)
        ]
        if records is None:
            return tuple(kept) if is_pair else kept[0]
        columns = [*kept[0].T, *kept[1][:, :3].T]
        for name, column in zip(COLORED_POINT.names or (), columns, strict=True):
            records.reshape(-1)[name][: int(length)] = column
        return first_rows(
            filled(out if isinstance(out, np.ndarray) else None, records), int(length), ()
        )

    return call.start(gather)
