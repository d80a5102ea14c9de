// Fuzzes the command's file readers. An input is a byte that picks the file's extension, a byte of
// options, and the file.
#include <stdlib.h>
#include <unistd.h>

#include "client/cli/calibration/camera.h"
#include "client/cli/calibration/trajectory.h"
#include "client/cli/calibration/transform.h"
#include "client/cli/formats/ply.h"
#include "client/cli/jobfile/node.h"
#include "client/cli/support/diagnostic.h"
#include "tests/fuzz/fuzz.h"

// seeds.py has the same list. Most formats are known by their content, whatever the name.
static const char *const names[] = {"a.dat", "a.csv", "a.raw", "a.json", "a.yaml", "a.log"};

static char folder[] = "/tmp/kiln-fuzz-XXXXXX";

// A few bytes may rightly ask for gigabytes. Refusing those tries the paths for a lack of memory.
const char *__asan_default_options(void);
__attribute__((visibility("default"))) const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

void drop_note(const char *format, ...) REPLACES(diagnostic_print);
void drop_note(const char *format, ...)
{
    (void)format;
}

static void remove_folder(void)
{
    rmdir(folder);
}

static void write_file(const char *name, const uint8_t *data, size_t size, char *path, size_t room)
{
    static bool has_folder;
    if (!has_folder) {
        has_folder = mkdtemp(folder) != NULL;
        atexit(remove_folder);
    }
    snprintf(path, room, "%s/%s", folder, name);
    FILE *stream = fopen(path, "wbe");
    assert(stream);
    size_t written = fwrite(data, 1, size, stream);
    int closed = fclose(stream);
    assert(written == size && closed == 0);
}

static struct read_options options_of(uint8_t bits)
{
    static const struct read_options rare[32] = {
        [1] = {.channel = "R"},
        {.channel = "Z"},
        {.page = 2},
        {.big_endian = true},
        {.raw_size = {{4, 3, 1}, 2}},
        {.sheet.column = "2"},
        {.sheet.column = "y"},
        {.sheet.header = true},
        {.sheet.separator = ';'},
        {.sheet.separator = ' '},
        {.sheet.decimal_comma = true},
        {.sheet.decimal_point = true},
        {.little_endian = true},
        {.auto_orient = true},
    };
    struct read_options chosen = rare[bits >> 3];
    chosen.wants_depth = bits & 1;
    chosen.sheet.wanted = (bits >> 1 & 3) % 3;
    return chosen;
}

static void read_array(const char *path, uint8_t bits)
{
    struct read_options options = options_of(bits);
    struct ndarray array;
    struct error error = {0};
    fuzz_check_status(format_read_as(path, &options, &array, &error), &error);
    if (!error.status) {
        for (size_t i = 0; i < array.element.members.count; i++) {
            const struct member *member = &array.element.members.items[i];
            assert(member->offset + shape_count(&member->shape) * scalar_size(member->type) <=
                   array.element.size);
        }
        // The sanitizer sees if the data is shorter than the shape says.
        size_t bytes = ndarray_bytes(&array);
        if (bytes) {
            (void)((volatile uint8_t *)array.data)[bytes - 1];
        }
    }
    ndarray_free(&array);
}

static void read_job(const char *path)
{
    struct node root;
    struct error error = {0};
    fuzz_check_status(node_load(path, &root, &error), &error);
    node_free(&root);
}

static void read_model(const char *path)
{
    struct model model;
    struct error error = {0};
    fuzz_check_status(ply_read_model(path, &model, &error), &error);
    for (size_t i = 0;
         !error.status && model.triangles.data && i < shape_count(&model.triangles.shape); i++) {
        assert(((const uint32_t *)model.triangles.data)[i] < model.count);
    }
    model_free(&model);
}

static void read_calibration(const char *path)
{
    struct calibration calibration;
    struct error error = {0};
    fuzz_check_status(calibration_read(path, CAMERA_DEPTH, &calibration, &error), &error);
    error = (struct error){0};
    fuzz_check_status(transform_read(path, &(struct pose){0}, &error), &error);
}

static void read_poses(const char *path)
{
    struct trajectory trajectory = {0};
    struct error error = {0};
    fuzz_check_status(trajectory_read(path, &trajectory, &error), &error);
    free(trajectory.poses.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    const char *name = names[data[0] % COUNT_OF(names)];
    char path[64];
    write_file(name, data + 2, size - 2, path, sizeof path);
    if (strstr(name, ".json")) {
        read_job(path);
    } else if (strstr(name, ".yaml")) {
        read_calibration(path);
    } else if (strstr(name, ".log")) {
        read_poses(path);
    } else if (size > 4 && memcmp(data + 2, "ply", 3) == 0) {
        read_model(path);
    } else {
        read_array(path, data[1]);
    }
    unlink(path);
    return 0;
}
