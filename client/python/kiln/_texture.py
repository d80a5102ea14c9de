"""Texel formats, and the arrays that go with them."""

from dataclasses import dataclass

import numpy as np

from ._arrays import FLOAT32, Array, DType, Shape, convert
from ._error import invalid
from ._native import ALL_MIPS, TYPES, encode, library

# None is a typed buffer.
AXES = {None: 1, "1d": 1, "2d": 2, "3d": 3, "2d_array": 3, "cube": 3, "cube_array": 3}
CHANNELS = {1: "r", 2: "rg", 3: "rgb", 4: "rgba"}
FLOAT_ENDINGS = {"uint8": "8", "uint16": "16", "float16": "16f"}


@dataclass(frozen=True)
class Format:
    name: str
    dtype: DType
    components: int
    is_normalized: bool  # stored as integers, and seen as floats

    @property
    def has_floats(self) -> bool:
        """Whether a kernel sees floats."""
        return self.is_normalized or self.dtype.kind == "f"

    def array_shape(self, texels: Shape) -> Shape:
        return texels if self.components == 1 else (*texels, self.components)


def find_format(name: str) -> Format:
    found = library.kiln_format_find(encode(name))
    if not found:
        raise invalid(f"{name!r} is not a format such as 'rgba8' or 'r32f'")
    dtype = np.dtype(TYPES[found[0].type])
    is_normalized = dtype.kind != "f" and TYPES[found[0].shader_type] == "float32"
    return Format(name, dtype, found[0].components, is_normalized)


def choose_format(stored: DType, seen: DType, channels: int, kind: str | None) -> Format:
    """The format that holds an array's values for a kernel that sees them as `seen`."""
    if seen == FLOAT32:
        ending = FLOAT_ENDINGS.get(stored.name, "32f") if kind else "32f"
    else:
        ending = "32i" if seen.kind == "i" else "32ui"
    return find_format(CHANNELS[4 if kind and channels == 3 else channels] + ending)


def count_mips(mips: int | bool) -> int:
    """What a descriptor holds for a number of mip levels, or for True, which is all of them."""
    if isinstance(mips, bool):
        return ALL_MIPS if mips else 1
    if not isinstance(mips, int | np.integer) or not 0 < mips < ALL_MIPS:
        raise invalid(f"mips is True or a number of levels, not {mips!r}")
    return int(mips)


def split_channels(shape: Shape, kind: str | None, what: str) -> tuple[Shape, int]:
    axes = AXES[kind]
    if len(shape) == axes:
        return shape, 1
    if len(shape) == axes + 1 and shape[-1] in CHANNELS:
        return shape[:-1], shape[-1]
    raise invalid(
        f"{what} has shape {shape}, and a {kind or 'typed buffer'}'s texels have {axes} axes, "
        "with perhaps one more of 1 to 4 channels"
    )


def as_texels(array: Array, texel: Format, kind: str | None, what: str) -> Array:
    """The array as the format stores it. Three channels gain an opaque fourth."""
    texels, channels = split_channels(array.shape, kind, what)
    if texel.is_normalized and array.dtype.kind not in "iu":
        raise invalid(f"{what} holds {array.dtype}, and {texel.name} stores {texel.dtype}")
    array = convert(array, texel.dtype, what)
    if (channels, texel.components) == (3, 4):
        opaque = np.iinfo(texel.dtype).max if texel.is_normalized else 1
        return np.concatenate([array, np.full((*texels, 1), opaque, texel.dtype)], axis=-1)
    if channels != texel.components:
        raise invalid(f"{what} has {channels} channels, and {texel.name} has {texel.components}")
    return array.reshape(texel.array_shape(texels))
