// Loading kernels: their options, their includes, and what the daemon says of them.
#include <stdio.h>
#include <sys/stat.h>

#include "tests/system/library/support.h"

static const char particles_source[] =
    "#pragma kernel Emit\n"
    "#pragma kernel Paint\n"
    "AppendStructuredBuffer<float3> Born;\n"
    "RWTexture3D<uint> Volume;\n"
    "[numthreads(4, 1, 1)] void Emit(uint id : SV_DispatchThreadID) { Born.Append(id); }\n"
    "[numthreads(1, 1, 1)] void Paint(uint3 id : SV_DispatchThreadID) { Volume[id] = 1; }\n";

enum {
    NAMES_BYTES = 4096
};

static void join_names(void *joined, const char *name)
{
    size_t length = strlen(joined);
    snprintf((char *)joined + length, NAMES_BYTES - length, "%s ", name);
}

// Makes the folders on the way too.
static void put_file(const char *path, const char *text)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char folder[256];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

// Runs one thread of a kernel that writes a float to `result`.
static float run_for_result(kiln_client *client, const kiln_kernel_desc *desc)
{
    kiln_kernel *kernel;
    assert_ok(client, kiln_kernel_load(client, desc, &kernel));
    kiln_buffer *buffer = make_buffer(client, 4, false);
    kiln_job *job = kiln_job_create(client);
    kiln_step_bind(kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1), "result", buffer);
    float result = 0;
    kiln_job_read(job, buffer, 0, 4, &result);
    assert_ok(client, kiln_job_run(job));
    return result;
}

static void constants_and_defines_reach_the_kernel(void **state)
{
    const char *source =
        GLSL "layout(constant_id = 0) const int STEPS = 1;\n"
             "layout(constant_id = 1) const float GAIN = 1;\n"
             "layout(constant_id = 2) const bool ON = false;\n"
             "layout(binding = 0) buffer R { float result[]; };\n"
             "void main() { result[0] = STEPS * GAIN + (ON ? BIAS : 0) + FLAG; }\n";
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = source,
                                      .defines = (const char *[]){"BIAS=(40 + 60)", "FLAG", NULL});
    assert_float_equal(run_for_result(*state, &desc), 2, 0);
    desc.constants = (const char *[]){"STEPS=-0x10", "1=0.25", "ON=true", NULL};
    assert_float_equal(run_for_result(*state, &desc), 97, 0);
    desc.constants = (const char *[]){"STEPS=4", "GAIN=\n-1", "ON=true", NULL};
    assert_float_equal(run_for_result(*state, &desc), 97, 0);
    kiln_kernel *kernel;
    desc.constants = (const char *[]){"STEPS=many", NULL};
    assert_status(*state, kiln_kernel_load(*state, &desc, &kernel), KILN_INVALID, "STEPS=many");
}

static void load_packed(void *client, const void *data, size_t size)
{
    kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .language = KILN_PACKED, .source = data, .source_size = size);
    assert_float_equal(run_for_result(client, &desc), 7, 0);
    kiln_kernel *kernel;
    desc.source_size--;
    assert_status(client, kiln_kernel_load(client, &desc, &kernel), KILN_INVALID, "not a packed");
}

static void a_packed_kernel_keeps_its_defines(void **state)
{
    const char *source = GLSL "layout(binding = 0) buffer R { float result[]; };\n"
                              "void main() { result[0] = VALUE; }\n";
    kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .source = source, .defines = (const char *[]){"VALUE=7", NULL});
    assert_status(*state, kiln_kernel_pack(*state, &desc, load_packed, *state), KILN_OK,
                  "not a packed");
}

static void hlsl_kernels_are_listed_and_described(void **state)
{
    kiln_kernel_desc desc =
        KILN_DESC(kiln_kernel_desc, .path = "Particles.COMPUTE", .source = particles_source);
    char names[NAMES_BYTES] = "";
    assert_ok(*state, kiln_kernel_entries(*state, &desc, join_names, names));
    assert_string_equal(names, "Emit Paint ");

    kiln_kernel *kernel;
    desc.entry = "Emit";
    assert_ok(*state, kiln_kernel_load(*state, &desc, &kernel));
    const kiln_resource *born = kiln_kernel_interface(kernel)->resources[0];
    assert_int_equal(born->counter, KILN_APPEND);
    assert_int_equal(born->stride, 12);
    desc.entry = "Paint";
    assert_ok(*state, kiln_kernel_load(*state, &desc, &kernel));
    const kiln_resource *volume = kiln_kernel_interface(kernel)->resources[0];
    assert_int_equal(volume->kind, KILN_STORAGE_TEXTURE);
    assert_int_equal(volume->texture, KILN_TEXTURE_3D);
    assert_int_equal(volume->fields[0]->type, KILN_UINT32);
}

