// Zeroed memory and strings that live as long as a msgpack zone. NULL when out of memory.
#pragma once

#include "proto/message.h"

static inline void *zone_allocate(msgpack_zone *zone, size_t count, size_t size,
                                  struct error *error)
{
    void *memory = msgpack_zone_malloc(zone, count * size);
    if (!memory) {
        error_no_memory(error);
        return NULL;
    }
    return memset(memory, 0, count * size);
}

static inline const char *zone_string(msgpack_zone *zone, struct text text, struct error *error)
{
    char *string = zone_allocate(zone, text.size + 1, 1, error);
    return string && text.size ? memcpy(string, text.data, text.size) : string;
}
