// Writes point clouds in the binary form of PCD 0.7, the Point Cloud Library's format.
#include <inttypes.h>

#include "client/cli/formats/format.h"
#include "client/cli/geometry/model.h"

// The header has a line for each of these, with a word for each of a point's fields. PCL and Open3D
// expect a colour to be declared as a float, whose bits are 0x00RRGGBB.
static const struct {
    const char *key;
    const char *words[MODEL_ATTRIBUTES];
} lines[] = {
    {"FIELDS", {" x y z", " normal_x normal_y normal_z", " rgb"}},
    {"SIZE", {" 4 4 4", " 4 4 4", " 4"}},
    {"TYPE", {" F F F", " F F F", " F"}},
    {"COUNT", {" 1 1 1", " 1 1 1", " 1"}},
};

static void write_header(const struct model *cloud, FILE *stream)
{
    fputs("# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n", stream);
    for (size_t line = 0; line < COUNT_OF(lines); line++) {
        fputs(lines[line].key, stream);
        for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
            fputs(cloud->attributes[i] ? lines[line].words[i] : "", stream);
        }
        fputc('\n', stream);
    }
    fprintf(stream,
            "WIDTH %" PRIu64 "\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS %" PRIu64
            "\nDATA binary\n",
            cloud->count, cloud->count);
}

static void write_points(const struct model *cloud, FILE *stream)
{
    for (uint64_t point = 0; point < cloud->count; point++) {
        for (int i = 0; i < MODEL_ATTRIBUTES; i++) {
            size_t size = model_attribute_bytes[i];
            const uint8_t *value = cloud->attributes[i];
            if (value && i == MODEL_COLORS) {
                value += point * size;
                const uint8_t packed[] = {value[2], value[1], value[0], 0};
                fwrite_unlocked(packed, size, 1, stream);
            } else if (value) {
                fwrite_unlocked(value + point * size, size, 1, stream);
            }
        }
    }
}

static enum status write_pcd(const struct ndarray *array, FILE *stream, struct error *error)
{
    struct model cloud;
    if (model_from_array(array, &cloud, error) == STATUS_OK) {
        write_header(&cloud, stream);
        write_points(&cloud, stream);
    }
    model_free(&cloud);
    return error->status;
}

const struct format format_pcd = {.extension = ".pcd", .write = write_pcd};
