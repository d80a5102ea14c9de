// PGM, PPM and PFM: a header of words, then samples as bytes or as more words.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/formats/format.h"
#include "client/cli/formats/raster.h"
#include "client/cli/support/diagnostic.h"

#define BLANKS " \t\r\n\v\f"

enum {
    FEWEST_TO_JUDGE = 256 // pixels, to tell a byte order by
};

// A place in a file, which ends in a NUL. After a failure, calls return 0.
struct cursor {
    const char *next;
    const char *end;
    struct error *error;
};

struct header {
    bool is_plain; // the samples are words
    bool is_little_endian;
    enum scalar type;
    uint64_t width, height, channels;
    uint64_t maxval; // of integers
    double scale;    // of floats
};

static bool is_netpbm(const struct contents *file)
{
    const uint8_t *bytes = file->bytes.items;
    return file->bytes.count > 2 && bytes[0] == 'P' && bytes[1] && strchr("2356fF", bytes[1]) &&
           (isspace(bytes[2]) || bytes[2] == '#');
}

static void skip_blanks_and_comments(struct cursor *cursor)
{
    cursor->next += strspn(cursor->next, BLANKS);
    while (*cursor->next == '#') {
        cursor->next += strcspn(cursor->next, "\r\n");
        cursor->next += strspn(cursor->next, BLANKS);
    }
}

// Steps over a number that was read up to `after`, if that was the whole word.
static bool pass_number(struct cursor *cursor, const char *after, const char *what)
{
    if (cursor->next == cursor->end) {
        error_set(cursor->error, STATUS_INVALID, "the file is cut short");
    } else if (after == cursor->next || (after < cursor->end && !strspn(after, BLANKS "#"))) {
        error_set(cursor->error, STATUS_INVALID, "the file is damaged: %s is not a number", what);
    }
    cursor->next = after;
    return !cursor->error->status;
}

static uint64_t read_whole(struct cursor *cursor, const char *what)
{
    skip_blanks_and_comments(cursor);
    uint64_t number = strtoull(cursor->next, NULL, 10);
    return pass_number(cursor, cursor->next + strspn(cursor->next, "0123456789"), what) ? number
                                                                                        : 0;
}

static double read_real(struct cursor *cursor, const char *what)
{
    skip_blanks_and_comments(cursor);
    char *after;
    double number = strtod(cursor->next, &after);
    return pass_number(cursor, after, what) ? number : 0;
}

static enum status read_header(struct cursor *cursor, struct header *header)
{
    char kind = cursor->next[1];
    cursor->next += 2;
    header->is_plain = kind == '2' || kind == '3';
    header->channels = strchr("36F", kind) ? 3 : 1;
    header->width = read_whole(cursor, "its width");
    header->height = read_whole(cursor, "its height");
    if (kind == 'f' || kind == 'F') {
        header->type = SCALAR_FLOAT32;
        header->scale = read_real(cursor, "its scale");
        if (header->scale == 0 || isnan(header->scale)) {
            error_set(cursor->error, STATUS_INVALID,
                      "its scale is %g, and must have a sign to give the byte order",
                      header->scale);
        }
    } else {
        header->maxval = read_whole(cursor, "its maxval");
        header->type = header->maxval > UINT8_MAX ? SCALAR_UINT16 : SCALAR_UINT8;
        if (header->maxval == 0 || header->maxval > UINT16_MAX) {
            error_set(cursor->error, STATUS_INVALID, "its maxval is %" PRIu64 ", not 1 to 65535",
                      header->maxval);
        }
    }
    return cursor->error->status;
}

// One blank should end the header, but some writers end its line with more, such as CR LF.
static void skip_end_of_header(struct cursor *cursor, size_t data_bytes)
{
    const char *last = cursor->next + strspn(cursor->next, " \t\r");
    last += *last == '#' ? strcspn(last, "\n") : 0;
    if (*last == '\n' && (size_t)(cursor->end - last) > data_bytes) {
        cursor->next = last;
    }
    cursor->next += cursor->next < cursor->end;
}

