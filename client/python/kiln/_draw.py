"""Turns a cloud, as other calls and files give it, into the arguments of the draw step."""

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import UINT8, Array, as_array, convert
from ._buffer import Buffer
from ._error import invalid
from ._geometry.volume import Mesh

MEMBERS = {
    "positions": ("x", "y", "z"),
    "normals": ("nx", "ny", "nz"),
    "point_colors": ("red", "green", "blue"),
}


def split_records(records: Array) -> dict[str, object]:
    present = set(records.dtype.names or ())
    if not present.issuperset(MEMBERS["positions"]):
        raise invalid(f"the positions are records without x, y and z: {records.dtype}")
    return {
        argument: np.stack([records[name] for name in names], axis=-1)
        for argument, names in MEMBERS.items()
        if present.issuperset(names)
    }


def four_bytes_each(colors: Array) -> Array:
    """The step takes four bytes for each colour, and a picture or a PLY file often has three."""
    if colors.dtype.kind == "f":
        raise invalid("'point_colors' are bytes, 0 to 255; 'colors' takes four floats for each")
    if colors.ndim < 2 or colors.shape[-1] not in (3, 4):
        return colors
    padded = np.zeros((*colors.shape[:-1], 4), UINT8)
    padded[..., : colors.shape[-1]] = convert(colors, UINT8, "'point_colors'")
    return padded


def arguments(
    positions: ArrayLike | Buffer | Mesh, settings: dict[str, object]
) -> dict[str, object]:
    """What `settings` states wins over what the records hold."""
    if isinstance(positions, Mesh):
        parts: dict[str, object] = {"triangles": positions.triangles, "normals": positions.normals}
        if positions.colors is not None and "colors" not in settings:
            parts["point_colors"] = positions.colors
        return arguments(positions.vertices, parts | settings)
    points = positions
    if not isinstance(points, Buffer):
        points = as_array(points, "the positions", records=True)
    found: dict[str, object] = {"positions": points}
    if points.dtype.names:
        # Records are packed, so those on the GPU are split here too.
        found = split_records(points.read() if isinstance(points, Buffer) else points)
    elif points.shape[-1:] != (3,):
        raise invalid(f"the positions have shape {points.shape}, which does not end in 3")
    elif len(points.shape) == 3:
        found["width"] = points.shape[1]
    if "colors" in settings:
        found.pop("point_colors", None)
    found |= settings
    if isinstance(colors := found.get("point_colors"), np.ndarray):
        found["point_colors"] = four_bytes_each(colors)
    return found
