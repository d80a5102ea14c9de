// COLMAP's depth and normal maps: "WIDTH&HEIGHT&CHANNELS&", then a plane of float32 for each
// channel.
#include <inttypes.h>
#include <stdlib.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/raster.h"

enum {
    MOST_DIGITS = 9
};

// Returns the header's length, or 0 if there is none.
static size_t read_header(const struct contents *file, uint64_t sizes[3])
{
    char text[3 * (MOST_DIGITS + 1) + 1] = "";
    format_copy_bytes(file, 0, text, sizeof text - 1);
    const char *next = text;
    for (int i = 0; i < 3; i++) {
        size_t digits = strspn(next, "0123456789");
        if (digits == 0 || digits > MOST_DIGITS || next[digits] != '&') {
            return 0;
        }
        sizes[i] = strtoull(next, NULL, 10);
        next += digits + 1;
    }
    return (size_t)(next - text);
}

static bool is_colmap(const struct contents *file)
{
    return read_header(file, (uint64_t[3]){0}) > 0;
}

static enum status read_colmap(struct contents *file, struct ndarray *array, struct error *error)
{
    uint64_t sizes[3] = {0};
    size_t start = read_header(file, sizes);
    uint64_t pixels = sizes[0] * sizes[1];
    uint64_t channels = sizes[2];
    if (raster_check_size(sizes[0], sizes[1], error)) {
        return error->status;
    }
    if (channels == 0 || file->bytes.count - start != pixels * channels * sizeof(float)) {
        return error_set(error, STATUS_INVALID,
                         "a COLMAP map of %.*s takes %" PRIu64 " bytes, and it has %zu", (int)start,
                         file->bytes.items, pixels * channels * sizeof(float),
                         file->bytes.count - start);
    }
    if (channels > 1 && format_wants_grey(file)) {
        return error_set(error, STATUS_INVALID,
                         "it is one of COLMAP's normal maps; the depths are in depth_maps");
    }
    if (raster_create(array, SCALAR_FLOAT32, sizes[0], sizes[1], channels, error)) {
        return error->status;
    }
    for (uint64_t i = 0; i < pixels * channels; i++) {
        memcpy(array->data + (i % pixels * channels + i / pixels) * sizeof(float),
               file->bytes.items + start + i * sizeof(float), sizeof(float));
    }
    return STATUS_OK;
}

const struct format format_colmap = {.matches = is_colmap, .read = read_colmap};
