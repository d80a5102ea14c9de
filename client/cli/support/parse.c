// Turns the text of options into values.
#include "client/cli/support/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SECONDS = 7 * 24 * 60 * 60
};

enum status parse_flag(const char *text, void *target, struct error *error)
{
    (void)text;
    (void)error;
    *(bool *)target = true;
    return STATUS_OK;
}

enum status parse_text(const char *text, void *target, struct error *error)
{
    if (!*text) {
        return error_set(error, STATUS_INVALID, "the value is empty");
    }
    *(const char **)target = text;
    return STATUS_OK;
}

enum status parse_list(const char *text, void *target, struct error *error)
{
    struct words *words = target;
    return APPEND(&words->list, error, text);
}

bool words_have_name(const struct words *words, const char *wanted)
{
    size_t length = strcspn(wanted, "=");
    for (size_t i = 0; i < words->list.count; i++) {
        const char *word = words->list.items[i];
        if (strcspn(word, "=") == length && strncmp(word, wanted, length) == 0) {
            return true;
        }
    }
    return false;
}

enum status parse_numbers(const char *text, double *numbers, size_t count, struct error *error)
{
    const char *next = text;
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(next, &end);
        if (end == next || !isfinite(numbers[i]) || *end != (i + 1 < count ? ',' : '\0')) {
            if (count == 1) {
                return error_set(error, STATUS_INVALID, "'%s' is not a number such as 2.5", text);
            }
            return error_set(error, STATUS_INVALID,
                             "'%s' is not %zu numbers with commas between them", text, count);
        }
        next = end + 1;
    }
    return STATUS_OK;
}

enum status parse_number(const char *text, void *target, struct error *error)
{
    return parse_numbers(text, target, 1, error);
}

enum status parse_positive(const char *text, void *target, struct error *error)
{
    if (parse_number(text, target, error) == STATUS_OK && *(double *)target <= 0) {
        error_set(error, STATUS_INVALID, "%s is not above 0", text);
    }
    return error->status;
}

enum status parse_seconds(const char *text, void *target, struct error *error)
{
    if (parse_positive(text, target, error) == STATUS_OK && *(double *)target > MOST_SECONDS) {
        error_set(error, STATUS_INVALID, "%s seconds are over the limit of %d", text, MOST_SECONDS);
    }
    return error->status;
}

// Unlike strtoull alone, this takes no sign, which would wrap around.
static bool take_whole(const char **text, uint64_t least, uint64_t most, uint64_t *number)
{
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text)) {
        return false;
    }
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0 && *number >= least && *number <= most;
}

enum status parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                        struct error *error)
{
    const char *next = text;
    if (!take_whole(&next, least, most, number) || *next) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least,
                         most);
    }
    return STATUS_OK;
}

enum status parse_count(const char *text, void *target, struct error *error)
{
    uint64_t count = 0;
    parse_whole(text, 1, UINT32_MAX, &count, error);
    *(uint32_t *)target = (uint32_t)count;
    return error->status;
}

enum status parse_optional(const char *text, void *target, size_t count, struct error *error)
{
    struct optional_numbers *numbers = target;
    numbers->count = count;
    return parse_numbers(text, numbers->values, count, error);
}

enum status parse_optional_number(const char *text, void *target, struct error *error)
{
    return parse_optional(text, target, 1, error);
}

enum status parse_optional_whole(const char *text, void *target, struct error *error)
{
    uint64_t whole = 0;
    parse_whole(text, 0, UINT32_MAX, &whole, error);
    *(struct optional_numbers *)target = (struct optional_numbers){1, {(double)whole}};
    return error->status;
}

static bool take_extent(const char *text, char separator, uint64_t least, struct extent *extent)
{
    *extent = (struct extent){.size = {1, 1, 1}};
    do {
        uint64_t size;
        if (extent->axes == COUNT_OF(extent->size) ||
            !take_whole(&text, least, UINT32_MAX, &size)) {
            return false;
        }
        extent->size[extent->axes++] = (uint32_t)size;
    } while (tolower((unsigned char)*text++) == separator);
    return text[-1] == '\0';
}

enum status parse_size(const char *text, void *target, struct error *error)
{
    struct extent *extent = target;
    if (!take_extent(text, 'x', 1, extent) || extent->axes != 2) {
        return error_set(error, STATUS_INVALID, "'%s' is not a size such as 640x480", text);
    }
    return STATUS_OK;
}

enum status parse_box(const char *text, void *target, struct error *error)
{
    if (!take_extent(text, 'x', 1, target)) {
        return error_set(error, STATUS_INVALID, "'%s' is not a size such as 640x480 or 64x64x64",
                         text);
    }
    return STATUS_OK;
}

enum status parse_extent(const char *text, void *target, struct error *error)
{
    if (!take_extent(text, ',', 0, target)) {
        return error_set(error, STATUS_INVALID,
                         "'%s' is not one to three whole numbers below 2^32, such as 640,480",
                         text);
    }
    return STATUS_OK;
}

bool parse_mip_suffix(const char *name, size_t *length, uint32_t *mip)
{
    static const char suffix[] = ".mip";
    const char *dot = strrchr(name, '.');
    uint64_t number = 0;
    if (!dot || strncmp(dot, suffix, strlen(suffix)) != 0 ||
        parse_whole(dot + strlen(suffix), 0, UINT32_MAX, &number, &(struct error){0})) {
        return false;
    }
    *length = (size_t)(dot - name);
    *mip = (uint32_t)number;
    return true;
}
