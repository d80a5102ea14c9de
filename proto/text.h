// A view of bytes that somebody else owns. It need not end in a NUL.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct text {
    const char *data;
    size_t size;
};

// The arguments for printf's "%.*s", cut short so that a long name leaves room for the sentence.
#define TEXT_ARGUMENTS(text) (int)((text).size < 200 ? (text).size : 200), (text).data

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equals(struct text a, struct text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
    return text_equals(text, text_of(string));
}
