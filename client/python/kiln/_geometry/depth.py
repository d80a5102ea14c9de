"""Depth maps as grids and clouds, with the defaults of `kiln depth`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import FLOAT32, UINT8, UINT32, Array, DType, Shape, as_array, convert
from .._buffer import Buffer, array_for, filled, first_rows
from .._call import Call, Target
from .._error import invalid
from .._future import Future
from .cloud import ATTRIBUTES, fill_records, record_type

DEPTH_TYPES = tuple(map(np.dtype, ("float32", "float16", "uint16", "uint8")))  # sent unconverted

MILLIMETRES = 1000
PACKED_TOP_VALUE = 2**24 - 1
LENS_COEFFICIENTS = 8
NEGLIGIBLE_SKEW = 1e-4  # as a share of the focal length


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


def as_intrinsics(given: ArrayLike | Buffer | None, what: str) -> Array | None:
    """From four numbers, or from a camera's matrix or its transpose."""
    if given is None:
        return None
    numbers = as_array(given, what)
    if numbers.size == 4:
        return numbers
    if numbers.shape not in ((9,), (3, 3), (3, 4), (4, 4)):
        raise invalid(
            f"{what} takes 4 numbers, (fx, fy, cx, cy), or a 3x3 matrix, not shape {numbers.shape}"
        )
    matrix = numbers.reshape(3, 3) if numbers.ndim == 1 else numbers[:3, :3]
    (fx, skew, cx), (below, fy, cy), last = matrix if matrix[:2, 2].any() else matrix.T
    if below or last.tolist() != [0, 0, 1] or abs(skew) > NEGLIGIBLE_SKEW * abs(fx):
        raise invalid(f"{what} is not a matrix [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    return np.array([fx, fy, cx, cy])


def as_distortion(given: ArrayLike | None, what: str) -> Array | None:
    if given is None:
        return None
    numbers = as_array(given, what).reshape(-1)
    if numbers[LENS_COEFFICIENTS:].any():
        raise invalid(f"{what} has {numbers.size} numbers; the lens model ends with the eighth, k6")
    return numbers[:LENS_COEFFICIENTS] if numbers.any() else None


def as_pose(pose: ArrayLike | None, what: str) -> Array | None:
    if pose is None:
        return None
    matrix = as_array(pose, what)
    if matrix.shape not in ((3, 4), (4, 4), (12,), (16,)):
        raise invalid(f"{what} has shape {matrix.shape}, not 3 or 4 rows of 4 numbers")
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


@dataclass(frozen=True, kw_only=True)
class FrameOptions:
    """What a depth map's values mean, and the cameras that took it."""

    scale: float | None = None
    flip: bool = False
    linearize: Sequence[float] | None = None
    reversed_z: bool = False
    packed: str | None = None
    intrinsics: ArrayLike | Buffer | None = None

    # These need the intrinsics.
    distortion: ArrayLike | None = None
    min_depth: float | None = None
    max_depth: float | None = None
    radial: bool = False
    pose: ArrayLike | None = None
    color: ArrayLike | Buffer | None = None
    color_intrinsics: ArrayLike | None = None
    color_distortion: ArrayLike | None = None
    color_transform: ArrayLike | None = None

    def send(self, call: Call, depth: ArrayLike | Buffer) -> dict[str, Any]:
        """Sends the map and its colours, and gives the step's arguments. None leaves one out."""
        settings = self._send_map(call, depth)
        camera: dict[str, Any] = {
            "distortion": as_distortion(self.distortion, "distortion"),
            "min_depth": self.min_depth,
            "max_depth": self.max_depth,
            "radial": bool(self.radial) or None,
            "pose": as_pose(self.pose, "pose"),
            "color_intrinsics": as_intrinsics(self.color_intrinsics, "color_intrinsics"),
            "color_distortion": as_distortion(self.color_distortion, "color_distortion"),
            "color_transform": as_pose(self.color_transform, "color_transform"),
        }
        if self.intrinsics is None:
            for name, value in {**camera, "color": self.color}.items():
                if value is not None:
                    raise invalid(f"{name} and the like need intrinsics=(fx, fy, cx, cy)")
            return settings
        if self.color is not None:
            size: Shape = settings["height"], settings["width"]
            if self.color_intrinsics is not None:
                size = (*np.shape(self.color), 0, 0)[:2]
                camera |= {"color_height": size[0], "color_width": size[1]}
            camera["colors"] = call.send_range(as_colors(self.color, size))
        return {**settings, **camera, "intrinsics": as_intrinsics(self.intrinsics, "intrinsics")}

    def _send_map(self, call: Call, depth: ArrayLike | Buffer) -> dict[str, Any]:
        pixels = depth if isinstance(depth, Buffer) else as_array(depth, "the depth map")
        in_metres = self.intrinsics is not None and self.linearize is None
        scale, shape, packing = usual_scale(pixels.dtype, in_metres=in_metres), pixels.shape, None
        if self.packed is not None:
            if (
                self.packed not in ("rgb", "bgr")
                or pixels.dtype != UINT8
                or shape[2:] not in ((3,), (4,))
            ):
                raise invalid(
                    'packed is "rgb" or "bgr", for uint8 of shape (H, W, 3) or (H, W, 4), '
                    f"not {self.packed!r} for {pixels.dtype} of shape {shape}"
                )
            packing = self.packed + "a" * (shape[2] - 3)
            scale, shape = scale if in_metres else PACKED_TOP_VALUE, shape[:2]
        height, width = map_shape(shape)
        return {
            "depth": call.send_range(as_samples(pixels)),
            "height": height,
            "width": width,
            "packed": packing,
            "scale": scale if self.scale is None else self.scale,
            "flip": bool(self.flip),
            **planes(self.linearize, self.reversed_z),
        }


def start_grid(call: Call, settings: Mapping[str, Any], out: Target) -> Future[Any]:
    positions = call.target(out, (settings["height"], settings["width"], 3), FLOAT32)
    call.job.builtin("depth", positions=positions, **settings)
    grid = call.deliver(positions, out)
    return call.start(lambda: grid)


def start_cloud(
    call: Call, settings: Mapping[str, Any], out: Target | tuple[Target, ...], *, normals: bool
) -> Future[Any]:
    """`out` has room for every pixel. It is points, records, or one for each attribute."""
    room = settings["height"] * settings["width"]
    wanted = {"points": True, "normals": normals, "point_colors": "colors" in settings}
    names = [name for name, is_wanted in wanted.items() if is_wanted]
    records = None
    if isinstance(out, tuple):
        outs = out
        if len(names) == 1 or len(outs) != len(names):
            raise invalid("out is a tuple only with normals= or color=: the points, and then those")
    elif len(names) == 1:
        outs = (out,)
    else:
        outs, records = (None,) * len(names), array_for(out, (room,), record_type(names))
    targets = {
        name: call.target(one, (room, ATTRIBUTES[name][2]), ATTRIBUTES[name][1])
        for name, one in zip(names, outs, strict=True)
    }
    count = call.zeros((), UINT32)
    call.job.builtin("cloud", count=count, **targets, **settings)
    results = {
        name: call.deliver(targets[name], one) for name, one in zip(names, outs, strict=True)
    }
    length = call.fetch(count)

    def gather() -> Any:
        kept = {
            name: first_rows(results[name], int(length), ATTRIBUTES[name][2:]) for name in names
        }
        if records is None:
            return tuple(kept.values()) if isinstance(out, tuple) else kept["points"]
        fill_records(records.reshape(-1), kept)
        return first_rows(
            filled(out if isinstance(out, np.ndarray) else None, records), int(length), ()
        )

    return call.start(gather)
