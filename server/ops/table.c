// The table of all built-ins, and its description for clients.
#include "server/ops/table.h"

extern const struct builtin builtin_write, builtin_read, builtin_fill, builtin_copy;
extern const struct builtin builtin_clear, builtin_convert, builtin_mips, builtin_touch;
extern const struct builtin builtin_sum, builtin_min, builtin_max, builtin_scan, builtin_compact;
extern const struct builtin builtin_sort, builtin_matmul;
extern const struct builtin builtin_draw;
extern const struct builtin builtin_depth, builtin_cloud;
extern const struct builtin builtin_fuse, builtin_mesh, builtin_volume_copy, builtin_inliers;
extern const struct builtin builtin_downsample, builtin_points_add, builtin_points_mean;
extern const struct builtin builtin_cubes, builtin_depth_camera, builtin_wave;
extern const struct builtin builtin_terrain, builtin_terrain_load, builtin_terrain_normals;
extern const struct builtin builtin_terrain_picture, builtin_planet, builtin_planet_picture;

static const struct builtin *const builtins[] = {
    &builtin_write,
    &builtin_read,
    &builtin_fill,
    &builtin_copy,
    &builtin_clear,
    &builtin_convert,
    &builtin_mips,
    &builtin_touch,
    &builtin_sum,
    &builtin_min,
    &builtin_max,
    &builtin_scan,
    &builtin_compact,
    &builtin_sort,
    &builtin_matmul,
    &builtin_draw,
    &builtin_cubes,
    &builtin_depth_camera,
    &builtin_wave,
    &builtin_depth,
    &builtin_cloud,
    &builtin_fuse,
    &builtin_mesh,
    &builtin_downsample,
    &builtin_points_add,
    &builtin_points_mean,
    &builtin_volume_copy,
    &builtin_inliers,
    &builtin_terrain,
    &builtin_terrain_load,
    &builtin_terrain_normals,
    &builtin_terrain_picture,
    &builtin_planet,
    &builtin_planet_picture,
};

const struct builtin *builtin_find(struct text name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (text_is(name, builtins[i]->name)) {
            return builtins[i];
        }
    }
    error_set(error, STATUS_NOT_FOUND, "kilnd " KILN_RELEASE " has no operation named '%.*s'",
              TEXT_ARGUMENTS(name));
    return NULL;
}

// A list that is NULL is written as an empty one.
static void write_names(struct writer *writer, const char *key, const char *const *names)
{
    size_t count = 0;
    while (names && names[count]) {
        count++;
    }
    writer_field_array(writer, key, count);
    for (size_t i = 0; i < count; i++) {
        writer_string(writer, names[i]);
    }
}

static void write_name_or_nil(struct writer *writer, const char *key, const char *name)
{
    writer_string(writer, key);
    if (name) {
        writer_string(writer, name);
    } else {
        writer_nil(writer);
    }
}

static void describe_argument(struct writer *writer, const struct argument_rule *rule)
{
    static const char *const kinds[] = {
        [ARGUMENT_RANGE] = "range",   [ARGUMENT_TEXTURE] = "texture",
        [ARGUMENT_DATA] = "data",     [ARGUMENT_SAMPLER] = "sampler",
        [ARGUMENT_COUNT] = "count",   [ARGUMENT_NUMBER] = "number",
        [ARGUMENT_VECTOR] = "vector", [ARGUMENT_FLAG] = "flag",
        [ARGUMENT_CHOICE] = "choice", [ARGUMENT_SIZE] = "size",
    };
    static const char *const directions[] = {
        [ARGUMENT_IN] = "in", [ARGUMENT_OUT] = "out", [ARGUMENT_IN_OUT] = "inout"};
    const struct element_rule elements =
        rule->elements ? *rule->elements : (struct element_rule){0};
    writer_map(writer, 10);
    writer_field_string(writer, "name", rule->name);
    writer_field_string(writer, "kind", kinds[rule->kind]);
    writer_field_bool(writer, "required", rule->required);
    writer_field_string(writer, "direction", directions[rule->direction]);
    write_names(writer, "choices", rule->choices);
    writer_field_uint(writer, "length", rule->length);
    write_names(writer, "types", elements.types);
    write_name_or_nil(writer, "chosen_by", elements.chosen_by);
    write_name_or_nil(writer, "like", elements.like);
    write_name_or_nil(writer, "unless", elements.unless);
}

void builtin_describe_all(struct writer *writer)
{
    writer_array(writer, COUNT_OF(builtins));
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        writer_map(writer, 2);
        writer_field_string(writer, "name", builtins[i]->name);
        writer_field_array(writer, "arguments", builtins[i]->rule_count);
        for (uint32_t k = 0; k < builtins[i]->rule_count; k++) {
            describe_argument(writer, &builtins[i]->rules[k]);
        }
    }
}
