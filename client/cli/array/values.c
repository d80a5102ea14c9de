// The numbers of a parameter, as people type them.
#include "client/cli/array/values.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Returns where the number ends, or NULL if `type` does not hold it.
static const char *take_number(const char *text, kiln_type type, union number *number)
{
    static const char *const truths[] = {"false", "true"};
    text += strspn(text, " ");
    for (int truth = 0; truth < 2; truth++) {
        if (strncasecmp(text, truths[truth], strlen(truths[truth])) == 0) {
            *number = type == KILN_FLOAT64 ? (union number){.real = truth} : (union number){truth};
            return text + strlen(truths[truth]);
        }
    }
    // Base 0 would take "010" for eight.
    int base = strncasecmp(text + strspn(text, "+-"), "0x", 2) == 0 ? 16 : 10;
    char *end;
    bool fits;
    errno = 0;
    if (type == KILN_UINT64) {
        number->natural = strtoull(text, &end, base);
        fits = errno == 0 && text[0] != '-';
    } else if (type == KILN_INT64) {
        number->integer = strtoll(text, &end, base);
        fits = errno == 0;
    } else {
        number->real = strtod(text, &end);
        fits = errno == 0 || !isinf(number->real);
    }
    return fits && end != text ? end : NULL;
}

static bool take_all(const char *text, struct values *values)
{
    assert(values->numbers.items);
    values->numbers.count = 0;
    do {
        text = take_number(text, values->type, &values->numbers.items[values->numbers.count++]);
        if (!text) {
            return false;
        }
        text += strspn(text, " ");
    } while (*text++ == ',');
    return text[-1] == '\0';
}

enum status values_parse(const char *text, struct values *values, struct error *error)
{
    static const kiln_type types[] = {KILN_UINT64, KILN_INT64, KILN_FLOAT64};
    *values = (struct values){0};
    if (!array_reserve(&values->numbers, strlen(text) / 2 + 1)) {
        return error_no_memory(error);
    }
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        values->type = types[i];
        if (take_all(text, values)) {
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_INVALID,
                     "'%s' is not numbers with commas between them, such as 1,-2.5,0xff,true",
                     text);
}
