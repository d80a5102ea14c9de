"""A kernel's resources, and how arrays become their elements and come back."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import UINT8, Array, DType, Shape, as_array, convert, narrowed
from ._error import invalid
from ._native import (
    COUNTER_USES,
    RESOURCE_KINDS,
    TEXTURE_KINDS,
    TYPES,
    decode,
    decode_optional,
    listed,
)


@dataclass(frozen=True)
class Field:
    """A parameter, or a member of a resource's element: scalars of one type."""

    name: str
    aliases: tuple[str, ...]
    dtype: DType  # a shader's bool is a uint32
    sizes: Shape  # the count, rows and columns
    offset: int
    strides: Shape

    @classmethod
    def _read(cls, field: Any) -> "Field":
        return cls(
            decode(field.name),
            tuple(map(decode, listed(field.aliases))),
            np.dtype(TYPES[field.type].replace("bool", "uint32")),
            (field.count, field.rows, field.columns),
            field.offset,
            (field.array_stride, field.row_stride, field.column_stride),
        )

    @property
    def shape(self) -> Shape:
        return tuple(size for size in self.sizes if size > 1)

    @property
    def scalars(self) -> int:
        return math.prod(self.sizes)

    @cached_property
    def _is_dense(self) -> bool:
        """Whether it lies in memory as a NumPy array of its shape does."""
        return all(
            size == 1 or stride == math.prod(self.sizes[axis + 1 :]) * self.dtype.itemsize
            for axis, (size, stride) in enumerate(zip(self.sizes, self.strides, strict=True))
        )

    def _check_orientation(self, shape: Shape, what: str) -> None:
        _, rows, columns = self.sizes
        if rows > 1 and rows != columns and shape[-2:] == (columns, rows):
            raise invalid(f"{what} has {rows} rows of {columns}, and the array {columns} of {rows}")

    def _within(self, memory: Array, stride: int) -> Array:
        """A view of this field in each element of some bytes."""
        shape = (memory.size // stride, *self.sizes)
        if not shape[0]:
            return np.empty(shape, self.dtype)
        return np.ndarray(shape, self.dtype, memory, self.offset, (stride, *self.strides))

    def _column(self, records: Array, what: str) -> Array:
        """This field of a flat array of records. `lights[2].colour` may be nested there."""
        for name in (self.name, *self.aliases):
            if name in (records.dtype.names or ()):
                return records[name]
        column = records
        for index, name in re.findall(r"\[(\d+)\]|([^.\[]+)", self.name):
            if index and column.ndim > 1 and int(index) < column.shape[1]:
                column = column[:, int(index)]
            elif name in (column.dtype.names or ()):
                column = column[name]
            else:
                raise invalid(f"{what} lacks the field '{self.name}': it holds {records.dtype}")
        return column


@dataclass(frozen=True)
class Resource:
    """Something that a kernel binds. A buffer for it is `header` bytes, then its elements."""

    name: str
    aliases: tuple[str, ...]
    kind: str
    writable: bool
    header: int
    stride: int
    fields: tuple[Field, ...]
    counter: str | None
    texture: str | None
    format: str | None
    raw: bool

    @classmethod
    def _read(cls, resource: Any) -> "Resource":
        return cls(
            decode(resource.name),
            tuple(map(decode, listed(resource.aliases))),
            RESOURCE_KINDS[resource.kind],
            resource.writable,
            resource.header,
            resource.stride,
            tuple(Field._read(field[0]) for field in listed(resource.fields)),
            COUNTER_USES[resource.counter],
            TEXTURE_KINDS[resource.texture],
            decode_optional(resource.format),
            resource.raw,
        )

    @cached_property
    def dtype(self) -> DType:
        """One element: a scalar, a subarray, or a record, with the kernel's offsets if it can."""
        formats = [np.dtype((field.dtype, field.shape)) for field in self.fields]
        if self._is_bare:
            return formats[0]
        record: Any = {"names": [field.name for field in self.fields], "formats": formats}
        if all(field._is_dense for field in self.fields):
            record |= {"offsets": [field.offset for field in self.fields], "itemsize": self.stride}
        dtype: DType = np.dtype(record)
        return dtype

    def pack(self, data: ArrayLike) -> bytes:
        """The elements as the kernel lays them out, without the header."""
        return self._pack(as_array(data, self._what, records=True)).tobytes()

    def unpack(self, data: bytes | Array) -> Array:
        """The reverse of `pack`."""
        memory = np.frombuffer(data, UINT8)
        if not self.stride or memory.size % self.stride:
            raise invalid(f"{memory.size} bytes are not elements of {self.stride} for {self._what}")
        if self._is_bare:
            columns = self.fields[0]._within(memory, self.stride)
            return np.ascontiguousarray(columns).reshape(len(columns), *self.dtype.shape)
        elements = np.zeros(memory.size // self.stride, self.dtype)
        for field in self.fields:
            column = elements[field.name]
            column[...] = field._within(memory, self.stride).reshape(column.shape)
        return elements

    @property
    def _what(self) -> str:
        return f"'{self.name}'"

    @property
    def _is_bare(self) -> bool:
        return len(self.fields) == 1 and not self.fields[0].name

    @cached_property
    def _scalars(self) -> int:
        return sum(field.scalars for field in self.fields)

    @cached_property
    def _one_type(self) -> DType | None:
        types = {field.dtype for field in self.fields}
        return types.pop() if len(types) == 1 else None

    @cached_property
    def _padded(self) -> int:
        """How many numbers an element has, with its padding."""
        return self._scalars if self._one_type is None else self.stride // self._one_type.itemsize

    def _row_length(self, shape: Shape) -> int:
        """How many of a plain array's numbers make an element: `_scalars` or `_padded`."""
        scalars, padded, count = self._scalars, self._padded, math.prod(shape)
        if len(self.fields) == 1:
            self.fields[0]._check_orientation(shape, self._what)
        if any(math.prod(shape[axis:]) == scalars for axis in range(len(shape) + 1)):
            return scalars
        if len(shape) > 1 and shape[-1] == padded:
            return padded
        if len(shape) > 1 or count % scalars:
            raise invalid(f"shape {shape} does not fit {self._what}, of {scalars} numbers each")
        if padded > scalars and count and count % padded == 0:
            raise invalid(
                f"{self._what}: {count} numbers could be elements with or without padding; "
                f"give them the shape (N, {padded}) or (N, {scalars})"
            )
        return scalars

    def _is_laid_out(self, dtype: DType, shape: Shape) -> bool:
        """Whether such an array's memory is the kernel's elements as it stands."""
        if self.raw:
            return dtype.isnative and (bool(dtype.names) or dtype.itemsize <= 4)
        if dtype.names:
            members: Any = dtype.fields
            return dtype.itemsize == self.stride and all(
                field._is_dense
                and members.get(field.name) == (np.dtype((field.dtype, field.shape)), field.offset)
                for field in self.fields
            )
        if self._one_type is None or dtype != self._one_type:
            return False
        if self._padded > self._scalars:
            return len(shape) > 1 and self._row_length(shape) == self._padded
        return self._row_length(shape) > 0 and all(field._is_dense for field in self.fields)

    def _pack(self, array: Array) -> Array:
        """Bytes, which may be the array's own."""
        if self.raw:
            memory = narrowed(array, self._what).reshape(-1).view(UINT8)
            return np.pad(memory, (0, -memory.size % 4)) if memory.size % 4 else memory
        columns = self._record_columns(array.reshape(-1)) if array.dtype.names else None
        if columns is None:
            length = self._row_length(array.shape)
            if self._one_type is not None and self._is_laid_out(self._one_type, array.shape):
                return convert(array, self._one_type, self._what).reshape(-1).view(UINT8)
            ends = np.cumsum([field.scalars for field in self.fields])
            columns = np.split(array.reshape(-1, length), ends[:-1], axis=1)
        memory = np.zeros(len(columns[0]) * self.stride, UINT8)
        for field, column in zip(self.fields, columns, strict=True):
            what = f"{self._what}, field '{field.name}'" if field.name else self._what
            field._check_orientation(column.shape[1:], what)
            if math.prod(column.shape[1:]) != field.scalars:
                raise invalid(f"{what} has shape {field.shape}, not {column.shape[1:]}")
            target = field._within(memory, self.stride)
            target[...] = convert(column, field.dtype, what).reshape(target.shape)
        return memory

    def _record_columns(self, records: Array) -> list[Array]:
        if not self._is_bare:
            return [field._column(records, self._what) for field in self.fields]
        # A bare element, such as a vec3, has no names to match: it takes the numbers in order.
        parts = [
            convert(records[name], self.fields[0].dtype, self._what)
            for name in records.dtype.names or ()
        ]
        return [np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])]

    def _unpack_like(self, memory: Array, dtype: DType, shape: Shape) -> Array:
        """What the kernel left of an array: in the kernel's types, and in the array's shape."""
        if self.raw:
            return memory[: math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)
        if dtype.names:
            return self.unpack(memory).reshape(shape + self.dtype.shape)
        if self._one_type is None:
            return self.unpack(memory)
        if self._is_laid_out(self._one_type, shape):
            return memory.view(self._one_type).reshape(shape)
        count = memory.size // self.stride
        columns = [f._within(memory, self.stride).reshape(count, f.scalars) for f in self.fields]
        return np.hstack(columns).reshape(shape)
