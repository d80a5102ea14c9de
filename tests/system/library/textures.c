// Textures and samplers through the public header, against a real daemon.
#include <sys/random.h>

#include "tests/system/library/support.h"

static kiln_buffer *make_texture(kiln_client *client, kiln_texture_kind kind, const char *format,
                                 uint32_t width, uint32_t height, uint32_t depth)
{
    kiln_buffer *texture;
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .texture = kind, .format = format,
                                      .extent = {width, height, depth});
    assert_ok(client, kiln_buffer_create(client, &desc, &texture));
    return texture;
}

// Writes all of it, then rewrites and reads rows that begin and end inside slices.
static void round_trip(kiln_client *client, kiln_buffer *texture)
{
    const kiln_buffer_desc *desc = kiln_buffer_describe(texture);
    size_t size = desc->size;
    size_t row = size / desc->extent[1] / desc->extent[2];
    uint8_t *sent = test_malloc(size);
    uint8_t *received = test_calloc(size, 1);
    assert_int_equal(getrandom(sent, size, 0), size);
    assert_ok(client, kiln_buffer_write(texture, 0, size, sent));
    assert_int_equal(getrandom(sent + row, size - 3 * row, 0), size - 3 * row);
    assert_ok(client, kiln_buffer_write(texture, row, size - 3 * row, sent + row));
    assert_ok(client, kiln_buffer_read(texture, 0, 2 * row, received));
    assert_ok(client, kiln_buffer_read(texture, 2 * row, KILN_REST, received + 2 * row));
    assert_int_equal(memcmp(sent, received, size), 0);
    assert_status(client, kiln_buffer_write(texture, 4, row, sent), KILN_INVALID, "whole rows");
    test_free(sent);
    test_free(received);
}

static void textures_larger_than_a_chunk_round_trip(void **state)
{
    round_trip(*state, make_texture(*state, KILN_TEXTURE_2D, "rgba8", 1501, 1499, 0));
    round_trip(*state, make_texture(*state, KILN_TEXTURE_3D, "r32ui", 131, 127, 150));
    round_trip(*state, make_texture(*state, KILN_TEXTURE_2D_ARRAY, "r32ui", 1100, 1001, 3));
    round_trip(*state, make_texture(*state, KILN_TEXTURE_CUBE, "r8", 5, 5, 0));
}

static void a_prepared_crop_can_move(void **state)
{
    kiln_buffer *texture = make_texture(*state, KILN_TEXTURE_2D, "r8ui", 4, 3, 0);
    assert_ok(*state, kiln_buffer_write(texture, 0, 12, "abcdefghijkl"));
    char box[5] = "";
    const uint32_t extent[] = {2, 2, 1};
    kiln_job *job = kiln_job_create(*state);
    kiln_argument *from = kiln_step_argument(kiln_job_read(job, texture, 0, 4, box), "from");
    kiln_argument_crop(from, (uint32_t[3]){1, 0}, extent);
    assert_ok(*state, kiln_job_prepare(job));
    assert_ok(*state, kiln_job_run(job));
    assert_string_equal(box, "bcfg");
    kiln_argument_crop(from, (uint32_t[3]){2, 1}, extent);
    assert_ok(*state, kiln_job_run(job));
    assert_string_equal(box, "ghkl");
    kiln_argument_crop(from, (uint32_t[3]){3, 1}, extent);
    assert_status(*state, kiln_job_run(job), KILN_OUT_OF_RANGE, "leaves a texture of 4x3x1");
    kiln_argument_crop(from, (uint32_t[3]){0}, (uint32_t[]){3, 2, 1});
    assert_status(*state, kiln_job_run(job), KILN_INVALID, "6 bytes");
}