static void a_counter_sizes_an_indirect_dispatch(void **state)
{
    kiln_kernel *emit;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = particles_source,
                                      .language = KILN_HLSL, .entry = "Emit");
    assert_ok(*state, kiln_kernel_load(*state, &desc, &emit));
    kiln_buffer *born = make_buffer(*state, 1200, false);
    kiln_buffer *counts = make_buffer(*state, 16, false);
    kiln_buffer *counter = kiln_buffer_counter(born);
    kiln_buffer_destroy(counter); // which does nothing
    kiln_job *job = kiln_job_create(*state);
    kiln_job_fill(job, counts, 0, KILN_REST, 1);
    kiln_job_fill(job, counter, 0, KILN_REST, 3);
    kiln_step_bind(kiln_job_dispatch(job, emit, KILN_GROUPS, 1, 1, 1), "Born", born);
    kiln_job_copy(job, counts, 4, counter, 0, 4);
    kiln_step_bind(kiln_job_dispatch_indirect(job, emit, counts, 4), "Born", born);
    uint32_t count = 0;
    kiln_job_read(job, counter, 0, 4, &count);
    assert_status(*state, kiln_buffer_read(counter, 2, 2, &count), KILN_INVALID, "whole");
    assert_status(*state, kiln_buffer_publish(counter, "count", KILN_RESIDENT), KILN_INVALID,
                  "counter");
    kiln_buffer_destroy(born); // the job keeps it, and so its counter
    assert_ok(*state, kiln_job_run(job));
    assert_int_equal(count, 7 + 7 * 4);
}

static void includes_are_found_as_unity_finds_them(void **state)
{
    put_file("game/Assets/Fx/Main.compute",
             "#pragma kernel K\n"
             "#include \"..\\shared\\NOISE.cginc\"\n"
             "#include \"Assets/Shared/Root.hlsl\"\n"
             "#include \"Packages/com.own/Own.hlsl\"\n"
             "#include \"Packages/com.cached/lib/Cached.hlsl\"\n"
             "#include \"Packages/com.far/Far.hlsl\"\n"
             "RWStructuredBuffer<float> result;\n"
             "[numthreads(1, 1, 1)] void K() { result[0] = A + B + C + D + E + F; }\n");
    put_file("game/Assets/Shared/Noise.cginc", "#include \"/Beside.cginc\"\n");
    put_file("game/Assets/Shared/Beside.cginc", "#define A 1\n");
    put_file("game/Assets/Shared/Root.hlsl", "#define B 2\n");
    put_file("game/Assets/Shared/root.hlsl", "#error the exact spelling wins\n");
    put_file("game/Packages/com.own/Own.hlsl", "#define C 4\n");
    put_file("game/Library/PackageCache/com.cached@1.2/Lib/Cached.hlsl",
             "#define D 8\n#include \"Packages/com.cached/More.hlsl\"\n");
    put_file("game/Library/PackageCache/com.cached@1.2/More.hlsl", "#define E 16\n");
    put_file("game/Library/PackageCache/com.cached.extra@1.2/More.hlsl", "#error another\n");
    put_file("elsewhere/com.far@3/Far.hlsl", "#define F 32\n");
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .path = "game/Assets/Fx/Main.compute",
                                      .include_paths = (const char *[]){"elsewhere", NULL});
    char paths[NAMES_BYTES] = "";
    assert_ok(*state, kiln_kernel_files(*state, &desc, join_names, paths));
    assert_non_null(strstr(paths, "Fx/Main.compute game/Assets/Fx/../Shared/Noise.cginc "));
    assert_non_null(strstr(paths, "/com.cached@1.2/More.hlsl "));
    assert_float_equal(run_for_result(*state, &desc), 63, 0);

    put_file("game/Assets/Shared/noise.cginc", "#define A 0\n");
    assert_status(*state, kiln_kernel_files(*state, &desc, NULL, NULL), KILN_INVALID,
                  "'NOISE.cginc' could mean");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(constants_and_defines_reach_the_kernel),
        CLIENT_TEST(a_packed_kernel_keeps_its_defines),
        CLIENT_TEST(hlsl_kernels_are_listed_and_described),
        CLIENT_TEST(a_counter_sizes_an_indirect_dispatch),
        CLIENT_TEST(includes_are_found_as_unity_finds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
