"""What the bytes of each format in proto/texel.h mean, worked out from its Vulkan name."""

import re

import numpy as np
from harness import ROOT


def small_float(bits, mantissa_bits):
    exponent, fraction = bits >> mantissa_bits, bits % (1 << mantissa_bits) / (1 << mantissa_bits)
    return np.where(exponent > 0, (1 + fraction) * 2.0 ** (exponent - 15.0), fraction * 2.0**-14)


class Format:
    def __init__(self, name, stored, components, seen, vulkan):
        self.name, self.components = name, int(components)
        self.stored, self.seen = np.dtype(stored.lower()), np.dtype(seen.lower())
        self.meaning = vulkan.split("_")[1]
        self.channels = {"rgb10a2": 4, "r11g11b10f": 3}.get(name, self.components)

    def random(self, *shape):
        """Texels of any bits, but for infinity and NaN."""
        rng, shape = np.random.default_rng(list(self.name.encode())), (*shape, self.components)
        if self.stored.kind == "f":
            return rng.uniform(-8, 8, shape).astype(self.stored)
        span = np.iinfo(self.stored)
        texels = rng.integers(span.min, span.max, shape, self.stored, endpoint=True)
        if self.name == "r11g11b10f":
            texels &= ~np.uint32(1 << 10 | 1 << 21 | 1 << 31)
        return texels

    def decode(self, texels):
        """The four numbers that a kernel sees for each texel."""
        texels = texels.reshape(-1, self.components)
        if self.name == "rgb10a2":
            values = (texels >> [0, 10, 20, 30] & 1023) / [1023, 1023, 1023, 3]
        elif self.name == "r11g11b10f":
            values = small_float(texels >> [0, 11, 22] & 2047, np.array([6, 6, 5]))
        elif self.meaning in ("UNORM", "SNORM", "SRGB"):
            values = np.maximum(texels / np.iinfo(self.stored).max, -1)
        else:
            values = texels.astype("f8")
        if self.meaning == "SRGB":
            rgb = values[:, :3]
            values[:, :3] = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
        whole = np.tile([0.0, 0, 0, 1], (len(values), 1))
        whole[:, : self.channels] = values
        return whole

    def step(self, values):
        """How far from `values` the format may put them, rounding either way."""
        if self.name == "rgb10a2":
            return 1 / np.array([1023, 1023, 1023, 3])
        if self.name == "r11g11b10f":
            return np.abs(values) / 32
        if self.stored.kind == "f":
            return np.finfo(self.stored).eps * np.maximum(np.abs(values), 1)
        if self.meaning in ("UINT", "SINT"):
            return 0
        return (3 if self.meaning == "SRGB" else 1) / np.iinfo(self.stored).max


ROWS = re.findall(r"X\((\w+), (\w+), (\d), (\w+), (\w+)\)", (ROOT / "proto/texel.h").read_text())
FORMATS = {row[0]: Format(*row) for row in ROWS}
