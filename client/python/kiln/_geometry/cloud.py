"""Point clouds as arrays or records, and the built-ins that thin them."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import FLOAT32, UINT8, UINT32, Array, DType, as_array, convert
from .._buffer import Buffer
from .._call import Call
from .._error import invalid
from .._future import Future

# By the names of the built-ins' arguments: each attribute's fields in a record, and its row's type
# and width on the GPU.
ATTRIBUTES: dict[str, tuple[tuple[str, ...], DType, int]] = {
    "points": (("x", "y", "z"), FLOAT32, 3),
    "normals": (("nx", "ny", "nz"), FLOAT32, 3),
    "point_colors": (("red", "green", "blue"), UINT8, 4),
}
OUTPUT_NAMES = {"points": "output", "normals": "output_normals", "point_colors": "output_colors"}


def record_type(attributes: Iterable[str]) -> DType:
    chosen = [ATTRIBUTES[name] for name in attributes]
    return np.dtype([(field, dtype) for fields, dtype, _ in chosen for field in fields])


def fill_records(records: Array, attributes: Mapping[str, Array]) -> None:
    for name, rows in attributes.items():
        for field, column in zip(ATTRIBUTES[name][0], rows.T, strict=False):
            records[field][: len(column)] = column


def split(cloud: ArrayLike | Buffer) -> dict[str, Array | Buffer]:
    """A cloud's attributes, as the GPU takes them."""
    if isinstance(cloud, Buffer) and cloud.dtype == FLOAT32 and cloud.shape[1:] == (3,):
        return {"points": cloud}
    array = as_array(cloud, "the cloud", records=True)
    names = set(array.dtype.names or ())
    if not names and array.shape[-1:] == (3,):
        return {"points": convert(array.reshape(-1, 3), FLOAT32, "the cloud")}
    if not names >= {"x", "y", "z"}:
        raise invalid(
            "a cloud is rows of three numbers, or records with x, y and z, "
            f"not {array.dtype} of shape {array.shape}"
        )
    attributes: dict[str, Array | Buffer] = {}
    for name, (fields, dtype, width) in ATTRIBUTES.items():
        if names >= set(fields):
            attributes[name] = rows = np.zeros((array.size, width), dtype)
            for index, field in enumerate(fields):
                rows[:, index] = convert(array[field].reshape(-1), dtype, f"the cloud's {field}")
    return attributes


def room_for(call: Call, name: str, count: int) -> Buffer:
    _, dtype, width = ATTRIBUTES[name]
    return call.zeros((count, width), dtype)


def start_downsample(call: Call, cloud: ArrayLike | Buffer, voxel: float) -> Future[Array]:
    attributes = split(cloud)
    outputs = {name: room_for(call, name, len(attributes["points"])) for name in attributes}
    count = call.zeros((), UINT32)
    call.job.builtin(
        "downsample",
        voxel=voxel,
        output_count=count,
        **{name: call.send_range(rows) for name, rows in attributes.items()},
        **{OUTPUT_NAMES[name]: buffer for name, buffer in outputs.items()},
    )
    means = {name: call.fetch(buffer) for name, buffer in outputs.items()}
    length = call.fetch(count)

    def gather() -> Array:
        kept = {name: rows[: int(length)] for name, rows in means.items()}
        if len(kept) == 1:
            return kept["points"].copy()  # so that the room for all the points is freed
        records = np.empty(int(length), record_type(kept))
        fill_records(records, kept)
        return records

    return call.start(gather)


def start_inliers(
    call: Call, cloud: ArrayLike | Buffer, radius: float, neighbors: int
) -> Future[Array]:
    points = split(cloud)["points"]
    buffer = call.zeros((len(points),), UINT32)
    call.job.builtin(
        "inliers", points=call.send_range(points), flags=buffer, radius=radius, neighbors=neighbors
    )
    flags = call.fetch(buffer)
    return call.start(lambda: flags != 0)