static void samplers_follow_their_description(void **state)
{
    const char *source =
        GLSL "layout(binding = 0) uniform texture2D map;\n"
             "layout(binding = 1) uniform sampler how;\n"
             "layout(binding = 2) buffer R { float result[]; };\n"
             "void main() {\n"
             "    result[0] = textureLod(sampler2D(map, how), vec2(1.3125, 0.5), 0).x;\n"
             "}\n";
    kiln_kernel *kernel;
    kiln_kernel_desc desc = KILN_DESC(kiln_kernel_desc, .source = source);
    assert_ok(*state, kiln_kernel_load(*state, &desc, &kernel));
    kiln_buffer *map = make_texture(*state, KILN_TEXTURE_2D, "r32f", 2, 1, 0);
    assert_ok(*state, kiln_buffer_write(map, 0, 8, (float[]){8, 16}));
    kiln_buffer *buffer = make_buffer(*state, 4, false);
    kiln_job *job = kiln_job_create(*state);
    kiln_step *step = kiln_job_dispatch(job, kernel, KILN_GROUPS, 1, 1, 1);
    kiln_step_bind(step, "map", map);
    kiln_step_bind(step, "result", buffer);
    float result = -1;
    kiln_job_read(job, buffer, 0, 4, &result);
    static const struct {
        kiln_filter filter;
        kiln_wrap wrap;
        float result;
    } cases[] = {
        {KILN_POINT, KILN_CLAMP, 16},   {KILN_POINT, KILN_REPEAT, 8},
        {KILN_POINT, KILN_BORDER, 0},   {KILN_LINEAR, KILN_REPEAT, 9},
        {KILN_LINEAR, KILN_MIRROR, 15}, {KILN_LINEAR, KILN_MIRROR_ONCE, 16},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        kiln_step_set_sampler(step, "how",
                              &KILN_DESC(kiln_sampler_desc, cases[i].filter, {cases[i].wrap}));
        assert_ok(*state, kiln_job_run(job));
        assert_float_equal(result, cases[i].result, 0.05);
    }
}

static void a_named_texture_keeps_its_description(void **state)
{
    kiln_buffer *texture;
    kiln_buffer_desc desc =
        KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_3D, .format = "rg16f",
                  .extent = {4, 3, 2}, .sampler = "point_repeat");
    assert_ok(*state, kiln_buffer_create(*state, &desc, &texture));
    assert_ok(*state, kiln_buffer_publish(texture, "volume", KILN_RESIDENT));
    assert_ok(*state, kiln_buffer_open(*state, "volume", &texture));
    const kiln_buffer_desc *opened = kiln_buffer_describe(texture);
    assert_int_equal(opened->texture, KILN_TEXTURE_3D);
    assert_int_equal(opened->size, 96);
    assert_memory_equal(opened->extent, desc.extent, sizeof desc.extent);
    assert_string_equal(opened->format, "rg16f");
    assert_non_null(strstr(opened->sampler, "point_repeat"));
}

static void bad_descriptions_are_refused(void **state)
{
    kiln_buffer *texture;
    kiln_buffer_desc desc = KILN_DESC(kiln_buffer_desc, .texture = KILN_TEXTURE_3D);
    assert_status(*state, kiln_buffer_create(*state, &desc, &texture), KILN_INVALID, "a format");
    desc.format = "rgba9";
    assert_status(*state, kiln_buffer_create(*state, &desc, &texture), KILN_INVALID, "rgba9");
    desc.format = kiln_format_at(0)->name;
    desc.extent[0] = desc.extent[1] = desc.extent[2] = UINT32_MAX;
    assert_status(*state, kiln_buffer_create(*state, &desc, &texture), KILN_OVER_LIMIT, "memory");
    desc.shared = true;
    assert_status(*state, kiln_buffer_create(*state, &desc, &texture), KILN_INVALID, "shared");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(textures_larger_than_a_chunk_round_trip),
        CLIENT_TEST(a_prepared_crop_can_move),
        CLIENT_TEST(samplers_follow_their_description),
        CLIENT_TEST(a_named_texture_keeps_its_description),
        CLIENT_TEST(bad_descriptions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
