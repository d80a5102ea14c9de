// Formats one call of a shader's printf.
//
// The format is a client's, so C's printf is only ever given one that is built here. An argument's
// own type decides how it is read, which makes a conversion's length and vector size needless.
#include "server/debug/format.h"

#include <stdio.h>

#include "server/base/arithmetic.h"
#include "server/debug/text.h"

enum {
    LARGEST_WIDTH = 99, // and precision
    MOST_FLAGS = 5,
    LONGEST_NUMBER = 512, // the largest double, at that precision
};

struct conversion {
    char flags[MOST_FLAGS + 1];
    int width;
    int precision; // negative if none is given
    char letter;   // 0 if this is no conversion
};

struct reader {
    const char *next, *end;
};

// Takes the next character if it is one of those, and returns it or 0.
static char take(struct reader *reader, const char *choices)
{
    if (reader->next == reader->end || !*reader->next || !strchr(choices, *reader->next)) {
        return '\0';
    }
    return *reader->next++;
}

static int take_number(struct reader *reader)
{
    uint64_t number = 0;
    for (char digit; (digit = take(reader, "0123456789"));) {
        number = smaller(number * 10 + (uint64_t)(digit - '0'), LARGEST_WIDTH);
    }
    return (int)number;
}

// Reads what follows a percent sign. Vulkan's own printf writes a uint64 as "%ul".
static struct conversion take_conversion(struct reader *reader,
                                         const struct print_argument *argument)
{
    struct conversion conversion = {.precision = -1};
    size_t flags = 0;
    while (flags < MOST_FLAGS && (conversion.flags[flags] = take(reader, "-+ #0"))) {
        flags++;
    }
    conversion.width = take_number(reader);
    if (take(reader, ".")) {
        conversion.precision = take_number(reader);
    }
    if (take(reader, "v")) {
        take_number(reader);
    }
    while (take(reader, "hl")) {
    }
    conversion.letter = take(reader, "diuoxXcaAeEfFgG");
    if (conversion.letter == 'u' && argument->type == SCALAR_UINT64) {
        take(reader, "l");
    }
    return conversion;
}

static double as_real(enum scalar type, uint64_t bits)
{
    union {
        uint64_t bits;
        double real;
    } wide = {bits};
    union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)bits};
    switch (type) {
    case SCALAR_FLOAT64:
        return wide.real;
    case SCALAR_FLOAT32:
        return narrow.real;
    case SCALAR_INT32:
        return (int32_t)bits;
    case SCALAR_INT64:
        return (double)(int64_t)bits;
    default:
        return (double)bits;
    }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

// A float keeps its fraction under %d and %u, and shows its bits under %x.
static void append_scalar(struct writer *text, struct conversion conversion, enum scalar type,
                          uint64_t bits)
{
    bool is_float = type == SCALAR_FLOAT32 || type == SCALAR_FLOAT64;
    if (is_float && strchr("diuc", conversion.letter)) {
        conversion.letter = 'g';
    }
    char format[sizeof "%*.*llx" + MOST_FLAGS];
    char number[LONGEST_NUMBER] = {(char)(bits ? bits : '?')};
    bool is_real = strchr("aAeEfFgG", conversion.letter);
    snprintf(format, sizeof format, "%%%s*.*%s%c", conversion.flags, is_real ? "" : "ll",
             conversion.letter);
    if (is_real) {
        snprintf(number, sizeof number, format, conversion.width, conversion.precision,
                 as_real(type, bits));
    } else if (conversion.letter != 'c') {
        bool extends = strchr("di", conversion.letter) && scalar_size(type) < sizeof bits;
        snprintf(number, sizeof number, format, conversion.width, conversion.precision,
                 extends ? (long long)(int32_t)bits : (long long)bits);
    }
    text_append_lines(text, text_of(number));
}

#pragma GCC diagnostic pop

// Returns the values of the next argument.
static const uint8_t *append_argument(struct writer *text, struct conversion conversion,
                                      const struct print_argument *argument, const uint8_t *values)
{
    bool is_wide = scalar_size(argument->type) == sizeof(uint64_t);
    for (uint32_t i = 0; i < argument->count; i++) {
        uint32_t halves[2] = {0};
        size_t size = is_wide ? sizeof halves : sizeof *halves;
        memcpy(halves, values, size);
        values += size;
        writer_raw(text, ", ", i ? 2 : 0);
        append_scalar(text, conversion, argument->type, (uint64_t)halves[1] << 32 | halves[0]);
    }
    return values;
}

// A conversion that is unknown, or that has no argument, is written as it stands.
void format_append(struct writer *text, struct text format, const struct print_argument *arguments,
                   size_t count, const uint8_t *values)
{
    struct reader reader = {format.data, format.data + format.size};
    size_t used = 0;
    while (reader.next < reader.end) {
        const char *start = reader.next;
        if (!take(&reader, "%")) {
            const char *sign = memchr(start, '%', (size_t)(reader.end - start));
            reader.next = sign ? sign : reader.end;
        } else if (take(&reader, "%")) {
            start++;
        } else if (used < count) {
            struct conversion conversion = take_conversion(&reader, &arguments[used]);
            if (conversion.letter) {
                values = append_argument(text, conversion, &arguments[used++], values);
                continue;
            }
        }
        text_append_lines(text, (struct text){start, (size_t)(reader.next - start)});
    }
}
