"""printf in a kernel: its conversions, its order, and its limits."""

import kiln
import pytest

HEAD = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 4, local_size_y = 2) in;
#define id gl_GlobalInvocationID
"""


@pytest.fixture(scope="module")
def gpu(daemon):
    with kiln.connect(daemon.address) as connection:
        yield connection


def load(gpu, body):
    return gpu.kernel(source=f"{HEAD}void main() {{ {body} }}")


def test_conversions(gpu, capsys):
    cases = {
        '"%d %i %u %x %#X %o %c", -1, 2, -3, 255, 255, 8, 65': "-1 2 4294967293 ff 0XFF 10 A",
        '"%5d|%-5d|%05d|%+d", 1, 2, 3, 4': "    1|2    |00003|+4",
        '"%f %.2f %8.1e %g", 1.5, 0.125 + 1, 1500.0, 0.1': "1.500000 1.12  1.5e+03 0.1",
        '"(%v3d) (%.1v2f)", ivec3(1, -2, 3), vec2(1, 2)': "(1, -2, 3) (1.0, 2.0)",
        '"(%g) (%g)", vec2(3, 4), mat2(1)': "(3, 4) (1, 0, 0, 1)",
        '"%ld %lu", -1L << 40, 1UL << 63': "-1099511627776 9223372036854775808",
        '"%ul %.12f", 5UL, 0.1LF': "5 0.100000000000",
        '"%d %f %x %d", 2.5, -3, 1.0, true': "2.5 -3.000000 3f800000 1",
        '"100%% %s %n %d %d %", 1': "100% %s %n 1 %d %",
        '"größe %d°, 温度", 1': "größe 1°, 温度",
        '"%999999999d", 1': " " * 98 + "1",
        r'"\x1b[2J%c\t!", 7': "?[2J?\t!",
    }
    calls = "".join(f'printf({call}); printf("\\n");' for call in cases)
    load(gpu, f"if (id.x + id.y == 0) {{ {calls} }}")(groups=1)
    assert capsys.readouterr().err.split("\n") == [*cases.values(), ""]


def test_order_is_by_step_then_thread_then_call(gpu):
    first = load(gpu, 'for (int k = 0; k < 2; k++) printf("%u,%u:%d ", id.x, id.y, k);')
    second = load(gpu, 'if (id.x + id.y == 0) printf("second\\n");')
    job = gpu.job()
    job.dispatch(second, groups=1)
    job.dispatch(first, groups=(30, 2))
    job.dispatch(second, groups=1)
    lines = [f"{x},{y}:0 {x},{y}:1 \n" for y in range(4) for x in range(120)]
    job.prepare()
    for _ in range(3):
        assert job.submit().report.printed == "".join(["second\n", *lines, "second\n"])


def test_overflow_is_counted(gpu):
    future = load(gpu, 'printf("%u", id.x);').submit(groups=5000)
    with pytest.warns(kiln.KernelWarning, match="overflowed"):
        future.result()
    lines = future.report.printed.count("\n")
    assert lines > 10_000 and lines + future.report.dropped_prints == 40_000

    report = load(gpu, f'printf("{"x" * 1000}");').submit(groups=1000).report
    assert len(report.printed) < 1.1 * 2**20
    assert report.printed.count("\n") + report.dropped_prints == 8000


def test_each_frame_of_a_stream_prints(gpu, capsys):
    source = (
        HEAD
        + """layout(push_constant) uniform P { uint frame; };
    void main() { if (id.x + id.y == 0 && frame != 1) printf("frame %u", frame); }"""
    )
    job = gpu.job()
    job.dispatch(gpu.kernel(source=source), groups=1, frame=kiln.FRAME)
    assert len(list(gpu.stream(job.prepare(), frames=4))) == 4
    assert capsys.readouterr().err == "frame 0\nframe 2\nframe 3\n"


def test_a_job_that_is_stopped_still_prints(on_cpu, start, capsys):
    source = (
        HEAD
        + """layout(binding = 0) buffer B { volatile uint b[]; };
    void main() {
        if (id.x + id.y == 0) { printf("waiting for %u", b[0]); while (b[0] == 0) b[1]++; }
    }"""
    )
    with (
        kiln.connect(start("--job-timeout", "5").address) as gpu,
        pytest.raises(kiln.Error) as raised,
    ):
        gpu.kernel(source=source)(b=[0, 0], groups=1)
    assert raised.value.status == "timed_out"
    assert capsys.readouterr().err == "waiting for 0\n"


def test_a_shader_may_have_its_own_printf_and_assert(gpu):
    source = """#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer Y { float y[]; };
    #define assert(condition) y[0] = float(condition)
    void printf(float value) { y[1] = value; }
    void main() { assert(true); printf(KILN + 1); }"""
    assert list(gpu.kernel(source=source)(y=kiln.Out(2), groups=1)["y"]) == [1, 2]