static enum status read_binary(struct cursor *cursor, const struct header *header,
                               struct ndarray *picture)
{
    size_t bytes = ndarray_bytes(picture);
    skip_end_of_header(cursor, bytes);
    size_t left = (size_t)(cursor->end - cursor->next);
    if (left < bytes) {
        return error_set(cursor->error, STATUS_INVALID,
                         "the file is cut short: its pixels take %zu bytes, and it has %zu", bytes,
                         left);
    }
    bool is_pfm = header->type == SCALAR_FLOAT32;
    size_t row_bytes = header->width * header->channels * picture->element.size;
    for (uint64_t i = 0; i < header->height; i++, cursor->next += row_bytes) {
        uint64_t y = is_pfm ? header->height - 1 - i : i;
        memcpy(picture->data + y * row_bytes, cursor->next, row_bytes);
    }
    if (is_pfm ? header->scale > 0 : !header->is_little_endian) {
        raster_swap_bytes(picture);
    }
    return STATUS_OK;
}

static enum status check_sample(uint64_t sample, const struct header *header, struct error *error)
{
    if (sample > header->maxval) {
        return error_set(error, STATUS_INVALID,
                         "a sample is %" PRIu64 ", above its maxval of %" PRIu64
                         "; the header is wrong, or it needs --little-endian",
                         sample, header->maxval);
    }
    return STATUS_OK;
}

static enum status read_plain(struct cursor *cursor, const struct header *header,
                              struct ndarray *picture)
{
    size_t size = picture->element.size;
    uint64_t count = shape_count(&picture->shape);
    for (uint64_t i = 0; i < count && !cursor->error->status; i++) {
        uint64_t sample = read_whole(cursor, "a sample");
        check_sample(sample, header, cursor->error);
        memcpy(picture->data + i * size, &sample, size);
    }
    return cursor->error->status;
}

// Grey is a measurement, and stays as stored. Colours are stretched to the range of their type.
static void apply_maxval(const struct header *header, bool is_colour, struct ndarray *picture,
                         struct error *error)
{
    size_t size = picture->element.size;
    uint64_t top = (UINT64_C(1) << 8 * size) - 1;
    if (header->maxval == 0 || header->maxval == top) {
        return;
    }
    uint64_t count = shape_count(&picture->shape);
    for (uint64_t i = 0; i < count && !error->status; i++) {
        uint64_t sample = 0;
        memcpy(&sample, picture->data + i * size, size);
        if (check_sample(sample, header, error) == STATUS_OK && is_colour) {
            sample = (sample * top + header->maxval / 2) / header->maxval;
            memcpy(picture->data + i * size, &sample, size);
        }
    }
}

// The Kinect frames of the NYU data sets are little-endian, against the format's rule.
static void check_byte_order(const struct contents *file, const struct ndarray *picture)
{
    bool is_stated = file->options.little_endian || file->options.big_endian;
    if (!is_stated && ndarray_type(picture) == SCALAR_UINT16 && picture->shape.axes == 2 &&
        shape_count(&picture->shape) >= FEWEST_TO_JUDGE &&
        raster_roughness(picture, 1, false) > 2 * raster_roughness(picture, 1, true)) {
        diagnostic_print("warning: %s: it is read as big-endian, as a PGM should be, yet looks "
                         "otherwise; give --little-endian or --big-endian",
                         file->name);
    }
}

static enum status read_netpbm(struct contents *file, struct ndarray *array, struct error *error)
{
    const char *text = (const char *)file->bytes.items;
    struct cursor cursor = {text, text + file->bytes.count, error};
    struct header header = {.is_little_endian = file->options.little_endian};
    if (read_header(&cursor, &header) ||
        raster_create(array, header.type, header.width, header.height, header.channels, error) ||
        (header.is_plain ? read_plain : read_binary)(&cursor, &header, array)) {
        return error->status;
    }
    skip_blanks_and_comments(&cursor);
    if (cursor.next != cursor.end) {
        return error_set(error, STATUS_INVALID,
                         "%td bytes follow its pixels: its header is wrong, or it holds more than "
                         "one picture",
                         cursor.end - cursor.next);
    }
    apply_maxval(&header, header.channels > 1 && !file->options.wants_depth, array, error);
    if (!error->status && !header.is_plain) {
        check_byte_order(file, array);
    }
    return error->status;
}

const struct format format_netpbm = {.matches = is_netpbm, .read = read_netpbm};
