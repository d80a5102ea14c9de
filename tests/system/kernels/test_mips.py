"""Mip levels, held to docs/textures.md."""

import re

import kiln
import numpy as np
import pytest
from protocol import INVALID, OUT_OF_RANGE, read, refused
from steps import allocate
from texels import FORMATS
from wire import OPEN, PUBLISH

pytestmark = pytest.mark.filterwarnings("ignore::kiln.KernelWarning")

SHAPES = {
    "1d": (11,),
    "2d": (6, 13),
    "3d": (5, 2, 7),
    "2d_array": (3, 7, 4),
    "cube": (6, 6, 6),
    "cube_array": (12, 4, 4),
}


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def random(shape):
    return np.random.default_rng(list(shape)).random(shape, "f4")


def halved(level, axes):
    """The mean by area, worked out by cutting each texel into as many parts as the new side."""
    for axis in axes:
        old = level.shape[axis]
        new = max(old // 2, 1)
        parts = np.moveaxis(np.repeat(level, new, axis), axis, 0)
        level = np.moveaxis(parts.reshape(new, old, *parts.shape[1:]).mean(1), 0, axis)
    return level


def levels_of(texture):
    return [texture.mip(level).read() for level in range(texture.mips)]


def numbered(gpu, side=8, **options):
    """A texture whose level n holds n."""
    texture = gpu.texture(shape=(side, side), format="r32f", mips=True, **options)
    for level in range(texture.mips):
        texture.mip(level).write(np.full(texture.mip(level).shape, level, "f4"))
    return texture


@pytest.mark.parametrize("kind", SHAPES)
def test_each_level_is_the_mean_of_the_one_before(gpu, kind):
    wanted = random(SHAPES[kind])
    axes = range(1 if "array" in kind or "cube" in kind else 0, wanted.ndim)
    levels = levels_of(gpu.texture(wanted, kind=kind, mips=True))
    for level in levels:
        np.testing.assert_allclose(level, wanted, rtol=1e-5)
        wanted = halved(wanted, axes)
    assert [max(level.shape[axis] for axis in axes) for level in levels].count(1) == 1


@pytest.mark.parametrize(
    "name", ["r8", "rg16_snorm", "rgba8", "rgba16f", "rgba8_srgb", "rgb10a2", "r11g11b10f"]
)
def test_means_are_of_what_a_kernel_sees(gpu, name):
    form = FORMATS[name]
    texels = form.random(4, 6)
    second = gpu.texture(texels, format=name, mips=2).mip(1).read()
    wanted = halved(form.decode(texels).reshape(4, 6, 4), (0, 1)).reshape(-1, 4)
    assert (np.abs(form.decode(second) - wanted) <= form.step(wanted) + 1e-6).all()


def test_levels_start_at_zero_and_are_written_apart(gpu):
    texture = gpu.texture(shape=(5, 9), format="r8ui", mips=3)
    assert [level.shape for level in levels_of(texture)] == [(5, 9), (2, 4), (1, 2)]
    texture.mip(1).write(np.full((2, 4), 7, "u1"))
    assert [set(level.flat) for level in levels_of(texture)] == [{0}, {7}, {0}]
    with pytest.raises(kiln.Error, match="integers of r8ui"):
        texture.generate_mips()


def test_clear_and_copy_take_all_levels_or_one(gpu):
    source, target = numbered(gpu), gpu.texture(shape=(8, 8), format="r32f", mips=3)
    job = gpu.job()
    job.copy(target, source)
    job.builtin("clear", to=source, r=9)
    job.builtin("clear", to=source.mip(3), r=4)
    job.builtin("convert", to=source.mip(1), **{"from": source.mip(3)})
    job.run()
    assert [set(level.flat) for level in levels_of(target)] == [{0}, {1}, {2}]
    assert [set(level.flat) for level in levels_of(source)] == [{9}, {4}, {9}, {4}]


PYRAMID = """Texture2D<float> From; RWTexture2D<float> To;
[numthreads(1, 1, 1)] void Shrink(uint2 p : SV_DispatchThreadID) {
    To[p] = max(max(From[2 * p], From[2 * p + 1]),
                max(From[2 * p + uint2(1, 0)], From[2 * p + uint2(0, 1)]));
}"""


def test_a_kernel_reads_one_level_and_writes_the_next(gpu):
    depth, shrink = random((32, 32)), gpu.kernel(source=PYRAMID, language="hlsl")
    texture, job = gpu.texture(shape=(32, 32), format="r32f", mips=True), gpu.job()
    job.write(texture, depth)
    for level in range(5):
        to = texture.mip(level + 1)
        job.dispatch(shrink, From=texture.mip(level), To=to, threads=to.shape)
    job.read(texture.mip(4))
    job.read(texture.mip(-1))
    quarters, top = job.run()
    assert quarters.tolist() == depth.reshape(2, 16, 2, 16).max((1, 3)).tolist()
    assert top == depth.max()


SAMPLE = """Texture2D<float> T; SamplerState How; RWStructuredBuffer<float> Out;
[numthreads(1, 1, 1)] void Sample() {
    uint width, height, levels;
    T.GetDimensions(0, width, height, levels);
    Out[0] = levels;
    Out[1] = T.SampleLevel(How, 0.5, 1.25);
    Out[2] = T.SampleLevel(How, 0.5, 40);
    Out[3] = T.Load(int3(0, 0, 2));
    Out[4] = T.Load(int3(0, 0, 7));
    Out[5] = T.SampleGrad(How, 0.5, float2(1, 0), float2(0, 0.125));
}"""


@pytest.mark.parametrize(
    ("sampler", "between"), [("point_clamp", 1), ("linear_clamp", 1), ("TrilinearClamp", 1.25)]
)
def test_samplers_choose_levels(gpu, sampler, between):
    sample = gpu.kernel(source=SAMPLE, language="hlsl")
    got = sample(T=numbered(gpu), How=sampler, Out=kiln.Out(6), threads=1)["Out"]
    assert got == pytest.approx([4, between, 3, 2, 0, 3], abs=0.02)


def test_a_bound_level_is_all_that_a_kernel_sees(gpu):
    sample = gpu.kernel(source=SAMPLE, language="hlsl")
    got = sample(T=numbered(gpu).mip(1), How="trilinear_clamp", Out=kiln.Out(6), threads=1)["Out"]
    assert got.tolist() == [1, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(("gradient", "level"), [(1, 3), (0.5, 2), (0.25, 1)])
def test_anisotropy_keeps_the_level_of_equal_gradients(gpu, gradient, level):
    gradients = f"float2({gradient}, 0), float2(0, {gradient})"
    source = SAMPLE.replace("float2(1, 0), float2(0, 0.125)", gradients)
    sample = gpu.kernel(source=source, language="hlsl")
    got = sample(T=numbered(gpu), How="trilinear_repeat_aniso8", Out=kiln.Out(6), threads=1)["Out"]
    assert got[5] == pytest.approx(level, abs=0.5)


def test_anisotropy_takes_a_finer_level(gpu):
    mesa = re.match(r"llvmpipe Mesa (\d+)\.(\d+)", gpu.info().driver)
    if mesa and (int(mesa[1]), int(mesa[2])) < (26, 1):
        pytest.skip("Kiln filters without anisotropy on this driver")
    sample = gpu.kernel(source=SAMPLE, language="hlsl")
    got = sample(T=numbered(gpu), How="trilinear_repeat_aniso8", Out=kiln.Out(6), threads=1)["Out"]
    assert got[5] < 1.1  # Vulkan leaves the exact level to the device


def test_anisotropy_changes_nothing_without_gradients(gpu):
    without_gradients = gpu.kernel(source=SAMPLE.replace("Out[5]", "//"), language="hlsl")
    got = without_gradients(T=numbered(gpu), How="TrilinearClampAniso8", Out=kiln.Out(6), threads=1)
    assert got["Out"][1] == pytest.approx(1.25, abs=0.02)


def test_a_durable_texture_keeps_its_levels(start):
    first = start()
    with kiln.connect(first.address) as gpu:
        texture = gpu.texture(
            FORMATS["r8"].random(5, 7), mips=True, sampler="TrilinearRepeatAniso4"
        )
        texture.publish("kept", durable=True)
        texture.mip(2).write(np.full((1, 1), 99, "u1"))
        wanted = levels_of(texture)
        with pytest.raises(kiln.Error, match="whole"):
            texture.mip(1).publish("part")
    first.stop()
    with kiln.connect(start("--state-dir", first.state).address) as gpu:
        got = levels_of(gpu.open("kept"))
    assert [level.tolist() for level in got] == [level.tolist() for level in wanted]


def test_a_description_is_one_that_the_first_release_understands(wire):
    cubes = allocate(wire, texture="cube_array", format="r8", extent=[4, 4, 12], mips=3)
    wire.call(PUBLISH, {**cubes, "name": "cubes"})
    opened = wire.call(OPEN, {"id": 60000, "kind": "buffer", "name": "cubes"})
    assert [opened[key] for key in ("texture", "cubes", "mips")] == ["2d_array", True, 3]
    assert len(wire.job(read(cubes))[0]) == opened["size"] == 4 * 4 * 12


def test_levels_that_do_not_exist_are_refused(wire):
    shape = {"texture": "2d", "format": "r8", "extent": [7, 2, 1]}
    with refused(INVALID, naming="1 to 3 mip levels, not 4"):
        allocate(wire, **shape, mips=4)
    texture = allocate(wire, **shape, mips=2)
    with refused(OUT_OF_RANGE, naming="no mip level 2"):
        wire.job(read({**texture, "mip": 2}))
    with refused(OUT_OF_RANGE, naming="outside a texture of 3x1x1"):
        wire.job(read({**texture, "mip": 1, "extent": [4, 1, 1]}))
    with refused(INVALID, naming="only one mip level"):
        wire.job({"op": "mips", "args": {"texture": allocate(wire, **shape)}})
