"""Gives a kernel's resource a plain array, and makes an array of what the kernel leaves there."""

import math
from collections.abc import Callable

import numpy as np

from ._arrays import UINT32, Array, as_array, as_dtype, narrowed, whole_numbers
from ._buffer import Buffer, describe_texels, find_mapping
from ._call import Call, Out
from ._error import invalid
from ._layout import Resource
from ._native import BufferDesc
from ._texture import as_texels, choose_format, find_format, split_channels

Finish = Callable[[Array], Array]  # from the buffer's contents to the caller's array


def bind(call: Call, resource: Resource, value: object) -> tuple[Buffer, Finish | None]:
    """The buffer to bind and, if an array is to come back from it, how."""
    what = resource._what
    if resource.header:
        raise invalid(f"{what} starts with a header of {resource.header} bytes: give it a Buffer")
    has_texels = resource.texture or resource.kind == "typed_buffer"
    if isinstance(value, Out):
        return (blank_texels if has_texels else blank_elements)(call, resource, value)
    if resource.counter == "append":
        raise invalid(f"{resource._what} is appended to: give it kiln.Out(ROOM) or a Buffer")
    array = as_array(value, what, records=not has_texels)
    if find_mapping(array) and not resource.counter:
        shared = None if resource.texture else call.in_place(array)
        fits = shared is not None and resource._is_laid_out(array.dtype, array.shape)
        if shared is not None and fits and (array.flags.writeable or not resource.writable):
            return shared, None
        if resource.writable:
            raise invalid(
                f"{what} cannot be written in place. A shared array must be this connection's "
                "since its last reconnect, writeable, without gaps, at a multiple of 256 bytes, "
                f"and laid out as {resource.stride} bytes of {resource.dtype}"
            )
    buffer, finish = (send_texels if has_texels else send_elements)(call, resource, array)
    return buffer, finish if resource.writable else None


def send_elements(call: Call, resource: Resource, array: Array) -> tuple[Buffer, Finish]:
    if resource.raw:
        array = narrowed(array, resource._what)
    memory = resource._pack(array)
    buffer = call.write(call.create(BufferDesc(size=memory.size)), memory)
    if resource.counter == "consume":
        call.job.fill(buffer.counter, memory.size // resource.stride)
    dtype, shape = array.dtype, array.shape
    return buffer, lambda contents: resource._unpack_like(contents, dtype, shape)


def blank_elements(call: Call, resource: Resource, out: Out) -> tuple[Buffer, Finish]:
    shape = whole_numbers(out.shape, "Out")
    if resource.raw:
        dtype = UINT32 if out.dtype is None else as_dtype(out.dtype)
        size = math.prod(shape) * dtype.itemsize
        buffer = call.create(describe_bytes(size + -size % 4))
        return buffer, lambda contents: resource._unpack_like(contents, dtype, shape)
    if out.dtype is not None and as_dtype(out.dtype) != resource.dtype.base:
        raise invalid(f"{resource._what} holds {resource.dtype}, not {np.dtype(out.dtype)}")
    buffer = call.create(describe_bytes(math.prod(shape) * resource.stride))
    if resource.counter == "append":
        return buffer, resource.unpack
    return buffer, lambda contents: resource.unpack(contents).reshape(shape + resource.dtype.shape)


def describe_bytes(size: int) -> BufferDesc:
    return BufferDesc(size=whole_numbers(size, "the size in bytes")[0])


def send_texels(call: Call, resource: Resource, array: Array) -> tuple[Buffer, Finish]:
    kind, shape = resource.texture, array.shape
    texels, channels = split_channels(shape, kind, resource._what)
    if resource.format:
        texel = find_format(resource.format)
    else:
        texel = choose_format(array.dtype, resource.fields[0].dtype, channels, kind)
    stored = as_texels(array, texel, kind, resource._what)
    buffer = call.write(call.create(describe_texels(texels, texel, kind)), stored)
    kept = (*texels, texel.components)
    return buffer, lambda contents: contents.reshape(kept)[..., :channels].reshape(shape)


def blank_texels(call: Call, resource: Resource, out: Out) -> tuple[Buffer, Finish]:
    field, kind = resource.fields[0], resource.texture
    texels = whole_numbers(out.shape, "Out")
    stored = field.dtype if out.dtype is None else as_dtype(out.dtype)
    if resource.format:
        texel = find_format(resource.format)
    else:
        texel = choose_format(stored, field.dtype, field.scalars, kind)
    if out.dtype is not None and stored != texel.dtype:
        raise invalid(f"{resource._what} is stored as {texel.name} here, not as {stored}")
    buffer = call.create(describe_texels(texels if kind else (math.prod(texels),), texel, kind))
    shape = texel.array_shape(texels)
    if (field.scalars, texel.components) == (3, 4):
        return buffer, lambda contents: contents.reshape(shape)[..., :3]
    return buffer, lambda contents: contents.reshape(shape)


def appended(resource: Resource, elements: Array, count: int) -> Array:
    if count > len(elements):
        raise invalid(
            f"{count} were appended to {resource._what}, which has room for {len(elements)}"
        )
    return elements[:count]
