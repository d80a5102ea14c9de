"""The daemon's built-in steps, on arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _draw
from ._arrays import (
    FLOAT16,
    FLOAT32,
    UINT32,
    WORDS,
    Array,
    Shape,
    as_array,
    as_dtype,
    as_words,
    convert,
    whole_numbers,
)
from ._buffer import Buffer, describe_texels, first_rows
from ._call import Call, Out, Target
from ._channel import Channel
from ._error import invalid
from ._future import Future
from ._geometry.cloud import start_downsample, start_inliers
from ._geometry.depth import FrameOptions, map_shape, start_cloud, start_grid
from ._geometry.volume import Mesh
from ._kernel import Kernel, PathLike, describe_kernel, load_kernel
from ._signature import BuiltinSignature
from ._texture import find_format

Operand = ArrayLike | Buffer
CUBE_FACES = 6


def operand(given: Operand, what: str) -> Array | Buffer:
    return given if isinstance(given, Buffer) else as_array(given, what)


def words(given: Operand, what: str) -> Array | Buffer:
    if not isinstance(given, Buffer):
        return as_words(as_array(given, what), what)
    if given.dtype not in WORDS:
        raise invalid(f"{what} is {given}, and must hold float32, int32 or uint32")
    return given


def flat(shape: Shape) -> Shape:
    return (math.prod(shape),)


def side(given: int, what: str) -> int:
    return whole_numbers([given], what, 2**24)[0]


class Builtins:
    """Each gives a Future. The connection's methods of the same names wait for it."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def kernel(
        self,
        path: PathLike | None = None,
        *,
        source: str | bytes | None = None,
        language: str | None = None,
        **options: Any,
    ) -> Future[Kernel]:
        """As Connection.kernel, without waiting for the compiler."""
        return load_kernel(
            self._channel, describe_kernel(path, source, language, **options), Kernel
        )

    def builtin(self, name: str, /, **arguments: object) -> Future[dict[str, Array]]:
        """Runs any built-in step. The result has an array for each `Out`."""
        call = Call(self._channel)
        given = dict(arguments)
        kinds = BuiltinSignature(self._channel, name, given)
        for key, value in arguments.items():
            if isinstance(value, Out):
                usual = (*kinds.types(key), FLOAT32)[0]
                dtype = usual if value.dtype is None else as_dtype(value.dtype)
                given[key] = call.zeros(whole_numbers(value.shape, "Out"), dtype)
            elif kinds.is_bound(key, value) and not isinstance(value, Buffer):
                given[key] = call.send(kinds.fitted(key, value))
        call.job.builtin(name, **given)
        outputs = {
            key: call.fetch(buffer)
            for key, buffer in given.items()
            if isinstance(arguments[key], Out) and isinstance(buffer, Buffer)
        }
        return call.start(lambda: outputs)

    def _one(
        self, builtin: str, result: str, shape: Shape, out: Target, /, **given: object
    ) -> Future[Any]:
        """A built-in with one result, of float32."""
        call = Call(self._channel)
        for key, value in given.items():
            if key in ("a", "b", "heights") and isinstance(value, np.ndarray | Buffer):
                given[key] = call.send_range(value)
        target = call.target(out, shape, FLOAT32, *given.values())
        call.job.builtin(builtin, **{result: target}, **given)
        array = call.deliver(target, out)
        return call.start(lambda: array)

    def depth(
        self,
        depth: Operand,
        *,
        offset: float | None = None,
        scale: float | None = None,
        flip: bool = False,
        linearize: Sequence[float] | None = None,
        reversed_z: bool = False,
        packed: str | None = None,
        intrinsics: Operand | None = None,
        distortion: ArrayLike | None = None,
        min_depth: float | None = None,
        max_depth: float | None = None,
        radial: bool = False,
        pose: ArrayLike | None = None,
        normals: bool = False,
        color: Operand | None = None,
        color_intrinsics: ArrayLike | None = None,
        color_distortion: ArrayLike | None = None,
        color_transform: ArrayLike | None = None,
        out: Target | tuple[Target, ...] = None,
    ) -> Future[Any]:
        """A depth map's (H, W, 3) grid or, with `intrinsics`, its (N, 3) cloud, as `kiln depth`."""
        options = FrameOptions(
            scale=scale,
            flip=flip,
            linearize=linearize,
            reversed_z=reversed_z,
            packed=packed,
            intrinsics=intrinsics,
            distortion=distortion,
            min_depth=min_depth,
            max_depth=max_depth,
            radial=radial,
            pose=pose,
            color=color,
            color_intrinsics=color_intrinsics,
            color_distortion=color_distortion,
            color_transform=color_transform,
        )
        call = Call(self._channel)
        if intrinsics is not None:
            if offset is not None:
                raise invalid("offset is for a grid; scale sets a cloud's unit")
            return start_cloud(call, options.send(call, depth), out, normals=normals)
        if normals:
            raise invalid("normals need intrinsics=(fx, fy, cx, cy)")
        if isinstance(out, tuple):
            raise invalid("a grid's out is one buffer or array")
        return start_grid(call, {**options.send(call, depth), "offset": offset}, out)

    def downsample(self, cloud: Operand, voxel: float) -> Future[Array]:
        """The mean of the points in each voxel, and of any normals and colours."""
        return start_downsample(Call(self._channel), cloud, voxel)

    def inliers(self, cloud: Operand, radius: float, neighbors: int) -> Future[Array]:
        """A bool for each point: whether at least `neighbors` others lie within `radius` of it."""
        return start_inliers(Call(self._channel), cloud, radius, neighbors)

    def _reduce(self, name: str, values: Operand, out: Target) -> Future[Any]:
        call, numbers = Call(self._channel), words(values, "the input")
        signature = BuiltinSignature(self._channel, name, {"type": numbers.dtype.name})
        result = call.target(out, (), signature.types("result")[0])
        call.job.builtin(name, input=call.send_range(numbers), result=result)
        number = call.deliver(result, out)
        return call.start(number.item if out is None else lambda: number)

    def sum(self, values: Operand, *, out: Target = None) -> Future[Any]:
        """Of all the elements. That of integers is exact."""
        return self._reduce("sum", values, out)

    def min(self, values: Operand, *, out: Target = None) -> Future[Any]:
        return self._reduce("min", values, out)

    def max(self, values: Operand, *, out: Target = None) -> Future[Any]:
        return self._reduce("max", values, out)

    def scan(
        self,
        values: Operand,
        *,
        exclusive: bool = False,
        repeatable: bool = False,
        out: Target = None,
    ) -> Future[Any]:
        """Running sums, flat. Int32 and uint32 wrap; other integers that would are refused."""
        given = operand(values, "the input")
        call, numbers = Call(self._channel), words(given, "the input")
        is_converted = given.dtype.itemsize != 4 and given.dtype.kind != "f"
        if is_converted and isinstance(numbers, np.ndarray):
            terms = numbers.reshape(-1)[: -1 if exclusive else None]
            convert(np.cumsum(terms, dtype="i8"), numbers.dtype, "the running sums")
        source = call.send_range(numbers)
        output = call.target(out, flat(numbers.shape), numbers.dtype, source)
        options = {"exclusive": bool(exclusive), "repeatable": bool(repeatable)}
        call.job.builtin("scan", input=source, output=output, **options)
        sums = call.deliver(output, out)
        return call.start(lambda: sums)

    def sort(self, values: Operand, *, descending: bool = False, out: Target = None) -> Future[Any]:
        """All the elements, flat, with NaN last."""
        call, keys = Call(self._channel), words(values, "the input")
        output = call.target(out, flat(keys.shape), keys.dtype)
        call.job.builtin(
            "sort", input=call.send_range(keys), output=output, descending=bool(descending)
        )
        ordered = call.deliver(output, out)
        return call.start(lambda: ordered)

    def sort_by(
        self,
        keys: Operand,
        values: Operand,
        *,
        descending: bool = False,
        out: tuple[Target, Target] = (None, None),
    ) -> Future[tuple[Any, Any]]:
        """A stable sort, in which a value moves with each key. Gives the keys and the values."""
        call = Call(self._channel)
        inputs = words(keys, "the keys"), words(values, "the values")
        if flat(inputs[0].shape) != flat(inputs[1].shape):
            raise invalid(f"the keys have shape {inputs[0].shape}, the values {inputs[1].shape}")
        if not isinstance(out, tuple) or len(out) != len(inputs):
            raise invalid("out is a pair: one for the keys, and one for the values")
        outputs = [
            call.target(to, flat(one.shape), one.dtype) for to, one in zip(out, inputs, strict=True)
        ]
        call.job.builtin(
            "sort",
            input=call.send_range(inputs[0]),
            values=call.send_range(inputs[1]),
            output=outputs[0],
            output_values=outputs[1],
            descending=bool(descending),
        )
        ordered = call.deliver(outputs[0], out[0]), call.deliver(outputs[1], out[1])
        return call.start(lambda: ordered)

    def compact(
        self, values: Operand, flags: Operand | None = None, *, out: Target = None
    ) -> Future[Any]:
        """As NumPy's `values[flags != 0]`. Without flags, the elements that are not zero."""
        call, numbers = Call(self._channel), words(values, "the input")
        marks = numbers if flags is None else operand(flags, "the flags")
        if numbers.shape[: len(marks.shape)] != marks.shape:
            raise invalid(f"flags of shape {marks.shape} do not fit an input of {numbers.shape}")
        row = numbers.shape[len(marks.shape) :]
        if isinstance(marks, np.ndarray):
            marks = np.asarray(marks != 0).astype(UINT32, order="C")
        source = call.send_range(numbers)
        output = call.target(out, flat(marks.shape) + row, numbers.dtype, source, marks)
        count = call.zeros((), UINT32)
        call.job.builtin(
            "compact",
            input=source,
            flags=None if marks is numbers else call.send_range(marks),
            width=math.prod(row),
            output=output,
            count=count,
        )
        kept, length = call.deliver(output, out), call.fetch(count)
        return call.start(lambda: first_rows(kept, int(length), row))

    def matmul(self, a: Operand, b: Operand, *, out: Target = None) -> Future[Any]:
        """As NumPy's `a @ b` for matrices and vectors, in float32."""
        left, right = operand(a, "a"), operand(b, "b")
        are_matrices = len(left.shape) in (1, 2) and len(right.shape) in (1, 2)
        if not are_matrices or left.shape[-1] != right.shape[0]:
            raise invalid(
                f"cannot multiply shape {left.shape} by {right.shape}: each needs one or two axes, "
                "and the first as many columns as the second has rows"
            )
        dtype = FLOAT16 if left.dtype.name == right.dtype.name == "float16" else FLOAT32
        return self._one(
            "matmul",
            "c",
            left.shape[:-1] + right.shape[1:],
            out,
            a=left if isinstance(left, Buffer) else convert(left, dtype, "a"),
            b=right if isinstance(right, Buffer) else convert(right, dtype, "b"),
            m=math.prod(left.shape[:-1]),
            k=right.shape[0],
            n=math.prod(right.shape[1:]),
        )

    def wave(
        self,
        resolution: int = 256,
        *,
        spacing: float = 0.25,
        amplitude: float = 3,
        time: float = 0,
        ripple: ArrayLike | None = None,
        out: Target = None,
    ) -> Future[Any]:
        """The wave grid's (N, N, 3) positions, as `kiln wave`."""
        size = side(resolution, "resolution")
        settings = {"spacing": spacing, "amplitude": amplitude, "time": time, "ripple": ripple}
        return self._one("wave", "positions", (size, size, 3), out, resolution=size, **settings)

    def terrain(self, size: int, *, seed: int = 0, out: Target = None) -> Future[Any]:
        """Fractal (N, N) heights within 0..1."""
        return self._one("terrain", "heights", (side(size, "size"),) * 2, out, size=size, seed=seed)

    def terrain_normals(
        self, heights: Operand, *, spacing: float = 1, amplitude: float = 1, out: Target = None
    ) -> Future[Any]:
        """The (H, W, 3) unit normals of a height map, with y up."""
        grid = operand(heights, "the heights")
        rows, columns = map_shape(grid.shape)
        return self._one(
            "terrain_normals",
            "normals",
            (rows, columns, 3),
            out,
            heights=grid if isinstance(grid, Buffer) else convert(grid, FLOAT32, "the heights"),
            width=columns,
            height=rows,
            spacing=spacing,
            amplitude=amplitude,
        )

    def planet(
        self,
        size: int = 65,
        *,
        level: int = 0,
        patch: tuple[int, int, int] | None = None,
        seed: int = 0,
        octaves: int | None = None,
        out: Target = None,
    ) -> Future[Any]:
        """A planet's (6, M, M) heights, or the (N, N) of the patch (face, x, y) at that level."""
        size, (level,) = side(size, "size"), whole_numbers([level], "level", 21)
        points = (max(size - 1, 0) << level) + 1
        settings = {"size": size, "level": level, "seed": seed, "octaves": octaves}
        if patch is None:
            return self._one("planet", "heights", (CUBE_FACES, points, points), out, **settings)
        if len(place := whole_numbers(patch, "patch")) != 3:
            raise invalid(f"patch is (face, x, y), not {patch!r}")
        face, x, y = place
        return self._one("planet", "heights", (size, size), out, face=face, x=x, y=y, **settings)

    def draw(
        self,
        /,
        positions: Operand | Mesh,
        *,
        picture: tuple[int, int] = (1280, 720),
        out: Target = None,
        **settings: object,
    ) -> Future[Any]:
        """A cloud, or a mesh with `triangles`, as an (H, W, 4) uint8 picture of the size (W, H).

        The positions may be a Mesh, or records with x, y and z. Colours and normals are used too.
        """
        call, settings = Call(self._channel), _draw.arguments(positions, settings)
        kinds = BuiltinSignature(self._channel, "draw", {})
        for key, value in settings.items():
            if kinds.is_bound(key, value):
                settings[key] = call.send(kinds.fitted(key, value))
        texels = whole_numbers(picture, "picture")[::-1]
        target = call.create(describe_texels(texels, find_format("rgba8"), "2d"))
        call.job.builtin("draw", to=target, **settings)
        pixels = call.deliver(target, out)
        return call.start(lambda: pixels)
