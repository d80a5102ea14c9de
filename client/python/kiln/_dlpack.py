"""DLPack, by which PyTorch, CuPy and JAX take each other's memory."""

from ctypes import POINTER, Structure, byref, c_int32, c_int64, c_uint8, c_uint16, c_uint64

from ._arrays import DType, Shape
from ._native import glue_capsule, members

CPU, CUDA = 1, 2  # types of device
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}  # by NumPy's kind


class Tensor(Structure):
    _fields_ = (
        ("data", c_uint64),
        *members(c_int32, "device_type device_id axes"),
        *members(c_uint8, "type_code type_bits"),
        ("type_lanes", c_uint16),
        *members(POINTER(c_int64), "shape strides"),
        ("byte_offset", c_uint64),
    )


def capsule(
    address: int, device: tuple[int, int], dtype: DType, shape: Shape, owner: object
) -> object:
    """An array in C order. `owner` lives until the capsule's consumer is done with it."""
    if dtype.kind not in TYPE_CODES or not dtype.isnative:
        raise BufferError(f"DLPack has no type for {dtype}")
    element = TYPE_CODES[dtype.kind], 8 * dtype.itemsize, 1
    tensor = Tensor(address, *device, len(shape), *element, (c_int64 * len(shape))(*shape))
    return glue_capsule(byref(tensor), owner)
