// Reads trajectories: rows of text, an array, or Open3D's JSON.
//
// Text has a reader of its own here, because Redwood's rows differ in length, and a tracker that
// was lost writes "-inf" or "nan".
#include "client/cli/calibration/trajectory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "client/cli/calibration/document.h"
#include "client/cli/calibration/timed_name.h"
#include "client/cli/formats/format.h"
#include "client/cli/formats/named_file.h"
#include "client/cli/support/append.h"

#define SEPARATORS " \t\r\n,[]"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    REDWOOD_HEAD = 3, // the numbers in the row before each matrix
    MATRIX_COLUMNS = 4,
    QUATERNION_ROW = 7,
    LONGEST_ROW = 17,
};

struct rows {
    struct trajectory *trajectory;
    bool has_w_first; // as a heading says
    size_t width;     // of the first
    size_t count;
    double matrix[16]; // that rows of four are filling
    size_t matrix_rows;
};

static enum status add_pose(struct trajectory *trajectory, double time, struct pose pose,
                            struct error *error)
{
    if (pose_is_finite(&pose) && pose_check(&pose, error)) {
        return error->status;
    }
    return APPEND(&trajectory->poses, error, (struct timed_pose){time, pose});
}

static enum status add_whole_row(struct rows *rows, const double *numbers, size_t count,
                                 struct error *error)
{
    double time = NAN;
    if (count == 1 + QUATERNION_ROW || count == 1 + 12 || count == 1 + 16) {
        time = time_in_seconds(*numbers++);
        count--;
        if (!isfinite(time)) {
            return error_set(error, STATUS_INVALID, "its time is %g", time);
        }
    }
    struct pose pose = pose_identity;
    if (count == 12 || count == 16) {
        pose = pose_from_matrix(numbers, count);
    } else if (count == QUATERNION_ROW) {
        const double *given = numbers + 3;
        const double turned[] = {given[1], given[2], given[3], given[0]};
        pose_from_quaternion(numbers, rows->has_w_first ? turned : given, &pose, error);
    } else {
        error_set(error, STATUS_INVALID,
                  "it has %zu numbers; a pose is x y z qx qy qz qw, or 12 or 16 numbers, with or "
                  "without a time before them",
                  count);
    }
    return error->status ? error->status : add_pose(rows->trajectory, time, pose, error);
}

static bool is_within_redwood_matrix(const struct rows *rows)
{
    return rows->width == REDWOOD_HEAD && rows->count % (1 + MATRIX_COLUMNS);
}

static enum status add_row(struct rows *rows, const double *numbers, size_t count,
                           struct error *error)
{
    rows->width = rows->count ? rows->width : count;
    size_t due = is_within_redwood_matrix(rows) ? MATRIX_COLUMNS : rows->width;
    rows->count++;
    if (count != due) {
        return error_set(error, STATUS_INVALID, "it has %zu numbers, where %zu are due", count,
                         due);
    }
    if (count == REDWOOD_HEAD) {
        return STATUS_OK;
    }
    if (count != MATRIX_COLUMNS) {
        return add_whole_row(rows, numbers, count, error);
    }
    memcpy(&rows->matrix[MATRIX_COLUMNS * rows->matrix_rows++], numbers, count * sizeof *numbers);
    if (rows->matrix_rows < MATRIX_COLUMNS) {
        return STATUS_OK;
    }
    rows->matrix_rows = 0;
    return add_pose(rows->trajectory, NAN, pose_from_matrix(rows->matrix, 16), error);
}

static enum status end_rows(const struct rows *rows, struct error *error)
{
    if (rows->width == MATRIX_COLUMNS && rows->count == 3) {
        add_pose(rows->trajectory, NAN, pose_from_matrix(rows->matrix, 12), error);
    } else if (rows->matrix_rows || is_within_redwood_matrix(rows)) {
        error_set(error, STATUS_INVALID, "it ends in the middle of a matrix");
    }
    return error->status;
}

static void read_heading(struct rows *rows, const char *line)
{
    const char *w = strcasestr(line, "qw");
    const char *x = strcasestr(line, "qx");
    if (w && x) {
        rows->has_w_first = w < x;
    }
}

static enum status read_line(struct rows *rows, const char *line, struct error *error)
{
    double numbers[LONGEST_ROW] = {0};
    size_t count = 0;
    const char *next = line + strspn(line, SEPARATORS);
    for (; *next && *next != '#'; next += strspn(next, SEPARATORS)) {
        char *end;
        double number = strtod(next, &end);
        const struct text word = {next, strcspn(next, SEPARATORS "#")};
        if (end == next && count == 0 && rows->count == 0) {
            break;
        }
        if (end != next + word.size) {
            return error_set(error, STATUS_INVALID, "'%.*s' is not a number", TEXT_ARGUMENTS(word));
        }
        if (count == LONGEST_ROW) {
            return error_set(error, STATUS_INVALID, "it has more numbers than any pose");
        }
        numbers[count++] = number;
        next = end;
    }
    if (count) {
        return add_row(rows, numbers, count, error);
    }
    read_heading(rows, line);
    return STATUS_OK;
}

static enum status read_text(FILE *stream, struct rows *rows, struct error *error)
{
    char *line = NULL;
    size_t room = 0;
    ssize_t length;
    for (size_t number = 1; !error->status && (length = getline(&line, &room, stream)) >= 0;
         number++) {
        size_t mark = strlen(BYTE_ORDER_MARK);
        if (strlen(line) != (size_t)length) {
            error_set(error, STATUS_INVALID, "it has a zero byte; give UTF-8 text, or an NPY");
        } else {
            read_line(rows, line + (strncmp(line, BYTE_ORDER_MARK, mark) == 0 ? mark : 0), error);
        }
        error_within(error, "line %zu", number);
    }
    free(line);
    if (ferror(stream)) {
        error_errno(error, STATUS_SYSTEM, "cannot read it");
    }
    return end_rows(rows, error);
}

static enum status read_rows_of(const struct ndarray *array, struct rows *rows, struct error *error)
{
    const struct shape *shape = &array->shape;
    uint64_t width = shape->axes ? shape->size[shape->axes - 1] : 0;
    if (shape->axes == 3 && width == MATRIX_COLUMNS && shape->size[1] >= 3) {
        width *= shape->size[1];
    }
    if (element_is_record(&array->element) || width <= REDWOOD_HEAD || width > LONGEST_ROW) {
        char text[SHAPE_TEXT_BYTES];
        return error_set(error, STATUS_INVALID, "its shape is %s, and that of poses is (N, 4, 4)",
                         shape_text(shape, text));
    }
    for (uint64_t row = 0; row < shape_count(shape) / width && !error->status; row++) {
        double numbers[LONGEST_ROW] = {0};
        for (uint64_t i = 0; i < width; i++) {
            numbers[i] = number_real(ndarray_type(array),
                                     array->data + (row * width + i) * array->element.size);
        }
        add_row(rows, numbers, width, error);
        error_within(error, "row %" PRIu64, row);
    }
    return end_rows(rows, error);
}

static enum status read_array(const char *path, struct rows *rows, struct error *error)
{
    struct ndarray array;
    if (format_read_file(path, &array, error) == STATUS_OK) {
        read_rows_of(&array, rows, error);
        error_within(error, "%s", path);
    }
    ndarray_free(&array);
    return error->status;
}

// Open3D's `extrinsic` goes column by column, and from the world to the camera.
static enum status read_open3d(const char *path, struct trajectory *trajectory, struct error *error)
{
    struct document document;
    document_read(path, &document, error);
    for (size_t i = 0; i < document.entries.count && !error->status; i++) {
        const struct entry *entry = &document.entries.items[i];
        if (strcmp(entry->key, "extrinsic") != 0 || entry->numbers.count != 16 || entry->has_rows) {
            continue;
        }
        struct pose extrinsic;
        for (size_t k = 0; k < 16; k++) {
            extrinsic.rows[k % 4][k / 4] = entry->numbers.items[k];
        }
        if (!pose_check(&extrinsic, error) && !pose_is_rotation(&extrinsic)) {
            error_set(error, STATUS_INVALID, "it is no rotation");
        }
        if (!error_within(error, "%s: the extrinsic of %s", path, entry->group)) {
            add_pose(trajectory, NAN, pose_invert_rigid(&extrinsic), error);
        }
    }
    document_free(&document);
    return error->status;
}

enum status trajectory_read(const char *path, struct trajectory *trajectory, struct error *error)
{
    size_t before = trajectory->poses.count;
    struct rows rows = {trajectory};
    const char *dot = strrchr(path, '.');
    if (dot && strcasecmp(dot, ".json") == 0) {
        read_open3d(path, trajectory, error);
    } else if (named_file_is_input(path) || (dot && strncasecmp(dot, ".np", 3) == 0)) {
        read_array(path, &rows, error);
    } else {
        FILE *stream = fopen(path, "rbe");
        if (!stream) {
            return error_errno(error, STATUS_NOT_FOUND, "cannot open %s", path);
        }
        read_text(stream, &rows, error);
        fclose(stream);
        error_within(error, "%s", path);
    }
    if (trajectory->poses.count == before) {
        error_set(error, STATUS_INVALID, "%s has no poses", path);
    }
    return error->status;
}
